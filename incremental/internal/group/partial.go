package group

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// partial sums one worker's rows. It emits, with weight one, each group's
// columns and its totals as bytes.
type partial struct {
	*pending
	keyOrders [][]int // by feed
	buffer    flow.Buffer
	// prompt emits the sums of each batch at once.
	prompt bool
}

func newPartial(s *spec, in *flow.Instance) *partial {
	return &partial{pending: newPending(s, in.BatchRows), keyOrders: s.keyOrders(), buffer: in.NewBuffer(s.sumTypes())}
}

// sumTypes returns the types of a batch of sums: a group's columns, then its totals.
func (s *spec) sumTypes() []sql.Type {
	return slices.Concat(s.groupTypes, []sql.Type{sql.Bytea.Type()})
}

// appendSums appends a group's values to the columns of a batch of sums.
func (p *pending) appendSums(to *changelog.Batch, group int) {
	for i, column := range p.groups.Columns {
		to.Columns[i].AppendFrom(column, group)
	}
	totals := to.Columns[len(p.groupTypes)]
	totals.Data = p.appendTotals(totals.Data, group)
	totals.EndBytes()
}

func (s *spec) keyOrders() [][]int {
	orders := make([][]int, len(s.feeds))
	for i, f := range s.feeds {
		orders[i] = plan.KeyOrder(f.group, s.TimeKey)
	}
	return orders
}

func (p *partial) Push(input int, b *changelog.Batch, out *flow.Output) error {
	p.addRows(input, b, p.keyOrders[input])
	if p.prompt || p.full() {
		return p.Seal(out)
	}
	return nil
}

func (p *partial) Seal(out *flow.Output) error {
	for group := range p.groups.Len() {
		p.appendSums(p.buffer.Batch, group)
		if err := p.buffer.EndRow(1, out); err != nil {
			return err
		}
	}
	p.reset()
	return p.buffer.Flush(out)
}
