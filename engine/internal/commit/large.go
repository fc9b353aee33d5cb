package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage"
)

// A large transaction is sorted on disk and checked on its own goroutine, and then lands at no cost for each row.
// Its tables are reserved from the check until then. Other commits to them wait, and all else goes on.
type large struct {
	*Committer
	// writes lists all of the transaction's, and spooled has an element for each, which is nil if that fits in memory.
	writes  []Write
	spooled []*spooled
	// holder, unless nil, has locked some of the tables.
	holder *loop.Holder
	// reserved is not nil while the tables are.
	reserved []catalog.ID
	// rows is what the tables held when they were reserved.
	rows *storage.Snapshot
}

func isLarge(writes []Write) bool {
	return slices.ContainsFunc(writes, func(w Write) bool { return w.More != nil })
}

func (c *Committer) commitLarge(ctx context.Context, writes []Write, condition Condition) error {
	snapshot, err := c.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	definitions := snapshot.Catalog
	snapshot.Release()
	t := &large{Committer: c, writes: writes}
	defer t.release()
	refusal := t.prepare(ctx, definitions)
	return c.loop.Change(ctx, func() (bool, error) {
		if err := cmp.Or(refusal, condition.Check(c.loop.Machine.Catalog())); err != nil {
			return true, err
		}
		e := c.loop.NewEntry()
		if err := t.admit(e, c.loop.Machine.Catalog()); err != nil {
			return true, err
		}
		return true, c.loop.Submit(e)
	})
}

// prepare sorts and checks the writes that do not fit in memory, by the given definitions.
func (t *large) prepare(ctx context.Context, definitions *catalog.Catalog) error {
	if err := t.loop.Store.Room(); err != nil {
		return err
	}
	t.spooled = make([]*spooled, len(t.writes))
	for i, w := range t.writes {
		if w.More != nil {
			t.spooled[i] = newSpooled(t.loop.Store, w, checkedKeys(definitions, w))
		}
	}
	// Rows move a watermark as they are sorted, so it must stand still from before that.
	if slices.ContainsFunc(t.writes, func(w Write) bool { return w.More != nil && eventtime.KeepsTime(w.Table) }) {
		if err := t.reserve(ctx); err != nil {
			return err
		}
	}
	if err := t.each(func(s *spooled) error { return s.sort(ctx) }); err != nil {
		return err
	}
	if err := t.reserve(ctx); err != nil {
		return err
	}
	return t.each(func(s *spooled) error { return s.check(ctx, t.rows) })
}

func (t *large) each(do func(*spooled) error) error {
	for _, s := range t.spooled {
		if s == nil {
			continue
		}
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}

// reserve takes all of the transaction's tables at once, so that two such cannot wait for each other.
func (t *large) reserve(ctx context.Context) error {
	if t.reserved != nil {
		return nil
	}
	return t.loop.Until(ctx, func() (bool, error) {
		if t.anyBusyFor(t.holder, t.writes) {
			return false, nil
		}
		t.reserved = []catalog.ID{}
		for _, w := range t.writes {
			t.reserved = append(t.reserved, w.Table.ID)
			t.loop.Gate.Reserve(w.Table.ID, true)
		}
		t.rows = t.loop.Store.Latest()
		t.rows.Retain()
		return true, t.each(t.noteTable)
	})
}

func (t *large) unreserve() {
	for _, id := range t.reserved {
		t.loop.Gate.Reserve(id, false)
	}
	t.reserved = nil
}

// noteTable tells a write what has happened to its table since it was read.
func (t *large) noteTable(s *spooled) (err error) {
	n := t.loop.Machine.Graph.Node(s.Table.ID)
	// If the table has been dropped, admit says so.
	s.makesTable = n == nil
	if s.makesTable {
		return nil
	}
	s.contended = n.History.Changed > s.Read || t.rewrites.latest[s.Table.ID] > s.Read
	if s.contended {
		s.rewrites = t.rewrites.clone()
	}
	if n.Clock != nil && !s.Silent {
		s.trial, err = t.clocks.Trial(n)
	}
	return err
}

// admit adds the transaction's writes to an entry, unless they are refused.
func (t *large) admit(e *machine.Entry, definitions *catalog.Catalog) error {
	t.unreserve()
	check := t.newChecker(definitions)
	if err := cmp.Or(t.loop.Gate.DiskFull, check.checkTables(t.writes)); err != nil {
		return err
	}
	var small []Write
	for i, w := range t.writes {
		if w.More == nil {
			small = append(small, w)
		} else if !t.spooled[i].fits(checkedKeys(definitions, w)) {
			return ErrConflict.WithDetail("The table %q was altered meanwhile.", w.Table.Name)
		}
	}
	if verdict := check.admit(newPending(small), e); verdict != nil || check.fault != nil {
		return cmp.Or(t.loop.Check(check.fault), verdict)
	}
	for i, w := range t.writes {
		if w.More != nil {
			t.add(e, w.Table, t.spooled[i])
		}
	}
	return nil
}

func (t *large) add(e *machine.Entry, table *catalog.Object, s *spooled) {
	in := e.Input(table.ID)
	in.Spool, in.Silent = s.spools[0], s.Silent
	if s.trial != nil {
		t.clocks.AdmitTrial(e, s.trial)
	}
	if s.mayRewrite {
		t.rewrites.addTable(table.ID, e.Epoch)
	}
}

func (t *large) release() {
	if t.reserved != nil {
		// It fails only if the database has stopped.
		_ = t.loop.Do(context.Background(), func() error {
			t.unreserve()
			return nil
		})
	}
	if t.rows != nil {
		t.rows.Release()
	}
	for _, s := range t.spooled {
		if s != nil {
			s.release()
		}
	}
	t.loop.Wake()
}
