package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
)

// removeTemporary drops the temporary schemas for which ended is true, with all that they hold.
//
// Temporary objects are stored as any others are. So a start does this for all, since a crash or a backup has left them behind.
func (e *Engine) removeTemporary(ended func(schema string) bool) error {
	c, err := e.catalog()
	if err != nil {
		return err
	}
	schemas := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Schemas)), func(name string) bool { return !ended(name) })
	if len(schemas) == 0 {
		return nil
	}
	return e.core.Commits.Define(context.Background(), func(next *catalog.Catalog) error {
		ddl.RemoveSchemas(next, schemas)
		return nil
	})
}

// removeTemporary drops the temporary objects of a session that is ending.
func (s *Session) removeTemporary() {
	if !s.tx.defined {
		return
	}
	e, own := s.tx.engine, s.activity.tempSchema
	if err := e.removeTemporary(func(schema string) bool { return schema == own }); err != nil {
		s.logger.Warn("a session's temporary objects stay until the next start", "schema", own, "error", err)
	}
	e.sequences.ForgetTemporary(own)
}

// keepsToTemporary reports whether a statement writes and locks only rows of temporary tables, as a read-only transaction may.
func (p *plan) keepsToTemporary() bool {
	for _, lock := range p.Locks {
		if !lock.Table.IsTemporary() {
			return false
		}
	}
	return p.change.WritesOnlyTemporary()
}

// writableTable is writable for a command that changes the rows of a table. Those of a temporary one may always be changed.
func (t *transaction) writableTable(command string, table *catalog.Object) error {
	if table.IsTemporary() {
		return nil
	}
	return t.writable(command)
}
