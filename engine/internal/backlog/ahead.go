package backlog

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// An Ahead holds by key the changes that an input has stored and a lagging view has yet to take.
// With it the view's delta joins see the input as it was at the view's own epoch.
//
// It is kept from step to step, so each change is added once and taken out once. No checkpoint has it,
// since it can be made anew from the backlog. The zero value is ready.
type Ahead struct {
	rewind *storage.Rewind
	// The rewind has the epochs in (after, through].
	after, through changelog.Epoch
}

// A Span is some epochs of one backlog: those in (After, Through].
type Span struct {
	Log            *storage.Log
	After, Through changelog.Epoch
	// Columns lists those that are needed. Nil means all.
	Columns []int
}

// A rewind is made anew once it has taken in garbageFactor times the backlog, and garbageBytes more. What has cancelled may still take disk.
const (
	garbageFactor = 8
	garbageBytes  = 16 << 20
)

// Cover returns a rewind of just a span's changes, or nil if there can be none. stored finds the input's rows.
// Neither end of the span may move back, and the log must still have all since the last span's start.
// After an error the Ahead must be closed.
func (a *Ahead) Cover(ctx context.Context, s Span, stored *storage.Finder) (*storage.Rewind, error) {
	if s.After >= a.through || a.rewind != nil && a.rewind.Bytes() > garbageFactor*s.Log.Bytes()+garbageBytes {
		a.Close()
	}
	if s.After >= s.Through {
		return nil, nil
	}
	if a.rewind == nil {
		*a = Ahead{rewind: stored.NewRewind(), after: s.After, through: s.After}
	}
	arrived, taken := s, s
	arrived.After, taken.After, taken.Through = a.through, a.after, s.After
	a.after, a.through = s.After, s.Through
	if err := a.add(ctx, arrived, false); err != nil {
		return nil, err
	}
	return a.rewind, a.add(ctx, taken, true)
}

func (a *Ahead) add(ctx context.Context, s Span, negated bool) error {
	read := func(yield func(*changelog.Batch) error) error {
		return Read(s.Log, s.After, s.Through, func(r Record) error {
			return r.Change.EachBatch(ctx, func(b *changelog.Batch) error {
				if negated {
					b = change.Negated(b)
				}
				return yield(b)
			})
		})
	}
	return change.Slices(read)(func(batches []*changelog.Batch) error {
		return a.rewind.Add(ctx, incremental.OnlyColumns(batches, s.Columns))
	})
}

// Close frees what the Ahead holds. It can be used again.
func (a *Ahead) Close() {
	if a.rewind != nil {
		a.rewind.Close()
	}
	*a = Ahead{}
}
