package decorrelate

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

func (d *domain) pushAggregate(n *logical.Aggregate, lax bool) (logical.Node, logical.Renaming) {
	if !n.IsGlobal() {
		return d.pushGroups(n, lax)
	}
	// A global aggregate has a row even for a value that no input row has.
	defs := orEmpty(d.columns, n)
	groups, grouped := d.pushGroups(n, lax)
	values, bound := d.read()
	padded := &logical.Join{Kind: logical.Left, Left: values, Right: groups, On: d.agree(bound, grouped)}
	return logical.Extend(padded, defs...), bound
}

// pushGroups pushes the domain into n's input, and groups by it as well.
func (d *domain) pushGroups(n *logical.Aggregate, lax bool) (logical.Node, logical.Renaming) {
	bound := d.pushUnary(n, lax)
	grouped := d.outer
	if d.lean[n] {
		grouped = d.key
	}
	cols := d.columns.CopyAll(grouped)
	n.Groups = append(n.Groups, logical.Aliases(cols, bound.Columns(grouped))...)
	if len(n.Groups) == 0 {
		n.Groups = append(n.Groups, d.constantGroup())
	}
	return n, d.bind(cols)
}

// orEmpty prepares n's results for being padded with NULLs. It renames those
// that are not NULL for an empty group, and returns their new definitions.
func orEmpty(cs *logical.Columns, n *logical.Aggregate) []logical.Def {
	var defs []logical.Def
	for i := range n.Calls {
		call := &n.Calls[i]
		if name := scalar.BaseName(call.Func); name == "count" || name == "regr_count" || name == "approx_count_distinct" {
			result := call.Col
			call.Col = cs.Copy(result)
			zero := expr.Const(sql.WordValue(0), result.Type)
			defs = append(defs, logical.Def{Col: result, Expr: scalar.Coalesce(call.Col.Ref(), zero)})
		}
	}
	return defs
}
