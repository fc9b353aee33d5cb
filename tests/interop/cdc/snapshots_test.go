package cdc_test

import (
	"slices"
	"testing"
)

// loaded returns a script whose tables have had the first snapshot.
func loaded(t *testing.T, options string) *script {
	t.Parallel()
	s := newScript(t, postgres)
	firstSnapshot(s)
	s.create(options)
	s.expect("a0=10 a1=10 b2=10")
	return s
}

// expectStale checks which tables say that they may have rows which are gone upstream.
func (s *script) expectStale(want ...string) {
	s.t.Helper()
	s.expectDoubt("%may remain", want...)
}

// expectDoubt checks which tables have an error that matches a pattern.
func (s *script) expectDoubt(pattern string, want ...string) {
	s.t.Helper()
	got := s.Rows(`SELECT DISTINCT name FROM weir.sources WHERE error LIKE '` + pattern + `' ORDER BY name`)
	if !slices.Equal(got, want) {
		s.t.Fatalf("%q have an error like %q, want %q", got, pattern, want)
	}
}

func TestTableThatANewSnapshotLeavesOutKeepsItsRows(t *testing.T) {
	s := loaded(t, inTransactions)
	s.read(250, "first", "a", 0, 4)
	s.read(250, "last", "a", 3, 6)
	s.expect("a0=4 a3=6 b2=10")
	s.expectStale("b")
	s.Restart()
	s.expect("a0=4 a3=6 b2=10")
	s.expectStale("b")
	s.read(350, "last", "b", 5, 1)
	s.expect("a0=4 a3=6 b5=1")
	s.expectStale("a")
}

func TestSnapshotThatIsGivenUpForStreamingDeletesNothing(t *testing.T) {
	s := loaded(t, "")
	s.read(250, "first", "a", 0, 4)
	s.read(250, "true", "a", 3, 6)
	s.send("c", change{"a", 6, 1, 300, 0})
	s.expect("a0=4 a1=10 a3=6 a6=1 b2=10")
	s.Restart()
	s.expectStale("a")
}

func TestFirstRowOfASnapshotDeletesNothing(t *testing.T) {
	s := loaded(t, "")
	s.read(250, "first", "a", 0, 4)
	s.expect("a0=4 a1=10 b2=10")
}

func TestSnapshotWithNoBeginningDeletesNothing(t *testing.T) {
	s := loaded(t, inTransactions)
	s.read(250, "true", "a", 0, 4)
	s.expect("a0=4 a1=10 b2=10")
	s.read(350, "true", "a", 3, 5)
	s.read(350, "last", "a", 6, 6)
	s.expect("a0=4 a1=10 a3=5 a6=6 b2=10")
}

func TestSnapshotWithAnUnreadableRowDeletesNothing(t *testing.T) {
	s := loaded(t, `, on_error = 'skip'`)
	s.read(250, "first", "a", 0, 4)
	s.produce("p.s.a", 0, nil, `{"op":`)
	s.read(250, "last", "a", 3, 6)
	s.expect("a0=4 a1=10 a3=6 b2=10")
	s.expectStale("a")
}

func TestSnapshotThatCannotBeHeldDeletesNothing(t *testing.T) {
	s := loaded(t, `, transaction.max_buffer_bytes = 100`)
	s.read(250, "first", "a", 0, 4)
	s.read(250, "true", "a", 3, 6)
	s.expect("a0=4 a1=10 a3=6 b2=10")
	s.expectStale("a")
}
