// Package deploy_test holds APPLY to its laws: a plan changes nothing, a deployment
// is whole or leaves no trace, and after one the same files plan no change.
package deploy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A site is a server with a folder of events that sources can read.
type site struct {
	*server.Server
	t *testing.T
}

const (
	events     = `{"k": 1, "v": 10, "w": 1, "at": "2024-01-01 00:00"}` + "\n" + `{"k": 2, "v": 20, "w": 2, "at": "2024-01-01 00:10"}` + "\n"
	fromEvents = ` WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON`
)

func start(t *testing.T) site {
	s := site{server.Start(t, engine.Options{}), t}
	if err := os.WriteFile(filepath.Join(s.Options.Files, "events.jsonl"), []byte(events), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func file(text string) string { return server.Files(map[string]string{"f.sql": text}) }

// actions returns the action, kind and name of each change in a plan, sorted.
func actions(plan []string) string {
	var list []string
	for _, row := range server.Changes(plan) {
		list = append(list, strings.Join(strings.SplitN(row, "|", 4)[:3], " "))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

// plan fails the test if making the plan changes a definition.
func (s site) plan(files string) []string {
	s.t.Helper()
	before := s.Dump()
	plan := s.Rows("EXPLAIN APPLY " + files)
	s.expectDump(before)
	return plan
}

// apply fails the test unless the files then plan no change.
func (s site) apply(files string) []string {
	s.t.Helper()
	plan := s.Rows("APPLY " + files)
	if left := server.Changes(s.Rows("EXPLAIN APPLY " + files)); len(left) > 0 {
		s.t.Errorf("after\n%s\nthe same files plan\n%s", strings.Join(plan, "\n"), strings.Join(left, "\n"))
	}
	return plan
}

// fails expects a statement to fail with some words in its message, and to change no definition.
func (s site) fails(statement, code, words string) {
	s.t.Helper()
	before := s.Dump()
	_, err := server.Query(s.t.Context(), s.Conn, statement)
	if err == nil || server.Code(err) != code || !strings.Contains(err.Error(), words) {
		s.t.Errorf("%s\ngave %v, and not %s with %q", statement, err, code, words)
	}
	s.expectDump(before)
}

func (s site) expectDump(want []string) {
	s.t.Helper()
	if got := s.Dump(); !slices.Equal(got, want) {
		s.t.Errorf("the definitions are\n%s\nand not\n%s", strings.Join(got, ";\n"), strings.Join(want, ";\n"))
	}
}

func (s site) expect(query, want string) {
	s.t.Helper()
	s.Exec("FLUSH")
	if got := strings.Join(s.Rows(query), " "); got != want {
		s.t.Errorf("%s\ngave %s, and not %s", query, got, want)
	}
}

func (s site) expectActions(plan []string, want string) {
	s.t.Helper()
	if got := actions(plan); got != want {
		s.t.Errorf("the plan is\n%s\nand not %s", strings.Join(plan, "\n"), want)
	}
}

func TestPlanUsesUpNoOID(t *testing.T) {
	s := start(t)
	gap := func(between func()) []string {
		s.Exec("CREATE SEQUENCE earlier")
		between()
		s.Exec("CREATE SEQUENCE later")
		defer s.Exec("DROP SEQUENCE earlier, later")
		return s.Rows("SELECT 'later'::regclass::oid::bigint - 'earlier'::regclass::oid::bigint")
	}
	s.Exec("CREATE SEQUENCE first") // The first one also makes the table in which all are stored.
	want := gap(func() {})
	got := gap(func() {
		s.plan(file("CREATE TABLE t (k int PRIMARY KEY); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t"))
	})
	if !slices.Equal(got, want) {
		t.Errorf("two OIDs are %v apart with a plan between them, and %v without", got, want)
	}
}

func TestWhereASequenceStandsIsNoChange(t *testing.T) {
	s := start(t)
	const definitions = "CREATE SEQUENCE numbers; CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n bigint);"
	s.Exec("BEGIN;" + definitions + "INSERT INTO t (n) VALUES (nextval('numbers')); COMMIT")
	if got := actions(s.plan(file(definitions))); got != "" {
		t.Errorf("the plan has %s", got)
	}
}
