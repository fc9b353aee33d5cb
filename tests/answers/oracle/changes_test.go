package oracle_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/tests/answers/oracle/internal/generate"
	"github.com/weirdb/weir/tests/rig/oracle"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of each random test")
	histories = flag.Uint64("histories", 12, "how many random histories of changes to run")
)

// Views are made at random points of the history, so that they start from
// existing rows, and the server now and then restarts with other options.
func TestViewsFollowRandomChanges(t *testing.T) {
	const steps = 50
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			pair, g := newPair(t, r), generate.New(r)
			for _, statement := range generate.Schema() {
				pair.Exec(statement)
			}
			views := oracle.Statements(t, "testdata/views.sql")
			for step := range steps {
				for len(views) > 0 && (r.IntN(3) > 0 || step == steps/4) {
					pair.Exec(views[0])
					views = views[1:]
				}
				change := g.Change()
				t.Log(change)
				pair.Run(change)
				if r.IntN(steps/2) == 0 {
					pair.Weir.Options.Tuning = oracle.RandomTuning(r)
					pair.Weir.Restart()
				}
				pair.CheckViews()
			}
		})
	}
}

// Half of the reads are in a transaction that has changed the tables.
func TestReadsByKeyAndIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(*firstSeed, 2))
	pair, g := newPair(t, r), generate.New(r)
	for _, statement := range slices.Concat(generate.Schema(), g.Fill(), generate.Indexes()) {
		pair.Exec(statement)
	}
	read := func() {
		for range 10 {
			pair.Exec(g.Read())
		}
	}
	for range 10 * *histories {
		pair.Exec("BEGIN")
		if pair.Run(g.Change()).Err == nil {
			read()
		}
		pair.Exec("COMMIT")
		read()
	}
}
