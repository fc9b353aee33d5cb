package database

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// nobody is the user that PostgreSQL runs as when the tests run as root.
const nobody = 65534

var recentEnough = regexp.MustCompile(`\(PostgreSQL\) (17\.([5-9]|\d\d)|1[89]|[2-9]\d)`)

// A Postgres is a server with logical decoding. Its superuser is postgres, with no password.
type Postgres struct {
	server
	// Dir is the server's own folder. Its data is in the subfolder "data".
	Dir string
}

// StartPostgres starts a server from the programs on the PATH. Each setting is NAME=VALUE.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	if version, err := exec.CommandContext(t.Context(), "initdb", "--version").Output(); err != nil || !recentEnough.Match(version) {
		skipUnlessCI(t, "the initdb of PostgreSQL 17.5 or later is not on the PATH")
	}
	// A test's own temporary folder is closed to other users.
	dir, err := os.MkdirTemp("", "weir-postgres")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	p := &Postgres{Dir: dir}
	p.init(t)
	args := []string{"-D", "data", "-p", p.Port}
	defaults := []string{"listen_addresses=127.0.0.1", "unix_socket_directories=", "wal_level=logical", "fsync=off", "timezone=UTC", "jit=off"}
	for _, setting := range append(defaults, settings...) {
		args = append(args, "-c", setting)
	}
	p.command = func() *exec.Cmd { return p.Command("postgres", args...) }
	p.probe = func() *exec.Cmd { return p.Command("pg_isready", "-h", "127.0.0.1", "-p", p.Port, "-U", "postgres") }
	p.crash = syscall.SIGQUIT
	output(t, p.Command("initdb", "--pgdata=data", "--username=postgres", "--auth=trust", "--locale=C", "--encoding=UTF8", "--no-sync"))
	p.Start()
	return p
}

// Command returns one of PostgreSQL's programs, to be run in Dir by the server's user.
func (p *Postgres) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.Dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Stop shuts the server down in good order, without waiting for its clients.
func (p *Postgres) Stop() { p.end(syscall.SIGINT) }

// URL returns the superuser's address of a database.
func (p *Postgres) URL(database string) string {
	return "postgres://postgres@127.0.0.1:" + p.Port + "/" + database + "?sslmode=disable"
}

// Connect returns the superuser's connection to a database. It is closed when the test ends.
func (p *Postgres) Connect(t testing.TB, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), p.URL(database))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
