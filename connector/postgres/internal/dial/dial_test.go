package dial_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/tests/rig/database"
)

// TestMain sets the variables that libpq would read. No test may notice them.
func TestMain(m *testing.M) {
	for _, name := range []string{"PGSERVICE", "PGPASSWORD", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLNEGOTIATION", "PGTARGETSESSIONATTRS", "PGREQUIREAUTH", "PGOPTIONS"} {
		_ = os.Setenv(name, "from-the-environment")
	}
	_, err := dial.Config(connector.Env{}, with(nil))
	if err != nil {
		panic(err)
	}
	// The rig's own programs would read them too.
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "from-the-environment" {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// with returns the options that are required, and some more.
func with(more option.Set) option.Set {
	options := option.Set{"host": "127.0.0.1", "user": "postgres", "database": "postgres"}
	maps.Copy(options, more)
	return options
}

func TestValuesAreTakenAsTheyAre(t *testing.T) {
	const odd = `a' host=b \`
	config, err := dial.Config(connector.Env{}, option.Set{"hostname": "::1", "username": odd, "database.name": odd, "database": odd})
	must(t, err)
	if config.Host != "::1" || config.Port != 5432 || config.User != odd || config.Database != odd || config.Password != "" || config.RuntimeParams["options"] != "" {
		t.Errorf("the settings are %+v", config.Config)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for words, options := range map[string]option.Set{
		"different values": {"hostname": "127.0.0.2"},
		"is required":      {"user": ""},
		"one name":         {"host": "postgres://u:hunter2@127.0.0.1"},
		"65535":            {"port": "65536"},
		"zero byte":        {"password": "hunter2\x00"},
		"verify-full":      {"ssl.mode": "yes"},
		"needs ssl.ca":     {"ssl.mode": "verify-ca"},
		"no certificate":   {"ssl.mode": "verify-ca", "ssl.ca.pem": "text"},
		"both":             {"ssl.ca.pem": "text", "ssl.ca.location": "ca.pem"},
		"no folder":        {"ssl.mode": "verify-ca", "ssl.ca.location": "ca.pem"},
	} {
		_, err := dial.Config(connector.Env{}, with(options))
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", options, err, words)
		}
	}
}

// selfSigned returns a certificate for an address, and its key.
func selfSigned(t *testing.T, address string) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestModesOfTLS(t *testing.T) {
	pg := database.StartPostgres(t)
	files, err := os.OpenRoot(t.TempDir())
	must(t, err)
	defer files.Close()
	// want checks whether a connection is encrypted, or the code of its error.
	want := func(outcome string, options option.Set) {
		t.Helper()
		options["port"] = pg.Port
		config, err := dial.Config(connector.Env{Files: files}, with(options))
		must(t, err)
		var got string
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err == nil {
			must(t, conn.QueryRow(t.Context(), "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()").Scan(&got))
			must(t, conn.Close(t.Context()))
		} else {
			got = string(dial.Explain(err).Code)
		}
		if got != outcome {
			t.Errorf("ssl.mode = %q gave %s (%v), want %s", options["ssl.mode"], got, err, outcome)
		}
	}
	serve := func(address string) (certificate string) {
		certificate, key := selfSigned(t, address)
		pg.Stop()
		install := pg.Command("sh", "-c", fmt.Sprintf("umask 077; cd data; echo '%s' > server.crt; echo '%s' > server.key; echo ssl=on >> postgresql.conf", certificate, key))
		must(t, install.Run())
		pg.Start()
		return certificate
	}
	const refused = string(sql.ConnectionFailure)
	want("false", option.Set{})
	want(refused, option.Set{"ssl.mode": "required"})
	want("3D000", option.Set{"database": "absent"})

	misnamed := serve("127.0.0.9")
	want("true", option.Set{})
	want("true", option.Set{"ssl.mode": "require"})
	want("false", option.Set{"ssl.mode": "allow"})
	want("false", option.Set{"ssl.mode": "disabled"})
	want("true", option.Set{"ssl.mode": "verify-ca", "ssl.ca.pem": misnamed})
	want(refused, option.Set{"ssl.mode": "verify-full", "ssl.ca.pem": misnamed})

	must(t, files.WriteFile("ca.pem", []byte(serve("127.0.0.1")), 0o600))
	want("true", option.Set{"ssl.mode": "verify-full", "ssl.ca.location": "ca.pem"})
	want(refused, option.Set{"ssl.mode": "verify-full"})
	want(refused, option.Set{"ssl.mode": "verify-ca", "ssl.ca.pem": misnamed})
	want(refused, option.Set{"ssl.mode": "require", "ssl.ca.pem": misnamed})

	// Where only TLS is let in, the error is that of the attempt which got further.
	must(t, pg.Command("sh", "-c", "echo 'hostssl all all 127.0.0.1/32 trust' > data/pg_hba.conf").Run())
	pg.Stop()
	pg.Start()
	want("true", option.Set{"ssl.mode": "allow"})
	want("3D000", option.Set{"ssl.mode": "allow", "database": "absent"})
}
