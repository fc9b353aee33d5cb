package evolve_test

import (
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/server"
)

// everything lists the definitions, the rows, what runs, the topics and the files.
func (w weir) everything() []string {
	all := slices.Concat(w.Dump(), w.Rows("TABLE t ORDER BY 1"), w.Rows("TABLE totals"), w.Rows("SELECT name FROM weir.pipeline ORDER BY 1"),
		w.Rows("SELECT count(*) FROM weir.arrangements"), w.Rows("SELECT count(*) FROM weir.operators"))
	topics, err := kadm.NewClient(w.broker.Client(w.t)).ListTopics(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	files, err := os.ReadDir(w.Options.Files)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, file := range files {
		all = append(all, file.Name())
	}
	return append(all, topics.Names()...)
}

func TestABlockThatDoesNotCommitLeavesNothing(t *testing.T) {
	each(t, func(w weir) {
		t := w.t
		out, other := w.topic("out"), w.Connect()
		w.Exec(`CREATE TABLE t (id int PRIMARY KEY, k int); INSERT INTO t VALUES (1, 1), (2, 1);
			CREATE MATERIALIZED VIEW totals AS SELECT k, count(*) FROM t GROUP BY k`)
		block := `BEGIN;
			DELETE FROM t WHERE id = 2;
			CREATE SCHEMA s; CREATE ROLE r; CREATE SECRET s.pw AS 'x'; GRANT SELECT ON t TO r;
			CREATE TABLE s.u (id serial PRIMARY KEY, k int); INSERT INTO s.u (k) VALUES (1);
			CREATE SOURCE e (k int) WITH (` + out + `)` + asJSON + `;
			CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, count(*) FROM t JOIN s.u USING (k) GROUP BY k;
			CREATE INDEX ON totals (count);
			CREATE SINK to_kafka FROM totals WITH (` + out + `)` + asUpserts + `;
			CREATE SINK to_files FROM e WITH (connector = 'file', path = 'folder')` + asJSON + `;`
		before := w.everything()
		for name, end := range map[string]func(){
			"a rollback": func() { w.Exec("ROLLBACK") },
			"a mistake": func() {
				w.refuses("CREATE VIEW typo AS SELECT nosuch FROM t", "42703")
				w.Exec("COMMIT")
			},
			"a replication slot": func() {
				w.refuses("CREATE SOURCE db WITH (connector = 'postgres-cdc', hostname = '127.0.0.1')", "25001")
				w.Exec("COMMIT")
			},
			// This is found only at the switch, when the views have been filled and the sinks have their topic and folder.
			"a conflict": func() {
				if _, err := server.Query(t.Context(), other, "DELETE FROM t WHERE id = 2"); err != nil {
					t.Fatal(err)
				}
				w.refuses("COMMIT", "40001")
				w.Exec("INSERT INTO t VALUES (2, 1)")
			},
		} {
			w.Exec(block)
			end()
			if after := w.everything(); !slices.Equal(after, before) {
				t.Fatalf("after %s there is\n%q, want\n%q", name, after, before)
			}
		}
		w.Exec(block)
		w.Restart()
		if after := w.everything(); !slices.Equal(after, before) {
			t.Fatalf("after a restart there is\n%q, want\n%q", after, before)
		}
		w.Exec(block + "COMMIT")
		if after := w.everything(); !slices.Contains(after, "out.weir-progress") || !slices.Contains(after, "folder") {
			t.Fatalf("a commit has made only %q", after)
		}
	})
}
