package deploy

import (
	"slices"

	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// sameType compares types of two catalogs, in which a user-defined one is known by its name.
func sameType(a, b sql.Type) bool {
	if a.Definition() == nil || b.Definition() == nil {
		return a == b
	}
	return a.Spelt(sql.QualifiedName) == b.Spelt(sql.QualifiedName)
}

// userType compares composite types, enums and domains.
func (c *comparison) userType() {
	declared := c.declared.(*parser.CreateType)
	switch old := c.old.Type.Definition(); {
	case old.Form != declared.Form:
		c.refuse("It cannot change from %s to %s.", old.Form, declared.Form)
		c.refuse(renameHint)
	case old.Form == sql.EnumForm:
		c.labels(declared.Labels)
	case old.Form == sql.CompositeForm:
		c.attributes(declared)
	default:
		c.domain(declared)
	}
}

func (c *comparison) alterType(changes ...parser.Change) {
	c.statements = append(c.statements, alter(c.old.Object, changes...))
}

func (c *comparison) labels(wanted []string) {
	var present []string
	for _, label := range c.old.Type.Labels() {
		present = append(present, label.Name)
	}
	kept := slices.DeleteFunc(slices.Clone(wanted), func(label string) bool { return !slices.Contains(present, label) })
	if !slices.Equal(kept, present) {
		c.refuse("The labels of an enum cannot be taken away, or put in another order.")
		c.refuse("To rename one, run ALTER TYPE ... RENAME VALUE first.")
		return
	}
	for i, label := range wanted {
		if slices.Contains(present, label) {
			continue
		}
		add := parser.AddLabel{Label: label}
		if i > 0 {
			add.Neighbor, add.After = &wanted[i-1], true
		} else if len(present) > 0 {
			add.Neighbor = &present[0]
		}
		c.note("Adds the label '%s'.", label)
		c.alterType(add)
	}
}

// attributes replaces all the attributes of a composite type, which only one that is not in use allows.
func (c *comparison) attributes(declared *parser.CreateType) {
	same := func(a, b sql.Field) bool { return a.Name == b.Name && sameType(a.Type, b.Type) }
	if slices.EqualFunc(c.old.Type.Fields(), c.new.Type.Fields(), same) {
		return
	}
	var changes []parser.Change
	for _, f := range c.old.Type.Fields() {
		changes = append(changes, parser.DropColumn{Column: f.Name})
	}
	for _, f := range declared.Fields {
		changes = append(changes, parser.AddColumn{Column: f})
	}
	c.note("Its attributes change.")
	c.alterType(changes...)
}

func (c *comparison) domain(declared *parser.CreateType) {
	old, next := c.old.Type.Domain(), c.new.Type.Domain()
	if !sameType(old.Base, next.Base) {
		c.refuse("The base type of a domain cannot be changed.")
		c.refuse(renameHint)
		return
	}
	if !sameExpression(domainDefault(c.old), domainDefault(c.new)) {
		c.note("Its default changes.")
		c.alterType(parser.SetDefault{Default: c.defaultOf(declared)})
	}
	if old.NotNull != next.NotNull && old.NotNull != "" {
		c.note("Drops the constraint %s.", old.NotNull)
		c.alterType(parser.DropConstraint{Name: old.NotNull})
	}
	for _, check := range old.Checks {
		if !hasCheck(c.new, c.old, check) {
			c.note("Drops the constraint %s.", check.Name)
			c.alterType(parser.DropConstraint{Name: check.Name})
		}
	}
	if old.NotNull != next.NotNull && next.NotNull != "" {
		c.note("Adds the constraint %s.", next.NotNull)
		c.alterType(parser.AddDomainConstraint{Constraint: parser.DomainConstraint{Name: next.NotNull}})
	}
	for _, check := range next.Checks {
		if hasCheck(c.old, c.new, check) {
			continue
		}
		i := slices.IndexFunc(declared.Constraints, func(k parser.DomainConstraint) bool { return k.Check != nil && k.Check.Text == check.Text })
		c.note("Adds the constraint %s.", check.Name)
		c.alterType(parser.AddDomainConstraint{Constraint: parser.DomainConstraint{Name: check.Name, Check: declared.Constraints[i].Check}})
	}
}

// defaultOf returns the default that a domain's statement gives it, or that it takes from the domain beneath. It is nil for none.
func (c *comparison) defaultOf(declared *parser.CreateType) *parser.Expr {
	if declared.Default != nil {
		return declared.Default
	}
	// If there is none, or it cannot be written, the plan's last check finds any difference that remains.
	text, _ := definition.DomainDefault(c.new.catalog, c.new.Object)
	inherited, _ := parser.ParseExpr(text)
	return inherited
}

func domainDefault(v version) expression {
	return expression{version{v.AsTable(), v.catalog}, expr.DomainDefault(v.Type), v.Type.Domain().DefaultText, v.Type.Underlying()}
}

// hasCheck reports whether a domain has the same check as another.
func hasCheck(domain, other version, check sql.DomainCheck) bool {
	condition := func(v version, check sql.DomainCheck) expression {
		return expression{table: version{v.AsTable(), v.catalog}, bound: expr.Decode(check.Condition), text: check.Text}
	}
	return slices.ContainsFunc(domain.Type.Domain().Checks, func(own sql.DomainCheck) bool {
		return own.Name == check.Name && sameExpression(condition(domain, own), condition(other, check))
	})
}
