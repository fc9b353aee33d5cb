package clients_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Superset pins an older SQLAlchemy than the other clients, and so has a Python of its own.
func TestSuperset(t *testing.T) {
	folder := os.Getenv("WEIR_SUPERSET")
	if folder == "" {
		t.Skip("Superset takes minutes to install: see docs/clients.md, and set WEIR_SUPERSET")
	}
	cmd := command(t, filepath.Join(folder, "bin", "python"), "-B", "-m", "unittest", "test_superset")
	cmd.Dir = "python"
	run(t, cmd, "WEIR_URL="+start(t).URL(), "SUPERSET_HOME="+t.TempDir())
}

// These have the constructs of the queries that Grafana's PostgreSQL data
// source sends: for its version check, its pickers and its time macros.
func TestGrafanaQueries(t *testing.T) {
	const onPath = `quote_ident(table_schema) IN (
		SELECT CASE trim(path[n]) WHEN '"$user"' THEN user ELSE trim(path[n]) END
		FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
				array_upper(string_to_array(current_setting('search_path'), ','), 1)) n,
			string_to_array(current_setting('search_path'), ',') path)`
	columnsOf := func(name string) string {
		return strings.ReplaceAll(`SELECT quote_ident(column_name), data_type FROM information_schema.columns
			WHERE CASE array_length(parse_ident(NAME), 1)
				WHEN 2 THEN quote_ident(table_schema) = (parse_ident(NAME))[1] AND quote_ident(table_name) = (parse_ident(NAME))[2]
				ELSE quote_ident(table_name) = NAME AND `+onPath+` END ORDER BY ordinal_position`, "NAME", "'"+name+"'")
	}
	s := start(t)
	s.Exec(`CREATE SCHEMA other; CREATE TABLE other.readings (at timestamptz, "Value" float8);
		INSERT INTO other.readings VALUES ('2025-03-01 09:00:10Z', 1), ('2025-03-01 09:04:59Z', 2), ('2025-03-01 09:05Z', 4)`)
	for query, want := range map[string]string{
		`SELECT current_setting('server_version_num')::int / 10000`:         "17",
		`SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'`: "",
		`SELECT CASE WHEN ` + onPath + ` THEN quote_ident(table_name) ELSE table_schema || '.' || table_name END
			FROM information_schema.tables WHERE table_schema NOT IN ('information_schema', 'pg_catalog', 'weir')
			ORDER BY CASE WHEN ` + onPath + ` THEN 0 ELSE 1 END, 1`: "everything large orders totals other.readings",
		`SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN ('information_schema', 'pg_catalog') ORDER BY 1`: "other public weir",
		`SELECT quote_ident(table_name) FROM information_schema.tables WHERE quote_ident(table_schema) = 'other'`:                      "readings",
		`SELECT floor(extract(epoch FROM at) / 0.5) * 0.5, floor(("Value") / 2) * 2 FROM other.readings
			WHERE at BETWEEN '2025-03-01T09:04:59.000000001Z' AND '2025-03-01T09:04:59.999Z'`: "1740819899.0|2",
		columnsOf("totals"):         "customer|text total|bigint",
		columnsOf("other.readings"): `at|timestamp with time zone "Value"|double precision`,
		`SELECT floor(extract(epoch FROM at) / 300) * 300 AS "time", avg("Value") FROM other.readings
			WHERE at BETWEEN '2025-03-01T09:00:00.123Z' AND '2025-03-01T10:00:00Z' GROUP BY 1 ORDER BY 1`: "1740819600|1.5 1740819900|4",
	} {
		if got := strings.Join(s.Rows(query), " "); got != want {
			t.Errorf("%s\ngot %s, want %s", query, got, want)
		}
	}
}
