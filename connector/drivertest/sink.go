package drivertest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Downstream is the other end of a sink. It starts empty.
type Downstream struct {
	// Object writes to the other end.
	Object *catalog.Object
	Env    connector.Env
	// Exact says that the driver promises each change exactly once, and not only at least once.
	Exact bool
	// KeepsRowsInMemory says that the other end holds its rows whole in this process, so that the driver's memory cannot be measured.
	KeepsRowsInMemory bool
	// IDs returns the id of each row that a consumer sees now.
	IDs func() []int64
	// Objects names all that the other end holds, such as its topics, folders or tables. It is nil if the driver makes nothing there.
	Objects func() []string
}

// Sink tests the writing side of a driver. It calls start for each test.
func Sink(t *testing.T, start func(*testing.T) Downstream) {
	t.Run("options", func(t *testing.T) {
		d := start(t)
		checkOptions(t, d.Object, d.Env)
	})
	t.Run("provision", func(t *testing.T) { testProvision(t, start(t)) })
	run := func(name string, test func(*testing.T, Downstream)) {
		t.Run(name, func(t *testing.T) {
			d := start(t)
			if connector.TraitsOf(d.Object).Discards {
				t.Skip("the driver writes nothing")
			}
			_, err := connector.Check(t.Context(), d.Object, d.Env)
			must(t, err)
			_, err = connector.Provision(t.Context(), d.Object, d.Env)
			must(t, err)
			test(t, d)
		})
	}
	run("crash", testSinkCrash)
	run("fence", testFence)
	for _, size := range largeRows {
		run(fmt.Sprintf("rows of %d bytes", size), func(t *testing.T, d Downstream) { testLargeRows(t, d, size) })
	}
}

// Check makes nothing. What Provision makes, its own undoing removes and no other does, unless the sink has written there.
func testProvision(t *testing.T, d Downstream) {
	if d.Objects == nil {
		t.Skip("the driver makes nothing")
	}
	objects := func() []string { return slices.Sorted(slices.Values(d.Objects())) }
	wantObjects := func(after string, want []string) {
		t.Helper()
		if got := objects(); !slices.Equal(got, want) {
			t.Fatalf("after %s the other end has %q, want %q", after, got, want)
		}
	}
	provision := func() (undo func(context.Context) error) {
		undo, err := connector.Provision(t.Context(), d.Object, d.Env)
		must(t, err)
		return undo
	}
	atFirst := objects()
	_, err := connector.Check(t.Context(), d.Object, d.Env)
	must(t, err)
	wantObjects("Check", atFirst)

	undo := provision()
	provisioned := objects()
	must(t, provision()(t.Context()))
	wantObjects("undoing a second Provision", provisioned)
	must(t, undo(t.Context()))
	wantObjects("undoing Provision", atFirst)

	undo = provision()
	w, err := d.open(t, newSink, "only", 0)
	must(t, err)
	must(t, d.write(t, w, 1))
	must(t, w.Commit(t.Context(), 1))
	written := objects()
	must(t, undo(t.Context()))
	wantObjects("undoing Provision under a sink that has written", written)
	wantEachOnce(t, d.IDs(), rowsPerEpoch)
}

// rowsPerEpoch is how many rows each epoch adds. Epoch 1 has the ids from zero.
const rowsPerEpoch = 3

// epochs yields the rows of the epochs after one, through another.
func (d Downstream) epochs(after, through changelog.Epoch) connector.Scan {
	return func(yield func(*changelog.Batch) error) error {
		b := changelog.NewBatch(d.Object.Types(), 0)
		for id := int64(after) * rowsPerEpoch; id < int64(through)*rowsPerEpoch; id++ {
			b.AppendValues(1, sql.WordValue(id), sql.TextValue("x"))
		}
		return yield(b)
	}
}

// open starts a session from the state of a data folder that has the epochs through the given one.
func (d Downstream) open(t *testing.T, state connector.SinkState, session string, through changelog.Epoch) (*connector.Writer, error) {
	state = stored(t, state)
	state.EndSession(through, through)
	state.BeginSession(session)
	w, err := connector.OpenWriter(t.Context(), d.Object, connector.WriteOptions{
		Files: d.Env.Files, State: state, Session: session, Scratch: storage.Scratch, MaxBytes: 1 << 20,
		FixOrder: func(context.Context, changelog.Epoch) error { return nil },
	})
	if err == nil {
		t.Cleanup(w.Close)
	}
	return w, err
}

func (d Downstream) write(t *testing.T, w *connector.Writer, epoch changelog.Epoch) error {
	return w.Write(t.Context(), epoch, d.epochs(epoch-1, epoch))
}

var newSink = connector.SinkState{Identity: "drivertest"}

// A sink crashes before and after its commits, with and without the data folder having heard of them. Nothing is lost,
// and an exact sink neither repeats a row nor shows one early.
func testSinkCrash(t *testing.T, d Downstream) {
	r := rand.New(rand.NewPCG(*seed, 0))
	const sessions = 8
	durable := newSink
	var made, committed changelog.Epoch
	for session := range sessions {
		// The writer before is left open, as a process that has been killed leaves its transaction.
		w, err := d.open(t, durable, strconv.Itoa(session), made)
		must(t, err)
		durable = w.State()
		if d.Exact {
			wantEachOnce(t, d.IDs(), int64(committed)*rowsPerEpoch)
		}
		made += changelog.Epoch(1 + r.IntN(3))
		for epoch := durable.Delivered + 1; epoch <= made; epoch++ {
			must(t, d.write(t, w, epoch))
			if r.IntN(2) == 0 && session < sessions-1 {
				continue
			}
			must(t, w.Commit(t.Context(), epoch))
			committed = max(committed, epoch)
			if r.IntN(2) == 0 {
				durable = w.State()
			}
		}
	}
	ids := d.IDs()
	if !d.Exact {
		ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	}
	wantEachOnce(t, ids, int64(made)*rowsPerEpoch)
}

// A copy of the data folder cannot write until it takes the sink over. It then sends only what is missing, and the original cannot write.
func testFence(t *testing.T, d Downstream) {
	if !d.Exact {
		t.Skip("the other end keeps no progress")
	}
	wantFenced := func(_ *connector.Writer, err error) {
		t.Helper()
		if _, stopped := errors.AsType[connector.StopError](err); !stopped || !strings.Contains(err.Error(), "fenced") {
			t.Fatalf("got %v, want the sink to stop as fenced", err)
		}
	}
	original, err := d.open(t, newSink, "original", 0)
	must(t, err)
	must(t, d.write(t, original, 1))
	must(t, original.Commit(t.Context(), 1))
	copied := original.State()
	must(t, d.write(t, original, 2))
	must(t, original.Commit(t.Context(), 2))
	must(t, d.write(t, original, 3))

	wantFenced(d.open(t, copied, "copy", 1))
	copied.Takeover = true
	successor, err := d.open(t, copied, "successor", 1)
	must(t, err)
	if err := original.Commit(t.Context(), 3); err == nil {
		t.Fatal("a writer has committed after another took its sink over")
	}
	wantFenced(d.open(t, original.State(), "original again", 3))

	if need := successor.Needs(); need != connector.NeedsReconciling {
		t.Fatalf("the successor's need is %d, though the other end has rows that it has not accounted for", need)
	}
	warning, err := successor.Reconcile(t.Context(), connector.Backlog{Changes: d.epochs(1, 4), Through: 4, Dropped: d.epochs(0, 0), Repeatable: true})
	if err != nil || warning != nil {
		t.Fatalf("reconciling gave %v, %v", warning, err)
	}
	must(t, successor.Settle(t.Context()))
	wantEachOnce(t, d.IDs(), 4*rowsPerEpoch)
}

// What a sink holds of an epoch is bounded in bytes.
func testLargeRows(t *testing.T, d Downstream, size int) {
	if d.KeepsRowsInMemory {
		t.Skip("the other end's memory cannot be told from the driver's")
	}
	w, err := d.open(t, newSink, "only", 0)
	must(t, err)
	count := largeTotal / size
	b := changelog.NewBatch(d.Object.Types(), 1)
	b.AppendValues(1, sql.WordValue(0), sql.TextValue(strings.Repeat("x", size)))
	heap := newHeapGauge()
	must(t, w.Write(t.Context(), 1, func(yield func(*changelog.Batch) error) error {
		for id := range count {
			b.Columns[0].Words[0] = int64(id)
			if err := yield(b); err != nil {
				return err
			}
			if (id+1)%(count/4) == 0 {
				heap.sample()
			}
		}
		return nil
	}))
	must(t, w.Commit(t.Context(), 1))
	heap.check(t, size)
	wantEachOnce(t, d.IDs(), int64(count))
}
