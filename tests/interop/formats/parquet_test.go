package formats_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/lake"
	"github.com/weirdb/weir/tests/rig/server"
)

// decimalsOf returns the types of the columns in the first file of a sink's folder.
func decimalsOf(t *testing.T, folder string) string {
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no files: %v", folder, err)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var types []string
	for _, element := range file.Metadata().Schema {
		if element.Precision.Valid {
			types = append(types, fmt.Sprintf("(%d,%d)", element.Precision.V, element.Scale.V))
		}
	}
	return strings.Join(types, " ")
}

const sales = `CREATE TABLE sales (shop int, amount numeric(10,2), rate numeric(4,3), units bigint, free numeric, at timestamp) APPEND ONLY;
	INSERT INTO sales VALUES (1, 1.00, 0.075, 1, 0.5, '2024-01-01'), (1, 0, 0.1, 2, 1, '2024-01-01'), (1, 0, 0.1, 2, 1, '2024-01-01');
	CREATE MATERIALIZED VIEW totals AS SELECT shop, sum(amount) AS total, avg(amount) AS mean, sum(units) AS units FROM sales GROUP BY shop;`

func TestParquetDecimalsHaveTheScaleThatTheQueryProves(t *testing.T) {
	files := t.TempDir()
	s := server.Start(t, engine.Options{Files: files})
	s.Exec(sales)
	s.Exec(`CREATE TABLE timed (amount numeric(10,2), rate numeric(4,3), at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
		INSERT INTO timed VALUES (1, 0.075, '2024-01-01'), (2, 0.1, '2024-01-02')`)
	for i, c := range [][2]string{
		{"amount, amount * rate AS a, amount + rate AS b, amount * units AS c, -amount AS d FROM sales", "(10,2) (38,5) (38,3) (38,2) (38,2)"},
		{"amount / 3 AS a, round(amount / 3, 4) AS b, floor(free) AS c, free, amount * (1 / 3.0) AS d FROM sales", "(38,18) (38,4) (38,0) (38,18) (38,18)"},
		{"CASE WHEN shop = 1 THEN amount ELSE 0.1234 END AS a, coalesce(rate, 0) AS b, greatest(amount, rate) AS c, ARRAY[amount, rate] AS d FROM sales", "(38,4) (38,3) (38,3) (38,3)"},
		{"extract(year FROM at) AS a, extract(epoch FROM at) AS b, (shop / 3.0::float8)::numeric AS c FROM sales", "(38,0) (38,6) (38,18)"},
		{"amount FROM sales UNION ALL SELECT rate FROM sales", "(38,3)"},
		{"total, mean, units, total * 1.1 AS taxed FROM changes(totals)", "(38,2) (38,18) (38,0) (38,3)"},
		{"a.amount + 0 AS a, b.r FROM sales a JOIN (SELECT shop, rate * rate AS r FROM sales) b USING (shop)", "(38,2) (38,6)"},
		{`m.* FROM (SELECT at, amount + 0 AS amount, rate FROM timed) t
			MATCH_RECOGNIZE (ORDER BY at MEASURES first(amount) AS a, sum(amount * rate) AS b, avg(rate) AS c PATTERN (x)) m`, "(38,2) (38,5) (38,18)"},
		{"lag(amount + 0, 1, 0.125) OVER w AS a, rank() OVER w * amount AS b, first_value(rate * rate) OVER w AS c FROM timed WINDOW w AS (ORDER BY at) EMIT ON WINDOW CLOSE",
			"(38,3) (38,2) (38,6)"},
	} {
		name := fmt.Sprint("out", i)
		s.Exec(fmt.Sprintf("CREATE SINK %s AS SELECT %s WITH (connector = 'file', path = '%[1]s') FORMAT PLAIN ENCODE PARQUET", name, c[0]))
		s.Exec("FLUSH")
		if got := decimalsOf(t, filepath.Join(files, name)); got != c[1] {
			t.Errorf("SELECT %s\nhas %s, want %s", c[0], got, c[1])
		}
	}
}

func TestDuckDBReadsSumsAndAveragesOfWindows(t *testing.T) {
	lake.Require(t)
	files := t.TempDir()
	s := server.Start(t, engine.Options{Files: files})
	s.Exec(`CREATE TABLE orders (amount numeric(10,2), at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
		CREATE MATERIALIZED VIEW revenue AS SELECT window_start, sum(amount) AS total, avg(amount) AS mean
			FROM tumble(orders, at, interval '5 minutes') GROUP BY window_start EMIT ON WINDOW CLOSE;
		CREATE SINK out FROM revenue WITH (connector = 'file', path = 'out') FORMAT PLAIN ENCODE PARQUET`)
	s.Exec("INSERT INTO orders VALUES (1, '2024-01-01'), (0, '2024-01-01'), (1, '2024-01-01'), (0, '2024-01-02')")
	s.Exec("FLUSH")
	got := lake.DuckDB.Read(t, filepath.Join(files, "out"))
	if !slices.Equal(got.Columns, []string{"window_start TIMESTAMP", "total DECIMAL(38,2)", "mean DECIMAL(38,18)"}) ||
		!slices.Equal(got.Rows, []string{"2024-01-01 00:00:00|2.00|0.666666666666666667"}) {
		t.Errorf("DuckDB read %q", got)
	}
}

func TestParquetSourceReadsWhatASinkWrote(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE t (id bigint, amount numeric(10,2), tags text[]) APPEND ONLY;
		CREATE SINK out FROM t WITH (connector = 'file', path = 'orders') FORMAT PLAIN ENCODE PARQUET`)
	s.Exec("INSERT INTO t VALUES (1, 150.25, '{a,NULL}'), (70000, 1, '{}'), (3, NULL, NULL)")
	s.Exec("FLUSH")
	if _, err := server.Query(t.Context(), s.Conn, "ALTER SINK out SET (numeric.scale = 2)"); server.Code(err) != "0A000" {
		t.Errorf("changing the files' schema gave %v", err)
	}
	s.Exec("CREATE SOURCE orders WITH (connector = 'file', path = 'orders') FORMAT PLAIN ENCODE PARQUET")
	s.Exec("CREATE MATERIALIZED VIEW taxed AS SELECT id, amount * 0.2 AS tax, tags FROM orders")
	s.Exec("CREATE TABLE narrow (id smallint, note text DEFAULT 'none') WITH (connector = 'file', path = 'orders') FORMAT PLAIN ENCODE PARQUET")
	s.Exec("FLUSH")
	for query, want := range map[string][]string{
		"SELECT * FROM taxed ORDER BY id":                                         {"1|30.050|{a,NULL}", "3|NULL|NULL", "70000|0.200|{}"},
		"SELECT * FROM narrow ORDER BY id":                                        {"1|none", "3|none"},
		`SELECT regexp_replace(error, '"orders/.*"', 'F') FROM weir.dead_letters`: {`column "id": the value 70000 is out of range for type smallint (file F, row 2)`},
	} {
		if got := s.Rows(query); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
}
