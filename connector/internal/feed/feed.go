// Package feed is what drivers and decoders share: undecoded messages and their positions.
package feed

import (
	"context"
	"errors"

	"github.com/weirdb/weir/sql"
)

// A Feed yields a source's messages. Next is called by one goroutine at a
// time; End, Durable, Hold and State may be called beside it.
type Feed interface {
	// Next waits for messages or a move of the position, and fills the empty
	// block b. It retries what may pass, so any error is final. The error
	// after the last block of a Range with an end is io.EOF.
	//
	// Each partition begins with a block that has no messages, whose mark says where it starts.
	Next(ctx context.Context, b *Block) error
	// End returns a position that the feed's marks reach once they are past all that the source holds now. It may mean nothing to another feed.
	End(ctx context.Context) (Position, error)
	// Durable says that all before a position would survive a crash, and so may be acknowledged.
	// It must not block, nor keep the position's maps.
	Durable(Position)
	// Hold stops the fetching of exactly these partitions.
	Hold(partitions []int32)
	State() State
	Close()
}

// A Rereader reads again the blocks that were Rereadable. It is for one goroutine at a time.
type Rereader interface {
	// Reread fills the empty block b with some or all of the messages from an offset up to the mark of their block.
	Reread(ctx context.Context, from int64, mark Mark, b *Block) error
	Close()
}

// A Range says what a feed reads.
type Range struct {
	From Position
	// Until, unless nil, is where the feed ends.
	Until *Position
	// SkipLost goes on from the first message there is when those at From are gone,
	// and from the point of divergence when those before From are.
	SkipLost bool
	// Messages bounds the messages in a block. BlockBytes bounds their size.
	Messages int
}

// BlockBytes is the size at which a block takes no further message. It bounds the memory
// of a block by one message more, and a block is still in the processor's cache when it is decoded.
const BlockBytes = 512 << 10

// State is what a feed knows of its source.
type State struct {
	// Ends holds each partition's end as last seen. It is nil until the partitions are known.
	Ends map[int32]int64
	// Trouble is a fault that is being retried, if there is one.
	Trouble error
	// Troubles, unless nil, says which partitions have a fault. The others are sound. If it is nil, Trouble is that of all.
	Troubles map[int32]error
	// Unconfirmed has the partitions that may hold more than Ends says, since their leaders have not answered of late.
	Unconfirmed map[int32]bool
	// Unfinished, unless empty, tells of input that is left unread until its writer completes it.
	Unfinished string
	// Empty says that no file matches.
	Empty bool
	// Warnings tell of history that was gone before the feed began. The list only grows.
	Warnings []*sql.Error
}

// A Message is a record of a topic, a line of a file, or a typed row. A nil Value in a topic is a tombstone.
// Offsets rise within a partition.
type Message struct {
	Value  []byte
	Offset int64
}

// Meta is what a record of a topic has beside its value.
type Meta struct {
	Key []byte
	// Timestamp counts microseconds from 1970.
	Timestamp int64
	Headers   []Header
}

// A Header is one header of a record.
type Header struct {
	Key   string
	Value []byte
}

// A Block is a run of one partition's messages.
type Block struct {
	Messages []Message
	// Meta has an entry per message, or none for files and typed rows.
	Meta []Meta
	// Headers is the memory behind the headers in Meta.
	Headers []Header
	// Rows holds the values of the messages, if the driver delivers typed rows.
	Rows Rows
	// Part holds the values of the messages, if they are the rows of a Table. Only the table's format understands it.
	Part any
	// Mark is the position after the block.
	Mark Mark
	// Files is nil unless the source reads files.
	Files *FileNews
	// Folders has the partition folders above the messages' file.
	Folders []Folder
	// Heading is the header line of that file, in a format that has one.
	Heading []byte
	// Rereadable says that the driver can read the block again at little cost, so that it need not be kept.
	Rereadable bool
	// Buffer is memory that a feed may keep messages in. It stays with the block.
	Buffer []byte
}

// Reset empties the block and keeps its memory.
func (b *Block) Reset() {
	if b.Part == nil { // A table's messages have no values to let go of.
		clear(b.Messages)
	}
	clear(b.Meta)
	clear(b.Headers)
	*b = Block{Messages: b.Messages[:0], Meta: b.Meta[:0], Headers: b.Headers[:0], Buffer: b.Buffer}
}

// Size returns the bytes of the block's messages.
func (b *Block) Size() (size int) {
	if b.Part != nil {
		return 0 // A table keeps each of its blocks to about BlockBytes.
	}
	for i := range b.Messages {
		size += len(b.Messages[i].Value)
	}
	for i := range b.Meta {
		size += len(b.Meta[i].Key)
	}
	for i := range b.Headers {
		size += len(b.Headers[i].Value)
	}
	if b.Rows.Batch != nil {
		size += b.Rows.Batch.Size()
	}
	return size
}

// Missing reports whether err says that a topic, or whatever else a source names, does not exist.
func Missing(err error) bool {
	e, ok := errors.AsType[*sql.Error](err)
	return ok && e.Code == sql.UndefinedObject
}

// Lost reports that messages are gone.
func Lost(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.SnapshotTooOld, format, args...).
		WithHint("ALTER ... RESUME FROM EARLIEST accepts the loss and goes on with what there is.")
}

// AsSQL returns err with its own SQLSTATE, or else with code.
func AsSQL(err error, code sql.Code) *sql.Error {
	if e, ok := errors.AsType[*sql.Error](err); ok {
		return e
	}
	return sql.Errorf(code, "%v", err)
}
