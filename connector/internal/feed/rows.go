package feed

import "github.com/weirdb/weir/changelog"

// Rows is what a driver delivers in place of bytes when its source has typed values.
// Row i of Batch is the block's message i.
type Rows struct {
	// Batch has a column for each of the relation's, of the same type. A column that no
	// message supplies, such as a computed one, is nil. The weights are not read.
	Batch *changelog.Batch
	// Commands has an entry per row. If it is empty, every row is an Upsert.
	Commands []Command
	// Unchanged lists, in row order, the cells of upserts that depend on the stored row.
	Unchanged []Cell
}

// A Command says what a row of a changing format does to its table.
type Command uint8

// The commands. The values are stored in the journal.
const (
	Upsert Command = iota
	Delete
	Truncate
)

// A Cell names one value of a batch that its message did not send, or may not have.
type Cell struct {
	Row, Column int32
	// MessageBytes is the size of the row in its message, with the columns that are not declared.
	MessageBytes int32
	Kind         CellKind
}

// A CellKind says what becomes of a Cell.
type CellKind uint8

// The kinds.
const (
	// Kept is the value that the row had before. Without that row the upsert cannot be applied.
	Kept CellKind = iota
	// KeptIfStored is that value too, but without that row the batch's value stands.
	KeptIfStored
	// NullUnlessLarge is NULL. If the row had a large value it may have that still, and the upsert cannot be applied.
	NullUnlessLarge
)
