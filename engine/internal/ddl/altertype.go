package ddl

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A typeAlteration is the changes of one ALTER TYPE or ALTER DOMAIN applied to a copy of the definition,
// with what they ask of the type's users.
type typeAlteration struct {
	typeDefinition
	// unchecked, unless nil, has the constraints that stored values have yet to be held to.
	unchecked *sql.Domain
	// renamed is set by RENAME VALUE.
	renamed *parser.RenameLabel
	// accepts says that the type takes other values than before.
	accepts bool
	// narrows says that it refuses some that it took.
	narrows bool
	// defaulted says that a domain has been given another default.
	defaulted bool
}

// alterType runs ALTER TYPE and ALTER DOMAIN.
func alterType(ctx context.Context, r *Runner, s *parser.Alter) error {
	switch s.Changes[0].(type) {
	case parser.Rename, parser.SetSchema, parser.SetOwner:
		return r.edit(ctx, func(e *edit.Editor) error { return alterNameOrOwner(e, s) })
	}
	tried, err := applyTypeAlter(r.trial(), s)
	if err != nil {
		return err
	}
	if tried.unchecked != nil && !r.rehearsal {
		for _, table := range tablesHolding(r.Names.Catalog, tried.object.ID) {
			if err := r.lock(ctx, table); err != nil {
				return err
			}
		}
	}
	var a *typeAlteration
	// The users keep their rows and plans, so there is nothing to carry along.
	err = r.editAlone(ctx, func(e *edit.Editor) (err error) {
		if a, err = applyTypeAlter(e, s); err != nil {
			return err
		}
		return a.revise(ctx, r)
	})
	if err != nil {
		return err
	}
	if a.renamed != nil {
		if err := relabelTables(ctx, r, a.object.ID); err != nil {
			return err
		}
	}
	if a.accepts || a.defaulted {
		if err := replanSourceReaders(ctx, r, a.object, a.narrows); err != nil {
			return err
		}
	}
	if a.renamed == nil && !a.accepts {
		return nil
	}
	return replanTypeUsers(ctx, r, a.object, a.renamed != nil)
}

func applyTypeAlter(e *edit.Editor, s *parser.Alter) (*typeAlteration, error) {
	o, err := e.Owned(s.Kind, s.Name, false)
	if err != nil {
		return nil, err
	}
	a := &typeAlteration{typeDefinition: typeDefinition{editor: e, object: o, Definition: o.Type.Definition().Clone()}}
	for _, change := range s.Changes {
		if s.Kind == parser.Domain {
			err = a.applyToDomain(change)
		} else {
			err = a.applyToType(change)
		}
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

// revise puts the new definition in the catalog, in the type's own object and in all that use it.
func (a *typeAlteration) revise(ctx context.Context, r *Runner) error {
	next, err := a.finish()
	if err != nil {
		return err
	}
	if a.unchecked != nil && !r.rehearsal {
		if err := checkStoredValues(ctx, r, a.object, *a.unchecked); err != nil {
			return err
		}
	}
	if a.renamed != nil {
		return renameLabel(a.editor, a.object, next, *a.renamed)
	}
	if next == a.object.Type {
		a.accepts, a.defaulted = false, false
		return nil
	}
	return reviseType(a.editor, sql.Revise(a.object.Type, next))
}

func (a *typeAlteration) applyToType(change parser.Change) error {
	switch c := change.(type) {
	case parser.AddLabel:
		return a.addLabel(c)
	case parser.RenameLabel:
		return a.renameLabel(c)
	}
	if a.Form != sql.CompositeForm {
		return sql.Errorf(sql.WrongObjectType, "%q is not a composite type", a.Name)
	}
	if err := a.changeAttribute(change); err != nil {
		return err
	}
	if users := a.editor.Catalog.TypeUsers()[a.object.ID]; len(users) > 0 {
		return sql.Unsupported("changing the attributes of a type that is in use").
			WithDetail("%s uses type %s.", edit.Describe(users[0]), a.Name).
			WithHint("Make a new type, and convert the columns with ALTER TABLE ... ALTER COLUMN ... TYPE ... USING.")
	}
	return nil
}

func (a *typeAlteration) labelIndex(label string) int {
	return slices.IndexFunc(a.Labels, func(l sql.Label) bool { return l.Name == label })
}

// checkNewLabel refuses a label that the type cannot be given.
func (a *typeAlteration) checkNewLabel(label string) error {
	if a.Form != sql.EnumForm {
		return sql.Errorf(sql.WrongObjectType, "%s is not an enum", a.object.Type)
	}
	return checkLabel(label)
}

func duplicateLabel(label string) *sql.Error {
	return sql.Errorf(sql.DuplicateObject, "enum label %q already exists", label)
}

func missingLabel(label string) error {
	return sql.Errorf(sql.InvalidParameterValue, "%q is not an existing enum label", label)
}

func (a *typeAlteration) addLabel(c parser.AddLabel) error {
	if err := a.checkNewLabel(c.Label); err != nil {
		return err
	}
	if a.labelIndex(c.Label) >= 0 {
		if !c.IfNotExists {
			return duplicateLabel(c.Label)
		}
		a.editor.Notice(sql.DuplicateObject, "%s, skipping", duplicateLabel(c.Label))
		return nil
	}
	at := len(a.Labels)
	if c.Neighbor != nil {
		if at = a.labelIndex(*c.Neighbor); at < 0 {
			return missingLabel(*c.Neighbor)
		}
		if c.After {
			at++
		}
	}
	a.InsertLabel(at, c.Label)
	a.accepts = true
	return nil
}

func (a *typeAlteration) renameLabel(c parser.RenameLabel) error {
	if err := a.checkNewLabel(c.To); err != nil {
		return err
	}
	i := a.labelIndex(c.Label)
	switch {
	case i < 0:
		return missingLabel(c.Label)
	case a.labelIndex(c.To) >= 0:
		return duplicateLabel(c.To)
	}
	a.Labels[i].Name, a.renamed = c.To, &c
	return nil
}

func (a *typeAlteration) changeAttribute(change parser.Change) error {
	index := func(name string) int {
		return slices.IndexFunc(a.Fields, func(f sql.Field) bool { return f.Name == name })
	}
	onField := func(name string, f func(i int) error) error {
		if index(name) < 0 {
			return sql.Errorf(sql.UndefinedColumn, "column %q of relation %q does not exist", name, a.Name)
		}
		return f(index(name))
	}
	switch c := change.(type) {
	case parser.AddColumn:
		return a.addField(c.Column)
	case parser.DropColumn:
		if c.IfExists && index(c.Column) < 0 {
			a.editor.Notice(sql.SuccessfulCompletion, "column %q of relation %q does not exist, skipping", c.Column, a.Name)
			return nil
		}
		return onField(c.Column, func(i int) error {
			a.Fields = slices.Delete(a.Fields, i, i+1)
			return nil
		})
	case parser.RenameColumn:
		return onField(c.Column, func(i int) error {
			a.Fields[i].Name = c.To
			return nil
		})
	case parser.SetType:
		return onField(c.Column, func(i int) (err error) {
			a.Fields[i].Type, err = a.editor.Planner().Type(c.Type)
			return err
		})
	default:
		return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.object))
	}
}

func (a *typeAlteration) applyToDomain(change parser.Change) error {
	switch c := change.(type) {
	case parser.SetDefault:
		a.defaulted = true
		return a.setDefault(c.Default)
	case parser.SetNotNull:
		if c.NotNull {
			return a.constrain(parser.DomainConstraint{})
		}
		a.Domain.NotNull, a.accepts = "", true
		return nil
	case parser.AddDomainConstraint:
		return a.constrain(c.Constraint)
	case parser.DropConstraint:
		return a.dropConstraint(c)
	case parser.RenameConstraint:
		return a.renameConstraint(c)
	case parser.ValidateConstraint:
		return a.validate(c.Name)
	default:
		return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.object))
	}
}

func (a *typeAlteration) constrain(c parser.DomainConstraint) error {
	added, err := a.addConstraint(c)
	if !c.NotValid {
		a.unchecked = &added
	}
	a.accepts, a.narrows = true, true
	return err
}

func (a *typeAlteration) missingConstraint(name string) *sql.Error {
	return sql.Errorf(sql.UndefinedObject, "constraint %q of domain %q does not exist", name, a.Name)
}

func (a *typeAlteration) dropConstraint(c parser.DropConstraint) error {
	switch i := a.checkIndex(c.Name); {
	case i >= 0:
		a.Domain.Checks = slices.Delete(a.Domain.Checks, i, i+1)
	case a.Domain.NotNull == c.Name:
		a.Domain.NotNull = ""
	case c.IfExists:
		a.editor.Notice(sql.SuccessfulCompletion, "%s, skipping", a.missingConstraint(c.Name))
	default:
		return a.missingConstraint(c.Name)
	}
	a.accepts = true
	return nil
}

func (a *typeAlteration) renameConstraint(c parser.RenameConstraint) error {
	switch {
	case !a.hasConstraint(c.Name):
		return a.missingConstraint(c.Name)
	case a.hasConstraint(c.To):
		return a.duplicateConstraint(c.To)
	case a.Domain.NotNull == c.Name:
		a.Domain.NotNull = c.To
	default:
		a.Domain.Checks[a.checkIndex(c.Name)].Name = c.To
		a.sortChecks()
		// A view counts the rows that fail by their message, which has the name.
		a.accepts = true
	}
	return nil
}

func (a *typeAlteration) validate(name string) error {
	i := a.checkIndex(name)
	switch {
	case !a.hasConstraint(name):
		return a.missingConstraint(name)
	case i < 0:
		return sql.Errorf(sql.WrongObjectType, "constraint %q of domain %q is not a check constraint", name, a.Name)
	}
	a.Domain.Checks[i].NotValid = false
	a.unchecked = &sql.Domain{Base: a.Domain.Base, Checks: a.Domain.Checks[i : i+1]}
	return nil
}

// tablesHolding returns the tables that have a column which holds a type.
func tablesHolding(c *catalog.Catalog, id catalog.ID) []*catalog.Object {
	return slices.DeleteFunc(c.TypeUsers()[id], func(o *catalog.Object) bool { return o.Kind != catalog.Table || len(columnsHolding(o, id)) == 0 })
}

// columnsHolding returns the positions of a relation's columns whose types are a named type, or have that within them.
func columnsHolding(o *catalog.Object, id catalog.ID) []int {
	return slices.DeleteFunc(o.Visible(), func(i int) bool { return !o.Columns[i].Type.HoldsNamed(uint32(id)) })
}
