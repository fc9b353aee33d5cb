// Package sinks_test checks that a sink's other end stays exact beside copies of its server, and when that end loses things.
package sinks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// awaitStatus waits until every sink of a server has a status, and an error that holds the given words.
func awaitStatus(t *testing.T, conn *pgx.Conn, status, words string) {
	t.Helper()
	eventually(t, func() error {
		rows, err := server.Query(t.Context(), conn, "SELECT status, error FROM weir.sinks")
		differs := func(row string) bool { return !strings.HasPrefix(row, status+"|") || !strings.Contains(row, words) }
		if err == nil && (len(rows) == 0 || slices.ContainsFunc(rows, differs)) {
			return fmt.Errorf("the sinks are %q, want %s with %q", rows, status, words)
		}
		return err
	})
}

func refuses(t *testing.T, s *server.Server, statement, code string) {
	t.Helper()
	if _, err := server.Query(t.Context(), s.Conn, statement); server.Code(err) != code {
		t.Fatalf("%s gave %v, want %s", statement, err, code)
	}
}

// notices runs statements, and returns what the server had to say of them.
func notices(s *server.Server, statements string) (said string) {
	s.OnNotice = func(n *pgconn.Notice) { said += n.Message + "\n" }
	s.Exec(statements)
	s.OnNotice = nil
	return said
}

// restore starts another server from the backup "b", with the same folder for files.
func restore(t *testing.T, s *server.Server) *server.Server {
	dir := t.TempDir()
	must(t, engine.Restore(filepath.Join(s.Options.Files, "b"), dir, nil))
	return server.Start(t, engine.Options{Dir: dir, Files: s.Options.Files})
}

// copyFolder stops a server, copies its data folder by hand, and starts it again.
func copyFolder(t *testing.T, s *server.Server) engine.Options {
	must(t, s.Stop())
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(s.Options.Dir)))
	s.Restart()
	return engine.Options{Dir: dir, Files: s.Options.Files}
}

// A message has an empty value if it is a tombstone.
type message struct{ key, value string }

// readTopic returns what a read_committed consumer gets from a topic that no transaction is being committed to.
func readTopic(t *testing.T, b *kafka.Broker, topic string) (messages []message) {
	t.Helper()
	for _, r := range b.Committed(t, topic) {
		messages = append(messages, message{string(r.Key), string(r.Value)})
	}
	return messages
}

func partsIn(t *testing.T, dir string) []string {
	names, err := filepath.Glob(filepath.Join(dir, "part-*"))
	must(t, err)
	return names
}

func readFolder(t *testing.T, dir string) (messages []message) {
	for _, name := range partsIn(t, dir) {
		text, err := os.ReadFile(name)
		must(t, err)
		for line := range strings.Lines(string(text)) {
			messages = append(messages, message{value: line})
		}
	}
	return messages
}

// A row is what every sink of these tests writes.
type row struct{ K, V int64 }

func (r row) String() string { return fmt.Sprintf("%d|%d", r.K, r.V) }

// fold returns the rows that a consumer of a format has after some messages. It holds
// Debezium's events to the rule that before is the key's last row.
func fold(t *testing.T, format string, messages []message) (rows []string) {
	t.Helper()
	table := map[int64]row{}
	for _, m := range messages {
		var r struct {
			row
			Before, After *row
		}
		text := m.value
		if text == "" {
			text = m.key
		}
		must(t, json.Unmarshal([]byte(text), &r))
		switch {
		case format == "plain":
			rows = append(rows, r.String())
		case m.value == "":
			delete(table, r.K)
		case format == "upsert":
			table[r.K] = r.row
		default:
			applyEvent(t, table, r.Before, r.After)
		}
	}
	for _, r := range table {
		rows = append(rows, r.String())
	}
	return rows
}

func applyEvent(t *testing.T, table map[int64]row, before, after *row) {
	t.Helper()
	if before != nil {
		if table[before.K] != *before {
			t.Fatalf("an event's before is %v, but the key's row was %v", before, table[before.K])
		}
		delete(table, before.K)
	}
	if after != nil {
		if old, ok := table[after.K]; ok {
			t.Fatalf("an event creates %v, but the key had the row %v", after, old)
		}
		table[after.K] = *after
	}
}

func wantRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	slices.Sort(got)
	slices.Sort(want)
	if slices.Equal(got, want) {
		return
	}
	if len(got)+len(want) > 40 {
		t.Fatalf("got %d rows, %d of them distinct, which are not the %d wanted", len(got), len(slices.Compact(got)), len(want))
	}
	t.Fatalf("got  %q\nwant %q", got, want)
}

// A site is a server with a table t, and the other end of a sink from it.
type site struct {
	*server.Server
	t      *testing.T
	format string
	broker *kafka.Broker // nil for files
	// create makes the sink, which is named out.
	create string
}

func newSite(t *testing.T, b *kafka.Broker, format string) *site {
	s := &site{Server: server.Start(t, engine.Options{}), t: t, format: format, broker: b}
	options := "connector = 'file', path = 'out'"
	if b != nil {
		options = b.CreateTopic(t, "out", 2)
	}
	if format == "plain" {
		s.Exec("CREATE TABLE t (k int, v int) APPEND ONLY")
	} else {
		s.Exec("CREATE TABLE t (k int PRIMARY KEY, v int)")
	}
	s.create = fmt.Sprintf("CREATE SINK out FROM t WITH (%s) FORMAT %s ENCODE JSON", options, format)
	return s
}

// eachSink runs a test for each connector that has one of the formats.
func eachSink(t *testing.T, formats string, test func(*testing.T, *site)) {
	for format := range strings.FieldsSeq(formats) {
		t.Run("kafka "+format, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, kafka.Fake(t), format))
		})
		if format != "upsert" {
			t.Run("file "+format, func(t *testing.T) {
				t.Parallel()
				test(t, newSite(t, nil, format))
			})
		}
	}
}

func (s *site) folder() string { return filepath.Join(s.Options.Files, "out") }

func (s *site) messages() []message {
	if s.broker == nil {
		return readFolder(s.t, s.folder())
	}
	return readTopic(s.t, s.broker, "out")
}

// expect checks the rows that a consumer of the sink has.
func (s *site) expect(rows ...string) {
	s.t.Helper()
	wantRows(s.t, fold(s.t, s.format, s.messages()), rows...)
}

// consume takes away all of the output, and returns it.
func (s *site) consume() []message {
	messages := s.messages()
	if s.broker != nil {
		s.broker.Expire(s.t, "out")
	}
	for _, name := range partsIn(s.t, s.folder()) {
		must(s.t, os.Remove(name))
	}
	return messages
}
