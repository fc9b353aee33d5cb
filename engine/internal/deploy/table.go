package deploy

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql/parser"
)

// renameHint says how to get round a change that cannot be made.
const renameHint = "Give the new object another name, or take the old one out of the files for one deployment."

// table compares tables and sources.
func (c *comparison) table() {
	switch feed := feedOf(c.old); {
	case feed != feedOf(c.new):
		c.refuse("It is %s, and cannot become %s.", feed, feedOf(c.new))
		c.refuse(renameHint)
	case feed == replicated:
		c.replicatedTable()
	case feed == database:
		c.alterOptions()
	case feed == fedByConnector:
		c.connectorTable()
	default:
		c.plainTable()
	}
}

// The ways in which a table or source gets its rows, as they read in a sentence.
const (
	written        = "written by statements"
	fedByConnector = "fed by messages"
	database       = "the log of a database"
	replicated     = "a copy of another database's table"
)

func feedOf(v version) string {
	switch {
	case v.Upstream != nil:
		return replicated
	case connector.TraitsOf(v.Object).Replicates:
		return database
	case v.Connector != nil:
		return fedByConnector
	default:
		return written
	}
}

func (c *comparison) replicatedTable() {
	old, next := c.old.Upstream, c.new.Upstream
	sameSource := keyOf(c.old.catalog.Get(old.Source)) == keyOf(c.new.catalog.Get(next.Source))
	same := sameSource && old.Schema == next.Schema && old.Table == next.Table && old.AllColumns == next.AllColumns
	if same && !old.AllColumns {
		declared := comparison{old: c.old, new: c.new}
		declared.columns()
		same = declared.empty()
	}
	if !same {
		c.refuse("The columns and the origin of a replicated table cannot be changed.")
		c.refuse(renameHint)
	}
	c.alterOptions()
}

// connectorTable compares what CREATE OR REPLACE can change, which then decides what is possible.
func (c *comparison) connectorTable() {
	c.columns()
	c.columnOrder()
	if old, next := primaryKey(c.old), primaryKey(c.new); !slices.Equal(old.columns, next.columns) {
		c.note("Its primary key changes.")
	}
	c.watermark()
	c.timeZone()
	c.format()
	c.noteOptions(optionsOf(c.old), optionsOf(c.new))
	if !c.empty() {
		c.replace()
	}
}

func (c *comparison) plainTable() {
	dropped, added := c.constraints()
	changes := slices.Concat(dropped, c.columns(), added)
	if len(changes) > 0 {
		c.statements = append(c.statements, alter(c.old.Object, changes...))
	}
	if c.old.AppendOnly != c.new.AppendOnly {
		c.refuse("APPEND ONLY cannot be added to a table, or taken away.")
	}
	if c.watermark() {
		c.statements = append(c.statements, alter(c.old.Object, parser.SetWatermark{Watermark: c.declared.(*parser.CreateTable).Watermark}))
	}
	// A table's time zone only says how long the days of its ttl are.
	if zoneOf(c.old) != zoneOf(c.new) && c.old.Options[policy.TTL] != "" {
		c.refuse("Its ttl is counted in the time zone %s, which cannot be changed. Put SET TIME ZONE before its CREATE.", zoneOf(c.old))
	}
	c.alterOptions()
}

// watermark reports whether the watermark changes.
func (c *comparison) watermark() bool {
	old, next := c.old.Watermark, c.new.Watermark
	switch {
	case old == nil && next == nil:
		return false
	case old == nil:
		c.note("It gains a watermark.")
	case next == nil:
		c.note("It loses its watermark.")
	case old.Delay != next.Delay || old.Lateness != next.Lateness || c.oldColumn(next.Columns[0]) != old.Columns[0]:
		c.note("Its watermark changes.")
	default:
		return false
	}
	return true
}

// A constraint is one of a table's, in terms that hold in any catalog.
type constraint struct {
	kind parser.ConstraintKind
	name string
	// columns is a key's, and check a check's.
	columns          []string
	check            catalog.Check
	nullsNotDistinct bool
}

// primaryKey returns a constraint with no name if the table has none.
func primaryKey(v version) constraint {
	name, columns := v.catalog.PrimaryKey(v.Object)
	return constraint{kind: parser.PrimaryKey, name: name, columns: fieldNames(v.Object, columns)}
}

func constraintsOf(v version) (all []constraint) {
	if key := primaryKey(v); key.name != "" {
		all = append(all, key)
	}
	for _, index := range v.catalog.Indexes(v.ID) {
		if index.Constraint && index.PrimaryKey == "" {
			all = append(all, constraint{kind: parser.Unique, name: index.Name, columns: v.ColumnNames(index.Key), nullsNotDistinct: index.NullsNotDistinct})
		}
	}
	for _, check := range v.Checks {
		all = append(all, constraint{kind: parser.Check, name: check.Name, check: check})
	}
	return all
}

// constraints returns the changes that drop the constraints which only the old table has, and those that add the others.
func (c *comparison) constraints() (dropped, added []parser.Change) {
	old, next := constraintsOf(c.old), constraintsOf(c.new)
	for _, before := range old {
		if !slices.ContainsFunc(next, func(after constraint) bool { return c.sameConstraint(before, after) }) {
			c.note("Drops the constraint %s.", before.name)
			dropped = append(dropped, parser.DropConstraint{Name: before.name})
		}
	}
	for _, after := range next {
		if !slices.ContainsFunc(old, func(before constraint) bool { return c.sameConstraint(before, after) }) {
			c.note("Adds the constraint %s, which the rows must meet.", after.name)
			added = append(added, parser.AddConstraint{Constraint: c.declaredConstraint(after)})
		}
	}
	return dropped, added
}

// sameConstraint does not mind the name of a primary key, which could only be changed by storing the table anew.
func (c *comparison) sameConstraint(old, next constraint) bool {
	switch {
	case old.kind != next.kind || old.kind != parser.PrimaryKey && old.name != next.name:
		return false
	case old.kind == parser.Check:
		return sameExpression(conditionOf(c.old, old.check), conditionOf(c.new, next.check))
	default:
		return slices.Equal(old.columns, next.columns) && old.nullsNotDistinct == next.nullsNotDistinct
	}
}

// declaredConstraint returns a constraint of the new table as the parser gives one, with its name.
func (c *comparison) declaredConstraint(k constraint) parser.Constraint {
	declared := parser.Constraint{Kind: k.kind, Name: k.name, NullsNotDistinct: k.nullsNotDistinct, Pos: -1}
	for _, name := range k.columns {
		declared.Columns = append(declared.Columns, parser.Ident{Name: name, Pos: -1})
	}
	for _, written := range c.declared.(*parser.CreateTable).Constraints {
		if k.kind == parser.Check && written.Kind == parser.Check && written.Check.Text == k.check.Text {
			declared.Check = written.Check
		}
	}
	return declared
}
