package clients_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestMigrationsRunInTransactions(t *testing.T) {
	python := filepath.Join(installed(t), "python", "bin", "python")
	for _, tool := range []string{"django", "alembic"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			cmd := command(t, python, "-B", "-m", "unittest", "test_"+tool)
			cmd.Dir = "python"
			run(t, cmd, "WEIR_URL="+server.Start(t, engine.Options{}).URL())
		})
	}
}

func TestDbtBuildsTheExample(t *testing.T) {
	program, project := filepath.Join(installed(t), "python", "bin", "dbt"), t.TempDir()
	if err := os.CopyFS(project, os.DirFS("../../../examples/dbt")); err != nil {
		t.Fatal(err)
	}
	s := server.Start(t, engine.Options{Files: project})
	_, port, _ := net.SplitHostPort(s.Addr)
	env := []string{"WEIR_PORT=" + port, "DO_NOT_TRACK=1"}
	dbt := func(args string) *exec.Cmd {
		cmd := command(t, program, strings.Fields(args)...)
		cmd.Dir, cmd.Env = project, append(os.Environ(), env...)
		return cmd
	}
	write := func(path, text string) {
		if err := os.WriteFile(filepath.Join(project, path), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	check := func(relation string, want ...string) {
		t.Helper()
		if got := s.Rows("FLUSH; SELECT * FROM shop." + relation + " ORDER BY total DESC"); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", relation, got, want)
		}
	}

	// dbt replaces tables and plain views in other ways than the example's materialized ones.
	write("models/copied.sql", "{{ config(materialized='table') }} SELECT * FROM {{ ref('top_customers') }}")
	write("models/plain.sql", "{{ config(materialized='view') }} SELECT * FROM {{ ref('copied') }}")
	// An incremental model goes through a temporary table. Each of these adds 1 to its totals at every run but a full one.
	strategies := map[string]string{"by_delete": "delete+insert", "by_merge": "merge"}
	for model, strategy := range strategies {
		write("models/"+model+".sql", "{{ config(materialized='incremental', unique_key='customer', incremental_strategy='"+strategy+"') }}"+
			"{% if is_incremental() %} SELECT customer, total + 1 AS total FROM {{ this }} {% else %} SELECT * FROM {{ ref('copied') }} {% endif %}")
	}
	for i, args := range []string{"build", "build", "build --full-refresh"} {
		run(t, dbt(args), env...)
		for model := range strategies {
			check(model, fmt.Sprintf("cy|%d.00", 20+i%2), fmt.Sprintf("ann|%d.50", 15+i%2))
		}
		check("top_customers", "cy|20.00", "ann|15.50")
		check("plain", "cy|20.00", "ann|15.50")
	}

	// The hook fails once the new view has been made, and the old one has been dropped with its dependant.
	const relations = "SELECT oid, relname FROM pg_class WHERE relnamespace = 'shop'::regnamespace ORDER BY 1"
	before := s.Rows(relations)
	write("models/customer_totals.sql", "{{ config(post_hook='SELECT 1 / 0') }} SELECT customer, amount AS total FROM {{ source('events', 'orders') }}")
	out, err := dbt("run --full-refresh --select customer_totals").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "division by zero") {
		t.Errorf("dbt does not report the failure (%v):\n%s", err, out)
	}
	if after := s.Rows(relations); !slices.Equal(after, before) {
		t.Errorf("the failed model leaves %q, want %q", after, before)
	}

	write("events/recent.jsonl", `{"id": 5, "customer": "bob", "amount": 30}`+"\n")
	check("top_customers", "bob|37.25", "cy|20.00")
	s.CheckDump(server.Start(t, engine.Options{Files: project}), nil, nil)
}
