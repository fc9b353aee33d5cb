package core

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// Each source's or view's part of a log of rejected messages is bounded by size and age.
const (
	maxLogBytes = 16 << 20
	maxLogAge   = 7 * 24 * time.Hour
	// logRowBytes is what a row counts for beside its text.
	logRowBytes = 64
)

// logHead returns the first values of a new row in a log of rejected messages.
func (s *sequencer) logHead(n *node, r *record) []sql.Value {
	return []sql.Value{sql.WordValue(int64(n.obj.ID)), sql.WordValue(s.NextRowIDs(1)), sql.WordValue(r.Now)}
}

func (s *sequencer) logDeadLetters(r *record, n *node, chunk *connector.Chunk) {
	if len(chunk.DeadLetters) == 0 {
		return
	}
	letters := changelog.NewBatch(DeadLetters.Types(), len(chunk.DeadLetters))
	for _, d := range chunk.DeadLetters {
		letters.AppendValues(1, append(s.logHead(n, r),
			sql.WordValue(int64(chunk.Partition)), sql.WordValue(d.Offset), sql.Value{Bytes: d.Payload}, sql.TextValue(d.Error))...)
	}
	r.add(DeadLetters.ID, letters)
}

func logRowSize(b *changelog.Batch, row int) int64 {
	size := logRowBytes
	for _, v := range b.Columns {
		if !v.IsWord() {
			size += len(v.Bytes(row))
		}
	}
	return int64(size)
}

// account charges changes of a log to their owners.
func (s *sequencer) account(log catalog.ID, b *changelog.Batch) {
	for row, weight := range b.Weights {
		if owner := s.nodes[catalog.ID(b.Columns[0].Words[row])]; owner != nil {
			if owner.Logged == nil {
				owner.Logged = map[catalog.ID]int64{}
			}
			s.rejecting[owner] = struct{}{}
			owner.Logged[log] += weight * logRowSize(b, row)
			if log == DeadLetters.ID && weight > 0 {
				owner.Undecoded += weight
			}
		}
	}
}

// trimLogs adds to r the retraction of the rejected messages that are past their bounds.
func (s *sequencer) trimLogs(r *record) error {
	byAge := r.Now >= s.nextExpiry
	if byAge {
		s.nextExpiry = r.Now + time.Minute.Microseconds()
	}
	for n := range s.rejecting {
		for log, size := range n.Logged {
			if n.backfill == nil && (size > maxLogBytes || byAge && size > 0) {
				if err := s.trimLog(log, n, r.Now, func(b *changelog.Batch) { r.add(log, b) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// trimLog passes on the retractions of a node's rows that are past the log's bounds.
func (s *sequencer) trimLog(log catalog.ID, owner *node, now int64, emit func(*changelog.Batch)) error {
	// A larger excess takes several steps.
	excess, oldest := min(owner.Logged[log]-maxLogBytes, 2*maxLogBytes), now-maxLogAge.Microseconds()
	return s.retractWhile(log, ownedBy(owner.obj.ID), emit, func(b *changelog.Batch, row int) bool {
		over := excess > 0
		excess -= logRowSize(b, row)
		return over || b.Columns[logTimeColumn].Words[row] < oldest
	})
}
