package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/json"
)

// A jsonTable is a JSON_TABLE while it is bound.
//
// Its plan is a chain of Unnest nodes with no join or union. The first gives the items of the row path.
// Each list of columns that has NESTED paths adds one, which gives the items of all those paths in turn,
// or one row of NULLs. A path's item is NULL in the rows of its siblings, and so are the columns and levels under it.
// A list's own columns are computed before its nested rows multiply them.
type jsonTable struct {
	*binder
	scope   *scope
	rows    logical.Node
	passing []*expr.Expr
	raises  bool
	fields  []field
	order   []logical.Order
}

// A jsonPathColumns is a path of a JSON_TABLE, with the columns that are read from its items.
type jsonPathColumns struct {
	path    *pg.JsonTablePathSpec
	columns []*pg.Node
}

// jsonTable binds JSON_TABLE, which always sees the items before it.
func (b *binder) jsonTable(n *pg.JsonTable, s *scope) *from {
	defer s.level.enter(clause{"functions in FROM", subqueries})()
	t := &jsonTable{binder: b, scope: s, raises: b.jsonTableRaises(n.OnError)}
	b.checkJSONTableNames(n.Columns, map[string]bool{n.Pathspec.Name: true})
	document := b.jsonDocument(n.ContextItem, s)
	t.passing = b.jsonPassing(n.Passing, s)
	t.rows = b.attach(logical.OneRow(), append([]*expr.Expr{document}, t.passing...)...)
	for i, e := range t.passing {
		if e.Op != expr.OpConst {
			t.passing[i] = b.columnFor(&t.rows, "", e).Ref()
		}
	}
	t.level(document, []jsonPathColumns{{n.Pathspec, n.Columns}}, false)
	f := b.single(t.rows, &item{name: "json_table", fields: t.fields}, n.Alias, s)
	f.order = ordering{keys: t.order, incidental: true}
	return f
}

func (b *binder) jsonTableRaises(n *pg.JsonBehavior) bool {
	if n == nil {
		return false
	}
	behavior := jsonBehaviors[n.Btype]
	if behavior != function.BehaviorError && behavior != function.BehaviorEmptyArray {
		panic(b.errorAt(n.Location, sql.SyntaxError, "invalid ON ERROR behavior").
			WithDetail("Only EMPTY [ ARRAY ] or ERROR is allowed in the top-level ON ERROR clause."))
	}
	return behavior == function.BehaviorError
}

// checkJSONTableNames refuses a name that two columns or paths have.
func (b *binder) checkJSONTableNames(columns []*pg.Node, seen map[string]bool) {
	for _, node := range columns {
		c := node.GetJsonTableColumn()
		name, at := c.Name, c.Location
		if c.Coltype == pg.JsonTableColumnType_JTC_NESTED {
			name, at = c.Pathspec.Name, c.Pathspec.NameLocation
		}
		if name != "" && seen[name] {
			panic(b.errorAt(at, sql.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name))
		}
		seen[name] = true
		b.checkJSONTableNames(c.Columns, seen)
	}
}

// level adds the rows of some sibling paths over a document, and all that is under them.
func (t *jsonTable) level(document *expr.Expr, siblings []jsonPathColumns, nested bool) {
	t.countRelation()
	var paths []*expr.Expr
	for _, sibling := range siblings {
		paths = append(paths, t.jsonPath(sibling.path.String_, t.scope))
	}
	set := t.setCall(expr.JSONTableRows(document, t.raises, nested, paths, slices.Clone(t.passing)), "")
	unnest := &logical.Unnest{Input: t.rows, Calls: []logical.SetCall{set}, Ordinality: t.columns.New("ordinality", sql.Int8.Type())}
	t.rows, t.order = unnest, append(t.order, logical.Order{Col: unnest.Ordinality})
	for i, sibling := range siblings {
		position, item := set.Cols[1].Ref(), set.Cols[2].Ref()
		if len(siblings) > 1 {
			own := t.call(-1, "=", set.Cols[0].Ref(), integer(int64(i)))
			position = t.built(-1)(expr.Case(own, position, expr.Null(position.Type)))
			item = t.define(&t.rows, "item", t.built(-1)(expr.Case(own, item, expr.Null(item.Type)))).Ref()
		}
		t.list(sibling.columns, position, item)
	}
}

// list adds the columns of one path. Those of its nested paths follow all its own.
func (t *jsonTable) list(columns []*pg.Node, position, item *expr.Expr) {
	var nested []jsonPathColumns
	numbered := false
	for _, node := range columns {
		switch c := node.GetJsonTableColumn(); {
		case c.Coltype == pg.JsonTableColumnType_JTC_NESTED:
			nested = append(nested, jsonPathColumns{c.Pathspec, c.Columns})
		case c.Coltype != pg.JsonTableColumnType_JTC_FOR_ORDINALITY:
			t.add(c.Name, t.pathColumn(c, item))
		case numbered:
			panic(t.errorAt(c.Location, sql.SyntaxError, "only one FOR ORDINALITY column is allowed"))
		default:
			numbered = true
			t.add(c.Name, position)
		}
	}
	if len(nested) > 0 {
		t.level(item, nested, true)
	}
}

func (t *jsonTable) add(name string, e *expr.Expr) {
	if len(t.fields) == maxOutputs {
		panic(sql.Errorf(sql.TooManyColumns, "functions in FROM can return at most %d columns", maxOutputs))
	}
	t.rows = t.attach(t.rows, e)
	t.fields = append(t.fields, field{name: name, value: t.define(&t.rows, name, e).Ref()})
}

// pathColumn binds a column as the call of JSON_VALUE, JSON_QUERY or JSON_EXISTS that it stands for.
func (t *jsonTable) pathColumn(c *pg.JsonTableColumn, item *expr.Expr) *expr.Expr {
	n := &pg.JsonFuncExpr{
		Op: t.columnFunction(c), ColumnName: c.Name, Location: c.Location,
		Output:  &pg.JsonOutput{TypeName: c.TypeName, Returning: &pg.JsonReturning{Format: c.Format}},
		OnEmpty: c.OnEmpty, OnError: c.OnError, Wrapper: c.Wrapper, Quotes: c.Quotes,
	}
	path := c.Pathspec.GetString_()
	if path == nil {
		path = pg.MakeAConstStrNode("$."+string(json.AppendQuoted(nil, []byte(c.Name))), -1)
	}
	q := expr.JSONQuery{JSONClauses: t.jsonClauses(n), Document: item, Path: t.jsonPath(path, t.scope), Passing: t.passing}
	return t.jsonQuery(q, n, t.scope)
}

func (t *jsonTable) columnFunction(c *pg.JsonTableColumn) pg.JsonExprOp {
	switch declared := t.typeOf(c.TypeName); {
	case c.Coltype == pg.JsonTableColumnType_JTC_EXISTS:
		return pg.JsonExprOp_JSON_EXISTS_OP
	case c.Coltype == pg.JsonTableColumnType_JTC_FORMATTED, isDocument(declared), declared.Array, declared.Is(sql.Record),
		c.Wrapper > pg.JsonWrapper_JSW_UNSPEC, c.Quotes > pg.JsonQuotes_JS_QUOTES_UNSPEC:
		return pg.JsonExprOp_JSON_QUERY_OP
	default:
		return pg.JsonExprOp_JSON_VALUE_OP
	}
}
