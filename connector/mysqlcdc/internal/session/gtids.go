package session

import (
	"context"
	"regexp"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/sql"
)

// A commit takes three steps. The transaction gets a GTID, which it then owns, and is written to the log, where
// readers see it at once. Then InnoDB shows it to queries. Last, its GTID moves from the owned to the executed.

// Executed returns the transactions whose commits are complete.
func (c *Conn) Executed(ctx context.Context) (gtid.Set, error) { return c.gtids(ctx, "gtid_executed") }

// Owned returns the transactions that are being committed.
func (c *Conn) Owned(ctx context.Context) (gtid.Set, error) { return c.gtids(ctx, "gtid_owned") }

// Purged returns the executed transactions that the log does not have.
func (c *Conn) Purged(ctx context.Context) (gtid.Set, error) { return c.gtids(ctx, "gtid_purged") }

// owner matches the number of the thread that follows each owned GTID.
var owner = regexp.MustCompile(`#\d+`)

func (c *Conn) gtids(ctx context.Context, variable string) (gtid.Set, error) {
	row, err := c.Row(ctx, "SELECT @@global."+variable)
	if err != nil {
		return gtid.Set{}, err
	}
	return gtid.Parse(owner.ReplaceAllString(row[0], ""))
}

// AwaitExecuted waits a few seconds at most until the commits of some transactions are complete.
func (c *Conn) AwaitExecuted(ctx context.Context, transactions gtid.Set) error {
	row, err := c.Row(ctx, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 5)", transactions.String())
	if err != nil {
		return err
	}
	if row[0] != "0" {
		return sql.Errorf(sql.ObjectInUse, "MySQL has logged a transaction that it has yet to commit")
	}
	return nil
}
