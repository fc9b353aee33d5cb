package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// maxLabelBytes is PostgreSQL's limit.
const maxLabelBytes = 63

// A typeDefinition gives a user-defined type its fields, labels or constraints.
// CREATE uses it on a new definition, and ALTER on its copy of an existing one.
type typeDefinition struct {
	editor *edit.Editor
	object *catalog.Object
	sql.Definition
}

// createType runs CREATE TYPE and CREATE DOMAIN.
func createType(e *edit.Editor, s *parser.CreateType) error {
	o, err := e.NewObject(catalog.Kind(s.Kind()), s.Name, false)
	if err != nil {
		return err
	}
	o.ID, o.Definition = e.Catalog.NewID(), s.Text()
	d := &typeDefinition{editor: e, object: o, Definition: sql.Definition{Form: s.Form, OID: uint32(o.ID), Schema: o.Schema, Name: o.Name}}
	for _, field := range s.Fields {
		if err := d.addField(field); err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for i, label := range s.Labels {
		if err := checkLabel(label); err != nil {
			return err
		}
		if seen[label] {
			return sql.Errorf(sql.UniqueViolation, "enum label %q is given twice", label)
		}
		seen[label] = true
		d.InsertLabel(i, label)
	}
	if s.Form == sql.DomainForm {
		if err := d.defineDomain(s); err != nil {
			return err
		}
	}
	if o.Type, err = d.finish(); err != nil {
		return err
	}
	o.Depends = relationsInDefault(o.Type)
	e.Catalog.Put(o)
	return nil
}

// relationsInDefault returns those that a domain's default names, such as a sequence. They are the domain's Depends.
func relationsInDefault(t sql.Type) []catalog.ID { return catalog.NamedBy(expr.DomainDefault(t)) }

func (d *typeDefinition) finish() (sql.Type, error) {
	t := sql.Define(d.Definition)
	return t, t.CheckDefinition()
}

func (d *typeDefinition) addField(c parser.Column) error {
	t, err := d.editor.Planner().Type(c.Type)
	d.Fields = append(d.Fields, sql.Field{Name: c.Name, Type: t})
	return err
}

func checkLabel(label string) error {
	if len(label) > maxLabelBytes {
		return sql.Errorf(sql.InvalidName, "invalid enum label %q", label).WithDetail("Labels must be %d bytes or less.", maxLabelBytes)
	}
	return nil
}

func (d *typeDefinition) defineDomain(s *parser.CreateType) error {
	base, err := d.editor.Planner().Type(s.Base)
	if err != nil {
		return err
	}
	if base.IsPseudo() {
		return sql.Errorf(sql.DatatypeMismatch, "%q is not a valid base type for a domain", base.String())
	}
	d.Domain = &sql.Domain{Base: base}
	d.object.Type, d.object.TimeZone = sql.Define(d.Definition), d.editor.Env.Zone.String()
	if base.IsDomain() {
		d.Domain.Default, d.Domain.DefaultText = base.Domain().Default, base.Domain().DefaultText
	}
	if s.Default != nil {
		if err := d.setDefault(s.Default); err != nil {
			return err
		}
	}
	for _, c := range s.Constraints {
		if _, err := d.addConstraint(c); err != nil {
			return err
		}
	}
	return nil
}

// bind binds an expression of a domain.
func (d *typeDefinition) bind(e *parser.Expr, place planner.Scalar) (*expr.Expr, error) {
	bound, err := d.editor.Planner().Expr(e, place)
	switch {
	case err != nil:
		return nil, err
	case expr.Contains(bound, func(x *expr.Expr) bool { return x.Type.HoldsNamed(d.OID) }):
		return nil, sql.Unsupported("an expression in a domain that names the domain itself").At(e.Pos)
	default:
		return bound, nil
	}
}

// setDefault gives a domain a default, or with nil takes that away.
func (d *typeDefinition) setDefault(value *parser.Expr) error {
	d.Domain.Default, d.Domain.DefaultText = nil, ""
	if value == nil {
		return nil
	}
	bound, err := d.bind(value, planner.Scalar{Clause: "DEFAULT expressions", Type: d.Domain.Base.Underlying()})
	if err == nil {
		bound, err = withRelationIDs(d.editor, bound)
	}
	if err == nil && !bound.IsNull() {
		d.Domain.Default, d.Domain.DefaultText = expr.Encode(bound), value.Text
	}
	return err
}

// addConstraint returns a domain that has only the new constraint.
func (d *typeDefinition) addConstraint(c parser.DomainConstraint) (added sql.Domain, _ error) {
	added.Base = d.Domain.Base
	if c.Check == nil && d.Domain.NotNull != "" {
		return added, nil
	}
	name := c.Name
	if name == "" {
		name = d.freeConstraintName(either(c.Check == nil, "not_null", "check"))
	}
	if d.hasConstraint(name) {
		return added, d.duplicateConstraint(name)
	}
	if c.Check == nil {
		d.Domain.NotNull, added.NotNull = name, name
		return added, nil
	}
	condition, err := d.bind(c.Check, planner.Scalar{Clause: "check constraints", Columns: d.object.AsTable().Columns})
	if err == nil {
		condition, err = expr.Condition("CHECK", condition)
	}
	if err != nil {
		return added, err
	}
	added.Checks = []sql.DomainCheck{{
		Name: name, Condition: expr.Encode(condition), Text: c.Check.Text, Stable: expr.Volatility(condition) > function.Zoned, NotValid: c.NotValid,
	}}
	d.Domain.Checks = append(d.Domain.Checks, added.Checks...)
	d.sortChecks()
	return added, nil
}

// sortChecks puts the checks in the order in which they are tried.
func (d *typeDefinition) sortChecks() {
	slices.SortFunc(d.Domain.Checks, func(a, b sql.DomainCheck) int { return strings.Compare(a.Name, b.Name) })
}

// checkIndex returns the position of the check with a name, or -1.
func (d *typeDefinition) checkIndex(name string) int {
	return slices.IndexFunc(d.Domain.Checks, func(c sql.DomainCheck) bool { return c.Name == name })
}

func (d *typeDefinition) hasConstraint(name string) bool {
	return d.Domain.NotNull == name || d.checkIndex(name) >= 0
}

func (d *typeDefinition) duplicateConstraint(name string) error {
	return sql.Errorf(sql.DuplicateObject, "constraint %q for domain %q already exists", name, d.Name)
}

func (d *typeDefinition) freeConstraintName(label string) string {
	name := d.object.PartName(nil, label)
	for n := 1; d.hasConstraint(name); n++ {
		name = d.object.PartName(nil, label+strconv.Itoa(n))
	}
	return name
}
