package pgsink

import (
	"bytes"
	"context"
	"strconv"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
)

// A destination writes one sink's commits. It begins a transaction only when it has
// a commit to make or a full buffer, so a sink that gathers changes holds no lock.
type destination struct {
	*session
	fence fence
	// stored is nil until the first commit, which checks the table.
	stored *definition
	// merge is nil until then too, and always in an append-only sink.
	merge  *merge
	limits []lengthLimit
	rows   copyBuffer
	// inTransaction says that the next commit has been begun.
	inTransaction   bool
	lastTransaction uint64
	// vacuumedAt is the id of a transaction from about when the staging table was made or last vacuumed.
	vacuumedAt uint64
	// rendered is the memory of Render's result.
	rendered []byte
}

var _ connector.TableDestination = (*destination)(nil)

func open(ctx context.Context, out connector.Output, identity string) (connector.Destination, error) {
	s, err := connect(ctx, out)
	if err != nil {
		return nil, err
	}
	return &destination{session: s, fence: fence{session: s, identity: identity}}, nil
}

func (d *destination) Peek(ctx context.Context) (*progress.Record, error) {
	if err := d.vacuumWhileIdle(ctx); err != nil {
		return nil, d.endOn(err)
	}
	text, err := d.fence.peek(ctx)
	return progress.Parse(text), d.endOn(err)
}

func (d *destination) Fence(ctx context.Context) (*progress.Record, error) {
	text, err := d.fence.raise(ctx)
	return progress.Parse(text), d.endOn(err)
}

func (d *destination) Add(ctx context.Context, _ uint64, c encode.Change) (int64, error) {
	if c.After.Exists() {
		if err := d.checkLengths(c.After); err != nil {
			return 0, d.endOn(err)
		}
	}
	if d.Plain {
		d.rows.addValues(d.Columns, c.After)
	} else {
		d.merge.add(&d.rows, c)
	}
	d.rows.endRow()
	if !d.rows.full() {
		return 1, nil
	}
	return 1, d.endOn(d.flush(ctx))
}

// flush sends the buffer in the transaction of the next commit, which it begins if need be.
func (d *destination) flush(ctx context.Context) error {
	if !d.inTransaction {
		if err := d.beginCommit(ctx); err != nil {
			return err
		}
	}
	into := staging
	if d.Plain {
		into = d.table + " (" + list(d.Columns, quotedName) + ")"
	}
	dropped, err := d.rows.send(ctx, d.conn, into)
	if dropped > 0 {
		return d.stopForTrigger()
	}
	return err
}

// beginCommit locks the table against changes of its definition. If there has been one, the next connection checks the table again.
func (d *destination) beginCommit(ctx context.Context) error {
	if err := d.vacuumIfOld(ctx, d.lastTransaction); err != nil {
		return err
	}
	version, err := d.value(ctx, begin, d.fence.lock(), "LOCK TABLE ONLY "+d.table+" IN ROW EXCLUSIVE MODE", d.selectVersion())
	if codeOf(err) == sql.UndefinedTable || err == nil && !bytes.Equal(version, d.stored.version) {
		return connector.ErrInterrupted
	}
	if err != nil {
		return err
	}
	d.inTransaction = true
	// A foreign key between two other tables can close a circle, and the version does not show that.
	if err := d.checkActions(ctx, d.stored); err != nil {
		return err
	}
	return d.fence.pass(ctx)
}

func (d *destination) Commit(ctx context.Context, record progress.Record) error {
	return d.endOn(d.commit(ctx, record))
}

func (d *destination) commit(ctx context.Context, record progress.Record) error {
	if d.stored == nil {
		if err := d.attach(ctx, record); err != nil {
			return err
		}
	}
	if err := d.flush(ctx); err != nil {
		return err
	}
	text := record.Encode()
	id, err := d.value(ctx, d.fence.store(text), "SELECT txid_current()")
	if err != nil {
		return err
	}
	if d.lastTransaction, err = strconv.ParseUint(string(id), 10, 64); err != nil {
		return err
	}
	if d.vacuumedAt == 0 {
		d.vacuumedAt = d.lastTransaction
	}
	if d.Plain {
		err = d.run(ctx, "COMMIT")
	} else {
		err = d.merge.applyAndCommit(ctx)
	}
	if err != nil {
		return err
	}
	d.fence.expected = text
	d.inTransaction = false
	return nil
}

// attach begins the first commit, which is the sink's claim. Only then is it known that the sink may make what is missing.
func (d *destination) attach(ctx context.Context, claim progress.Record) error {
	if err := d.run(ctx, begin, d.fence.lock()); err != nil {
		return err
	}
	table, err := d.ensureTables(ctx)
	if err != nil {
		return err
	}
	if err := d.fence.pass(ctx); err != nil {
		return err
	}
	if d.fence.expected == nil {
		if err := d.moveIn(ctx, table, claim); err != nil {
			return err
		}
	}
	d.stored, d.limits = table, d.lengthLimits(table)
	d.inTransaction = true
	if d.Plain {
		return nil
	}
	d.merge = newMerge(d.session, table)
	return d.run(ctx, d.merge.createStaging())
}

// moveIn takes a table that the sink has no progress in. Another sink may have written to it since CREATE SINK looked.
func (d *destination) moveIn(ctx context.Context, table *definition, claim progress.Record) error {
	if d.mode == modeAppend {
		return nil
	}
	if err := d.fence.evictRivals(ctx); err != nil {
		return err
	}
	if claim.Unsettled {
		return nil // The rows that are there will be compared with the sink's.
	}
	return d.checkVacant(ctx, table)
}

func (d *destination) LastTransaction() uint64 { return d.lastTransaction }

func (d *destination) Overwrites() bool { return d.mode == modeOverwrite }

func (d *destination) Replace() { d.merge.replaces = true }

func (d *destination) Close() { d.close() }
