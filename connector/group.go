package connector

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/upstream"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

const (
	// maxPending bounds the ENDs that are read ahead.
	maxPending = upstream.Memory / 8
	// stepEvents is about how many events one step releases, unless it asks for more.
	stepEvents = 32 << 10
	// stallTime is how long a group may wait before it says why.
	stallTime = 2 * time.Second
	// retryTime is how long a group waits before it asks the brokers again.
	retryTime = time.Second
)

// A group is the tables that follow one topic of transactions, or one table that follows none. Its owner's lock guards it.
type group struct {
	owner   *Transactions
	name    string
	members []*member
	// changed says that members have come or gone since ends was opened.
	changed bool
	order   upstream.Order
	waiters []*waiter
	failed  *sql.Error
	// moved is when the group last released something or had nothing to wait for.
	moved time.Time
	// more says that the last advance could have gone on.
	more bool
	// advances counts the calls of advance.
	advances atomic.Int64

	// ends reads the topic of transactions, and has been taken up to read.
	ends *Reader
	read Position
	// trimmed says that ENDs before the first one read are not known.
	trimmed bool
}

// advance takes up to maxBytes from each reader, and releases what it can of about so many events. It reports whether it took anything.
func (g *group) advance(maxBytes, events int) (active bool) {
	g.advances.Add(1)
	if g.changed {
		g.restart()
	}
	g.more = false
	if g.failed == nil {
		g.readEnds()
		for _, m := range g.members {
			active = m.fill(maxBytes) || active
		}
		g.more = g.settle(events)
		if !g.more || g.order.Transactional {
			g.noteFailures()
		}
	}
	if g.order.Obstacle() == "" {
		g.moved = time.Now()
	}
	g.waiters = slices.DeleteFunc(g.waiters, func(w *waiter) bool {
		done := g.failed != nil || g.served(w, g.more)
		if done {
			close(w.done)
		}
		return done
	})
	if g.more {
		g.members[0].reader.announce()
	}
	return active
}

// settle releases what is settled, starts what the rest waits for, and reports whether to go on at once.
func (g *group) settle(events int) (more bool) {
	before := g.order.Pending()
	more = g.order.Settle(events) || (before >= maxPending && g.order.Pending() < maxPending)
	for _, m := range g.members {
		released := !g.order.Withholds() && m.release()
		if released || g.order.Pending() < before {
			g.moved = time.Now()
		}
	}
	for _, m := range g.members {
		more = m.throttle() || more
		m.startReread()
	}
	if b := g.order.WantedBarrier(); b != nil {
		go g.fetchBarrier(b, slices.Clone(g.members), g.ends)
	}
	return more
}

// fetchBarrier asks the brokers for the end of every partition, until they answer or a reader is closed.
func (g *group) fetchBarrier(b *upstream.Barrier, members []*member, ends *Reader) {
	ctx := members[0].ctx
	for delay := b.Delay; routine.Sleep(ctx, delay); delay = retryTime {
		err := fillBarrier(ctx, b, members, ends)
		g.owner.mu.Lock()
		wanted := g.order.Awaits(b)
		if err == nil {
			g.order.SetBarrier(b)
		}
		g.owner.mu.Unlock()
		if err == nil || !wanted {
			members[0].reader.announce()
			return
		}
	}
}

func fillBarrier(ctx context.Context, b *upstream.Barrier, members []*member, ends *Reader) error {
	if ends != nil {
		end, err := ends.feed.End(ctx)
		if err != nil && !feed.Missing(err) {
			return err
		}
		b.Ends = end.Offsets[0]
	}
	for _, m := range members {
		end, err := m.reader.feed.End(ctx)
		if err != nil {
			return err
		}
		b.Tables[m.table] = end.Offsets
	}
	return nil
}

// restart reads the topic of transactions again, from well before the table that is furthest behind.
func (g *group) restart() {
	if g.ends != nil {
		go g.ends.Close()
	}
	g.changed, g.failed, g.read, g.moved, g.order.Tables = false, nil, Position{}, time.Now(), nil
	from := int64(math.MaxInt64)
	for _, m := range g.members {
		g.order.Tables, from = append(g.order.Tables, m.table), min(from, m.table.Offset)
	}
	g.order.Restart()
	if !g.order.Transactional {
		return
	}
	g.order.Opened = time.Now().UnixMicro()
	last := g.members[len(g.members)-1]
	o := ReadOptions{SkipLost: true, Files: last.options.Files, Decoders: 1, QueueBytes: max(last.options.QueueBytes/8, 1<<20), Wake: last.options.Wake}
	// A transaction has a BEGIN and an END.
	if from -= 2 * upstream.Memory; from > 0 {
		o.From = Position{Offsets: map[int32]int64{0: from}, Log: last.position.Commit.TopicID}
	}
	var err error
	if g.ends, err = Open(endsOf(last.obj), o); err != nil {
		g.failed = sql.Errorf(sql.InternalError, "open the topic of transactions: %v", err)
	}
}

func (g *group) readEnds() {
	for g.ends != nil && g.order.Pending() < maxPending && g.failed == nil {
		chunks := g.ends.Take(1)
		if chunks == nil {
			break
		}
		c := chunks[0]
		if c.Partition > 0 {
			g.failed = manyPartitions(transactionTopic(g.members[0].obj))
			return
		}
		if g.read.Offsets == nil {
			g.trimmed = c.Mark.Offset > 0
			for _, m := range g.members {
				m.table.Identify(c.Mark.Log)
			}
		}
		g.addBoundaries(c)
		g.read.Apply(c.Mark)
		g.order.EndsRead = c.Mark.Offset
		c.Release()
	}
	if g.trimmed && g.hasReadEnds() {
		// Retention has left no END, so none will come for the transactions that were over by now.
		g.trimmed = false
		g.order.Forget(g.order.Opened)
	}
}

// hasReadEnds reports whether the topic of transactions has been read as far as it is known to go.
func (g *group) hasReadEnds() bool {
	if g.ends == nil || g.read.Offsets == nil {
		return false
	}
	end, known := g.ends.feed.State().Ends[0]
	return known && g.order.EndsRead >= end
}

func (g *group) addBoundaries(c *Chunk) {
	status, id, counts, times := c.Rows.Columns[0], c.Rows.Columns[1], c.Rows.Columns[2], c.Rows.Columns[3]
	for row, offset := range c.Offsets {
		b := upstream.Boundary{Offset: offset, Timestamp: c.Timestamps[row], ID: string(id.Bytes(row))}
		if !times.IsNull(row) {
			b.Time = times.Words[row]
		}
		isEnd := string(status.Bytes(row)) == "END"
		if g.trimmed {
			g.trimmed = !isEnd
			g.order.Forget(b.Timestamp)
		}
		if !isEnd {
			g.order.Begin(b)
			continue
		}
		end := upstream.End{Boundary: b}
		if g.order.Needs(b) && !counts.IsNull(row) {
			var err error
			end.Counts, err = upstream.ParseCounts(counts.Bytes(row))
			if err != nil {
				g.failed = sql.Errorf(sql.DataException, "the END at offset %d of the topic of transactions cannot be decoded: %v", offset, err)
				return
			}
		}
		g.order.Add(end)
	}
}

// noteFailures stops the whole group if a part of it has stopped, since the rest alone would tear transactions.
func (g *group) noteFailures() {
	if g.ends != nil {
		if _, fault := g.ends.queue.outcome(); fault != nil {
			g.failed = cmp.Or(g.failed, sql.Errorf(fault.Code, "the topic of transactions: %s", fault.Message))
		}
	}
	for _, m := range g.members {
		_, fault := m.reader.queue.outcome()
		if m.failed = cmp.Or(m.failed, fault); m.failed != nil {
			g.failed = cmp.Or(g.failed, sql.Errorf(m.failed.Code, "upstream transactions are held up by %q: %s", m.obj.Name, m.failed.Message))
		}
	}
}

// served reports whether all that a waiter waits for is released, or is part of a transaction that was incomplete.
func (g *group) served(w *waiter, more bool) bool {
	released, stuck := true, !more && !g.order.Busy() && (g.read.Reached(w.ends[nil]) || g.order.Pending() >= maxPending)
	for _, m := range g.members {
		end := w.ends[m.reader]
		released, stuck = released && m.position.Reached(end), stuck && m.hasSeen(end)
	}
	return released || stuck
}

// trouble says why the group has not moved for a while.
func (g *group) trouble() error {
	if g.failed != nil {
		return g.failed
	}
	obstacle := g.order.Obstacle()
	if obstacle == "" || time.Since(g.moved) < stallTime {
		return nil
	}
	if g.ends != nil && g.ends.feed.State().Trouble != nil {
		obstacle += ": " + g.ends.feed.State().Trouble.Error()
	}
	return errors.New(obstacle)
}
