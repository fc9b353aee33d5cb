package engine

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/sequence"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// drawnValues remembers what a session has taken from sequences, for currval and lastval, and where its random numbers stand.
type drawnValues struct {
	// values holds the last value that the session took from each sequence.
	values map[catalog.ID]int64
	// last is the sequence of the latest nextval.
	last   catalog.ID
	random function.Random
}

// discard forgets the values.
func (d *drawnValues) discard() { clear(d.values) }

// sequences is a host as nextval and its kin see it. It implements function.Sequences.
type sequences host

// find returns a sequence on which the role has any of the given privileges.
func (q *sequences) find(oid uint32, privileges ...catalog.Privilege) (*catalog.Object, error) {
	names := q.scope.Names
	o := names.Get(catalog.ID(oid))
	switch {
	case o == nil:
		return nil, sql.Errorf(sql.UndefinedTable, "relation with OID %d does not exist", oid)
	case o.Kind != catalog.Sequence:
		return nil, sql.Errorf(sql.WrongObjectType, "%q is not a sequence", o.Name)
	case slices.ContainsFunc(privileges, func(p catalog.Privilege) bool { return names.Allows(o, p) }):
		return o, nil
	}
	// An identity column's sequence needs no grant of its own.
	if table := names.Get(o.On); table != nil && table.Columns[o.Counter.Column].Identity != "" &&
		privileges[0] == catalog.Usage && names.Check(table, catalog.Insert) == nil {
		return o, nil
	}
	return nil, names.Check(o, privileges[0])
}

func (q *sequences) Next(oid uint32) (int64, error) {
	o, err := q.find(oid, catalog.Usage, catalog.Update)
	if err != nil {
		return 0, err
	}
	if err := q.session.tx.writableTable("nextval()", o); err != nil {
		return 0, err
	}
	value, err := q.next(o)
	if err == nil {
		q.session.drawn.values[o.ID], q.session.drawn.last = value, o.ID
	}
	return value, err
}

func (q *sequences) next(o *catalog.Object) (int64, error) {
	at, own := q.ownPosition(o)
	if !own {
		return q.session.engine.sequences.Next(o)
	}
	at, err := at.Next(o)
	if err == nil {
		q.session.tx.moveSequence(o, at)
	}
	return at.Value, err
}

// ownPosition returns that of a sequence, and whether the transaction has made or restarted it.
func (q *sequences) ownPosition(o *catalog.Object) (at sequence.Position, own bool) {
	if s, own := q.session.tx.sequences[o.ID]; own {
		return s.at, true
	}
	return sequence.First(o.Counter), q.scope.Draft.IsNew(o)
}

func (q *sequences) set(o *catalog.Object, to sequence.Position) error {
	if _, own := q.ownPosition(o); !own {
		return q.session.engine.sequences.Set(o, to)
	}
	err := to.Check(o)
	if err == nil {
		q.session.tx.moveSequence(o, to)
	}
	return err
}

func (q *sequences) Current(oid uint32) (int64, error) {
	o, err := q.find(oid, catalog.Usage, catalog.Select)
	if err != nil {
		return 0, err
	}
	value, ok := q.session.drawn.values[o.ID]
	if !ok {
		return 0, sql.Errorf(sql.ObjectNotInPrerequisiteState, "currval of sequence %q is not yet defined in this session", o.Name)
	}
	return value, nil
}

func (q *sequences) Last() (int64, error) {
	id := q.session.drawn.last
	if _, ok := q.session.drawn.values[id]; !ok || q.scope.Names.Get(id) == nil {
		return 0, sql.Errorf(sql.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return q.Current(uint32(id))
}

func (q *sequences) Position(oid uint32) (value int64, called bool, err error) {
	o := q.scope.Names.Get(catalog.ID(oid))
	at, own := q.ownPosition(o)
	if !own {
		at, err = q.session.engine.sequences.Position(o)
	}
	return at.Value, at.Called, err
}

func (q *sequences) Set(oid uint32, value int64, called bool) error {
	o, err := q.find(oid, catalog.Update)
	if err != nil {
		return err
	}
	if err := q.session.tx.writableTable("setval()", o); err != nil {
		return err
	}
	if err = q.set(o, sequence.Position{Value: value, Called: called}); err == nil && called {
		q.session.drawn.values[o.ID] = value
	}
	return err
}
