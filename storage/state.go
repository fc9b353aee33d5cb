package storage

import (
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/state"
)

// The types of operators' state.
type (
	// A State is one owner's tables, on which each worker takes its own handles.
	State = state.State
	// A TableID names a table among its owner's.
	TableID = state.TableID
	// A Map is a handle on a table from keys to values.
	Map = state.Map
	// A Bag is a handle on a table from keys to rows with weights.
	Bag = state.Bag
	// A BagCursor yields the rows of one key of a Bag.
	BagCursor = state.BagCursor
	// An Ordered is a handle on a table whose keys are scanned in order.
	Ordered = state.Ordered
	// A Cursor scans a range of an Ordered.
	Cursor = state.Cursor
	// Usage is the logical size of a table.
	Usage = state.Usage
)

// ErrTooLarge fails a step that State.Begin began, once it has changed more than memory may hold.
var ErrTooLarge = state.ErrTooLarge

// GroupTables is the number of tables that State.DropGroup drops together.
const GroupTables = state.GroupTables

// A Frozen is every owner's tables as one checkpoint holds them. They are only to be read.
type Frozen struct {
	view *disk.View
	pool *state.Pool
}

// frozenCacheBytes is the memory of a Frozen, which is read in order of key.
const frozenCacheBytes = 2 << 20

// Frozen returns the tables of the last committed checkpoint, for the caller to close.
func (s *Store) Frozen() *Frozen {
	view := s.db.View()
	return &Frozen{view, state.NewPool(view, state.Config{CacheBytes: frozenCacheBytes, SpillBytes: math.MaxInt64})}
}

// State returns an owner's tables.
func (f *Frozen) State(owner changelog.RelationID) *State { return f.pool.State(uint32(owner)) }

// Close lets go of the checkpoint.
func (f *Frozen) Close() {
	f.pool.Close()
	f.view.Release()
}

// Scratch returns tables that live in memory alone.
func Scratch() *State { return state.Scratch() }

// PrefixEnd returns the least key above all that start with prefix, built in
// buffer's memory, or nil if there is none.
func PrefixEnd(buffer, prefix []byte) []byte { return disk.PrefixEnd(buffer, prefix) }
