package pgsink

import "context"

// vacuumAge is how many of the database's transactions may pass before the staging table is vacuumed.
// It is below the least value that autovacuum_freeze_max_age can have.
const vacuumAge = 50_000

// vacuumIfOld keeps the staging table from driving its database toward the wraparound of transaction ids.
// It is called between transactions, with a recent transaction's id.
//
// Emptying a temporary table at each commit does not advance its relfrozenxid, and only its own session can vacuum it.
// Making it anew would do too, but that leaves dead rows in the catalogs, and has a postgres-cdc source look at them.
func (d *destination) vacuumIfOld(ctx context.Context, now uint64) error {
	if d.merge == nil || now < d.vacuumedAt+vacuumAge {
		return nil
	}
	d.vacuumedAt = now
	return d.run(ctx, "VACUUM FREEZE "+staging)
}

// vacuumWhileIdle is vacuumIfOld for a sink that makes no commits. It uses up no transaction id.
func (d *destination) vacuumWhileIdle(ctx context.Context) error {
	if d.merge == nil || d.inTransaction {
		return nil
	}
	var now uint64
	if err := d.conn.QueryRow(ctx, "SELECT txid_snapshot_xmax(txid_current_snapshot())").Scan(&now); err != nil {
		return err
	}
	return d.vacuumIfOld(ctx, now)
}
