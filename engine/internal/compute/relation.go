package compute

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/storage"
)

// A relation is a table or source. Its change is given from outside, and only a truncation is left to work out.
type relation struct{}

func (relation) produce(ctx context.Context, u *Unit, s *Step, out *Output) (change.Change, error) {
	if !s.Own.Truncates {
		return s.Own, nil
	}
	net := out.collector(u.Layout)
	if err := retractStored(ctx, u, s, net); err != nil {
		return change.Change{}, err
	}
	if err := s.Own.EachBatch(ctx, net.Add); err != nil {
		return change.Change{}, err
	}
	c, err := net.Seal()
	if err != nil {
		return c, err
	}
	c.History, err = spellTruncations(ctx, u, s, out)
	return c, err
}

// spellTruncations returns a table's history with the rows that each truncation removes.
func spellTruncations(ctx context.Context, u *Unit, s *Step, out *Output) (segments []change.Segment, _ error) {
	for i, written := range s.Own.History {
		truncates := written.ThenTruncates
		written.ThenTruncates = false
		segments = append(segments, written)
		if !truncates {
			continue
		}
		// The first truncation removes the stored rows too. A later one finds only what was written since.
		removed := out.collector(u.Layout)
		if i == 0 {
			if err := retractStored(ctx, u, s, removed); err != nil {
				return nil, err
			}
		}
		if err := written.Change().EachBatch(ctx, func(b *changelog.Batch) error { return removed.Add(change.Negated(b)) }); err != nil {
			return nil, err
		}
		c, err := removed.Seal()
		if err != nil {
			return nil, err
		}
		segments = append(segments, c.AsSegment())
	}
	return segments, nil
}

// retractStored collects the retraction of each row that the unit stores.
func retractStored(ctx context.Context, u *Unit, s *Step, into *change.Collector) error {
	_, err := s.Rows.Scan(u.Object.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error {
		if err := s.pause(ctx); err != nil {
			return err
		}
		return into.Add(change.Negated(b))
	})
	return err
}

// pause comes between two batches of work that no dataflow does.
func (s *Step) pause(ctx context.Context) error {
	if s.Yield != nil {
		s.Yield()
	}
	return context.Cause(ctx)
}

// An index has an entry for the rows of its relation, in the order of another key.
type index struct{}

func (index) produce(ctx context.Context, u *Unit, s *Step, out *Output) (change.Change, error) {
	in, mapper := s.Inputs[u.Object.On], indexing.NewMapper(u.Object)
	entriesOf := func(b *changelog.Batch) (*changelog.Batch, error) {
		// The relation may have gained columns since a change that the index has lagged behind.
		if !u.Object.IsComputed() {
			return change.WithWidth(b, u.Layout.Types), nil
		}
		if err := s.pause(ctx); err != nil {
			return nil, err
		}
		return mapper.Entries(change.WithTypes(b, u.Layout.Types[len(u.Object.KeyExprs):]), indexing.Tolerate)
	}
	if in.More == nil {
		var c change.Change
		for _, b := range (change.Change{Rows: in.Batches, Behind: in.Behind}).InMemory() {
			entries, err := entriesOf(b)
			if err != nil {
				return change.Change{}, err
			}
			if entries.Len() > 0 {
				c.Rows = append(c.Rows, entries)
			}
		}
		return c, nil
	}
	sorted := out.collector(u.Layout)
	err := change.OfInput(in)(func(batches []*changelog.Batch) error {
		for _, b := range batches {
			entries, err := entriesOf(b)
			if err != nil {
				return err
			}
			if err := cmp.Or(s.pause(ctx), sorted.Add(entries)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return change.Change{}, err
	}
	return sorted.Seal()
}
