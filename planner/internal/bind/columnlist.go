package bind

import (
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// recordFunction matches the names of the functions that make records of JSON.
var recordFunction = regexp.MustCompile(`^jsonb?_(to|populate)_record(set)?$`)

// checkOuterDefinitions refuses a column definition list after an alias, unless it is plain which call it describes.
// The first function of n stands for so many calls, and has the inner list.
func (b *binder) checkOuterDefinitions(n *pg.RangeFunction, calls int, inner []*pg.Node) {
	at := location(n.Coldeflist[0])
	switch {
	case len(inner) > 0:
		panic(b.errorAt(at, sql.SyntaxError, "multiple column definition lists are not allowed for the same function"))
	case len(n.Functions) > 1:
		panic(b.errorAt(at, sql.SyntaxError, "ROWS FROM() with multiple functions cannot have a column definition list").
			WithHint("Put a separate column definition list for each function inside ROWS FROM()."))
	case calls > 1:
		panic(b.errorAt(at, sql.SyntaxError, "UNNEST() with multiple arguments cannot have a column definition list").
			WithHint("Use separate UNNEST() calls inside ROWS FROM(), and attach a column definition list to each one."))
	case n.Ordinality:
		panic(b.errorAt(at, sql.SyntaxError, "WITH ORDINALITY cannot be used with a column definition list").
			WithHint("Put the column definition list inside ROWS FROM()."))
	}
}

// withColumnDefinitions returns the call that gives the records of c as a STRUCT of the defined columns, of which there may be none.
func (b *binder) withColumnDefinitions(c rangeCall, definitions []*pg.Node, at int32) rangeCall {
	readsJSON := c.value.Op == expr.OpCall && recordFunction.MatchString(c.value.Name())
	if len(definitions) > 0 {
		b.checkTakesDefinitions(c.value, location(definitions[0]))
		c.columns = b.definedColumns(definitions)
	}
	switch {
	case !readsJSON:
		return c
	case len(definitions) > 0: // These functions make the columns of their call's type.
		typed := *c.value
		typed.Type = c.columns
		c.value, c.columns = &typed, sql.Type{}
	case !c.value.Type.Is(sql.Record):
		panic(b.errorAt(at, sql.DatatypeMismatch, "first argument of %s must be a row type", c.value.Name()))
	case !c.value.Type.IsComposite():
		panic(b.errorAt(at, sql.SyntaxError, `a column definition list is required for functions returning "record"`))
	}
	b.checkReadableFromJSON(c.value.Type, at)
	return c
}

func (b *binder) checkTakesDefinitions(call *expr.Expr, at int32) {
	switch {
	case call.IsSet() && len(expr.SetColumns(call)) > 1:
		panic(b.errorAt(at, sql.SyntaxError, "a column definition list is redundant for a function with OUT parameters"))
	case call.Type.IsComposite():
		panic(b.errorAt(at, sql.SyntaxError, "a column definition list is redundant for a function returning a named composite type"))
	case !call.Type.Is(sql.Record):
		panic(b.errorAt(at, sql.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	}
}

// definedColumns returns a column definition list as a STRUCT.
func (b *binder) definedColumns(definitions []*pg.Node) sql.Type {
	if len(definitions) > maxOutputs {
		panic(b.errorAt(location(definitions[0]), sql.TooManyColumns, "column definition lists can have at most %d entries", maxOutputs))
	}
	var fields []sql.Field
	for _, node := range definitions {
		def := node.GetColumnDef()
		if slices.ContainsFunc(fields, func(f sql.Field) bool { return f.Name == def.Colname }) {
			panic(sql.Errorf(sql.DuplicateColumn, `column name "%s" specified more than once`, def.Colname))
		}
		t := b.typeOf(def.TypeName)
		if def.CollClause != nil {
			b.checkCollation(def.CollClause, t)
		}
		fields = append(fields, sql.Field{Name: def.Colname, Type: t})
	}
	return sql.Struct(fields...)
}
