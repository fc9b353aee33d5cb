package oracle_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/answers/oracle/internal/generate"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var indexSeeds = flag.Uint64("index-seeds", 6, "how many random sets of partial and expression indexes to try")

// Random indexes are made, written to and searched, in and out of transactions, and with writes that spill.
func TestRandomIndexes(t *testing.T) {
	conn := postgres.Connect(t)
	var lookups, served int
	for seed := *firstSeed; seed < *firstSeed+*indexSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if reset := oracle.Ask(t, conn, "ROLLBACK; DROP SCHEMA public CASCADE; CREATE SCHEMA public"); reset.Err != nil {
				t.Fatal(reset.Err)
			}
			r := rand.New(rand.NewPCG(seed, 3))
			options := engine.Options{Dir: "data", FS: vfs.NewMem(), Tuning: oracle.RandomTuning(r)}
			options.SpillBytes = int64(r.IntN(2))
			tr := &indexTrial{t: t, r: r, pair: oracle.NewPair(t, server.Start(t, options), conn), generator: generate.New(r)}
			tr.run()
			lookups, served = lookups+tr.lookups, served+tr.served
		})
	}
	t.Logf("%d lookups, of which an index served %d", lookups, served)
	if served < lookups/4 {
		t.Error("the indexes are hardly used")
	}
}

type indexTrial struct {
	t         *testing.T
	r         *rand.Rand
	pair      *oracle.Pair
	generator *generate.Generator
	indexes   []generate.Index
	inBlock   bool

	lookups, served int
}

func (tr *indexTrial) run() {
	for _, statement := range append(generate.Schema(), tr.generator.Fill()...) {
		tr.attempt(statement)
	}
	for round := range 8 {
		tr.inBlock = round%2 == 1
		if tr.inBlock {
			tr.pair.Exec("BEGIN")
		}
		index := tr.generator.Index()
		tr.indexes = append(tr.indexes, index)
		tr.attempt(tr.generator.IndexedChange(index))
		tr.attempt(index.Create)
		for range 8 {
			index := tr.indexes[tr.r.IntN(len(tr.indexes))]
			tr.attempt(tr.generator.IndexedChange(index))
			tr.look(tr.generator.Lookup(index))
		}
		if tr.inBlock {
			tr.pair.Exec("COMMIT")
		}
	}
}

// attempt runs a statement that may fail, and leaves any transaction able to go on.
func (tr *indexTrial) attempt(statement string) {
	tr.t.Log(statement)
	if !tr.inBlock {
		tr.pair.Run(statement)
		return
	}
	tr.pair.Exec("SAVEPOINT s")
	if tr.pair.Run(statement).Err != nil || tr.r.IntN(8) == 0 {
		tr.pair.Exec("ROLLBACK TO s")
	}
}

func (tr *indexTrial) look(query string) {
	tr.pair.Exec(query)
	tr.lookups++
	if strings.Contains(strings.Join(tr.pair.Weir.Rows("EXPLAIN "+query), "\n"), "Scan index") {
		tr.served++
	}
}
