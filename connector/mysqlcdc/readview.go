package mysqlcdc

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A readView begins a transaction that sees some tables as of a known set of GTIDs.
//
// MySQL does not say which set a transaction sees. So it is begun when no commit is under way,
// or, if the server is too busy for that, while the tables are locked for a moment.
type readView struct {
	config *session.Config
	conn   *session.Conn
	// tables has their quoted names, each once.
	tables []string
}

const (
	// Each of the rounds has some tries with no lock, and then one with.
	rounds        = 8
	unlockedTries = 30
	// lockPatience is how long a lock is waited for. The tables' writers queue behind it meanwhile.
	lockPatience = 100 * time.Millisecond
	roundPause   = 500 * time.Millisecond
)

func newReadView(config *session.Config, conn *session.Conn, names []upstream.Name) *readView {
	v := &readView{config: config, conn: conn}
	for _, name := range names {
		v.tables = append(v.tables, session.Quote(name.Schema, name.Table))
	}
	slices.Sort(v.tables)
	v.tables = slices.Compact(v.tables)
	return v
}

// fix begins the transaction. Of those that have changed the tables, it sees exactly the ones in the set.
func (v *readView) fix(ctx context.Context) (gtid.Set, error) {
	if err := v.conn.Exec(ctx, "SET transaction_isolation = 'REPEATABLE-READ', lock_wait_timeout = 1"); err != nil {
		return gtid.Set{}, err
	}
	busy := sql.Errorf(sql.ObjectInUse, "MySQL has had no moment without a commit, nor one at which %s could be locked", strings.Join(v.tables, ", "))
	for range rounds {
		for range unlockedTries {
			at, ok, err := v.betweenCommits(ctx)
			if ok || err != nil {
				return at, err
			}
		}
		at, ok, err := v.underLock(ctx)
		if session.Code(err) == sql.InsufficientPrivilege {
			busy = busy.WithHint("In MySQL, run GRANT LOCK TABLES on their database TO the source's user.")
		} else if ok || err != nil {
			return at, err
		}
		// The next call fails if the context has ended.
		routine.Sleep(ctx, roundPause)
	}
	return gtid.Set{}, busy
}

// betweenCommits succeeds if no commit overlaps the start of the transaction.
//
// All that was executed before is visible. Whatever else is visible had its GTID by
// then, so it is found among the owned, or else among the executed that are read after them.
func (v *readView) betweenCommits(ctx context.Context) (at gtid.Set, ok bool, err error) {
	at, err = v.conn.Executed(ctx)
	if err != nil {
		return at, false, err
	}
	if err := v.begin(ctx); err != nil {
		return at, false, err
	}
	owned, err := v.conn.Owned(ctx)
	if err != nil {
		return at, false, err
	}
	after, err := v.conn.Executed(ctx)
	return at, err == nil && owned.IsEmpty() && at.Covers(after), err
}

// underLock succeeds if the tables can soon be locked. A writer lets go of a table only when its GTID is among the executed.
func (v *readView) underLock(ctx context.Context) (at gtid.Set, ok bool, err error) {
	// The lock is another connection's, since beginning a transaction would release it.
	locker, err := v.config.Connect(ctx)
	if err != nil {
		return at, false, err
	}
	defer locker.Close()
	locked, err := v.lock(ctx, locker)
	if !locked {
		return at, false, err
	}
	if err := v.begin(ctx); err != nil {
		return at, false, err
	}
	at, err = v.conn.Executed(ctx)
	if err != nil {
		return at, false, err
	}
	// That this succeeds also shows that the lock was held all along.
	err = locker.Exec(ctx, "UNLOCK TABLES")
	return at, err == nil, err
}

// lock gives up after lockPatience, which is less than the one second that MySQL can be told to wait.
func (v *readView) lock(ctx context.Context, locker *session.Conn) (locked bool, _ error) {
	id, err := locker.Row(ctx, "SELECT CONNECTION_ID()")
	if err != nil {
		return false, err
	}
	result := make(chan error, 1)
	go func() { result <- locker.Exec(ctx, "LOCK TABLES "+strings.Join(v.tables, " READ, ")+" READ") }()
	select {
	case err := <-result:
		return err == nil, err
	case <-time.After(lockPatience):
		return false, v.conn.Exec(ctx, "KILL "+id[0])
	}
}

// begin starts the transaction in place of any other, and opens the tables in it.
func (v *readView) begin(ctx context.Context) error {
	if err := v.conn.Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"); err != nil {
		return err
	}
	if len(v.tables) == 0 {
		return nil
	}
	return v.conn.Exec(ctx, "(SELECT 1 FROM "+strings.Join(v.tables, " LIMIT 0) UNION ALL (SELECT 1 FROM ")+" LIMIT 0)")
}
