package engine

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A maintainer runs the statements that act on the whole database: CHECKPOINT, FLUSH and BACKUP.
type maintainer struct {
	engine   *Engine
	tx       *transaction
	settings *sessionSettings
	scopes   *scopeSource
}

// checkpoint runs CHECKPOINT.
func (m *maintainer) checkpoint(ctx context.Context) error {
	if err := m.scopes.inspect(func(r names.Resolver) error { return r.CheckSuperuser("run CHECKPOINT") }); err != nil {
		return err
	}
	return m.engine.core.Checkpoint(ctx)
}

// flush runs FLUSH. Writes before it in the same message are committed first, so that it covers them.
func (m *maintainer) flush(ctx context.Context) error {
	if !m.tx.explicit {
		if err := m.tx.land(ctx); err != nil {
			return err
		}
	}
	if m.tx.holder.Locked() > 0 {
		return draft.CommitFirst("FLUSH cannot run in a transaction that has locked a table")
	}
	return m.engine.core.Flush(ctx)
}

// backup runs BACKUP TO. Writes before it in the same message are committed first, so that it holds them.
func (m *maintainer) backup(ctx context.Context, folder string) error {
	c, err := m.engine.catalog()
	switch {
	case err != nil:
		return err
	case !c.IsSuperuser(currentRole(m.settings.current)):
		return sql.Errorf(sql.InsufficientPrivilege, "permission denied to back up the database").WithHint("Only a superuser may.")
	case m.tx.explicit:
		return sql.Errorf(sql.ActiveTransaction, "BACKUP cannot run inside a transaction block")
	}
	if root, err := filepath.Abs(m.engine.files.Name()); err == nil && filepath.IsAbs(folder) {
		if relative, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(relative) {
			folder = relative
		}
	}
	if !filepath.IsLocal(folder) {
		return sql.Errorf(sql.InvalidParameterValue, "backup folder %q is not beneath the folder for files", folder).
			WithHint("Give a path relative to the server's --files.")
	}
	if err := m.tx.land(ctx); err != nil {
		return err
	}
	return m.engine.core.Backup(ctx, folder)
}

// Restore makes a data folder, which must be new or empty, from the folder that a BACKUP wrote.
func Restore(backup, dir string, logger *slog.Logger) error {
	return storage.Restore(backup, storage.Options{Dir: dir, Logger: logger})
}
