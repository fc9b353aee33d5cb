package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// The builders of the SQL/JSON syntax coerce nothing: their arguments have their final types.

// JSONObject returns JSON_OBJECT of keys and values in turn. t is json or jsonb.
func JSONObject(t sql.Type, absentOnNull, uniqueKeys bool, pairs []*Expr) *Expr {
	return call(function.JSONObject, t, append([]*Expr{Bool(absentOnNull), Bool(uniqueKeys)}, pairs...)...)
}

// JSONArray returns JSON_ARRAY. t is json or jsonb.
func JSONArray(t sql.Type, absentOnNull bool, elements []*Expr) *Expr {
	return call(function.JSONArray, t, append([]*Expr{Bool(absentOnNull)}, elements...)...)
}

// UniqueJSON returns e, which is json, and fails if an object in it has the same key twice.
func UniqueJSON(e *Expr) *Expr { return call(function.UniqueJSON, e.Type, e) }

// IsJSON tests text, json or jsonb. form is as for function.IsJSON.
func IsJSON(e *Expr, form string, uniqueKeys bool) *Expr {
	return call(function.IsJSON(form, uniqueKeys), boolType, e)
}

// A JSONQuery is a call of JSON_EXISTS, JSON_VALUE or JSON_QUERY.
type JSONQuery struct {
	function.JSONClauses
	Type           sql.Type
	Document, Path *Expr
	// Passing has each variable's name, then its value.
	Passing []*Expr
	// Column is the name of the column of JSON_TABLE that the call computes, or "".
	Column string
	// EmptyValue and ErrorValue are of Type, or else jsonb.
	EmptyValue, ErrorValue *Expr
}

// Expr returns the call. A default that is volatile is evaluated only for the rows that need it,
// at the price of running the path again.
func (q JSONQuery) Expr() *Expr {
	return q.call(q.Kind.ID(), q.Type, q.lazy("EMPTY", q.EmptyValue), q.lazy("ERROR", q.ErrorValue))
}

// IsEager reports whether a default of a JSONQuery is evaluated for all rows, so that the call's other arguments appear only once.
func IsEager(value *Expr) bool { return Volatility(value) < function.Volatile }

func (q JSONQuery) call(id string, t sql.Type, onEmpty, onError *Expr) *Expr {
	args := []*Expr{q.Document, q.Path, int4(int(q.Word())), text(q.Column), onEmpty, onError}
	return call(id, t, append(args, q.Passing...)...)
}

// jsonQueryOf undoes Expr.
func jsonQueryOf(e *Expr) JSONQuery {
	eager := func(value *Expr) *Expr {
		if value.Op == OpCase && Contains(value.Args[0], func(e *Expr) bool { return e.Func == function.JSONOutcome }) {
			return value.Args[1]
		}
		return value
	}
	args := e.Args
	return JSONQuery{
		JSONClauses: function.JSONClausesOf(args[2].Value.Word), Type: e.Type, Document: args[0], Path: args[1],
		Column: string(args[3].Value.Bytes), EmptyValue: eager(args[4]), ErrorValue: eager(args[5]), Passing: args[6:],
	}
}

func text(s string) *Expr { return Const(sql.TextValue(s), sql.Text.Type()) }

func (q JSONQuery) lazy(clause string, value *Expr) *Expr {
	if IsEager(value) {
		return value
	}
	outcome := q.call(function.JSONOutcome, sql.Text.Type(), Null(q.Type), Null(q.Type))
	applies := call("=(text,text)", boolType, outcome, text(clause))
	return &Expr{Op: OpCase, Type: value.Type, Args: []*Expr{applies, value, Null(value.Type)}}
}

// prepareFilling gives the call of an entry that builds values from JSON the checker of their domains.
func prepareFilling(c *function.Call, e *Expr) error {
	t := e.Signature().FilledType(c.Type, c.Types)
	if !function.HoldsDomain(t) {
		return nil
	}
	if function.DomainCheckID(t) == function.CheckStableDomains {
		return sql.Unsupported("reading JSON into a domain whose check depends on the time or the session").WithHint("Read its base type, and cast that.")
	}
	checker, err := NewDomainChecker(t)
	c.Domains = checker
	return err
}

// JSONTableRows returns the set-returning call that function.JSONTableRows describes.
func JSONTableRows(document *Expr, raises, nested bool, paths, passing []*Expr) *Expr {
	args := slices.Concat([]*Expr{document, Bool(raises), Bool(nested), int4(len(paths))}, paths, passing)
	return call(function.JSONTableRows, sql.Record.Type(), args...)
}

// IsNestedJSONTableRows reports whether a set-returning call is a nested level of a JSON_TABLE, which has a row for any document.
func IsNestedJSONTableRows(id string, args []*Expr) bool {
	return id == function.JSONTableRows && args[2].IsTrue()
}
