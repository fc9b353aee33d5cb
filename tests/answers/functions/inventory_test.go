package functions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/inventory"
)

// Each query in testdata/inventory gives the lines of one of the lists of package inventory.
func TestInventoryIsThatOfPostgreSQL(t *testing.T) {
	conn := connect(t)
	for _, name := range strings.Fields("functions relations settings tuning types") {
		query, err := os.ReadFile(filepath.Join("testdata", "inventory", name+".sql"))
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := conn.Query(t.Context(), string(query)) // CollectRows returns the error
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			t.Fatal(err)
		}
		path, want := "../../../sql/inventory/"+name+".txt", strings.Join(lines, "\n")+"\n"
		if *rewrite {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v); run: go test ./tests/answers/functions -run Inventory -rewrite", path, err)
		}
	}
}

// callAsTheBinderDoes tries Weir's own table, and then PostgreSQL's.
func callAsTheBinderDoes(name string) func([]*expr.Expr) (*expr.Expr, error) {
	return func(args []*expr.Expr) (*expr.Expr, error) {
		e, err := expr.Call(name, args...)
		if err != nil {
			return expr.CallOfPostgres(name, args, nil, err)
		}
		return e, nil
	}
}

// rowsBehindName is enough to tell one operator from another. The operators themselves have trials of their own.
const rowsBehindName = 40

// Whatever PostgreSQL resolves, Weir must resolve or refuse by name. What it resolves through the inventory must agree.
func TestEveryFunctionOfPostgreSQLAgreesOrIsRefused(t *testing.T) {
	conn := connect(t)
	compared := 0
	for _, f := range inventory.AllFunctions() {
		p, typed := function.PrototypeOf(f)
		if !typed || slices.ContainsFunc(p.Params, func(f function.Field) bool { return f.Type.Kind == sql.Enum }) {
			continue
		}
		for _, types := range instances(p) {
			_, notOwn := expr.Call(f.Name, columnsOf(types)...)
			e, err := callAsTheBinderDoes(f.Name)(columnsOf(types))
			switch {
			case err != nil && function.AsError(err).Code == sql.UndefinedFunction:
				t.Errorf("%s on %v: %v", f.Name, types, err)
			case err == nil && notOwn != nil && expr.Volatility(e) <= function.Zoned && hasEdges(types):
				call := fmt.Sprintf("%q(%s)", f.Name, strings.Join(placeholders(len(types)), ", "))
				if f.Role == inventory.Compare { // The magnitude is often that of the C library's memcmp.
					call = "sign(" + call + ")::int4"
				}
				tr := trial{name: e.Name(), sql: call, types: types, build: callAsTheBinderDoes(f.Name), rows: spread(sample(e.Name(), types))}
				compare(t, conn, tr)
				compared++
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d functions were found behind operators and casts", compared)
	}
}

func hasEdges(types []sql.Type) bool {
	return !slices.ContainsFunc(types, func(t sql.Type) bool { return edges[t.Name()] == nil })
}

// spread returns some of the rows, from all over them. The bits of a NaN are arbitrary, so it leaves those out.
func spread(rows [][]*string) (some [][]*string) {
	for i := 0; i < len(rows); i += 1 + len(rows)/rowsBehindName {
		if !strings.Contains(describe(rows[i]), "NaN") {
			some = append(some, rows[i])
		}
	}
	return some
}
