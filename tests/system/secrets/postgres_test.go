package secrets_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestOneConnectionServesReplicationAndASink(t *testing.T) {
	pg := database.StartPostgres(t)
	const rules = "host all app 127.0.0.1/32 scram-sha-256\nhost all postgres 127.0.0.1/32 trust\n"
	must(t, os.WriteFile(filepath.Join(pg.Dir, "data", "pg_hba.conf"), []byte(rules), 0o600))
	pg.Stop()
	pg.Start()
	conn := pg.Connect(t, "postgres")
	upstream := func(statements string) []string {
		t.Helper()
		rows, err := server.Query(t.Context(), conn, statements)
		must(t, err)
		return rows
	}
	upstream("CREATE USER app SUPERUSER PASSWORD 'hush-first'; CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1)")

	s := start(t, engine.Options{})
	s.Exec(`CREATE SECRET pw AS 'hush-first';
		CREATE CONNECTION shop WITH (type = 'postgres-cdc', hostname = '127.0.0.1', port = ` + pg.Port + `, username = 'app',
			password = SECRET pw, database.name = 'postgres');
		CREATE SOURCE shop WITH (connector = 'postgres-cdc', connection = shop);
		CREATE TABLE t (*) FROM shop TABLE 'public.t';
		CREATE SINK back FROM t WITH (connector = 'postgres', connection = shop, table = 'copy', type = 'upsert', primary_key = 'n');
		FLUSH`)
	s.fails("ALTER CONNECTION shop SET (database.name = 'template1')", "0A000", "database.name")

	s.Exec("ALTER SECRET pw AS 'hush-second'")
	s.awaitFault("shop", "password authentication failed")
	upstream("INSERT INTO t VALUES (2); ALTER USER app PASSWORD 'hush-third'")
	s.Exec("ALTER SECRET pw AS 'hush-third'; FLUSH")
	if got := upstream("SELECT string_agg(n::text, ' ' ORDER BY n) FROM copy"); got[0] != "1 2" {
		t.Errorf("the sink's table has %q", got)
	}

	// The slot is dropped with the password of a secret that the same statement drops.
	s.Exec("DROP SECRET pw CASCADE")
	if slots := upstream("SELECT slot_name FROM pg_replication_slots"); len(slots) > 0 {
		t.Errorf("the slots %q are left", slots)
	}
	must(t, s.Stop())
	wantNoSecretIn(t, s.Options.Dir)
}
