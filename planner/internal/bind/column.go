package bind

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

func isStar(n *pg.ColumnRef) bool { return n != nil && n.Fields[len(n.Fields)-1].GetAStar() != nil }

// column resolves a name in an expression: to a column, or else to a whole row.
func (b *binder) column(n *pg.ColumnRef, s *scope) field {
	if f, ok := b.namedParameter(n, s); ok {
		return f
	}
	parts := names(n.Fields)
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	if len(qualifier) > 0 {
		it := b.qualifiedItem(qualifier, s, n.Location)
		if isStar(n) {
			return b.wholeRow(it, n.Location)
		}
		if f, ok := b.lookup([]*item{it}, name, true, n.Location); ok {
			b.trace.column(n.Location, it, f)
			return b.use(f, n.Location)
		}
		if e := b.attributeCall(qualifierOf(n), name, func() *expr.Expr { return b.wholeRow(it, n.Location).value }, s); e != nil {
			return field{name: name, value: e}
		}
		b.refuseSystemColumn(name, []*item{it}, n.Location)
		panic(missingColumn(b.errorAt(n.Location, sql.UndefinedColumn, "column %s.%s does not exist", it.name, name), name, s))
	}
	for in := s; in != nil; in = in.parent {
		if f, ok := b.lookup(in.items, name, false, n.Location); ok {
			b.trace.column(n.Location, nil, f)
			return b.use(f, n.Location)
		}
	}
	if it := b.findItem("", name, s, n.Location); it != nil {
		return b.wholeRow(it, n.Location)
	}
	for in := s; in != nil; in = in.parent {
		b.refuseSystemColumn(name, in.items, n.Location)
	}
	panic(missingColumn(b.errorAt(n.Location, sql.UndefinedColumn, `column "%s" does not exist`, name), name, s))
}

// lookup finds the one field of items that has a name, or else the one system column.
func (b *binder) lookup(items []*item, name string, qualified bool, at int32) (found field, ok bool) {
	found, ok = b.lookupAmong(items, name, at, func(it *item) []field {
		if it.qualifiedOnly && !qualified {
			return nil
		}
		return it.fields
	})
	if ok {
		return found, true
	}
	return b.lookupAmong(items, name, at, func(it *item) []field { return it.system })
}

func (b *binder) lookupAmong(items []*item, name string, at int32, visible func(*item) []field) (found field, ok bool) {
	for _, it := range items {
		for _, f := range visible(it) {
			if f.name != name {
				continue
			}
			if ok {
				panic(b.errorAt(at, sql.AmbiguousColumn, `column reference "%s" is ambiguous`, name))
			}
			found, ok = f, true
		}
	}
	return found, ok
}

// noteRead records in the binding that the query depends on f.
func (b *binder) noteRead(f field) {
	if b.frozen == nil && f.origin.table != 0 {
		if reads := b.binding.Reads[f.origin.table]; !slices.Contains(reads, f.origin.position) {
			b.binding.Reads[f.origin.table] = append(reads, f.origin.position)
		}
	}
}

// use notes that the text reads f at a location, and returns f with a node of its own.
func (b *binder) use(f field, at int32) field {
	b.noteRead(f)
	b.trace.use(f)
	value := *f.value
	f.value = &value
	b.locations[f.value] = at
	return f
}

func (b *binder) findItem(schema, name string, s *scope, at int32) *item {
	for ; s != nil; s = s.parent {
		var found *item
		for _, it := range s.items {
			if it.name != name || schema != "" && it.schema != schema && (schema != catalog.TempAlias || !catalog.IsTempSchema(it.schema)) {
				continue
			}
			if found != nil {
				panic(b.errorAt(at, sql.AmbiguousAlias, `table reference "%s" is ambiguous`, name))
			}
			found = it
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (b *binder) qualifiedItem(qualifier []string, s *scope, at int32) *item {
	if len(qualifier) > 3 {
		panic(b.errorAt(at, sql.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(qualifier, ".")))
	}
	schema, name := "", qualifier[len(qualifier)-1]
	if len(qualifier) > 1 {
		schema = qualifier[len(qualifier)-2]
	}
	if len(qualifier) == 3 && b.frozen == nil {
		_, err := b.Catalog.Relation(parser.Name{Database: qualifier[0], Schema: schema, Name: name, Pos: b.position(at)})
		b.check(err, at)
	}
	if it := b.findItem(schema, name, s, at); it != nil {
		return it
	}
	invalid := b.errorAt(at, sql.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name)
	for _, it := range itemsAround(s) {
		switch {
		case it.name == name:
			panic(invalid.WithDetail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name))
		case it.scan != nil && it.scan.Object.Name == name:
			panic(invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, it.name))
		}
	}
	panic(b.errorAt(at, sql.UndefinedTable, `missing FROM-clause entry for table "%s"`, name))
}

// itemsAround returns the items of s's level and of those around it, in sight or not.
func itemsAround(s *scope) []*item {
	var items []*item
	for ; s != nil; s = s.parent {
		if s.level != nil {
			items = append(items, s.level.items...)
		}
	}
	return items
}

// missingColumn adds to err the column that the user probably meant.
func missingColumn(err *sql.Error, name string, s *scope) *sql.Error {
	var nearest []string
	best := min(len(name)/2, 3)
	for _, it := range itemsAround(s) {
		for _, f := range it.fields {
			distance := sql.EditDistance(name, f.name)
			if it.name == "" || distance > best {
				continue
			}
			if distance < best {
				best, nearest = distance, nil
			}
			nearest = append(nearest, fmt.Sprintf(`the column "%s.%s"`, it.name, f.name))
		}
	}
	switch {
	case len(nearest) == 0 || len(nearest) > 2:
		return err
	case best == 0 && strings.Contains(err.Message, `"`):
		return err.WithDetail("There is %s, but it cannot be referenced from this part of the query.", nearest[0])
	default:
		return err.WithHint("Perhaps you meant to reference %s.", strings.Join(nearest, " or "))
	}
}

// expand returns the fields that n stands for if it ends in *.
func (b *binder) expand(n *pg.Node, s *scope) ([]field, bool) {
	if indirection := n.GetAIndirection(); indirection != nil {
		return b.expandRecord(indirection, s)
	}
	ref := n.GetColumnRef()
	if !isStar(ref) {
		return nil, false
	}
	if s.level.match != nil {
		return nil, false
	}
	if f, ok := b.namedParameter(ref, s); ok {
		return b.recordFields(f.value, ref.Location), true
	}
	if len(ref.Fields) > 1 {
		it := b.qualifiedItem(names(ref.Fields[:len(ref.Fields)-1]), s, ref.Location)
		b.trace.star(ref.Location, it, []*item{it}, it.fields)
		return b.useAll(it, ref.Location), true
	}
	if len(s.items) == 0 {
		panic(b.errorAt(ref.Location, sql.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	var fields []field
	for _, it := range s.items {
		if !it.qualifiedOnly {
			fields = append(fields, b.useAll(it, ref.Location)...)
		}
	}
	b.trace.star(ref.Location, nil, s.items, fields)
	return fields, true
}

func (b *binder) useAll(it *item, at int32) []field {
	fields := make([]field, len(it.fields))
	for i, f := range it.fields {
		fields[i] = b.use(f, at)
	}
	return fields
}

// wholeRow returns an item's row as one value, which is NULL where an outer join padded it.
func (b *binder) wholeRow(it *item, at int32) field {
	fields := b.useAll(it, at)
	if it.scalar {
		b.trace.wholeRow(at, it, fields[0].value)
		return fields[0]
	}
	row := b.withRowType(b.record(fields, at), fields, at)
	if it.padded != nil {
		if it.present == nil {
			it.present = b.define(it.padded, it.name, expr.Bool(true)).Ref()
			b.variables[it.present.Index] = variable{level: it.level, item: it, name: "*"}
		}
		shape := b.shapeOf(row)
		row = b.built(at)(expr.Case(it.present, row))
		b.records[row] = shape
	}
	b.noteRowOf(row, it.rowOf)
	b.trace.wholeRow(at, it, row)
	return field{name: it.name, value: row}
}
