package pgsink

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// progressName is the table that has a row for each sink which writes to its schema.
const progressName = "weir_progress"

// progressColumns defines that table. Without the primary key, a publication of all tables would refuse its updates.
//
// A regclass follows its table through a dump and a restore, but not to another table
// of the same name. So a table that is dropped and made again has no progress.
const progressColumns = "sink_id text PRIMARY KEY, sink_name text NOT NULL, target regclass NOT NULL, record text NOT NULL"

// lockClass is the first key of the sinks' advisory locks. Its bytes spell "weir".
const lockClass = 0x77656972

// A fence lets one writer of a sink commit at a time, and only from the record of progress that it last saw.
//
// Each transaction takes the sink's advisory lock, by which a later writer finds and ends it. It then compares the record with
// the expected one. So a writer that did not hear whether its commit was made cannot be wrong about it on its next connection.
type fence struct {
	*session
	identity string
	// expected is the record that the writer last read or wrote, or nil if there was none.
	expected []byte
}

// lockKey is the second key of the sink's advisory lock. It is never zero, which is for making tables.
func (f *fence) lockKey() uint64 { return xxhash.Sum64String(f.identity)%(1<<31-1) + 1 }

// lock returns the statement that every transaction of the sink starts with.
func (f *fence) lock() string {
	return fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, %d)", lockClass, f.lockKey())
}

func (f *fence) selectRecord() string {
	return fmt.Sprintf("SELECT record FROM %s WHERE sink_id = %s AND target = to_regclass(%s)", f.progressTable, literal(f.identity), literal(f.table))
}

// peek returns the record, or nil. It runs the given statements first, in the same transaction.
func (f *fence) peek(ctx context.Context, first ...string) ([]byte, error) {
	text, err := f.value(ctx, append(first, f.selectRecord())...)
	if codeOf(err) == sql.UndefinedTable {
		return nil, nil
	}
	return text, err
}

// raise ends any transaction that another writer of the sink has open, and returns the record once that is gone.
func (f *fence) raise(ctx context.Context) (_ []byte, err error) {
	err = f.run(ctx, fmt.Sprintf(`
		SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_locks
		WHERE locktype = 'advisory' AND classid = %d AND objid = %d AND objsubid = 2
			AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())`, lockClass, f.lockKey()))
	// The session of another role can only be waited for.
	if err != nil && codeOf(err) != sql.InsufficientPrivilege {
		return nil, err
	}
	f.expected, err = f.peek(ctx, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", f.lock())
	return f.expected, err
}

// pass locks the record for the open transaction, and fails unless it is the expected one.
func (f *fence) pass(ctx context.Context) error {
	text, err := f.value(ctx, f.selectRecord()+" FOR UPDATE")
	if codeOf(err) == sql.UndefinedTable || err == nil && !bytes.Equal(text, f.expected) {
		return connector.ErrInterrupted
	}
	return err
}

// store returns the statement that writes a record.
func (f *fence) store(record []byte) string {
	return fmt.Sprintf(`
		INSERT INTO %s (sink_id, sink_name, target, record) VALUES (%s, %s, %s, %s)
		ON CONFLICT (sink_id) DO UPDATE SET sink_name = excluded.sink_name, target = excluded.target, record = excluded.record`,
		f.progressTable, literal(f.identity), literal(f.Schema+"."+f.Name), literal(f.table), literal(string(record)))
}

// evictRivals deletes the progress of the other sinks that have written to the table, which stops any that still runs.
func (f *fence) evictRivals(ctx context.Context) error {
	// Two sinks that start together must not both find that they have no rival.
	return f.run(ctx, lockForSetup,
		fmt.Sprintf("DELETE FROM %s WHERE target = to_regclass(%s) AND sink_id <> %s", f.progressTable, literal(f.table), literal(f.identity)))
}
