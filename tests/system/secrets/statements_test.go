package secrets_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/engine"
)

func TestRunningConnectorsFollowTheirSecretAndConnection(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.produce(1)
	s.wantCopied("1")

	s.Exec("ALTER SECRET pw AS 'hush-wrong'")
	s.awaitFault("input", `"ann"`)
	s.awaitFault("relay", `"ann"`)
	s.produce(2)
	s.Exec("ALTER SECRET pw AS '" + annPassword + "'")
	s.wantCopied("1", "2")

	s.fails("ALTER CONNECTION prod SET (properties.sasl.username = 'bob')", "28P01", "table input")
	s.Exec("CREATE SECRET other AS '" + bobPassword + "'; ALTER SECRET other RENAME TO bobs")
	s.produce(3)
	s.Exec("ALTER CONNECTION prod SET (properties.sasl.username = 'bob', properties.sasl.password = SECRET bobs); DROP SECRET pw")
	s.produce(4)
	s.wantCopied("1", "2", "3", "4")

	s.Restart()
	s.Exec("ALTER SECRET bobs AS 'hush-wrong'")
	s.awaitFault("input", `"bob"`)
}

func TestAnObjectMovesToAConnection(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.Exec("ALTER TABLE output SET (connection = prod)")
	s.fails("ALTER TABLE output SET (properties.sasl.username = 'bob')", "22023", `also given by connection "prod"`)
	s.fails("ALTER TABLE output RESET (properties.sasl.username)", "22023", "comes from a connection")
	s.fails("ALTER TABLE output RESET (connection)", "22023", "properties.bootstrap.server")
	s.Exec("ALTER TABLE output SET (properties.client.id = 'own')")
	s.fails("ALTER CONNECTION prod SET (properties.client.id = 'shared')", "22023", "table output")
	s.produce(1)
	s.wantCopied("1")
	s.Exec("ALTER SECRET pw AS 'hush-wrong'")
	s.awaitFault("output", `"ann"`)
}

func TestDependenciesAndNames(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.Exec(`CREATE TABLE pw (n int); CREATE SECRET prod AS 'hush-x'; CREATE SECRET IF NOT EXISTS pw AS 'hush-y';
		CREATE CONNECTION IF NOT EXISTS prod WITH (type = 's3'); DROP SECRET IF EXISTS nothing; ALTER CONNECTION IF EXISTS nothing SET (a = 1);
		COMMENT ON CONNECTION prod IS 'live'; CREATE SCHEMA vault; ALTER SECRET pw SET SCHEMA vault; GRANT ALL ON ALL TABLES IN SCHEMA vault TO PUBLIC`)
	s.want("SHOW SECRETS", "prod")
	s.want("SHOW SECRETS FROM vault", "pw")
	s.want("SHOW CONNECTIONS", "prod")
	s.want("SHOW CREATE SECRET prod", "public.prod|CREATE SECRET prod AS :'prod_value'")
	s.want("SELECT count(*) FROM pg_class WHERE relname IN ('prod', 'pw')", "1")
	s.fails("CREATE SECRET prod AS 'hush-z'", "42710", "already exists")
	s.fails("TABLE prod", "42P01", "")
	s.fails("DROP CONNECTION input", "42704", "")
	s.fails("DROP SECRET vault.pw", "2BP01", "connection prod depends on secret pw")
	s.fails("DROP CONNECTION prod", "2BP01", "sink relay depends on connection prod")
	s.fails("DROP SCHEMA vault", "2BP01", "secret pw")
	s.Exec("DROP SCHEMA vault CASCADE")
	s.want("SHOW CONNECTIONS")
	s.want("SHOW SINKS")
	s.want("SHOW TABLES", "output", "pw")
}

func TestWhatIsRefused(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.Exec("CREATE CONNECTION registry WITH (type = 'schema_registry'); CREATE CONNECTION lake WITH (type = 's3')")
	source := func(options string) string { return "CREATE SOURCE s (n int) WITH (" + options + ")" + asJSON }
	const kafka, shown = "connector = 'kafka', topic = 'in', ", "cannot come from a secret"
	for _, c := range [][3]string{
		{source("connector = 'kafka', connection = prod, topic = SECRET pw"), "22023", shown},
		{source("connector = SECRET pw"), "22023", shown},
		{source(kafka+"connection = prod") + " (schema.registry = SECRET pw)", "22023", shown},
		{source(kafka + "connection = SECRET pw"), "22023", shown},
		{"CREATE TABLE t (n int) WITH (fillfactor = SECRET pw)", "22023", shown},
		{"ALTER CONNECTION prod SET (properties.sasl.username = SECRET pw)", "22023", shown},
		{"ALTER TABLE output SET (properties.group.id = SECRET pw)", "22023", shown},
		{source(kafka + s.login("ann", "SECRET nothing")), "42704", `secret "nothing"`},
		{source(kafka + "connection = nothing"), "42704", `connection "nothing"`},
		{source(kafka + "connection = lake"), "42809", "needs 'kafka'"},
		{source(kafka + "connection = registry"), "42809", "after ENCODE"},
		{source(kafka + "connection = prod, properties.bootstrap.servers = '" + s.broker + "'"), "22023", "also given"},
		{source("connector = 'file', path = 'x', connection = prod"), "0A000", `connector "file"`},
		{"CREATE CONNECTION c WITH (properties.client.id = 'x')", "22023", `"type" is required`},
		{"CREATE CONNECTION c WITH (type = 'pigeon')", "0A000", "schema_registry"},
		{"CREATE CONNECTION c WITH (type = 'kafka', topic = 'in')", "22023", `unknown option "topic"`},
		{"ALTER CONNECTION prod SET (type = 's3')", "0A000", "type"},
		{"ALTER CONNECTION prod PAUSE", "42809", ""},
		{"CREATE SECRET x WITH (backend = 'hashicorp_vault') AS 'hush-x'", "0A000", "backend"},
		{"GRANT USAGE ON SECRET pw TO PUBLIC", "0A000", "superuser"},
	} {
		s.fails(c[0], c[1], c[2])
	}
}

func TestAnOwnerMayRotateButNotRedirect(t *testing.T) {
	s := start(t, engine.Options{})
	s.definePipeline()
	s.Exec("CREATE ROLE ops; GRANT CREATE ON SCHEMA public TO ops; SET ROLE ops")
	s.want("SHOW SECRETS")
	for _, statement := range []string{
		"CREATE SECRET x AS 'hush-x'", "CREATE CONNECTION c WITH (type = 'kafka')", "ALTER SECRET pw AS 'hush-x'", "DROP SECRET pw CASCADE",
		"SHOW CREATE CONNECTION prod", "CREATE SOURCE s (n int) WITH (connector = 'kafka', topic = 'in', connection = prod)" + asJSON,
	} {
		s.fails(statement, "42501", "")
	}
	s.Exec("RESET ROLE; ALTER SECRET pw OWNER TO ops; ALTER CONNECTION prod OWNER TO ops")
	s.fails("DROP ROLE ops", "2BP01", "owner of secret pw")
	s.Exec("SET ROLE ops; ALTER SECRET pw AS 'hush-rotated'")
	s.fails("ALTER CONNECTION prod SET (properties.bootstrap.server = '"+s.broker+"')", "42501", "superuser")
	s.Exec("RESET ROLE")
	s.awaitFault("input", `"ann"`)
}

func TestAConnectionCannotMoveAPositionToAnotherBucket(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
	}))
	t.Cleanup(store.Close)
	s := start(t, engine.Options{})
	connection := func(name string) string {
		return fmt.Sprintf(`CREATE CONNECTION %s WITH (type = 's3', s3.bucket_name = '%[1]s', s3.endpoint_url = '%s',
			s3.region_name = 'us-east-1', s3.credentials.access = 'access', s3.credentials.secret = SECRET key);`, name, store.URL)
	}
	s.Exec("CREATE SECRET key AS 'hush-key';" + connection("first") + connection("second") +
		"CREATE SOURCE s (n int) WITH (connector = 's3', connection = first, match_pattern = '*.json')" + asJSON)
	s.fails("ALTER CONNECTION first SET (s3.bucket_name = 'second')", "0A000", "s3.bucket_name")
	s.fails("ALTER CONNECTION first RESET (s3.bucket_name)", "0A000", "s3.bucket_name")
	s.fails("ALTER SOURCE s SET (connection = second)", "0A000", "s3.bucket_name")
	s.Exec("ALTER CONNECTION second SET (s3.bucket_name = 'first'); ALTER SOURCE s SET (connection = second); DROP CONNECTION first")
}

func TestARegistryIsSentItsPassword(t *testing.T) {
	var sent atomic.Value
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		sent.Store(password)
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"error_code": 40401, "message": "Subject not found"}`)
	}))
	t.Cleanup(registry.Close)
	s := start(t, engine.Options{})
	s.Exec(`CREATE SECRET pw AS 'hush-registry';
		CREATE CONNECTION r WITH (type = 'schema_registry', schema.registry = '` + registry.URL + `', schema.registry.username = 'u', schema.registry.password = SECRET pw)`)
	for i, c := range [][2]string{
		{"connection = r", "hush-registry"},
		{"schema.registry = '" + strings.Replace(registry.URL, "://", "://u:hush-url@", 1) + "'", "hush-url"},
		{"schema.registry = '" + registry.URL + "', schema.registry.username = 'u', schema.registry.password = SECRET pw", "hush-registry"},
	} {
		s.Exec(fmt.Sprintf("CREATE SOURCE s%d (n int) WITH (connector = 'kafka', topic = 'in', %s) FORMAT PLAIN ENCODE AVRO (%s)",
			i, s.login("ann", "'"+annPassword+"'"), c[0]))
		if sent.Load() != c[1] {
			t.Errorf("with %s the registry was sent %q", c[0], sent.Load())
		}
	}
	s.fails("DROP SECRET pw", "2BP01", "source s2 depends on secret pw")
	must(t, s.Stop())
	wantNoSecretIn(t, s.Options.Dir)
}
