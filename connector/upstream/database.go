// Package upstream is what the engine asks of a database whose tables it replicates.
//
// A driver connects and decodes. The engine does the rest: it retries, joins snapshots to the log,
// keeps transactions whole, and decides what a change of an upstream table does to its replica.
//
//	database.go  the database, its snapshots and its log
//	table.go     a table as a driver is asked to read it, and the changes of its definition
//	chunk.go     the changes of rows that a log gives, and the Builder that collects them
package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// A Position is a place between two transactions of a log, as the database's own tools write it. It is stored.
// After a semicolon it may have whatever else the driver needs.
type Position string

// Shown returns the part that users are shown.
func (p Position) Shown() string {
	shown, _, _ := strings.Cut(string(p), ";")
	return shown
}

// A Database is the other end of one source. Its methods may be called concurrently, and connect as they need to.
//
// None of them retries, and each gives up soon on a server that does not answer. Their errors are *sql.Error or *Altered.
type Database interface {
	// Check verifies that the server and the role are fit for replication, and says what to run if not.
	// It changes nothing. It returns the state to open the database with from now on.
	Check(context.Context) (state json.RawMessage, warnings []*sql.Error, err error)
	// Begin has the server keep its log from now on, for a new source or one whose log is Lost. It may be repeated.
	// It returns the state to open the database with from now on, and a position that every later snapshot covers.
	Begin(context.Context) (state json.RawMessage, start Position, err error)
	// Leave removes all that Begin and Publish have made. It may be repeated. Its error has a hint that says how to do that by hand.
	// It says Lost if those things now serve another reader, and is then not called again.
	Leave(context.Context) error

	// Resolve reads the name of a table as a user wrote it.
	Resolve(text string) (Name, error)
	// List returns the tables of a schema, in order of name.
	List(ctx context.Context, schema string) ([]Name, error)
	// Describe returns a table as it is now, or says why it cannot be replicated. The warnings name what the shape leaves out.
	Describe(context.Context, Name) (_ catalog.Shape, warnings []*sql.Error, _ error)
	// Publish has the log carry some tables' changes from now on. It comes before Describe, and may be repeated.
	Publish(context.Context, []Name) error
	// Withdraw undoes Publish for some tables, whatever their names are by now, but not for those that are also among the kept.
	Withdraw(ctx context.Context, gone, kept []catalog.Shape) error
	// Revise returns an *Altered if some tables have changed in a way that the log may not tell of.
	Revise(context.Context, []Table) error

	// Snapshot returns some tables as of one position, which covers all that was committed before the call.
	// It or its Copy fails with an *Altered if a table does not have its Shape there.
	Snapshot(context.Context, []Table) (Snapshot, error)
	// Stream reads some tables' changes after a position. There may be no tables. The context is that of the call alone.
	Stream(ctx context.Context, from Position, tables []Table) (Stream, error)
	// End returns a position that covers all that has been committed, and that a stream reaches with no further commit.
	End(context.Context) (Position, error)
	// Backlog measures the log, for a source that has applied it up to a position. That is empty while Begin is at work.
	Backlog(ctx context.Context, applied Position) (Backlog, error)
	// Covers reports whether every transaction before b is also before a. It makes no connection.
	Covers(a, b Position) bool

	Close()
}

// A Backlog is what a source has yet to take of its database's log. A figure that is not known is negative.
type Backlog struct {
	// Lag is the distance to the log's end: in bytes, or in transactions where positions count those.
	Lag int64
	// RetainedBytes is how much of the log the server keeps for the source's sake.
	RetainedBytes int64
	// Obstacle, unless empty, says what Begin or Snapshot is waiting for.
	Obstacle string
}

// A Snapshot is some tables as of one position. It is for one goroutine.
type Snapshot interface {
	Position() Position
	// Copy yields the rows of the table with an index, each with a weight of one. A batch is valid only during the call.
	Copy(ctx context.Context, table int, yield func(*changelog.Batch) error) error
	Close()
}

// A Stream gives the committed transactions of a log, in order. Confirm may be called beside Next.
//
// The engine may go for hours without calling Next, and the stream must keep its connection alive meanwhile if the server needs that.
type Stream interface {
	// Next waits for changes, or for the position to move. The caller keeps the chunk.
	// After any error the stream is closed. Another is opened from the last position that was applied, which may be some chunks back.
	Next(context.Context) (*Chunk, error)
	// Confirm says that the log before a position will not be asked for again. It does not block.
	Confirm(Position)
	Close()
}

// Lost returns the error which says that the log does not go on from the source's position. Only new snapshots can help.
func Lost(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.SnapshotTooOld, format, args...)
}

// IsLost reports whether Lost made an error.
func IsLost(err error) bool {
	e, ok := errors.AsType[*sql.Error](err)
	return ok && e.Code == sql.SnapshotTooOld
}
