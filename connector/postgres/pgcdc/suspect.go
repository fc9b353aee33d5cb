package pgcdc

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
)

// A transaction may rewrite or detach the rows of one table, which the log does not show, and change
// those of another, which it does. To apply that half alone would tear it. So the catalogs are
// compared before any transaction is applied that may have altered them.
//
// Its commit gives it away: that record lists the entries of the catalogs' caches that are now stale, at 16 bytes each.
const (
	// plainCommitBytes has room for a record with a replication origin or a few savepoints. The least DDL that matters needs more.
	plainCommitBytes = 88
	// A record that crosses a page of the log has the page's header within it.
	walPageBytes       = 8192
	walPageHeaderBytes = 24
)

// mayHaveAltered reports whether the transaction whose commit lies between two positions may have changed the catalogs.
func mayHaveAltered(begin, end pglogrepl.LSN) bool {
	size := end - begin
	if begin/walPageBytes != (end-1)/walPageBytes {
		size -= walPageHeaderBytes
	}
	return size > plainCommitBytes
}

// A commit is in the log before other sessions see it. These say how long it is waited for.
// The wait has an end because the commit may itself be waiting for this reader, as a synchronous standby.
const (
	visiblePatience = 2 * time.Second
	visiblePause    = time.Millisecond
)

// checkSuspects compares the tables with their shapes, if a transaction that may have altered them has been decoded since the last call.
func (d *decoder) checkSuspects(ctx context.Context) error {
	if len(d.suspects) == 0 {
		return nil
	}
	err := d.database.query(ctx, func(ctx context.Context, s *session) error { return awaitVisible(ctx, s, d.suspects) })
	if err != nil {
		return err
	}
	d.suspects = d.suspects[:0]
	return d.database.Revise(ctx, d.tables)
}

// awaitVisible returns once a new snapshot sees some transactions. The log has only the low half of their ids.
func awaitVisible(ctx context.Context, s *session, ids []uint32) error {
	for began := time.Now(); ; time.Sleep(visiblePause) {
		var next int64
		var running []int64
		err := s.QueryRow(ctx, `SELECT pg_snapshot_xmax(s)::text::bigint, ARRAY(SELECT pg_snapshot_xip(s)::text::bigint) FROM pg_current_snapshot() s`).
			Scan(&next, &running)
		hidden := func(id uint32) bool {
			return int32(id-uint32(next)) >= 0 || slices.ContainsFunc(running, func(other int64) bool { return uint32(other) == id })
		}
		if err != nil || !slices.ContainsFunc(ids, hidden) || time.Since(began) > visiblePatience {
			return err
		}
	}
}
