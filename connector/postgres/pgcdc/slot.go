package pgcdc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A slot is in use until its last reader's backend has ended. These say how long that is waited for.
const (
	releasePatience = 3 * time.Second
	releasePause    = 20 * time.Millisecond
)

func (d *database) Begin(ctx context.Context) (json.RawMessage, upstream.Position, error) {
	next := d.state
	// Decoding fails on a change from before the publication was made, so the slot must be the younger.
	err := d.query(ctx, func(ctx context.Context, s *session) error {
		if err := d.dropSlot(ctx, s); err != nil {
			return err
		}
		absent, err := checkPublication(ctx, s, next)
		if err == nil && absent {
			_, err = s.Exec(ctx, fmt.Sprintf("CREATE PUBLICATION %s WITH (publish_via_partition_root = true); COMMENT ON PUBLICATION %[1]s IS %s",
				quote(next.Publication), literal(next.mark())))
		}
		return err
	})
	if err != nil {
		return nil, "", err
	}
	conn, found, err := d.connectForReplication(ctx)
	if err != nil {
		return nil, "", explain(err)
	}
	defer hangUp(conn)
	slot, err := createSlot(ctx, conn, next.Slot, pglogrepl.CreateReplicationSlotOptions{SnapshotAction: "NOEXPORT_SNAPSHOT"})
	if err != nil {
		return nil, "", explain(err)
	}
	next.Server = found
	stored, err := json.Marshal(next)
	return stored, upstream.Position(slot.ConsistentPoint), err
}

// createSlot waits for the transactions that are writing now to end.
func createSlot(
	ctx context.Context, conn *pgconn.PgConn, name string, options pglogrepl.CreateReplicationSlotOptions,
) (pglogrepl.CreateReplicationSlotResult, error) {
	options.Mode = pglogrepl.LogicalReplication
	return pglogrepl.CreateReplicationSlot(ctx, conn, quote(name), "pgoutput", options)
}

// dropSlot drops the slot, unless another server is reading it. That is how the original of a restored folder is told from a reader that has died.
func (d *database) dropSlot(ctx context.Context, s *session) error {
	heard := map[time.Time]bool{}
	for began := time.Now(); ; time.Sleep(releasePause) {
		_, inUse := s.Exec(ctx, `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
			WHERE slot_name = $1 AND database = current_database()`, d.state.Slot)
		if !hasCode(inUse, sql.ObjectInUse) || time.Since(began) > releasePatience {
			return inUse
		}
		var reply time.Time
		err := s.QueryRow(ctx, `SELECT coalesce(max(reply_time), 'epoch') FROM pg_stat_replication JOIN pg_replication_slots ON active_pid = pid
			WHERE slot_name = $1`, d.state.Slot).Scan(&reply)
		if err != nil {
			return err
		}
		heard[reply] = true
		// The last words of our own reader may account for two of these, and its going for a third.
		if len(heard) > 3 {
			return upstream.Lost("another server is reading replication slot %q, which is left to it: stop that server first, or create a source of your own", d.state.Slot)
		}
	}
}

func (d *database) Leave(ctx context.Context) error {
	dropPublication := "DROP PUBLICATION " + quote(d.state.Publication)
	err := d.query(ctx, func(ctx context.Context, s *session) error {
		if err := d.dropSlot(ctx, s); err != nil {
			return err
		}
		var owned bool
		err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1 AND obj_description(oid, 'pg_publication') = $2)`,
			d.state.Publication, d.state.mark()).Scan(&owned)
		if err == nil && owned {
			_, err = s.Exec(ctx, dropPublication)
		}
		return err
	})
	if err == nil || upstream.IsLost(err) {
		return err
	}
	return dial.Explain(err).WithHint("To do it by hand, run upstream: SELECT pg_drop_replication_slot('%s'); and, unless the publication is your own, %s;",
		d.state.Slot, dropPublication)
}

// checkLog says that the log is lost unless the slot can give all that follows a position. It returns how far the slot has been confirmed.
func (d *database) checkLog(ctx context.Context, from pglogrepl.LSN) (confirmed pglogrepl.LSN, err error) {
	err = d.query(ctx, func(ctx context.Context, s *session) error { return d.checkSlotAt(ctx, s, from, &confirmed) })
	return confirmed, err
}

func (d *database) checkSlotAt(ctx context.Context, s *session, from pglogrepl.LSN, confirmed *pglogrepl.LSN) error {
	if err := d.state.Server.check(s.identity); err != nil {
		return err
	}
	var invalid, published bool
	var end pglogrepl.LSN
	err := s.QueryRow(ctx, `SELECT coalesce(wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL, false),
			EXISTS (SELECT FROM pg_publication WHERE pubname = $2), confirmed_flush_lsn::text, pg_current_wal_flush_lsn()::text
		FROM pg_replication_slots s WHERE slot_name = $1 AND database = current_database()`,
		d.state.Slot, d.state.Publication).Scan(&invalid, &published, confirmed, &end)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return upstream.Lost("replication slot %q no longer exists", d.state.Slot)
	case err != nil:
		return err
	case invalid:
		return upstream.Lost("the server has invalidated replication slot %q, as it does once that keeps more than max_slot_wal_keep_size", d.state.Slot)
	case !published:
		return d.lostPublication()
	case *confirmed > from:
		return upstream.Lost("replication slot %q has gone on to %s, and the tables are as of %s: another reader has used it, or this folder is a backup",
			d.state.Slot, *confirmed, from)
	case end < from:
		return upstream.Lost("the server's log ends at %s, and the tables are as of %s: it has lost commits, or has been restored", end, from)
	}
	return nil
}

func (d *database) End(ctx context.Context) (end upstream.Position, err error) {
	err = d.query(ctx, func(ctx context.Context, s *session) error {
		if err := d.state.Server.check(s.identity); err != nil {
			return err
		}
		// Only what has been flushed is decoded, and an asynchronous commit may not have been. A commit of our own flushes all before it.
		return s.QueryRow(ctx, `SELECT (CASE WHEN flushed = pg_current_wal_insert_lsn() THEN flushed
			ELSE pg_logical_emit_message(true, 'weir', ''::text) END)::text FROM pg_current_wal_flush_lsn() flushed`).Scan(&end)
	})
	return end, err
}

// flushed returns where the log ends on the disk.
func (d *database) flushed(ctx context.Context) (lsn pglogrepl.LSN, err error) {
	err = d.query(ctx, func(ctx context.Context, s *session) error {
		return s.QueryRow(ctx, `SELECT pg_current_wal_flush_lsn()::text`).Scan(&lsn)
	})
	return lsn, err
}

func (d *database) Backlog(ctx context.Context, applied upstream.Position) (b upstream.Backlog, err error) {
	var blocker *int
	err = d.query(ctx, func(ctx context.Context, s *session) error {
		return s.QueryRow(ctx, `SELECT coalesce(pg_current_wal_flush_lsn() - nullif($2::text, '')::pg_lsn, -1)::bigint,
				coalesce((SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE slot_name = $1), 0)::bigint,
				(SELECT min((pg_blocking_pids(active_pid))[1]) FROM pg_replication_slots
					WHERE confirmed_flush_lsn IS NULL AND (slot_name = $1 OR starts_with(slot_name, $3)))`,
			d.state.Slot, applied.Shown(), d.copySlotPrefix()).Scan(&b.Lag, &b.RetainedBytes, &blocker)
	})
	if blocker != nil {
		b.Obstacle = fmt.Sprintf("PostgreSQL makes a slot only once the open transaction of its process %d has ended", *blocker)
	}
	return b, err
}

// copySlotPrefix begins the names of the source's temporary slots.
func (d *database) copySlotPrefix() string {
	return fmt.Sprintf("weir_copy_%08x_", crc32.ChecksumIEEE([]byte(d.state.Slot)))
}
