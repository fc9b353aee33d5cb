package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
)

func TestCommitChecksRowsAndKeys(t *testing.T) {
	r := newRig(t, Options{})
	r.createTable("t")
	r.must(r.commit("t", edit{1, 1, 10}, edit{1, 2, 20}))
	r.mustBuild(&catalog.Object{Kind: catalog.Index, Name: "by_v", On: r.find("t").ID, Columns: pairColumns, Key: []int{1}, Unique: true})

	r.expectCode(r.commit("t", edit{1, 3, 30}, edit{1, 1, 11}), sql.UniqueViolation)
	r.expectCode(r.commit("t", edit{1, 3, 30}, edit{1, 3, 31}), sql.UniqueViolation)
	r.expectCode(r.commit("t", edit{1, 3, 10}), sql.UniqueViolation)
	r.expectCode(r.commit("t", edit{-1, 1, 11}), sql.SerializationFailure)
	r.must(r.commit("t", edit{1, 1, 20}, edit{1, 2, 10}, edit{-1, 1, 10}, edit{-1, 2, 20}))
	r.crash()
	r.expect("t", bag{"1 20": 1, "2 10": 1})
	r.expect("by_v", bag{"1 20": 1, "2 10": 1})
}

func TestOnlyOneOfRivalCommitsWins(t *testing.T) {
	r := newRig(t, Options{})
	r.createTable("t")
	r.must(r.commit("t", edit{1, 1, 0}))
	for round := range int64(50) {
		var wins atomic.Int32
		var rivals sync.WaitGroup
		for range 8 {
			rivals.Go(func() {
				if r.commit("t", edit{-1, 1, round}, edit{1, 1, round + 1}) == nil {
					wins.Add(1)
				}
			})
		}
		if rivals.Wait(); wins.Load() != 1 {
			t.Fatalf("round %d had %d winners", round, wins.Load())
		}
	}
}

func TestUniqueIndexRefusesExistingDuplicates(t *testing.T) {
	r := newRig(t, Options{})
	r.createTable("t")
	r.must(r.commit("t", edit{1, 1, 7}, edit{1, 2, 7}))
	_, err := r.build(&catalog.Object{Kind: catalog.Index, Name: "by_v", On: r.find("t").ID, Columns: pairColumns, Key: []int{1}, Unique: true})
	r.expectCode(err, sql.UniqueViolation)
	r.must(r.commit("t", edit{1, 3, 7}))
}

func TestBackfillUnderConcurrentWrites(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, randomTuning(random))
		r.createTable("t")
		values, load := make([]int64, 2000), []edit(nil)
		for k := range values {
			load = append(load, edit{1, int64(k), 0})
		}
		r.must(r.commit("t", load...))

		var writer sync.WaitGroup
		building, built := context.WithCancel(t.Context())
		writer.Go(func() {
			for building.Err() == nil {
				k := random.IntN(len(values))
				if err := r.commit("t", edit{-1, int64(k), values[k]}, edit{1, int64(k), values[k] + 1}); err != nil {
					t.Error(err)
				}
				values[k]++
			}
		})
		r.mustBuild(r.view("first", "t", false))
		r.mustBuild(r.view("second", "first", false))
		built()
		writer.Wait()

		want := bag{}
		for k, v := range values {
			want[fmt.Sprint(k, v)] = 1
		}
		r.expect("second", want)
		r.crash()
		r.expect("second", want)
	}
}

func TestLaterDependantOfASourceGetsEachMessageOnce(t *testing.T) {
	for seed := range uint64(4) {
		r := newRig(t, randomTuning(rand.New(rand.NewPCG(seed, 0))))
		want := bag{}
		produce := func() {
			var text strings.Builder
			for range 200 {
				fmt.Fprintf(&text, "{\"k\":%d,\"v\":1}\n", len(want))
				want[fmt.Sprint(len(want), 1)] = 1
			}
			r.appendFile("s", text.String()+"not JSON\n")
		}
		produce()
		r.create(fileSource("s", pairColumns))
		r.mustBuild(r.view("first", "s", false))
		r.expect("first", want)
		produce()
		r.mustBuild(r.view("second", "s", false))
		produce()
		r.crash()
		r.must(r.Flush(t.Context()))
		for _, name := range []string{"s", "first", "second"} {
			r.expect(name, want)
		}

		r.drop("first")
		r.drop("second")
		r.mustBuild(r.view("third", "s", false))
		r.expect("third", want)
		letters, err := r.read(systable.DeadLetters, 0)
		if r.must(err); !maps.Equal(letters, bag{fmt.Sprint(r.find("s").ID): 3}) {
			t.Fatalf("seed %d: dead letters %v, want 3", seed, letters)
		}
	}
}

func TestFailingRowGatesReadsUntilItIsGone(t *testing.T) {
	r := newRig(t, Options{})
	r.createTable("t")
	r.must(r.commit("t", edit{1, 1, 0}, edit{1, 2, 5}))
	warnings, err := r.build(r.view("quotients", "t", true))
	if r.must(err); len(warnings) != 1 {
		t.Fatalf("warnings: %v", warnings)
	}
	r.mustBuild(r.view("above", "quotients", false))
	r.crash()
	_, err = r.read(r.find("above"))
	r.expectCode(err, sql.DivisionByZero)
	r.must(r.commit("t", edit{-1, 1, 0}))
	r.expect("above", bag{"2 20": 1})
}

func TestASnapshotCountsTheRowsOfAViewThatHasCaughtUp(t *testing.T) {
	r := newRig(t, Options{})
	r.createTable("t")
	r.mustBuild(r.view("copy", "t", false))
	r.pause("copy", true)
	r.must(r.commit("t", edit{1, 1, 1}, edit{1, 2, 2}))
	snapshot, err := r.Snapshot()
	r.must(err)
	defer snapshot.Release()
	r.must(r.commit("t", edit{1, 3, 3}))
	r.pause("copy", false)
	r.expect("copy", bag{"1 1": 1, "2 2": 1, "3 3": 1})
	if rows := snapshot.Count(r.find("copy")); rows != 2 {
		t.Errorf("the snapshot counts %d rows", rows)
	}
}

func TestCancelledBuildLeavesNothing(t *testing.T) {
	r := newRig(t, Options{})
	r.appendFile("s", "{\"k\":1,\"v\":0}\n")
	r.create(fileSource("s", pairColumns))
	ctx, cancel := context.WithCancel(t.Context())
	d := r.adding(r.view("v", "s", true))
	d.Provision = func(context.Context) error {
		cancel()
		return nil
	}
	_, err := r.Builds.Deploy(ctx, d)
	if !errors.Is(err, context.Canceled) || r.find("v") != nil {
		t.Fatalf("got %v and view %v", err, r.find("v"))
	}
	if failures, _ := r.read(systable.ViewErrors, 0); len(failures) > 0 {
		t.Fatalf("failures left: %v", failures)
	}
}
