package benchmarks

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/maven"
)

// nobody is the user that runs PostgreSQL for root, as which it refuses to.
const nobody = 65534

// startPostgres starts a new PostgreSQL with its defaults, under which every commit is synced, but for the given name=value settings.
func startPostgres(b *testing.B, settings ...string) *database {
	dir, err := os.MkdirTemp("", "postgres") // no other user could enter b.TempDir
	check(b, err)
	b.Cleanup(func() { check(b, os.RemoveAll(dir)) })
	owner := new(syscall.SysProcAttr)
	if os.Geteuid() == 0 {
		owner.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(b, os.Chown(dir, nobody, nobody))
	}
	var log bytes.Buffer
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.WithoutCancel(b.Context()), name, append([]string{"-D", dir}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Stdout, cmd.Stderr = dir, owner, &log, &log
		return cmd
	}
	if err := command("initdb", "--username=postgres", "--auth=trust", "--locale=C", "--encoding=UTF8").Run(); err != nil {
		b.Fatalf("initdb: %v\n%s", err, &log)
	}
	address := maven.FreeAddress(b)
	host, port, _ := net.SplitHostPort(address)
	server := command("postgres", "-h", host, "-p", port, "-k", "")
	for _, setting := range settings {
		server.Args = append(server.Args, "-c", setting)
	}
	check(b, server.Start())
	d := &database{b: b, url: "postgres://postgres@" + address + "/postgres?sslmode=disable", isPeer: true}
	d.stop = sync.OnceFunc(func() {
		_ = server.Process.Signal(os.Interrupt) // Wait tells if it had ended.
		if err := server.Wait(); err != nil {
			b.Errorf("postgres: %v\n%s", err, &log)
		}
	})
	b.Cleanup(d.stop)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if d.conn, err = pgx.Connect(b.Context(), d.url); err == nil || time.Now().After(deadline) {
			break
		}
	}
	check(b, err)
	d.expect("SELECT current_setting('fsync'), current_setting('synchronous_commit')", "on|on")
	return d
}

var pgbenchTotals = regexp.MustCompile(`(?s)actually processed: (\d+).*failed transactions: 0 .*tps = ([\d.]+)`)

// pgbench runs a script of prepared statements, and returns how often that was done, in all and in a second.
// Each client has the variable n, which starts at zero.
func (d *database) pgbench(script string, clients int, length time.Duration) (transactions int, rate float64) {
	path := filepath.Join(d.b.TempDir(), "script.sql")
	check(d.b, os.WriteFile(path, []byte(script), 0o600))
	out, err := exec.CommandContext(d.b.Context(), "pgbench", "--no-vacuum", "--protocol=prepared", "--define=n=0", "--file", path,
		"--client", strconv.Itoa(clients), "--jobs", strconv.Itoa(min(clients, 2)), "--time", strconv.Itoa(int(length.Seconds())), d.url).CombinedOutput()
	totals := pgbenchTotals.FindStringSubmatch(string(out))
	if err != nil || totals == nil {
		d.b.Fatalf("pgbench: %v\n%s", err, out)
	}
	transactions, err = strconv.Atoi(totals[1])
	check(d.b, err)
	rate, err = strconv.ParseFloat(totals[2], 64)
	check(d.b, err)
	return transactions, rate
}
