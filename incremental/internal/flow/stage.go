package flow

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// A Stage is a set of like operators that share one job between them.
type Stage struct {
	site      int
	from      []*Stage
	sharded   bool
	shards    []shard
	outputs   []Output // by worker
	consumers []consumer
	// exchanges holds, by worker and then input, rows on their way to the shards.
	exchanges [][]exchange

	clocks []*Clock
	alarms []Alarm
	tables []storage.TableID
	// bulk is the most rows of one step that the operators' buffers have grown for.
	bulk int
	// wide is the bytes of the largest batch of wide rows that they have grown for.
	wide atomic.Int64

	// In an ad-hoc query, a stage that has had enough takes no more rows, and a
	// drained one has emitted all of its own.
	enough, drained bool
}

type shard struct {
	sync.Mutex
	op       Operator
	instance *Instance
	_        [32]byte // keeps each lock on its own cache line
}

type consumer struct {
	stage       *Stage
	input, port int
}

func (c *Circuit) newStage(site int, edges []Edge, sharded bool, instances int) *Stage {
	st := &Stage{site: site, sharded: sharded, shards: make([]shard, instances), outputs: make([]Output, c.Workers)}
	for w := range st.outputs {
		st.outputs[w] = Output{Step: &c.step, worker: &c.workers[w], stage: st}
	}
	for input, e := range edges {
		st.from = append(st.from, e.From)
		e.From.consumers = append(e.From.consumers, consumer{st, input, e.Port})
	}
	if sharded && c.Workers > 1 {
		st.exchanges = make([][]exchange, c.Workers)
		for w := range st.exchanges {
			for input, e := range edges {
				st.exchanges[w] = append(st.exchanges[w], exchange{to: st, input: input, key: e.Key})
			}
		}
	}
	c.stages = append(c.stages, st)
	return st
}

// take hands a batch from the given worker to the stage.
func (st *Stage) take(w *worker, input int, b *changelog.Batch) error {
	out := &st.outputs[w.number]
	out.received += b.Len()
	switch {
	case st.enough:
		return ErrEnough
	case st.exchanges != nil:
		return st.exchanges[w.number][input].route(b, out)
	default:
		return st.push(w.number, input, b, out)
	}
}

// push runs an operator that the caller has to itself.
func (st *Stage) push(shard, input int, b *changelog.Batch, out *Output) error {
	caller := out.worker.enter(out)
	err := st.shards[shard].op.Push(input, b, out)
	out.worker.enter(caller)
	return st.note(err)
}

// seal delivers the rows still on their way to an operator, and seals it. The
// stages upstream are sealed already, so nothing else reaches it.
func (st *Stage) seal(shard int, out *Output) error {
	for w := range st.exchanges {
		for input := range st.exchanges[w] {
			if err := st.exchanges[w][input].deliver(shard, out); err != nil {
				return err
			}
		}
	}
	in := st.shards[shard].instance
	in.sealing = true
	defer in.sealed()
	caller := out.worker.enter(out)
	err := st.shards[shard].op.Seal(out)
	out.worker.enter(caller)
	return st.note(err)
}

func (st *Stage) note(err error) error {
	if err != nil && errors.Is(err, ErrEnough) {
		st.enough = true
	}
	return err
}

// due returns the time of the stage's earliest alarm.
func (st *Stage) due() int64 {
	due := int64(Never)
	for _, alarm := range st.alarms {
		due = min(due, alarm.Due())
	}
	return due
}

// woken reports whether time alone calls for a seal in this step.
func (st *Stage) woken(step *Step) bool {
	for _, clock := range st.clocks {
		if clock.Moved() {
			return true
		}
	}
	due := st.due()
	return due != Never && (due <= step.Now || step.Flush)
}

// takeReceived returns the rows that came in this step, and starts counting anew.
func (st *Stage) takeReceived() int {
	rows := 0
	for w := range st.outputs {
		rows += st.outputs[w].received
		st.outputs[w].received = 0
	}
	return rows
}

// RowsOut returns the number of changes that the stage has emitted.
func (st *Stage) RowsOut() int64 {
	var rows int64
	for w := range st.outputs {
		rows += st.outputs[w].emitted
	}
	return rows
}

// Usage returns the time spent in the stages of the given site, not counting
// those downstream, and the tables that they keep.
func (c *Circuit) Usage(site int) (busyNanos int64, tables []storage.TableID) {
	for _, st := range c.stages {
		if st.site != site {
			continue
		}
		tables = append(tables, st.tables...)
		for w := range st.outputs {
			busyNanos += st.outputs[w].busyNanos
		}
	}
	return busyNanos, tables
}
