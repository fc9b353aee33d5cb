// Package postgres gives tests a database in a real PostgreSQL, the oracle for
// Weir's answers. WEIR_POSTGRES holds the URL of a superuser.
package postgres

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

const variable = "WEIR_POSTGRES"

// Wanted reports whether tests are to use PostgreSQL. It is for those that
// also have something to check without it.
func Wanted() bool { return os.Getenv(variable) != "" || os.Getenv("CI") == "true" }

// Database creates an empty database, in the C locale and UTC, and returns its
// URL. It is dropped when the test ends. Without a PostgreSQL the test is
// skipped, or fails if CI is true.
func Database(t testing.TB) string {
	t.Helper()
	address := serverURL(t)
	admin := connect(t, address.String())
	name := "weir_test_" + strings.ToLower(rand.Text())
	exec(t, admin, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
	t.Cleanup(func() { exec(t, admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	for _, setting := range []string{"timezone = 'UTC'", "synchronous_commit = off", "jit = off"} {
		exec(t, admin, "ALTER DATABASE "+name+" SET "+setting)
	}
	address.Path = "/" + name
	return address.String()
}

// Connect returns a connection to a new Database. It is closed when the test ends.
func Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	return connect(t, Database(t))
}

func connect(t testing.TB, address string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatalf("connect to the PostgreSQL in %s: %v", variable, err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// exec does not use the test's context, which has ended when cleanups run.
func exec(t testing.TB, conn *pgx.Conn, statement string) {
	t.Helper()
	if _, err := conn.Exec(context.Background(), statement); err != nil {
		t.Fatalf("PostgreSQL: %s: %v", statement, err)
	}
}

// Role creates a role and returns its name. Roles belong to the whole server, so the name is a new one.
// It is dropped when the test ends: call Role before making the databases that use it.
func Role(t testing.TB) string {
	t.Helper()
	admin := connect(t, serverURL(t).String())
	name := "weir_test_" + strings.ToLower(rand.Text())
	exec(t, admin, "CREATE ROLE "+name)
	t.Cleanup(func() { exec(t, admin, "DROP ROLE "+name) })
	return name
}

// serverURL returns that of the PostgreSQL, or skips the test.
func serverURL(t testing.TB) *url.URL {
	t.Helper()
	if !Wanted() {
		t.Skipf("no PostgreSQL to compare with: set %s to the URL of one", variable)
	}
	address, err := url.Parse(os.Getenv(variable))
	if err != nil || address.Scheme == "" {
		t.Fatalf("%s must hold the URL of a PostgreSQL", variable)
	}
	return address
}
