package rowlock

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql/parser"
)

// A commit is one that may replace rows of some tables without having locked them. Its end closes done.
type commit struct {
	tables []catalog.ID
	done   chan struct{}
}

func (m *Manager) startCommit(tables []catalog.ID) *commit {
	c := &commit{tables: tables, done: make(chan struct{})}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.commits == nil {
		m.commits = map[*commit]bool{}
	}
	m.commits[c] = true
	return c
}

// endCommit may be called more than once.
func (m *Manager) endCommit(c *commit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.commits[c] {
		delete(m.commits, c)
		close(c.done)
	}
}

// commitsTo returns the commits under way that may replace rows of a table.
func (m *Manager) commitsTo(table catalog.ID) (commits []*commit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for c := range m.commits {
		if slices.Contains(c.tables, table) {
			commits = append(commits, c)
		}
	}
	return commits
}

// Commit calls land, which must commit the writes and return when they are visible.
// It fails with a *Blocked instead if another transaction has locked a row that they replace.
// pinned says that the transaction has read one snapshot throughout.
func (h *Holder) Commit(ctx context.Context, writes *txn.Buffer, pinned bool, land func() error) error {
	spans := writes.Removals(nil)
	if len(spans) == 0 {
		return land()
	}
	tables := make([]catalog.ID, len(spans))
	for i, span := range spans {
		tables[i] = span.Table.ID
	}
	c := h.Manager.startCommit(tables)
	defer h.Manager.endCommit(c)
	allHeld := true
	for _, span := range spans {
		held, needed, err := h.standingOf(ctx, span)
		switch {
		case err != nil:
			return err
		case needed != nil:
			return &Blocked{needed}
		case held && !pinned:
			// An earlier holder that left a row as it was has simply come first.
			span.IgnoreRewrites()
		}
		allHeld = allHeld && held
	}
	if allHeld {
		// Whoever wants one of its rows waits for the lock, so nobody need wait for the commit.
		h.Manager.endCommit(c)
	}
	return land()
}

// Truncate is Commit for the deletion of all rows of some tables.
func (h *Holder) Truncate(tables []*catalog.Object, land func() error) error {
	ids := make([]catalog.ID, len(tables))
	for i, table := range tables {
		ids[i] = table.ID
	}
	c := h.Manager.startCommit(ids)
	defer h.Manager.endCommit(c)
	if r, ok := h.lockedByOther(ids); ok {
		return &Blocked{[]request{{r, parser.ForUpdate}}}
	}
	return land()
}

// lockedByOther finds a row of some tables that another transaction has locked.
func (h *Holder) lockedByOther(tables []catalog.ID) (row, bool) {
	h.Manager.mu.Lock()
	defer h.Manager.mu.Unlock()
	for _, table := range tables {
		for _, l := range h.Manager.tables[table] {
			if l.blocks(grant{holder: h, strength: parser.ForUpdate}) {
				return l.row, true
			}
		}
	}
	return row{}, false
}
