package cdc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/tests/rig/server"
)

// truncateSteps returns, for each partition of a, the steps that write its part of this history:
// the ids 0 to 2, a truncate, and the ids 10 to 12. The truncate goes to the given partition.
func truncateSteps(s *script, partition int, numbered bool) (steps [3][]func()) {
	add := func(op string, id, position, order int) {
		if !numbered {
			order = 0
		}
		steps[id%3] = append(steps[id%3], func() { s.send(op, change{"a", id, 1, position, order}) })
	}
	for id := range 3 {
		add("c", id, 100+id, id+1)
	}
	add("t", partition, 103, 4)
	for i := range 3 {
		add("c", 10+i, 104+i, 5+i)
	}
	return steps
}

const afterTruncate = "a10=1 a11=1 a12=1"

func TestTruncateInABacklog(t *testing.T) {
	for _, options := range []string{"", inTransactions} {
		eachDialect(t, dialects, func(_ *testing.T, s *script) {
			for _, steps := range truncateSteps(s, 1, options != "") {
				for _, step := range steps {
					step()
				}
			}
			s.end(1, 7)
			s.create(options)
			s.expect(afterTruncate)
		})
	}
}

func TestTruncateInAnyOrderOfArrival(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 0))
			s := newScript(t, dialects[r.IntN(len(dialects))])
			options := []string{"", "", inTransactions}[seed%3]
			s.create(options)
			s.end(1, 7)
			// The second round is Debezium's repeat, whose truncate may go to another partition.
			for round := range 2 {
				steps := truncateSteps(s, r.IntN(3), options != "")
				for left := 7; left > 0; {
					p := r.IntN(3)
					if len(steps[p]) == 0 {
						continue
					}
					steps[p][0]()
					steps[p], left = steps[p][1:], left-1
					s.Exec(`FLUSH`)
					if r.IntN(6) == 0 {
						s.Restart()
					}
					if round == 1 {
						s.expect(afterTruncate)
					}
				}
				s.expect(afterTruncate)
			}
		})
	}
}

// MySQL's truncate is in no transaction.
func TestTruncateBetweenTransactions(t *testing.T) {
	s := newScript(t, mysql)
	s.create(inTransactions)
	s.send("c", change{"a", 0, 1, 100, 1}, change{"a", 1, 1, 101, 2})
	s.send("t", change{"a", 2, 0, 200, 0})
	s.send("c", change{"a", 3, 1, 300, 1})
	s.expect("")
	s.end(1, 2)
	s.end(3, 1)
	s.expect("a3=1")
	s.send("c", change{"a", 4, 1, 500, 1})
	s.end(5, 1)
	s.expect("a3=1 a4=1")
	s.Restart()
	s.send("t", change{"a", 2, 0, 400, 0})
	s.expect("a4=1")
}

func TestLateTruncateKeepsEveryLaterRow(t *testing.T) {
	s := newScript(t, postgres)
	s.create("")
	const rows = 600 // more than is read again at first
	s.send("c", change{"a", 1, 1, 100, 0})
	for i := range rows {
		s.send("c", change{"a", 3 * i, 1, 300 + i, 0})
	}
	s.send("d", change{"a", 0, 0, 1000, 0})
	s.Exec(`FLUSH`)
	s.send("t", change{"a", 2, 0, 200, 0})
	s.Exec(`FLUSH`)
	if got := s.Rows(`SELECT count(*), min(id) FROM a`); !slices.Equal(got, []string{fmt.Sprint(rows-1, "|3")}) {
		t.Fatalf("got %q", got)
	}
}

// A restored database's log starts again from a low position.
func TestRowsOfANewLogOutliveAnOldTruncate(t *testing.T) {
	s := newScript(t, postgres)
	s.create("")
	s.event("t", change{table: "a"}, s.source(9, 900)+`,"ts_ms":1700000000000`)
	s.expect("")
	s.event("c", change{table: "a", id: 1, n: 1}, s.source(1, 100)+`,"ts_ms":1700000900000`)
	s.expect("a1=1")
}

func TestTruncatesThatTheirSourceDoesNotPlace(t *testing.T) {
	for _, source := range []string{`"db":"d"`, `"lsn":7`, `"lsn":7,"ts_ms":1700000000000`} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			s := newScript(t, postgres)
			send := func(op string, ids ...int) {
				for _, id := range ids {
					s.event(op, change{table: "a", id: id, n: 1}, source)
				}
			}
			send("c", 0, 1, 2)
			send("t", 1)
			send("c", 10, 11, 12)
			s.create("")
			s.expect(afterTruncate)
			send("t", 2)
			s.expect("")
			send("c", 3)
			s.expect("a3=1")
		})
	}
}

func TestTruncateThatNothingTellsFromARowStopsTheTable(t *testing.T) {
	s := newScript(t, postgres)
	s.create("")
	before := s.now
	s.event("c", change{table: "a", id: 1, n: 1}, `"db":"d"`)
	s.expect("a1=1")
	s.now = before
	s.produce("p.s.a", 0, nil, `{"op":"t"}`)
	if _, err := server.Query(t.Context(), s.Conn, `FLUSH`); server.Code(err) != "22000" {
		t.Fatalf("FLUSH gave %v", err)
	}
}

func TestRowsOfAnotherShardOutliveATruncate(t *testing.T) {
	s := newScript(t, postgres)
	s.create("")
	s.send("t", change{"a", 0, 0, 900, 0})
	s.expect("")
	s.event("c", change{table: "a", id: 1, n: 1}, s.source(1, 100)+`,"name":"east"`)
	s.expect("a1=1")
}

// A truncate that a crash has lost may be sent again to a partition that has later transactions already.
func TestLostTruncateComesAgainElsewhere(t *testing.T) {
	s := newScript(t, postgres)
	s.create(inTransactions)
	s.send("c", change{"a", 0, 1, 100, 1})
	s.end(1, 1)
	s.end(2, 1)
	s.send("c", change{"a", 1, 1, 300, 1})
	s.end(3, 1)
	s.expect("a0=1")
	s.send("t", change{"a", 1, 0, 200, 1})
	s.send("c", change{"a", 1, 1, 300, 1})
	s.expect("a1=1")
}

func TestTruncateOfCanal(t *testing.T) {
	s := newScript(t, mysql)
	send := func(kind string, id, batch int) {
		s.produce("p.d.a", id%3, nil, fmt.Sprintf(`{"type":"%s","data":[{"id":"%d","n":"1"}],"es":1000,"ts":1500,"id":%d}`, kind, id, batch))
	}
	s.Exec(`CREATE TABLE a (id int PRIMARY KEY, n int) WITH (` + s.broker.Options("p.d.a") + `) FORMAT CANAL ENCODE JSON`)
	s.Exec(`CREATE TABLE b (id int, n int)`)
	send("INSERT", 1, 1)
	send("INSERT", 10, 3)
	s.expect("a1=1 a10=1")
	send("TRUNCATE", 0, 2)
	send("INSERT", 2, 1)
	send("INSERT", 11, 3)
	s.expect("a10=1 a11=1")
}
