package outflow

import (
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A narrowing sums one epoch's changes over the columns that a subscriber knows,
// since more of them cancel there. The epoch that adds columns to a view changes
// all of its rows, so the sums are in a table that can spill.
type narrowing struct {
	types   []sql.Type
	epoch   changelog.Epoch
	scratch *storage.State // nil while there are no changes
	row     []byte
}

func (n *narrowing) add(store *storage.Store, epoch changelog.Epoch, b *changelog.Batch) error {
	if n.epoch = epoch; n.scratch == nil {
		n.scratch = store.Scratch()
	}
	sums := n.scratch.Ordered(0, 0, nil)
	for i, weight := range b.Weights {
		// A row of NULLs has no bytes, and a key must have some.
		n.row = changelog.AppendRow(append(n.row[:0], 0), b.Columns[:len(n.types)], i)
		value, _, err := sums.Get(n.row)
		if err != nil {
			return err
		}
		if before, _ := binary.Varint(value); before+weight == 0 {
			err = sums.Delete(n.row)
		} else {
			err = sums.Put(n.row, binary.AppendVarint(nil, before+weight))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle passes on the sums, retractions first, and forgets them.
func (n *narrowing) settle(yield Yield) error {
	if n.scratch == nil {
		return nil
	}
	defer n.close()
	b := changelog.NewBatch(n.types, 0)
	for _, sign := range []int64{-1, +1} {
		c := n.scratch.Ordered(0, 0, nil).Ascend(nil, nil)
		for c.Next() {
			if weight, _ := binary.Varint(c.Value()); weight*sign > 0 {
				b.AppendEncoded(c.Key()[1:], weight)
			}
			if b.Len() == changelog.BatchRows {
				if err := yield(n.epoch, b); err != nil {
					return err
				}
				b = changelog.NewBatch(n.types, 0)
			}
		}
		if err := c.Err(); err != nil {
			return err
		}
	}
	if b.Len() == 0 {
		return nil
	}
	return yield(n.epoch, b)
}

func (n *narrowing) close() {
	if n.scratch != nil {
		n.scratch.Close()
		n.scratch = nil
	}
}
