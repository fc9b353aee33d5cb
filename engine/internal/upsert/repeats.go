package upsert

import (
	"encoding/binary"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
)

// repeats is one step's view of which events of PostgreSQL's a table must not apply a second time.
//
// After a restart Debezium repeats a run of events. Whole rows may be applied again, but an event that leaves
// a value out would take it from whatever row has the key by then. So the table stores the place in the log at
// which a key last lost its row or was given another key's, and drops that key's events up to there.
// The events of one key are in the order of their positions, since each waits for the transaction of the one before.
//
// State, in systable.MessageKeys beside that of messageKeys:
//
//	'a' + rowEntry or digestEntry   a keyBoundary, which is swept once it has outlived halfLifetime
//	'b'                             the highest LSN of any boundary, and whether updates have left values out
//	'c'                             a keyBoundary for every key, which is the last truncate
type repeats struct {
	keys  *messageKeys
	table *graph.Node
	feed  *Feed
	now   int64
	// added counts the boundaries that the step has made.
	added int
	// newest is the highest LSN of any boundary. No later event needs a lookup. It is known once loaded is set.
	newest uint64
	loaded bool
}

// A keyBoundary is the last event at which a key's row ended, or began with another key's values.
type keyBoundary struct {
	// Written is when the entry was made. The sweep expects it first.
	Written int64
	LSN     uint64
	Changed int64
	Origin  uint32
	// Deleted and Created say which events at LSN have been applied. The halves of a change of key share a position.
	Deleted, Created bool
	// TombstoneDue says that a repeated delete has been dropped, and its tombstone not yet.
	TombstoneDue bool
}

const boundaryPrefix = 'a'

var repeatsEntry, truncateEntry = []byte{'b'}, []byte{'c'}

// covers reports whether a delete or an upsert has been applied before. The commit and the
// time tell a repeat from a new event with a low position, as after the database is restored.
func (b *keyBoundary) covers(place *connector.WALPlace, isDelete bool) bool {
	switch {
	case place.Origin != b.Origin || place.Committed >= b.LSN || place.Changed > b.Changed:
		return false
	case place.LSN != b.LSN:
		return place.LSN < b.LSN
	case isDelete:
		return b.Deleted
	default:
		return b.Created
	}
}

func (r *repeats) load() error {
	if r.loaded {
		return nil
	}
	value, _, err := r.keys.get(repeatsEntry)
	if value != nil {
		r.newest, r.feed.leavesOut = binary.BigEndian.Uint64(value), r.feed.leavesOut || value[8] != 0
	}
	r.loaded = err == nil
	return err
}

// save stores what load reads.
func (r *repeats) save() error {
	if !r.loaded || (r.newest == 0 && !r.feed.leavesOut) {
		return nil
	}
	_, set, err := r.keys.get(repeatsEntry)
	if err != nil {
		return err
	}
	value := append(binary.BigEndian.AppendUint64(nil, r.newest), 0)
	if r.feed.leavesOut {
		value[8] = 1
	}
	set(value)
	return nil
}

// entryOf names the boundary of the upstream key that a command is about.
func (r *repeats) entryOf(key []byte, link connector.Link) ([]byte, error) {
	byRow := append([]byte{boundaryPrefix}, rowEntry(key)...)
	if link.MessageKey == (connector.KeyDigest{}) {
		return byRow, nil
	}
	byDigest := append([]byte{boundaryPrefix}, digestEntry(link.MessageKey)...)
	if link.Naming == connector.ByValue || link.Naming == connector.Unnamed {
		return byDigest, nil
	}
	// A delete that has only its message's key does not show whether that spells the primary key.
	value, _, err := r.keys.get(byDigest)
	if value != nil || err != nil {
		return byDigest, err
	}
	written, err := r.keys.under(link.MessageKey)
	if written.count > 0 {
		return byDigest, err
	}
	return byRow, err
}

// boundary returns a key's boundary, which is zero if it has none, and a function that stores it, or with nil removes it.
func (r *repeats) boundary(key []byte, link connector.Link) (b keyBoundary, store func(*keyBoundary) error, err error) {
	entry, err := r.entryOf(key, link)
	if err != nil {
		return b, nil, err
	}
	return r.stored(entry)
}

// stored is boundary for the entry with a given name.
func (r *repeats) stored(entry []byte) (b keyBoundary, store func(*keyBoundary) error, err error) {
	value, set, err := r.keys.get(entry)
	if value != nil {
		_, err = binary.Decode(value, binary.BigEndian, &b)
	}
	return b, func(b *keyBoundary) (err error) {
		var value []byte
		if b != nil {
			value, err = binary.Append(nil, binary.BigEndian, b)
		}
		set(value)
		return err
	}, err
}

// drops reports whether a command is a repeat that must not be carried out.
func (r *repeats) drops(c *command) (bool, error) {
	if c.place == nil && !c.link.Redundant && len(c.unchanged) == 0 {
		return false, nil
	}
	if err := r.load(); err != nil || r.newest == 0 || (c.place != nil && c.place.LSN > r.newest) {
		return false, err
	}
	b, store, err := r.boundary(c.key, c.link)
	if err != nil {
		return false, err
	}
	truncate, _, err := r.stored(truncateEntry)
	switch {
	case err != nil:
		return false, err
	case c.link.Redundant && !b.TombstoneDue:
		return false, nil
	case c.link.Redundant:
		b.TombstoneDue = false
		return true, store(&b)
	case c.place == nil:
		// If this is a repeat, it undoes what the boundary stands for.
		return false, store(nil)
	case !b.covers(c.place, c.isDelete) && !truncate.covers(c.place, c.isDelete):
		return false, nil
	case !c.isDelete:
		return true, nil
	case b.Written == 0:
		b.Written, r.added = r.now, r.added+1
	}
	// A table that follows transactions is not given the tombstones of its deletes.
	b.TombstoneDue = !connector.FollowsTransactions(r.table.Object)
	return true, store(&b)
}

// noteTruncate stores the place of a truncate that has just removed every boundary, if it has one.
func (r *repeats) noteTruncate(place *connector.WALPlace) error {
	if place == nil {
		return nil
	}
	if err := r.load(); err != nil {
		return err
	}
	_, store, err := r.stored(truncateEntry)
	if err != nil {
		return err
	}
	r.newest = max(r.newest, place.LSN)
	return store(&keyBoundary{Written: r.now, LSN: place.LSN, Changed: place.Changed, Origin: place.Origin})
}

// prepare returns a function to call once a command has been carried out, or nil if the command makes no boundary.
// It must come first, since a delete forgets the message key of its row.
func (r *repeats) prepare(c *command) (applied func() error, err error) {
	ends := c.isDelete && (r.feed.leavesOut || c.link.Change != 0)
	begins := !c.isDelete && len(c.unchanged) > 0 && (c.link.Half == connector.NewKey || c.link.Half == connector.NewKeyAtOnce)
	if c.place == nil || (!ends && !begins) {
		return nil, nil
	}
	b, store, err := r.boundary(c.key, c.link)
	if b.LSN != c.place.LSN || b.Origin != c.place.Origin {
		b = keyBoundary{LSN: c.place.LSN, Origin: c.place.Origin}
	}
	b.Written, b.Changed, b.TombstoneDue = r.now, c.place.Changed, false
	b.Deleted, b.Created = b.Deleted || ends, b.Created || begins
	return func() error {
		r.added, r.newest = r.added+1, max(r.newest, b.LSN)
		return store(&b)
	}, err
}
