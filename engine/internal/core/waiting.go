package core

import (
	"slices"

	"github.com/weirdb/weir/connector"
)

// whyHeld says what a partition that holds its relation's watermark back is waiting for.
func (s *sequencer) whyHeld(n *node, status connector.PartitionStatus) string {
	p := n.Clock.Partition(status.Partition)
	switch {
	case n.source != nil && !n.source.listening():
		return "the source is not being read"
	case n.source != nil && !status.Drained:
		return "messages are waiting to be read"
	case s.batch:
		return "this is a batch, whose windows close when all input has been read"
	case p.Future:
		return "the last row's time is in the future: it is ahead of the clock by more than max_future_skew, and moves no watermark"
	case p.Leapt && !p.OnlyRow():
		return "the last row is over a day ahead of those before it, and moves the watermark only if the next row bears it out"
	case n.quiet(s.options.Now().UnixMicro()):
		return "every partition is idle, so only a later row or advance_when_idle can move the watermark"
	}
	return "no later row has come"
}

// describeClock adds what a node's clock knows of a partition.
func (s *sequencer) describeClock(n *node, status connector.PartitionStatus, into *SourceStatus) {
	own := n.Clock.Partitions[status.Partition]
	if own == nil {
		return
	}
	reached := own.Watermark
	if own.OnlyRow() {
		reached = own.Leap
	}
	into.Watermark = max(into.Watermark, instants(n.obj)(reached))
	into.Quiet = own.Idle || n.quiet(s.options.Now().UnixMicro())
	into.Holding = n.Clock.Holds(status.Partition) && !n.raisedByAll()
	if into.Holding {
		into.WaitsFor = s.whyHeld(n, status)
	}
}

// raisedByAll reports whether every view that reads a node has gone on without it.
func (n *node) raisedByAll() bool {
	return len(n.readers) > 0 && !slices.ContainsFunc(n.readers, func(reader *node) bool {
		f, raised := reader.Raised[n.obj.ID][timeColumn(n.obj)]
		return !raised || f.Close <= n.Clock.Watermark
	})
}
