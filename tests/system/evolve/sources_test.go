package evolve_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestASourceGoesOnInAnotherTopic(t *testing.T) {
	each(t, func(w weir) {
		old := w.topic("old")
		w.topic("new")
		w.Exec("CREATE SOURCE e (n int) WITH (" + old + ")" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM e")
		w.produce("old", 1, 2)

		// None of these names another input.
		w.Exec("BEGIN; ALTER SOURCE e SET (topic = 'new'); ALTER SOURCE e SET (topic = 'old'); COMMIT")
		w.refuses("CREATE OR REPLACE SOURCE e (n int) WITH ("+old+", scan.startup.mode = 'latest')"+asJSON, "0A000")
		w.expect("FLUSH; TABLE v", "2|3")

		w.broker.Produce(w.t, "old", 0, `{"n": 4}`)
		w.broker.Produce(w.t, "new", 0, `{"n": 8}`)
		w.Exec("ALTER SOURCE e SET (topic = 'new')")
		w.Restart()
		w.produce("new", 16)
		w.expect("TABLE v", "5|31")
		w.refuses("ALTER SOURCE e SET (topic = 'old')", "55000")
		w.refuses("ALTER MATERIALIZED VIEW v REBUILD", "55000")
	})
}

func TestASourceOfFilesReadsNoneTwice(t *testing.T) {
	w := start(t)
	w.writeFile("in/a.jsonl", `{"n": 1}`)
	w.writeFile("other/a.jsonl", `{"n": 2}`)
	w.Exec("CREATE SOURCE e (n int) WITH (connector = 'file', path = 'in/a.jsonl')" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM e")
	w.Exec("ALTER SOURCE e SET (path = './in/a.jsonl')")
	for _, path := range []string{"in", "in/*.jsonl", "*/a.jsonl", "."} {
		w.refuses("ALTER SOURCE e SET (path = '"+path+"')", "55000")
	}
	w.Exec("ALTER SOURCE e SET (path = 'other')")
	w.expect("FLUSH; TABLE v", "3")
}

func TestASourceChangesUnderViewsWhoseTopicIsTrimmed(t *testing.T) {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE SOURCE e (n int) WITH (" + w.topic("e") + ")" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM e")
	w.produce("e", 1, 2)
	w.broker.Expire(w.t, "e")
	w.Exec("ALTER SOURCE e RENAME COLUMN n TO number; ALTER SOURCE e ADD COLUMN note text; ALTER SOURCE e ADD COLUMN one AS 1")
	w.produce("e", 4)
	w.expect("TABLE v", "7")
	w.refuses("ALTER SOURCE e ALTER number TYPE numeric", "2BP01")
	w.produce("e", 8)
	w.expect("TABLE v", "15")
}

func TestAFolderThatHasBeenMovedIsNotReadAgain(t *testing.T) {
	w := start(t)
	w.writeFile("a/1.jsonl", `{"n": 1}`)
	w.Exec("CREATE SOURCE e (n int) WITH (connector = 'file', path = 'a')" + asJSON + "; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM e")
	if err := os.Rename(filepath.Join(w.Options.Files, "a"), filepath.Join(w.Options.Files, "b")); err != nil {
		t.Fatal(err)
	}
	w.writeFile("b/2.jsonl", `{"n": 2}`)
	w.Exec("ALTER SOURCE e SET (path = 'b')")
	w.expect("FLUSH; TABLE v", "3")
	w.Restart()
	w.writeFile("b/3.jsonl", `{"n": 4}`)
	w.expect("FLUSH; TABLE v", "7")
}

func TestViewsFollowAColumnToAnotherField(t *testing.T) {
	w := start(t)
	const file = " WITH (connector = 'file', path = 'e')" + asJSON
	w.writeFile("e", `{"v": 100, "w": 7}`)
	w.Exec("CREATE SOURCE e (v int)" + file + "; CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM e")
	w.Exec("CREATE OR REPLACE SOURCE e (v int FIELD 'w')" + file)
	w.expect("TABLE total", "7")
}

func TestFieldsThatHaveNoNamesKeepTheirOrder(t *testing.T) {
	w := start(t)
	const file = " WITH (connector = 'file', path = 'e') FORMAT PLAIN ENCODE CSV (without_header = true)"
	w.Exec("CREATE SOURCE e (id int, amount int)" + file)
	w.refuses("CREATE OR REPLACE SOURCE e (id int, count int, amount int)"+file, "0A000")
	w.refuses("CREATE OR REPLACE SOURCE e (amount int, id int)"+file, "0A000")
	w.Exec("CREATE OR REPLACE SOURCE e (id int, twice AS 2 * id, amount int, count int)" + file)
	w.writeFile("e", "1,500,3")
	w.expect("TABLE e", "1|2|500|3")
}
