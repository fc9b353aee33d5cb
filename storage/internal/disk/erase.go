package disk

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// EraseOld rewrites every table that may hold an earlier value of a key with a prefix. Those tables, and Pebble's
// logs of earlier runs, are deleted by the time that Close returns. No view may be open, and nothing else may write.
func (d *DB) EraseOld(prefix []byte) error {
	if err := d.rewriteTablesAt(prefix); err != nil {
		return classify(err)
	}
	if err := pebbleOf(d).Compact(context.Background(), prefix, PrefixEnd(nil, prefix), false); err != nil {
		return classify(err)
	}
	// A virtual table is a part of a file from which a deleted range was cut. It keeps the whole file, whatever else that holds.
	levels, err := pebbleOf(d).SSTables()
	if err != nil {
		return classify(err)
	}
	for _, tables := range levels {
		for _, table := range tables {
			if !table.Virtual && !bytes.HasPrefix(table.Smallest.UserKey, prefix) {
				continue
			}
			if err := d.rewriteTablesAt(table.Smallest.UserKey); err != nil {
				return classify(err)
			}
		}
	}
	return nil
}

// rewriteTablesAt has a compaction replace the tables that span a key. It writes
// the key again as it is, since Pebble leaves alone a table that has nothing above it.
func (d *DB) rewriteTablesAt(key []byte) error {
	value, closer, err := pebbleOf(d).Get(key)
	switch {
	case errors.Is(err, pebble.ErrNotFound):
		err = pebbleOf(d).Delete(key, pebble.Sync)
	case err == nil:
		err = errors.Join(pebbleOf(d).Set(key, value, pebble.Sync), closer.Close())
	}
	if err != nil {
		return err
	}
	if err := pebbleOf(d).Flush(); err != nil {
		return err
	}
	return pebbleOf(d).Compact(context.Background(), key, append(bytes.Clone(key), 0), false)
}
