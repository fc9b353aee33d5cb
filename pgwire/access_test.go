package pgwire_test

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// login returns the current user, or the SQLSTATE of the refusal.
func login(t *testing.T, s *server.Server, parameters string) string {
	t.Helper()
	host, port, _ := net.SplitHostPort(s.Addr)
	conn, err := pgx.Connect(t.Context(), "sslmode=disable dbname=dev host="+host+" port="+port+" "+parameters)
	if err != nil {
		return server.Code(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	rows, err := server.Query(t.Context(), conn, "SELECT current_user || current_setting('application_name')")
	if err != nil {
		t.Fatal(err)
	}
	return rows[0]
}

func checkLogins(t *testing.T, s *server.Server, want map[string]string) {
	t.Helper()
	for parameters, outcome := range want {
		if got := login(t, s, parameters); got != outcome {
			t.Errorf("%s: got %q, want %q", parameters, got, outcome)
		}
	}
}

func TestPasswords(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE USER ann PASSWORD 'pässword'; CREATE USER bob; CREATE ROLE staff PASSWORD 'x'")
	checkLogins(t, s, map[string]string{
		"user=anyone dbname=anything": "root", "user=bob": "bob", "user=ann password=pässword": "ann",
		"user=ann password=wrong": "28P01", "user=staff password=x": "28000",
		`user=bob options='-c application_name=a\\ b'`: "boba b", "user=bob options=--role=root": "42501", "user=bob nosuch=1": "42704",
	})
	s.Options.Password = "top"
	s.Restart()
	checkLogins(t, s, map[string]string{
		"user=root password=top": "root", "user=root password=wrong": "28P01", "user=anyone password=top": "28P01",
		"user=bob password=none": "28P01", "user=ann password=pässword": "ann", "user=root password=top dbname=other": "3D000",
	})
	s.Exec("ALTER ROLE bob PASSWORD 'hunter2'")
	observed, err := server.Query(t.Context(), s.Connect(), "SELECT query FROM pg_stat_activity WHERE query LIKE 'ALTER%'")
	if want := []string{"ALTER ROLE bob PASSWORD '********'"}; !slices.Equal(observed, want) {
		t.Errorf("others see %q (%v), want %q", observed, err, want)
	}
}

func TestSystemUserIsSetOnlyByAPassword(t *testing.T) {
	for password, want := range map[string]string{"": "trusted", "top": "scram-sha-256:root"} {
		s := server.Start(t, engine.Options{Password: password})
		if got := s.Rows("SELECT coalesce(system_user, 'trusted')"); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTLS(t *testing.T) {
	lender := httptest.NewUnstartedServer(nil)
	lender.StartTLS()
	lender.Close()
	s := server.Start(t, engine.Options{Password: "top"})
	s.Wire.TLS = &tls.Config{Certificates: lender.TLS.Certificates, MinVersion: tls.VersionTLS12}
	s.Restart()
	checkLogins(t, s, map[string]string{
		"user=root password=top sslmode=require":                       "root",
		"user=root password=top sslmode=require sslnegotiation=direct": "root",
	})

	unnamed, err := (&tls.Dialer{Config: lender.Client().Transport.(*http.Transport).TLSClientConfig}).DialContext(t.Context(), "tcp", s.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer unnamed.Close()
	if _, err := unnamed.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("direct TLS that names no protocol: got %v, want the connection's end", err)
	}
}

func TestOnlyReplicationIsRefused(t *testing.T) {
	checkLogins(t, server.Start(t, engine.Options{}), map[string]string{
		"user=root replication=false": "root", "user=root replication=0": "root", "user=root replication=OFF": "root", "user=root replication=no": "root",
		"user=root replication=true": "0A000", "user=root replication=database": "0A000", "user=root replication=maybe": "22023",
	})
}

func dial(t *testing.T, s *server.Server) (net.Conn, *pgproto3.Frontend) {
	t.Helper()
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return socket, pgproto3.NewFrontend(socket, socket)
}

func startup(version uint32) *pgproto3.StartupMessage {
	return &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "root"}}
}

func TestProtocolVersions(t *testing.T) {
	s := server.Start(t, engine.Options{})
	for version, want := range map[uint32]string{
		3 << 16: "AuthenticationOk", 3<<16 | 9999: "NegotiateProtocolVersion, AuthenticationOk", 2 << 16: "error 0A000, closed",
	} {
		_, frontend := dial(t, s)
		if got := exchange(t, frontend, startup(version)); !strings.HasPrefix(got, want) {
			t.Errorf("version %x: got %q, want it to start with %q", version, got, want)
		}
	}
}

// farewell returns what the server says last to a client that sends nothing more.
func farewell(frontend *pgproto3.Frontend) string {
	m, err := frontend.Receive()
	if err != nil {
		return err.Error()
	}
	return brief(m)
}

func TestLimitsEndAConnectionClearly(t *testing.T) {
	s := server.Start(t, engine.Options{MaxSessions: 4})
	session := func(statement string) (net.Conn, *pgproto3.Frontend) {
		socket, frontend := dial(t, s)
		exchange(t, frontend, startup(3<<16), query(statement))
		return socket, frontend
	}
	socket, huge := session("")
	_, idle := session("SET idle_in_transaction_session_timeout = 1; SET application_name = 'idle'")
	_, ended := session("SET application_name = 'ended'")
	if got := login(t, s, "user=root"); got != "53300" {
		t.Errorf("one connection too many: got %q", got)
	}
	if _, err := socket.Write(binary.BigEndian.AppendUint32([]byte{'Q'}, 1<<30)); err != nil {
		t.Fatal(err)
	}
	exchange(t, idle, query("BEGIN"))
	s.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'ended'")
	for frontend, want := range map[*pgproto3.Frontend]string{huge: "error 54000", idle: "error 25P03", ended: "error 57P01"} {
		if got := farewell(frontend); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	s.Wire.LoginTimeout = time.Second
	s.Restart()
	if _, silent := dial(t, s); farewell(silent) != "error 57014" {
		t.Error("a client that never logs in was not told of the timeout")
	}
}

func TestASubscriberThatHangsUpIsNoticed(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (a int)")
	socket, frontend := dial(t, s)
	exchange(t, frontend, startup(3<<16))
	frontend.Send(query("SUBSCRIBE t"))
	if err := frontend.Flush(); err != nil || !strings.HasPrefix(farewell(frontend), "columns") {
		t.Fatalf("the subscription did not start: %v", err)
	}
	_ = socket.Close()
	for s.Rows("SELECT count(*) FROM pg_stat_activity")[0] != "1" {
		runtime.Gosched()
	}
}

// FuzzMessages sends any bytes after a login, and then requires that the server still answers.
func FuzzMessages(f *testing.F) {
	for _, x := range exchanges {
		var data []byte
		for _, m := range x.send {
			data, _ = m.Encode(data)
		}
		f.Add(data)
	}
	f.Add([]byte("Q\x00\x00\x00\x16COPY f FROM STDIN\x00d\x00\x00\x00\x061\nc\x00\x00\x00\x04"))
	s := server.Start(f, engine.Options{})
	s.Exec("CREATE TABLE f (a int)")
	f.Fuzz(func(t *testing.T, data []byte) {
		socket, frontend := dial(t, s)
		exchange(t, frontend, startup(3<<16))
		_, _ = socket.Write(data) // the server may hang up first
		_ = socket.(*net.TCPConn).CloseWrite()
		for m, err := frontend.Receive(); err == nil; m, err = frontend.Receive() {
			if e, ok := m.(*pgproto3.ErrorResponse); ok && e.Code == "XX000" {
				t.Fatal(e.Message)
			}
		}
		if _, err := server.Query(t.Context(), s.Conn, "SELECT 1"); err != nil {
			t.Fatal(err)
		}
	})
}
