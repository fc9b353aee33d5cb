package replicate_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest/simdb"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

func init() { connector.Register(simdb.Driver) }

const total = `SELECT (SELECT coalesce(sum(n), 0) FROM keyed) + (SELECT coalesce(sum(n), 0) FROM bag) AS total`

// The tables equal the database's and are never out of balance, through copies, failures and losses of power.
func TestRandomTransactions(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { replicateAtRandom(t, seed) })
	}
}

func replicateAtRandom(t *testing.T, seed uint64) {
	var log bytes.Buffer
	random, disk := rand.New(rand.NewPCG(seed, 1)), simdisk.New(seed)
	database, options := simdb.New(seed)
	s := server.Start(t, engine.Options{Dir: "/data", FS: disk, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	whileWriting := func(statements ...string) {
		done := make(chan struct{})
		var writer sync.WaitGroup
		defer writer.Wait()
		defer close(done)
		writer.Go(func() {
			for {
				database.Commit()
				select {
				case <-done:
					return
				case <-time.After(2 * time.Millisecond):
				}
			}
		})
		for _, statement := range statements {
			if rows := s.Rows(statement); rows != nil && !slices.Equal(rows, []string{"0"}) {
				t.Fatalf("%s: %q", statement, rows)
			}
		}
	}
	whileWriting(`CREATE SOURCE db WITH (`+options+`)`, `CREATE TABLE bag (*) FROM db TABLE 'bag'`, `CREATE TABLE keyed (*) FROM db TABLE 'keyed'`,
		`CREATE MATERIALIZED VIEW books AS `+total)
	if seed%2 == 0 { // The tables then pass on each change, and not their sum.
		s.Exec(`CREATE MATERIALIZED VIEW history AS SELECT count(*) FROM changes(keyed) UNION ALL SELECT count(*) FROM changes(bag)`)
	}
	for range 25 {
		resync := []string{`ALTER TABLE keyed RESYNC`, `ALTER TABLE bag RESYNC`, `ALTER SOURCE db RESYNC`}[random.IntN(3)]
		whileWriting(append(slices.Repeat([]string{`TABLE books`, total}, random.IntN(20)), resync, `TABLE books`)...)
		if random.IntN(3) == 0 {
			database.Deafen(true)
			disk = disk.Crash()
			s.Options.FS = disk
			if err := s.Stop(); err != nil {
				t.Fatal(err)
			}
			database.Deafen(false)
			s.Restart()
		}
		whileWriting(`TABLE books`, total, `FLUSH`, total)
		for _, table := range []string{simdb.Keyed, simdb.Bag} {
			got := s.Rows(`FLUSH; TABLE ` + table)
			slices.Sort(got)
			if want := database.Rows(table); !slices.Equal(got, want) {
				t.Fatalf("%s has\n%q, want\n%q", table, got, want)
			}
		}
	}
	// A table that has come apart is copied again, which would hide the fault.
	if err := s.Stop(); err != nil || strings.Contains(log.String(), "copied again") {
		t.Fatalf("%v\n%s", err, &log)
	}
}
