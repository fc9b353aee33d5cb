package cdc_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/server"
)

func TestTransactionsOfEveryConnector(t *testing.T) {
	eachDialect(t, dialects, func(_ *testing.T, s *script) {
		s.create(inTransactions)
		want := ""
		for n := 1; n <= 5; n++ {
			s.begin(n)
			s.end(n, 2)
			s.send("c", change{"a", 2 * n, n, 100 * n, 1})
			s.expect(want)
			s.send("c", change{"a", 2*n + 1, n, 100*n + 1, 2})
			want += fmt.Sprintf("a%d=%d a%d=%[2]d ", 2*n, n, 2*n+1)
			s.expect(want)
		}
	})
}

func TestCollectionOfAnotherDatabaseIsNotAwaited(t *testing.T) {
	s := newScript(t, sqlServer)
	s.create(inTransactions)
	s.collection = "other.dbo.%s"
	s.end(1, 1)
	s.collection = sqlServer.collection
	s.send("c", change{"a", 1, 1, 200, 1})
	s.end(2, 1)
	s.expect("a1=1")
}

func TestEventsThatNoEndCountsAreApplied(t *testing.T) {
	s := newScript(t, postgres)
	s.collection = "renamed.%s"
	s.create(inTransactions)
	s.end(1, 3)
	s.expect("")
	s.send("c", change{"a", 1, 1, 101, 2})
	s.expect("a1=1")
	s.Restart()
	s.send("c", change{"a", 0, 1, 100, 1}, change{"a", 1, 2, 102, 3}, change{"a", 1, 1, 101, 2})
	s.expect("a0=1 a1=2")
}

func TestDebeziumRestartsInsideATransaction(t *testing.T) {
	// The transaction changes b1, and then a1 to a4.
	run := func(s *script, from, until int) {
		for id := from; id <= until; id++ {
			s.send("c", change{"a", id, id, 100 + id, id - from + 1})
		}
	}
	const whole = "a1=1 a2=2 a3=3 a4=4 b1=9"
	for _, c := range []struct {
		name string
		// The first run sends the rows up to sent, and the second those from resumed.
		sent, resumed int
	}{{"early", 1, 2}, {"half way", 2, 3}, {"late", 3, 4}, {"with repeats", 3, 2}, {"with only repeats", 4, 3}} {
		t.Run(c.name, func(t *testing.T) {
			eachDialect(t, []dialect{postgres, mysql}, func(_ *testing.T, s *script) {
				s.create(inTransactions)
				s.begin(1)
				s.send("c", change{"b", 1, 9, 100, 1})
				run(s, 1, c.sent)
				s.begin(1)
				s.end(1, 5-c.resumed)
				s.expect("")
				s.Restart()
				run(s, c.resumed, 4)
				s.expect(whole)
				s.begin(2)
				s.send("u", change{"a", 4, 5, 200, 1})
				s.end(2, 1)
				s.begin(1)
				run(s, 4, 4)
				s.end(1, 1)
				s.expect("a1=1 a2=2 a3=3 a4=5 b1=9")
			})
		})
	}
	t.Run("after its END", func(t *testing.T) {
		s := newScript(t, postgres)
		s.create(inTransactions)
		s.begin(1)
		s.send("c", change{"b", 1, 9, 100, 1})
		run(s, 1, 2)
		s.end(1, 4, 1)
		s.begin(1)
		run(s, 2, 3)
		s.expect("")
		s.send("c", change{"a", 4, 4, 104, 3})
		s.expect(whole)
	})
}

func TestChangesThatShareAPositionAreAllApplied(t *testing.T) {
	s := newScript(t, postgres)
	s.create(inTransactions)
	s.begin(1)
	s.send("c", change{"a", 1, 1, 100, 1}, change{"a", 4, 1, 100, 2})
	s.send("u", change{"a", 1, 2, 100, 3}, change{"a", 1, 3, 100, 4}, change{"a", 1, 2, 100, 5})
	s.end(1, 5)
	s.expect("a1=2 a4=1")
}

// firstSnapshot gives the tables a total of 30.
func firstSnapshot(s *script) {
	s.read(50, "first", "a", 0, 10)
	s.read(50, "last_in_data_collection", "a", 1, 10)
	s.read(50, "last", "b", 2, 10)
}

func TestNewSnapshotAfterAnAbandonedTransaction(t *testing.T) {
	for _, backlog := range []bool{false, true} {
		t.Run(fmt.Sprint("backlog=", backlog), func(t *testing.T) {
			eachDialect(t, dialects, func(_ *testing.T, s *script) {
				live := func(want string) {
					if !backlog {
						s.expect(want)
					}
				}
				firstSnapshot(s)
				if !backlog {
					s.create(inTransactions)
					s.expect("a0=10 a1=10 b2=10")
					s.watchTotal()
				}
				s.begin(1)
				s.send("u", change{"a", 0, 5, 100, 1})
				s.send("c", change{"a", 5, 1, 101, 2})
				s.read(250, "first", "a", 0, 4)
				s.read(250, "last_in_data_collection", "a", 3, 6)
				live("a0=10 a1=10 b2=10")
				s.Restart()
				s.read(250, "last", "b", 4, 20)
				live("a0=4 a3=6 b4=20")
				s.begin(3)
				s.send("u", change{"a", 0, 3, 300, 1}, change{"b", 4, 21, 301, 1})
				s.end(3, 1, 1)
				if backlog {
					s.create(inTransactions)
				}
				s.expect("a0=3 a3=6 b4=21")
				s.expectDoubt("%")
				if !backlog {
					s.expectSteadyTotal()
				}
			})
		})
	}
}

func TestNewSnapshotTakesThePlaceOfLostEvents(t *testing.T) {
	s := newScript(t, postgres)
	firstSnapshot(s)
	s.create(inTransactions)
	s.expect("a0=10 a1=10 b2=10")
	s.watchTotal()
	s.begin(1)
	s.send("u", change{"a", 0, 5, 100, 1})
	s.end(1, 1, 1)
	// This snapshot is given up too, and the next leaves b out.
	s.read(250, "first", "a", 0, 4)
	s.read(250, "true", "a", 7, 4)
	s.expect("a0=10 a1=10 b2=10")
	s.read(350, "first", "a", 0, 20)
	s.read(350, "last", "a", 2, 0)
	s.expect("a0=20 a2=0 b2=10")
	s.expectSteadyTotal()
}

func TestNewSnapshotWithoutTransactions(t *testing.T) {
	eachDialect(t, []dialect{postgres, mysql, sqlServer}, func(_ *testing.T, s *script) {
		firstSnapshot(s)
		s.create("")
		s.send("c", change{"a", 5, 1, 100, 0})
		s.expect("a0=10 a1=10 a5=1 b2=10")
		s.read(250, "first", "a", 0, 4)
		s.read(250, "true", "a", 4, 4)
		s.expect("a0=10 a1=10 a5=1 b2=10")
		s.read(250, "last_in_data_collection", "a", 3, 6)
		s.read(250, "last", "b", 4, 20)
		s.expect("a0=4 a3=6 a4=4 b4=20")
	})
}

// A snapshot that a signal asks for may have a filter, so it says nothing of the rows that it leaves out.
func TestSnapshotOnDemandDeletesNothing(t *testing.T) {
	eachDialect(t, dialects, func(_ *testing.T, s *script) {
		firstSnapshot(s)
		s.create(inTransactions)
		s.expect("a0=10 a1=10 b2=10")
		s.event("r", change{table: "a", id: 0, n: 11}, s.source(1, 150)+`,"snapshot":"first"`)
		s.event("r", change{table: "a", id: 3, n: 12}, s.source(1, 150)+`,"snapshot":"last"`)
		s.event("r", change{table: "b", id: 3, n: 13}, s.source(1, 150)+`,"snapshot":"incremental"`)
		s.expect("a0=11 a1=10 a3=12 b2=10 b3=13")
	})
}

func TestSnapshotOfAnotherShardDeletesNothing(t *testing.T) {
	s := newScript(t, postgres)
	firstSnapshot(s)
	s.create("")
	s.expect("a0=10 a1=10 b2=10")
	s.Restart()
	s.event("r", change{table: "a", id: 3, n: 1}, s.source(0, 250)+`,"name":"east","snapshot":"first"`)
	s.event("r", change{table: "a", id: 4, n: 1}, s.source(0, 250)+`,"name":"east","snapshot":"last"`)
	s.expect("a0=10 a1=10 a3=1 a4=1 b2=10")
}

func TestNewSnapshotOfARestoredDatabaseHasALowerPosition(t *testing.T) {
	s := newScript(t, postgres)
	s.create("")
	at := func(position, hour int) string {
		return fmt.Sprintf(`%s,"ts_ms":%d`, s.source(position/100, position), hour*3_600_000)
	}
	s.event("t", change{table: "a"}, at(9000, 1))
	s.event("c", change{table: "a", id: 3, n: 1}, at(9001, 1))
	s.expect("a3=1")
	s.event("r", change{table: "a", id: 1, n: 2}, at(50, 2)+`,"snapshot":"first"`)
	s.event("r", change{table: "a", id: 2, n: 2}, at(50, 2)+`,"snapshot":"last"`)
	s.event("c", change{table: "a", id: 7, n: 3}, at(60, 2))
	s.expect("a1=2 a2=2 a7=3")
}

func TestLaterBeginEndsAnAbandonedTransaction(t *testing.T) {
	s := newScript(t, postgres)
	firstSnapshot(s)
	s.create(inTransactions)
	s.begin(1)
	s.send("u", change{"a", 0, 1, 100, 1})
	s.expect("a0=10 a1=10 b2=10")
	s.begin(2)
	s.send("c", change{"a", 3, 2, 200, 1})
	s.end(2, 1)
	s.expect("a0=1 a1=10 a3=2 b2=10")
	s.expectDoubt("%unfinished transaction%", "a", "b")
	s.Restart()
	s.expect("a0=1 a1=10 a3=2 b2=10")
	s.expectDoubt("%unfinished transaction%", "a", "b")
	s.read(350, "first", "a", 0, 4)
	s.read(350, "last_in_data_collection", "a", 3, 2)
	s.read(350, "last", "b", 4, 20)
	s.expect("a0=4 a3=2 b4=20")
	s.expectDoubt("%")
}

func TestNewSnapshotThatIsTooLargeStopsTheTables(t *testing.T) {
	s := newScript(t, postgres)
	firstSnapshot(s)
	s.create(inTransactions + `, transaction.max_buffer_bytes = 100`)
	s.expect("a0=10 a1=10 b2=10")
	s.begin(1)
	s.send("u", change{"a", 0, 5, 100, 1})
	s.read(250, "first", "a", 0, 4)
	s.read(250, "last", "a", 3, 6)
	if _, err := server.Query(t.Context(), s.Conn, `FLUSH`); server.Code(err) != "54000" {
		t.Fatalf("FLUSH gave %v", err)
	}
	s.Exec(`ALTER TABLE a SET (transaction.max_buffer_bytes = 1000000)`)
	s.expect("a0=4 a3=6 b2=10")
}

func (s *script) deleteRecords(topic string, partition int32, before int64) {
	s.t.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, Partition: partition, At: before})
	_, err := kadm.NewClient(s.client).DeleteRecords(s.t.Context(), offsets)
	must(s.t, err)
}

func TestExpiredMessagesAreNotAwaited(t *testing.T) {
	write := func(s *script) {
		for n := 1; n <= 2; n++ {
			s.begin(n)
			s.send("u", change{"a", 0, n, 100 * n, 1})
			s.end(n, 1)
		}
	}
	t.Run("events", func(t *testing.T) {
		s := newScript(t, postgres)
		write(s)
		s.deleteRecords("p.s.a", 0, 1)
		s.create(inTransactions)
		s.expect("a0=2")
	})
	t.Run("ENDs", func(t *testing.T) {
		s := newScript(t, postgres)
		write(s)
		s.deleteRecords("p.transaction", 0, 4)
		s.create(inTransactions)
		s.expect("a0=2")
	})
	t.Run("and their repeats are known by their places", func(t *testing.T) {
		s := newScript(t, postgres)
		s.create(inTransactions)
		write(s)
		s.expect("a0=2")
		s.deleteRecords("p.transaction", 0, 2)
		s.Restart()
		s.begin(1)
		s.send("u", change{"a", 0, 1, 100, 1})
		s.end(1, 1)
		s.begin(3)
		s.send("u", change{"a", 3, 3, 300, 1})
		s.end(3, 1)
		s.expect("a0=2 a3=3")
	})
}
