package replace_test

import (
	"strings"
	"testing"
)

// startAppending makes an append-only table with one row and views of it. The source sent reads what a sink of a query appends.
func startAppending(t *testing.T, query string) weir {
	w := start(t)
	w.Exec(`CREATE TYPE mood AS ENUM ('ok', 'sad');
		CREATE TABLE moods (id int, m mood) APPEND ONLY; INSERT INTO moods VALUES (1, 'ok');
		CREATE TABLE others (id int, m mood) APPEND ONLY;
		CREATE MATERIALIZED VIEW v AS TABLE moods;
		CREATE MATERIALIZED VIEW highest AS SELECT max(id) AS id, m FROM moods GROUP BY m`)
	w.Exec("CREATE SINK out AS " + query + " WITH (connector = 'file', path = 'out') FORMAT PLAIN ENCODE JSON; FLUSH")
	w.Exec("CREATE SOURCE sent (id int, m text, diff int) WITH (connector = 'file', path = 'out') FORMAT PLAIN ENCODE JSON")
	return w
}

func TestAnAppendingSinkMissesNoWriteOfATransactionThatChangesItsTable(t *testing.T) {
	const before, after = "INSERT INTO moods VALUES (2, 'ok'); ", "; INSERT INTO moods VALUES (3, 'ok')"
	for _, query := range []string{"TABLE moods", "TABLE v"} {
		for _, change := range []string{
			"ALTER TYPE mood RENAME VALUE 'sad' TO 'low'", "ALTER TABLE moods ALTER id TYPE int USING id + 0", "ALTER TABLE moods SWAP WITH others",
		} {
			if query == "TABLE v" && change == "ALTER TABLE moods SWAP WITH others" {
				continue // The view would take back a row, which the sink refuses.
			}
			w := startAppending(t, query)
			w.refuses("BEGIN; "+before+change, "25001")
			w.Exec("ROLLBACK")
			w.Exec(before + change + after)
			w.Exec("FLUSH")
			w.expect("SELECT id FROM sent ORDER BY id", "1", "2", "3")
		}
		w := startAppending(t, query)
		w.refuses("BEGIN; ALTER TYPE mood RENAME VALUE 'sad' TO 'low'"+after, "25001")
	}
}

func TestASinkOfChangesThatIsBuiltAgainGetsTheDifference(t *testing.T) {
	w := startAppending(t, "SELECT id, m, weir_diff AS diff FROM changes(highest)")
	w.Exec("ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'")
	w.Exec("FLUSH")
	w.expect("SELECT m, diff FROM sent ORDER BY m, diff", "fine|1", "ok|-1", "ok|1")
}

func TestASinkOfChangesRefusesWhatItCannotTellOf(t *testing.T) {
	w := startAppending(t, "SELECT id, weir_diff AS diff FROM changes(v) UNION ALL SELECT id, weir_diff FROM changes(others)")
	w.refuses(replaceView+"SELECT max(id) + 10 AS id, m FROM moods GROUP BY m", "2BP01")
	w.refuses("ALTER TABLE others ALTER id TYPE int USING id + 10", "2BP01")
	w.Exec("CREATE TABLE spare (LIKE others) APPEND ONLY")
	w.refuses("ALTER TABLE others SWAP WITH spare", "2BP01")
}

func TestAMessageThatCommitsMidwayLosesNoWrite(t *testing.T) {
	w := startAppending(t, "TABLE others")
	w.Exec("CREATE MATERIALIZED VIEW kept WITH (history = 'keep') AS SELECT id FROM others")
	w.Exec("INSERT INTO moods VALUES (2, 'ok'); INSERT INTO others VALUES (3, 'ok'); ALTER TYPE mood RENAME VALUE 'sad' TO 'low'")
	w.Exec("INSERT INTO moods VALUES (4, 'ok'); ALTER TABLE moods ADD n int DEFAULT 1")
	w.Exec("DROP SINK out")
	w.Exec("ALTER TABLE others ALTER m TYPE text; INSERT INTO others VALUES (5, 'ok')")
	w.expect("SELECT id, n FROM moods ORDER BY id", "1|1", "2|1", "4|1")
	w.expect("SELECT id FROM kept ORDER BY id", "3", "5")
}

func TestNoSubscriberGoesOverToAnotherRelationByItsName(t *testing.T) {
	for _, change := range []string{
		"ALTER MATERIALIZED VIEW a SWAP WITH b",
		"ALTER MATERIALIZED VIEW a RENAME TO c; FLUSH; ALTER MATERIALIZED VIEW b RENAME TO a",
		"ALTER MATERIALIZED VIEW b REBUILD; ALTER MATERIALIZED VIEW a REBUILD; ALTER MATERIALIZED VIEW a SWAP WITH b",
	} {
		w := start(t)
		w.Exec(`CREATE MATERIALIZED VIEW a WITH (retain_history = '1 hour') AS SELECT k FROM t;
			CREATE MATERIALIZED VIEW b WITH (retain_history = '1 hour') AS SELECT -k AS k FROM t`)
		subscriber := weir{new(*w.Server), t}
		subscriber.Conn = w.Connect()
		subscriber.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE a")
		epoch, _, _ := strings.Cut(subscriber.Rows("FETCH ALL FROM c")[0], "|")
		w.Exec(change)
		subscriber.refuses("FETCH ALL FROM c WITH (timeout = '10s')", "55000")
		w.refuses("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE a AFTER "+epoch+"; FETCH ALL FROM c WITH (timeout = '0s')", "72000")
	}
}
