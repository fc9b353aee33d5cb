package connector

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

// A keyEntry is what the other end holds for a key.
type keyEntry struct {
	// row is nil if the key is deleted or unknown.
	row []byte
	// commit is that of the key's last record, and zero if that is not known.
	commit uint64
	// kept says that the key must not be deleted: the snapshot has it, or it may be another sink's.
	kept bool
}

// The flags with which an encoded keyEntry starts. Its commit and row follow.
const (
	keyLive = 1 << iota
	keyKept
)

func decodeKeyEntry(value []byte) keyEntry {
	e := keyEntry{commit: binary.BigEndian.Uint64(value[1:]), kept: value[0]&keyKept != 0}
	if value[0]&keyLive != 0 {
		e.row = value[9:]
	}
	return e
}

// entry returns a key's entry, whose row is valid until the next use of the index.
func (c *comparison) entry(key []byte) (e keyEntry, known bool, err error) {
	value, known, err := c.found.values.Get(key)
	if known {
		e = decodeKeyEntry(value)
	}
	return e, known, err
}

func (c *comparison) putEntry(key []byte, e keyEntry) error {
	var flags byte
	if e.row != nil {
		flags |= keyLive
	}
	if e.kept {
		flags |= keyKept
	}
	c.encoded = append(binary.BigEndian.AppendUint64(append(c.encoded[:0], flags), e.commit), e.row...)
	return c.found.put(key, c.encoded)
}

// reconcileKeys makes the other end of a keyed sink equal to a snapshot.
func (c *comparison) reconcileKeys(ctx context.Context) (warning *sql.Error, err error) {
	err = c.readBack(ctx, func(commit uint64, r encode.Record) error {
		// A key's records are in two partitions if the topic has gained some.
		other, _, err := c.entry(r.Key)
		if err != nil || other.commit > commit {
			return err
		}
		return c.putEntry(r.Key, keyEntry{row: r.Row, commit: commit, kept: commit == 0 && (c.Shared || len(r.Key) == 0)})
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
	if c.state.Replaced && !c.everyKey {
		const why = "some of what was delivered can no longer be read back, so keys that only the former query gave may remain"
		if !c.state.Resync && !c.state.Inexact {
			return nil, stop("it cannot correct its output exactly: "+why, inexactHint)
		}
		warning = sql.Errorf(sql.Warning, why)
	}
	if !c.complete || c.Shared {
		err = c.findDropped()
	}
	if err == nil {
		err = c.sendSnapshot(ctx)
	}
	if err != nil {
		return nil, err
	}
	return warning, c.found.each(func(key, value []byte) error {
		e := decodeKeyEntry(value)
		if e.row == nil || e.kept {
			return c.tick(ctx)
		}
		return c.add(ctx, encode.Change{Epoch: c.Through, Replaces: &encode.Record{Key: key, Row: e.row}})
	})
}

// trustsLast reports whether the last record that was read back for a key is sure to be the last that was delivered.
// A topic loses only a key's older records, but any file may have been taken away.
func (c *comparison) trustsLast() bool { return c.complete || c.compacts() }

// findDropped adds the keys that a dropped backlog retracted. A consumer may hold one whose records are gone.
func (c *comparison) findDropped() error {
	return c.Dropped(func(b *changelog.Batch) error {
		for i, weight := range b.Weights {
			if weight >= 0 {
				continue
			}
			r, err := c.exact.Render(encode.Row{Batch: b, Index: i})
			if err != nil {
				continue // A row that cannot be written was never delivered.
			}
			e, known, err := c.entry(r.Key)
			if err == nil && (!known || e.kept || e.row == nil && !c.trustsLast()) {
				err = c.putEntry(r.Key, keyEntry{row: r.Row})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *comparison) sendSnapshot(ctx context.Context) error {
	var replaced encode.Record
	return c.eachChange(ctx, c.Through, c.Changes, new(int), func(change encode.Change) error {
		if !change.After.Exists() {
			return nil
		}
		r, err := c.exact.Render(change.After)
		if err != nil {
			return err
		}
		e, _, err := c.entry(r.Key)
		if err != nil {
			return err
		}
		change.Before = encode.Row{}
		if e.row == nil {
			return c.add(ctx, change)
		}
		if !c.isCurrent(e) || !bytes.Equal(e.row, r.Row) {
			replaced = encode.Record{Key: r.Key, Row: e.row}
			change.Replaces = &replaced
			if err := c.add(ctx, change); err != nil {
				return err
			}
		}
		return c.putEntry(r.Key, keyEntry{row: r.Row, kept: true})
	})
}

// isCurrent reports whether a key's row need not be sent again if the snapshot has the same.
func (c *comparison) isCurrent(e keyEntry) bool {
	// ResyncAfter is zero but for a RESYNC.
	return e.commit > c.state.ResyncAfter && c.trustsLast()
}
