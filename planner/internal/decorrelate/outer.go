package decorrelate

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// isExpansion reports whether n is an Unnest of one computed row, with nothing above it that can drop a row.
func isExpansion(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Map:
		return isExpansion(n.Input)
	case *logical.Unnest:
		_, computed := computedRow(n.Input)
		return computed || expr.IsNestedJSONTableRows(n.Calls[0].Func, n.Calls[0].Args) && isExpansion(n.Input)
	default:
		return false
	}
}

// computedRow returns the columns of n, if it is one row that reads no relation.
func computedRow(n logical.Node) (_ []logical.Def, ok bool) {
	switch n := n.(type) {
	case *logical.Map:
		defs, ok := computedRow(n.Input)
		return append(defs, n.Defs...), ok
	case *logical.Values:
		if len(n.Rows) == 1 {
			return rowDefs(n.Cols, n.Rows[0]), true
		}
	}
	return nil, false
}

// expandOuter replaces a left join, which has no condition and whose right input isExpansion, by an outer Unnest of its left input.
func expandOuter(cs *logical.Columns, j *logical.Join) logical.Node {
	var above []*logical.Map
	for place := &j.Right; ; place = (*place).Inputs()[0] {
		if m, ok := (*place).(*logical.Map); ok {
			above = append(above, m)
			continue
		}
		unnest := (*place).(*logical.Unnest)
		row, computed := computedRow(unnest.Input)
		if !computed { // A nested level of JSON_TABLE turns a padded row into another.
			continue
		}
		if unnest.Ordinality.ID == 0 {
			unnest.Ordinality = cs.New("ordinality", sql.Int8.Type())
		}
		matched := expr.IsNotNull(unnest.Ordinality.Ref())
		for _, m := range above {
			padDefs(m.Defs, matched)
		}
		// The row's columns are computed for every left row, so they are shown under other names.
		shown, hidden := make([]logical.Def, len(row)), logical.Renaming{}
		for i, d := range row {
			hidden[d.Col.ID] = cs.Copy(d.Col)
			shown[i] = logical.Def{Col: d.Col, Expr: scalar.When(matched, hidden[d.Col.ID].Ref())}
			row[i] = logical.Def{Col: hidden[d.Col.ID], Expr: hidden.Expr(d.Expr)}
		}
		hidden.Node(unnest)
		unnest.Input, unnest.Outer = logical.Extend(j.Left, row...), true
		*place = logical.Extend(unnest, shown...)
		return j.Right
	}
}

// padDefs makes each of defs NULL unless matched.
func padDefs(defs []logical.Def, matched *expr.Expr) {
	for i, d := range defs {
		defs[i].Expr = scalar.When(matched, d.Expr)
	}
}
