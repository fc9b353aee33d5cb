package connector

import (
	"bytes"
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

// A key's entry in the index is a byte of these flags, and then its row if it is live.
const (
	keyLive = 1 << iota
	// keyCurrent says that the row need not be sent again if the snapshot has the same.
	keyCurrent
	// keyKept says that the key must not be deleted: the snapshot has it, or it may be another sink's.
	keyKept
)

// reconcileKeys makes the other end of a keyed sink equal to a snapshot.
func (c *comparison) reconcileKeys(ctx context.Context) (warning *sql.Error, err error) {
	var entry []byte
	put := func(flags byte, r encode.Record) error {
		if r.Row != nil {
			flags |= keyLive
		}
		entry = append(append(entry[:0], flags), r.Row...)
		return c.found.put(r.Key, entry)
	}
	err = c.readBack(ctx, func(commit uint64, r encode.Record) error {
		var flags byte
		if commit > c.state.ResyncAfter || !c.state.Resync {
			flags |= keyCurrent
		}
		if commit == 0 && (c.Shared || len(r.Key) == 0) {
			flags |= keyKept
		}
		return put(flags, r)
	})
	if err != nil {
		return nil, err
	}
	if !c.intact {
		const why = "some of what was delivered can no longer be read back, so keys that this server never had may remain"
		if !c.state.Resync && !c.state.Inexact {
			return nil, stop("it cannot be taken over exactly: "+why, inexactHint)
		}
		warning = sql.Errorf(sql.Warning, why)
	}
	if !c.complete || c.Shared {
		err = c.findDropped(put)
	}
	if err == nil {
		err = c.sendSnapshot(ctx, put)
	}
	if err != nil {
		return nil, err
	}
	return warning, c.found.each(func(key, value []byte) error {
		if value[0]&(keyLive|keyKept) != keyLive {
			return c.tick(ctx)
		}
		return c.add(ctx, encode.Change{Epoch: c.Through, Replaces: &encode.Record{Key: key, Row: value[1:]}})
	})
}

// trustsLast reports whether the last record that was read back for a key is sure to be the last that was delivered.
// A topic loses only a key's older records, but any file may have been taken away.
func (c *comparison) trustsLast() bool { return c.complete || c.compacts }

// findDropped adds the keys that a dropped backlog retracted. A consumer may hold one whose records are gone.
func (c *comparison) findDropped(put func(byte, encode.Record) error) error {
	return c.Dropped(func(b *changelog.Batch) error {
		for i, weight := range b.Weights {
			if weight >= 0 {
				continue
			}
			r, err := c.to.render(encode.Row{Batch: b, Index: i})
			if err != nil {
				continue // A row that cannot be written was never delivered.
			}
			entry, known, err := c.found.values.Get(r.Key)
			if err == nil && (!known || entry[0]&keyKept != 0 || entry[0]&keyLive == 0 && !c.trustsLast()) {
				err = put(0, r)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *comparison) sendSnapshot(ctx context.Context, put func(byte, encode.Record) error) error {
	var replaced encode.Record
	return c.eachChange(ctx, c.Through, c.Changes, new(int), func(change encode.Change) error {
		if !change.After.Exists() {
			return nil
		}
		r, err := c.to.render(change.After)
		if err != nil {
			return err
		}
		entry, known, err := c.found.values.Get(r.Key)
		if err != nil {
			return err
		}
		change.Before = encode.Row{}
		if !known || entry[0]&keyLive == 0 {
			return c.add(ctx, change)
		}
		if entry[0]&keyCurrent == 0 || !c.trustsLast() || !bytes.Equal(entry[1:], r.Row) {
			replaced = encode.Record{Key: r.Key, Row: entry[1:]}
			change.Replaces = &replaced
			if err := c.add(ctx, change); err != nil {
				return err
			}
		}
		return put(keyKept|keyCurrent, r)
	})
}
