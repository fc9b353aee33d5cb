package group

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// A condenser sums the rows of one helper of an ad-hoc query, and passes the sums to adHoc.
// Where that has not made them fewer, it passes the next rows on as they are.
type condenser struct {
	*pending
	keyOrders [][]int // by feed
	pass      func(input int, b *changelog.Batch) error
	result    *changelog.Batch
	batchRows int
	// summed counts the rows in the pending groups, and unsummed those still to be passed on as they are.
	summed, unsummed int
}

const (
	// minReduction is the least number of rows per group for which summing pays.
	minReduction = 3
	// retryAfter is how many rows are passed on as they are, for each that was summed in vain.
	retryAfter = 32
)

func (c *condenser) Push(input int, b *changelog.Batch, out *flow.Output) error {
	if c.unsummed > 0 {
		c.unsummed -= b.Len()
		return c.pass(input, b)
	}
	c.addRows(input, b, c.keyOrders[input])
	c.summed += b.Len()
	if c.full() {
		return c.Seal(out)
	}
	return nil
}

func (c *condenser) Seal(*flow.Output) error {
	if c.groups.Len()*minReduction > c.summed {
		c.unsummed = retryAfter * c.summed
	}
	for group := range c.groups.Len() {
		c.appendSums(c.result, group)
		c.result.Weights = append(c.result.Weights, 1)
		if !c.result.Full(c.batchRows) && group+1 < c.groups.Len() {
			continue
		}
		if err := c.pass(len(c.feeds), c.result); err != nil {
			return err
		}
		c.result.Reset()
	}
	c.reset()
	c.summed = 0
	return nil
}
