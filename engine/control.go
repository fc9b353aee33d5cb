package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// transactionCommands runs the statements that start, end and configure a transaction.
type transactionCommands struct {
	tx       *transaction
	settings *settingCommands
	notices  *notifier
}

// run carries out a statement that controls the transaction.
func (c *transactionCommands) run(ctx context.Context, t *parser.Transaction) (tag string, err error) {
	switch t.Verb {
	case parser.Begin, parser.StartTransaction:
		if c.tx.explicit {
			c.notices.warn(sql.Errorf(sql.ActiveTransaction, "there is already a transaction in progress"))
		}
		if err := c.setModes(t, "transaction_"); err != nil {
			return "", err
		}
		c.tx.explicit = true
		return string(t.Verb), nil
	case parser.SetTransaction:
		c.tx.warnOutsideBlock("SET TRANSACTION")
		return "SET", c.setModes(t, "transaction_")
	case parser.SetSessionModes:
		return "SET", c.setModes(t, "default_transaction_")
	case parser.Commit, parser.Rollback:
		return c.finish(ctx, t)
	default:
		return c.tx.runSavepoint(ctx, t)
	}
}

func (c *transactionCommands) setModes(t *parser.Transaction, prefix string) error {
	if t.Isolation != "" {
		if err := c.settings.set(prefix+"isolation", t.Isolation, false); err != nil {
			return err
		}
	}
	if t.ReadOnly != nil {
		return c.settings.set(prefix+"read_only", settings.OnOff(*t.ReadOnly), false)
	}
	return nil
}

// finish runs COMMIT or ROLLBACK.
func (c *transactionCommands) finish(ctx context.Context, t *parser.Transaction) (tag string, err error) {
	old := c.tx.transactionState
	if !old.explicit {
		if t.Chain {
			return "", outsideBlock(string(t.Verb) + " AND CHAIN")
		}
		c.notices.warn(sql.Errorf(sql.NoActiveTransaction, "there is no transaction in progress"))
	}
	if t.Verb == parser.Rollback || old.failed {
		tag = string(parser.Rollback)
		c.tx.rollback()
	} else {
		tag, err = string(parser.Commit), c.tx.commit(ctx)
	}
	if err == nil && t.Chain {
		c.tx.begin()
		c.tx.explicit, c.tx.isolation, c.tx.readOnly = true, old.isolation, old.readOnly
	}
	return tag, err
}

// endsFailure reports whether a statement may run in a failed transaction.
func endsFailure(statement parser.Statement) bool {
	t, ok := statement.(*parser.Transaction)
	return ok && (t.Verb == parser.Commit || t.Verb == parser.Rollback || t.Verb == parser.RollbackTo)
}
