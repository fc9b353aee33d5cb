package plan

import (
	"bytes"
	"slices"
)

// SameButForLateness reports whether two plans differ only in how late the rows of their inputs may come.
// The state of one then serves the other, since a dataflow's frontiers never go back.
func SameButForLateness(a, b *Plan) bool {
	x, errX := a.withoutLateness().Encode()
	y, errY := b.withoutLateness().Encode()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// withoutLateness returns a copy in which only a scan has any, and only to say that its view allows less than its relation.
func (p *Plan) withoutLateness() *Plan {
	plain := new(*p)
	plain.Nodes = nil
	for _, original := range p.Nodes {
		n := new(*original)
		if scan, ok := n.Op.(*Scan); ok {
			strict := slices.ContainsFunc(n.Times, func(t Time) bool { return t.Lateness < scan.Lateness })
			scan = new(*scan)
			scan.Lateness = 0
			if strict {
				scan.Lateness = 1
			}
			n.Op = scan
		}
		n.Times = slices.Clone(n.Times)
		for i := range n.Times {
			n.Times[i].Lateness = 0
		}
		plain.Nodes = append(plain.Nodes, n)
	}
	return plain
}
