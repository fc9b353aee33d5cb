package engine

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// maxTrailBytes is how far a cursor that says neither SCROLL nor NO SCROLL can read and still go back.
const maxTrailBytes = 1 << 20

// A trail keeps the first rows of such a cursor. Its scroller takes over if the cursor goes back.
type trail struct {
	*scroller
	bytes int
}

// A trailOutput passes rows on, and adds them to the trail of a cursor for as long as that has one.
type trailOutput struct {
	Output
	cursor *Portal
}

func (o trailOutput) Rows(b *changelog.Batch) error {
	if err := o.cursor.extendTrail(b); err != nil {
		return err
	}
	return o.Output.Rows(b)
}

func (p *Portal) extendTrail(b *changelog.Batch) error {
	t := p.trail
	if t == nil {
		return nil
	}
	t.bytes += b.Size()
	t.position += int64(b.Len())
	if t.bytes <= maxTrailBytes {
		return t.kept.Append(b)
	}
	t.kept.Close()
	t.kept, p.trail = nil, nil
	return nil
}

// steps returns how many rows on a FETCH or MOVE ends.
func (p *Portal) steps(f *parser.Fetch) int64 {
	if f.Direction == parser.Absolute {
		return f.Count - p.passed
	}
	return f.Count
}

// goesBack reports whether a FETCH or MOVE needs a row that the cursor has passed.
func (p *Portal) goesBack(f *parser.Fetch) bool {
	return f.Count < 0 || p.steps(f) < 0 || p.steps(f) == 0 && p.passed > 0
}

// fetchForwards runs a FETCH or MOVE on a cursor that does not scroll.
func (p *Portal) fetchForwards(ctx context.Context, f *parser.Fetch, d demand, out Output) (int64, error) {
	d.limit = p.steps(f)
	switch {
	case p.goesBack(f):
		return 0, p.errForwardsOnly()
	case f.Direction != parser.Onwards && p.rows.waits:
		return 0, sql.Unsupported("FETCH ABSOLUTE or RELATIVE from a subscription")
	case f.Direction != parser.Onwards && d.limit > 0:
		if _, err := p.advance(ctx, demand{limit: d.limit - 1}, skipRows{out}); err != nil {
			return 0, err
		}
		d.limit = 1
	}
	return p.advance(ctx, d, out)
}

// advance sends the cursor's next rows, and returns their number.
func (p *Portal) advance(ctx context.Context, d demand, out Output) (int64, error) {
	if p.trail != nil {
		out = trailOutput{out, p}
	}
	rows, _, err := p.rows.stream(ctx, d, out)
	p.passed += rows
	if p.trail != nil && rows < d.limit && err == nil {
		p.trail.complete, p.trail.position = true, p.passed+1
	}
	return rows, err
}

func (p *Portal) errForwardsOnly() error {
	const hint = "Declare it with SCROLL option to enable backward scan."
	if p.statement.syntax.(*parser.Declare).NoScroll {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "cursor can only scan forward").WithHint(hint)
	}
	return sql.Unsupported("moving back in a cursor that was declared without SCROLL, and keeps no rows,").WithHint(hint)
}
