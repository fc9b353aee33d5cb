// Package refill reads a keyed table's messages again, and gives its stored rows the values that today's columns take from them.
//
// The table itself says which keys have a row, so no row is added or deleted, and deletes and truncates need no replaying. The
// messages say what each row holds. They are replayed into scratch state, and the rows that differ go into a spool. The table
// moves on meanwhile, so both are brought up to date in rounds, of which only the last holds the table. The spool then lands in
// one entry. Nothing is durable before that.
//
//	refill.go      the rounds
//	replay.go      messages become versions of rows
//	version.go     one such version, and its stored form
//	choose.go      which version a stored row is, and what it takes from that
//	touched.go     the keys that a round compares again
//	difference.go  the changes that are to land
package refill

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

const (
	// smallRound is the size of a round's changes at which the next round holds the table. The loop itself works through as much.
	smallRound = 256 << 10
	// maxFreeRounds is how many rounds run beside the table's input. After them it is held, however much has come.
	maxFreeRounds = 8
)

// A Refiller refills the tables of a loop. Its methods may be called concurrently.
type Refiller struct {
	loop    *loop.Loop
	sources *ingest.Sources
}

// New returns the refiller of a loop.
func New(l *loop.Loop, sources *ingest.Sources) *Refiller {
	return &Refiller{loop: l, sources: sources}
}

// Possible reports whether an object is a table whose rows are replaced by key, from messages that can be read again.
func Possible(o *catalog.Object) bool {
	return o.Kind == catalog.Table && !o.AppendOnly && connector.TraitsOf(o).Replayable
}

// Run refills a table of which Possible holds, and returns once that is durable. If it fails, the table is as it was.
func (r *Refiller) Run(ctx context.Context, table *catalog.Object) (warnings []*sql.Error, err error) {
	if err := r.loop.Store.Room(); err != nil {
		return nil, err
	}
	scratch := r.loop.Store.Scratch()
	defer scratch.Close()
	j := &job{Refiller: r, table: table, replay: newReplay(table, r.sources, scratch), touched: newTouchedKeys(table.Key, scratch)}
	j.difference = newDifference(table, j.replay, r.loop.Store, scratch)
	defer j.close()
	if err := j.readHistory(ctx); err != nil {
		return nil, err
	}
	if err := j.compareAll(ctx); err != nil {
		return nil, err
	}
	for round, landed := 1, false; !landed; round++ {
		if err := j.catchUp(ctx, round); err != nil {
			return nil, err
		}
		if j.holds {
			landed, err = j.land(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return j.difference.warnings(), nil
}

// A job is one run. It belongs to the statement's goroutine, which lends it to the loop while it waits for that.
type job struct {
	*Refiller
	table      *catalog.Object
	replay     *replay
	difference *difference
	touched    *touchedKeys

	// node is the table's, and follower has the changes of its rows since they were first compared. Its log has the id logID.
	node     *graph.Node
	follower *graph.Follower
	logID    catalog.ID
	// holds says that the table takes no input.
	holds bool

	// rows and position are the table's at the start of the round.
	rows     *storage.Snapshot
	position connector.Position
	// The follower's changes after compared, through marked, lead up to those rows. changedBytes is their size.
	compared, marked changelog.Epoch
	changedBytes     int64
}

// find is for the loop. It looks the table up, and fails if its rows are no longer read as they were at the start.
func (j *job) find() error {
	n := j.loop.Machine.Graph.Node(j.table.ID)
	if n == nil {
		return sql.Errorf(sql.UndefinedTable, "table %q was dropped while it was being read again", j.table.Name)
	}
	same := graph.SameColumns(n.Object.Columns, j.table.Columns) && reflect.DeepEqual(n.Object.Connector, j.table.Connector)
	if !same || (j.node != nil && j.node != n) {
		return sql.Errorf(sql.SerializationFailure, "table %q was altered while it was being read again", j.table.Name)
	}
	j.node = n
	return nil
}

// readHistory replays the bulk of the messages. It keeps nothing of the table alive meanwhile.
func (j *job) readHistory(ctx context.Context) error {
	err := j.loop.Do(ctx, func() error {
		if err := j.find(); err != nil {
			return err
		}
		j.position = j.node.Position.Clone()
		return nil
	})
	if err != nil {
		return err
	}
	lost, err := connector.Lost(ctx, j.table, j.position, j.loop.Options.Env())
	if err != nil {
		return ingest.NameFault(j.table, err)
	}
	j.replay.incomplete = len(lost) > 0
	return j.replay.readTo(ctx, j.position, nil)
}

// compareAll starts to follow the table, and compares each of its rows with the messages.
func (j *job) compareAll(ctx context.Context) error {
	err := j.loop.Until(ctx, func() (bool, error) {
		if err := j.find(); err != nil || j.loop.Gate.Busy(j.node) {
			return false, err
		}
		j.follower = new(graph.Follower)
		j.logID, j.follower.Log = j.loop.Machine.NewLog()
		j.node.Followers = append(j.node.Followers, j.follower)
		j.beginRound()
		return true, nil
	})
	if err != nil {
		return err
	}
	if err := j.replay.readTo(ctx, j.position, nil); err != nil {
		return err
	}
	_, err = j.rows.Scan(j.table.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error {
		j.changedBytes += int64(b.Size())
		return cmp.Or(context.Cause(ctx), j.difference.compare(b))
	})
	return cmp.Or(err, j.difference.spool.Flush())
}

// beginRound is for the loop. It notes how far the table has got.
func (j *job) beginRound() {
	if j.rows != nil {
		j.rows.Release()
	}
	j.rows, j.position = j.loop.Store.Latest(), j.node.Position.Clone()
	j.rows.Retain()
	j.compared, j.marked = j.marked, j.follower.Last
	j.follower.Log.Trim(j.compared)
	j.changedBytes = j.follower.Log.Bytes()
}

// catchUp makes a round: it compares again the rows that have changed, or have had a message.
func (j *job) catchUp(ctx context.Context, round int) error {
	err := j.loop.Until(ctx, func() (bool, error) {
		if err := j.find(); err != nil {
			return false, err
		}
		if !j.holds && j.mustHold(round) {
			if j.loop.Gate.Closed(j.node) {
				return false, nil
			}
			j.loop.Gate.Reserve(j.table.ID, true)
			j.holds = true
		}
		j.beginRound()
		return true, nil
	})
	if err != nil {
		return err
	}
	// A message may leave its row as it is stored, and still change what the row is to get.
	if err := j.replay.readTo(ctx, j.position, j.touched.add); err != nil {
		return err
	}
	if err := j.reviseChanged(ctx); err != nil {
		return err
	}
	return j.difference.spool.Flush()
}

// mustHold is for the loop. It reports whether the table is to take no input from a round on.
func (j *job) mustHold(round int) bool {
	// If the input is faster than the rounds, each further one would be longer, and so would the wait for the last.
	fallsBehind := j.waitingBytes() >= j.changedBytes
	return fallsBehind || j.changedBytes <= smallRound || round > maxFreeRounds
}

// waitingBytes is for the loop. It returns the size of the table's changes since the round began.
func (j *job) waitingBytes() int64 {
	j.follower.Log.Trim(j.marked)
	return j.follower.Log.Bytes()
}

// reviseChanged compares again the rows that have been touched, or have changed since the round before.
func (j *job) reviseChanged(ctx context.Context) error {
	err := j.follower.Log.Read(j.compared, j.marked, func(_ changelog.Epoch, b *changelog.Batch) error {
		return cmp.Or(context.Cause(ctx), j.touched.add(b))
	})
	if err != nil {
		return err
	}
	err = j.touched.drain(func(key []byte) error { return cmp.Or(context.Cause(ctx), j.difference.revise(key, j.rows)) })
	return cmp.Or(err, j.difference.flush())
}

// land submits the difference while the table is held. It reports false if another round is needed first.
func (j *job) land(ctx context.Context) (landed bool, err error) {
	err = j.loop.Change(ctx, func() (bool, error) {
		if err := cmp.Or(j.loop.Gate.DiskFull, j.find()); err != nil {
			return true, err
		}
		// Rows outlive a ttl even while their table is held.
		tooMany := j.follower.Last > j.marked && j.waitingBytes() > smallRound
		if tooMany || !j.position.Reached(j.node.Position) {
			return true, nil
		}
		j.beginRound()
		if err := j.reviseChanged(ctx); err != nil {
			return true, err
		}
		j.detach()
		landed = true
		return true, j.submit()
	})
	return landed, err
}

// submit is for the loop. It lands the difference, and the rows that wait for the second half of a change of key.
func (j *job) submit() error {
	e := j.loop.NewEntry()
	if err := j.sources.Of(j.node).Feed().ReviseHeld(e, j.loop.Store, j.table.ID, j.replay.refillDeleted); err != nil {
		return err
	}
	if j.difference.changed > 0 {
		if err := j.difference.spool.Seal(); err != nil {
			return err
		}
		e.Input(j.table.ID).Spool = j.difference.spool
	}
	if len(e.Inputs) == 0 {
		return nil
	}
	return j.loop.Submit(e)
}

// detach is for the loop. It lets go of the table.
func (j *job) detach() {
	if j.holds {
		j.loop.Gate.Reserve(j.table.ID, false)
		j.holds = false
	}
	if j.follower != nil {
		j.node.Followers = slices.DeleteFunc(j.node.Followers, func(f *graph.Follower) bool { return f == j.follower })
		j.loop.Machine.DropLog(j.logID)
		j.follower = nil
	}
}

func (j *job) close() {
	// It fails only if the database has stopped.
	_ = j.loop.Do(context.Background(), func() error {
		j.detach()
		return nil
	})
	if j.rows != nil {
		j.rows.Release()
	}
	j.difference.spool.Release()
	j.loop.Wake()
}
