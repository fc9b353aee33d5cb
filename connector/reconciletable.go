package connector

import (
	"context"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
)

// replaceTable makes the table of a keyed sink equal to a snapshot. It sends every row, and the database finds the difference.
func (c *comparison) replaceTable(ctx context.Context) error {
	c.recount(0)
	c.table.Replace()
	return c.eachChange(ctx, c.Through, c.Changes, new(int), func(change encode.Change) error {
		if !change.After.Exists() {
			return nil
		}
		return c.add(ctx, change)
	})
}

// readTable is readBack for a table. Its rows do not say who wrote them, so only their number shows that they are the sink's.
func (c *comparison) readTable(ctx context.Context, from progress.Receipt, visit func(commit uint64, r encode.Record) error) error {
	var found int64
	err := c.table.ReadBack(ctx, from, func(commit uint64, r encode.Record) error {
		found++
		return visit(commit, r)
	})
	if err != nil {
		return err
	}
	if c.state.Snapshot {
		c.intact = c.record.Uncounted || found >= c.record.Records
		c.recount(found)
	} else {
		c.intact = found == c.record.Records-from.Records
	}
	c.complete = c.intact
	return nil
}

// recount has the record of progress count from the rows that a table is known to hold. It also gives the next
// commit a number that none has had, so that a backup from before it, if it is ever restored, is seen to be behind.
func (c *comparison) recount(rows int64) {
	c.record.Commit = max(c.record.Commit, c.state.Receipt.Commit) + 1
	c.record.Records = rows
	c.record.Uncounted = false
}
