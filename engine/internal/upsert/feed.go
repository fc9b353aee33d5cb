// Package upsert turns the commands of a changing format into changes of a keyed table's rows.
//
//	feed.go         the chunks that wait, and the order in which their commands are carried out
//	prepare.go      the work on their rows that needs no order, which the workers share
//	upsert.go       one command; unsent.go fills in the values that it leaves out
//	rowedits.go     a step's changes by key; changelist.go keeps their order
//	messagekeys.go  which rows were written under which message keys
//	keychanges.go   changes of key that have been applied by half; removedrows.go remembers deleted rows
//	heldrows.go     what RESYNC does to the rows that those two hold
//	repeats.go      events that come a second time
package upsert

import (
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A Source is the reader that a feed's chunks come from.
type Source interface {
	Reader() *connector.Reader
	// Listening reports whether the source would hear of a new message.
	Listening() bool
	// Waker returns what asks for another step.
	Waker() func()
	// Complete fills in the columns that no message supplies.
	Complete(rows *changelog.Batch, now int64) *changelog.Batch
	LogDeadLetters(e *machine.Entry, partition int32, letters []connector.DeadLetter)
}

// A Feed is what a keyed table keeps in memory of its connector's commands, between steps.
//
// The two halves of a change of key may be in different partitions. A create that needs its delete waits
// for it, with the rest of its partition, and the position stays before it, so a restart loses no message.
type Feed struct {
	// queue holds the chunks that are not wholly applied, in the order in which they came.
	queue   []*queuedChunk
	removed removedRows
	// lastRemoval is the last delete, unless an upsert has followed it. lastMayBeHalf says that it may have begun a change of key.
	lastRemoval   *removal
	lastMayBeHalf bool
	// leavesOut says that updates have left values out, so that removed rows are worth remembering.
	leavesOut bool
	// These are where the sweeps of messageKeys, keyChanges and repeats go on.
	sweptTo, halvesSweptTo, boundariesSweptTo []byte
	// quietSince is when a create that waits was first seen to have no unread message to wait for.
	quietSince time.Time
	alarm      *time.Timer
	// refused says that the source has stopped at a command.
	refused bool
}

const (
	// halfPatience is how long a create waits for its delete once every partition has been read to its end.
	halfPatience = 5 * time.Second
	// maxWaitingBytes bounds the chunks behind the creates that wait.
	maxWaitingBytes = 64 << 20
)

// A queuedChunk is a chunk and how far it has got. Its DeadLetters are those not yet logged.
type queuedChunk struct {
	*connector.Chunk
	// stepped counts the rows that earlier steps have applied, and applied those with this step's.
	stepped, applied int
	// done says that this step has come to the chunk's end.
	done bool
	// skipped holds this step's commands that became dead letters.
	skipped []connector.DeadLetter
	// waited says that an earlier step has left the chunk in the queue.
	waited bool
}

// A Step applies a table's queued chunks in one step.
type Step struct {
	*upserter
	workers  int
	prepared map[*queuedChunk]*preparedChunk
	// Fault, unless nil, stops the source.
	Fault *sql.Error
}

// Queue adds a chunk, which the feed keeps until a step is done with it.
func (f *Feed) Queue(c *connector.Chunk) { f.queue = append(f.queue, &queuedChunk{Chunk: c}) }

// Empty reports whether no chunk is queued.
func (f *Feed) Empty() bool { return len(f.queue) == 0 }

// Refused reports whether the source has stopped at a command.
func (f *Feed) Refused() bool { return f.refused }

// Apply works out what the queued chunks do to a table. That takes effect with Finish.
func (f *Feed) Apply(source Source, table *graph.Node, env *compute.Env, now int64) (*Step, error) {
	u, err := newUpserter(f, source, table, env, now)
	if err != nil {
		return nil, err
	}
	step := &Step{upserter: u, workers: env.Workers, prepared: map[*queuedChunk]*preparedChunk{}}
	err = step.run()
	f.refused = step.Fault != nil
	return step, err
}

// Finish adds the step's changes to an entry, and returns the chunks that are done.
func (f *Step) Finish(r *machine.Entry) ([]*connector.Chunk, error) {
	if err := f.finish(r); err != nil {
		return nil, err
	}
	return f.advance(r), nil
}

// run applies all that can be. It always goes on with the earliest chunk that can.
func (f *Step) run() error {
	var arrived []*queuedChunk
	for _, c := range f.feed.queue {
		c.applied, c.done, c.skipped = c.stepped, false, nil
		if !c.waited {
			arrived = append(arrived, c)
		}
	}
	if err := f.prepareTogether(arrived); err != nil {
		return err
	}
	for f.Fault == nil {
		moved, stuck, why, err := f.moveOn()
		switch {
		case err != nil:
			return err
		case moved:
		case stuck == nil:
			f.feed.quietSince = time.Time{}
			return nil
		case why.mayPass && f.worthWaiting():
			return nil
		case why.optional:
			f.doneWaiting = true
		default:
			f.refuse(stuck, why)
		}
	}
	return nil
}

// moveOn applies the next run of commands. If there is none, it returns a chunk that is stuck, if any is, and why.
func (f *Step) moveOn() (moved bool, stuck *queuedChunk, why *refusal, err error) {
	var waiting []int32
	for _, c := range f.feed.queue {
		if c.done || slices.Contains(waiting, c.Partition) {
			continue
		}
		before := c.applied
		err := f.applyChunk(c)
		refused, isRefusal := errors.AsType[*refusal](err)
		switch {
		case !isRefusal:
			return true, nil, nil, err
		case c.applied > before:
			return true, nil, nil, nil
		case f.truncateFollows(c):
			// The truncate would remove the row, and what the command lacks may have been dropped for lying before it.
			c.applied++
			return true, nil, nil, nil
		case !refused.mayPass:
			return false, c, refused, nil
		case stuck == nil:
			stuck, why = c, refused
		}
		waiting = append(waiting, c.Partition)
	}
	return false, stuck, why, nil
}

// truncateFollows reports whether a truncate is queued after a chunk's next command.
func (f *Step) truncateFollows(c *queuedChunk) bool {
	return slices.ContainsFunc(f.feed.queue[slices.Index(f.feed.queue, c):], func(later *queuedChunk) bool {
		return len(later.Commands) > 0 && slices.Contains(later.Commands[later.applied:], connector.Truncate)
	})
}

// applyChunk carries out a chunk's next commands. With no commands, each row is an upsert.
// It pauses before a truncate, which must not overtake the rows of earlier chunks that can go on by now.
func (f *Step) applyChunk(c *queuedChunk) error {
	commands := f.prepareAlone(c).commandsFrom(c.applied)
	for first := c.applied; c.applied < c.Rows.Len(); c.applied++ {
		next := commands.next()
		var err error
		switch {
		case len(c.Commands) == 0 || c.Commands[c.applied] != connector.Truncate:
			err = f.apply(next)
		case c.applied > first:
			return nil
		default:
			f.truncate()
			err = f.repeats.noteTruncate(next.place)
		}
		if err != nil {
			return err
		}
	}
	c.done = true
	return nil
}

// worthWaiting reports whether the delete that a create waits for may still come, and if so sees that a step follows.
func (f *Step) worthWaiting() bool {
	feed, partitions := f.feed, f.source.Reader().Status().Partitions
	size := 0
	for _, c := range feed.queue {
		if !c.done {
			size += c.Size()
		}
	}
	// An upstream transaction comes whole, so it would have brought the delete.
	if len(partitions) < 2 || size > maxWaitingBytes || connector.FollowsTransactions(f.table.Object) {
		return false
	}
	unread := slices.ContainsFunc(partitions, func(p connector.PartitionStatus) bool { return p.Lag > 0 })
	if unread || feed.quietSince.IsZero() || !f.source.Listening() || f.hasMoved() {
		feed.quietSince = time.Now()
	}
	if time.Since(feed.quietSince) >= halfPatience {
		return false
	}
	if feed.alarm == nil {
		feed.alarm = time.AfterFunc(halfPatience, f.source.Waker())
	}
	feed.alarm.Reset(halfPatience - time.Since(feed.quietSince))
	return true
}

// hasMoved reports whether the step has applied a row that was waiting.
func (f *Step) hasMoved() bool {
	first := f.feed.queue[0]
	return first.applied > first.stepped && first.skipped == nil
}

// refuse stops the source before a chunk's next command, or makes that a dead letter.
func (f *Step) refuse(c *queuedChunk, why *refusal) {
	offset := c.Offsets[c.applied]
	f.Fault = f.source.Reader().Refuse(c.Partition, offset, why.cause)
	if f.Fault == nil {
		c.skipped = append(c.skipped, connector.DeadLetter{Offset: offset, Payload: f.describeRow(c), Error: why.cause})
		c.applied++
	}
}

// describeRow stands in for the message of a chunk's next row, which is no longer at hand, with what was decoded of it.
func (f *Step) describeRow(c *queuedChunk) []byte {
	objects, err := rejects.RowsAsJSON(f.table.Object, f.source.Complete(c.Rows.Select([]int32{int32(c.applied)}), f.now))
	if err != nil || objects.IsNull(0) {
		return nil
	}
	text := codec.AppendText(nil, objects.Type, objects.Value(0), nil)
	return text[:min(len(text), connector.MaxPayload)]
}

// advance adds to r the positions and dead letters of what has been applied, and returns the chunks that are done.
func (f *Step) advance(r *machine.Entry) (done []*connector.Chunk) {
	var rest []*queuedChunk
	for _, c := range f.feed.queue {
		mark, letters := c.Mark, len(c.DeadLetters)
		if c.done {
			done = append(done, c.Chunk)
		} else {
			rest, c.waited = append(rest, c), true
			if c.applied == c.stepped {
				continue
			}
			mark = mark.Before(c.Offsets[c.applied])
			letters = sort.Search(letters, func(i int) bool { return c.DeadLetters[i].Offset >= mark.Offset })
		}
		if len(rest) > 0 {
			mark = mark.OutOfOrder()
		}
		in := r.Input(f.table.ID())
		in.Marks = connector.AppendMark(in.Marks, mark)
		f.source.LogDeadLetters(r, c.Partition, slices.Concat(c.DeadLetters[:letters], c.skipped))
		c.DeadLetters, c.stepped = c.DeadLetters[letters:], c.applied
	}
	f.feed.queue = rest
	if f.Fault != nil {
		f.feed.queue = nil
	}
	return done
}
