package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var errCatalogName = sql.Errorf(sql.FeatureNotSupported, "a maintained query cannot put a regclass or its kin in text, JSON or a row, because the name can change").
	WithHint("Cast it to oid.")

// checkNoNames refuses a node of a maintained query that could print the name which an OID stands for.
func checkNoNames(n logical.Node) error {
	prints := slices.ContainsFunc(logical.Exprs(n), func(e *expr.Expr) bool {
		return expr.Contains(e, func(e *expr.Expr) bool { return !e.SelectsField() && printsName(e.Type, e.Args) })
	})
	if grouping, ok := n.(*logical.Aggregate); ok {
		prints = prints || slices.ContainsFunc(grouping.Calls, func(c logical.AggregateCall) bool { return printsName(c.Col.Type, c.Args) })
	}
	if window, ok := n.(*logical.Window); ok {
		prints = prints || slices.ContainsFunc(window.Calls, func(c logical.WindowCall) bool { return printsName(c.Col.Type, c.Args) })
	}
	if match, ok := n.(*logical.Match); ok {
		printsTerm := func(t logical.MatchTerm) bool { return printsName(t.Col.Type, t.Args) }
		prints = prints || slices.ContainsFunc(match.Terms, printsTerm) ||
			slices.ContainsFunc(match.Definitions, func(d logical.MatchDefinition) bool { return slices.ContainsFunc(d.Terms, printsTerm) })
	}
	if prints {
		return errCatalogName
	}
	return nil
}

// printsName reports whether a call's result may hold the name of one of its arguments, or of a field of one.
// That of a built-in type is known without a catalog, and any other regtype fails its row.
func printsName(result sql.Type, args []*expr.Expr) bool {
	return slices.ContainsFunc(args, func(arg *expr.Expr) bool {
		if function.IsSpelt(result) {
			return arg.Type.Kind != sql.RegType && arg.Type.Holds(function.IsCatalogName)
		}
		return result.Is(sql.Record) && function.IsCatalogName(arg.Type)
	})
}
