package engine

// A budget shares out the process's memory, in bytes. What it leaves is for
// source queues, the step under way, connections and the garbage collector.
type budget struct {
	// cache holds operator state that a checkpoint has written.
	cache int64
	// blocks is Pebble's cache and memtables, which lie outside Go's heap.
	blocks int64
	// dirty is how much changed state starts a checkpoint. Sources wait at twice
	// that, and as much again may be on its way to disk.
	dirty int64
	// spill is how much changed state, and as much of changed rows, one step may hold.
	spill int64
	// scratch is shared by the sorts, joins and groups of all ad-hoc queries.
	scratch int64
	// columns holds stored rows that queries have scanned, decoded.
	columns int64
	// work is what one operator of a view may hold for one key. As much is shared
	// by the writes of all transactions and what queries hold outside their tables.
	work int64
	// snapshots is what old snapshots may keep alive of the rows that a checkpoint has written since.
	snapshots int64
}

// maxDirty keeps checkpoints short however much memory there is.
const maxDirty = 128 << 20

// maxQueryBytes is the most that query_memory is by default.
const maxQueryBytes = 4 << 30

// smallMemory is the size up to which none is spared for columns.
const smallMemory = 256 << 20

// codeBytes allows for the program itself and its threads, which Go's limit does not count.
const codeBytes = 80 << 20

func newBudget(memory int64) budget {
	columns := max(0, memory-smallMemory) / 16
	return budget{
		cache:     memory / 6,
		blocks:    memory / 8,
		dirty:     min(memory/20, maxDirty),
		spill:     memory / 8,
		scratch:   memory/8 - columns,
		columns:   columns,
		work:      memory / 4,
		snapshots: memory / 5,
	}
}

// HeapLimit returns the limit for Go's runtime under which a process that runs
// an engine with the given Memory stays within it.
func HeapLimit(memory int64) int64 {
	return memory - newBudget(memory).blocks - min(codeBytes, memory/5)
}
