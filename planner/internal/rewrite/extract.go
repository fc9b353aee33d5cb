package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// ExtractBeforeExpanding computes what is read of a document or an array before set-returning functions multiply its row.
// Otherwise a query such as this would copy the whole document beside each of its elements:
//
//	SELECT doc->>'id', line FROM orders, jsonb_array_elements(doc->'lines') line
func ExtractBeforeExpanding(q *logical.Query) {
	q.Walk(func(n logical.Node) {
		switch n.(type) {
		case *logical.Map, *logical.Filter, *logical.Aggregate, *logical.Unnest:
			x := extraction{q.Columns, expansionInputs(n.Inputs()[0])}
			if len(x.places) > 0 {
				logical.Visit(n, logical.Visitor{Expr: func(e **expr.Expr) { *e = x.extract(*e) }})
			}
		}
	})
}

// expansionInputs returns the places, the lowest first, whose rows are multiplied by set-returning functions on their way to place.
func expansionInputs(place *logical.Node) []*logical.Node {
	switch n := (*place).(type) {
	case *logical.Map, *logical.Filter:
		return expansionInputs(n.Inputs()[0])
	case *logical.Unnest:
		return append(expansionInputs(&n.Input), &n.Input)
	case *logical.Join:
		if n.Kind == logical.Left && n.Time == logical.Current && logical.Any(n.Right, isUnnest) {
			return append(expansionInputs(&n.Left), &n.Left)
		}
	}
	return nil
}

func isUnnest(n logical.Node) bool {
	_, ok := n.(*logical.Unnest)
	return ok
}

type extraction struct {
	columns *logical.Columns
	places  []*logical.Node
}

// extract returns e with columns for its largest parts that can be computed at one of the places.
func (x extraction) extract(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCall || !readsContainer(e) || scalar.CanFail(e) || expr.Volatility(e) > function.Zoned {
		return e.MapArgs(x.extract)
	}
	reads := logical.Reads(e)
	at := slices.IndexFunc(x.places, func(place *logical.Node) bool { return reads.Within(logical.Provides(*place)) })
	if at < 0 {
		return e.MapArgs(x.extract)
	}
	def := logical.Def{Col: x.columns.New("", e.Type), Expr: e}
	if m, ok := (*x.places[at]).(*logical.Map); ok {
		m.Defs = append(slices.Clip(m.Defs), def)
	} else {
		*x.places[at] = logical.Extend(*x.places[at], def)
	}
	return def.Col.Ref()
}

func readsContainer(e *expr.Expr) bool {
	return expr.Contains(e, func(e *expr.Expr) bool {
		return e.Op == expr.OpColumn && (e.Type.Array || e.Type.Is(sql.JSON) || e.Type.Is(sql.JSONB))
	})
}
