package encode

import (
	"encoding/binary"
	"errors"

	"github.com/weirdb/weir/changelog"
)

// A Scan yields an epoch's batches, in any order, each time that it is called.
// A batch need be valid only during its yield.
type Scan = func(yield func(*changelog.Batch) error) error

// Changes emits an epoch's net changes: one for each key, or in FORMAT PLAIN each row.
// It holds the epoch's retracted rows in memory, and streams the rest.
func (s *Spec) Changes(epoch changelog.Epoch, scan Scan, emit func(Change) error) error {
	if s.Plain {
		return eachRow(scan, func(r Row, weight int64) (err error) {
			if weight < 0 {
				return errors.New("FORMAT PLAIN cannot carry a retraction")
			}
			for ; weight > 0 && err == nil; weight-- {
				err = emit(Change{Epoch: epoch, After: r})
			}
			return err
		})
	}
	n := netting{columns: indexes(s.Columns), key: indexes(s.KeyColumns), byRow: map[string]int{}, byKey: map[string]int{}}
	if err := n.gather(scan); err != nil {
		return err
	}
	if err := eachRow(scan, func(r Row, weight int64) error {
		if weight -= n.cancel(r, weight); weight <= 0 {
			return nil
		}
		return emit(Change{Epoch: epoch, Before: n.replace(r), After: r})
	}); err != nil {
		return err
	}
	for i, r := range n.retractions {
		if r.deletes {
			if err := emit(Change{Epoch: epoch, Before: Row{n.old, i}}); err != nil {
				return err
			}
		}
	}
	return nil
}

func eachRow(scan Scan, visit func(r Row, weight int64) error) error {
	return scan(func(b *changelog.Batch) error {
		for i, weight := range b.Weights {
			if err := visit(Row{b, i}, weight); err != nil {
				return err
			}
		}
		return nil
	})
}

// A netting pairs an epoch's insertions with its retractions.
type netting struct {
	columns, key []int
	// old holds each distinct retracted row, at the index of its retraction.
	old          *changelog.Batch
	retractions  []retraction
	byRow, byKey map[string]int
	scratch      []byte
}

type retraction struct {
	// copies were retracted, and of those, cancelled are inserted in the same epoch too.
	copies, cancelled int64
	// deletes says that the row's key has got no new row so far.
	deletes bool
}

// gather finds the retractions that no insertion of the same row cancels.
func (n *netting) gather(scan Scan) error {
	err := eachRow(scan, func(r Row, weight int64) error {
		if weight > 0 {
			return nil
		}
		i, ok := n.byRow[string(n.identity(r))]
		if !ok {
			if n.old == nil {
				n.old = r.Batch.Empty(0)
			}
			i, n.retractions = len(n.retractions), append(n.retractions, retraction{})
			n.byRow[string(n.scratch)] = i
			n.old.AppendRow(r.Batch, r.Index, 1)
		}
		n.retractions[i].copies -= weight
		return nil
	})
	if err != nil || n.old == nil {
		return err
	}
	err = eachRow(scan, func(r Row, weight int64) error {
		if i, ok := n.byRow[string(n.identity(r))]; ok && weight > 0 {
			x := &n.retractions[i]
			x.cancelled = min(x.copies, x.cancelled+weight)
		}
		return nil
	})
	for i := range n.retractions {
		if x := &n.retractions[i]; x.cancelled < x.copies {
			if _, taken := n.byKey[string(n.keyOf(Row{n.old, i}))]; !taken {
				n.byKey[string(n.scratch)], x.deletes = i, true
			}
		}
	}
	return err
}

// cancel returns how much of an insertion's weight only undoes a retraction.
func (n *netting) cancel(r Row, weight int64) int64 {
	if n.old == nil || weight < 0 {
		return 0
	}
	i, ok := n.byRow[string(n.identity(r))]
	if !ok {
		return 0
	}
	undone := min(weight, n.retractions[i].cancelled)
	n.retractions[i].cancelled -= undone
	return undone
}

// replace returns the retracted row that has r's key, if there is one.
func (n *netting) replace(r Row) Row {
	if n.old == nil {
		return Row{}
	}
	i, ok := n.byKey[string(n.keyOf(r))]
	if !ok {
		return Row{}
	}
	n.retractions[i].deletes = false
	return Row{n.old, i}
}

func (n *netting) identity(r Row) []byte { return n.encode(r, n.columns) }

// keyOf tells keys apart as a consumer does, by how they are written: 1.0 is not 1.00.
func (n *netting) keyOf(r Row) []byte { return n.encode(r, n.key) }

func (n *netting) encode(r Row, columns []int) []byte {
	n.scratch = n.scratch[:0]
	for _, c := range columns {
		switch v := r.Batch.Columns[c].Value(r.Index); {
		case v.Null:
			n.scratch = append(n.scratch, 0)
		default:
			n.scratch = binary.AppendVarint(append(n.scratch, 1), v.Word)
			n.scratch = append(binary.AppendUvarint(n.scratch, uint64(len(v.Bytes))), v.Bytes...)
		}
	}
	return n.scratch
}
