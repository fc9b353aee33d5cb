// Package tpch_test keeps views with the shapes of TPC-H's queries, and compares them with PostgreSQL's.
package tpch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
)

const shapes = 22

func TestViewsUnderInsertsAndDeletes(t *testing.T) {
	conn := postgres.Connect(t)
	w := &warehouse{Rand: rand.New(rand.NewPCG(1, 0))}
	pair := oracle.NewPair(t, oracle.StartWeir(t, w.Rand), conn)
	views := oracle.Statements(t, "testdata/views.sql")
	setup := oracle.Statements(t, "testdata/schema.sql")
	for _, d := range dimensions {
		setup = append(setup, w.fill(d))
	}
	for _, statement := range slices.Concat(setup, w.sell(120), views) {
		pair.Exec(statement)
	}
	// Without statistics PostgreSQL picks slow plans.
	if analyzed := oracle.Ask(t, conn, "ANALYZE"); analyzed.Err != nil {
		t.Fatal(analyzed.Err)
	}

	var answers [shapes][]string
	for _, d := range dimensions {
		for _, change := range slices.Concat(w.sell(25), w.replace(d), w.cancel()) {
			pair.Exec(change)
			for i := range answers {
				answers[i] = append(answers[i], strings.Join(pair.Exec(fmt.Sprint("SELECT * FROM q", i+1)).Rows, "\n"))
			}
		}
	}
	for i, history := range answers {
		if len(slices.Compact(history)) < 3 {
			t.Errorf("q%d has hardly changed, so the data does not test it", i+1)
		}
	}
	for _, view := range views {
		if _, query, ok := strings.Cut(view, " AS\n"); ok {
			pair.Exec(query)
		}
	}
}
