// Package sequence hands out the values of sequences.
//
// A value is handed out only after a commit has put it behind the sequence's
// stored position, so none is given twice across a crash. Positions are stored
// ahead, by more the busier a sequence is, and a clean stop takes back the rest.
package sequence

import (
	"context"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/sql"
)

const (
	tableName = "sequence_positions"

	// A commit reserves as many values as the sequence has given since the start, within these bounds.
	minReserve = 32
	maxReserve = 1 << 16
)

// addTable adds the table of stored positions to a catalog that lacks it.
func addTable(c *catalog.Catalog) error {
	if c.Find(catalog.WeirSchema, tableName) != nil {
		return nil
	}
	c.Put(&catalog.Object{
		ID: c.NewID(), Kind: catalog.Table, Schema: catalog.WeirSchema, Name: tableName, Access: catalog.Access{Owner: catalog.Superuser},
		Key: []int{0}, Unique: true, PrimaryKey: tableName + "_pkey",
		Columns: []catalog.Column{
			{Name: "sequence", Type: sql.Int8.Type(), NotNull: true}, {Name: "value", Type: sql.Int8.Type()}, {Name: "called", Type: sql.Bool.Type()},
		},
	})
	return nil
}

// A Position is where a sequence stands.
type Position catalog.Position

// First returns the position of a sequence that has stored none.
func First(c *catalog.Counter) Position {
	at := Position{Value: c.Start}
	switch {
	case c.Begin != nil:
		at = Position(*c.Begin)
	case c.Used > 0:
		at, _ = at.advance(c, uint64(c.Used))
	}
	return at
}

// Next returns the position after one more value, which is its Value.
func (p Position) Next(o *catalog.Object) (Position, error) {
	from, err := p.withRoom(o)
	next, _ := from.advance(o.Counter, 1)
	return next, err
}

// withRoom returns p if a value can follow it, and otherwise the start of the next cycle.
func (p Position) withRoom(o *catalog.Object) (Position, error) {
	c := o.Counter
	if _, n := p.advance(c, 1); n > 0 {
		return p, nil
	}
	end, limit, start := "maximum", c.Max, c.Min
	if c.Increment < 0 {
		end, limit, start = "minimum", c.Min, c.Max
	}
	if !c.Cycle {
		return p, sql.Errorf(sql.SequenceGeneratorLimitExceeded, "nextval: reached %s value of sequence %q (%d)", end, o.Name, limit)
	}
	return Position{Value: start}, nil
}

// Check refuses a position that is outside a sequence's bounds.
func (p Position) Check(o *catalog.Object) error {
	if c := o.Counter; p.Value < c.Min || p.Value > c.Max {
		return sql.Errorf(sql.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence %q (%d..%d)", p.Value, o.Name, c.Min, c.Max)
	}
	return nil
}

// advance returns the position after up to n more values, stopping at the sequence's end, and how many that is.
func (p Position) advance(c *catalog.Counter, n uint64) (Position, uint64) {
	if p.Value < c.Min || p.Value > c.Max { // as when the sequence's type was narrowed while another session drew from it
		return p, 0
	}
	var taken uint64
	if !p.Called {
		taken = 1
	}
	room, step := uint64(c.Max-p.Value), uint64(c.Increment)
	if c.Increment < 0 {
		room, step = uint64(p.Value-c.Min), -step
	}
	steps := min(n-taken, room/step)
	return Position{p.Value + int64(steps)*c.Increment, true}, taken + steps
}

// A Store holds the positions of a database's sequences. Its methods may be called concurrently.
type Store struct {
	core   *core.Core
	states sync.Map // catalog.ID to *state
}

type state struct {
	sync.Mutex
	loaded bool
	at     Position
	// reserved counts the values after at that the stored position covers, and given those handed out.
	reserved, given uint64
	// counter has the parameters under which the values were reserved.
	counter *catalog.Counter
	// schema is that of a temporary sequence, whose position is never stored.
	schema string
}

// NewStore returns the store of a database.
func NewStore(c *core.Core) *Store { return &Store{core: c} }

// Next returns a sequence's next value.
func (s *Store) Next(o *catalog.Object) (value int64, err error) {
	err = s.with(o, func(st *state) error {
		if st.reserved == 0 || st.counter != o.Counter {
			if err := s.reserve(o, st); err != nil {
				return err
			}
		}
		st.at, _ = st.at.advance(o.Counter, 1)
		st.reserved, st.given, value = st.reserved-1, st.given+1, st.at.Value
		return nil
	})
	return value, err
}

func (s *Store) reserve(o *catalog.Object, st *state) error {
	from, err := st.at.withRoom(o)
	if err != nil {
		return err
	}
	until, n := from.advance(o.Counter, min(max(st.given, minReserve), maxReserve))
	if err := s.keep(o, until); err != nil {
		return err
	}
	st.at, st.reserved, st.counter = from, n, o.Counter
	return nil
}

// Position returns where a sequence stands now.
func (s *Store) Position(o *catalog.Object) (at Position, err error) {
	err = s.with(o, func(st *state) error {
		at = st.at
		return nil
	})
	return at, err
}

// Set moves a sequence.
func (s *Store) Set(o *catalog.Object, to Position) error {
	if err := to.Check(o); err != nil {
		return err
	}
	return s.with(o, func(st *state) error {
		if err := s.keep(o, to); err != nil {
			return err
		}
		st.at, st.reserved = to, 0
		return nil
	})
}

func (s *Store) with(o *catalog.Object, f func(*state) error) error {
	entry, ok := s.states.Load(o.ID)
	if !ok {
		entry, _ = s.states.LoadOrStore(o.ID, new(state))
	}
	st := entry.(*state)
	st.Lock()
	defer st.Unlock()
	if !st.loaded {
		if o.IsTemporary() {
			st.at, st.loaded, st.schema = First(o.Counter), true, o.Schema
			return f(st)
		}
		_, row, err := s.stored(o.ID)
		if err != nil {
			return err
		}
		st.at, st.loaded = First(o.Counter), true
		if row.Len() > 0 {
			st.at = Position{row.Columns[1].Words[0], row.Columns[2].Words[0] != 0}
		}
	}
	return f(st)
}

// stored returns the table of positions, and a batch of the sequence's row in it, if it has one.
func (s *Store) stored(id catalog.ID) (*catalog.Object, *changelog.Batch, error) {
	snapshot, err := s.core.Snapshot()
	if err != nil {
		return nil, nil, err
	}
	defer snapshot.Release()
	table := snapshot.Catalog.Find(catalog.WeirSchema, tableName)
	if table == nil {
		if err := s.core.Commits.Define(context.Background(), addTable); err != nil {
			return nil, nil, err
		}
		return s.stored(id)
	}
	row := changelog.NewBatch(table.Types(), 2)
	return table, row, snapshot.Get(context.Background(), table, changelog.AppendWordKey(nil, int64(id)), row)
}

// keep stores the position of a sequence, unless that is temporary.
func (s *Store) keep(o *catalog.Object, at Position) error {
	if o.IsTemporary() {
		return nil
	}
	return s.save(o.ID, at)
}

// ForgetTemporary forgets the sequences of a temporary schema, whose session has ended.
func (s *Store) ForgetTemporary(schema string) {
	for id, entry := range s.states.Range {
		st := entry.(*state)
		st.Lock()
		if st.schema == schema {
			s.states.Delete(id)
		}
		st.Unlock()
	}
}

// save commits a sequence's position, or removes it if none is given.
func (s *Store) save(id catalog.ID, position ...Position) error {
	table, rows, err := s.stored(id)
	if err != nil {
		return err
	}
	for i := range rows.Weights {
		rows.Weights[i] = -1
	}
	for _, p := range position {
		rows.AppendValues(1, sql.WordValue(int64(id)), sql.WordValue(p.Value), sql.BoolValue(p.Called))
	}
	// A commit is brief, and cannot be canceled once it is queued.
	return s.core.Commits.Commit(context.Background(), []commit.Write{{Table: table, Rows: []*changelog.Batch{rows}}})
}

// Close stores the exact position of each sequence that has been used, and forgets those that c no longer has.
func (s *Store) Close(c *catalog.Catalog) (err error) {
	for key, entry := range s.states.Range {
		id, st := key.(catalog.ID), entry.(*state)
		if c.Get(id) == nil {
			err = s.save(id)
		} else if st.reserved > 0 {
			err = s.save(id, st.at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
