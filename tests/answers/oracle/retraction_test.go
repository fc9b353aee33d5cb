// Package oracle_test compares Weir's views and queries with PostgreSQL's answers.
package oracle_test

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
)

func newPair(t *testing.T, r *rand.Rand) *oracle.Pair {
	t.Helper()
	conn := postgres.Connect(t)
	return oracle.NewPair(t, oracle.StartWeir(t, r), conn)
}

// Each script aims at a kind of fault that incremental engines are prone to.
func TestRetractionCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/retraction/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			pair := newPair(t, rand.New(rand.NewPCG(uint64(i), 0)))
			for _, statement := range oracle.Statements(t, path) {
				t.Log(statement)
				pair.Exec(statement)
				pair.CheckViews()
			}
		})
	}
}
