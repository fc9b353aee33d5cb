package joinorder

import (
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
)

// Sizes is what a catalog may know besides its objects.
type Sizes interface {
	// Rows returns the number of rows that a stored relation has now.
	Rows(*catalog.Object) int64
}

// storedRows returns the sizes of the relations that q reads, or nil if it is better planned by its shape.
//
// That is so if all are small, since they may have yet to be filled. It is also so for a
// view that has event time, since the order of its joins decides what a watermark frees.
func storedRows(q *logical.Query, maintained bool, sizes Sizes) map[catalog.ID]float64 {
	if sizes == nil {
		return nil
	}
	rows, large, timed := map[catalog.ID]float64{}, false, false
	q.Walk(func(n logical.Node) {
		scan, ok := n.(*logical.Scan)
		if !ok {
			return
		}
		timed = timed || scan.Object.Watermark != nil
		if !scan.Object.Stored() || scan.Changes {
			return
		}
		count := float64(sizes.Rows(scan.Object))
		large = large || count > tableRows
		if count > 0 || !maintained {
			rows[scan.Object.ID] = count
		}
	})
	if !large || maintained && timed {
		return nil
	}
	return rows
}

// sizedValues is distinctValues where sizes are known. A join on a unique key is taken to follow a
// foreign key. Nothing is known of any other, so it is assumed to have few values, and is put off.
func sizedValues(leaves []*leaf, equated logical.Set) float64 {
	keyed, smallest := 0.0, math.Inf(1)
	for _, l := range leaves {
		smallest = min(smallest, l.base)
		if l.keys.CoveredBy(equated) {
			keyed = max(keyed, l.base)
		}
	}
	switch {
	case keyed > 0:
		return keyed
	case len(leaves) == 0:
		return 1
	default:
		return math.Sqrt(smallest)
	}
}

// noteSizes records in a join the estimates of its inputs, if they rest on sizes.
func (o *orderer) noteSizes(j *logical.Join) {
	if o.stored != nil {
		j.LeftRows, j.RightRows = o.estimate(j.Left), o.estimate(j.Right)
	}
}

// sinksSemiJoin reports whether n is an ad-hoc semi join above inner joins, which may be cheaper among their leaves.
func (o *orderer) sinksSemiJoin(n logical.Node) bool {
	j, ok := n.(*logical.Join)
	return ok && o.stored != nil && !o.maintained && j.Kind == logical.Semi && isInnerJoin(j.Left) &&
		!slices.ContainsFunc(j.On, scalar.CanFail) && !slices.ContainsFunc(j.On, scalar.IsVolatile)
}

// sinkSemiJoin moves a semi join, whose left input has been ordered from r, onto the one
// leaf that it reads, if that has fewer rows than the input. It reports whether it did.
func (o *orderer) sinkSemiJoin(j *logical.Join, r *region) bool {
	reads := logical.Reads(j.On...)
	for i, leaf := range r.leaves {
		if o.estimate(leaf) < o.estimate(j.Left) && reads.Within(logical.Provides(leaf).Union(logical.Provides(j.Right))) {
			sunk := *j
			sunk.Left = leaf
			o.noteSizes(&sunk)
			r.leaves[i] = &sunk
			return true
		}
	}
	return false
}
