package storage_test

import (
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

// A subject drives one part of a store beside a model of it.
type subject interface {
	// open takes handles on a store that has just been opened.
	open(h *harness)
	// step changes the store and the model alike, and compares some reads.
	step(h *harness)
	// verify compares everything, at a step boundary.
	verify(h *harness)
	// clone returns a subject with a copy of the model.
	clone() subject
}

// A harness runs a subject through steps, checkpoints and crashes under
// options drawn at random.
type harness struct {
	*testing.T
	*rand.Rand
	fs      *simdisk.Disk
	store   *storage.Store
	workers int
	// tight is an amount of dirty data that the subject soon passes.
	tight int64
	// undoable says that the step under way may be rolled back, and so must drop no table.
	undoable bool

	live subject
	// durable is the model at the last commit, and pending at the cut after it.
	durable, pending subject
	checkpoint       *storage.Checkpoint
	// cuts numbers the checkpoints; each stores its number as a meta blob.
	cuts, durableCuts byte
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func simulate(t *testing.T, seeds uint64, tight int64, create func(*rand.Rand) subject) {
	t.Parallel()
	if testing.Short() {
		seeds /= 4
	}
	for seed := range seeds {
		h := &harness{T: t, tight: tight, Rand: rand.New(rand.NewPCG(seed, 0)), fs: simdisk.New(seed)}
		func() {
			finished := false
			defer func() {
				if !finished {
					t.Logf("seed %d", seed)
				}
			}()
			h.run(create(h.Rand))
			finished = true
		}()
	}
}

func (h *harness) run(s subject) {
	h.live, h.durable = s, s.clone()
	h.open()
	h.live.open(h)
	for range 60 {
		h.step()
		h.store.Snapshot().Release()
		switch n := h.IntN(20); {
		case n < 8 && h.checkpoint == nil:
			h.cuts++
			h.pending, h.checkpoint = h.live.clone(), h.store.Cut(map[string][]byte{"cuts": {h.cuts}})
		case n < 12 && h.checkpoint != nil:
			check(h.checkpoint.Commit())
			h.durable, h.durableCuts, h.checkpoint = h.pending, h.cuts, nil
		case n == 18:
			h.live.verify(h)
		case n == 19:
			h.crash()
		}
	}
	h.live.verify(h)
	check(h.store.Close())
}

// step makes a step. One of state tables may be undoable, or be made by a copy of the model and then rolled back.
func (h *harness) step() {
	state := h.store.State(1)
	_, table := h.live.(*tableSubject)
	_, bag := h.live.(*bagSubject)
	h.undoable = (table || bag) && h.IntN(4) > 0
	switch {
	case !h.undoable:
		h.live.step(h)
	case h.IntN(2) == 0:
		state.Begin()
		h.live.step(h)
		state.Commit()
	default:
		trial := h.live.clone()
		trial.open(h)
		state.Begin()
		for range 1 + h.IntN(3) {
			trial.step(h)
		}
		check(state.Rollback())
	}
}

func (h *harness) open() {
	h.workers = 1 + h.IntN(3)
	h.store = must(storage.Open(storage.Options{
		Dir: "/data/weir", FS: h.fs, Logger: quiet(),
		CacheBytes:      pick[int64](h.Rand, 0, 8<<10, 64<<10, 1<<30),
		IngestBytes:     pick[int64](h.Rand, 1, 16<<10, 1<<30),
		SpillBytes:      pick[int64](h.Rand, h.tight, 8*h.tight, 1<<30, 1<<30),
		BlockCacheBytes: 1 << 20,
	}))
}

// crash loses power, during the commit if one is due, and recovers.
func (h *harness) crash() {
	if h.checkpoint != nil {
		h.fs.LosePowerAt(1 + h.IntN(12))
		check(h.checkpoint.Commit())
		if !h.fs.LostPower() {
			h.durable, h.durableCuts = h.pending, h.cuts
		}
	}
	survivor := h.fs.Crash()
	check(h.store.Close())

	h.fs = survivor
	h.open()
	found := append(must(h.store.Meta("cuts")), 0)[0]
	switch {
	case h.checkpoint != nil && found == h.cuts:
		h.durable = h.pending
	case found != h.durableCuts:
		h.Fatalf("recovered checkpoint %d after %d was committed", found, h.durableCuts)
	}
	h.live, h.checkpoint, h.cuts, h.durableCuts = h.durable.clone(), nil, found, found
	h.live.open(h)
	h.live.verify(h)
}
