package ingest

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

// clockTick is how often the wall clock moves a watermark that follows it.
const clockTick = 200 * time.Millisecond

// Clocks keeps the event time of the sources and tables that have a watermark. It belongs to the loop.
type Clocks struct {
	loop    *loop.Loop
	sources *Sources
	all     map[*graph.Node]*clock
	// idleTimeouts lists the distinct idle timeouts of the nodes.
	idleTimeouts []int64
	// batch says that no watermark moves until Finish, so that no row is late.
	batch bool
	// flushes counts those who wait for a watermark that follows the wall clock to be up to date.
	flushes atomic.Int64
	// raisesNoted holds the last raise that has been recorded of each view and partition.
	raisesNoted map[raiseOf]int64
}

func newClocks(l *loop.Loop, sources *Sources) *Clocks {
	return &Clocks{
		loop: l, sources: sources, all: map[*graph.Node]*clock{}, raisesNoted: map[raiseOf]int64{},
		batch: l.Options.Batch && l.Machine.Epoch() == 0,
	}
}

// of returns the clock of a node that keeps time.
func (cs *Clocks) of(n *graph.Node) *clock {
	c := cs.all[n]
	if c == nil {
		c = &clock{Clock: n.Clock.Clone(), clocks: cs, node: n, source: cs.sources.Of(n), defined: n.Object}
		cs.all[n] = c
	}
	return c
}

// forget is for a source that starts afresh.
func (cs *Clocks) forget(n *graph.Node) { delete(cs.all, n) }

func (cs *Clocks) relink() {
	g := cs.loop.Machine.Graph
	maps.DeleteFunc(cs.all, func(n *graph.Node, c *clock) bool {
		return g.Node(n.ID()) != n || graph.Redirected(c.defined, n.Object) || graph.TimeColumn(c.defined) != graph.TimeColumn(n.Object)
	})
	maps.DeleteFunc(cs.raisesNoted, func(r raiseOf, _ int64) bool { return g.Node(r.view) == nil })
	cs.idleTimeouts = nil
	for _, n := range g.Clocked {
		cs.idleTimeouts = graph.AppendAbsent(cs.idleTimeouts, n.Policy.IdleTimeout)
	}
}

// arrival returns when an entry's rows came. After downtime that is later than the entry's own time.
func (cs *Clocks) arrival(e *machine.Entry) int64 {
	return max(e.Now, cs.loop.Options.Now().UnixMicro())
}

// AdmitTransaction adds a transaction's rows to an entry with the verdict on them, and moves the table's watermark.
func (cs *Clocks) AdmitTransaction(e *machine.Entry, n *graph.Node, batches []*changelog.Batch) error {
	c := cs.of(n)
	j, err := c.judge()
	if err != nil {
		return err
	}
	column, now := eventtime.Column(n.Object), cs.arrival(e)
	times := sql.NewVector(n.Object.Columns[column].Type, 0)
	for _, rows := range batches {
		rows = stamped(n.Object, rows, e.Now)
		times.AppendRange(rows.Columns[column], 0, rows.Len())
		e.AddJudged(n.ID(), rows, j.Transaction(rows.Columns[column], now))
	}
	j.Hear(0, c.timeouts(), now, false)
	j.Commit(times, now)
	c.record(e)
	return nil
}

// stamped returns a table's new rows with their processing time, if that is what its watermark goes by.
func stamped(table *catalog.Object, rows *changelog.Batch, now int64) *changelog.Batch {
	column := eventtime.Column(table)
	if !table.Columns[column].ProcessingTime {
		return rows
	}
	return change.WithColumn(rows, column, table.Columns[column].Type, slices.Repeat([]int64{now}, rows.Len()))
}

// A Trial follows where a large transaction would take a table's watermark. One goroutine uses it at a time.
type Trial struct {
	node  *graph.Node
	table *catalog.Object
	judge *eventtime.Judge
	now   int64
}

// Trial returns one for a table that takes no other input until the transaction has ended.
func (cs *Clocks) Trial(n *graph.Node) (*Trial, error) {
	c := cs.of(n)
	j, err := c.judge()
	if err != nil {
		return nil, err
	}
	t := &Trial{node: n, table: n.Object, judge: eventtime.NewJudge(j.Rules, c.Clone(), nil), now: cs.arrival(cs.loop.NewEntry())}
	t.judge.Hear(0, c.timeouts(), t.now, false)
	return t, nil
}

// Admit takes the transaction's next rows, and returns them as they are to be stored.
func (t *Trial) Admit(rows *changelog.Batch) *changelog.Batch {
	rows = stamped(t.table, rows, t.now)
	t.judge.Commit(rows.Columns[eventtime.Column(t.table)], t.now)
	return rows
}

// AdmitTrial moves a table's watermark, in an entry, to where a trial has taken it.
func (cs *Clocks) AdmitTrial(e *machine.Entry, t *Trial) {
	c := cs.of(t.node)
	*c.Clock = *t.judge.Clock
	c.record(e)
}

// Tick lets the wall clock move watermarks: past partitions that have
// gone idle, and on by itself for processing time and advance_when_idle.
func (cs *Clocks) Tick(e *machine.Entry, congested bool) error {
	for _, n := range cs.loop.Machine.Graph.Clocked {
		c := cs.of(n)
		// A relation that is being kept waiting is not silent.
		if cs.loop.Gate.Closed(n) || c.source != nil && (congested || !c.source.Listening()) {
			continue
		}
		if err := c.tick(e); err != nil {
			return err
		}
	}
	if !congested {
		cs.raiseIdleInputs(e)
	}
	return nil
}

// finish declares complete every source that runs or has run, and if asked every table that clients write.
func (cs *Clocks) finish(e *machine.Entry, tables bool) {
	for _, n := range cs.loop.Machine.Graph.Clocked {
		c := cs.of(n)
		if c.source == nil && tables || c.source != nil && c.source.reader != nil || n.Position.Begun() {
			c.Watermark = eventtime.Final
			c.record(e)
		}
	}
}

// JudgeAgain returns the judge for a second reading of a source by a definition, or nil if that has no watermark.
// view, unless zero, is the one that the reading is to agree with.
func (cs *Clocks) JudgeAgain(source *graph.Node, obj *catalog.Object, view catalog.ID) (*eventtime.Judge, error) {
	if !eventtime.KeepsTime(obj) {
		return nil, nil
	}
	sameColumn := graph.TimeColumn(source.Object) == graph.TimeColumn(obj)
	again := eventtime.NewClock()
	if sameColumn {
		again = source.Clock.Rewound()
	}
	for _, partition := range source.Position.Partitions() {
		again.Partition(partition)
	}
	if obj.Columns[eventtime.Column(obj)].ProcessingTime {
		return eventtime.NewJudge(eventtime.Rules{ProcessingTime: true}, again, nil), nil
	}
	if !sameColumn {
		// What has been decided was about other times.
		rules, err := rulesOf(obj)
		return eventtime.NewJudge(rules, again, nil), err
	}
	rows := cs.loop.Store.Latest()
	raises, err := pastRaises(view, source.ID(), rows)
	if err != nil {
		return nil, err
	}
	j, err := newJudge(obj, again, rows, raises)
	if err != nil {
		return nil, err
	}
	j.Again = true
	return j, nil
}

// A PartitionTime describes the event time of one partition.
type PartitionTime struct {
	// Watermark is the partition's, or math.MinInt64 for none.
	Watermark int64
	// Holding says that this partition keeps the source's watermark from moving, and Quiet that it has been idle too long to.
	Holding, Quiet bool
	// WaitsFor says what a partition that is Holding waits for.
	WaitsFor string
}

// Describe tells what the clock of a node that keeps time knows of a partition.
func (cs *Clocks) Describe(n *graph.Node, status connector.PartitionStatus) PartitionTime {
	c, instant := cs.of(n), eventtime.Instants(n.Object)
	t := PartitionTime{Watermark: instant(c.Watermark)}
	own := c.Partitions[status.Partition]
	if own == nil {
		return t
	}
	reached := own.Watermark
	if own.OnlyRow() {
		reached = own.Leap
	}
	if !c.HeldByFiles() || own.OnlyRow() {
		t.Watermark = max(t.Watermark, instant(reached))
	}
	t.Quiet = own.Idle || c.quiet(cs.loop.Options.Now().UnixMicro())
	t.Holding = c.Holds(status.Partition) && !c.raisedByAll()
	if t.Holding {
		t.WaitsFor = c.whyHolding(status)
	}
	return t
}
