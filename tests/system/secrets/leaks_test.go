package secrets_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// The site's own check of its transcript finds what these tests would leak.

func TestNoCatalogFileOrBackupHasASecret(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.Exec("ALTER TABLE output SET (properties.sasl.password '" + bobPassword + "'); ALTER SECRET pw AS '" + annPassword + "'")
	s.Exec("CREATE CONNECTION inline WITH (type = 'kafka', " + s.login("bob", "$$"+bobPassword+"$$") + ")")
	s.produce(1)
	s.wantCopied("1")
	relations := s.Rows(`SELECT 'TABLE ' || nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname <> 'public' AND relkind IN ('r', 'v')`)
	if len(relations) < 50 {
		t.Fatalf("the system's relations are only %q", relations)
	}
	for _, query := range append(relations, "SHOW CREATE ALL", "SHOW CREATE SECRET pw", "SHOW CREATE CONNECTION prod", "SHOW CREATE CONNECTION inline",
		"SHOW CREATE TABLE output", "SHOW CREATE SINK relay", "EXPLAIN SINK relay", "EXPLAIN (FLINK) TABLE input", "EXPLAIN (FLINK) TABLE output",
		"EXPLAIN CREATE SINK k FROM input WITH (connector = 'kafka', topic = 'out', "+s.login("ann", "'"+annPassword+"'")+")"+asJSON) {
		fmt.Fprintln(s.said, s.Rows(query))
	}
	s.Exec("BACKUP TO 'backup'")
	must(t, s.Stop())
	wantNoSecretIn(t, s.Options.Dir, s.Options.Files)
}

func TestOtherSessionsSeeNoSecret(t *testing.T) {
	s := start(t, engine.Options{})
	other := s.Connect()
	for _, statement := range []string{
		"CREATE SECRET pw AS 'hush-1'",
		"ALTER SECRET pw WITH (backend = 'meta') AS E'hush-\\'2'",
		"ALTER SECRET pw AS 'hush-" + strings.Repeat("long", 4000) + "'",
		"CREATE CONNECTION c WITH (type = 'kafka', properties.sasl.password = 'hush-3')",
		"ALTER CONNECTION c CONNECTOR WITH (properties.sasl.pasword = 'x', passwd = 'hush-4')",
		"ALTER TABLE nothing SET (password = 'hush-5'), SET (schema.registry = 'http://u:hush-6@127.0.0.1')",
		"CREATE MATERIALIZED VIEW v WITH (token = 'hush-7') AS SELECT 1",
	} {
		_, err := server.Query(t.Context(), other, statement)
		shown := s.Rows(fmt.Sprint("SELECT query FROM pg_stat_activity WHERE pid = ", other.PgConn().PID()))
		fmt.Fprintln(s.said, err, shown)
		if len(shown) != 1 || !strings.Contains(shown[0], "'********'") {
			t.Errorf("%.80s is shown as %q", statement, shown)
		}
	}
	_, err := s.Conn.PgConn().Prepare(t.Context(), "p", "ALTER SECRET pw AS 'hush-8'", nil)
	must(t, err)
	s.want("SELECT statement FROM pg_prepared_statements", "ALTER SECRET pw AS '********'")
}

func TestSyntaxErrorsRepeatNoSecret(t *testing.T) {
	s := start(t, engine.Options{})
	for _, statement := range []string{
		"CREATE SECRET pw 'hush-1'",
		"CREATE SECRET pw AS 'hush-2",
		`ALTER SECRET pw AS "hush-3"`,
		"ALTER SECRET pw = 'hush-4'",
		"CREATE SOURCE s (n int) WITH (password = 'it's hush-5')",
		"CREATE SOURCE s (n int) WITH (topic = 't, password = 'hush-6')",
		"CREATE CONNECTION c WITH (schema.registry 'a' 'http://u:hush-7@127.0.0.1')",
		"CREATE USER u PASSWORD NULL 'hush-8'",
	} {
		s.fails(statement, "42601", "")
	}
}
