package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A from is a bound part of a FROM clause.
type from struct {
	node  logical.Node
	items []*item
	// fields is what * stands for.
	fields []field
	order  ordering
}

// single returns the from that has one item, under its alias.
func (b *binder) single(node logical.Node, it *item, alias *pg.Alias, s *scope) *from {
	it.node = node
	applyAlias(it, alias)
	b.trace.enter(it, alias)
	b.addItem(it, s.level)
	return &from{node: node, items: []*item{it}, fields: it.fields}
}

// fromList binds the items of a FROM clause.
func (b *binder) fromList(nodes []*pg.Node, s *scope) *from {
	defer s.level.enter(clause{name: "FROM clause of their own query level"})()
	var all *from
	for _, n := range nodes {
		if all == nil {
			all = b.fromItem(n, s)
			continue
		}
		next := b.fromItem(n, s.with(all.items))
		checkDistinct(all.items, next.items)
		all = &from{
			node:  &logical.Join{Kind: logical.Inner, Left: all.node, Right: next.node},
			items: append(all.items, next.items...),
			order: b.joinedOrder(all, next),
		}
	}
	if all == nil {
		return &from{node: logical.OneRow()}
	}
	return all
}

// joinedOrder keeps the order of a function on the right of a join, as in
// FROM t, unnest(t.a), for the aggregate that puts the array together again.
func (b *binder) joinedOrder(left, right *from) ordering {
	switch {
	case !right.order.incidental:
		return ordering{}
	case outerReads(right.node).Meets(logical.Provides(left.node)):
		return b.within(left.order, right.order)
	default:
		return right.order
	}
}

// fromItem binds one entry of FROM. The items of s are those that LATERAL can see.
func (b *binder) fromItem(node *pg.Node, s *scope) *from {
	switch n := node.Node.(type) {
	case *pg.Node_RangeVar:
		if _, marked := b.marks.SystemTime[n.RangeVar]; marked {
			panic(b.unsupported(n.RangeVar.Location, "FOR SYSTEM_TIME here").
				WithHint("Write it on the right of a join: stream [LEFT] JOIN relation FOR SYSTEM_TIME AS OF stream.at ON ..."))
		}
		return b.named(n.RangeVar, s)
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.Lateral {
			s = s.with()
		}
		return b.derived(b.query(n.RangeSubselect.Subquery.GetSelectStmt(), s), "", n.RangeSubselect.Alias, s)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, s)
	case *pg.Node_RangeFunction:
		return b.rangeFunction(n.RangeFunction, s)
	case *pg.Node_RangeTableSample:
		if m := b.marks.Matches[n.RangeTableSample]; m != nil {
			return b.match(m, n.RangeTableSample.Location, s)
		}
		return b.sample(n.RangeTableSample, s)
	case *pg.Node_JsonTable:
		return b.unlockable(b.jsonTable(n.JsonTable, s), "a table function")
	default:
		panic(b.unsupported(location(node), "XMLTABLE"))
	}
}

// derived makes an item of a query's result.
func (b *binder) derived(r *relation, name string, alias *pg.Alias, s *scope) *from {
	b.materialize(r)
	for i, f := range r.fields {
		delete(b.deferred, f.value.Index) // from here on it is a column like any other
		r.fields[i].provenance = provenance{}
	}
	f := b.single(r.node, &item{name: name, fields: r.fields}, alias, s)
	f.order = r.order
	return f
}

// named binds a relation's or CTE's name.
func (b *binder) named(n *pg.RangeVar, s *scope) *from {
	if c := findCTE(n, s); c != nil {
		f := b.derived(b.readCTE(c, n.Location), n.Relname, n.Alias, s)
		b.showTraversal(c, f.items[0])
		return b.unlockable(f, "a WITH query")
	}
	object, frozen := b.object(n)
	it := &item{name: n.Relname, schema: frozen.Schema, rowOf: object.ID}
	var r *relation
	// The logs among the system relations are append-only, and only they tell of their changes.
	if object.Kind == catalog.System && b.Use == Maintained && !object.AppendOnly {
		panic(b.unsupported(n.Location, `a materialized view or sink over the system relation "%s"`, object.Name).
			WithHint("Use a plain view, or copy the rows into a table."))
	}
	if object.Kind == catalog.Source && len(object.Columns) == 0 {
		panic(b.errorAt(n.Location, sql.WrongObjectType, `source "%s" has no rows of its own`, object.Name).
			WithHint("Replicate one of its tables with CREATE TABLE t (*) FROM %s TABLE 'schema.table'.", object.Name))
	}
	switch object.Kind {
	case catalog.View:
		r = b.read(b.view(object))
	case catalog.Table, catalog.Source, catalog.MaterializedView, catalog.System:
		if n == b.temporal && b.hasHistoryInQuery(object) {
			r = b.queryOf(object)
			break
		}
		it.scan = b.scan(object)
		r = &relation{node: it.scan, fields: fieldsOf(it.scan.Cols)}
		r.order.stored = storedOrder(it.scan)
		b.addTableOID(object, r, it)
	case catalog.Sequence:
		return b.sequenceRow(object, it, n, s)
	default:
		panic(b.errorAt(n.Location, sql.WrongObjectType, `cannot read %s "%s"`, object.Kind, n.Relname))
	}
	it.fields = frozen.fields(r.fields)
	b.trace.relation(it, n.Location)
	f := b.single(r.node, it, n.Alias, s)
	f.order = r.order
	return f
}

func (b *binder) scan(object *catalog.Object) *logical.Scan {
	scan := &logical.Scan{Object: object, Cols: make([]logical.Column, len(object.Columns))}
	for i, c := range object.Columns {
		if b.Use == Maintained {
			c.Type = object.MaintainedType(i)
		}
		scan.Cols[i] = b.columns.New(c.Name, c.Type)
	}
	return scan
}

// storedOrder returns the key of a table as an order.
func storedOrder(scan *logical.Scan) (keys []logical.Order) {
	if scan.Object.Kind == catalog.Table {
		for _, position := range scan.Object.Key {
			keys = append(keys, logical.Order{Col: scan.Cols[position]})
		}
	}
	return keys
}

// objectFields returns those of the fields for all of an object's columns that are visible.
func objectFields(object *catalog.Object, all []field) []field {
	return freeze(object).fields(all)
}

// object resolves a relation's name, and also returns the columns that the query sees of it.
func (b *binder) object(n *pg.RangeVar) (*catalog.Object, frozenRelation) {
	name := parser.Name{Database: n.Catalogname, Schema: n.Schemaname, Name: n.Relname, Pos: b.position(n.Location)}
	if b.frozen != nil {
		frozen := b.frozen.Relations[n.Location]
		return b.thaw(frozen, name), frozen
	}
	var frozen frozenRelation
	if b.Earlier != nil {
		frozen = b.Earlier.Relations[n.Location]
	} else {
		object, err := b.Catalog.Relation(name)
		b.check(err, n.Location)
		if object == nil {
			panic(name.Missing())
		}
		frozen = freeze(object)
	}
	b.binding.Relations[n.Location] = frozen
	b.noteRelation(frozen.ID)
	object := b.thaw(frozen, name)
	return object, b.trace.mention(n, object, frozen)
}

// noteRelation records that the statement reads a relation, whether or not it uses any column.
func (b *binder) noteRelation(relation catalog.ID) {
	if _, ok := b.binding.Reads[relation]; !ok {
		b.binding.Reads[relation] = nil
	}
}

// thaw returns the relation that a name has been bound to.
func (b *binder) thaw(frozen frozenRelation, name parser.Name) *catalog.Object {
	object := b.Catalog.Get(frozen.ID)
	if object == nil || len(object.Columns) < len(frozen.Columns) {
		panic(sql.Errorf(sql.UndefinedTable, `relation "%s", which a view reads, no longer exists`, name))
	}
	return object
}
