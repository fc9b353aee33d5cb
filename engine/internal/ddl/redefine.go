package ddl

import (
	"context"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// redefineSource runs CREATE OR REPLACE over a source, or a table with a connector. It keeps its rows and goes on from its position.
func redefineSource(ctx context.Context, r *Runner, old *catalog.Object, s *parser.CreateTable, discovered []catalog.Column) error {
	return runAlteration(ctx, r, true, func(e *edit.Editor) (*alteration, error) {
		current := e.Catalog.Get(old.ID)
		if current == nil {
			return nil, changedMeanwhile(old)
		}
		scratch := r.editor(e.Catalog.Clone())
		scratch.Catalog.Remove(old.ID)
		wanted, err := addTable(scratch, s, discovered)
		if err != nil {
			return nil, err
		}
		x := redefinition{alteration: &alteration{Editor: e, old: current, new: current.Clone()}, wanted: wanted}
		e.Catalog.Put(x.new)
		for _, step := range []func() error{x.checkKind, x.columns, x.key, x.options} {
			if err := step(); err != nil {
				return nil, err
			}
		}
		x.new.Definition = wanted.Definition
		if err := x.rebindIndexes(); err != nil {
			return nil, err
		}
		e.Put(x.new)
		return x.alteration, nil
	})
}

// A redefinition is an alteration that makes a relation with a connector like another. Its columns stay where they are stored.
type redefinition struct {
	*alteration
	// wanted is the relation as its statement would make it anew, and positions says where each of its columns is in the altered one.
	wanted    *catalog.Object
	positions []int
}

func (x *redefinition) refuse(what string) error {
	return sql.Unsupported("replacing %s by one with %s", edit.Describe(x.old), what).WithHint("Give the new one another name, and move its dependants with SWAP WITH.")
}

func (x *redefinition) checkKind() error {
	switch old, wanted := x.old, x.wanted; {
	case wanted.Connector == nil:
		return x.refuse("no connector")
	case old.Kind != wanted.Kind || old.AppendOnly != wanted.AppendOnly:
		return x.refuse("another way of keeping rows")
	case connector.TraitsOf(old).Replicates != connector.TraitsOf(wanted).Replicates:
		return x.refuse("another kind of connector")
	default:
		return nil
	}
}

// columns keeps each column that is filled as it was, adds the others, and drops those that are left.
func (x *redefinition) columns() error {
	t := x.new
	x.positions = slices.Repeat([]int{-1}, len(x.wanted.Columns))
	// A computed column is known by its expression, which reads the others.
	for _, computed := range []bool{false, true} {
		for _, i := range x.wanted.Visible() {
			if c := x.wanted.Columns[i]; (c.Computed != nil) == computed {
				if err := x.place(i, c); err != nil {
					return err
				}
			}
		}
	}
	t.Order = nil
	var fields []int
	for _, i := range x.wanted.Visible() {
		t.Order = append(t.Order, x.positions[i])
		if x.wanted.Columns[i].IsField() {
			fields = append(fields, x.positions[i])
		}
	}
	if !slices.IsSorted(fields) && connector.ReadsByPosition(x.wanted) {
		return x.refuse("another order of fields that have no names")
	}
	for i, c := range t.Columns {
		if c.Hidden || slices.Contains(x.positions, i) {
			continue
		}
		t.Columns[i] = catalog.Column{Name: c.Name, Type: c.Type, Hidden: true}
		parts := slices.DeleteFunc(x.Indexes(t.ID), func(index *catalog.Object) bool { return !slices.Contains(index.IndexedColumns(), i) })
		if err := remove(x.Editor, "column "+c.Name, parts, nil, false); err != nil {
			return err
		}
	}
	if slices.IsSorted(t.Order) {
		t.Order = nil
	}
	return nil
}

// place finds or adds the column that is to be the wanted one at a position.
func (x *redefinition) place(wanted int, c catalog.Column) error {
	t := x.new
	if c.Computed != nil {
		c.Computed = expr.Rewrite(c.Computed, func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.OpColumn {
				return expr.Column(x.positions[e.Index], e.Type)
			}
			return e
		})
	}
	i := x.match(c)
	if i >= 0 {
		was := t.Columns[i]
		if t.Kind == catalog.Table && was.Type != c.Type && !reshape.Widens(was.Type, c.Type) {
			return x.refuse("a type of the column " + c.Name + " that its stored rows do not have")
		}
		x.validate = x.validate || c.NotNull && !was.NotNull
		c.Comment = was.Comment
		x.positions[wanted], t.Columns[i] = i, c
		return nil
	}
	i = len(t.Columns)
	switch {
	case i >= reshape.MaxColumns:
		return sql.Errorf(sql.TooManyColumns, "tables can have at most %d columns", reshape.MaxColumns)
	case c.ProcessingTime && t.Kind == catalog.Table:
		return sql.Unsupported("adding a proctime() column")
	case c.Computed != nil:
		x.fills = append(x.fills, fill{column: i, value: expr.Unstyled(c.Computed)})
	case c.Default != nil && !c.Default.IsNull():
		x.fills = append(x.fills, fill{column: i, value: c.Default})
	}
	x.validate = x.validate || c.NotNull
	x.positions[wanted], t.Columns = i, append(t.Columns, c)
	return nil
}

// match returns the position of the old column that is filled as a wanted one is, or -1.
func (x *redefinition) match(c catalog.Column) int {
	for _, i := range x.old.Visible() {
		was := x.old.Columns[i]
		switch {
		case slices.Contains(x.positions, i) || was.Include != c.Include || was.ProcessingTime != c.ProcessingTime || was.IsField() != c.IsField():
		case c.IsField() && was.FieldName() == c.FieldName():
			return i
		case was.Name != c.Name:
		case c.IsField():
			// A table keeps the values that it has. A source's views are to be built again from the other field.
			taken := slices.ContainsFunc(x.wanted.Columns, func(w catalog.Column) bool { return w.IsField() && w.FieldName() == was.FieldName() })
			if x.old.Kind == catalog.Table && !taken {
				return i
			}
		case c.Computed == nil || was.Type == c.Type && expr.Equal(was.Computed, c.Computed):
			return i
		}
	}
	return -1
}

func (x *redefinition) key() error {
	if x.old.PrimaryKey == "" && x.wanted.PrimaryKey == "" {
		return nil
	}
	if x.wanted.PrimaryKey == "" || !slices.Equal(x.old.Key, x.moved(x.wanted.Key)) {
		return x.refuse("another primary key")
	}
	return nil
}

func (x *redefinition) moved(columns []int) (positions []int) {
	for _, i := range columns {
		positions = append(positions, x.positions[i])
	}
	return positions
}

// options takes the watermark, the options and the connector, which stays at its start unless it reads something else.
func (x *redefinition) options() error {
	t, wanted := x.new, x.wanted
	t.Options, t.Watermark, t.TimeZone = wanted.Options, wanted.Watermark, wanted.TimeZone
	if t.Watermark != nil {
		t.Watermark.Columns = x.moved(t.Watermark.Columns)
	}
	if was, is := policy.Of(x.old), policy.Of(t); was.TTL != is.TTL || was.TTLColumn != is.TTLColumn || was.TTLRetract != is.TTLRetract {
		return x.refuse("another ttl")
	}
	if t.Kind == catalog.Table && t.TimeZone != x.old.TimeZone && policy.Of(t).TTL > 0 {
		return x.refuse("a ttl in another time zone")
	}
	was := x.old.Connector
	t.Connector = new(*wanted.Connector)
	t.Connector.Start, t.Connector.StartLog, t.Connector.FormerInputs, t.Connector.SchemaFile = was.Start, was.StartLog, was.FormerInputs, was.SchemaFile
	if was.SchemaFile == nil && reflect.DeepEqual(t.Connector, was) {
		t.Connector = was
	}
	return followInput(x.alteration)
}
