package engine

import (
	"context"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A scroller is the place in its result of a cursor that can go back. It keeps the rows that have been computed, on disk if they are many.
type scroller struct {
	source *puller
	kept   *txn.RowList
	// complete says that kept has all the rows.
	complete bool
	// position is that of the current row, from one. It is zero before the first row, and one more than their number after the last.
	position int64
}

// newScroller returns a scroller of a cursor's rows, which ends with the cursor.
func (p *Portal) newScroller(w *txn.Workspace) *scroller {
	types := make([]sql.Type, len(p.Columns))
	for i, c := range p.Columns {
		types[i] = c.Type
	}
	s := &scroller{source: p.rows, kept: w.NewList(types)}
	release := p.rows.release
	p.rows.release = func() {
		s.kept.Close()
		release()
	}
	return s
}

// A listOutput is the Output through which a scroller reads its source.
type listOutput struct {
	Output
	list *txn.RowList
}

func (k listOutput) Rows(b *changelog.Batch) error { return k.list.Append(b) }

// compute makes sure that the first n rows are kept, and returns how many of them there are.
func (s *scroller) compute(ctx context.Context, n int64, out Output) (int64, error) {
	if missing := n - int64(s.kept.Len()); missing > 0 && !s.complete {
		read, _, err := s.source.stream(ctx, demand{limit: missing}, listOutput{out, s.kept})
		if err != nil {
			return 0, err
		}
		s.complete = read < missing
	}
	return min(n, int64(s.kept.Len())), nil
}

// ahead returns the position n rows after the current one, which need not exist.
func (s *scroller) ahead(n int64) int64 { return s.position + min(n, math.MaxInt64-1-s.position) }

// fetch moves the cursor, sends the rows that a FETCH gives, and returns their number.
func (s *scroller) fetch(ctx context.Context, f *parser.Fetch, out Output) (int64, error) {
	switch {
	case f.Direction == parser.Absolute && f.Count >= 0:
		return s.jump(ctx, min(f.Count, math.MaxInt64-1), out)
	case f.Direction == parser.Absolute:
		all, err := s.compute(ctx, math.MaxInt64, out)
		if err != nil {
			return 0, err
		}
		return s.jump(ctx, all+1+f.Count, out)
	case f.Direction == parser.Relative, f.Count == 0:
		return s.jump(ctx, s.ahead(f.Count), out)
	case f.Count < 0:
		last := s.position - 1
		s.position = max(s.position+f.Count, 0)
		return s.sendBackwards(ctx, last, max(s.position, 1), out)
	}
	first, target := s.position+1, s.ahead(f.Count)
	last, err := s.compute(ctx, target, out)
	if err != nil {
		return 0, err
	}
	s.position = min(target, last+1)
	return s.send(ctx, first, last, out)
}

// jump moves to one row and sends it, if there is one at the position.
func (s *scroller) jump(ctx context.Context, target int64, out Output) (int64, error) {
	target = max(target, 0)
	last, err := s.compute(ctx, target, out)
	if err != nil {
		return 0, err
	}
	s.position = min(target, last+1)
	return s.send(ctx, max(target, 1), last, out)
}

// send sends the kept rows from the position first through last, and returns their number.
func (s *scroller) send(ctx context.Context, first, last int64, out Output) (int64, error) {
	for next := first; next <= last; {
		block, before, err := s.kept.BlockAt(ctx, int(next-1))
		if err != nil {
			return 0, err
		}
		end := min(int(last)-before, block.Len())
		if err := out.Rows(slice(block, int(next-1)-before, end)); err != nil {
			return 0, err
		}
		next = int64(before + end + 1)
	}
	return max(last-first+1, 0), nil
}

// sendBackwards is send from the position first down through last.
func (s *scroller) sendBackwards(ctx context.Context, first, last int64, out Output) (int64, error) {
	for next := first; next >= last; {
		block, before, err := s.kept.BlockAt(ctx, int(next-1))
		if err != nil {
			return 0, err
		}
		start := max(int(last-1)-before, 0)
		if err := out.Rows(slice(block, start, int(next)-before).Reversed()); err != nil {
			return 0, err
		}
		next = int64(before + start)
	}
	return max(first-last+1, 0), nil
}
