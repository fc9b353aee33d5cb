package ddl

import (
	"errors"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// defineKey gives an index its columns, its key and its predicate.
func defineKey(p planner.Planner, index, on *catalog.Object, s *parser.CreateIndex) error {
	if len(s.Keys) > maxKeyColumns {
		return errTooManyKeyColumns
	}
	index.Predicate, index.KeyExprs, index.Columns = nil, nil, nil
	if s.Where != nil {
		predicate, _, err := p.IndexExpr(s.Where, on, true)
		if err != nil {
			return err
		}
		index.Predicate = &predicate
	}
	// columns has the relation's column for each part of the key, or -1 for an expression.
	columns := make([]int, len(s.Keys))
	for i, key := range s.Keys {
		e, name, err := bindKey(p, on, key)
		if err != nil {
			return err
		}
		column, isColumn := e.Column()
		if isColumn && !slices.Contains(columns[:i], column) {
			columns[i] = column
			continue
		}
		columns[i] = -1
		index.KeyExprs = append(index.KeyExprs, e)
		index.Columns = append(index.Columns, catalog.Column{Name: name, Type: e.Value.Type})
	}
	index.Key = indexing.Positions(index, columns)
	computed := 0
	for i, column := range columns {
		if column < 0 {
			index.Key[i] = computed
			computed++
		}
	}
	index.Columns = index.ColumnsOver(on.Columns)
	if index.IsComputed() {
		index.TimeZone = p.Env.Zone.String()
	}
	return nil
}

// bindKey binds one part of an index's key. It also returns the name that PostgreSQL gives that.
func bindKey(p planner.Planner, on *catalog.Object, key parser.IndexKey) (e catalog.IndexExpr, name string, err error) {
	if key.Expr == nil {
		if on.Column(key.Column) < 0 {
			return e, "", sql.Errorf(sql.UndefinedColumn, "column %q does not exist", key.Column)
		}
		if key.Expr, err = parser.ParseExpr(function.QuoteIdentifier(key.Column)); err != nil {
			return e, "", err
		}
	}
	if e, name, err = p.IndexExpr(key.Expr, on, false); err != nil {
		return e, "", err
	}
	switch t := e.Value.Type; {
	case t.HoldsKind(sql.JSON):
		return e, "", errJSONKey
	case t.HoldsKind(sql.JSONPath):
		return e, "", errJSONPathKey
	case t.Kind == sql.Record && t.Definition() == nil, t.Kind == sql.Void:
		return e, "", sql.Errorf(sql.InvalidTableDefinition, "column %q has pseudo-type %s", name, t)
	default:
		return e, name, nil
	}
}

// distinctNames returns the names of an index's key columns, with a number after each that repeats an earlier one.
func distinctNames(index *catalog.Object) []string {
	names := index.ColumnNames(index.Key)
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			names[i] = name + strconv.Itoa(n)
		}
	}
	return names
}

// rebound returns a copy of a partial or expression index whose definition has been read again, over other columns.
func rebound(e *edit.Editor, index, on *catalog.Object) (*catalog.Object, error) {
	restated, err := definition.RestatedIndex(e.Catalog, index)
	if err != nil {
		return nil, err
	}
	s, err := indexing.Statement(restated)
	if err != nil {
		return nil, err
	}
	// The text is for this search path, and for the index's own time zone.
	resolver := e.Resolver
	resolver.Path, resolver.Role = []string{catalog.PublicSchema, catalog.TempAlias}, catalog.Superuser
	if index.IsTemporary() {
		resolver.Temp = index.Schema
	}
	p := planner.Planner{Catalog: resolver, Env: new(*e.Env)}
	if p.Env.Zone, err = index.Zone(); err != nil {
		return nil, err
	}
	next := index.Clone()
	err = defineKey(p, next, on, s)
	if refusal, ok := errors.AsType[*sql.Error](err); ok {
		unplaced := *refusal
		unplaced.Position = 0 // That is in a text which the client has not sent.
		return nil, &unplaced
	}
	return next, err
}

// followView makes a partial or expression index anew, if the next query of its view stores a column that it names otherwise.
func followView(e *edit.Editor, index, old, next *catalog.Object) error {
	moved := func(i int) bool {
		return next.Column(old.Columns[i].Name) != i || next.Columns[i].Type != old.Columns[i].Type
	}
	if !slices.ContainsFunc(index.IndexedColumns(), moved) {
		return nil
	}
	e.Catalog.Remove(index.ID)
	again, err := rebound(e, index, next)
	switch {
	case err == nil:
		again.ID = e.Catalog.NewID()
		e.Catalog.Put(again)
	case !e.Deferring:
		return errNeeded(old, index, "Its definition could not follow: "+err.Error()+".")
	}
	return nil
}

// consultsType reports whether the entries of an index may depend on the definition of a type that it uses, so that a change
// must build it again. They do not if it only reads and compares the values of an enum or a domain.
func consultsType(index, t *catalog.Object) bool {
	makesValue := func(e *expr.Expr) bool { return e.Op == expr.OpCall && e.Type.HoldsNamed(uint32(t.ID)) }
	return t.Type.IsComposite() || slices.ContainsFunc(index.IndexExprs(), func(e catalog.IndexExpr) bool { return expr.Contains(e.Value, makesValue) })
}
