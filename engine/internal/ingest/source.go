package ingest

import (
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/engine/internal/upsert"
	"github.com/weirdb/weir/sql"
)

const (
	// A source is far behind when it has this many messages, or bytes of files, to read.
	backlogMessages  = 100_000
	backlogFileBytes = 16 << 20
	// maxDrift is how far in event time a partition, or a source with a backlog, may run
	// ahead of others that have messages left. Rows that run ahead only wait in state.
	maxDrift = 10 * time.Second
)

// A Source is the shared reader of a relation's connector.
type Source struct {
	sources *Sources
	node    *graph.Node

	reader *connector.Reader // nil unless it runs
	// object and columns are what the reader was opened with.
	object  *catalog.Object
	columns []bool
	// failed is the fault that has stopped the source.
	failed *sql.Error
	// behind says that the source fell far behind and has not caught up since.
	behind     bool
	lastBehind time.Time
	// begun says that the reader has given a chunk, and caughtUp that it has once had no message waiting.
	begun, caughtUp bool
	// status is the reader's, as of the last step.
	status connector.Status
	// changes is used if the relation is a table whose messages replace rows by key.
	changes upsert.Feed
	// waits dates the messages that have yet to be taken.
	waits loop.Waits
	// held lists the partitions that wait for the others to catch up in event time.
	held   []int32
	warned int // how many of the reader's warnings have been passed on
	// unconfirmed lists, in order, the positions that the reader has not been told are durable.
	unconfirmed []positionAt
}

type positionAt struct {
	epoch    changelog.Epoch
	position connector.Position
}

func (src *Source) start(columns []bool, skipLost bool) {
	n, s := src.node, src.sources
	options := s.ReadOptions(columns)
	options.From, options.SkipLost = n.Position.Clone(), skipLost
	if isKeyed(n) {
		options.QueueBytes = s.loop.Options.KeyedStepBytes()
	}
	// A step takes only its share from each source, so a queue of twice that keeps the decoders busy.
	options.QueueBytes = min(options.QueueBytes, max(2*options.QueueBytes/len(s.loop.Machine.Graph.Sources), loop.MinStepBytes))
	reader, err := connector.Open(n.Object, options)
	src.object, src.columns = n.Object, columns
	if err != nil {
		src.fail(err)
		return
	}
	src.reader = reader
	if n.Position.Begun() {
		src.notePosition()
	}
}

// Feed returns what a keyed table keeps in memory of its messages.
func (src *Source) Feed() *upsert.Feed { return &src.changes }

func (src *Source) stop() {
	src.closeReader()
	*src = Source{sources: src.sources, node: src.node}
}

func (src *Source) closeReader() {
	if src.reader != nil {
		src.sources.loop.Background.Go(src.reader.Close)
		src.reader = nil
	}
}

func (src *Source) fail(err error) {
	src.failed, src.behind = NameFault(src.node.Object, err), false
	src.sources.loop.Options.Logger.Error("a source has stopped", "name", src.node.Object.Name, "cause", err)
}

// notePosition follows an entry that has moved the source's position.
func (src *Source) notePosition() {
	now := positionAt{src.sources.loop.Machine.Epoch(), src.node.Position.Clone()}
	// The oldest is kept, so that one is confirmed however fast the others come.
	src.unconfirmed = append(src.unconfirmed[:min(len(src.unconfirmed), 1)], now)
}

func (src *Source) confirm(durable changelog.Epoch) {
	for len(src.unconfirmed) > 0 && src.unconfirmed[0].epoch <= durable && src.reader != nil {
		src.reader.Durable(src.unconfirmed[0].position)
		src.unconfirmed = slices.Delete(src.unconfirmed, 0, 1)
	}
}

// Reader returns the source's reader, or nil if it does not run.
func (src *Source) Reader() *connector.Reader { return src.reader }

// Failed returns the fault that has stopped the source, or nil.
func (src *Source) Failed() *sql.Error { return src.failed }

// Listening reports whether the source would hear of a new message.
func (src *Source) Listening() bool {
	return src.reader != nil && src.failed == nil && src.status.Trouble == nil
}

// drained reports whether the source is known to have no message waiting.
func (src *Source) drained() bool {
	partitions := src.status.Partitions
	return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return !p.Drained })
}

// TakeWarnings returns the reader's warnings that have not been passed on yet.
func (src *Source) TakeWarnings() []*sql.Error {
	if src.reader == nil {
		return nil
	}
	warnings := src.reader.Status().Warnings[src.warned:]
	src.warned += len(warnings)
	return warnings
}

// LongestWait returns the age of the oldest message that has been seen and not taken.
// It reports false if the source is not being read, or is out of reach.
func (src *Source) LongestWait() (time.Duration, bool) {
	if src.reader == nil || src.failed != nil {
		return 0, false
	}
	status := src.reader.Status()
	src.noteWaits(status)
	return src.waits.Longest(time.Now()), status.Trouble == nil
}

func (src *Source) noteWaits(status connector.Status) {
	var done, lag int64
	for _, p := range status.Partitions {
		done, lag = done+p.Offset, lag+p.Lag
	}
	src.waits.Note(time.Now(), done, done+lag)
}

// watch notes the reader's failure and how far behind it is, and holds the partitions that run ahead.
func (src *Source) watch() {
	src.status = src.reader.Status()
	if src.status.Failed != nil {
		src.fail(src.status.Failed)
		return
	}
	src.noteWaits(src.status)
	src.caughtUp = src.caughtUp || src.drained()
	var lag int64
	for _, p := range src.status.Partitions {
		if p.Trouble == nil {
			lag += p.Lag
		}
	}
	far := int64(backlogMessages)
	if connector.TraitsOf(src.object).CountsBytes {
		far = backlogFileBytes
	}
	src.behind = lag > far || src.behind && lag > far/10
	if src.behind {
		src.lastBehind = time.Now()
	}
	if ahead := src.partitionsAhead(); !slices.Equal(ahead, src.held) {
		src.held = ahead
		src.reader.Hold(ahead)
	}
}

func (src *Source) partitionsAhead() []int32 {
	if src.node.Clock == nil || !src.behind || len(src.status.Partitions) < 2 {
		return nil
	}
	// None waits for a partition that cannot be read.
	return src.sources.Clocks.of(src.node).Ahead(maxDrift.Microseconds(), func(number int32) bool {
		return slices.ContainsFunc(src.status.Partitions, func(p connector.PartitionStatus) bool {
			return p.Partition == number && p.Lag > 0 && p.Trouble == nil
		})
	})
}

// driftLimit returns the watermark past which a source with a backlog waits
// for the others, with backlogs too, that its dependants read.
func (src *Source) driftLimit() int64 {
	limit, drift := int64(eventtime.Final), maxDrift.Microseconds()
	if src.node.Clock == nil || !src.behind {
		return limit
	}
	for _, reader := range src.node.Readers {
		for _, input := range reader.Inputs {
			peer := src.sources.all[input]
			if peer == nil || peer == src || !peer.behind || !peer.Listening() || input.Clock == nil {
				continue
			}
			if watermark := src.sources.Clocks.of(input).Watermark; watermark != eventtime.None {
				limit = min(limit, min(watermark, eventtime.Final-drift)+drift)
			}
		}
	}
	return limit
}

// aheadSteps is how many steps' worth of messages a source reads ahead of views that all lag.
const aheadSteps = 4

// outrunsReaders reports whether all that reads the source is busy with a backlog. Further messages can then wait where they are.
func (src *Source) outrunsReaders() bool {
	l, n := src.sources.loop, src.node
	return n.Rows == nil && len(l.Machine.Graph.Lagging) > 0 && !slices.ContainsFunc(n.Readers, func(reader *graph.Node) bool {
		return reader.Lane == nil || reader.Paused() || reader.BacklogBytes(l.Store) < int64(aheadSteps*l.Options.StepBytes())
	})
}

// Complete is Sources.Complete for the source's own rows.
func (src *Source) Complete(rows *changelog.Batch, now int64) *changelog.Batch {
	return src.sources.Complete(src.node.Object, rows, now)
}

// Waker returns what has the loop look at the source again. Any goroutine may call that.
func (src *Source) Waker() func() { return src.sources.loop.Wake }

// logHead returns the first values of a new row in a log of rejected messages.
func (src *Source) logHead(e *machine.Entry) []sql.Value {
	return []sql.Value{sql.WordValue(int64(src.node.ID())), sql.WordValue(src.sources.loop.Machine.NextRowIDs(1)), sql.WordValue(e.Now)}
}

// LogDeadLetters adds to an entry the messages of a partition that could not be decoded or applied.
func (src *Source) LogDeadLetters(e *machine.Entry, partition int32, letters []connector.DeadLetter) {
	if len(letters) == 0 {
		return
	}
	rows := changelog.NewBatch(systable.DeadLetters.Types(), len(letters))
	for _, d := range letters {
		rows.AppendValues(1, append(src.logHead(e),
			sql.WordValue(int64(partition)), sql.WordValue(d.Offset), sql.Value{Bytes: d.Payload}, sql.TextValue(d.Error))...)
	}
	e.Add(systable.DeadLetters.ID, rows)
}
