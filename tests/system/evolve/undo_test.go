package evolve_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/server"
)

// everything lists the definitions, the rows, what runs, the topics and the files.
func (w weir) everything() []string {
	all := slices.Concat(w.Dump(), w.Rows("TABLE t ORDER BY 1"), w.Rows("TABLE totals"), w.Rows("SELECT name FROM weir.pipeline ORDER BY 1"),
		w.Rows("SELECT count(*) FROM weir.arrangements"), w.Rows("SELECT count(*) FROM weir.operators"))
	files, err := os.ReadDir(w.Options.Files)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, file := range files {
		all = append(all, file.Name())
	}
	return append(all, w.topics().Names()...)
}

func (w weir) topics() kadm.TopicDetails {
	topics, err := kadm.NewClient(w.broker.Client(w.t)).ListTopics(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	return topics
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
				w.execOn(other, "DELETE FROM t WHERE id = 2")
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

func TestACommitThatFailsLeavesTheTopicsThatAnotherUses(t *testing.T) {
	each(t, func(w weir) {
		t := w.t
		out, locker, loser := w.topic("out"), w.Connect(), w.Connect()
		w.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE empty (id int PRIMARY KEY)")
		w.execOn(loser, "BEGIN; INSERT INTO t VALUES (1); CREATE SINK lost FROM empty WITH ("+out+")"+asUpserts)
		w.execOn(locker, "BEGIN; ALTER TABLE t ADD n int DEFAULT 1")

		// The loser makes the topic for progress, and then waits for the lock on the table.
		const progress = "out.weir-progress"
		outcome := make(chan error, 1)
		go func() {
			_, err := server.Query(t.Context(), loser, "COMMIT")
			outcome <- err
		}()
		for !w.topics().Has(progress) && len(outcome) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		// The pause stands for the moment before a new sink's first write.
		w.Exec("CREATE SINK kept FROM empty WITH (" + out + ")" + asUpserts + "; ALTER SINK kept PAUSE")
		w.execOn(locker, "COMMIT")
		if err := <-outcome; server.Code(err) != "40001" {
			t.Fatalf("the commit gave %v", err)
		}
		if !w.topics().Has(progress) {
			t.Fatal("the topic of the other transaction's sink was deleted")
		}
	})
}
