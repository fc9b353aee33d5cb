package delta

import "github.com/weirdb/weir/storage/internal/disk"

// A Source yields distinct items in order.
type Source interface {
	// Next returns the next item, or nil at the end. The caller may change the
	// item's weight, and its bytes are valid until the following call.
	Next() (*Item, error)
}

// Sum returns the sources' items with their weights added up, less those that come to zero.
func Sum(sources []Source) Source {
	switch len(sources) {
	case 0:
		return &runSource{}
	case 1:
		return sources[0]
	}
	half := len(sources) / 2
	return &pair{a: Sum(sources[:half]), b: Sum(sources[half:])}
}

type pair struct {
	a, b         Source
	headA, headB *Item
	// order compares the heads; the lesser, or both, were consumed last.
	order int
}

func (p *pair) Next() (*Item, error) {
	for {
		var err error
		if p.order <= 0 {
			if p.headA, err = p.a.Next(); err != nil {
				return nil, err
			}
		}
		if p.order >= 0 {
			if p.headB, err = p.b.Next(); err != nil {
				return nil, err
			}
		}
		switch {
		case p.headA == nil:
			p.order = 1
		case p.headB == nil:
			p.order = -1
		default:
			p.order = p.headA.compare(p.headB)
		}
		if p.order > 0 {
			return p.headB, nil
		}
		if p.order == 0 {
			p.headA.Weight += p.headB.Weight
		}
		if p.headA.Weight != 0 {
			return p.headA, nil
		}
	}
}

// Stored returns the items in [lo, hi) of a cursor over the Unique or the Weighted space.
func Stored(c *disk.Cursor, space disk.Space, lo, hi []byte) Source {
	if space == disk.Unique {
		return &uniqueSource{cursor: c, lo: lo, hi: hi}
	}
	return &weightedSource{cursor: c, lo: lo, hi: hi}
}
