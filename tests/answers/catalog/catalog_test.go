// Package catalog_test checks pg_catalog and information_schema as clients use them.
package catalog_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

// schema is valid in both systems. Its expressions are written as PostgreSQL prints them.
const schema = `
CREATE TABLE orders (
	id bigint PRIMARY KEY, code varchar(8) NOT NULL UNIQUE, amount numeric(10,2) DEFAULT 0, gone int,
	at timestamp(3), tags text[], doc jsonb, quantity int CONSTRAINT positive CHECK (quantity > 0));
ALTER TABLE orders DROP COLUMN gone;
CREATE INDEX by_time ON orders (at, amount);
CREATE TABLE "Users" (id serial, region char(2), number int GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (region, id));
CREATE TABLE log (line text, day date, span interval, ratio float8);
CREATE VIEW recent AS SELECT id, amount FROM orders;
CREATE MATERIALIZED VIEW totals AS SELECT code, sum(amount) AS total FROM orders GROUP BY code;
CREATE SCHEMA other;
CREATE TABLE other.orders (n smallint);
COMMENT ON TABLE orders IS 'What was bought';
COMMENT ON COLUMN orders.amount IS 'In euros';`

const ours = " IN (SELECT oid FROM pg_class WHERE relnamespace IN ('public'::regnamespace, 'other'::regnamespace))"

var queries = []string{
	"SELECT oid::regclass, relnamespace::regnamespace, relkind, relhasindex, relchecks, pg_table_is_visible(oid), obj_description(oid, 'pg_class') FROM pg_class WHERE oid" + ours,
	`SELECT attrelid::regclass, attname, attnum, format_type(atttypid, atttypmod), attlen, attnotnull, atthasdef, attidentity, attisdropped, attstorage, attcollation,
		col_description(attrelid, attnum) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relkind <> 'S' AND attnum > 0 AND attrelid` + ours,
	"SELECT adrelid::regclass, adnum, pg_get_expr(adbin, adrelid) FROM pg_attrdef",
	`SELECT indexrelid::regclass, indrelid::regclass, indisunique, indisprimary, indkey, indkey[0], indkey::int2[], 2 = ANY (indkey), indoption, indcollation,
		array_upper(indkey, 1), pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 1, true) FROM pg_index WHERE indrelid` + ours,
	"SELECT indexrelid::regclass, (information_schema._pg_expandarray(indkey)).n, (information_schema._pg_expandarray(indkey)).x FROM pg_index WHERE indrelid" + ours,
	"SELECT conname, contype, conkey, conindid::regclass, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid" + ours,
	"SELECT seqrelid::regclass, seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcycle FROM pg_sequence",
	`SELECT pg_get_serial_sequence('"Users"', 'id'), pg_get_serial_sequence('public.orders', 'id'), 'orders_pkey'::regclass, to_regclass('nothing'), ' Other . ORDERS'::regclass,
		'{orders,other.orders}'::regclass[], 0::regclass, 99::regclass, concat('log'::regclass), current_schemas(true), has_table_privilege('log', 'select, insert')`,
	`SELECT 'int'::regtype, 'character varying(3)[]'::regtype, 'pg_catalog.int8'::regtype::oid, 'timestamp(3) with time zone'::regtype, '"char"'::regtype, to_regtype('nothing'),
		pg_typeof(1.5)::text, format_type(1042, -1), format_type(1042, NULL), format_type(1700, 655366), format_type(7, 0)`,
	"SELECT has_column_privilege('log', 'line', 'select'), has_schema_privilege('other', 'usage'), pg_has_role(current_user, 'member'), pg_indexes_size('log')",
	"CREATE SEQUENCE tickets; CREATE TABLE queue (n int DEFAULT nextval('tickets')); ALTER SEQUENCE tickets RENAME TO stubs; INSERT INTO queue DEFAULT VALUES RETURNING n",
	"DROP SEQUENCE stubs", "DROP TABLE queue", "DROP SEQUENCE IF EXISTS stubs",
	"SELECT 'nothing'::regclass", "SELECT 'a b'::regclass", "SELECT 'nothing'::regtype", "SELECT has_table_privilege('log', 'fly')",
	`SELECT oid, typname, typlen, typtype, typcategory, typarray, typdelim, typcollation, typstorage, typinput, typoutput, typreceive, typsend FROM pg_type
		WHERE typname IN ('bool', 'int4', '_int4', 'numeric', 'varchar', 'timestamptz', 'jsonb', 'uuid', '_text', 'bytea', 'int2vector')`,
	"SELECT DISTINCT ev_class::regclass, refobjid::regclass FROM pg_rewrite r JOIN pg_depend d ON d.objid = r.oid WHERE deptype = 'n' AND refobjid <> ev_class AND ev_class" + ours,
	"SELECT schemaname, tablename, hasindexes FROM pg_tables WHERE schemaname IN ('public', 'other')",
	"SELECT schemaname, tablename, indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'",
	"SELECT viewname FROM pg_views WHERE schemaname = 'public' UNION ALL SELECT matviewname FROM pg_matviews",
	"SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN ('public', 'other') AND table_name <> 'totals'",
	`SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length, numeric_precision,
		numeric_precision_radix, numeric_scale, datetime_precision, udt_name, is_identity, identity_generation, identity_start, is_generated
		FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'totals'`,
	`SELECT constraint_name, constraint_type, column_name, ordinal_position FROM information_schema.table_constraints
		JOIN information_schema.key_column_usage USING (constraint_schema, constraint_name) WHERE constraint_schema = 'public'`,
	"SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), prokind FROM pg_proc WHERE proname IN ('split_part', 'ntile', 'bool_or')",
	`SELECT c.tableoid::regclass, relname[0], relname[40] = '', relname[64], i.tableoid FROM pg_class c LEFT JOIN pg_index i ON indexrelid = c.oid WHERE c.oid` + ours,
	"SELECT indexrelid::regclass, opcname FROM pg_index, unnest(indclass) class JOIN pg_opclass o ON o.oid = class WHERE indrelid" + ours,
	"SELECT objid::regclass, refobjid::regclass, refobjsubid, deptype FROM pg_depend JOIN pg_sequence ON seqrelid = objid WHERE refclassid = 'pg_class'::regclass",
	"SELECT castcontext FROM pg_cast WHERE (castsource, casttarget) IN ((23, 20), (20, 23), (23, 16))",
	"SET search_path = ''; SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef", "RESET search_path",
	"CREATE INDEX by_prefix ON log (line text_pattern_ops)",
	`SELECT 'trigger'::regtype::oid, 2277::regtype, '"any"'::regtype, format_type(2283, NULL)`,
	"SELECT proname, proargnames, proargtypes::regtype[] FROM pg_proc WHERE proname IN ('make_date', 'cardinality')",
	"SELECT relid::regclass, indexrelid::regclass, schemaname, relname, indexrelname FROM pg_stat_user_indexes",
	"SELECT word, catcode, catdesc FROM pg_get_keywords()",
}

func start(t *testing.T) *server.Server {
	s := server.Start(t, engine.Options{})
	s.Exec(schema)
	return s
}

func TestCatalogsAgreeWithPostgreSQL(t *testing.T) {
	oracle := postgres.Connect(t)
	if _, err := oracle.Exec(t.Context(), schema); err != nil {
		t.Fatal(err)
	}
	s := start(t)
	for _, query := range queries {
		got, gotErr := server.Query(t.Context(), s.Conn, query)
		want, wantErr := server.Query(t.Context(), oracle, query)
		if server.Code(gotErr) != server.Code(wantErr) {
			t.Errorf("%s\ngot %v, want %v", query, gotErr, wantErr)
		} else if extra, missing := without(got, want), without(want, got); len(extra)+len(missing) > 0 || len(got) != len(want) {
			t.Errorf("%s\nonly in Weir: %q\nonly in PostgreSQL: %q", query, extra, missing)
		}
	}
}

func without(rows, others []string) []string {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(others, row) })
}

func TestEveryRelationCanBeRead(t *testing.T) {
	s := start(t)
	s.Exec("CREATE SOURCE events (n int) WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON")
	relations := s.Rows("SELECT oid::regclass FROM pg_class WHERE relnamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)")
	for _, name := range relations {
		s.Exec("SELECT * FROM " + name)
	}
	got := s.Rows("SELECT table_name, table_type FROM information_schema.tables WHERE table_name IN ('events', 'totals', 'pg_class') ORDER BY 1")
	if want := []string{"events|FOREIGN", "pg_class|BASE TABLE", "totals|MATERIALIZED VIEW"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRoleSeesWhatItMayUse(t *testing.T) {
	s := start(t)
	s.Exec("INSERT INTO log VALUES ('secret'); CREATE ROLE reader; GRANT SELECT ON totals TO reader; SET ROLE reader")
	got := s.Rows(`SELECT table_name, has_table_privilege('totals', 'SELECT'), has_table_privilege('orders', 'SELECT'), has_table_privilege('root', 'orders', 'SELECT'),
		(SELECT reltuples FROM pg_class WHERE relname = 'log'), (SELECT relacl[2] FROM pg_class WHERE relname = 'totals')
		FROM information_schema.tables WHERE table_schema = 'public'`)
	if want := []string{"totals|t|f|t|-1|reader=r/root"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func psql(t *testing.T, url, command string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "psql", "-X", "-A", "-c", command, url).CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestPsqlDescribesAsInPostgreSQL(t *testing.T) {
	url := postgres.Database(t)
	if _, err := exec.LookPath("psql"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("psql is not installed")
	}
	psql(t, url, schema)
	s, owner := start(t), strings.TrimSpace(psql(t, url, "COPY (SELECT current_user) TO STDOUT"))
	for _, command := range []string{`\d`, `\dt`, `\dt other.*`, `\dm`, `\dv`, `\di`, `\df`, `\d orders`, `\d+ orders`, `\d "Users"`, `\d totals`, `\d recent`, `\d by_time`, `\d orders_pkey`, `\dT`, `\dx none`} {
		if got, want := psql(t, s.URL(), command), strings.ReplaceAll(psql(t, url, command), "|"+owner, "|root"); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", command, got, want)
		}
	}
	s.Exec("CREATE SOURCE events (n int) WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON")
	for command, want := range map[string]string{
		`\d+`: "What was bought", `\d+ totals`: "GROUP BY code;", `\d+ events`: "Server: file", `\dn+`: "other|root", `\du`: "Superuser", `\l`: "dev|root|UTF8",
		`\df split_part`: "text, text, integer", `\df+ lower`: "immutable", `\dp`: "orders", `\da bool_or`: "boolean", `\dTS int4`: "integer", `\di+`: "by_time",
	} {
		if got := psql(t, s.URL(), command); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s\nwant %q in it", command, got, want)
		}
	}
}

// The corpus holds what real clients sent. Each of its catalog queries must be answered.
func TestRecordedClientQueries(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("WEIR_CORPORA"), "client-statements.jsonl"))
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("no recorded client statements; set WEIR_CORPORA")
	}
	s, ran := start(t), 0
	for line := range bytes.Lines(data) {
		var recorded struct{ Client, SQL string }
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(recorded.SQL, "pg_") {
			continue
		}
		if ran++; strings.Contains(recorded.SQL, "$1") {
			err = runWithParameter(t, s, recorded.SQL)
		} else {
			_, err = server.Query(t.Context(), s.Conn, recorded.SQL)
		}
		if err != nil {
			t.Errorf("%s: %v\n%.300s", recorded.Client, err, recorded.SQL)
		}
	}
	t.Logf("%d catalog queries", ran)
}

// runWithParameter asks about the type bigint[], in whatever form the query takes it.
func runWithParameter(t *testing.T, s *server.Server, query string) error {
	value := "1016"
	if strings.Contains(query, "$1::oid[]") {
		value = "{1016}"
	} else if strings.Contains(query, "$1::text[]") {
		value = "{_int8}"
	}
	result := s.Conn.PgConn().ExecParams(t.Context(), query, [][]byte{[]byte(value)}, nil, nil, nil).Read()
	if result.Err == nil && len(result.Rows) == 0 {
		t.Errorf("no rows from %.300s", query)
	}
	return result.Err
}
