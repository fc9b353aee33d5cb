package kafka

import (
	"context"
	"math"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// A cursor is where a partition is fetched next. One goroutine at a time owns it.
type cursor struct {
	partition   int32
	next, until int64
	// history identifies the records before next. Its fingerprint is only as new as the last validation.
	history History
	leader  leader
	// valid says that the leader's log was found to have those records, and that no request has failed since.
	valid bool
	// divergedBy, unless nil, is an offset by which the leader has said that its log differs.
	divergedBy *int64
	// compacted says that an offset which was fetched had no record. Aborted records and markers leave no such gap.
	compacted bool
	// answered is when the leader last answered a request for the partition.
	answered time.Time
	// After a failure the partition waits until retryAt.
	retryAt time.Time
	backoff backoff

	// begun says that the partition has had its first mark. The fields after it apply only until then.
	begun bool
	// atStart says that next is where the source starts, and skipDeleted that the records there may have been deleted.
	atStart, skipDeleted bool
	// skipDiverged accepts the loss of records that were read.
	skipDiverged bool
}

// done reports whether the range has been fetched. A start that has yet to be validated may still move back into it.
func (c *cursor) done() bool { return c.next >= c.until && (c.begun || c.history.Last.End == 0) }

// newCursor returns the cursor of a partition that is new to the feed. One that is outside the range is done, and has begun.
func (f *Feed) newCursor(partition int32) *cursor {
	c := &cursor{partition: partition, until: math.MaxInt64, skipDeleted: f.fresh || f.want.SkipLost, skipDiverged: f.want.SkipLost}
	from := f.want.From
	if _, read := from.Offsets[partition]; !read {
		from, c.atStart = f.start, true
	}
	c.next, c.history = from.Offsets[partition], from.Histories[partition]
	if c.next == unresolved {
		c.next, c.skipDeleted = 0, true
	}
	if until := f.want.Until; until != nil {
		var within bool
		c.until, within = until.Offsets[partition]
		c.begun = !within
	}
	return c
}

// trustUnnamedFor is how long a validation holds between two fetches of a topic that has no id. Nothing else would show that it was made anew.
const trustUnnamedFor = time.Second

// revalidate validates those of a broker's cursors that are due for it, and gives each a mark.
func (f *Feed) revalidate(ctx context.Context, l layout, cursors []*cursor) error {
	now := time.Now()
	var due []*cursor
	for _, c := range cursors {
		if f.topicID == "" && now.Sub(c.answered) > trustUnnamedFor {
			c.valid = false
		}
		if !c.valid && !now.Before(c.retryAt) {
			due = append(due, c)
		}
	}
	due, err := f.validateRange(ctx, l, due)
	if err != nil || len(due) == 0 {
		return err
	}
	checks := make([]*check, len(due))
	for i, c := range due {
		c.history.Last = f.monitor.get(c.partition).last
		checks[i] = newCheck(c.partition, c.next, c.history)
		checks[i].learn = f.want.Until == nil
		if c.divergedBy != nil {
			checks[i].shared = min(c.next, *c.divergedBy)
		}
	}
	f.topic.validate(ctx, l, checks)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var marks []run
	var lost error
	for i, c := range due {
		if checks[i].err != nil {
			f.fail(c, checks[i].err)
			continue
		}
		before := c.history.Last
		if err := f.place(c, checks[i]); err != nil {
			lost = fatal{err}
			if c.history.Diverged != nil {
				marks = append(marks, f.run(c))
			}
			continue
		}
		moved := !c.begun || c.history.Last != before
		if moved {
			marks = append(marks, f.run(c))
		}
		c.valid, c.begun, c.divergedBy, c.answered = true, true, nil, time.Now()
		f.monitor.update(c.partition, func(p *partitionState) {
			p.end, p.rewinds, p.finished = checks[i].end, c.history.Rewinds, c.done()
			if moved {
				p.last = c.history.Last
			}
		})
	}
	f.fetched.putMarks(marks)
	return lost
}

// validateRange checks that the logs of some cursors still lead to the end of the range, which
// another reader has got to. It returns the cursors for which that could be found out.
func (f *Feed) validateRange(ctx context.Context, l layout, cursors []*cursor) (checked []*cursor, err error) {
	if f.want.Until == nil || len(cursors) == 0 {
		return cursors, nil
	}
	checks := make([]*check, len(cursors))
	for i, c := range cursors {
		checks[i] = newCheck(c.partition, c.until, f.want.Until.Histories[c.partition])
	}
	f.topic.validate(ctx, l, checks)
	for i, c := range cursors {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case checks[i].err != nil:
			f.fail(c, checks[i].err)
		case checks[i].diverged():
			return nil, fatal{f.topic.diverged(checks[i])}
		default:
			checked = append(checked, c)
		}
	}
	return checked, nil
}

// place applies to a cursor what a check of it has found, and returns the loss that stops the feed, if there is one.
func (f *Feed) place(c *cursor, found *check) *sql.Error {
	c.history = found.history
	if found.diverged() {
		switch {
		case !c.begun && c.atStart && c.history.Last.End > 0:
			// What the log has from that point on was written after the source was created.
		case !c.begun && c.skipDiverged:
			c.history.Rewinds++
			f.monitor.warn(f.topic.rewound(c.partition))
		default:
			// Without this, a log that grows past the position could look whole again.
			c.history.Diverged = new(found.shared)
			return f.topic.diverged(found)
		}
		c.next, c.history = found.shared, c.history.Before(found.shared)
	}
	if c.next < found.first {
		if c.begun || !c.skipDeleted {
			return feed.Lost("offset %d of partition %d of topic %q, which is next to be read, is no longer in the topic",
				c.next, c.partition, f.topic.name)
		}
		f.monitor.warn(f.topic.trimmed(c.partition, found.first))
		c.next, c.history = found.first, History{Rewinds: c.history.Rewinds}
	}
	c.next = min(c.next, c.until)
	return nil
}

// run returns a run that starts at the cursor and has no records yet.
func (f *Feed) run(c *cursor) run {
	return run{mark: feed.Mark{Partition: c.partition, Offset: c.next, Log: f.topicID}, history: c.history, leader: c.leader}
}

func (t *Topic) diverged(c *check) *sql.Error {
	return feed.Lost("Kafka has lost offsets %d to %d of partition %d of topic %q, which had been read", c.shared, c.offset-1, c.partition, t.name)
}

func (t *Topic) rewound(partition int32) *sql.Error {
	return sql.Errorf(sql.Warning, "Kafka has lost records of partition %d of topic %q that had been read", partition, t.name)
}

func (t *Topic) compacted(partition int32) *sql.Error {
	return sql.Errorf(sql.Warning, "compaction has removed records of partition %d of topic %q", partition, t.name)
}

// A backoff is the wait before another try. It grows with each failure, and is zero before the first.
type backoff time.Duration

func (b *backoff) next() time.Duration {
	*b = backoff(min(2*time.Duration(*b)+25*time.Millisecond, time.Second))
	return time.Duration(*b)
}
