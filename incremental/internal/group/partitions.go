package group

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/storage"
)

const (
	// fanOut is the number of partitions that groups are dealt to, by fanOutBits of their keys' hashes.
	fanOutBits = 6
	fanOut     = 1 << fanOutBits
	// maxDepth is how often a partition can be cut. The index of pending uses the hashes' upper halves.
	maxDepth = 32 / fanOutBits
	// pageBytes is how much of a partition is written at once.
	pageBytes = 4 << 10
)

// partitions holds the sums of groups that memory has no room for. All those of one key are in one partition.
//
// State: depth, path, number -> pages of entries, each a group's columns and its totals.
type partitions struct {
	instance *flow.Instance
	table    *storage.Bag
	// path has the numbers of the partitions that these were cut from.
	path []byte
	// pages holds the entries that have yet to be written.
	pages [fanOut][]byte
}

func newPartitions(in *flow.Instance) *partitions {
	return &partitions{instance: in, table: in.Bag(0, true)}
}

// divisible reports whether the hashes have bits left for within.
func (p *partitions) divisible() bool { return len(p.path)+1 < maxDepth }

// within returns empty partitions for the groups of one of p's.
func (p *partitions) within(number int) *partitions {
	return &partitions{instance: p.instance, table: p.table, path: p.key(number)[1:]}
}

func (p *partitions) key(number int) []byte {
	return append(append([]byte{byte(len(p.path))}, p.path...), byte(number))
}

// add appends a group's encoded columns and totals to the partition of its key.
func (p *partitions) add(key, columns, totals []byte) error {
	number := int(changelog.Hash(key) >> (fanOutBits * len(p.path)) % fanOut)
	p.pages[number] = keyed.AppendField(keyed.AppendField(p.pages[number], columns), totals)
	if len(p.pages[number]) < pageBytes {
		return nil
	}
	return p.write(number)
}

func (p *partitions) write(number int) error {
	page := p.pages[number]
	if len(page) == 0 {
		return nil
	}
	p.pages[number] = page[:0]
	if cap(page) > 4*pageBytes {
		p.pages[number] = nil
	}
	return p.table.Add(p.key(number), page, 1)
}

// flush writes all that has been added.
func (p *partitions) flush() error {
	for number := range fanOut {
		if err := p.write(number); err != nil {
			return err
		}
	}
	return nil
}

// read removes a partition. It puts its entries in a batch of sums, a page or so at a time, and calls visit for each.
func (p *partitions) read(number int, sums *changelog.Batch, visit func() error) (err error) {
	last := len(sums.Columns) - 1
	addPage := func(page []byte, _ int64) {
		for len(page) > 0 {
			columns, rest := keyed.CutField(page)
			changelog.DecodeRow(sums.Columns[:last], columns)
			totals, rest := keyed.CutField(rest)
			sums.Columns[last].AppendBytes(totals)
			sums.Weights, page = append(sums.Weights, 1), rest
		}
	}
	key := p.key(number)
	for more := true; more; {
		if err := p.instance.Interrupted(); err != nil {
			return err
		}
		sums.Reset()
		more, err = p.table.Pop(key, addPage)
		if err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}
