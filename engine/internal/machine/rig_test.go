package machine_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/wal"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

// A rig drives a machine and its journal by hand, with no loop and no clock. Its tables have the bigint columns k and v, and the key k.
type rig struct {
	*machine.Machine
	t    *testing.T
	disk *simdisk.Disk
	log  *wal.Log
	// durable receives each epoch that the journal has synced.
	durable chan changelog.Epoch
	// held lists the epochs that a snapshot would have.
	held []graph.Stop
	// lastEntry limits the replay of the journal's last entry.
	lastEntry machine.Limit
	// options are those that views are planned with.
	options map[string]string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, disk: simdisk.New(0)}
	r.open()
	t.Cleanup(r.close)
	return r
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// bugReports is a log that fails the test if the machine reports a bug.
type bugReports struct{ t *testing.T }

func (b bugReports) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "is a bug") {
		b.t.Errorf("%s", line)
	}
	return len(line), nil
}

func (r *rig) open() {
	quiet := slog.New(slog.DiscardHandler)
	store := must(storage.Open(storage.Options{Dir: "/data", FS: r.disk, CacheBytes: 4 << 10, Logger: quiet}))
	env := compute.Env{Store: store, Workers: 2, BatchRows: 4, OutputBytes: 1 << 20}
	keys := must(catalog.NewKeyring(func(_, _ string) bool { return false }, "key"))
	r.Machine = must(machine.Load(machine.Options{Env: env, Keys: keys, Logger: slog.New(slog.NewTextHandler(bugReports{r.t}, nil)), StepBytes: 1 << 20}))
	r.durable, r.held = make(chan changelog.Epoch, 1<<12), nil
	log, effects, err := wal.Open(r.Machine, wal.Options{
		LastEntry: r.lastEntry, Logger: quiet, Durable: func(e changelog.Epoch) { r.durable <- e }, Failed: func(err error) { r.t.Error(err) },
	})
	check(err)
	r.log = log
	r.nameLags(effects)
}

func (r *rig) close() {
	check(r.log.Close())
	check(r.Store.Close())
}

func (r *rig) crash() {
	survivor := r.disk.Crash()
	r.close()
	r.disk = survivor
	r.open()
}

func (r *rig) checkpoint() {
	check(r.log.Begin())
	must(r.log.End(<-r.log.Committed()))
}

// next returns the entry of the next epoch, a second after the last.
func (r *rig) next() *machine.Entry {
	return &machine.Entry{Epoch: r.Epoch() + 1, Now: r.Now() + time.Second.Microseconds()}
}

// submit makes an entry durable, and applies it.
func (r *rig) submit(e *machine.Entry) {
	r.journal(e)
	r.nameLags(must(r.Apply(e)))
}

func (r *rig) journal(e *machine.Entry) {
	r.log.Append(e)
	for <-r.durable < e.Epoch {
	}
}

func (r *rig) nameLags(effects machine.Effects) {
	if effects.Lagged != nil {
		r.submit(&machine.Entry{Epoch: r.Epoch() + 1, Now: r.Now(), Lagged: effects.Lagged})
	}
}

// act applies an action in an epoch of its own, which a checkpoint then makes durable.
func (r *rig) act(action machine.Action, next *catalog.Catalog) {
	e := r.next()
	e.Action, e.Catalog = action, next
	r.log.Skip(e.Epoch)
	must(r.Apply(e))
	r.checkpoint()
}

func (r *rig) node(name string) *graph.Node { return r.Graph.Node(r.Catalog().Find("", name).ID) }

func (r *rig) define(edit func(*catalog.Catalog)) {
	e := r.next()
	e.Catalog = r.NextCatalog()
	edit(e.Catalog)
	r.submit(e)
}

func (r *rig) createTable(name string) {
	r.define(func(next *catalog.Catalog) {
		columns := []catalog.Column{{Name: "k", Type: sql.Int8.Type()}, {Name: "v", Type: sql.Int8.Type()}}
		next.Put(&catalog.Object{ID: next.NewID(), Kind: catalog.Table, Name: name, Columns: columns, Key: []int{0}, Unique: true})
	})
}

// names lets the planner find a catalog's objects.
type names struct{ *catalog.Catalog }

func (n names) Relation(name parser.Name) (*catalog.Object, error) { return n.Find("", name.Name), nil }

// firstStep is the feed of a view over empty tables, which needs one step and no rows.
type firstStep struct{ made bool }

func (f *firstStep) Active() bool    { return !f.made }
func (f *firstStep) RowsRead() int64 { return 0 }
func (f *firstStep) Next() graph.Slice {
	return graph.Slice{Ready: true, Add: func(context.Context, *compute.Step) error { return nil }, Done: func() { f.made = true }}
}

// createView makes a view of empty inputs. It keeps its history, for changes.
func (r *rig) createView(name, query string) {
	p := planner.Planner{Catalog: names{r.Catalog()}, Env: &function.Env{Zone: time.UTC}}
	planned := must(p.View(must(parser.Parse(query))[0].(*parser.Query), nil, r.options))
	for name, a := range planned.Plan.Arrangements() {
		if r.Graph.Arrangements[name] == nil {
			r.build(must(build.NewArrangement(a, r.Catalog().Get(a.Relation))))
		}
	}
	r.build(&catalog.Object{
		Kind: catalog.MaterializedView, Name: name, Plan: must(planned.Plan.Encode()), Depends: planned.Depends,
		Columns: planned.Columns, Key: planned.Key, Unique: planned.Unique, AppendOnly: planned.AppendOnly,
		Options: map[string]string{"retain_history": "1 day"},
	})
}

func (r *rig) build(obj *catalog.Object) {
	start := &machine.StartBuild{Build: &graph.Build{Feed: new(firstStep)}, Object: obj}
	must(r.Apply(&machine.Entry{Epoch: r.Epoch(), Action: start}))
	r.finish(r.StartRun(start.Node, r.Now(), nil))
	must(r.Apply(&machine.Entry{Epoch: r.Epoch(), Action: &machine.Rejoin{Nodes: []*graph.Node{start.Node}}}))
	next := r.NextCatalog()
	next.Put(start.Object)
	r.act(&machine.Attach{Node: start.Node}, next)
}

func (r *rig) setPaused(name string, paused bool) {
	r.define(func(next *catalog.Catalog) {
		obj := next.Find("", name).Clone()
		obj.Paused = paused
		next.Put(obj)
	})
}

// run has a lagging node make a run, and reports whether it could.
func (r *rig) run(n *graph.Node) bool {
	run := r.StartRun(n, r.Now(), r.held)
	if run != nil {
		r.finish(run)
	}
	return run != nil
}

func (r *rig) finish(run *machine.Run) {
	run.Compute(2, nil, func() bool { return false })
	r.land(run)
}

func (r *rig) land(run *machine.Run) {
	for e := range run.Entries(r.Machine) {
		must(r.Apply(e))
	}
}

// rejoin ends a node's lane, and reports whether it could.
func (r *rig) rejoin(n *graph.Node) bool {
	can := r.CanRejoin(n, nil)
	if can {
		r.act(&machine.Rejoin{Nodes: []*graph.Node{n}}, nil)
	}
	return can
}

// rows returns a node's stored rows, sorted, each after its weight.
func (r *rig) rows(n *graph.Node) (lines []string) {
	must(r.Store.Latest().Scan(n.Object.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error {
		lines = append(lines, format(b)...)
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func format(b *changelog.Batch) (lines []string) {
	for i, weight := range b.Weights {
		fields := []string{fmt.Sprintf("%+d", weight)}
		for _, v := range b.Columns {
			text := "NULL"
			if !v.IsNull(i) {
				text = string(codec.AppendText(nil, v.Type, v.Value(i), time.UTC))
			}
			fields = append(fields, text)
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return lines
}

// overruns is the limit that cancels some nodes, each once its step has looked for a cancel so many times.
type overruns map[catalog.ID]int64

func (o overruns) Begin(node catalog.ID, _ int64) (context.Context, func()) {
	looks, limited := o[node]
	if !limited {
		return context.Background(), func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &countdown{Context: ctx, cancel: cancel}
	c.left.Store(looks)
	return c, cancel
}

type countdown struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}
