// Package sharing tests the joins of tables that views share. A view must equal its query run once, which joins in another way.
package sharing

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/server"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 12, "how many random histories to run")
)

// A history makes, pauses, replaces and drops views over a few joins, while their tables change.
type history struct {
	generator
	*server.Server
	t     *testing.T
	joins []join
	// queries has each view's. paused holds those that cannot be read.
	queries map[string]string
	paused  map[string]bool
	made    int
}

func TestViewsEqualTheirQueries(t *testing.T) {
	shared, count := 0, *seeds
	if testing.Short() {
		count /= 3
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range 70 {
				h.act()
				h.compare()
			}
			for name := range h.paused {
				h.resume(name)
			}
			h.compare()
			shared += len(h.Rows("SELECT view FROM weir.operators WHERE shared LIKE 'computed once%'"))
			h.dropAll()
		})
	}
	if shared < int(count) && !t.Failed() {
		t.Errorf("only %d joins were shared", shared)
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{generator: generator{rand.New(rand.NewPCG(seed, 0))}, t: t, queries: map[string]string{}, paused: map[string]bool{}}
	h.Server = server.Start(t, engine.Options{Dir: "data", FS: vfs.NewMem(), Tuning: h.tuning()})
	h.Exec(schema)
	for _, table := range slices.Concat(tables, tables, tables) {
		h.run(h.insert(table))
	}
	for range 4 {
		h.joins = append(h.joins, h.join())
	}
	return h
}

// tuning may have even small changes go to the disk.
func (h *history) tuning() engine.Tuning {
	tuning := oracle.RandomTuning(h.Rand)
	tuning.BatchRows = pick(h.generator, 1, 1, 2, tuning.BatchRows)
	tuning.SpillBytes = pick[int64](h.generator, 0, 0, 256)
	return tuning
}

func (h *history) run(statements string) {
	h.t.Helper()
	h.t.Log(statements)
	h.Exec(statements)
}

func (h *history) act() {
	names := slices.Sorted(maps.Keys(h.queries))
	choice := h.IntN(40)
	if choice < 6 || len(names) == 0 {
		h.made++
		h.define("CREATE", fmt.Sprint("v", h.made))
		return
	}
	switch name := pick(h.generator, names...); {
	case choice < 8:
		h.define("CREATE OR REPLACE", name)
	case choice < 9:
		h.run("ALTER MATERIALIZED VIEW " + name + " REBUILD")
		h.resume(name)
	case choice < 10:
		h.run("DROP MATERIALIZED VIEW " + name)
		delete(h.queries, name)
		delete(h.paused, name)
	case choice < 13:
		h.run("ALTER MATERIALIZED VIEW " + name + " PAUSE")
		h.paused[name] = true
	case choice < 17:
		h.whileWriting(func() { h.resume(name) })
	case choice < 18:
		h.Options.Tuning = h.tuning()
		h.Restart()
	default:
		h.run(h.transaction())
	}
}

func (h *history) resume(name string) {
	h.run("ALTER MATERIALIZED VIEW " + name + " RESUME")
	delete(h.paused, name)
}

func (h *history) define(verb, name string) {
	h.queries[name] = h.query(pick(h.generator, h.joins...))
	h.whileWriting(func() { h.run(verb + " MATERIALIZED VIEW " + name + " AS " + h.queries[name]) })
	delete(h.paused, name)
}

// whileWriting does something while another session commits.
func (h *history) whileWriting(do func()) {
	var transactions []string
	for range h.IntN(6) {
		transactions = append(transactions, h.transaction())
	}
	conn := h.Connect()
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		defer conn.Close(h.t.Context())
		for _, statements := range transactions {
			if _, err := server.Query(h.t.Context(), conn, statements); err != nil {
				h.t.Errorf("%s\n%v", statements, err)
			}
		}
	})
	h.t.Log("meanwhile: " + strings.Join(transactions, ";\n"))
	do()
}

func (h *history) compare() {
	for name, query := range h.queries {
		if h.paused[name] {
			continue
		}
		got, want := oracle.Ask(h.t, h.Conn, "TABLE "+name), oracle.Ask(h.t, h.Conn, query)
		if !got.Equal(want) {
			plan := strings.Join(h.Rows("EXPLAIN MATERIALIZED VIEW "+name), "\n")
			h.t.Fatalf("%s (%+v)\n%s\nhas\n%s\nand not\n%s", query, h.Options.Tuning, plan, got, want)
		}
	}
}

// dropAll drops the views, which must leave nothing beside the tables.
func (h *history) dropAll() {
	for name := range h.queries {
		h.run("DROP MATERIALIZED VIEW " + name)
	}
	if left := h.Rows("SELECT * FROM weir.arrangements"); len(left) > 0 {
		h.t.Errorf("these arrangements are left: %q", left)
	}
}
