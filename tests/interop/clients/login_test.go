package clients_test

import (
	"crypto/tls"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// libpq and pgx normalize some of these differently.
func TestAnyPasswordLogsIn(t *testing.T) {
	installed(t)
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE USER ann")
	url := "postgres://ann@" + s.Addr + "/dev?sslmode=disable"
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	for _, password := range []string{
		"nº1", "café™", "cafe\u0301", "ﬁ\u00a0Ⅸ", "Ｐａｓｓ", "a\u200bb", "a\u00adb\u1806", "\u00ad", "º\t", "º😀", "º\u0340", "אº", "א™ב", "\u1100\u1161",
	} {
		s.Exec(fmt.Sprintf("ALTER ROLE ann PASSWORD '%s'", password))
		run(t, command(t, "psql", "--no-psqlrc", "--no-password", "--command", "SELECT", url), "PGPASSWORD="+password)
		config.Password = password
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err != nil {
			t.Fatalf("pgx with %+q: %v", password, err)
		}
		_ = conn.Close(t.Context())
	}
}

func TestPsqlStartsTLSEitherWay(t *testing.T) {
	installed(t)
	lender := httptest.NewUnstartedServer(nil)
	lender.StartTLS()
	lender.Close()
	s := server.Start(t, engine.Options{})
	s.Wire.TLS = &tls.Config{Certificates: lender.TLS.Certificates, MinVersion: tls.VersionTLS12}
	s.Restart()
	for _, negotiation := range []string{"postgres", "direct"} {
		url := "postgres://root@" + s.Addr + "/dev?sslmode=require&replication=false&sslnegotiation=" + negotiation
		if got := psql(t, url, `\conninfo`); !strings.Contains(got, "ALPN: postgresql") {
			t.Errorf("sslnegotiation=%s: %s", negotiation, got)
		}
	}
}

func TestPsqlFailsWhenItsStatementIsCutOff(t *testing.T) {
	installed(t)
	s := start(t)
	cmd := command(t, "psql", "--no-psqlrc", "--command", "SELECT pg_sleep(600)", s.URL())
	var said strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "PGAPPNAME=sleeper"), &said
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for sleeping := false; !sleeping; {
		sleeping = len(s.Rows("SELECT FROM pg_stat_activity WHERE application_name = 'sleeper' AND state = 'active'")) > 0
	}
	s.Restart()
	if err := cmd.Wait(); err == nil || !strings.Contains(said.String(), "FATAL") {
		t.Errorf("psql ended with %v, and said %q", err, said.String())
	}
}
