package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/storage"
)

// clockTick is how often the wall clock moves a watermark that follows it.
const clockTick = 200 * time.Millisecond

// keepsTime reports whether an object makes its own watermark.
func keepsTime(obj *catalog.Object) bool {
	return obj.Watermark != nil && (obj.Kind == catalog.Source || obj.Kind == catalog.Table)
}

func timeColumn(obj *catalog.Object) int { return obj.Watermark.Columns[0] }

// instants returns the function that turns a value of obj's time column into a timestamptz.
func instants(obj *catalog.Object) func(int64) int64 {
	if !keepsTime(obj) {
		return func(t int64) int64 { return t }
	}
	return instantsIn(obj, timeColumn(obj))
}

// instantsIn is instants for any of obj's time columns.
func instantsIn(obj *catalog.Object, column int) func(int64) int64 {
	zone, err := zoneOf(obj)
	if err != nil || !obj.Columns[column].Type.Is(sql.Timestamp) {
		zone = time.UTC
	}
	return func(t int64) int64 {
		if instant, err := datetime.FromLocal(t, zone); err == nil {
			return instant
		}
		return t // it is within a day of the end of time
	}
}

// newTimeJudge returns a judge for obj's rows that repeats the decisions stored in rows, and some more.
func newTimeJudge(obj *catalog.Object, clock *eventtime.Clock, rows *storage.Snapshot, more []eventtime.Decision) (*eventtime.Judge, error) {
	rules := eventtime.Rules{
		Delay: obj.Watermark.Delay, MaxFutureSkew: policy.Of(obj).MaxFutureSkew, ProcessingTime: obj.Columns[timeColumn(obj)].ProcessingTime,
	}
	zone, err := zoneOf(obj)
	if err != nil {
		return nil, err
	}
	if obj.Columns[timeColumn(obj)].Type.Is(sql.Timestamp) && zone.String() != "UTC" {
		rules.Zone = zone
	}
	var past []eventtime.Decision
	_, err = rows.Scan(clockDecisions.ID, storage.Scan{Range: ownedBy(obj.ID)}, func(b *changelog.Batch) error {
		for i := range b.Len() {
			row := b.Row(i)
			past = append(past, eventtime.Decision{Partition: int32(row[2].Word), From: row[3].Word, To: row[4].Word, Time: row[5].Word})
		}
		return nil
	})
	// A raise goes before any limit that starts at the same offset.
	past = append(more, past...)
	slices.SortStableFunc(past, func(a, b eventtime.Decision) int { return cmp.Compare(a.From, b.From) })
	return eventtime.NewJudge(rules, clock, past), err
}

// judgeOf returns the judge of a node that keeps time.
func (s *sequencer) judgeOf(n *node) (_ *eventtime.Judge, err error) {
	if n.judge != nil {
		return n.judge, nil
	}
	n.judgedSince = s.options.Now().UnixMicro()
	n.judge, err = newTimeJudge(n.obj, n.Clock, s.latest(), nil)
	if err != nil {
		return nil, err
	}
	n.judge.Batch = s.batch && !n.judge.ProcessingTime
	return n.judge, nil
}

// judgeChunk passes a chunk's rows by a judge.
func judgeChunk(j *eventtime.Judge, obj *catalog.Object, chunk *connector.Chunk, rows *changelog.Batch, now int64) eventtime.Verdict {
	run := eventtime.Run{Partition: chunk.Partition, Times: rows.Columns[timeColumn(obj)], Offsets: chunk.Offsets}
	if !obj.Columns[timeColumn(obj)].ProcessingTime {
		run.Arrivals = chunk.Timestamps
	}
	return j.Messages(run, now)
}

// judgeMessages adds a chunk's rows to r with the verdict on them, and moves the watermark.
func (s *sequencer) judgeMessages(r *record, n *node, chunk *connector.Chunk, rows *changelog.Batch) error {
	j, err := s.judgeOf(n)
	if err != nil {
		return err
	}
	s.noteRaises(r, n, chunk)
	j.Hear(chunk.Partition, s.timeoutsOf(n), s.arrival(r), !n.source.caughtUp)
	v := judgeChunk(j, n.obj, chunk, rows, s.arrival(r))
	j.Advance()
	s.storeDecisions(r, n)
	if n.rows == nil && !n.policy.DropLate && n.mayLeaveOut(rows, v) {
		rows = s.complete(n.obj, chunk.Whole(), r.Now) // weir.late_rows shows every column
	}
	r.addJudged(n.obj.ID, rows, v)
	r.input(n.obj.ID).Clock = n.Clock
	return nil
}

// storeDecisions adds to r the decisions that a node's judge has made.
func (s *sequencer) storeDecisions(r *record, n *node) {
	made := n.judge.Made
	n.judge.Made = nil
	if n.rows != nil || len(made) == 0 {
		return // a table is never read again from its connector
	}
	decisions := changelog.NewBatch(clockDecisions.Types(), len(made))
	for _, d := range made {
		decisions.AppendValues(1, sql.WordValue(int64(n.obj.ID)), sql.WordValue(s.NextRowIDs(1)),
			sql.WordValue(int64(d.Partition)), sql.WordValue(d.From), sql.WordValue(d.To), sql.WordValue(d.Time))
	}
	r.add(clockDecisions.ID, decisions)
}

// rewindPartition follows a partition whose log has been truncated back to a mark. The decisions about later offsets go with their messages.
func (s *sequencer) rewindPartition(r *record, n *node, mark connector.Mark) error {
	j, err := s.judgeOf(n)
	if err != nil {
		return err
	}
	j.Rewind(mark.Partition, mark.Offset)
	s.storeDecisions(r, n)
	return s.retractWhile(clockDecisions.ID, ownedBy(n.obj.ID), func(b *changelog.Batch) {
		r.add(clockDecisions.ID, selectWhere(b, func(row int) bool {
			return b.Columns[2].Words[row] == int64(mark.Partition) && b.Columns[3].Words[row] >= mark.Offset
		}))
	}, everyRow)
}

// admitTransaction adds a transaction's rows to r with the verdict on them, and moves the watermark.
func (s *sequencer) admitTransaction(r *record, n *node, batches []*changelog.Batch) error {
	j, err := s.judgeOf(n)
	if err != nil {
		return err
	}
	column := timeColumn(n.obj)
	times := sql.NewVector(n.obj.Columns[column].Type, 0)
	for _, rows := range batches {
		if n.obj.Columns[column].ProcessingTime {
			rows = withColumn(rows, column, times.Type, slices.Repeat([]int64{r.Now}, rows.Len()))
		}
		times.AppendRange(rows.Columns[column], 0, rows.Len())
		r.addJudged(n.obj.ID, rows, j.Transaction(rows.Columns[column], s.arrival(r)))
	}
	j.Hear(0, s.timeoutsOf(n), s.arrival(r), false)
	j.Commit(times, s.arrival(r))
	r.input(n.obj.ID).Clock = n.Clock
	return nil
}

func (s *sequencer) timeoutsOf(n *node) eventtime.Timeouts {
	return eventtime.Timeouts{Own: n.policy.IdleTimeout, All: s.idleTimeouts}
}

// arrival returns when a record's rows came. After downtime that is later than the record's own time.
func (s *sequencer) arrival(r *record) int64 { return max(r.Now, s.options.Now().UnixMicro()) }

// tickClocks lets the wall clock move watermarks: past partitions that have
// gone idle, and on by itself for processing time and advance_when_idle.
func (s *sequencer) tickClocks(r *record, congested bool) error {
	for _, n := range s.clocked {
		// A relation that is being kept waiting is not silent.
		if n.heldBy != nil || n.source != nil && (congested || !n.source.listening()) {
			continue
		}
		j, err := s.judgeOf(n)
		if err != nil {
			return err
		}
		before := j.Watermark
		var changed bool
		if n.source != nil {
			changed = n.rouse(n.source.status.Partitions)
			changed = s.settleDrained(n, s.arrival(r)) || changed
		} else {
			changed = s.trustFirstRow(n, 0)
		}
		j.Advance()
		follows := j.ProcessingTime || n.policy.AdvanceWhenIdle && !j.Batch && n.quiet(s.arrival(r))
		wall := eventtime.Earlier(j.Local(r.Now), j.Delay)
		if follows && len(n.readers) > 0 && (len(s.flushes) > 0 || eventtime.Earlier(wall, clockTick.Microseconds()) > before) {
			j.Watermark = max(j.Watermark, wall)
		}
		if changed || j.Watermark != before {
			r.input(n.obj.ID).Clock = n.Clock
		}
	}
	if !congested {
		s.raiseIdleInputs(r)
	}
	return nil
}

// quiet reports whether a node that keeps time has had no row in any partition for its idle_timeout, and has none waiting.
func (n *node) quiet(now int64) bool {
	since := n.judgedSince // nobody could write to a table while the server was down
	if n.source != nil && n.Clock.Heard > 0 {
		since = 0
	}
	return n.Clock.Quiet(since, n.policy.IdleTimeout, now) && n.drained()
}

// drained reports whether a node is known to have no message waiting.
func (n *node) drained() bool {
	if n.source == nil {
		return true
	}
	partitions := n.source.status.Partitions
	return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return !p.Drained })
}

// rouse ends the idleness of the partitions that have messages waiting or are out of reach, and reports whether there was one.
// Otherwise whichever partition was read first would make the backlog of the others late.
func (n *node) rouse(partitions []connector.PartitionStatus) (roused bool) {
	for _, status := range partitions {
		waiting := status.Trouble != nil || status.Offset+status.Lag > n.Position.Offset(status.Partition)
		if p := n.Clock.Partition(status.Partition); p.Idle && waiting {
			p.Idle, roused = false, true
		}
	}
	return roused
}

// settleDrained lets the watermark go past the partitions that have no message waiting, as far as
// they allow: to a first row that no other follows, or without one that is idle. It reports any change.
func (s *sequencer) settleDrained(n *node, now int64) (changed bool) {
	for _, status := range n.source.status.Partitions {
		n.Clock.Partition(status.Partition)
		if status.Drained {
			changed = s.trustFirstRow(n, status.Partition) || changed
			changed = n.Clock.MarkIdle(status.Partition, n.policy.IdleTimeout, now) || changed
		}
	}
	return changed
}

func (s *sequencer) trustFirstRow(n *node, partition int32) bool {
	if p := n.Clock.Partition(partition); !p.OnlyRow() || p.Trusted {
		return false
	}
	awaited := slices.ContainsFunc(s.meeting, func(view *node) bool { return slices.Contains(s.clocksBehind(view), n) })
	return n.Clock.TrustFirstRow(partition, awaited)
}

// finishClocks declares complete every source that runs or has run, and if asked every table that clients write.
func (s *sequencer) finishClocks(r *record, tables bool) {
	for _, n := range s.clocked {
		if n.source == nil && tables || n.source != nil && n.source.reader != nil || n.begun() {
			n.Clock.Watermark = eventtime.Final
			r.input(n.obj.ID).Clock = n.Clock
		}
	}
}
