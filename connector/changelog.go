package connector

import (
	"cmp"
	"math"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
)

// asChangelog returns, for a view that a Flink job computes, the relation that its messages are rows of.
func asChangelog(obj *catalog.Object) *catalog.Object {
	if obj.Job == "" {
		return obj
	}
	messages, c := obj.Clone(), *obj.Connector
	c.Format, c.Encode = "plain", "json"
	c.EncodeOptions = map[string]string{"timestamp.unit": "microseconds", "on_error": cmp.Or(obj.Options["on_error"], "fail")}
	messages.Columns, messages.Connector = c.Changelog, &c
	return messages
}

// Committed gathers a job's changelog until it holds whole transactions. The job commits
// one for each checkpoint, so a view that takes only those shows no half of an update.
type Committed struct {
	// Changes are the view's, and Mark is the position after them.
	Changes []*changelog.Batch
	Mark    Mark
	// Start is the offset after the first chunk. A reader's first chunk is empty, and so says where it began.
	Start int64
	// Drained says that the job has committed nothing after Mark.
	Drained bool
	// Rejected holds chunks that have only their Partition and DeadLetters.
	Rejected []*Chunk
	// Late holds the rows that the job has left out for coming too late.
	Late []Report

	// rows counts Changes, and net what they came to when they were last consolidated.
	rows, net int
	begun     bool
}

// TakeCommitted is Take for the changelog of a view's job, for one goroutine. It returns
// nil until it has all that the job has committed. The rows of an append-only view need not wait.
func (r *Reader) TakeCommitted(view *catalog.Object) *Committed {
	chunks, c := r.queue.take(math.MaxInt), &r.committed
	if len(chunks) == 0 {
		return nil
	}
	if !c.begun {
		c.Start, c.begun = chunks[0].Mark.Offset, true
	}
	for _, chunk := range chunks {
		changes := c.changesOf(chunk, view)
		c.Changes, c.Mark, c.rows = append(c.Changes, changes), chunk.Mark, c.rows+changes.Len()
		if len(chunk.DeadLetters) > 0 {
			c.reject(chunk.Partition, chunk.DeadLetters...)
		}
	}
	c.Drained = c.Mark.Offset >= r.feed.State().Ends[0]
	whole := c.Drained || view.AppendOnly
	if whole || c.rows > 2*c.net {
		c.consolidate()
	}
	if !whole {
		return nil
	}
	taken := *c
	*c = Committed{}
	return &taken
}

func (c *Committed) reject(partition int32, letters ...DeadLetter) {
	chunk := &Chunk{Partition: partition}
	chunk.DeadLetters = letters
	c.Rejected = append(c.Rejected, chunk)
}

// consolidate lets updates cancel, so that a backlog takes the memory of its net change.
func (c *Committed) consolidate() {
	c.Changes, c.rows = changelog.Consolidate(c.Changes), 0
	for _, b := range c.Changes {
		c.rows += b.Len()
	}
	c.net = c.rows
}

// changesOf returns a chunk of a job's changelog as changes of its view, and adds the reports among them to c.
func (c *Committed) changesOf(chunk *Chunk, view *catalog.Object) *changelog.Batch {
	all, reports := chunk.Rows, reportColumn(view)
	var rows []int32
	for row := range all.Len() {
		if chunk.Commands[row] == Delete {
			all.Weights[row] = -1
		}
		switch {
		case reports >= 0 && !all.Columns[reports].IsNull(row):
			c.addReport(all.Columns[reports].Bytes(row), chunk.Offsets[row])
		case all.Columns[len(all.Columns)-1].Words[row] != 0:
			rows = append(rows, int32(row))
		}
	}
	changes := &changelog.Batch{Columns: all.Columns[:len(view.Columns)], Weights: all.Weights}
	if len(rows) < changes.Len() {
		return changes.Select(rows)
	}
	return changes
}
