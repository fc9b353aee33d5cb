package source_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// A ledger writes the numbers from 1 up to the topic "t", and checks that a server's view v has counted each once.
type ledger struct {
	*server.Server
	t      *testing.T
	broker *kafka.Broker
	last   int
}

const totals = `SELECT count(*), count(DISTINCT n) AS different, coalesce(sum(n), 0) FROM s`

func newLedger(t *testing.T, b *kafka.Broker) *ledger {
	t.Helper()
	return &ledger{Server: server.Start(t, engine.Options{}), t: t, broker: b}
}

// define creates the source s, with options that follow a comma.
func (l *ledger) define(options string) {
	l.t.Helper()
	l.Exec(`CREATE SOURCE s (n int) WITH (` + l.broker.Options("t") + options + `) FORMAT PLAIN ENCODE JSON`)
}

// follow creates the source s and the view v.
func (l *ledger) follow() *ledger {
	l.t.Helper()
	l.define("")
	l.Exec(`CREATE MATERIALIZED VIEW v AS ` + totals)
	return l
}

func (l *ledger) write(partition int32, count int) {
	l.t.Helper()
	values := make([]string, count)
	for i := range values {
		l.last++
		values[i] = fmt.Sprintf(`{"n":%d}`, l.last)
	}
	l.broker.ProduceDirectly(l.t, "t", partition, values...)
}

func (l *ledger) want() string { return fmt.Sprintf("%d|%d|%d", l.last, l.last, l.last*(l.last+1)/2) }

// exact checks that FLUSH brings every number.
func (l *ledger) exact() {
	l.t.Helper()
	expect(l.t, l.Server, `SELECT * FROM v`, l.want())
}

// flowing checks that every number comes without FLUSH.
func (l *ledger) flowing() {
	l.t.Helper()
	eventually(l.t, l.Server, `SELECT * FROM v`, l.want())
}

// stopped checks that the source has stopped at a loss.
func (l *ledger) stopped(part string) {
	l.t.Helper()
	expectError(l.t, l.Server, `FLUSH`, "72000", part)
	if got := l.Rows(`SELECT DISTINCT status FROM weir.sources`); !slices.Equal(got, []string{"failed"}) {
		l.t.Fatalf("after a loss the status is %q", got)
	}
}

// incomplete checks that FLUSH does not succeed.
func (l *ledger) incomplete() {
	l.t.Helper()
	expectError(l.t, l.Server, `FLUSH`, "08006", `source "s"`)
}

// statuses waits until the partitions' statuses are the given words.
func (l *ledger) statuses(words string) {
	l.t.Helper()
	eventually(l.t, l.Server, `SELECT status FROM weir.sources ORDER BY partition`, strings.Fields(words)...)
}

func eventually(t *testing.T, s *server.Server, query string, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := s.Rows(query)
		if slices.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s\n got %q\nwant %q\n%q", query, got, want, s.Rows(`SELECT partition, position, status, error FROM weir.sources`))
		}
	}
}
