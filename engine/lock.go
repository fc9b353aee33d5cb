package engine

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// lockTables runs LOCK TABLE in ACCESS SHARE mode, which promises that the relations
// stay readable as they are defined now. The epoch that REPEATABLE READ keeps does
// that without making anyone wait, so this only fixes the epoch.
func lockTables(tx *transaction, scopes *scopeSource, relations []parser.Name) error {
	if !tx.explicit && !tx.block {
		return outsideBlock("LOCK TABLE")
	}
	if tx.isolation != settings.RepeatableRead {
		return sql.Unsupported("LOCK TABLE outside a REPEATABLE READ transaction").WithHint("Use BEGIN ISOLATION LEVEL REPEATABLE READ.")
	}
	scope, err := scopes.open(nil)
	if err != nil {
		return err
	}
	defer scope.Release()
	for _, name := range relations {
		o, err := scope.Names.Existing(name)
		if err != nil {
			return err
		}
		if o.Kind == catalog.Index || o.Kind == catalog.Sequence || o.Kind == catalog.Sink {
			return sql.Errorf(sql.WrongObjectType, "cannot lock relation %q", o.Name)
		}
		if err := scope.Names.Check(o, catalog.Select); err != nil {
			return err
		}
	}
	tx.read(scope)
	return nil
}
