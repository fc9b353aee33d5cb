package connector

import (
	"context"
	"time"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
)

// A Destination is a connection to a sink's other end, for one goroutine. After any error it is closed, and another is opened.
//
// One that has only these methods gets each change at least once: after a crash or an error
// it is given again the epochs whose delivery the data folder had not recorded.
type Destination interface {
	// Add adds a change to the next commit, and returns how many records it made. The commit's number is at least the given one.
	// The change's rows are valid only during the call. What a destination holds back must be bounded in bytes.
	Add(ctx context.Context, commit uint64, c encode.Change) (records int64, err error)
	// Commit returns once what has been added is durable at the other end.
	Commit(context.Context, progress.Record) error
	// Close abandons what is not committed.
	Close()
}

// An ExactDestination gets each change exactly once. Its Commit stores the record of progress
// atomically with the changes, which until then no consumer sees.
type ExactDestination interface {
	Destination
	// Peek returns the progress, or nil, and disturbs no other writer. It may be out of date.
	Peek(context.Context) (*progress.Record, error)
	// Fence returns the progress, or nil. From then on, a Commit fails with progress.ErrInterrupted if another writer's has come between.
	Fence(context.Context) (*progress.Record, error)

	// Render returns a row as ReadBack would give it, valid until the next call.
	Render(encode.Row) (encode.Record, error)
	// ReadBack visits what is left of the output after a receipt, each key's in order, and may visit some from before.
	// A commit of zero is a record that names no sink, as those that format 1 wrote to a topic.
	ReadBack(ctx context.Context, after progress.Receipt, visit func(commit uint64, r encode.Record) error) error
	// Retains reports whether it looks as if none of the output after a receipt has been removed, but by compaction.
	Retains(ctx context.Context, after progress.Receipt) (bool, error)
}

// A LogDestination is a replicated log. It may drop all but the last record of a key, and can lose its end in a failover.
// An Add or Commit that notices such a loss fails with progress.ErrTruncated.
type LogDestination interface {
	ExactDestination
	// Offsets returns those of a receipt for the last commit.
	Offsets() map[int32]int64
	// Truncated reports whether the end of the output has been lost since a record of progress was written.
	Truncated(context.Context, *progress.Record) (bool, error)
	// Mend makes what is left of such output readable. It comes before Fence.
	Mend(context.Context) error
}

// A TimedDestination aborts a transaction that stays open too long, so a large epoch is committed in parts.
type TimedDestination interface {
	ExactDestination
	// Transaction returns how long the open transaction has been, and how long one may be.
	Transaction() (age, timeout time.Duration)
}

// A TableDestination is a table of a database. It holds rows and not their history, so ReadBack and Render are
// asked only of a sink that adds rows. ReadBack may not know the commit of a row, nor tell it from another writer's.
//
// A database can come back from a failover or a backup without its last commits. As it loses rows and
// progress together, the sink sees that, and sets the table right without being asked.
type TableDestination interface {
	ExactDestination
	// LastTransaction returns the Transaction of a receipt for the last commit.
	LastTransaction() uint64
	// Overwrites reports whether a new sink's first commit is to replace the rows that the table has.
	Overwrites() bool
	// Replace has the next commit of a keyed sink delete every row whose key is not among those added.
	Replace()
}
