// Package clients_test runs real PostgreSQL clients against Weir.
//
// The Go drivers always run. The others need psql, pgbench, Python, Node.js,
// Java and Maven, and WEIR_CLIENTS set to a folder that install.sh has filled.
package clients_test

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/maven"
	"github.com/weirdb/weir/tests/rig/server"
)

//go:embed schema.sql
var schema string

// start runs a server that holds the tables which every client expects.
func start(t *testing.T) *server.Server {
	t.Helper()
	s := server.Start(t, engine.Options{})
	s.Exec(schema)
	return s
}

// installed returns the folder of the clients, or skips the test.
func installed(t *testing.T) string {
	t.Helper()
	folder := os.Getenv("WEIR_CLIENTS")
	switch {
	case folder != "":
	case os.Getenv("CI") == "true":
		t.Fatal("WEIR_CLIENTS must be set in CI")
	default:
		t.Skip("no real clients: run tests/interop/clients/install.sh FOLDER and set WEIR_CLIENTS=FOLDER")
	}
	return folder
}

// command prepares a client program, which is killed if it hangs.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, program, args...)
}

// run returns the output of a command, which must succeed.
func run(t *testing.T, cmd *exec.Cmd, env ...string) string {
	t.Helper()
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestPython(t *testing.T) {
	python := filepath.Join(installed(t), "python", "bin", "python")
	for _, driver := range []string{"psycopg2", "psycopg", "asyncpg", "sqlalchemy", "pgcli"} {
		t.Run(driver, func(t *testing.T) {
			cmd := command(t, python, "-B", "-m", "unittest", "test_"+driver)
			cmd.Dir = "python"
			run(t, cmd, "WEIR_URL="+start(t).URL())
		})
	}
}

func TestNodePostgres(t *testing.T) {
	modules := filepath.Join(installed(t), "node_modules")
	run(t, command(t, "node", "node/pg.test.js"), "NODE_PATH="+modules, "WEIR_URL="+start(t).URL())
}

func TestJDBC(t *testing.T) {
	installed(t)
	driver := maven.Classpath(t, "org.postgresql:postgresql:42.7.15")
	url := fmt.Sprintf("jdbc:postgresql://%s/dev?user=root", start(t).Addr)
	run(t, command(t, "java", "-XX:TieredStopAtLevel=1", "-cp", driver, "java/JdbcTest.java", url))
}
