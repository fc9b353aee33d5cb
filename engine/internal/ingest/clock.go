package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A clock is one relation's event time. It runs ahead of the machine's copy, which entries bring up to date.
type clock struct {
	*eventtime.Clock
	clocks *Clocks
	node   *graph.Node
	// source is nil for a table that clients write.
	source *Source
	// defined is the node's definition as it was when the clock was copied from the machine's.
	defined *catalog.Object

	// current is the judge for the definition judged, and was made at judgedSince.
	current     *eventtime.Judge
	judged      *catalog.Object
	judgedSince int64
}

// record puts the clock in an entry.
func (c *clock) record(e *machine.Entry) { e.Input(c.node.ID()).Clock = c.Clock }

func (c *clock) byProcessingTime() bool {
	return c.node.Object.Columns[eventtime.Column(c.node.Object)].ProcessingTime
}

func (c *clock) timeouts() eventtime.Timeouts {
	return eventtime.Timeouts{Own: c.node.Policy.IdleTimeout, All: c.clocks.idleTimeouts}
}

// judge returns what moves the clock through rows.
func (c *clock) judge() (*eventtime.Judge, error) {
	if c.judged == c.node.Object {
		return c.current, nil
	}
	l := c.clocks.loop
	j, err := newJudge(c.node.Object, c.Clock, l.Store.Latest(), nil)
	if err != nil {
		return nil, err
	}
	j.Batch = c.clocks.batch && !j.ProcessingTime
	c.current, c.judged, c.judgedSince = j, c.node.Object, l.Options.Now().UnixMicro()
	return j, nil
}

// rulesOf returns those by which obj's rows move its watermark.
func rulesOf(obj *catalog.Object) (eventtime.Rules, error) {
	column := obj.Columns[eventtime.Column(obj)]
	rules := eventtime.Rules{Delay: obj.Watermark.Delay, MaxFutureSkew: policy.Of(obj).MaxFutureSkew, ProcessingTime: column.ProcessingTime}
	zone, err := obj.Zone()
	if err == nil && column.Type.Is(sql.Timestamp) && zone.String() != "UTC" {
		rules.Zone = zone
	}
	return rules, err
}

// newJudge returns a judge for obj's rows that repeats the decisions stored in rows, and some more.
func newJudge(obj *catalog.Object, start *eventtime.Clock, rows *storage.Snapshot, more []eventtime.Decision) (*eventtime.Judge, error) {
	rules, err := rulesOf(obj)
	if err != nil {
		return nil, err
	}
	// A raise goes before any limit that starts at the same offset.
	past := more
	err = systable.Each(rows, systable.ClockDecisions, systable.OwnedBy(obj.ID), func(row []sql.Value) {
		past = append(past, eventtime.Decision{Partition: int32(row[2].Word), From: row[3].Word, To: row[4].Word, Time: row[5].Word})
	})
	slices.SortStableFunc(past, func(a, b eventtime.Decision) int { return cmp.Compare(a.From, b.From) })
	return eventtime.NewJudge(rules, start, past), err
}

// JudgeChunk passes a chunk's rows by a judge.
func JudgeChunk(j *eventtime.Judge, obj *catalog.Object, chunk *connector.Chunk, rows *changelog.Batch, now int64) eventtime.Verdict {
	column := eventtime.Column(obj)
	run := eventtime.Run{Partition: chunk.Partition, Times: rows.Columns[column], Offsets: chunk.Offsets}
	switch {
	case obj.Columns[column].ProcessingTime:
		return j.Messages(run, now)
	case chunk.Files != nil:
		v := j.FileRows(run, chunk.Files.File, now)
		j.TakeNews(chunk.Files, policy.Of(obj).IdleTimeout, now)
		return v
	}
	run.Arrivals = chunk.Timestamps
	return j.Messages(run, now)
}

// judgeMessages adds a chunk's rows to an entry with the verdict on them, and moves the watermark.
func (c *clock) judgeMessages(e *machine.Entry, chunk *connector.Chunk) error {
	j, err := c.judge()
	if err != nil {
		return err
	}
	n, now, rows := c.node, c.clocks.arrival(e), c.source.Complete(chunk.Rows, e.Now)
	c.noteRaises(e, chunk)
	j.Hear(chunk.Partition, c.timeouts(), now, !c.source.caughtUp)
	v := JudgeChunk(j, n.Object, chunk, rows, now)
	c.advance(j, now)
	c.storeDecisions(e)
	if n.Rows == nil && !n.Policy.DropLate && c.mayBeLeftOut(rows, v) {
		rows = c.source.Complete(chunk.Whole(), e.Now) // weir.late_rows shows every column.
	}
	e.AddJudged(n.ID(), rows, v)
	c.record(e)
	return nil
}

// mayBeLeftOut reports whether any of the relation's readers could find a row that came with a verdict too late.
func (c *clock) mayBeLeftOut(rows *changelog.Batch, v eventtime.Verdict) bool {
	obj, late := c.node.Object, false
	times := rows.Columns[eventtime.Column(obj)].Words
	for i, row := range v.Behind {
		late = late || times[row] < eventtime.Earlier(v.Watermarks[i], obj.Watermark.Lateness) || times[row] < c.node.Sealed
	}
	return slices.ContainsFunc(c.node.Readers, func(reader *graph.Node) bool {
		raisedTo, raised := c.raisedBy(reader)
		behind := late || len(v.Behind) > 0 && reader.Policy.NoLateness || raised && slices.Min(times) < raisedTo
		return behind && reader.Unit.MayLeaveOut(obj.ID)
	})
}

// storeDecisions adds to an entry the decisions that the judge has made.
func (c *clock) storeDecisions(e *machine.Entry) {
	made := c.current.Made
	c.current.Made = nil
	if c.node.Rows != nil || len(made) == 0 {
		return // A table is never read again from its connector.
	}
	decisions := changelog.NewBatch(systable.ClockDecisions.Types(), len(made))
	for _, d := range made {
		decisions.AppendValues(1, sql.WordValue(int64(c.node.ID())), sql.WordValue(c.clocks.loop.Machine.NextRowIDs(1)),
			sql.WordValue(int64(d.Partition)), sql.WordValue(d.From), sql.WordValue(d.To), sql.WordValue(d.Time))
	}
	e.Add(systable.ClockDecisions.ID, decisions)
}

// retractDecisions passes on the retraction of every decision that is stored.
func (c *clock) retractDecisions(emit func(*changelog.Batch)) error {
	return systable.Retract(c.clocks.loop.Store.Latest(), systable.ClockDecisions.ID, systable.OwnedBy(c.node.ID()), emit)
}

// meetPartitions makes every partition known to the clock before any of them can move it.
func (c *clock) meetPartitions(e *machine.Entry, first connector.Mark) error {
	c.record(e)
	if c.node.Position.ReplacedBy(first) {
		// The topic was made anew, and what was decided about its offsets means nothing.
		j, err := c.judge()
		if err != nil {
			return err
		}
		clear(c.Partitions)
		c.current = eventtime.NewJudge(j.Rules, c.Clock, nil)
		if err := errors.Join(c.retractDecisions(e.Adder(systable.ClockDecisions.ID)), c.forgetRaises(e)); err != nil {
			return err
		}
	}
	for _, p := range c.source.reader.Status().Partitions {
		c.Partition(p.Partition)
	}
	return nil
}

// rewindPartition follows a partition whose log has been truncated back to a mark. The decisions about later offsets go with their messages.
func (c *clock) rewindPartition(e *machine.Entry, mark connector.Mark) error {
	j, err := c.judge()
	if err != nil {
		return err
	}
	j.Rewind(mark.Partition, mark.Offset)
	c.storeDecisions(e)
	return c.retractDecisions(func(b *changelog.Batch) {
		e.Add(systable.ClockDecisions.ID, change.SelectWhere(b, func(row int) bool {
			return b.Columns[2].Words[row] == int64(mark.Partition) && b.Columns[3].Words[row] >= mark.Offset
		}))
	})
}

// tick lets the wall clock move the watermark.
func (c *clock) tick(e *machine.Entry) error {
	j, err := c.judge()
	if err != nil {
		return err
	}
	before, now := j.Watermark, c.clocks.arrival(e)
	var changed bool
	if c.source != nil {
		changed = c.rouse(c.source.status.Partitions)
		changed = c.settleDrained(now) || changed
		// Until the reader's first chunk, a file may have grown unnoticed.
		changed = c.source.begun && c.LetGoOfFiles(c.node.Policy.IdleTimeout, now) || changed
	} else {
		changed = c.trustFirstRow(0)
	}
	j.Advance()
	follows := j.ProcessingTime || c.node.Policy.AdvanceWhenIdle && !j.Batch && c.quiet(now)
	wall := eventtime.Earlier(j.Local(e.Now), j.Delay)
	if follows && len(c.node.Readers) > 0 && (c.clocks.flushes.Load() > 0 || eventtime.Earlier(wall, clockTick.Microseconds()) > before) {
		j.Watermark = max(j.Watermark, wall)
	}
	if changed || j.Watermark != before {
		c.record(e)
	}
	return nil
}

// drained reports whether the relation is known to have no message waiting.
func (c *clock) drained() bool { return c.source == nil || c.source.drained() }

// quiet reports whether the relation has had no row in any partition for its idle_timeout, and has none waiting.
func (c *clock) quiet(now int64) bool {
	since := c.judgedSince // Nobody could write to a table while the server was down.
	if c.source != nil && c.Heard > 0 {
		since = 0
	}
	return c.Quiet(since, c.node.Policy.IdleTimeout, now) && c.drained()
}

// rouse ends the idleness of the partitions that have messages waiting or are out of reach, and reports whether there was one.
// Otherwise whichever partition was read first would make the backlog of the others late.
func (c *clock) rouse(partitions []connector.PartitionStatus) (roused bool) {
	for _, status := range partitions {
		waiting := status.Trouble != nil || status.Offset+status.Lag > c.node.Position.Offset(status.Partition)
		if p := c.Partition(status.Partition); p.Idle && waiting {
			p.Idle, roused = false, true
		}
	}
	return roused
}

// settleDrained lets the watermark go past the partitions that have no message waiting, as far as
// they allow: to a first row that no other follows, or without one that is idle. It reports any change.
func (c *clock) settleDrained(now int64) (changed bool) {
	for _, status := range c.source.status.Partitions {
		c.Partition(status.Partition)
		if status.Drained {
			changed = c.trustFirstRow(status.Partition) || changed
			changed = c.MarkIdle(status.Partition, c.node.Policy.IdleTimeout, now) || changed
		}
	}
	return changed
}

func (c *clock) trustFirstRow(partition int32) bool {
	if p := c.Partition(partition); !p.OnlyRow() || p.Trusted {
		return false
	}
	awaited := slices.ContainsFunc(c.clocks.loop.Machine.Graph.Meeting, func(view *graph.Node) bool { return slices.Contains(view.Clocks, c.node) })
	return c.TrustFirstRow(partition, awaited)
}

// whyHolding says what a partition that holds the watermark back is waiting for.
func (c *clock) whyHolding(status connector.PartitionStatus) string {
	p := c.Partition(status.Partition)
	switch {
	case c.source != nil && !c.source.Listening():
		return "the source is not being read"
	case c.source != nil && !status.Drained:
		return "messages are waiting to be read"
	case c.clocks.batch:
		return "this is a batch, whose windows close when all input has been read"
	case c.HeldByFiles() && c.FilesWait:
		return "a file has just appeared, and others may come with it"
	case c.HeldByFiles() && c.SlowestFile().Unread:
		return fmt.Sprintf("file %q is incomplete, and holds the watermark until it is finished or deleted", c.SlowestFile().Name)
	case c.HeldByFiles() && c.Watermark < p.Reached():
		return fmt.Sprintf("file %q may still be written to, and holds the watermark until it has rested for idle_timeout", c.SlowestFile().Name)
	case p.Future:
		return "the last row's time is in the future: it is ahead of the clock by more than max_future_skew, and moves no watermark"
	case p.Leapt && !p.OnlyRow():
		return "the last row is over a day ahead of those before it, and moves the watermark only if the next row bears it out"
	case c.quiet(c.clocks.loop.Options.Now().UnixMicro()):
		return "every partition is idle, so only a later row or advance_when_idle can move the watermark"
	}
	return "no later row has come"
}
