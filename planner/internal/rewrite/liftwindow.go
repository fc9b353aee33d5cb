package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// A join in time gives a frontier only to the times that it compares, and not to the bounds of windows that were cut from them.
// But a row's windows follow from its time alone. So TUMBLE(a) JOIN b has the rows of TUMBLE(a JOIN b), whose bounds do have one.

// liftWindows moves above a join the windows of each side that it does not pad, unless it reads their bounds.
func liftWindows(j *logical.Join) logical.Node {
	var sides []*logical.Node
	switch {
	case j.Time == logical.Lookup, j.Kind == logical.Full:
		// The first keeps all the frontiers of its left side, and the second pads both.
	case j.Time == logical.Current && j.Kind == logical.Inner:
		sides = j.Inputs()
	default:
		sides = j.Inputs()[:1]
	}
	var n logical.Node = j
	for _, side := range sides {
		l := takeWindows(*side)
		if l == nil || !l.passes(j) {
			continue
		}
		*side = l.below
		for _, step := range l.above {
			*step.Inputs()[0], n = n, step
		}
	}
	return n
}

// A lifting is a join's input in two parts. It shares no node with the input but those beneath the windows.
type lifting struct {
	// below is the input without the windows.
	below logical.Node
	// above lists, lowest first, the node that cuts the windows and those that read their bounds. They have no inputs yet.
	above []logical.Node
	// lifted has the columns that those define.
	lifted logical.Set
	// filters says that they drop some rows which below has.
	filters bool
}

// takeWindows parts a tree that has windows beneath its topmost Maps, Filters and lookups. It returns nil if it cannot.
func takeWindows(n logical.Node) *lifting {
	switch n := n.(type) {
	case *logical.TimeWindow:
		if n.Kind == logical.Session {
			return nil
		}
		return &lifting{
			below: logical.Where(n.Input, scalar.Call("isfinite", n.Time.Ref())), above: []logical.Node{new(*n)},
			lifted: logical.SetOf(n.Start, n.End), filters: n.Slide > n.Size,
		}
	case *logical.Map:
		return takeWindows(n.Input).withDefs(n.Defs)
	case *logical.Filter:
		return takeWindows(n.Input).withFilter(n)
	case *logical.Join:
		if n.Time == logical.Lookup {
			return takeWindows(n.Left).withLookup(n)
		}
	}
	return nil
}

// passes reports whether the windows can move above a node: it reads no bound, and cannot fail on a row that they would have dropped.
func (l *lifting) passes(n logical.Node) bool {
	return !logical.Used(n).Meets(l.lifted) && !(l.filters && slices.ContainsFunc(logical.Exprs(n), scalar.CanFail))
}

// The three methods below add the next node of the input to one part or both. They return nil if they cannot, and if l is nil.

func (l *lifting) withDefs(defs []logical.Def) *lifting {
	if l == nil {
		return nil
	}
	for _, d := range defs {
		step := &logical.Map{Defs: []logical.Def{d}}
		if l.passes(step) {
			step.Input, l.below = l.below, step
		} else {
			l.above = append(l.above, step)
			l.lifted.Add(d.Col)
		}
	}
	return l
}

func (l *lifting) withFilter(f *logical.Filter) *lifting {
	if l == nil {
		return nil
	}
	for _, c := range f.Conds {
		step := &logical.Filter{Conds: []*expr.Expr{c}, Lenient: f.Lenient}
		if l.passes(step) {
			step.Input, l.below = l.below, step
		} else {
			l.above, l.filters = append(l.above, step), true
		}
	}
	return l
}

func (l *lifting) withLookup(j *logical.Join) *lifting {
	if l == nil || !l.passes(j) {
		return nil
	}
	step := *j
	step.Left, l.below = l.below, &step
	return l
}
