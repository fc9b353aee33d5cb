package bind

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A relation's row has the type record, so that a plan which uses one leaves the relation free to change. In PostgreSQL it
// has the relation's own type, which decides what functions take and return it. So the binder notes whose row each record is.

// relationOf returns the relation that a record is known to be a row of, or zero.
func (b *binder) relationOf(e *expr.Expr) catalog.ID {
	if e.Op == expr.OpColumn {
		return b.rowColumns[e.Index]
	}
	return b.rowsOf[e]
}

// noteRowOf records that e is a row of a relation, unless that is zero.
func (b *binder) noteRowOf(e *expr.Expr, relation catalog.ID) {
	switch {
	case relation == 0:
	case e.Op == expr.OpColumn:
		b.rowColumns[e.Index] = relation
	default:
		b.rowsOf[e] = relation
	}
}

// namedType returns the type that PostgreSQL has for a parameter or a result.
func (b *binder) namedType(t catalog.ValueType) sql.Type {
	if t.RowOf == 0 || !t.Type.IsAnonymousRecord() {
		return t.Type
	}
	if named, found := b.Catalog.Get(t.RowOf).AsType(); found {
		return named
	}
	return t.Type
}

// namedTypeOf is namedType for a value.
func (b *binder) namedTypeOf(e *expr.Expr) sql.Type {
	return b.namedType(catalog.ValueType{Type: e.Type, RowOf: b.relationOf(e)})
}

// isAnonymousRow reports whether e is a record of no named type, such as ROW(...) or a subquery's row.
func (b *binder) isAnonymousRow(e *expr.Expr) bool {
	return b.namedTypeOf(e) == sql.Record.Type()
}

// rowValues returns the fields of a record. The literals and parameters of a ROW(...) have no type yet.
func (b *binder) rowValues(e *expr.Expr, at int32) []*expr.Expr {
	if given, isRow := b.rows[e]; isRow {
		return given
	}
	return values(b.recordFields(e, at))
}

// selectedRowValues is rowValues for a column that a node of a plan defines.
func (b *binder) selectedRowValues(root logical.Node, column *expr.Expr) []*expr.Expr {
	given := b.rowValues(column, -1)
	logical.Walk(root, func(n logical.Node) {
		m, isMap := n.(*logical.Map)
		if !isMap {
			return
		}
		for _, d := range m.Defs {
			for i, written := range b.rows[d.Expr] {
				if d.Col.ID == column.Index && written.Op == expr.OpConst {
					given[i] = written
				}
			}
		}
	})
	return given
}

// castFields converts some values to the types of a composite type's first fields.
func (b *binder) castFields(given []*expr.Expr, t sql.Type, c function.Context, at int32) []*expr.Expr {
	converted := slices.Clone(given)
	for i, value := range given {
		f := t.Fields()[i]
		if !function.CanCoerce(value.Type, f.Type, c) {
			refusal := function.CannotBecomeComposite(t).WithDetail("Cannot cast type %s to %s in column %d.", value.Type, f.Type, i+1)
			b.check(refusal, at)
		}
		if value.Op == expr.OpParam && value.Type == unknownType {
			b.params[value.Index] = unknownType // The row had made text of it.
		}
		converted[i] = b.cast(value, f.Type, c, at)
	}
	return converted
}

// convertRow makes a record of the given fields of e, with the names and types of a composite type's first fields.
func (b *binder) convertRow(e *expr.Expr, given []*expr.Expr, t sql.Type, c function.Context, at int32) *expr.Expr {
	fields := make([]field, len(given))
	for i, value := range b.castFields(given, t, c, at) {
		fields[i] = field{name: t.Fields()[i].Name, value: value}
	}
	if _, isRow := b.rows[e]; isRow {
		return b.record(fields, at)
	}
	return b.when(expr.IsNotNull(e), b.record(fields, at))
}

// passArgument converts an argument for a parameter of type t that takes no relation's row.
func (b *binder) passArgument(arg *expr.Expr, t sql.Type, at int32) *expr.Expr {
	if t.IsComposite() && arg.Type.IsAnonymousRecord() && b.shapeOf(arg) != nil {
		// The cast below would allow the fields more than implicit conversions.
		b.check(function.CheckFieldCount(len(b.shapeOf(arg)), t.Underlying()), at)
		b.castFields(b.rowValues(arg, at), t, function.Implicit, at)
	}
	return b.cast(arg, t, function.Assignment, at)
}

// passRow converts an argument for a parameter that takes a relation's row. It returns nil if it cannot.
func (b *binder) passRow(arg *expr.Expr, parameter catalog.ValueType, c function.Context, s *scope, at int32) *expr.Expr {
	switch t := b.namedType(parameter); {
	case arg.IsNull():
	case arg.Type == unknownType:
		arg = b.cast(arg, sql.Struct(parameter.Fields...), c, at)
	case b.isAnonymousRow(arg):
		if _, isRow := b.rows[arg]; !isRow {
			arg = b.reusable(arg, 1, s)
		}
		given := b.rowValues(arg, at)
		// The columns that the relation has gained since the function was made can be left out.
		if len(given) < len(parameter.Fields) || len(given) > len(t.Fields()) {
			b.check(function.CheckFieldCount(len(given), t), at)
		}
		arg = b.convertRow(arg, given, t, c, at)
	default:
		b.trace.passedWhole(arg)
	}
	return b.asRow(b.reusable(arg, 1, s), parameter.Fields)
}
