package large

import (
	"flag"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

var synopsisRows = flag.Int("synopsis-rows", 100_000, "how many values the synopses sum up")

// skewed holds values that follow three laws, of an even spread u between 0 and 1: Zipf's, Pareto's, and one value for nine rows in ten.
const skewed = `
INSERT INTO skewed SELECT i, floor(power(1e9, u)), power(1 - u, -2) - 3, CASE WHEN u < 0.9 THEN -1 ELSE i END
FROM (SELECT i, (i * 0.6180339887498949::float8 - floor(i * 0.6180339887498949::float8)) AS u FROM generate_series(1, %d) i) s`

var (
	skewedColumns = []string{"zipf", "pareto", "hot"}
	fractions     = []float64{0, 0.25, 0.5, 0.99, 0.99999, 1}
)

func TestSynopsesKeepTheirErrorOnSkewedData(t *testing.T) {
	t.Parallel()
	s := server.Start(t, engine.Options{Logger: slog.New(slog.DiscardHandler)})
	s.Exec("CREATE TABLE skewed (id int PRIMARY KEY, zipf bigint, pareto float8, hot text)")
	for _, column := range skewedColumns {
		s.Exec("CREATE MATERIALIZED VIEW " + column + " AS " + synopsesOf(column))
	}
	for _, change := range []string{fmt.Sprintf(skewed, *synopsisRows), "DELETE FROM skewed WHERE id % 4 = 0 OR id % 3 = 0"} {
		s.Exec(change)
		for _, column := range skewedColumns {
			expectRows(t, column, s.Rows("TABLE "+column), s.Rows(synopsesOf(column)))
			estimates := numbers(t, s, "SELECT unnest(estimates) FROM "+column)
			values := numbers(t, s, "SELECT "+column+"::float8 FROM skewed")
			slices.Sort(values)
			for i, fraction := range fractions {
				rank := max(int(math.Ceil(fraction*float64(len(values)))), 1)
				expectNear(t, fmt.Sprint("the percentile ", fraction, " of ", column), estimates[1+i], values[rank-1], 0.01)
			}
			expectNear(t, "the distinct count of "+column, estimates[0], float64(len(slices.Compact(values))), 0.05)
		}
	}
}

// synopsesOf returns a query of one array, with a column's distinct count and then its percentiles.
func synopsesOf(column string) string {
	calls := []string{"approx_count_distinct(" + column + ")"}
	for _, fraction := range fractions {
		calls = append(calls, fmt.Sprintf("approx_percentile(%g) WITHIN GROUP (ORDER BY %s::float8)", fraction, column))
	}
	return "SELECT ARRAY[" + strings.Join(calls, ", ") + "] AS estimates FROM skewed"
}

func numbers(t *testing.T, s *server.Server, query string) []float64 {
	t.Helper()
	rows, _ := s.Conn.Query(t.Context(), query) // CollectRows returns the error.
	all, err := pgx.CollectRows(rows, pgx.RowTo[float64])
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func expectNear(t *testing.T, what string, got, want, bound float64) {
	t.Helper()
	miss := math.Abs(got/want - 1)
	t.Logf("%s is %g, which is %.2f%% from %g", what, got, 100*miss, want)
	if !(miss <= bound) {
		t.Errorf("that is more than %g%%", 100*bound)
	}
}
