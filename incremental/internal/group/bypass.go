package group

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// A bypass is a partial that stands aside while it does not pay. A sum costs several
// times a row to send and to take in, so where groups have few rows each, the rows go as they are.
type bypass struct {
	*partial
	// summed counts the rows since the sums were last emitted.
	summed int
	// passing is how many more rows are passed on before summing is tried again.
	passing int
}

const (
	// payingRows is the number of rows in a group from which summing them pays.
	payingRows = 4
	// passesPerTrial is how many rows are passed on for each one that was summed in vain.
	passesPerTrial = 16
)

// feedPort returns the port through which a feed's rows are passed on.
func feedPort(feed int) int { return feed + 1 }

func (p *bypass) Push(input int, b *changelog.Batch, out *flow.Output) error {
	if p.passing > 0 {
		p.passing -= b.Len()
		return out.EmitAt(feedPort(input), b)
	}
	p.summed += b.Len()
	p.addRows(input, b, p.keyOrders[input])
	if p.full() {
		return p.Seal(out)
	}
	return nil
}

func (p *bypass) Seal(out *flow.Output) error {
	if len(p.groupTypes) > 0 && p.summed < payingRows*p.groups.Len() {
		p.passing = passesPerTrial * p.summed
	}
	p.summed = 0
	return p.partial.Seal(out)
}
