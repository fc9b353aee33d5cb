package join

import (
	"math/bits"

	"github.com/weirdb/weir/incremental/internal/flow"
)

// longScanShare divides the rows of a full batch to give the number of a key's rows that is worth an index.
const longScanShare = 16

// probe takes as candidates the stored rows of a key that may match a row of the batch.
// If it keeps reading many rows in vain, it has them moved to the index.
func (p *pairer) probe(row int, key []byte, stored *rowStore, out *flow.Output) error {
	p.offered = 0
	scanned, err := p.probeBag(row, key, stored, out)
	if err != nil || stored.index == nil {
		return err
	}
	move := scanned.hasMarker && scanned.rows > 0
	if scanned.hasMarker {
		err = p.probeIndex(row, key, stored, out)
	} else if scanned.rows > p.limit/longScanShare {
		err = p.flush(out)
		move = 2*p.matches[row] < scanned.weight && stored.noteVainScan(key)
	}
	if err != nil || !move {
		return err
	}
	return stored.moveToIndex(key)
}

// probeInPlace is probe that moves no rows.
func (p *pairer) probeInPlace(row int, key []byte, stored *rowStore, out *flow.Output) error {
	scanned, err := p.probeBag(row, key, stored, out)
	if err != nil || !scanned.hasMarker {
		return err
	}
	return p.probeIndex(row, key, stored, out)
}

// A bagScan says what probeBag has read.
type bagScan struct {
	rows      int
	weight    int64
	hasMarker bool
}

// probeBag takes as candidates the rows of a key that are not in the index.
func (p *pairer) probeBag(row int, key []byte, stored *rowStore, out *flow.Output) (bagScan, error) {
	var scanned bagScan
	c := stored.bag.Rows(key)
	for !p.decided(row) && c.Next() {
		if isMarker(c.Row()) {
			scanned.hasMarker = true
			continue
		}
		scanned.rows++
		scanned.weight += c.Weight()
		if err := p.offer(row, c.Row(), stored.offset, c.Weight(), out); err != nil {
			return scanned, err
		}
	}
	return scanned, c.Err()
}

// probeIndex takes as candidates the rows of a key that the search finds in the index.
func (p *pairer) probeIndex(row int, key []byte, stored *rowStore, out *flow.Output) error {
	sought, err := p.placers[p.side].at(row)
	if err != nil {
		return err
	}
	return stored.index.search(key, sought, func(candidate []byte, weight int64) (bool, error) {
		err := p.offer(row, candidate, stored.offset, weight, out)
		return !p.decided(row), err
	})
}

// firstTest is the number of a row's candidates at which they are first tested, if that may decide the row.
const firstTest = 16

// offer takes a candidate for the row that is being probed. If it may end the probe, it tests the candidates each time that they have doubled.
func (p *pairer) offer(row int, stored []byte, offset int, weight int64, out *flow.Output) error {
	if err := p.add(row, stored, offset, weight, out); err != nil || !p.testsEarly {
		return err
	}
	p.offered++
	if p.offered < firstTest || bits.OnesCount(p.offered) > 1 {
		return nil
	}
	return p.flush(out)
}

// decided reports whether a row's matches so far settle all that is output for it, so that the others need not be found.
func (p *pairer) decided(row int) bool {
	return p.decisive != noVerdict && p.decisive.holds(p.matches[row])
}
