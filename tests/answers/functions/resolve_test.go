package functions_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func typesNamed(t *testing.T, names string) []sql.Type {
	var types []sql.Type
	for name := range strings.FieldsSeq(names) {
		typ, err := sql.LookupType(name)
		if err != nil {
			t.Fatal(err)
		}
		types = append(types, typ)
	}
	return types
}

func calling(name string) func([]*expr.Expr) (*expr.Expr, error) {
	return func(args []*expr.Expr) (*expr.Expr, error) { return expr.Call(name, args...) }
}

// forms are expressions of two operands.
var forms = map[string]func(a []*expr.Expr) (*expr.Expr, error){
	"$1 + $2": calling("+"), "$1 - $2": calling("-"), "$1 * $2": calling("*"), "$1 / $2": calling("/"),
	"$1 % $2": calling("%"), "$1 = $2": calling("="), "$1 < $2": calling("<"), "$1 || $2": calling("||"),
	"$1 ~~ $2": calling("~~"), "substr($1, $2)": calling("substr"),
	"coalesce($1, $2)":       func(a []*expr.Expr) (*expr.Expr, error) { return expr.Coalesce(a...) },
	"greatest($1, $2)":       func(a []*expr.Expr) (*expr.Expr, error) { return expr.Greatest(a...) },
	"nullif($1, $2)":         func(a []*expr.Expr) (*expr.Expr, error) { return expr.NullIf(a[0], a[1]) },
	"$1 IS DISTINCT FROM $2": func(a []*expr.Expr) (*expr.Expr, error) { return expr.Distinct(a[0], a[1]) },
	"$1 IN ($2, $1)":         func(a []*expr.Expr) (*expr.Expr, error) { return expr.In(a[0], a[1], a[0]) },
	"CASE WHEN true THEN $1 ELSE $2 END": func(a []*expr.Expr) (*expr.Expr, error) {
		return expr.Case(expr.Bool(true), a[0], a[1])
	},
}

// The same operands must give the same type, or the same refusal.
func TestResolutionAgreesWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	types := typesNamed(t, "unknown bool int2 int4 int8 float4 float8 numeric text varchar bpchar name date time timestamp timestamptz interval bytea jsonb _int4 timetz inet cidr bit")
	for form, build := range forms {
		for _, a := range types {
			for _, b := range types {
				query := strings.ReplaceAll(withArguments(form, []sql.Type{a, b}, func(int) string { return "NULL" }), `::"unknown"`, "")
				e, err := build([]*expr.Expr{expr.Null(a), expr.Null(b)})
				if got, want := typing(e, err), postgresTyping(t, conn, query); got != want {
					t.Errorf("%s: got %s, want %s", query, got, want)
				}
			}
		}
	}
}

func TestCastsExistWherePostgreSQLHasThem(t *testing.T) {
	conn := connect(t)
	for _, from := range sql.Types() {
		for _, to := range sql.Types() {
			if from.Array || to.Array || from.Category() == sql.PseudoCategory || to.Category() == sql.PseudoCategory || from.Is(sql.Unknown) || to.Is(sql.Unknown) {
				continue
			}
			query := fmt.Sprintf("NULL::%q::%q", from.Name(), to.Name())
			if got, want := typing(expr.Cast(expr.Null(from), to, function.Explicit)), postgresTyping(t, conn, query); got != want {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
		}
	}
	for _, s := range function.All() {
		if s.CastContext() == 0 || s.Result.Array { // vectors become arrays without an entry in pg_cast
			continue
		}
		var want string
		err := conn.QueryRow(t.Context(), "SELECT castcontext::text FROM pg_cast WHERE castsource = $1 AND casttarget = $2", s.Params[0].Type.OID(), s.Result.OID()).Scan(&want)
		if got := string(" iae"[s.CastContext()]); err != nil || got != want {
			t.Errorf("%s has context %s, want %s (%v)", s.ID, got, want, err)
		}
	}
}

func typing(e *expr.Expr, err error) string {
	if err != nil {
		return "error " + string(function.AsError(err).Code)
	}
	return e.Type.Base().String()
}

func postgresTyping(t *testing.T, conn *pgx.Conn, expression string) string {
	described, err := conn.PgConn().Prepare(t.Context(), "", "SELECT "+expression, nil)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "error " + failure.Code
	}
	if err != nil {
		t.Fatal(err)
	}
	typ, _ := sql.TypeByOID(described.Fields[0].DataTypeOID)
	return typ.String()
}

func TestSyntaxAgreesWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	for _, typ := range typesNamed(t, "bool int4 float8 numeric text bpchar interval") {
		for form, build := range forms {
			types := []sql.Type{typ, typ}
			if _, err := build(columnsOf(types)); err == nil && !strings.Contains(form, "~~") {
				compare(t, conn, trial{sql: form, types: types, build: build})
			}
		}
	}
}
