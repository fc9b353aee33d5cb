package property

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// OnlyInserts reports whether n plainly never retracts a row, in a view.
func OnlyInserts(n logical.Node) bool {
	for _, root := range logical.Roots(&n) {
		if logical.Any(*root, mayRetract) {
			return false
		}
	}
	return true
}

// mayRetract reports whether n may retract a row though its inputs do not.
func mayRetract(n logical.Node) bool {
	if slices.ContainsFunc(logical.Exprs(n), func(e *expr.Expr) bool { return expr.Volatility(e) > function.Zoned }) {
		return true
	}
	switch n := n.(type) {
	case *logical.Scan:
		return !n.Changes && (!n.Object.AppendOnly || n.Object.RetractsExpired())
	case *logical.Values, *logical.Ref, *logical.Map, *logical.Filter, *logical.Unnest:
		return false
	case *logical.Join:
		return n.Time != logical.Lookup && (n.Time != logical.Current || n.Kind != logical.Inner)
	case *logical.SetOp:
		return n.Kind != logical.Union
	case *logical.TimeWindow:
		return n.Kind == logical.Session
	default:
		return true
	}
}

// HasWatermark reports whether a column of n passes on, as it is, one that has a watermark.
func HasWatermark(n logical.Node, id int) bool {
	return passesOn(n, id, func(o *catalog.Object, column int) bool {
		return o.Watermark != nil && slices.Contains(o.Watermark.Columns, column)
	})
}

// IsProcessingTime reports whether a column of n passes on, as it is, one that is declared AS proctime().
func IsProcessingTime(n logical.Node, id int) bool {
	return passesOn(n, id, func(o *catalog.Object, column int) bool { return o.Columns[column].ProcessingTime })
}

// passesOn reports whether a column of n has, unchanged, the values of relations' columns that all pass a test.
func passesOn(n logical.Node, id int, test func(o *catalog.Object, column int) bool) bool {
	at := slices.IndexFunc(logical.Defined(n), func(c logical.Column) bool { return c.ID == id })
	if at < 0 {
		return slices.ContainsFunc(n.Inputs(), func(in *logical.Node) bool { return passesOn(*in, id, test) })
	}
	switch n := n.(type) {
	case *logical.Scan:
		return !n.Changes && test(n.Object, at)
	case *logical.Ref:
		return passesOn(n.Shared.Node, n.Shared.Cols[at].ID, test)
	case *logical.Map:
		e := n.Defs[at].Expr
		return e.Op == expr.OpColumn && passesOn(n, e.Index, test)
	case *logical.SetOp:
		return !slices.ContainsFunc(n.Branches, func(b logical.Branch) bool { return !passesOn(b.Node, b.Cols[at].ID, test) })
	default:
		return false
	}
}
