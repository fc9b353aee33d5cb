// Package fraud is a workload for MATCH_RECOGNIZE: card payments, among which three or more
// failures and then a success within ten minutes are suspect. It works out the answer in plain Go.
package fraud

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
)

// These are written alike for Weir and Flink.
const (
	// Columns defines the relation payments.
	Columns = `payments (id BIGINT, card BIGINT, merchant VARCHAR, amount BIGINT, ok BOOLEAN, paid_at TIMESTAMP(3),
		WATERMARK FOR paid_at AS paid_at - INTERVAL '4' SECOND)`
	// Matches is an item of FROM with a row for each match.
	Matches = `payments MATCH_RECOGNIZE (
		PARTITION BY card ORDER BY paid_at
		MEASURES COUNT(f.id) AS failures, FIRST(f.id) AS first_id, s.id AS paid_id, s.amount AS amount
		ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
		PATTERN (f{3,} s) WITHIN INTERVAL '10' MINUTE
		DEFINE f AS NOT f.ok, s AS s.ok) AS m`
	// Summand is what a digest of the matches sums.
	Summand = "card + 3 * failures + 5 * first_id + 7 * paid_id + 11 * amount"
)

const (
	cards = 100_000
	// A payment's id is its time in milliseconds, so no two tie. They are out of order within each block.
	block  = 1000
	within = 10 * 60 * 1000
	// One payment in attackShare tries one of a few stolen cards, and most of those fail.
	attackShare, stolenCards = 20, 50
)

type payment struct {
	id, card, amount int
	ok               bool
}

// A generator makes payments in order of time, and notes the matches among them.
type generator struct {
	*rand.Rand
	stolen [stolenCards]int
	// failures has, for each card, the ids of those since its last success.
	failures [cards][]int
	answer   workload.Digest
}

func (g *generator) next(id int) payment {
	p := payment{id: id, card: g.IntN(cards), amount: 1 + g.IntN(50_000), ok: g.IntN(20) > 0}
	if g.IntN(attackShare) == 0 {
		stolen := &g.stolen[g.IntN(stolenCards)]
		p.card, p.ok = *stolen, g.IntN(5) == 0
		if p.ok {
			*stolen = g.IntN(cards)
		}
	}
	recent := slices.DeleteFunc(g.failures[p.card], func(failure int) bool { return id-failure >= within })
	if !p.ok {
		g.failures[p.card] = append(recent, id)
		return p
	}
	if len(recent) >= 3 {
		g.answer.Rows++
		g.answer.Sum += p.card + 3*len(recent) + 5*recent[0] + 7*id + 11*p.amount
	}
	g.failures[p.card] = recent[:0]
	return p
}

// Write fills a file with so many payments as lines of JSON, and returns the digest of their matches.
// The last is a failure a minute after the others, which takes the watermark past them.
func Write(path string, count int) (workload.Digest, error) {
	file, err := os.Create(path)
	if err != nil {
		return workload.Digest{}, err
	}
	out, g := bufio.NewWriterSize(file, 1<<20), &generator{Rand: rand.New(rand.NewPCG(1, 1))}
	for i := range g.stolen {
		g.stolen[i] = g.IntN(cards)
	}
	var payments []payment
	for first := 0; first < count-1; first += block {
		payments = payments[:0]
		for id := first; id < min(first+block, count-1); id++ {
			payments = append(payments, g.next(id))
		}
		g.Shuffle(len(payments), func(i, j int) { payments[i], payments[j] = payments[j], payments[i] })
		for _, p := range payments {
			p.write(out)
		}
	}
	payment{id: count + 60_000}.write(out)
	return g.answer, errors.Join(out.Flush(), file.Close())
}

// write leaves an error for Flush to return.
func (p payment) write(out *bufio.Writer) {
	at := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(p.id) * time.Millisecond)
	_, _ = fmt.Fprintf(out, `{"id":%d,"card":%d,"merchant":"merchant-%d","amount":%d,"ok":%t,"paid_at":"%s"}`+"\n",
		p.id, p.card, p.amount%997, p.amount, p.ok, at.Format("2006-01-02 15:04:05.000"))
}
