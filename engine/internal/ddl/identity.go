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
