package evolve_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	asJSON    = " FORMAT PLAIN ENCODE JSON"
	asUpserts = " FORMAT UPSERT ENCODE JSON"
)

type weir struct {
	*server.Server
	t      *testing.T
	broker *kafka.Broker
}

func start(t *testing.T) weir { return weir{Server: server.Start(t, engine.Options{}), t: t} }

// each runs a test with a new server on each kind of broker.
func each(t *testing.T, test func(w weir)) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		w := start(t)
		w.broker = b
		test(w)
	})
}

// topic makes one with a single partition, and returns the options of a connector to it.
func (w weir) topic(name string) string { return w.broker.CreateTopic(w.t, name, 1) }

// produce sends messages with the field n, and waits until the views have them.
func (w weir) produce(topic string, numbers ...int) {
	for _, n := range numbers {
		w.broker.Produce(w.t, topic, 0, fmt.Sprintf(`{"n": %d}`, n))
	}
	w.Exec("FLUSH")
}

func (w weir) writeFile(name, line string) {
	path := filepath.Join(w.Options.Files, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(line+"\n"), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w weir) expect(query string, want ...string) {
	w.t.Helper()
	if got := w.Rows(query); !slices.Equal(got, want) {
		w.t.Fatalf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

// execOn runs statements in another session.
func (w weir) execOn(conn *pgx.Conn, statements string) {
	w.t.Helper()
	if _, err := server.Query(w.t.Context(), conn, statements); err != nil {
		w.t.Fatalf("%s\n%v", statements, err)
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
