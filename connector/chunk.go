package connector

import (
	"sync"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

type (
	// A Position says how much of a source has been read. The engine stores it as JSON,
	// and uses only its methods. The zero value is the start.
	Position = feed.Position
	// A Mark moves one partition of a Position.
	Mark = feed.Mark
	// FileNews is what a chunk tells of its source's files.
	FileNews = feed.FileNews
	// A File is one of those.
	File = feed.File
	// A DeadLetter is a message that could not be decoded: its Offset, Payload and Error.
	DeadLetter = decode.DeadLetter
	// A Command says what a row of a changing format does to its table.
	Command = feed.Command
	// A Cell names one value of a batch by Row and Column.
	Cell = feed.Cell
	// A Place is where one of Debezium's events lies in the log of its database.
	Place = feed.Place
)

// AppendMark adds m to the marks of a step, and drops those that it makes needless.
func AppendMark(marks []Mark, m Mark) []Mark { return feed.AppendMark(marks, m) }

// The commands. They apply in the order of their rows.
const (
	// Upsert stores the row in place of any with its key.
	Upsert = feed.Upsert
	// Delete removes the stored row with the row's key, if there is one. Only the key is filled.
	Delete = feed.Delete
	// Truncate removes every stored row. The row is all NULL.
	Truncate = feed.Truncate
)

// A Chunk is a decoded run of one partition's messages. The chunks of a
// partition come in order. One with no rows only moves the position; a reader
// begins each partition with such a chunk.
type Chunk struct {
	Partition int32
	// Output has the fields Rows, Offsets, Timestamps, Commands, Unchanged and DeadLetters.
	decode.Output
	// Mark is the position after the chunk.
	Mark Mark
	// Files is nil unless the source reads files.
	Files *FileNews

	size int
	// ready says that the chunk has been decoded. Until then its queue counts reserved bytes for it.
	ready    bool
	reserved int
	// failure is what stopped the source right after the chunk.
	failure *sql.Error
	// again, unless nil, can decode the chunk's messages with every column, from
	// block or by reading them again.
	again *rereader
	block feed.Block
	pool  *sync.Pool
}

// chunkOverhead is what a chunk with no rows counts for.
const chunkOverhead = 512

// Size returns the bytes that the chunk occupies.
func (c *Chunk) Size() int { return c.size }

// Release hands the chunk's memory back for reuse. Nothing may refer to its
// rows afterwards. A chunk that is never released is left to the collector.
func (c *Chunk) Release() {
	if pool := c.pool; pool != nil {
		c.pool = nil
		c.block.Reset()
		pool.Put(c)
	}
}
