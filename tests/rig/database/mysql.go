package database

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
)

// A MySQL is a server with GTIDs and full row metadata in its binary log. Its root has no password.
type MySQL struct {
	server
	// Data is the server's folder. It has the certificate that signed the server's own, in ca.pem.
	Data string
	// Flags are the further flags for mysqld. They may be changed while the server is down.
	Flags []string

	bin string
}

// StartMySQL starts a server from the folder of programs in WEIR_MYSQL, with further flags for mysqld.
func StartMySQL(t testing.TB, flags ...string) *MySQL {
	t.Helper()
	m := &MySQL{Flags: flags, bin: os.Getenv("WEIR_MYSQL")}
	if m.bin == "" {
		skipUnlessCI(t, "no MySQL: set WEIR_MYSQL to the folder that holds mysqld, mysql and mysqldump")
	}
	dir := t.TempDir()
	m.Data = filepath.Join(dir, "data")
	m.init(t)
	mysqld := func(args ...string) *exec.Cmd {
		common := []string{"--no-defaults", "--datadir=" + m.Data}
		if os.Geteuid() == 0 {
			common = append(common, "--user=root")
		}
		return exec.Command(filepath.Join(m.bin, "mysqld"), append(common, args...)...)
	}
	defaults := []string{
		"--bind-address=127.0.0.1", "--port=" + m.Port, "--socket=" + filepath.Join(dir, "socket"), "--mysqlx=OFF",
		"--default-time-zone=+00:00", "--performance-schema=OFF",
		"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--binlog-row-metadata=FULL",
		// Both logs are written at each commit, and not synced. That outlasts a kill of the process.
		"--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2",
	}
	m.command = func() *exec.Cmd { return mysqld(append(defaults, m.Flags...)...) }
	m.probe = func() *exec.Cmd { return m.client("mysql", "-e", "SELECT 1") }
	m.crash = syscall.SIGKILL
	output(t, mysqld(append([]string{"--initialize-insecure"}, fixedAtBirth(flags)...)...))
	m.Start()
	return m
}

// fixedAtBirth returns those of some flags that must be the same as when the server's folder was made.
func fixedAtBirth(flags []string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !strings.HasPrefix(flag, "--lower-case-table-names") })
}

func (m *MySQL) client(name string, args ...string) *exec.Cmd {
	common := []string{"--no-defaults", "--host=127.0.0.1", "--port=" + m.Port, "--user=root", "--default-character-set=utf8mb4"}
	return exec.Command(filepath.Join(m.bin, name), append(common, args...)...)
}

// Rows runs a script, and returns its rows with "|" between the values.
func (m *MySQL) Rows(script string) []string {
	m.t.Helper()
	cmd := m.client("mysql", "--batch", "--raw", "--skip-column-names")
	cmd.Stdin = strings.NewReader(script)
	return strings.FieldsFunc(strings.ReplaceAll(output(m.t, cmd), "\t", "|"), func(r rune) bool { return r == '\n' })
}

// Dump returns a database's definitions as mysqldump writes them.
func (m *MySQL) Dump(database string) string {
	m.t.Helper()
	return output(m.t, m.client("mysqldump", "--no-data", "--set-gtid-purged=OFF", database))
}

// A MySQLSession is one connection of root's, for statements that must share one or run beside others.
type MySQLSession struct{ conn *client.Conn }

// Session connects to a database. The connection is closed when the test ends.
func (m *MySQL) Session(t testing.TB, database string) *MySQLSession {
	t.Helper()
	s, err := m.TrySession(database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// TrySession is Session for a server that may be down. It may be called from any goroutine.
func (m *MySQL) TrySession(database string) (*MySQLSession, error) {
	conn, err := client.Connect("127.0.0.1:"+m.Port, "root", "", database)
	if err != nil {
		return nil, err
	}
	return &MySQLSession{conn: conn}, nil
}

// Exec runs statements one by one, until one fails.
func (s *MySQLSession) Exec(statements ...string) error {
	for _, statement := range statements {
		if _, err := s.conn.Execute(statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

// Finds reports whether a query gives any row.
func (s *MySQLSession) Finds(query string) (bool, error) {
	result, err := s.conn.Execute(query)
	if err != nil {
		return false, err
	}
	return result.RowNumber() > 0, nil
}

// Close ends the connection.
func (s *MySQLSession) Close() { _ = s.conn.Close() }
