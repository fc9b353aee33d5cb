package large

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// Small batches make small slices, and so many parts. The narrow rows overfill theirs.
func TestABackfillInPartsReadsEachRowOnce(t *testing.T) {
	t.Parallel()
	s := server.Start(t, engine.Options{Logger: slog.New(slog.DiscardHandler), Tuning: engine.Tuning{Workers: 4, BatchRows: 32}})
	for i, definition := range []string{"(id int PRIMARY KEY, note text)", "(id int, note text) APPEND ONLY"} {
		table := fmt.Sprint("t", i)
		s.Exec("CREATE TABLE " + table + definition)
		s.Exec("INSERT INTO " + table + " SELECT i * (1 + i / 20000), repeat('.', i / 25000 * 200) FROM generate_series(1, 30000) i")
		s.Exec("CHECKPOINT")
		s.Exec("INSERT INTO " + table + " SELECT -i, 'later' FROM generate_series(1, 5000) i")
		query := "SELECT id % 10 AS digit, count(*), sum(id), max(note) FROM " + table + " GROUP BY 1"
		s.Exec("CREATE MATERIALIZED VIEW v AS " + query)
		expectRows(t, definition, sorted(s.Rows("SELECT * FROM v")), sorted(s.Rows(query)))
		s.Exec("DROP MATERIALIZED VIEW v")
	}
}
