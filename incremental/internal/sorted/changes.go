package sorted

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// Changes gathers a step's rows by partition, for an operator that revises
// each partition once their weights are final.
type Changes struct {
	// Stable keeps the rows of one sort key apart, in their order of arrival.
	Stable bool
	// Whole gives each partition's changes all at once, however many they are.
	Whole bool

	instance *flow.Instance
	table    int
	overflow overflow

	index  changelog.KeyIndex
	newest []int32 // by partition, one more than the position of its last item
	items  []item
	data   []byte
	keys   changelog.Keys
	sorted []Entry
	// numbers has the partition of each row of a batch.
	numbers []int32
}

// NewChanges returns an operator's changes, which overflow into the table of the given number.
func NewChanges(in *flow.Instance, table int) *Changes { return &Changes{instance: in, table: table} }

const itemBytes = 40

// An item is an entry whose key is in data.
type item struct {
	start, split, end int
	count             int64
	previous          int32 // as newest
}

// Add adds a batch. An entry's key is its partition's key, its sort key and its row.
func (c *Changes) Add(b *changelog.Batch, partition []int, order []changelog.Order) error {
	c.keys.Encode(b, partition)
	c.numbers = slices.Grow(c.numbers[:0], b.Len())[:b.Len()]
	c.index.AddAll(&c.keys, c.numbers)
	for len(c.newest) < c.index.Len() {
		c.newest = append(c.newest, 0)
	}
	for row, number := range c.numbers {
		c.AddRow(int(number), c.Place(int(number), b, order, row), b, row)
	}
	return c.Settle()
}

// AddPlace adds an entry that has no row. Its partition's key is the start of its place.
func (c *Changes) AddPlace(place []byte, partitionSize int, count int64) {
	number, _ := c.Partition(place[:partitionSize])
	start := len(c.data)
	c.data = append(c.data, place...)
	c.link(number, item{start: start, split: len(c.data), count: count})
}

// link adds the item that ends data.
func (c *Changes) link(partition int, it item) {
	it.end, it.previous = len(c.data), c.newest[partition]
	c.items = append(c.items, it)
	c.newest[partition] = int32(len(c.items))
}

// Partition returns the number of a partition, which it adds if it is new.
func (c *Changes) Partition(key []byte) (number int, added bool) {
	if number, added = c.index.Add(key); added {
		c.newest = append(c.newest, 0)
	}
	return number, added
}

// Place returns a row's partition key and sort key, end to end. They are valid
// until the next call, and are for AddRow.
func (c *Changes) Place(partition int, b *changelog.Batch, order []changelog.Order, row int) []byte {
	start := len(c.data)
	data := changelog.AppendOrderedKey(append(c.data, c.index.Key(partition)...), b, order, row)
	c.data = data[:start]
	return data[start:]
}

// AddRow adds the row that was just placed. It returns where its place is kept, for Span.
func (c *Changes) AddRow(partition int, place []byte, b *changelog.Batch, row int) (start int) {
	it := item{start: len(c.data), split: len(c.data) + len(place), count: b.Weights[row]}
	c.data = changelog.AppendRow(c.data[:it.split], b.Columns, row)
	c.link(partition, it)
	return it.start
}

// Span returns the bytes of a place that AddRow has kept.
func (c *Changes) Span(start, size int) []byte { return c.data[start : start+size] }

// Size returns the bytes that the changes occupy.
func (c *Changes) Size() int { return len(c.data) + itemBytes*len(c.items) + c.index.Size() }

// Held returns the number of partitions that have changes in memory, and what gives their keys.
func (c *Changes) Held() (n int, key func(number int) []byte) { return c.index.Len(), c.index.Key }

// entries returns a partition's net changes in order. They are valid until the next call.
func (c *Changes) entries(partition int) ([]Entry, error) {
	c.sorted = c.sorted[:0]
	for at := c.newest[partition]; at != 0; at = c.items[at-1].previous {
		it := &c.items[at-1]
		c.sorted = append(c.sorted, Entry{Key: c.data[it.start:it.end:it.end], Split: it.split - it.start, Count: it.count})
	}
	if len(c.sorted) == 1 {
		return c.sorted, nil
	}
	slices.Reverse(c.sorted) // rows often arrive in order
	if c.Stable {
		bySortKey := func(a, b Entry) int { return bytes.Compare(a.SortKey(), b.SortKey()) }
		return c.sorted, Sort(c.instance, slices.SortStableFunc, c.sorted, bySortKey)
	}
	if err := Sort(c.instance, slices.SortFunc, c.sorted, Compare); err != nil {
		return nil, err
	}
	return consolidate(c.sorted), nil
}

// Take visits the net changes of each partition, in order, and then forgets
// them all. Unless Whole is set, a partition may take several visits. An ad-hoc
// query's partitions are in order too.
func (c *Changes) Take(visit func(partition []byte, changes []Entry) error) error {
	if !c.overflow.used {
		return c.takeHeld(c.instance.AdHoc, visit)
	}
	if err := c.spill(); err != nil {
		return err
	}
	return c.takeSpilled(visit)
}

func (c *Changes) takeHeld(inOrder bool, visit func(partition []byte, changes []Entry) error) error {
	var numbers []int
	if inOrder {
		for number := range c.newest {
			numbers = append(numbers, number)
		}
		byKey := func(a, b int) int { return bytes.Compare(c.index.Key(a), c.index.Key(b)) }
		if err := Sort(c.instance, slices.SortFunc, numbers, byKey); err != nil {
			return err
		}
	}
	for number := range c.newest {
		if inOrder {
			number = numbers[number]
		}
		if err := c.instance.Poll(); err != nil {
			return err
		}
		changes, err := c.entries(number)
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			continue
		}
		if err := visit(c.index.Key(number), changes); err != nil {
			return err
		}
	}
	c.index.Reset()
	c.newest, c.items, c.data = c.newest[:0], c.items[:0], c.data[:0]
	return nil
}
