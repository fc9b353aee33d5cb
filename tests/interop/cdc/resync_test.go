package cdc_test

import (
	"fmt"
	"slices"
	"testing"
)

// The table has dropped a repeat that is the last message of its key, and has yet to take a transaction that is incomplete.
func TestResyncAmongUpstreamTransactions(t *testing.T) {
	eachDialect(t, dialects, func(t *testing.T, s *script) {
		for _, table := range []string{"a", "b"} {
			s.Exec(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY) WITH (%s%s) FORMAT DEBEZIUM ENCODE JSON`,
				table, s.broker.Options(fmt.Sprintf(s.topic, table)), inTransactions))
		}
		transfer := func(transaction int) {
			s.send("u", change{"a", 1, -transaction, 100*transaction + 1, 1}, change{"b", 2, transaction, 100*transaction + 2, 1})
			s.end(transaction, 1, 1)
		}
		transfer(1)
		transfer(2)
		transfer(1)
		s.Exec(`FLUSH`)
		s.send("u", change{"b", 2, 3, 302, 1})
		for _, table := range []string{"a", "b"} {
			s.Exec(`ALTER TABLE ` + table + ` ADD n int`)
			s.Exec(`ALTER TABLE ` + table + ` RESYNC`)
		}
		if got := s.Rows(`SELECT a.n, b.n FROM a, b`); !slices.Equal(got, []string{"-2|2"}) {
			t.Fatalf("got %q", got)
		}
		s.watchTotal()
		s.send("u", change{"a", 1, -3, 301, 1})
		s.end(3, 1, 1)
		s.expect("a1=-3 b2=3")
		s.expectSteadyTotal()
	})
}
