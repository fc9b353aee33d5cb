package replicate

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// pending holds the changes that a session has read and not landed.
//
// They wait as the driver gave them until they are to land, or are too many for memory. They are then resolved: turned into
// retractions and insertions, by the stored rows. Only the session changes its tables, so that needs no lock and not the loop.
type pending struct {
	session *session
	// tables has an element for each of the session's, and touched lists those that have changes.
	tables  []*tableChanges
	touched []*tableChanges
	// size is that of all the chunks, and queued that of those which are not resolved.
	size, queued int
}

func newPending(s *session) *pending {
	p := &pending{session: s}
	for _, t := range s.tables {
		p.tables = append(p.tables, newTableChanges(s.loop, t))
	}
	return p
}

func (p *pending) empty() bool { return len(p.touched) == 0 }

func (p *pending) add(part *upstream.Part) {
	t := p.touch(part.Table)
	t.queued = append(t.queued, part)
}

func (p *pending) touch(table int) *tableChanges {
	t := p.tables[table]
	if !t.touched {
		t.touched, p.touched = true, append(p.touched, t)
	}
	return t
}

// grow counts a chunk whose parts have been added, and moves the changes to the disk if they are too many.
func (p *pending) grow(ctx context.Context, bytes int) error {
	p.size, p.queued = p.size+bytes, p.queued+bytes
	if p.queued < p.session.loop.Options.StepBytes()+2*upstream.ChunkBytes {
		return nil
	}
	p.queued = 0
	return p.each(ctx, func(t *tableChanges, rows *storage.Snapshot) error { return t.resolve(ctx, rows, new(int)) })
}

// finish resolves all changes. Each copy takes the place of its table's.
func (p *pending) finish(ctx context.Context, copied []*tableCopy) error {
	for _, c := range copied {
		p.touch(slices.IndexFunc(p.session.tables, func(t *catalog.Object) bool { return t.ID == c.table.ID })).copy = c
	}
	room := p.session.loop.Options.KeyedStepBytes()
	return p.each(ctx, func(t *tableChanges, rows *storage.Snapshot) error {
		var err error
		if t.copy != nil {
			err = t.replaceByCopy(ctx, rows)
		} else {
			err = t.resolve(ctx, rows, &room)
		}
		if err != nil {
			return err
		}
		return t.seal(rows)
	})
}

// each calls a function for each table that has changes, with the stored rows.
func (p *pending) each(ctx context.Context, do func(*tableChanges, *storage.Snapshot) error) error {
	if p.empty() {
		return nil
	}
	s := p.session
	var rows *storage.Snapshot
	err := s.whenOpen(ctx, func() error {
		rows = s.loop.Store.Latest()
		rows.Retain()
		for _, t := range p.touched {
			t.keepsOrder = s.node(t.table).HistoryIsRead()
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer rows.Release()
	for _, t := range p.touched {
		err := do(t, rows)
		if errors.Is(err, errNoSuchRow) {
			s.loop.Options.Logger.Warn("a replicated table is being copied again", "name", t.table.Name, "cause", err)
			revision := upstream.Revision{Table: slices.Index(p.tables, t), Shape: t.table.Upstream.Shape, Doubt: upstream.AllValues}
			return &upstream.Altered{Revisions: []upstream.Revision{revision}}
		}
		if why, ok := errors.AsType[*sql.Error](err); ok && why.Code == sql.NotNullViolation {
			return upstream.Refuse(slices.Index(p.tables, t), why)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addTo gives an entry the changes, which must be finished.
func (p *pending) addTo(e *machine.Entry) {
	for _, t := range p.touched {
		t.addTo(e)
	}
}

// clear drops the changes.
func (p *pending) clear() {
	for _, t := range p.touched {
		t.clear()
	}
	p.touched, p.size, p.queued = p.touched[:0], 0, 0
}
