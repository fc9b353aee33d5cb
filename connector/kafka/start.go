package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

const (
	optionStartMode = "scan.startup.mode"
	optionStartTime = "scan.startup.timestamp.millis"
)

// sourceOptions lists the options of a Kafka source.
var sourceOptions = slices.Concat(clientOptions, []string{optionStartMode, optionStartTime, optionGroup})

// unresolved is the start of a partition that had no leader to say what its first offset was.
const unresolved = earliest

// Check verifies the options of a source that has its start, and that the topic can be read.
func (t *Topic) Check(ctx context.Context, options option.Set) (warnings []*sql.Error, err error) {
	if _, err := startMode(options); err != nil {
		return nil, err
	}
	if _, err := options.Count(optionStartTime, latest); err != nil {
		return nil, err
	}
	_, warnings, err = t.first(ctx)
	return warnings, err
}

// first returns each partition's first offset. It warns of partitions that are out of reach, and fails only if all are.
func (t *Topic) first(ctx context.Context) (first Position, warnings []*sql.Error, err error) {
	l, found, err := t.list(ctx, earliest)
	if err == nil && len(found.offsets) == 0 {
		err = feed.AsSQL(found.err(), sql.ConnectionFailure)
	}
	if err != nil {
		return first, nil, err
	}
	for _, partition := range slices.Sorted(maps.Keys(found.faults)) {
		found.offsets[partition] = unresolved
		warnings = append(warnings, sql.Errorf(sql.Warning, "partition %d of topic %q cannot be read yet", partition, t.name).
			WithDetail("%s", feed.AsSQL(found.faults[partition], sql.ConnectionFailure).Message))
	}
	return Position{Offsets: found.offsets, TopicID: l.topicID()}, warnings, nil
}

// Start checks that the topic can be read, and resolves the position at which a new source begins.
func (t *Topic) Start(ctx context.Context, options option.Set) (start Position, warnings []*sql.Error, err error) {
	mode, err := startMode(options)
	if err != nil {
		return start, nil, err
	}
	if mode != "earliest" {
		start, err = t.laterStart(ctx, options)
		if err == nil {
			start.Histories, err = t.identify(ctx, start)
		}
		return start, nil, err
	}
	start, warnings, err = t.first(ctx)
	return start, append(warnings, t.trimmedSince(nil, start.Offsets)...), err
}

// laterStart returns each partition's first offset at the time that options give, or else its end.
func (t *Topic) laterStart(ctx context.Context, options option.Set) (Position, error) {
	at, err := options.Count(optionStartTime, latest)
	if err != nil {
		return Position{}, err
	}
	end, err := t.End(ctx)
	if err != nil || at == latest {
		return end, err
	}
	found, err := t.positionAt(ctx, at)
	for partition, offset := range found.Offsets {
		if offset >= 0 {
			end.Offsets[partition] = offset
		}
	}
	return end, err
}

// identify returns the histories of a position that has only offsets.
func (t *Topic) identify(ctx context.Context, p Position) (map[int32]History, error) {
	l, err := t.describe(ctx)
	if err != nil {
		return nil, feed.AsSQL(err, sql.ConnectionFailure)
	}
	histories := map[int32]History{}
	for c := range t.validateAll(ctx, l, p, true) {
		if c.err != nil {
			return nil, feed.AsSQL(c.err, sql.ConnectionFailure)
		}
		histories[c.partition] = c.history
	}
	return histories, nil
}

// Lost tells of the records from a source's start to where it has read that the topic no longer holds.
func (t *Topic) Lost(ctx context.Context, start, read Position) ([]*sql.Error, error) {
	first, err := t.positionAt(ctx, earliest)
	if read.Remade || differ(start.TopicID, first.TopicID) {
		start = Position{}
	}
	return append(t.acceptedLosses(read), t.trimmedSince(start.Offsets, first.Offsets)...), err
}

// acceptedLosses tells of records that were read on the way to a position, and are known to be gone.
func (t *Topic) acceptedLosses(read Position) (warnings []*sql.Error) {
	if read.Remade {
		warnings = append(warnings, sql.Errorf(sql.Warning, "topic %q has been made anew, and the records that were read before are gone", t.name))
	}
	for _, partition := range slices.Sorted(maps.Keys(read.Histories)) {
		if read.Histories[partition].Rewinds > 0 {
			warnings = append(warnings, t.rewound(partition))
		}
	}
	return warnings
}

func (t *Topic) trimmedSince(start, first map[int32]int64) (warnings []*sql.Error) {
	for _, partition := range slices.Sorted(maps.Keys(first)) {
		if first[partition] > max(start[partition], 0) {
			warnings = append(warnings, t.trimmed(partition, first[partition]))
		}
	}
	return warnings
}

// startMode returns where options say that a new source begins: "earliest", "latest" or "timestamp".
func startMode(options option.Set) (string, error) {
	if _, timed := options[optionStartTime]; timed {
		return options.Choice(optionStartMode, "timestamp", "timestamp")
	}
	mode, err := options.Choice(optionStartMode, "earliest", "earliest", "latest", "timestamp")
	if mode == "timestamp" {
		_, err = options.Required(optionStartTime)
	}
	return mode, err
}

// End returns the position at the topic's last stable offsets.
func (t *Topic) End(ctx context.Context) (Position, error) { return t.positionAt(ctx, latest) }

// positionAt is list for a caller that needs every partition.
func (t *Topic) positionAt(ctx context.Context, at int64) (Position, error) {
	l, found, err := t.list(ctx, at)
	if err != nil {
		return Position{}, err
	}
	if err := found.err(); err != nil {
		return Position{}, feed.AsSQL(err, sql.ConnectionFailure)
	}
	return Position{Offsets: found.offsets, TopicID: l.topicID()}, nil
}

// list is offsets for a statement: it waits out a change of leader, but not for long.
func (t *Topic) list(statement context.Context, at int64) (l layout, found listing, err error) {
	for deadline := time.Now().Add(patience); ; {
		found = listing{}
		l, err = t.describe(statement)
		if err == nil {
			found = t.offsets(statement, l, at)
		}
		fault := cmp.Or(err, found.err())
		if fault == nil {
			return l, found, nil
		}
		e, ok := errors.AsType[*kerr.Error](fault)
		if ok && e.Retriable && time.Now().Before(deadline) && routine.Sleep(statement, 100*time.Millisecond) {
			continue
		}
		if statement.Err() != nil {
			return l, found, context.Cause(statement)
		}
		if err != nil {
			return l, found, feed.AsSQL(err, sql.ConnectionFailure)
		}
		return l, found, nil
	}
}

func (t *Topic) trimmed(partition int32, first int64) *sql.Error {
	return sql.Errorf(sql.Warning, "the start of partition %d of topic %q has been deleted; the first offset available is %d",
		partition, t.name, first)
}
