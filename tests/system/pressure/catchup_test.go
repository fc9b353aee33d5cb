package pressure

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

// The file is long enough to count as a backlog, so steps grow, linger and give way to the lanes of the new views.
func TestViewsMadeDuringABacklogOfUpsertsEndRight(t *testing.T) {
	const events, keys, groups = 150_000, 40_000, 15_000
	w := start(t, engine.Options{})
	r, amounts, padding := rand.New(rand.NewPCG(1, 0)), map[int]int{}, strings.Repeat("x", 200)
	var file strings.Builder
	for range events {
		id, amount := r.IntN(keys), r.IntN(1000)
		amounts[id] = amount
		fmt.Fprintf(&file, `{"id":%d,"amount":%d,"padding":"%s"}`+"\n", id, amount, padding)
	}
	total, totals := 0, map[int]int{}
	for id, amount := range amounts {
		total, totals[id%groups] = total+amount, totals[id%groups]+amount
	}
	squares := 0
	for _, sum := range totals {
		squares += sum * sum
	}

	w.extendFile("orders", file.String())
	w.Exec("CREATE TABLE orders (id int PRIMARY KEY, amount numeric) WITH (connector = 'file', path = 'orders') FORMAT PLAIN ENCODE JSON")
	w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW totals AS SELECT id %% %d AS n, sum(amount) AS amount FROM orders GROUP BY 1", groups))
	w.Exec("CREATE MATERIALIZED VIEW overall AS SELECT count(*) AS n, sum(amount) AS amount FROM orders")
	w.Exec("FLUSH")
	w.expect("SELECT * FROM overall", fmt.Sprintf("%d|%d", len(amounts), total))
	w.expect("SELECT count(*), sum(amount * amount) FROM totals", fmt.Sprintf("%d|%d", len(totals), squares))
}
