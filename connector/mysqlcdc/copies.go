package mysqlcdc

import (
	"context"
	"sync"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/upstream"
)

// copies knows the latest snapshot of each table. It may be used concurrently.
//
// A change that the log does not show calls for a new snapshot. If such changes came faster than snapshots are taken,
// none would ever land. So a stream asks here whether the snapshot that a table waits for has the change already.
type copies struct {
	mu     sync.Mutex
	latest map[upstream.Name]*tableCopy
}

// A tableCopy is one table's part in a snapshot.
type tableCopy struct {
	// state is that of the shape which was asked for.
	state string
	// ended is closed with the snapshot. Before that, at is set if all the table's rows have been given.
	ended chan struct{}
	at    *gtid.Set
}

// A copyAttempt is one snapshot. It is for one goroutine.
type copyAttempt struct {
	tables map[*upstream.Table]*tableCopy
	end    func()
}

// begin notes that a snapshot of some tables is being taken.
func (cs *copies) begin(tables []upstream.Table) *copyAttempt {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.latest == nil {
		cs.latest = map[upstream.Name]*tableCopy{}
	}
	ended := make(chan struct{})
	attempt := &copyAttempt{tables: map[*upstream.Table]*tableCopy{}, end: sync.OnceFunc(func() { close(ended) })}
	for i := range tables {
		c := &tableCopy{state: string(tables[i].Shape.State), ended: ended}
		attempt.tables[&tables[i]], cs.latest[tables[i].Name] = c, c
	}
	return attempt
}

// copied notes that all of a table's rows have been given, as of some transactions.
func (a *copyAttempt) copied(table *upstream.Table, at gtid.Set) { a.tables[table].at = &at }

// awaited returns the snapshot that a table waits for with no use for the log meanwhile, or nil if none has begun.
func (cs *copies) awaited(table *upstream.Table) *tableCopy {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.latest[table.Name]
	if c == nil || !table.Copying || !table.SkipOld || c.state != string(table.Shape.State) {
		return nil
	}
	return c
}

// wait returns the transactions that the snapshot has, once it has ended. It returns nil if it has failed.
func (c *tableCopy) wait(ctx context.Context) *gtid.Set {
	select {
	case <-c.ended:
		return c.at
	case <-ctx.Done():
		return nil
	}
}

// complete reports whether the snapshot has ended, with all the table's rows given.
func (c *tableCopy) complete() bool {
	select {
	case <-c.ended:
		return c.at != nil
	default:
		return false
	}
}
