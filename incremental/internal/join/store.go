package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/storage"
)

// A rowStore holds one side's rows by key.
//
// Rows start in a bag, which is the cheapest way to keep a few. If the join has a
// search, a key's rows move to an index once the other side has read many of them
// in vain, several times. The bag then has a marker until the index has no row of
// the key. New rows follow the marker to the index. An append-only bag is written
// without reading, so it takes them itself, and they move when they are next read.
type rowStore struct {
	bag        *storage.Bag
	appendOnly bool
	instance   *flow.Instance
	// offset is where the values of a stored row start.
	offset int

	// These are nil unless the join has a search.
	index  *index
	placer *placer
	moving *changelog.Batch
	// movingRows holds the encoded rows of moving, and movingEnds where each one ends.
	movingRows []byte
	movingEnds []int
	// vainScans counts those by the hash of the key. It is nil before the first.
	vainScans *[1024]uint8
}

// newRowStore opens a side's rows, in the two tables with the given numbers.
func (s *spec) newRowStore(in *flow.Instance, side, bagTable, indexTable int, appendOnly bool) (*rowStore, error) {
	r := &rowStore{bag: in.Bag(bagTable, appendOnly), appendOnly: appendOnly, instance: in}
	if s.Search == nil {
		return r, nil
	}
	r.index, r.moving = newIndex(in.Ordered(indexTable), s.Search, side), changelog.NewBatch(in.InputTypes(side), 0)
	var err error
	r.placer, err = newPlacer(&s.Search[side], in.Env)
	return r, err
}

// marker stands in the bag for a key's rows in the index. It is one NULL field, and no encoded row ends in one.
const marker = "\x00"

func isMarker(row []byte) bool { return string(row) == marker }

// add changes the weight of a row, which is at the given position in the placer's batch.
func (r *rowStore) add(key, row []byte, position int, weight int64) error {
	if r.index == nil || r.appendOnly {
		return r.bag.Add(key, row, weight)
	}
	indexed, err := r.isIndexed(key)
	if err != nil {
		return err
	}
	if !indexed {
		return r.bag.Add(key, row, weight)
	}
	at, err := r.placer.at(position)
	if err != nil {
		return err
	}
	if removed, err := r.index.add(key, at, row, weight); !removed || err != nil {
		return err
	}
	if remains, err := r.index.has(key); remains || err != nil {
		return err
	}
	return r.bag.Clear(key)
}

// isIndexed reports whether a key's rows are in the index. The bag is not append-only, so a marker is alone in it.
func (r *rowStore) isIndexed(key []byte) (bool, error) {
	c := r.bag.Rows(key)
	indexed := c.Next() && isMarker(c.Row())
	return indexed, c.Err()
}

// scansPerMove is about how many scans of a key's rows cost as much as moving them to the index.
const scansPerMove = 8

// noteVainScan counts a scan of a key's rows in which few matched, and reports whether it is time to move them.
// A key that is read once, as a window is when it closes, is not worth it. Keys that share a counter only move sooner.
func (r *rowStore) noteVainScan(key []byte) bool {
	if r.vainScans == nil {
		r.vainScans = new([1024]uint8)
	}
	count := &r.vainScans[changelog.Hash(key)>>32%uint64(len(r.vainScans))]
	*count = (*count + 1) % scansPerMove
	return *count == 0
}

// moveToIndex moves a key's rows out of the bag. It takes the placer from any batch that it was on.
func (r *rowStore) moveToIndex(key []byte) error {
	c := r.bag.Rows(key)
	for c.Next() {
		if isMarker(c.Row()) {
			continue
		}
		r.moving.AppendEncoded(c.Row()[r.offset:], c.Weight())
		r.movingRows = append(r.movingRows, c.Row()...)
		r.movingEnds = append(r.movingEnds, len(r.movingRows))
		if r.moving.Full(r.instance.BatchRows) {
			if err := r.indexMoving(key); err != nil {
				return err
			}
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	if err := r.indexMoving(key); err != nil {
		return err
	}
	if err := r.bag.Clear(key); err != nil {
		return err
	}
	return r.bag.Add(key, []byte(marker), 1)
}

// indexMoving adds the rows that moveToIndex has gathered to the index.
func (r *rowStore) indexMoving(key []byte) error {
	r.placer.start(r.moving)
	start := 0
	for position, end := range r.movingEnds {
		at, err := r.placer.at(position)
		if err != nil {
			return err
		}
		if _, err := r.index.add(key, at, r.movingRows[start:end], r.moving.Weights[position]); err != nil {
			return err
		}
		start = end
	}
	r.moving.Reset()
	r.movingRows, r.movingEnds = r.movingRows[:0], r.movingEnds[:0]
	return r.instance.Interrupted()
}

// each visits a key's rows.
func (r *rowStore) each(key []byte, visit func(row []byte, weight int64) error) error {
	c := r.bag.Rows(key)
	for c.Next() {
		if err := r.expand(key, c.Row(), c.Weight(), visit); err != nil {
			return err
		}
	}
	return c.Err()
}

// stored visits all rows of a store that has not changed since the last checkpoint.
func (r *rowStore) stored(visit func(key, row []byte, weight int64) error) error {
	return r.bag.Stored(func(key, row []byte, weight int64) error {
		return r.expand(key, row, weight, func(row []byte, weight int64) error { return visit(key, row, weight) })
	})
}

// expand visits a row of the bag, or the rows that it stands for.
func (r *rowStore) expand(key, row []byte, weight int64, visit func(row []byte, weight int64) error) error {
	if !isMarker(row) {
		return visit(row, weight)
	}
	return r.index.all(key, func(row []byte, weight int64) (bool, error) { return true, visit(row, weight) })
}

// clear removes a key's rows.
func (r *rowStore) clear(key []byte) error {
	if r.index != nil {
		c := r.index.under(key)
		if err := sorted.DeleteRest(r.instance, r.index.rows.Ordered, &c); err != nil {
			return err
		}
	}
	return r.bag.Clear(key)
}

// expire removes every key below bound, for good.
func (r *rowStore) expire(bound []byte) {
	r.bag.Expire(bound)
	if r.index != nil {
		r.index.rows.Expire(bound)
	}
}
