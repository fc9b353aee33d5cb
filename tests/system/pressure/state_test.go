package pressure

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// scatter maps 0..n-1 onto itself in no order, so that state has no locality.
func scatter(i, n int) int { return int(uint64(i) * 2654435761 % uint64(n)) }

const noteBytes = 400

// appendNote appends text that compresses poorly.
func appendNote(dst []byte, id int) []byte {
	var raw [noteBytes / 2]byte
	r := rand.NewPCG(uint64(id), 0)
	for i := range raw {
		raw[i] = byte(r.Uint64())
	}
	return hex.AppendEncode(dst, raw[:])
}

// BenchmarkStateBeyondMemory fills a join and an aggregate with ten times the
// memory limit. Then it sends payments for orders drawn from a set that fits in
// the cache, and from all; each is one probe of the join and one of the aggregate.
func BenchmarkStateBeyondMemory(b *testing.B) {
	const payments, hot = 500_000, 10_000
	orders := 10 * *memoryMiB << 20 / noteBytes
	s := newSubject(b, *memoryMiB)
	s.source("orders", "id bigint, note text")
	s.source("payments", "id bigint, amount bigint")
	s.query(`CREATE MATERIALIZED VIEW paid AS SELECT count(*) AS n, sum(amount) AS amount, sum(ascii(substr(note, amount::int, 1))) AS letters
		FROM orders JOIN payments USING (id)`)
	s.query(`CREATE MATERIALIZED VIEW repeated AS SELECT count(*) AS n FROM
		(SELECT id FROM (SELECT id FROM orders UNION ALL SELECT id FROM payments) u GROUP BY id HAVING count(*) > 1) g`)

	s.rate("load", "orders-1.jsonl", orders, func(dst []byte, i int) []byte {
		id := scatter(i, orders)
		return append(appendNote(fmt.Appendf(dst, `{"id":%d,"note":"`, id), id), `"}`...)
	})
	var amounts, letters int
	paid, r := map[int]bool{}, rand.New(rand.NewPCG(1, 1))
	for i, phase := range []struct {
		name string
		keys int
	}{{"warm-up", hot}, {"cached", hot}, {"uncached", orders}} {
		s.rate(phase.name, fmt.Sprintf("payments-%d.jsonl", i), payments, func(dst []byte, _ int) []byte {
			id, amount := scatter(r.IntN(phase.keys), orders), 1+r.IntN(noteBytes)
			paid[id], amounts, letters = true, amounts+amount, letters+int(appendNote(nil, id)[amount-1])
			return fmt.Appendf(dst, `{"id":%d,"amount":%d}`, id, amount)
		})
	}
	s.expect("SELECT * FROM paid, repeated", fmt.Sprintf("%d|%d|%d|%d", 3*payments, amounts, letters, len(paid)))
	s.checkPeak()
}

// rate reports how many lines a second the views take from a new file.
func (s *subject) rate(name, file string, n int, line func(dst []byte, i int) []byte) {
	s.check(s.produce(file, n, line))
	start := time.Now()
	s.query("FLUSH")
	s.ReportMetric(float64(n)/time.Since(start).Seconds(), name+"-rows/s")
}
