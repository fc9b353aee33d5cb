package large

import (
	"flag"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

var synopsisRows = flag.Int("synopsis-rows", 100_000, "how many values the synopses sum up")

// skewed holds values that follow three laws, of an even spread u between 0 and 1: Zipf's, Pareto's, and one value for nine rows in ten.
const skewed = `
INSERT INTO skewed SELECT i, floor(power(1e9, u)), power(1 - u, -2) - 3, CASE WHEN u < 0.9 THEN 'hot' ELSE 'user ' || i END
FROM (SELECT i, (i * 0.6180339887498949::float8 - floor(i * 0.6180339887498949::float8)) AS u FROM generate_series(1, %d) i) s`

func TestSynopsesKeepTheirErrorOnSkewedData(t *testing.T) {
	t.Parallel()
	s := server.Start(t, engine.Options{Logger: slog.New(slog.DiscardHandler)})
	var approximate, exact []string
	var bounds []float64
	for _, column := range []string{"zipf", "pareto", "hot"} {
		approximate = append(approximate, "approx_count_distinct("+column+")")
		exact, bounds = append(exact, "count(DISTINCT "+column+")"), append(bounds, 0.05)
	}
	for _, column := range []string{"zipf", "pareto"} {
		for _, fraction := range []string{"0", "0.25", "0.5", "0.99", "0.99999", "1"} {
			within := " WITHIN GROUP (ORDER BY " + column + ")"
			approximate = append(approximate, "approx_percentile("+fraction+")"+within)
			exact, bounds = append(exact, "percentile_disc("+fraction+")"+within), append(bounds, 0.01)
		}
	}
	query := "SELECT concat_ws(' ', " + strings.Join(approximate, ", ") + ") AS estimates FROM skewed"
	s.Exec("CREATE TABLE skewed (id int PRIMARY KEY, zipf bigint, pareto float8, hot text)")
	s.Exec("CREATE MATERIALIZED VIEW synopses AS " + query)
	for _, change := range []string{fmt.Sprintf(skewed, *synopsisRows), "DELETE FROM skewed WHERE id % 4 = 0 OR id % 3 = 0"} {
		s.Exec(change)
		shown := s.Rows("SELECT * FROM synopses")
		expectRows(t, query, shown, s.Rows(query))
		for i, estimate := range strings.Fields(shown[0]) {
			want := number(t, s.Rows("SELECT " + exact[i] + " FROM skewed")[0])
			miss := math.Abs(number(t, estimate)/want - 1)
			t.Logf("%s is %s, which is %.2f%% from %g", approximate[i], estimate, 100*miss, want)
			if !(miss <= bounds[i]) {
				t.Errorf("that is more than %g%%", 100*bounds[i])
			}
		}
	}
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}
