package mysqlcdc

import (
	"context"
	"time"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
)

// logCheckInterval is how often a stream asks whether the server's history is still the one that it has read.
const logCheckInterval = 2 * time.Second

// A logWatch notices what a server does not tell a reader of: a reset, or transactions that it has without having logged them.
//
// One look is not enough, since a file that has been purged may still be on its way to the reader. A server that cannot be asked
// is left for the stream's own connection to notice.
type logWatch struct {
	pool      *session.Pool
	checkedAt time.Time
	// suspect says that the last check while idle failed, and that no transaction has come since.
	suspect bool
	// missing has the transactions that a check found neither read nor in the log, and executed has all that there were then.
	missing, executed gtid.Set
}

// whileIdle is for a heartbeat. That may be older than the check, so only the second failure with no transaction in between counts.
func (w *logWatch) whileIdle(ctx context.Context, read gtid.Set) error {
	if time.Since(w.checkedAt) < logCheckInterval {
		return nil
	}
	w.checkedAt = time.Now()
	err := w.pool.With(ctx, func(conn *session.Conn) error {
		_, err := requireLog(ctx, conn, read)
		return err
	})
	lost := upstream.IsLost(err)
	if lost && w.suspect {
		return err
	}
	w.suspect = lost
	return nil
}

// afterCommit is for a server that is too busy to send heartbeats.
// What was purged before a check comes before any transaction that is newer than the check, or else it never comes.
func (w *logWatch) afterCommit(ctx context.Context, at gtid.Position) error {
	w.suspect = false
	if !w.missing.IsEmpty() {
		w.missing = w.missing.Without(at.Executed)
		if !w.missing.IsEmpty() && !w.executed.Has(at.Last.ID) {
			return lostFromLog(w.missing)
		}
		return nil
	}
	if time.Since(w.checkedAt) < logCheckInterval {
		return nil
	}
	w.checkedAt = time.Now()
	_ = w.pool.With(ctx, func(conn *session.Conn) error {
		purged, err := conn.Purged(ctx)
		if err != nil {
			return err
		}
		w.executed, err = conn.Executed(ctx)
		if err == nil {
			w.missing = purged.Without(at.Executed)
		}
		return err
	})
	return nil
}
