package catalog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var defaultPrivilegeSteps = []string{
	"CREATE SCHEMA a AUTHORIZATION MAKER; CREATE SCHEMA b AUTHORIZATION MAKER",
	"ALTER DEFAULT PRIVILEGES FOR ROLE MAKER GRANT SELECT ON TABLES TO READER, MAKER",
	"ALTER DEFAULT PRIVILEGES FOR ROLE MAKER IN SCHEMA a, b GRANT INSERT, UPDATE ON TABLES TO READER, PUBLIC",
	"ALTER DEFAULT PRIVILEGES IN SCHEMA a FOR USER MAKER, READER GRANT ALL ON SEQUENCES TO READER",
	"ALTER DEFAULT PRIVILEGES FOR ROLE MAKER GRANT USAGE ON SCHEMAS TO READER",
	"CREATE SCHEMA c AUTHORIZATION MAKER; CREATE SCHEMA d AUTHORIZATION READER",
	"SET ROLE MAKER",
	"CREATE TABLE a.t (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY); CREATE SEQUENCE a.s; CREATE SEQUENCE b.s",
	"CREATE VIEW c.v AS SELECT 1 AS n; CREATE MATERIALIZED VIEW b.m AS SELECT id FROM a.t; CREATE TABLE c.t AS TABLE a.t",
	// A schema's defaults only add to the role's, so this leaves SELECT.
	"ALTER DEFAULT PRIVILEGES IN SCHEMA b REVOKE SELECT, INSERT ON TABLES FROM READER",
	"CREATE TABLE b.later (n int)",
	"ALTER DEFAULT PRIVILEGES FOR ROLE READER GRANT SELECT ON TABLES TO MAKER",
	"ALTER DEFAULT PRIVILEGES IN SCHEMA a GRANT USAGE ON SCHEMAS TO READER",
	"ALTER DEFAULT PRIVILEGES GRANT USAGE ON TABLES TO READER",
	"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO nobody_at_all",
	"ALTER DEFAULT PRIVILEGES IN SCHEMA nowhere GRANT SELECT ON TABLES TO READER",
	"ALTER DEFAULT PRIVILEGES IN SCHEMA a IN SCHEMA b GRANT SELECT ON TABLES TO READER",
	"RESET ROLE",
	"ALTER SCHEMA b RENAME TO e",
	"SET ROLE MAKER; CREATE TABLE e.renamed (n int); RESET ROLE",
	"DROP SCHEMA a, c, d, e CASCADE",
	"DROP ROLE READER",
	"DROP ROLE MAKER",
	"ALTER DEFAULT PRIVILEGES FOR ROLE MAKER REVOKE ALL ON TABLES FROM READER",
}

// accessLists has a row for each item of each ACL. It leaves out the privileges that mean nothing in Weir.
const accessLists = `SELECT what, replace(item::text, 'arwdDxtm', 'arwdD') FROM (
	SELECT concat_ws(' ', defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype), defaclacl FROM pg_default_acl
	UNION ALL SELECT nspname, nspacl FROM pg_namespace WHERE length(nspname) = 1
	UNION ALL SELECT c.oid::regclass::text, relacl FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE length(nspname) = 1
) lists (what, acl), unnest(acl) item`

func TestDefaultPrivilegesAgreeWithPostgreSQL(t *testing.T) {
	roles := strings.NewReplacer("MAKER", postgres.Role(t), "READER", postgres.Role(t))
	oracle := postgres.Connect(t)
	s := server.Start(t, engine.Options{})
	s.Exec(roles.Replace("CREATE ROLE MAKER; CREATE ROLE READER"))
	outcome := func(conn *pgx.Conn, step string) []string {
		_, failure := server.Query(t.Context(), conn, roles.Replace(step))
		lists, err := server.Query(t.Context(), conn, accessLists)
		if err != nil {
			t.Fatal(err)
		}
		slices.Sort(lists)
		return append(lists, "SQLSTATE "+server.Code(failure))
	}
	for _, step := range defaultPrivilegeSteps {
		if got, want := outcome(s.Conn, step), outcome(oracle, step); !slices.Equal(got, want) {
			t.Fatalf("%s\nonly in Weir: %q\nonly in PostgreSQL: %q", step, without(got, want), without(want, got))
		}
	}
}
