// Package scaling measures whether the cost of a change follows the change and not the table.
package scaling

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// Each view reads facts, whose grp has ten values, so that groups and
// partitions grow with the table. Its ref names a row of details.
var views = []struct{ name, query string }{
	{"join", "SELECT f.id, f.val, d.val AS detail FROM facts f JOIN details d ON d.id = f.ref"},
	{"min-max", "SELECT grp, min(val), max(val) FROM facts GROUP BY grp"},
	{"top-n", "SELECT * FROM (SELECT id, grp, val, row_number() OVER (PARTITION BY grp ORDER BY val DESC) AS rank FROM facts) r WHERE rank <= 10"},
	{"distinct", "SELECT DISTINCT val FROM facts"},
	{"subquery", "SELECT id FROM facts f WHERE val > (SELECT avg(val) FROM facts g WHERE g.ref = f.ref)"},
	{"window", "SELECT id, sum(val) OVER (PARTITION BY grp ORDER BY id ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) FROM facts"},
}

var smallRows = flag.Int("rows", 100_000, "the rows of the small table; the large one has ten times as many")

const (
	// A round is this many single-row updates on one size. The sizes take turns,
	// so that a busy machine slows both alike.
	round  = 500
	rounds = 10
)

// BenchmarkOneChangedRow fails if an update of one row costs twice as much on
// the large table as on the small. The disk is in memory, where a sync is free;
// a real one would add the same wait to both and flatter the ratio.
func BenchmarkOneChangedRow(b *testing.B) {
	small, large := *smallRows, 10**smallRows
	for _, view := range views {
		b.Run(view.name, func(b *testing.B) {
			few, many := load(b, view.query, small), load(b, view.query, large)
			for b.Loop() {
				for range rounds {
					few.update(b)
					many.update(b)
				}
			}
			ratio := many.micros() / few.micros()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(few.micros(), "µs/small")
			b.ReportMetric(many.micros(), "µs/large")
			b.ReportMetric(ratio, "ratio")
			if ratio >= 2 {
				b.Errorf("a change costs %.0f µs at %d rows and %.0f µs at %d", few.micros(), small, many.micros(), large)
			}
		})
	}
}

// A database is a server with one view over a table of some size.
type database struct {
	*server.Server
	random  *rand.Rand
	rows    int
	spent   time.Duration
	updates int
}

func load(b *testing.B, query string, rows int) *database {
	s := server.Start(b, engine.Options{Dir: "/data", FS: vfs.NewMem(), Memory: 4 << 30})
	s.Exec("CREATE TABLE facts (id int PRIMARY KEY, grp int, ref int, val int); CREATE TABLE details (id int PRIMARY KEY, val int)")
	for first := 0; first < rows; first += *smallRows {
		s.Exec(fmt.Sprintf("INSERT INTO facts SELECT i, i %% 10, i / 10, i::bigint * 48271 %% 1000000007 FROM generate_series(%d, %d) i", first, first+*smallRows-1))
	}
	s.Exec(fmt.Sprintf("INSERT INTO details SELECT i, i FROM generate_series(0, %d) i", rows/10))
	s.Exec("CREATE MATERIALIZED VIEW v AS " + query)
	return &database{Server: s, random: rand.New(rand.NewPCG(1, 1)), rows: rows}
}

func (d *database) update(b *testing.B) {
	start := time.Now()
	for range round {
		tag, err := d.Conn.Exec(b.Context(), "UPDATE facts SET val = $1 WHERE id = $2", d.random.IntN(1e9), d.random.IntN(d.rows))
		if err != nil || tag.RowsAffected() != 1 {
			b.Fatalf("%s: %v", tag, err)
		}
	}
	d.spent += time.Since(start)
	d.updates += round
}

func (d *database) micros() float64 { return float64(d.spent.Microseconds()) / float64(d.updates) }
