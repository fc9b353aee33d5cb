package cdc_test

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

func TestUpstreamTransactionsAreWhole(t *testing.T) {
	b, s := kafka.Fake(t), server.Start(t, engine.Options{})
	b.CreateTopic(t, "p.transaction", 1)
	create := func(table string) {
		s.Exec(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY, n int) WITH (%s, transaction.topic = 'p.transaction') FORMAT DEBEZIUM ENCODE JSON`,
			table, b.Options("p.s."+table)))
	}
	set := func(table string, transaction int, n string) {
		b.Produce(t, "p.s."+table, 1, fmt.Sprintf(`{"op":"u","after":{"id":1,"n":%s},"source":{"schema":"s","table":"%s"},`+
			`"transaction":{"id":"%d:77","data_collection_order":1}}`, n, table, transaction))
	}
	end := func(transaction int) {
		b.Produce(t, "p.transaction", 0, fmt.Sprintf(`{"status":"END","id":"%d:99","data_collections":[`+
			`{"data_collection":"s.a","event_count":1},{"data_collection":"s.b","event_count":1},{"data_collection":"s.c","event_count":1}]}`, transaction))
	}
	expect := func(want ...string) {
		t.Helper()
		s.Exec(`FLUSH`)
		if got := s.Rows(`SELECT a.n, b.n FROM a FULL JOIN b USING (id)`); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	for _, table := range []string{"a", "b", "c"} {
		b.CreateTopic(t, "p.s."+table, 2)
	}
	create("a")
	create("b")
	b.Produce(t, "p.s.a", 1, `{"op":"r","after":{"id":1,"n":0}}`)
	set("a", 1, "1")
	expect("0|NULL")
	end(1)
	expect("0|NULL")
	for deadline := time.Now().Add(time.Minute); !strings.Contains(fmt.Sprint(s.Rows(`SELECT error FROM weir.sources`)), `lacks 1 of its events in "b"`); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the stall is not explained")
		}
	}
	set("b", 1, "1")
	set("a", 2, "2")
	set("b", 2, "2")
	end(2)
	expect("2|2")

	s.Restart()
	set("a", 1, "1") // a repeat
	end(1)
	expect("2|2")

	// A table that is made later applies the transactions that the others have.
	set("c", 1, "1")
	set("c", 2, "2")
	create("c")
	expect("2|2")
	if got := s.Rows(`SELECT n FROM c`); !slices.Equal(got, []string{"2"}) {
		t.Fatalf("c has %q", got)
	}

	set("a", 3, "3")
	set("b", 3, `"bad"`)
	set("c", 3, "3")
	end(3)
	if _, err := server.Query(t.Context(), s.Conn, `FLUSH`); server.Code(err) != "22000" || s.Rows(`SELECT n FROM a`)[0] != "2" {
		t.Fatalf("a bad event gave %v", err)
	}
	s.Exec(`ALTER TABLE b SET (on_error = 'skip')`)
	expect("3|2")
}
