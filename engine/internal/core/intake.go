package core

import (
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/sql"
)

const (
	// A source is far behind when it has this many messages, or bytes of files, to read.
	backlogMessages  = 100_000
	backlogFileBytes = 16 << 20
	// maxDrift is how far in event time a partition, or a source with a backlog, may run
	// ahead of others that have messages left. Rows that run ahead only wait in state.
	maxDrift = 10 * time.Second
)

// An intake is the chunks that one step has taken.
type intake struct {
	chunks []*connector.Chunk
	// keyed lists the tables whose chunks go through their changeFeed.
	keyed []*node
	// urgent says that there are rows which are not the backlog of a source, or its tail.
	urgent bool
	// full says that some source had more than its share.
	full bool
}

// leastRowBytes is what even a narrow row counts for in a step. Operators take as much or more for each row, in keys and buffers.
const leastRowBytes = 256

// weigh returns how much of a step's bytes a chunk uses up.
func weigh(c *connector.Chunk) int { return max(c.Size(), leastRowBytes*c.Rows.Len()) }

func (t *intake) release() {
	for _, c := range t.chunks {
		c.Release()
	}
}

// takeMessages adds to r what the sources have decoded.
func (s *sequencer) takeMessages(r *record) (taken intake, err error) {
	// Upstream transactions stay whole only if every table takes its part of them in this step.
	if !slices.ContainsFunc(s.sources, func(n *node) bool { return n.heldBy != nil && connector.FollowsTransactions(n.obj) }) {
		s.transactions.Advance()
	}
	for _, n := range s.sources {
		if n.source.reader == nil || n.source.failed != nil {
			continue
		}
		if n.heldBy != nil {
			n.source.behind = false
			continue
		}
		take := s.takeFrom
		if n.obj.Job != "" {
			take = s.takeChangelog
		}
		if err := take(r, n, &taken); err != nil {
			return taken, err
		}
	}
	err = s.applyFeeds(r, &taken)
	return taken, err
}

func (s *sequencer) takeFrom(r *record, n *node, taken *intake) error {
	src, rows := n.source, 0
	keyed := n.rows != nil && !n.obj.AppendOnly
	if keyed {
		taken.keyed = append(taken.keyed, n)
	}
	limit := s.driftLimit(n)
	room := s.pace.share(len(s.sources))
	for room > 0 && (n.Clock == nil || n.Clock.Watermark <= limit) {
		chunks := src.reader.Take(1)
		if len(chunks) == 0 {
			break
		}
		for _, chunk := range chunks {
			room, rows = room-weigh(chunk), rows+chunk.Rows.Len()
			if keyed {
				src.changes.queue = append(src.changes.queue, &queuedChunk{Chunk: chunk})
				continue
			}
			taken.chunks = append(taken.chunks, chunk)
			if err := s.takeChunk(r, n, chunk); err != nil {
				return err
			}
		}
	}
	taken.full = taken.full || room <= 0
	s.watch(n)
	taken.urgent = taken.urgent || rows > 0 && time.Since(src.lastBehind) > calmPeriod
	return nil
}

func (s *sequencer) takeChunk(r *record, n *node, chunk *connector.Chunk) error {
	in := r.input(n.obj.ID)
	if len(in.Marks) == 0 && n.Clock != nil {
		if err := s.meetPartitions(r, n, chunk.Mark); err != nil {
			return err
		}
	}
	if in.addMark(chunk.Mark); n.Clock != nil && n.Clock.AnyIdle() {
		n.rouse(n.source.reader.Status().Partitions)
	}
	s.logDeadLetters(r, n, chunk)
	s.omissions.addDeadLetters(n.obj, chunk)
	if n.Clock != nil && n.Position.RewoundBy(chunk.Mark) && chunk.Rows.Len() == 0 {
		return s.rewindPartition(r, n, chunk.Mark)
	}
	if chunk.Rows.Len() == 0 {
		return nil
	}
	rows := s.complete(n.obj, chunk.Rows, r.Now)
	if n.Clock != nil {
		return s.judgeMessages(r, n, chunk, rows)
	}
	r.add(n.obj.ID, rows)
	return nil
}

// addMark notes a move of the position. One that it makes needless is dropped.
func (in *input) addMark(m connector.Mark) {
	in.Marks = connector.AppendMark(in.Marks, m)
}

// meetPartitions makes every partition known to a clock before any of them can move it.
func (s *sequencer) meetPartitions(r *record, n *node, first connector.Mark) error {
	r.input(n.obj.ID).Clock = n.Clock
	if n.Position.ReplacedBy(first) {
		// The topic was made anew, and what was decided about its offsets means nothing.
		j, err := s.judgeOf(n)
		if err != nil {
			return err
		}
		clear(n.Clock.Partitions)
		n.judge = eventtime.NewJudge(j.Rules, n.Clock, nil)
		err = s.retractWhile(clockDecisions.ID, ownedBy(n.obj.ID), func(b *changelog.Batch) { r.add(clockDecisions.ID, b) }, everyRow)
		if err != nil {
			return err
		}
		if err := s.forgetRaises(r, n); err != nil {
			return err
		}
	}
	for _, p := range n.source.reader.Status().Partitions {
		n.Clock.Partition(p.Partition)
	}
	return nil
}

// watch notes a reader's failure and how far behind it is, and holds the partitions that run ahead.
func (s *sequencer) watch(n *node) {
	src := n.source
	if src.status = src.reader.Status(); src.status.Failed != nil {
		s.failSource(n, src.status.Failed)
		return
	}
	src.noteWaits(src.status)
	src.caughtUp = src.caughtUp || n.drained()
	var lag int64
	for _, p := range src.status.Partitions {
		if p.Trouble == nil {
			lag += p.Lag
		}
	}
	far := int64(backlogMessages)
	if connector.TraitsOf(n.obj).CountsBytes {
		far = backlogFileBytes
	}
	if src.behind = lag > far || src.behind && lag > far/10; src.behind {
		src.lastBehind = time.Now()
	}
	var ahead []int32
	if n.Clock != nil && src.behind && len(src.status.Partitions) > 1 {
		// None waits for a partition that cannot be read.
		ahead = n.Clock.Ahead(maxDrift.Microseconds(), func(number int32) bool {
			return slices.ContainsFunc(src.status.Partitions, func(p connector.PartitionStatus) bool {
				return p.Partition == number && p.Lag > 0 && p.Trouble == nil
			})
		})
	}
	if !slices.Equal(ahead, src.held) {
		src.held = ahead
		src.reader.Hold(ahead)
	}
}

// driftLimit returns the watermark past which a source with a backlog waits
// for the others, with backlogs too, that its dependants read.
func (s *sequencer) driftLimit(n *node) int64 {
	limit := int64(eventtime.Final)
	if n.Clock == nil || !n.source.behind {
		return limit
	}
	for _, reader := range n.readers {
		for id := range reader.reads {
			peer := s.nodes[id]
			if peer != n && peer.source != nil && peer.source.behind && peer.source.listening() && peer.Clock != nil && peer.Clock.Watermark != eventtime.None {
				limit = min(limit, min(peer.Clock.Watermark, eventtime.Final-maxDrift.Microseconds())+maxDrift.Microseconds())
			}
		}
	}
	return limit
}

func (s *sequencer) anySourceBehind() bool {
	return slices.ContainsFunc(s.sources, func(n *node) bool { return n.source.behind })
}

// complete returns decoded rows with the columns that no message supplies filled in.
func (c *Core) complete(obj *catalog.Object, rows *changelog.Batch, now int64) *changelog.Batch {
	for i, column := range obj.Columns {
		if !column.RowID && !column.ProcessingTime {
			continue
		}
		words := slices.Repeat([]int64{now}, rows.Len())
		if column.RowID {
			first := c.NextRowIDs(len(words))
			for row := range words {
				words[row] = first + int64(row)
			}
		}
		rows = withColumn(rows, i, column.Type, words)
	}
	return rows
}

// withColumn returns a batch that shares all of b's memory but for one column.
func withColumn(b *changelog.Batch, column int, t sql.Type, words []int64) *changelog.Batch {
	b = &changelog.Batch{Columns: slices.Clone(b.Columns), Weights: b.Weights}
	b.Columns[column] = &sql.Vector{Type: t, Words: words}
	return b
}
