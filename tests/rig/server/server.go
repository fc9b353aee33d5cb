// Package server runs Weir inside a test, on a loopback port.
package server

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/pgwire"
)

// A Server is a running Weir. It stops when its test ends.
type Server struct {
	// Options and Wire may be changed between Stop and Restart.
	Options engine.Options
	Wire    pgwire.Options
	// OnNotice, unless nil, receives the notices of every connection.
	OnNotice func(*pgconn.Notice)
	// Engine, Addr and Conn are replaced by Restart.
	Engine *engine.Engine
	Addr   string
	Conn   *pgx.Conn

	t    testing.TB
	stop func() error
}

// Start runs a server and connects to it. An empty Dir or Files gets a temporary folder.
func Start(t testing.TB, options engine.Options) *Server {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	if options.Files == "" {
		options.Files = t.TempDir()
	}
	s := &Server{Options: options, t: t}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Errorf("stop server: %v", err)
		}
	})
	s.Restart()
	return s
}

// Restart stops the server, if it runs, and starts it again from Options.
// To simulate a crash, set Options.FS to a crash clone first.
func (s *Server) Restart() {
	s.t.Helper()
	if err := s.Stop(); err != nil {
		s.t.Fatalf("stop server: %v", err)
	}
	e, err := engine.Open(s.Options)
	if err != nil {
		s.t.Fatalf("open engine: %v", err)
	}
	l, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatalf("listen: %v", errors.Join(err, e.Close()))
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan struct{})
	go func() {
		defer close(served)
		pgwire.Serve(ctx, l, e, s.Wire)
	}()
	s.Engine, s.Addr = e, l.Addr().String()
	s.stop = func() error {
		cancel()
		<-served
		return e.Close()
	}
	s.Conn = s.Connect()
}

// Stop ends every connection and closes the engine. It does nothing to a stopped server.
func (s *Server) Stop() error {
	stop := s.stop
	if stop == nil {
		return nil
	}
	s.stop = nil
	if s.Conn != nil {
		_ = s.Conn.Close(context.Background()) // the server ends it anyway
	}
	return stop()
}

// URL returns the superuser's connection string, without a password.
func (s *Server) URL() string { return "postgres://root@" + s.Addr + "/dev?sslmode=disable" }

// Connect opens another connection as the superuser, which is closed when the test ends.
func (s *Server) Connect() *pgx.Conn {
	s.t.Helper()
	config, err := pgx.ParseConfig(s.URL())
	if err != nil {
		s.t.Fatal(err)
	}
	config.Password = s.Options.Password
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		if s.OnNotice != nil {
			s.OnNotice(n)
		}
	}
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	if err != nil {
		s.t.Fatalf("connect: %v", err)
	}
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs one or more statements on Conn, and fails the test if one fails.
func (s *Server) Exec(statements string) {
	s.t.Helper()
	s.Rows(statements)
}

// Rows is Query on Conn. It fails the test on an error.
func (s *Server) Rows(statements string) []string {
	s.t.Helper()
	rows, err := Query(s.t.Context(), s.Conn, statements)
	if err != nil {
		s.t.Fatalf("%s\n%v", statements, err)
	}
	return rows
}

// Query runs statements by the simple protocol, on Weir or PostgreSQL. It
// returns the last one's rows as text, with "|" between values and NULL spelt out.
func Query(ctx context.Context, conn *pgx.Conn, statements string) ([]string, error) {
	results, err := conn.PgConn().Exec(ctx, statements).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	return Lines(results[len(results)-1]), nil
}

// Lines returns a result's rows as Query does.
func Lines(result *pgconn.Result) []string {
	var rows []string
	for _, row := range result.Rows {
		values := make([]string, len(row))
		for i, v := range row {
			if values[i] = string(v); v == nil {
				values[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}

// Code returns err's SQLSTATE, or the empty string if it has none.
func Code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}
