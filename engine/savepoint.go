package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A savepoint holds what ROLLBACK TO restores.
type savepoint struct {
	name           string
	writes         txn.Savepoint
	draft          draft.Draft
	sequences      ownSequences
	locks          heldLocks
	settings, kept *settings.Values
	readOnly       bool
}

// runSavepoint runs SAVEPOINT, RELEASE or ROLLBACK TO.
func (t *transaction) runSavepoint(ctx context.Context, statement *parser.Transaction) (tag string, err error) {
	if !t.explicit {
		return "", outsideBlock(string(statement.Verb))
	}
	if statement.Verb == parser.Savepoint {
		t.savepoints = append(t.savepoints, savepoint{
			name: statement.Savepoint, writes: t.writes.Save(), draft: t.draft, sequences: maps.Clone(t.sequences), locks: t.locks(),
			settings: t.settings.current, kept: t.settings.kept, readOnly: t.readOnly,
		})
		return string(statement.Verb), nil
	}
	for i, point := range slices.Backward(t.savepoints) {
		if point.name != statement.Savepoint {
			continue
		}
		t.portals.leaveSavepoints(i, statement.Verb == parser.RollbackTo)
		if statement.Verb == parser.Release {
			t.savepoints = t.savepoints[:i]
			return string(statement.Verb), nil
		}
		t.writes.Rollback(ctx, point.writes)
		t.draft, t.sequences = point.draft, t.sequences.rolledBackTo(point.sequences, point.draft)
		t.unlock(point.locks)
		t.settings.current, t.settings.kept, t.readOnly = point.settings, point.kept, point.readOnly
		t.savepoints, t.failed = t.savepoints[:i+1], false
		return string(parser.Rollback), nil
	}
	return "", sql.Errorf(sql.InvalidSavepoint, "savepoint %q does not exist", statement.Savepoint)
}
