// Package functions_test compares every entry of the function and aggregate
// tables with a real PostgreSQL, on edge values.
package functions_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/tests/rig/postgres"
)

// A trial is one expression over columns of the given types. In its SQL, $1 is
// the first column.
type trial struct {
	name  string // picks the values to try
	sql   string
	types []sql.Type
	rows  [][]*string // nil for a sample of the edge values
	build func(args []*expr.Expr) (*expr.Expr, error)
}

func TestEveryEntryAgreesWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	for _, s := range function.All() {
		if s.Section == "" || s.Volatility > function.Zoned {
			continue
		}
		t.Run(s.ID, func(t *testing.T) {
			for _, types := range instances(&s.Prototype) {
				compare(t, conn, entryTrial(s, types))
			}
		})
	}
}

func connect(t *testing.T) *pgx.Conn {
	conn := postgres.Connect(t)
	if _, err := conn.Exec(t.Context(), "SET timezone = '"+zone.String()+"'; SET jit = off; SET synchronous_commit = off; CREATE EXTENSION pgcrypto"); err != nil {
		t.Fatal(err)
	}
	return conn
}

func placeholders(n int) []string {
	args := make([]string, n)
	for i := range args {
		args[i] = "$" + strconv.Itoa(i+1)
	}
	return args
}

func entryTrial(s *function.Signature, types []sql.Type) trial {
	tr := trial{name: s.Name, types: types, build: func(args []*expr.Expr) (*expr.Expr, error) { return expr.Call(s.Name, args...) }}
	switch args := placeholders(len(types)); {
	case s.IsCast():
		tr.sql = "$1::pg_catalog." + pgx.Identifier{s.Result.Name()}.Sanitize()
		tr.build = func(args []*expr.Expr) (*expr.Expr, error) { return expr.Cast(args[0], s.Result, function.Explicit) }
	case s.IsOperator():
		tr.sql = strings.Join(slices.Insert(args, len(args)-1, s.Name), " ")
	default:
		tr.sql = fmt.Sprintf("%q(%s)", s.Name, strings.Join(args, ", "))
	}
	return tr
}

// instances returns the argument types to try a prototype with.
func instances(p *function.Prototype) [][]sql.Type {
	var all [][]sql.Type
	for _, kind := range polymorphicKinds(p) {
		var types []sql.Type
		for _, f := range p.Params {
			switch t := f.Type; t.Kind {
			case function.AnyArray, function.AnyCompatibleArray:
				types = append(types, kind.Type().ArrayOf())
			case function.Any, function.AnyElement, function.AnyNonArray, function.AnyCompatible:
				types = append(types, kind.Type())
			default:
				types = append(types, t)
			}
		}
		if p.Variadic {
			types = append(types, types[len(types)-1])
		}
		// Records and enums need a definition, so the scripts of tests/answers/statements compare those.
		readable := !slices.ContainsFunc(types, func(t sql.Type) bool { return t.Kind == sql.Record || t.Kind == sql.Enum || function.IsCatalogName(t) })
		if readable && !function.IsCatalogName(p.Result) && !slices.ContainsFunc(all, func(seen []sql.Type) bool { return slices.Equal(seen, types) }) {
			all = append(all, types)
		}
	}
	return all
}

func polymorphicKinds(p *function.Prototype) []sql.Kind {
	if slices.ContainsFunc(p.Params, func(f function.Field) bool {
		return f.Type.Kind == function.AnyArray || f.Type.Kind == function.AnyCompatibleArray
	}) {
		return []sql.Kind{sql.Int4, sql.Text}
	}
	return []sql.Kind{sql.Int4, sql.Text, sql.Bool, sql.Float8, sql.Numeric, sql.Timestamptz, sql.JSONB}
}

func columnsOf(types []sql.Type) []*expr.Expr {
	columns := make([]*expr.Expr, len(types))
	for i, t := range types {
		columns[i] = expr.Column(i, t)
	}
	return columns
}

// compare runs a trial on both systems. An outcome is a quoted value, NULL or a SQLSTATE.
func compare(t *testing.T, conn *pgx.Conn, tr trial) {
	t.Helper()
	e, err := tr.build(columnsOf(tr.types))
	if err != nil {
		t.Fatalf("%s on %v: %v", tr.sql, tr.types, err)
	}
	rows := tr.rows
	if rows == nil {
		rows = sample(tr.name, tr.types)
	}
	got, want := weirOutcomes(t, e, tr.types, rows), postgresOutcomes(t, conn, tr, e, rows)
	faults := 0
	for i, row := range rows {
		if !expr.CanFail(e) && strings.HasPrefix(got[i], "error") {
			t.Fatalf("%s is declared safe, but gives %s for %s", e, got[i], describe(row))
		}
		if agree(tr.name, got[i], want[i]) {
			continue
		}
		if faults++; faults <= 4 {
			t.Errorf("%s on %v with %s: got %.200s, want %.200s", tr.sql, tr.types, describe(row), got[i], want[i])
		}
	}
}

// agree allows the last digits of the functions that the C library does not round correctly.
func agree(name, got, want string) bool {
	return got == want || approximate[name] && near(got, want, 1e-15)
}

func near(got, want string, tolerance float64) bool {
	a, errA := strconv.ParseFloat(strings.Trim(got, "'"), 64)
	b, errB := strconv.ParseFloat(strings.Trim(want, "'"), 64)
	return errA == nil && errB == nil && math.Abs(a-b) <= max(tolerance*math.Abs(b), 1e-320)
}

func describe(row []*string) string {
	words := make([]string, len(row))
	for i, s := range row {
		if words[i] = "NULL"; s != nil {
			words[i] = function.QuoteLiteral(*s)
		}
	}
	return strings.Join(words, ", ")
}

func vectors(t *testing.T, types []sql.Type, rows [][]*string) []*sql.Vector {
	t.Helper()
	columns := make([]*sql.Vector, len(types))
	for j, typ := range types {
		columns[j] = sql.NewVector(typ, len(rows))
		for _, row := range rows {
			if row[j] == nil {
				columns[j].AppendNull()
			} else if err := codec.ParseInto(columns[j], []byte(*row[j]), zone); err != nil {
				t.Fatalf("%q as %s: %v", *row[j], typ, err)
			}
		}
	}
	return columns
}

func quoted(t sql.Type, v sql.Value) string {
	if v.Null {
		return "NULL"
	}
	return function.QuoteLiteral(string(codec.AppendText(nil, t, v, zone)))
}

func weirOutcomes(t *testing.T, e *expr.Expr, types []sql.Type, rows [][]*string) []string {
	t.Helper()
	env, columns, outcomes := &function.Env{Zone: zone}, vectors(t, types, rows), make([]string, len(rows))
	if e.IsSet() {
		for i := range rows {
			outcomes[i] = setOutcome(t, e, env, columns, i)
		}
		return outcomes
	}
	p, err := expr.Compile(e)
	if err != nil {
		t.Fatal(err)
	}
	r := p.Eval(env, columns, len(rows))
	for _, i := range r.Rows {
		outcomes[i] = quoted(e.Type, r.Columns[0].Value(int(i)))
	}
	for _, f := range r.Failures {
		outcomes[f.Row] = "error " + string(f.Err.Code)
	}
	return outcomes
}

// setRows is how much of a set is compared.
const setRows = 12

func setOutcome(t *testing.T, e *expr.Expr, env *function.Env, columns []*sql.Vector, row int) string {
	g, err := expr.NewGenerator(e)
	if err != nil {
		t.Fatal(err)
	}
	var args []sql.Value
	for _, c := range columns {
		args = append(args, c.Value(row))
	}
	var lines []string
	failure := g.Each(env, args, func(values []sql.Value) bool {
		var fields []string
		for j, c := range expr.SetColumns(e) {
			fields = append(fields, quoted(c.Type, values[j]))
		}
		lines = append(lines, strings.Join(fields, " "))
		return len(lines) < setRows
	})
	if failure != nil {
		return "error " + string(function.AsError(failure).Code)
	}
	return strings.Join(lines, ";")
}

const outcomesFunction = `
DROP FUNCTION IF EXISTS pg_temp.outcomes;
CREATE FUNCTION pg_temp.outcomes(args text[], n int) RETURNS text[] LANGUAGE plpgsql AS $body$
DECLARE result text[];
BEGIN
	FOR i IN 0 .. n - 1 LOOP
		BEGIN
			result[i + 1] := %s;
		EXCEPTION WHEN OTHERS THEN
			result[i + 1] := 'error ' || SQLSTATE;
		END;
	END LOOP;
	RETURN result;
END $body$`

// withArguments replaces $1, $2 and so on with casts of the given text.
func withArguments(query string, types []sql.Type, text func(j int) string) string {
	for j := len(types) - 1; j >= 0; j-- {
		query = strings.ReplaceAll(query, "$"+strconv.Itoa(j+1), fmt.Sprintf("(%s::%q)", text(j), types[j].Name()))
	}
	return query
}

// checkType fails unless PostgreSQL gives a query's one column the type want.
func checkType(t *testing.T, conn *pgx.Conn, query string, want sql.Type) {
	t.Helper()
	described, err := conn.PgConn().Prepare(t.Context(), "", query, nil)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	if oid := described.Fields[0].DataTypeOID; oid != want.OID() {
		t.Fatalf("%s has type %s, want the type with OID %d", query, want, oid)
	}
}

func postgresOutcomes(t *testing.T, conn *pgx.Conn, tr trial, e *expr.Expr, rows [][]*string) []string {
	t.Helper()
	checkType(t, conn, "SELECT "+withArguments(tr.sql, tr.types, func(int) string { return "NULL" }), e.Type)
	call := withArguments(tr.sql, tr.types, func(j int) string { return fmt.Sprintf("args[i * %d + %d]", len(tr.types), j+1) })
	outcome := "format('%L', " + call + ")"
	if e.IsSet() {
		names := []string{"a", "b", "c", "d"}[:len(expr.SetColumns(e))]
		if len(names) > 1 {
			call = "(" + call + ").*"
		}
		outcome = fmt.Sprintf("(SELECT coalesce(string_agg(format('%s', %s), ';'), '') FROM (SELECT %s LIMIT %d) s(%[2]s))",
			strings.TrimSpace(strings.Repeat("%L ", len(names))), strings.Join(names, ", "), call, setRows)
	}
	if _, err := conn.Exec(t.Context(), fmt.Sprintf(outcomesFunction, outcome)); err != nil {
		t.Fatal(err)
	}
	var outcomes []string
	err := conn.QueryRow(t.Context(), "SELECT pg_temp.outcomes($1, $2)", pgx.QueryExecModeDescribeExec, slices.Concat(rows...), len(rows)).Scan(&outcomes)
	if err != nil {
		t.Fatalf("%s: %v", tr.sql, err)
	}
	return outcomes
}
