package expr

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/meter"
)

// IsImmutable reports whether e depends on nothing but its columns. It looks further than
// Volatility: a call that builds JSON or runs a path is zoned only for some types and paths.
func IsImmutable(e *Expr) bool {
	return !Contains(e, func(n *Expr) bool {
		s := n.Signature()
		return n.Op == OpParam || s != nil && s.Volatility > function.Immutable && !ignoresZone(n)
	})
}

// ignoresZone reports whether a JSON call is sure not to use the time zone.
func ignoresZone(e *Expr) bool {
	switch name := e.Name(); {
	case e.Func == function.JSONObject, e.Func == function.JSONArray:
		return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !slices.Contains(fixedInJSON, arg.Type.Kind) })
	case name == "@?", name == "@@", strings.HasPrefix(name, "jsonb_path_") && !strings.HasSuffix(name, "_tz"):
		use, known := zoneUse(e.Args[1], nil)
		return known && !use.Always
	case isSQLJSON(e) && e.Func != function.UniqueJSON:
		q := jsonQueryOf(e)
		use, known := zoneUse(q.Path, q.Passing)
		printsZone := q.Kind == function.JSONValue && use.Result >= jsonpath.WithZone
		return known && !use.IfAllowed && !printsZone && !q.Type.HoldsKind(sql.Timestamptz) && !q.Type.HoldsKind(sql.Timetz)
	default:
		return false
	}
}

// fixedInJSON lists kinds whose JSON no setting changes.
var fixedInJSON = []sql.Kind{
	sql.Bool, sql.Int2, sql.Int4, sql.Int8, sql.Float4, sql.Float8, sql.Numeric, sql.Text, sql.Varchar, sql.Character, sql.Name,
	sql.UUID, sql.JSON, sql.JSONB, sql.Date, sql.Time, sql.Timestamp,
}

var zonings = map[sql.Kind]jsonpath.Zoning{
	sql.Date: jsonpath.WithoutZone, sql.Time: jsonpath.WithoutZone, sql.Timestamp: jsonpath.WithoutZone,
	sql.Timetz: jsonpath.WithZone, sql.Timestamptz: jsonpath.WithZone,
}

// zoneUse studies a path if it is a constant. passing is as in a JSONQuery.
func zoneUse(path *Expr, passing []*Expr) (use jsonpath.ZoneUse, known bool) {
	if !isConst(path) || path.IsNull() {
		return use, path.IsNull()
	}
	compiled, err := jsonpath.Compile(path.Value.Bytes, new(meter.Meter))
	if err != nil {
		return use, false
	}
	// Of two variables with one name, the first counts.
	variables := map[string]jsonpath.Zoning{}
	for i := len(passing) - 2; i >= 0; i -= 2 {
		variables[string(passing[i].Value.Bytes)] = zonings[passing[i+1].Type.Kind]
	}
	return compiled.ZoneUse(variables), true
}
