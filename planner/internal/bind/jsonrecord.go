package bind

import (
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// recordFunction matches the names of the functions that make records of JSON.
var recordFunction = regexp.MustCompile(`^jsonb?_(to|populate)_record(set)?$`)

// callsRecordFunction reports whether an entry of FROM is one call of json_to_record or its kin.
func callsRecordFunction(n *pg.RangeFunction) bool {
	call := n.Functions[0].GetList().Items[0].GetFuncCall()
	return len(n.Functions) == 1 && recordFunction.MatchString(lastName(call.GetFuncname()))
}

// jsonRecords binds json_to_record and its kin, the only functions that take a column definition list.
func (b *binder) jsonRecords(n *pg.RangeFunction, s *scope) *from {
	pair := n.Functions[0].GetList().Items
	definitions := append(slices.Clone(n.Coldeflist), pair[1].GetList().GetItems()...)
	e, at := b.rangeCall(pair[0], s), location(pair[0])
	name := e.Name()
	switch {
	case len(n.Coldeflist) > 0 && n.Ordinality:
		panic(b.errorAt(location(definitions[0]), sql.SyntaxError, "WITH ORDINALITY cannot be used with a column definition list").
			WithHint("Put the column definition list inside ROWS FROM()."))
	case len(n.Coldeflist) > 0 && (len(n.Functions) > 1 || len(definitions) > len(n.Coldeflist)):
		panic(b.errorAt(location(definitions[0]), sql.SyntaxError, "ROWS FROM() with multiple functions or column definition lists cannot have a column definition list"))
	case len(definitions) > 0:
		e = b.withColumnDefinitions(e, definitions)
	case !e.Type.Is(sql.Record):
		panic(b.errorAt(at, sql.DatatypeMismatch, "first argument of %s must be a row type", name))
	case !e.Type.IsComposite():
		panic(b.errorAt(at, sql.SyntaxError, `a column definition list is required for functions returning "record"`))
	}
	b.checkReadableFromJSON(e.Type, at)
	rows, ordinality := b.attach(logical.OneRow(), e), expr.Int8(1)
	var order ordering
	if e.IsSet() {
		set := b.setCall(e, name)
		unnest := &logical.Unnest{Input: rows, Calls: []logical.SetCall{set}, Ordinality: b.columns.New("ordinality", sql.Int8.Type())}
		rows, e, ordinality, order = unnest, set.Cols[0].Ref(), unnest.Ordinality.Ref(), yielded(unnest)
	}
	whole, it := b.columnFor(&rows, name, e).Ref(), &item{name: name}
	for i, f := range whole.Type.Fields() {
		it.fields = append(it.fields, field{name: f.Name, value: b.define(&rows, f.Name, expr.Field(whole, i, f.Type)).Ref()})
	}
	if n.Ordinality {
		it.fields = append(it.fields, field{name: "ordinality", value: b.columnFor(&rows, "ordinality", ordinality).Ref()})
	}
	f := b.single(rows, it, n.Alias, s)
	f.order = order
	return f
}

// withColumnDefinitions returns the call that gives the records of call as a STRUCT of the defined columns.
func (b *binder) withColumnDefinitions(call *expr.Expr, definitions []*pg.Node) *expr.Expr {
	at := location(definitions[0])
	switch {
	case call.Type.IsComposite():
		panic(b.errorAt(at, sql.SyntaxError, "a column definition list is redundant for a function returning a named composite type"))
	case !call.Type.Is(sql.Record):
		panic(b.errorAt(at, sql.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	case !recordFunction.MatchString(call.Name()):
		panic(b.unsupported(at, "a column definition list for this function"))
	case len(definitions) > maxOutputs:
		panic(b.errorAt(at, sql.TooManyColumns, "column definition lists can have at most %d entries", maxOutputs))
	}
	var fields []sql.Field
	for _, node := range definitions {
		def := node.GetColumnDef()
		if slices.ContainsFunc(fields, func(f sql.Field) bool { return f.Name == def.Colname }) {
			panic(sql.Errorf(sql.DuplicateColumn, `column name "%s" specified more than once`, def.Colname))
		}
		if def.CollClause != nil {
			b.check(parser.CheckCollation(def.CollClause), def.CollClause.Location)
		}
		fields = append(fields, sql.Field{Name: def.Colname, Type: b.typeOf(def.TypeName)})
	}
	typed := *call
	typed.Type = sql.Struct(fields...)
	return &typed
}
