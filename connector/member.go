package connector

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/upstream"
	"github.com/weirdb/weir/sql"
)

const (
	// waitingBytes is how much of a partition is read ahead of an event that has to wait.
	waitingBytes = 4 << 20
	// markEvery is how far the topic of transactions may move before a quiet table records it.
	markEvery = 10_000
)

// A member is one table of a group. It holds its reader's chunks until their events are settled.
type member struct {
	group   *group
	reader  *Reader
	obj     *catalog.Object
	options ReadOptions
	// ctx ends when the member leaves.
	ctx    context.Context
	cancel context.CancelFunc
	limit  int64
	table  *upstream.Table
	queues map[int32]*partitionQueue
	held   []int32
	// position is after the chunks released, of which ready are still to be taken.
	position Position
	ready    []*Chunk
	// reread is the last request of the table's to be started, and survivors its answer.
	reread    *upstream.Reread
	survivors []*Chunk
	failed    *sql.Error
}

// A partitionQueue is the chunks of one partition that are not wholly released.
type partitionQueue struct {
	*upstream.Partition
	chunks []*Chunk
	bytes  int
	// event and row are the first of chunks[0] that are not released.
	event, row int
	// released, unless nil, is the mark of the last chunk to be released.
	released *Mark
}

func newMember(g *group, r *Reader, obj *catalog.Object, o ReadOptions) *member {
	limit, _ := holdBackOf(obj) // It was checked at CREATE.
	ctx, cancel := context.WithCancel(context.Background())
	return &member{
		group: g, reader: r, obj: obj, options: o, ctx: ctx, cancel: cancel, limit: limit, queues: map[int32]*partitionQueue{}, position: o.From.Clone(),
		table: upstream.NewTable(obj.Name, debezium.Follows(formats.Options(obj.Connector), streamOf(obj.Connector)), o.From.Clone()),
	}
}

// fill queues up to maxBytes of what the reader has decoded, and reports whether there was anything.
func (m *member) fill(maxBytes int) bool {
	chunks := m.reader.queue.take(maxBytes)
	for _, c := range chunks {
		q := m.queue(c.Partition)
		q.chunks, q.bytes = append(q.chunks, c), q.bytes+c.size
		for i := range c.Events {
			q.Add(&c.Events[i])
		}
		q.Next = c.Mark.Offset
	}
	// A partition that cannot be read must not hold up the others.
	state := m.reader.feed.State()
	_, fault := m.reader.queue.outcome()
	for partition, end := range state.Ends {
		q := m.queue(partition)
		q.Behind = q.Next < end && state.Trouble == nil && fault == nil
	}
	return len(chunks) > 0
}

func (m *member) queue(partition int32) *partitionQueue {
	q := m.queues[partition]
	if q == nil {
		q = &partitionQueue{Partition: m.table.Partition(partition)}
		m.queues[partition] = q
	}
	return q
}

// release makes chunks of the events that are settled, and reports whether there were any.
func (m *member) release() bool {
	before := len(m.ready)
	m.releaseEmpty()
	for _, run := range m.table.TakeRuns() {
		switch {
		case run.Reread != nil:
			for _, c := range m.survivors {
				c.Mark = *m.queues[c.Partition].released
				m.add(c)
			}
			m.survivors = nil
		case run.Partition == nil:
			m.addUnread(truncation(m.obj))
		default:
			q := m.queues[run.Partition.Number]
			for left := run.Events; left > 0; {
				events := min(left, len(q.chunks[0].Events)-q.event)
				m.add(q.cut(events))
				left -= events
			}
		}
	}
	m.releaseEmpty()
	moved := len(m.ready) > before
	// A doubt about the table must outlast a restart, even if the table has had no message since.
	stored := &m.position.Commit
	if m.table.Offset >= stored.Offset+markEvery || m.table.Stale != stored.Stale || m.table.Skipped != stored.Skipped {
		m.addUnread(decode.Output{Rows: changelog.NewBatch(m.obj.Types(), 0)})
	}
	return moved
}

// releaseEmpty releases the chunks at the front of each queue that have no events.
func (m *member) releaseEmpty() {
	for _, q := range m.queues {
		for len(q.chunks) > 0 && len(q.chunks[0].Events) == 0 {
			m.add(q.shift())
		}
	}
}

// truncation returns a command that empties a table.
func truncation(obj *catalog.Object) decode.Output {
	rows := changelog.NewBatch(obj.Types(), 1)
	rows.AppendValues(1, slices.Repeat([]sql.Value{sql.Null}, len(obj.Columns))...)
	return decode.Output{Rows: rows, Offsets: []int64{0}, Timestamps: []int64{0}, Commands: []Command{Truncate}}
}

// addUnread releases output that comes of no message, once any partition has begun.
func (m *member) addUnread(out decode.Output) {
	for partition, q := range m.queues {
		if q.released != nil {
			m.add(&Chunk{Partition: partition, Output: out, Mark: *q.released, size: chunkOverhead})
			return
		}
	}
}

func (m *member) add(c *Chunk) {
	q := m.queues[c.Partition]
	c.Mark.Commit = m.table.Commit
	c.Mark.Commit.Partitions = map[int32]feed.Applied{c.Partition: q.Applied}
	m.position.Apply(c.Mark)
	q.released, m.ready = new(c.Mark), append(m.ready, c)
}

// cut returns those of the next events of the first chunk that are to be applied. They are settled.
func (q *partitionQueue) cut(events int) *Chunk {
	from, whole := q.chunks[0], q.event == 0 && events == len(q.chunks[0].Events)
	rows := make([]int32, 0, events)
	var dead []DeadLetter
	for range events {
		offset, apply := q.Pop()
		for ; q.row < len(from.Offsets) && from.Offsets[q.row] == offset; q.row++ {
			if apply {
				rows = append(rows, int32(q.row))
			}
		}
		for len(from.DeadLetters) > 0 && from.DeadLetters[0].Offset == offset {
			dead, from.DeadLetters = append(dead, from.DeadLetters[0]), from.DeadLetters[1:]
		}
	}
	q.event += events
	c, spent := from, q.event == len(from.Events)
	if !whole || len(rows) < len(from.Offsets) {
		c = selectRows(from, rows)
	}
	c.DeadLetters = dead
	if !spent {
		c.Mark = c.Mark.Before(from.Events[q.event-1].Offset + 1)
		return c
	}
	q.shift()
	if c != from {
		from.Release()
	}
	return c
}

// shift removes the first chunk and returns it.
func (q *partitionQueue) shift() *Chunk {
	c := q.chunks[0]
	q.chunks[0], q.chunks, q.bytes, q.event, q.row = nil, q.chunks[1:], q.bytes-c.size, 0, 0
	return c
}

// selectRows returns a chunk with a copy of some of another's rows, and nothing of its other messages.
func selectRows(from *Chunk, rows []int32) *Chunk {
	c := &Chunk{Partition: from.Partition, Output: from.Select(rows), Mark: from.Mark}
	c.DeadLetters, c.Events = nil, nil
	c.size = chunkOverhead + c.Output.Size()
	return c
}

// throttle holds the partitions that are far ahead, and reports whether more can be done at once.
// A partition that the oldest transaction or a snapshot may still need is never held, so only their size is unbounded.
func (m *member) throttle() (more bool) {
	g, ahead := m.group, int64(waitingBytes)
	if g.order.Pending() == 0 && g.hasReadEnds() {
		// The END that events wait for may never come, and what shows so is a snapshot behind them.
		ahead = max(ahead, m.limit)
	}
	var held []int32
	var needed int64
	for partition, q := range m.queues {
		if !q.Waiting() {
			needed += int64(q.bytes)
		} else if int64(q.bytes) > ahead {
			held = append(held, partition)
		}
	}
	if needed > m.limit {
		more = g.order.Relieve(m.table)
		if !more {
			m.failed = m.tooLarge("an upstream transaction or a new snapshot")
		}
	}
	if slices.Sort(held); slices.Equal(held, m.held) {
		return more
	}
	more, m.held = more || len(held) < len(m.held), held
	m.reader.feed.Hold(held)
	return more
}

func (m *member) tooLarge(what string) *sql.Error {
	return sql.Errorf(sql.ProgramLimitExceeded, "%s takes more than %d bytes", what, m.limit).
		WithHint("Raise the option %s with ALTER TABLE ... SET.", debezium.OptionHoldBack)
}

// hasSeen reports whether each partition is read as far as end, or as far ahead of an event that waits as it may be.
// What lies behind such an event matters, since a new snapshot there ends the wait.
func (m *member) hasSeen(end Position) bool {
	for partition, offset := range end.Offsets {
		if q := m.queues[partition]; offset > 0 && (q == nil || q.Next < offset && !slices.Contains(m.held, partition)) {
			return false
		}
	}
	return true
}

// take returns all that has been released.
func (m *member) take() (chunks []*Chunk) {
	g := m.group
	g.owner.mu.Lock()
	defer g.owner.mu.Unlock()
	for active := !g.order.Transactional && len(g.members) > 0; active && len(m.ready) == 0; {
		active = g.advance(1, stepEvents)
	}
	chunks, m.ready = m.ready, nil
	return chunks
}

// doubt says why the table may differ from its upstream, or is empty.
func (m *member) doubt() string {
	m.group.owner.mu.Lock()
	defer m.group.owner.mu.Unlock()
	switch {
	case m.table.Stale:
		return "Debezium took a new snapshot that is not known to have all of this table, so rows that were deleted upstream before it may remain"
	case m.table.Skipped:
		return "Debezium went on past an unfinished transaction, so changes may be missing until it takes a new snapshot"
	}
	return ""
}

// describe corrects a reader's status, which knows only what the group has taken from it.
func (m *member) describe(s *Status) {
	m.group.owner.mu.Lock()
	defer m.group.owner.mu.Unlock()
	if s.Failed = m.failed; len(m.ready) > 0 {
		s.Failed = nil
	}
	if s.Trouble == nil && s.Failed == nil {
		s.Trouble = m.group.trouble()
	}
	for i, p := range s.Partitions {
		offset := m.position.Offsets[p.Partition]
		lag := max(0, p.Lag+p.Offset-offset)
		s.Partitions[i].Offset, s.Partitions[i].Lag, s.Partitions[i].Drained = offset, lag, p.Drained && lag == 0
	}
}
