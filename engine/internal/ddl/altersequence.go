package ddl

import (
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/sequence"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A sequenceMove is where a statement puts a sequence, in a way that a rollback undoes.
type sequenceMove struct {
	sequence *catalog.Object
	to       sequence.Position
}

// alterCounter changes the parameters of a copy of a sequence.
func (a *alteration) alterCounter(o *catalog.Object, changes []parser.Option) error {
	old := o.Counter
	if old == nil {
		return sql.Errorf(sql.WrongObjectType, "%q is not a sequence", o.Name)
	}
	isRestart := func(change parser.Option) bool { return change.Name == "restart" }
	next, err := changedCounter(old, slices.DeleteFunc(slices.Clone(changes), isRestart))
	if err != nil {
		return err
	}
	// A sequence that has stored no position must not move with its start.
	next.Begin, next.Column = new(catalog.Position(sequence.First(old))), old.Column
	at := sequence.First(old)
	if a.Before.Get(o.ID) != nil {
		if at.Value, at.Called, err = a.Env.Sequences.Position(uint32(o.ID)); err != nil {
			return err
		}
	}
	restart := slices.IndexFunc(changes, isRestart)
	if restart >= 0 {
		if at, err = restartPosition(next, changes[restart].Value); err != nil {
			return err
		}
	}
	switch {
	case at.Value < next.Min:
		return sql.Errorf(sql.InvalidParameterValue, "RESTART value (%d) cannot be less than MINVALUE (%d)", at.Value, next.Min)
	case at.Value > next.Max:
		return sql.Errorf(sql.InvalidParameterValue, "RESTART value (%d) cannot be greater than MAXVALUE (%d)", at.Value, next.Max)
	}
	o.Counter = next
	// One that turns round comes to its old values again, as one that restarts does.
	if restart >= 0 || (next.Increment > 0) != (old.Increment > 0) {
		a.moves = append(a.moves, sequenceMove{o, at})
	}
	return nil
}

// changedCounter returns the parameters of a sequence after some changes. A bound that was its old type's becomes the new type's.
func changedCounter(old *catalog.Counter, changes []parser.Option) (*catalog.Counter, error) {
	changed := func(name string) bool {
		return slices.ContainsFunc(changes, func(change parser.Option) bool { return change.Name == name })
	}
	kept := slices.DeleteFunc(definition.CounterParameters(old), func(o parser.Option) bool { return changed(o.Name) })
	if i := slices.IndexFunc(changes, func(change parser.Option) bool { return change.Name == "as" }); i >= 0 {
		to, err := sql.LookupType(changes[i].Value)
		if err != nil {
			return nil, err
		}
		for j, o := range kept {
			switch limit := greatest[old.Type]; {
			case o.Name == "maxvalue" && old.Max == limit:
				kept[j].Value = strconv.FormatInt(greatest[to], 10)
			case o.Name == "minvalue" && old.Min == -limit-1:
				kept[j].Value = strconv.FormatInt(-greatest[to]-1, 10)
			}
		}
	}
	return newCounter(old.Type, append(kept, changes...))
}

// restartPosition returns where RESTART puts a sequence. Its value may be empty.
func restartPosition(c *catalog.Counter, value string) (sequence.Position, error) {
	if value == "" {
		return sequence.Position{Value: c.Start}, nil
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return sequence.Position{}, sql.Errorf(sql.NumericValueOutOfRange, "value %q is out of range for type bigint", value)
	}
	return sequence.Position{Value: n}, nil
}

// alterIdentity changes how an identity column is generated, and its sequence.
func (a *alteration) alterIdentity(i int, c parser.SetIdentity) error {
	column := &a.new.Columns[i]
	if column.Identity == "" {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "column %q of relation %q is not an identity column", column.Name, a.new.Name)
	}
	if c.Identity != "" {
		column.Identity = string(c.Identity)
	}
	own := sequenceOf(a.Editor, a.new, i).Clone()
	a.Catalog.Put(own)
	return a.alterCounter(own, c.Sequence)
}

// setSequenceOwner runs OWNED BY.
func (a *alteration) setSequenceOwner(c parser.SetSequenceOwner) error {
	if owner := a.Get(a.new.On); owner != nil && owner.Columns[a.new.Counter.Column].Identity != "" {
		return sql.Errorf(sql.FeatureNotSupported, "cannot change ownership of identity sequence")
	}
	return ownSequence(a.Editor, a.new, c)
}

// ownSequence has a new sequence, or a copy of one, dropped with a column from now on, or with none.
func ownSequence(e *edit.Editor, o *catalog.Object, c parser.SetSequenceOwner) error {
	e.Catalog.Remove(o.ID)
	defer e.Catalog.Put(o)
	o.Counter = new(*o.Counter)
	o.On, o.Counter.Column = 0, 0
	if c.Column == "" {
		return nil
	}
	table, err := e.Existing(c.Table)
	switch {
	case err != nil:
		return err
	case table.Kind != catalog.Table:
		return sql.Errorf(sql.WrongObjectType, "sequence cannot be owned by relation %q", table.Name)
	case table.Owner != o.Owner:
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case table.Schema != o.Schema:
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	column, err := findColumn(table, c.Column)
	if err != nil {
		return err
	}
	if table.Columns[column].Identity != "" {
		return sql.Unsupported("a second sequence for the identity column %q", c.Column)
	}
	o.On, o.Counter.Column = table.ID, column
	return nil
}

// addIdentity gives a column a sequence of its own. The rows keep their values.
func (a *alteration) addIdentity(i int, c parser.AddIdentity) error {
	column := a.new.Columns[i]
	refuse := func(why string) error {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "column %q of relation %q %s", column.Name, a.new.Name, why)
	}
	switch {
	case !column.NotNull:
		return refuse("must be declared NOT NULL before identity can be added")
	case column.Identity != "":
		return refuse("is already an identity column")
	case column.DefaultText != "":
		return refuse("already has a default value")
	case sequenceOf(a.Editor, a.new, i) != nil:
		return sql.Unsupported("adding an identity to a column that owns a sequence").WithHint("Drop the sequence first.")
	}
	return a.definition().number(i, parser.Column{Ident: parser.Ident{Pos: -1}, Identity: c.Identity, Sequence: c.Sequence})
}

// dropIdentity makes an identity column an ordinary one, and drops its sequence.
func (a *alteration) dropIdentity(i int, ifExists bool) error {
	column := &a.new.Columns[i]
	if column.Identity == "" {
		missing := sql.Errorf(sql.ObjectNotInPrerequisiteState, "column %q of relation %q is not an identity column", column.Name, a.new.Name)
		if !ifExists {
			return missing
		}
		a.Notice(sql.SuccessfulCompletion, "%s, skipping", missing)
		return nil
	}
	column.Identity, column.Default = "", nil
	own := sequenceOf(a.Editor, a.new, i)
	a.Catalog.Put(a.new) // An earlier change of this statement may have made a default draw on the sequence.
	return remove(a.Editor, edit.Describe(own), []*catalog.Object{own}, nil, false)
}
