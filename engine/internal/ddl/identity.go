package ddl

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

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
	return remove(a.Editor, edit.Describe(own), []*catalog.Object{own}, nil, false)
}

// setSequenceType runs ALTER SEQUENCE ... AS.
func (a *alteration) setSequenceType(name string) error {
	to, err := sql.LookupType(name)
	if err != nil {
		return err
	}
	return a.retypeSequence(a.new, to)
}

// retypeSequence changes the type of a copy of a sequence. A bound that was the old type's becomes the new type's.
func (a *alteration) retypeSequence(o *catalog.Object, to sql.Type) error {
	limit, isInteger := greatest[to]
	if !isInteger {
		return sql.Errorf(sql.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
	}
	c, oldLimit := new(*o.Counter), greatest[o.Counter.Type]
	if c.Max == oldLimit {
		c.Max = limit
	}
	if c.Min == -oldLimit-1 {
		c.Min = -limit - 1
	}
	c.Type, o.Counter = to, c
	if err := checkCounter(c, limit); err != nil {
		return err
	}
	if limit >= oldLimit || a.Committed(o) == nil {
		return nil
	}
	value, _, err := a.Env.Sequences.Position(uint32(o.ID))
	if err == nil && (value > c.Max || value < c.Min) {
		return sql.Errorf(sql.InvalidParameterValue, "sequence %q has reached %d, which is out of range for type %s", o.Name, value, to)
	}
	return err
}
