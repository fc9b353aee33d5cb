package drivertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
)

// An Upstream is the other end of a source. It starts empty.
type Upstream struct {
	// Object reads the other end.
	Object *catalog.Object
	Env    connector.Env
	// Write adds rows. It returns once they can be read.
	Write func(rows ...Row)
	// Acknowledged returns how many rows the other end has been told are safe. It is nil if the driver never tells.
	Acknowledged func() int64
}

// Source tests the reading side of a driver. It calls start for each test.
func Source(t *testing.T, start func(*testing.T) Upstream) {
	run := func(name string, test func(*testing.T, *upstream)) {
		t.Run(name, func(t *testing.T) {
			u := &upstream{Upstream: start(t)}
			_, err := connector.Check(t.Context(), u.Object, u.Env)
			must(t, err)
			test(t, u)
		})
	}
	run("options", func(t *testing.T, u *upstream) { checkOptions(t, u.Object, u.Env) })
	run("follow", testFollow)
	run("hold", testHold)
	run("crash", testSourceCrash)
	run("read again", testReadAgain)
	run("acknowledge", testAcknowledge)
	for _, size := range largeRows {
		run(fmt.Sprintf("rows of %d bytes", size), func(t *testing.T, u *upstream) { testLargeMessages(t, u, size) })
	}
}

// An upstream numbers the rows that are written to it.
type upstream struct {
	Upstream
	written int64
}

func (u *upstream) write(count int, text string) {
	rows := make([]Row, count)
	for i := range rows {
		rows[i] = Row{ID: u.written, Text: text}
		u.written++
	}
	if count > 0 {
		u.Write(rows...)
	}
}

// A follower takes a reader's chunks as the engine does.
type follower struct {
	*connector.Reader
	t        *testing.T
	position connector.Position
	ids      []int64
}

func (u *upstream) follow(t *testing.T, o connector.ReadOptions) *follower {
	t.Helper()
	o.Files = u.Env.Files
	r, err := connector.Open(u.Object, o)
	must(t, err)
	t.Cleanup(r.Close)
	return &follower{Reader: r, t: t, position: o.From.Clone()}
}

// next waits for a chunk. It returns nil at the end of a range.
func (f *follower) next() *connector.Chunk {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), timeout)
	defer cancel()
	c, err := f.Next(ctx)
	if errors.Is(err, io.EOF) {
		return nil
	}
	must(f.t, err)
	return c
}

// apply takes in a chunk's first rows, and returns the mark after them.
func (f *follower) apply(c *connector.Chunk, rows int) connector.Mark {
	f.t.Helper()
	if len(c.DeadLetters) > 0 {
		f.t.Fatalf("a message cannot be decoded: %s", c.DeadLetters[0].Error)
	}
	for row := range rows {
		id := c.Rows.Columns[0].Words[row]
		if c.Offsets[row] < f.position.Offset(c.Partition) || c.Offsets[row] >= c.Mark.Offset {
			f.t.Fatalf("offset %d is in the chunk from %d to %d", c.Offsets[row], f.position.Offset(c.Partition), c.Mark.Offset)
		}
		f.ids = append(f.ids, id)
	}
	mark := c.Mark
	if rows < c.Rows.Len() {
		mark = mark.Before(c.Offsets[rows])
	}
	f.position.Apply(mark)
	c.Release()
	return mark
}

func (f *follower) end() connector.Position {
	f.t.Helper()
	end, err := f.End(f.t.Context())
	must(f.t, err)
	return end
}

// flush applies all that the source holds now.
func (f *follower) flush() {
	f.t.Helper()
	for end := f.end(); !f.position.Reached(end); {
		c := f.next()
		f.apply(c, c.Rows.Len())
	}
}

// finish applies all that is left of a range.
func (f *follower) finish() {
	f.t.Helper()
	for c := f.next(); c != nil; c = f.next() {
		f.apply(c, c.Rows.Len())
	}
}

// A source gives the rows from before and after it was opened, and knows when it has given all.
func testFollow(t *testing.T, u *upstream) {
	u.write(5, "early")
	f := u.follow(t, connector.ReadOptions{BatchRows: 2})
	f.flush()
	wantEachOnce(t, f.ids, 5)
	u.write(4, "late")
	end := f.end()
	if f.position.Reached(end) {
		t.Errorf("the position %+v has reached %+v, with rows left to read", f.position, end)
	}
	f.flush()
	wantEachOnce(t, f.ids, 9)
	if !f.position.Reached(end) {
		t.Errorf("the position %+v has not reached %+v, with no row left to read", f.position, end)
	}
	if connector.TraitsOf(u.Object).Replayable {
		until, err := connector.End(t.Context(), u.Object, u.Env)
		must(t, err)
		query := u.follow(t, connector.ReadOptions{Until: &until})
		query.finish()
		wantEachOnce(t, query.ids, 9)
	}
	await(t, "every partition to be drained", func() bool {
		for _, c := range f.Take(1) {
			f.apply(c, c.Rows.Len())
		}
		partitions := f.Status().Partitions
		return len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return !p.Drained })
	})
}

// A partition that has been held goes on where it was.
func testHold(t *testing.T, u *upstream) {
	u.write(4, "")
	f := u.follow(t, connector.ReadOptions{})
	f.flush()
	f.Hold(f.position.Partitions())
	u.write(4, "")
	f.Hold(nil)
	f.flush()
	wantEachOnce(t, f.ids, 8)
}

// Whatever is lost in a crash is read again, and nothing else is.
func testSourceCrash(t *testing.T, u *upstream) {
	r := rand.New(rand.NewPCG(*seed, 0))
	var checkpoint connector.Position
	var kept []int64
	for range 12 {
		for range 1 + r.IntN(3) {
			u.write(1+r.IntN(40), strings.Repeat("x", r.IntN(200)))
		}
		f := u.follow(t, connector.ReadOptions{From: checkpoint, Decoders: 1 + r.IntN(3), BatchRows: 1 << r.IntN(6), QueueBytes: 1 << r.IntN(20)})
		journal, rows := f.runUntilCrash(r)
		kept = append(kept, f.ids[:rows]...)
		f.Close()
		for _, mark := range stored(t, journal) {
			checkpoint.Apply(mark)
		}
		checkpoint = stored(t, checkpoint)
	}
	f := u.follow(t, connector.ReadOptions{From: checkpoint})
	f.flush()
	wantEachOnce(t, append(kept, f.ids...), u.written)
}

// runUntilCrash applies chunks for a while. It returns the marks that were durable by then, and how many rows they cover.
func (f *follower) runUntilCrash(r *rand.Rand) (journal []connector.Mark, rows int) {
	var marks []connector.Mark
	for end := f.end(); !f.position.Reached(end) && r.IntN(20) > 0; {
		c := f.next()
		count := c.Rows.Len()
		// A table may stop at any message of a chunk.
		cut := count > 1 && r.IntN(6) == 0
		if cut {
			count = r.IntN(count)
		}
		marks = connector.AppendMark(marks, f.apply(c, count))
		if cut || r.IntN(2) == 0 {
			journal, rows = slices.Clone(marks), len(f.ids)
			// The crash may also come between the sync and the word of it.
			if r.IntN(4) > 0 {
				f.Durable(f.position)
			}
		}
		if cut {
			break
		}
	}
	return journal, rows
}

// A source that says it is replayable gives the same rows again, and stops at exactly the position. Any other feeds only tables.
func testReadAgain(t *testing.T, u *upstream) {
	u.write(30, "")
	f := u.follow(t, connector.ReadOptions{})
	f.flush()
	f.Durable(f.position)
	u.write(5, "")
	until := stored(t, f.position)
	if !connector.TraitsOf(u.Object).Replayable {
		if _, err := connector.Open(u.Object, connector.ReadOptions{Until: &until, Files: u.Env.Files}); err == nil {
			t.Error("a source that cannot be read again was opened for that")
		}
		source := u.Object.Clone()
		source.Kind = catalog.Source
		if _, err := connector.Check(t.Context(), source, u.Env); err == nil {
			t.Error("CREATE SOURCE accepted a connector that cannot be read again")
		}
		return
	}
	again := u.follow(t, connector.ReadOptions{Until: &until, BatchRows: 7})
	again.finish()
	wantEachOnce(t, again.ids, 30)
	if !again.Status().Done || !again.position.Reached(until) || !until.Reached(again.position) {
		t.Errorf("the second reading ended at %+v, not %+v", again.position, until)
	}
	lost, err := connector.Lost(t.Context(), u.Object, until, u.Env)
	if err != nil || len(lost) > 0 {
		t.Errorf("nothing has been lost, but Lost gave %v, %v", lost, err)
	}
	f.flush()
	rest := u.follow(t, connector.ReadOptions{From: until, Until: new(stored(t, f.position))})
	rest.finish()
	wantEachOnce(t, append(again.ids, rest.ids...), 35)
	// A query stops at the zero position if the source's views have had nothing yet.
	nothing := u.follow(t, connector.ReadOptions{Until: new(connector.Position)})
	nothing.finish()
	wantEachOnce(t, nothing.ids, 0)
}

// The other end hears of what is durable, and not of what has only been taken.
func testAcknowledge(t *testing.T, u *upstream) {
	if u.Acknowledged == nil {
		t.Skip("the driver acknowledges nothing")
	}
	if !connector.ChangesOutside(u.Object) {
		t.Error("a source that acknowledges must declare ChangesOutside, or a restored folder would acknowledge for the original")
	}
	u.write(3, "")
	f := u.follow(t, connector.ReadOptions{})
	f.flush()
	durable := f.position.Clone()
	u.write(4, "")
	f.flush()
	f.Durable(durable)
	// The driver must have made its own copy.
	durable.Apply(connector.Mark{Offset: 1000})
	await(t, "an acknowledgement", func() bool { return u.Acknowledged() >= 3 })
	f.Close()
	if got := u.Acknowledged(); got != 3 {
		t.Errorf("%d rows are acknowledged, of which 3 are durable", got)
	}
}

// Chunks, and all that a reader holds, are bounded in bytes.
func testLargeMessages(t *testing.T, u *upstream, size int) {
	count := largeTotal / size
	u.write(count, strings.Repeat("x", size))
	heap := newHeapGauge()
	f := u.follow(t, connector.ReadOptions{Decoders: 8, QueueBytes: 4 << 20})
	for nextSample := 0; len(f.ids) < count; {
		c := f.next()
		if c.Size() > feed.BlockBytes+size+4096 {
			t.Fatalf("a chunk of %d rows has %d bytes", c.Rows.Len(), c.Size())
		}
		f.apply(c, c.Rows.Len())
		if len(f.ids) > nextSample {
			time.Sleep(20 * time.Millisecond) // The reader runs ahead as far as it may.
			heap.sample()
			nextSample += count / 4
		}
	}
	wantEachOnce(t, f.ids, u.written)
	heap.check(t, size)
}

// ReadIDs returns the id of each row that a relation's connector holds now. It serves to read back what a sink has written.
func ReadIDs(t *testing.T, obj *catalog.Object, env connector.Env) []int64 {
	t.Helper()
	u := &upstream{Upstream: Upstream{Object: obj, Env: env}}
	f := u.follow(t, connector.ReadOptions{Columns: []bool{true, false}})
	defer f.Close()
	f.flush()
	return f.ids
}
