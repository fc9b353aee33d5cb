package replace_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestFollowersGetTheDifferenceWhenATypeChangesToo(t *testing.T) {
	const tenfold = replaceView + "SELECT id * 10 AS id, m, p FROM moods"
	for change, want := range map[string]string{
		"ALTER TYPE mood ADD VALUE 'glad'; " + tenfold:          "30",
		tenfold + "; ALTER TYPE mood ADD VALUE 'glad'":          "30",
		"ALTER TYPE mood RENAME VALUE 'ok' TO 'so'; " + tenfold: "30",
		"ALTER TYPE mood RENAME TO temper; " + tenfold:          "30",
		"ALTER DOMAIN positive SET DEFAULT 1; " + tenfold:       "30",
		"ALTER DOMAIN positive ADD CHECK (VALUE <> 2)":          "1",
	} {
		w := start(t)
		w.Exec(`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN positive AS int;
			CREATE TABLE moods (id int PRIMARY KEY, m mood, p positive); INSERT INTO moods VALUES (1, 'ok', 1), (2, 'ok', 1);
			CREATE MATERIALIZED VIEW v WITH (on_error = 'skip') AS SELECT id, m, id::positive AS p FROM moods;
			CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM v;
			CREATE MATERIALIZED VIEW copied AS TABLE v;
			CREATE INDEX ON v (id)`)
		w.Exec(change)
		w.expect("TABLE total", want)
		w.expect("SELECT * FROM copied ORDER BY id", w.Rows("SELECT * FROM v ORDER BY id")...)
		w.Exec("DELETE FROM moods")
		w.expect("SELECT sum IS NULL, (SELECT count(*) FROM copied) FROM total", "t|0")
	}
}

func TestANewLabelLosesNoHistory(t *testing.T) {
	w, b := start(t), kafka.Fake(t)
	w.Exec("CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN positive AS int")
	w.Exec("CREATE SOURCE s (m mood, p positive) WITH (" + b.CreateTopic(t, "s", 1) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT m, count(*) FROM s GROUP BY m")
	w.Exec("CREATE MATERIALIZED VIEW total WITH (retain_history = '1 hour') AS SELECT sum(count) FROM v")
	b.Produce(t, "s", 0, `{"m": "ok"}`, `{"m": "ok"}`, `{"m": "sad"}`)
	w.Exec("FLUSH")
	w.Exec("ALTER TYPE mood ADD VALUE 'sad'")
	w.expect("TABLE total", "3")

	var first kadm.Offsets
	first.AddOffset("s", 0, 2, -1)
	if _, err := kadm.NewClient(b.Client(t)).DeleteRecords(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	w.warns("ALTER TYPE mood ADD VALUE 'glad'", "only in later messages")
	b.Produce(t, "s", 0, `{"m": "glad"}`)
	w.Exec("FLUSH")
	w.expect("SELECT * FROM v ORDER BY m", "ok|2", "sad|1", "glad|1")
	w.expect("TABLE total", "4")
	w.refuses("ALTER DOMAIN positive ADD CHECK (VALUE > 0)", "2BP01")
}
