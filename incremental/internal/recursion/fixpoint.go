package recursion

import (
	"cmp"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// fixpoint is a view's recursion.
//
// Law:   the output is the least multiset that equals the base plus the term's
// value on it, or for a UNION the least such set.
// State: row -> its derivations, and its copies in the output; and the term's own.
// Cost:  the rows that an inserted row leads to; all that a deleted one led to.
//
// Counting derivations is not enough, since the rows of a cycle derive each
// other. So a row that loses any derivation is taken out, with all that follows
// from it, and then whatever still has one is put back.
//
// A recursion that passes a limit has no rows and counts as one failing row.
// Each later change tries it again.
type fixpoint struct {
	rounds
	all     bool
	types   []sql.Type
	columns []int
	table   *storage.Ordered
	// status holds one key while the recursion is past a limit.
	status *storage.Map

	// The rows that this step has touched, and those of them to look at in the next round.
	index   changelog.KeyIndex
	rows    []derived
	data    []byte
	pending []int32
	// deleting says that only rows that lose a derivation are to be looked at.
	deleting bool

	keys       changelog.Keys
	key, value []byte
	working    []*changelog.Batch
	batchRows  int
	buffer     flow.Buffer
}

// derived is a row and its counts.
type derived struct {
	start, end int // in data
	// copies is what the term has been fed, and shown what has been emitted.
	derivations, copies, shown int64
	pending                    bool
}

var endlessKey = []byte("endless")

func newFixpoint(in *flow.Instance, op *plan.Recursive, compile Compiler) (flow.Operator, error) {
	f := &fixpoint{
		rounds: rounds{instance: in}, all: op.All, types: in.Node.Types, columns: allColumns(in.Node.Types), table: in.Ordered(0), status: in.Map(1),
		deleting: true, batchRows: in.BatchRows, buffer: in.NewBuffer(in.Node.Types),
	}
	var err error
	if f.term, err = compile(op.Step, f.derive); err == nil {
		in.Adopt(f.term.Circuit)
	}
	return f, err
}

func (f *fixpoint) Push(input int, b *changelog.Batch, _ *flow.Output) error {
	if input == 0 {
		return f.derive(b)
	}
	return f.take(input, b)
}

// derive counts the derivations that the base or the term has gained and lost.
func (f *fixpoint) derive(b *changelog.Batch) error {
	f.keys.Encode(b, f.columns)
	for row, weight := range b.Weights {
		f.key = append(f.key[:0], f.keys.At(row)...)
		split := len(f.key)
		f.key = changelog.AppendRow(f.key, b.Columns, row)
		key := f.key[:split]
		if f.all {
			key = f.key
		}
		number, err := f.touch(key, f.key[split:])
		if err != nil {
			return err
		}
		if f.rows[number].derivations += weight; weight < 0 || !f.deleting {
			f.schedule(number)
		}
	}
	return nil
}

func (f *fixpoint) schedule(number int) {
	if !f.rows[number].pending {
		f.rows[number].pending, f.pending = true, append(f.pending, int32(number))
	}
}

// touch returns the number of a row, which it loads if need be. A UNION's row
// keeps the spelling that it first had.
func (f *fixpoint) touch(key, row []byte) (int, error) {
	number, added := f.index.Add(key)
	if !added {
		return number, nil
	}
	var d derived
	value, found, err := f.table.Get(key)
	if found {
		d.derivations, value = keyed.CutVarint(value)
		d.copies, row = keyed.CutVarint(value)
	}
	d.start, d.shown = len(f.data), d.copies
	f.data = append(f.data, row...)
	d.end = len(f.data)
	f.rows = append(f.rows, d)
	return number, cmp.Or(err, f.instance.Afford(f.size()))
}

// size returns the bytes of the rows that have been touched.
func (f *fixpoint) size() int { return f.index.Size() + len(f.data) + 48*len(f.rows) }

// touchAll loads every row.
func (f *fixpoint) touchAll() error {
	c := f.table.Ascend(nil, nil)
	for c.Next() {
		f.key = append(f.key[:0], c.Key()...)
		if _, err := f.touch(f.key, nil); err != nil {
			return err
		}
	}
	return c.Err()
}

func (f *fixpoint) Seal(out *flow.Output) error {
	_, wasEndless, err := f.status.Get(endlessKey)
	if err == nil {
		err = f.run(*out.Step, out)
	}
	if err == nil && wasEndless {
		err = f.touchAll()
	}
	if err != nil {
		return err
	}
	endless, err := f.converge(out)
	if err != nil {
		return err
	}
	if err := f.report(wasEndless, endless, out); err != nil {
		return err
	}
	return f.store(out)
}

// converge deletes and then inserts until nothing changes, or else past a limit empties the result.
func (f *fixpoint) converge(out *flow.Output) (endless bool, err error) {
	if err := f.deletePending(out); err != nil {
		return false, err
	}
	f.deleting = false
	f.scheduleAll()
	for round := 0; len(f.pending) > 0 && !endless; round++ {
		if err := f.round(out); err != nil {
			return false, err
		}
		endless = round > maxRounds || f.size() > f.limit()
		for _, number := range f.pending {
			endless = endless || f.rows[number].derivations > maxCopies
		}
	}
	if f.deleting = true; !endless {
		return false, nil
	}
	if err := f.touchAll(); err != nil {
		return false, err
	}
	f.scheduleAll()
	return true, f.deletePending(out)
}

func (f *fixpoint) scheduleAll() {
	for number := range f.rows {
		f.schedule(number)
	}
}

func (f *fixpoint) deletePending(out *flow.Output) error {
	for len(f.pending) > 0 {
		if err := f.round(out); err != nil {
			return err
		}
	}
	return nil
}

// round feeds the term the pending rows' changes: the loss of all their copies
// while deleting, and otherwise the copies that their derivations call for.
func (f *fixpoint) round(out *flow.Output) error {
	used := 0
	for _, number := range f.pending {
		if err := f.instance.Poll(); err != nil {
			return err
		}
		d := &f.rows[number]
		want := d.derivations
		if f.deleting {
			want = 0
		} else if !f.all {
			want = min(want, 1)
		}
		if d.pending = false; want == d.copies {
			continue
		}
		if used == 0 || f.working[used-1].Full(f.batchRows) {
			if used++; used > len(f.working) {
				f.working = append(f.working, changelog.NewBatch(f.types, 0))
			}
			f.working[used-1].Reset()
		}
		f.working[used-1].AppendEncoded(f.data[d.start:d.end], want-d.copies)
		d.copies = want
	}
	f.pending = f.pending[:0]
	f.feed(0, f.working[:used]...)
	return f.run(flow.Step{Epoch: out.Step.Epoch, Now: out.Step.Now}, out)
}

func (f *fixpoint) report(was, is bool, out *flow.Output) error {
	if was == is {
		return nil
	}
	if err := out.Reject(errEndless, sql.BoolValue(is).Word-sql.BoolValue(was).Word); err != nil {
		return err
	}
	if is {
		return f.status.Put(endlessKey, nil)
	}
	return f.status.Delete(endlessKey)
}

// store writes the touched rows back, and emits their net changes.
func (f *fixpoint) store(out *flow.Output) error {
	for number, d := range f.rows {
		if err := f.instance.Poll(); err != nil {
			return err
		}
		key, row := f.index.Key(number), f.data[d.start:d.end]
		var err error
		if d.derivations == 0 {
			err = f.table.Delete(key)
		} else {
			f.value = append(binary.AppendVarint(binary.AppendVarint(f.value[:0], d.derivations), d.copies), row...)
			err = f.table.Put(key, f.value)
		}
		if err == nil && d.copies != d.shown {
			err = f.buffer.AddEncoded(row, d.copies-d.shown, out)
		}
		if err != nil {
			return err
		}
	}
	f.index, f.rows, f.data, f.working = changelog.KeyIndex{}, nil, nil, f.working[:min(1, len(f.working))]
	return f.buffer.Flush(out)
}

// Due returns when a now() filter in the term next needs a step.
func (f *fixpoint) Due() int64 { return f.term.Circuit.Due() }
