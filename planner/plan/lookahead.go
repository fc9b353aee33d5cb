package plan

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// A row whose window functions look ahead in time is final once the rows that they see are.
// If they see a fixed span of time, the row closes that much later than its own time.
// If they see a number of rows, it closes with the last of those, whenever that comes.

// lookaheadSpan returns the most microseconds by which the calls see past a row's time, if they only see by time.
func (op *Over) lookaheadSpan(t sql.Type) (span int64, ok bool) {
	for _, c := range op.Calls {
		if !c.LooksAhead() {
			continue
		}
		offset := c.Frame.End.Offset
		if c.Offset != nil || c.Frame.Mode != Range || !isConstant(offset) || !offset.Type.Is(sql.Interval) {
			return 0, false
		}
		_, most, fits := Extent(datetime.DecodeInterval(offset.Value.Bytes), t)
		if !fits {
			return 0, false
		}
		span = max(span, most)
	}
	return span, true
}

// lookaheadTimes returns the frontiers of an Over that looks ahead and must close its rows, and may set its Closing.
func (op *Over) lookaheadTimes(n *Node, order *Time) []Time {
	if span, ok := op.lookaheadSpan(n.Types[order.Column]); ok {
		t := order.from(0, -span)
		t.family, t.end = nil, false
		return []Time{t}
	}
	op.Closing = true
	t := order.from(0, 0).at(len(n.Types) + len(op.Calls))
	t.family, t.end = nil, false
	return []Time{t}
}

// withoutClosing returns a node that has the rows of a held Over, less the column that they were held by.
func (b *Builder) withoutClosing(id NodeID) NodeID {
	types := b.Node(id).Types
	var columns []*expr.Expr
	for i, t := range types[:len(types)-1] {
		columns = append(columns, expr.Column(i, t))
	}
	return b.add(&Project{Exprs: columns}, id)
}
