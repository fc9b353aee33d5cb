package evolve_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

type weir struct {
	*server.Server
	t      *testing.T
	broker *kafka.Broker
}

// each runs a test with a new server on each kind of broker.
func each(t *testing.T, test func(w weir)) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) { test(weir{server.Start(t, engine.Options{}), t, b}) })
}

func (w weir) expect(query string, want ...string) {
	w.t.Helper()
	if got := w.Rows(query); !slices.Equal(got, want) {
		w.t.Fatalf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

func (w weir) refuses(statement, code string) {
	w.t.Helper()
	if _, err := server.Query(w.t.Context(), w.Conn, statement); server.Code(err) != code {
		w.t.Fatalf("%s\ngot %v, want SQLSTATE %s", statement, err, code)
	}
}

// lastValues returns what a consumer keeps of a topic's upserts, sorted.
func (w weir) lastValues(topic string) []string {
	last := map[string]string{}
	for _, record := range w.broker.Committed(w.t, topic) {
		last[string(record.Key)] = string(record.Value)
		if record.Value == nil {
			delete(last, string(record.Key))
		}
	}
	return slices.Sorted(maps.Values(last))
}

// expectSent checks all that a topic has been sent, in any order.
func (w weir) expectSent(topic string, want ...string) {
	w.t.Helper()
	w.Exec("FLUSH")
	var got []string
	for _, record := range w.broker.Committed(w.t, topic) {
		got = append(got, string(record.Value))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s has been sent\n%q, want\n%q", topic, got, want)
	}
}
