package group

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// final keeps a shard's groups, and emits their changes.
//
// Law:   the output has one row for each group whose rows' weights do not sum
// to zero, and always one if there are no group columns.
// State: group key -> record. It goes when the group's last row does, or when
// the frontier seals its time.
// Cost:  one read and one write per changed group per step.
//
// A group's weights are final only at Seal, so one that must leave memory
// before then, or must wait for its window to close, goes on an agenda.
type final struct {
	*pending
	instance *flow.Instance
	// sumsInput is the input that comes from partial. Those before it are the feeds' own rows.
	sumsInput int
	keyOrders [][]int // by input
	columns   []int   // the group's, in groups and in a batch of sums
	ownOrder  []int   // columns in key order
	clock     *flow.Clock

	// An ad-hoc query opens no table until its groups overflow.
	records *storage.Map
	agenda  *flow.Agenda
	shelves *shelves

	record          record
	next            flow.Outcome
	stored, encoded []byte
	groupKey, entry []byte
	groupRow        []byte
	evaluator       evaluator
	buffer          flow.Buffer
}

// The numbers of final's tables.
const (
	recordTable = iota
	shelfTable
	agendaTable
)

// unscheduled is the agenda's time for groups that wait only for Seal.
const unscheduled = math.MinInt64 + 1

func newFinal(s *spec, in *flow.Instance, sumsInput int) *final {
	f := &final{
		pending: newPending(s, in.BatchRows), instance: in, sumsInput: sumsInput, keyOrders: s.keyOrders(),
		columns: leading(len(s.groupTypes)), buffer: in.NewBuffer(s.types()),
	}
	f.ownOrder = plan.KeyOrder(f.columns, s.TimeKey)
	f.record.states = make([][]byte, len(f.sums))
	if s.TimeKey != nil {
		f.clock = s.clock(in)
	}
	if len(f.sums) < len(s.calls) {
		f.shelves = newShelves(s, in)
	}
	if f.evaluator = newEvaluator(f.pending, f.shelves); !in.AdHoc {
		f.open()
	}
	return f
}

func (f *final) open() {
	if f.records == nil {
		f.records, f.agenda = f.instance.Map(recordTable), f.instance.Agenda(agendaTable)
	}
}

func (f *final) Push(input int, b *changelog.Batch, _ *flow.Output) error {
	if input == f.sumsInput {
		f.addTotals(b, f.columns, f.ownOrder)
	} else {
		f.addRows(input, b, f.keyOrders[input])
	}
	if f.shelves != nil && input == 0 {
		if err := f.shelves.add(b, &f.keys); err != nil {
			return err
		}
	}
	if f.full() || !f.instance.Roomy(f.footprint()) {
		return f.store(nil)
	}
	return nil
}

func (f *final) Seal(out *flow.Output) error {
	if out.Step.First && len(f.groupTypes) == 0 {
		f.assign(&changelog.Batch{Weights: []int64{0}}, nil, nil)
	}
	if err := f.store(out); err != nil {
		return err
	}
	if err := f.takeAgenda(out); err != nil {
		return err
	}
	if bound := f.clock.Sealed(); bound != nil {
		if f.records.Expire(bound); f.shelves != nil {
			f.shelves.rows.Expire(bound)
		}
	}
	return f.buffer.Flush(out)
}

// warmGroups is how many records are brought into the processor's cache at a time.
const warmGroups = 256

// store adds the pending sums to the records. Given an output, it emits the
// groups that are ready; any other waits on the agenda.
func (f *final) store(out *flow.Output) error {
	if !f.exact {
		out = nil // a group's spellings are pending apart, and all must be in first
	}
	if out == nil {
		f.open()
	}
	if f.records != nil && f.exact {
		if err := f.records.Load(f.groups.Len(), f.index.Key); err != nil {
			return err
		}
	}
	for group := range f.groups.Len() {
		if group%warmGroups == 0 && f.records != nil && f.exact {
			f.records.Warm(min(warmGroups, f.groups.Len()-group), func(i int) []byte { return f.index.Key(group + i) })
		}
		if err := f.instance.Poll(); err != nil {
			return err
		}
		if err := f.storeGroup(group, out); err != nil {
			return err
		}
	}
	f.reset()
	return nil
}

func (f *final) storeGroup(group int, out *flow.Output) error {
	key, r := f.index.Key(group), &f.record
	if !f.exact {
		f.groupKey = changelog.AppendKey(f.groupKey[:0], f.groups, f.ownOrder, group)
		key = f.groupKey
	}
	if err := f.load(key); err != nil {
		return err
	}
	f.groupRow = changelog.AppendRow(f.groupRow[:0], f.groups.Columns, group)
	if r.count += f.groups.Weights[group]; f.appendOnly {
		r.count = min(r.count, 1)
	}
	if !f.exact {
		r.spell(f.groupRow, f.groups.Weights[group])
	}
	for i := range f.sums {
		r.states[i] = f.sums[i].Merge(r.states[i], f.sums[i].states[group], 1)
	}
	switch due := f.due(key); {
	case r.waiting:
	case out != nil && due == unscheduled:
		return f.settle(key, f.groupRow, out)
	default:
		r.waiting = true
		f.entry = append(keyed.AppendField(f.entry[:0], key), f.groupRow...)
		if err := f.agenda.Add(due, key, f.entry); err != nil {
			return err
		}
	}
	return f.save(key)
}

// due returns the time that the watermark must pass before a group is emitted.
func (f *final) due(key []byte) int64 {
	if !f.OnClose || f.clock == nil {
		return unscheduled
	}
	if time := flow.KeyTime(key); time >= f.clock.After.Close {
		return max(time, unscheduled+1)
	}
	return unscheduled
}

func (f *final) takeAgenda(out *flow.Output) error {
	if f.agenda == nil {
		return nil
	}
	before := int64(unscheduled + 1)
	if f.OnClose && f.clock != nil {
		before = max(before, f.clock.After.Close)
	}
	return f.agenda.Take(before, func(due *flow.Entries) error { return f.settleDue(due, out) })
}

// settleDue settles groups that have waited on the agenda.
func (f *final) settleDue(due *flow.Entries, out *flow.Output) error {
	keyOf := func(i int) []byte {
		key, _ := keyed.CutField(due.At(i))
		return key
	}
	if err := f.records.Prefetch(due.Len(), keyOf); err != nil {
		return err
	}
	for i := range due.Len() {
		if err := f.instance.Poll(); err != nil {
			return err
		}
		key, groupRow := keyed.CutField(due.At(i))
		if err := f.load(key); err != nil {
			return err
		}
		f.record.waiting = false
		if err := f.settle(key, groupRow, out); err != nil {
			return err
		}
	}
	return nil
}

func (f *final) load(key []byte) error {
	f.stored = f.stored[:0]
	if f.records != nil {
		value, _, err := f.records.Get(key)
		if err != nil {
			return err
		}
		f.stored = append(f.stored, value...)
	}
	if len(f.stored) == 0 {
		f.record.clear(f.pending)
	} else {
		f.record.decode(f.stored, f.pending)
	}
	return nil
}

func (f *final) save(key []byte) error {
	if f.encoded = f.record.encode(f.encoded[:0], f.pending); bytes.Equal(f.encoded, f.stored) {
		return nil
	}
	return f.records.Put(key, f.encoded)
}

// settle emits the change in the loaded group, whose weights are final, and stores it.
func (f *final) settle(key, groupRow []byte, out *flow.Output) error {
	r := &f.record
	if err := f.show(key, groupRow, out); err != nil {
		return err
	}
	switch {
	case f.instance.AdHoc || f.clock != nil && flow.KeyTime(key) < f.clock.After.Seal:
		return nil // nothing will read the record again
	case len(r.shown) > 0:
		return f.save(key)
	case len(f.stored) > 0:
		return f.records.Delete(key)
	}
	return nil
}

// show emits the difference between what the loaded group has shown and should.
func (f *final) show(key, groupRow []byte, out *flow.Output) (err error) {
	r, next := &f.record, f.next[:0]
	if r.count != 0 || len(f.groupTypes) == 0 {
		if next, err = f.evaluator.outcome(next, r, key); err != nil {
			return err
		}
	}
	shownAs := groupRow
	if !f.exact {
		if shownAs = r.shownAs; r.count != 0 {
			groupRow = r.spellings[0].row
		}
	}
	if f.next = next; bytes.Equal(next, r.shown) && bytes.Equal(shownAs, groupRow) {
		return nil
	}
	if err := f.buffer.AddOutcome(shownAs, len(f.groupTypes), r.shown, -1, out); err != nil {
		return err
	}
	if f.next, r.shown = r.shown, next; !f.exact {
		r.shownAs = append(r.shownAs[:0], groupRow...)
	}
	return f.buffer.AddOutcome(groupRow, len(f.groupTypes), next, +1, out)
}
