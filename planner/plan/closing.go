package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// Under EMIT ON WINDOW CLOSE a result may retract nothing, and a group must wait for a frontier to close it.
// Being append-only is not enough: a DISTINCT that nothing closes would give each group with its first row.

var (
	errNoWatermark = sql.Errorf(sql.FeatureNotSupported, "EMIT ON WINDOW CLOSE needs an input with a watermark").
			WithHint("Declare WATERMARK FOR on the time column of the source or APPEND ONLY table, or leave out EMIT ON WINDOW CLOSE.")
	errNeverCloses = sql.Errorf(sql.FeatureNotSupported, "EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes").
			WithHint("Group or partition by window_start, window_end or date_trunc of the watermark's column, order OVER by that " +
			"column with no frame that reaches the partition's end, and bound the time of an outer join on both sides.")
	errJoinLosesWatermark = errNeverCloses.WithHint("A join's rows have a watermark only if both sides have one, and it compares their times. " +
		"Join any other relation FOR SYSTEM_TIME AS OF PROCTIME().")
	errJoinLosesWindows = errNeverCloses.WithHint("These windows cannot close after the join. Cut them from its rows, " +
		"as in TUMBLE((SELECT ... FROM a JOIN b ON ...), at, INTERVAL '1 minute').")
	errSessionsNeverClose = errNeverCloses.WithHint("Sessions that start together may end apart. " +
		"Group or partition by window_end, or by window_start and all the partition columns of SESSION.")
)

// A waiting says whether a node's rows have waited for a frontier.
type waiting struct {
	// waited says that all of them have.
	waited bool
	// openGroups says that some which have not are the groups of an aggregate.
	openGroups bool
}

// waiting returns that of the plan's result. The row of a join has waited if either of its parts has.
func (p *Plan) waiting() waiting {
	all := make([]waiting, len(p.Nodes))
	for id, n := range p.Nodes {
		inputs := Pick(all, n.Inputs)
		_, isUnion := n.Op.(*Union)
		_, isAggregate := n.Op.(*Aggregate)
		waited := slices.ContainsFunc(inputs, func(in waiting) bool { return in.waited })
		if isUnion {
			waited = !slices.ContainsFunc(inputs, func(in waiting) bool { return !in.waited })
		}
		if waited || n.Op.traits(n).waitsForClose {
			all[id].waited = true
		} else {
			all[id].openGroups = isAggregate || slices.ContainsFunc(inputs, func(in waiting) bool { return in.openGroups })
		}
	}
	return all[len(all)-1]
}

func (n *Node) hasTimes() bool { return len(n.Times) > 0 }

// checkCloses refuses a plan whose rows do not close, with the likeliest cause.
func (p *Plan) checkCloses() error {
	some := func(test func(*Node) bool) bool { return slices.ContainsFunc(p.Nodes, test) }
	switch {
	case some((*Node).hasTimes) && p.Root().settled && !p.waiting().openGroups:
		return p.checkPadding()
	case !some((*Node).hasTimes) && !some((*Node).scansWatermark):
		return errNoWatermark
	case some(p.losesWindows):
		return errJoinLosesWindows
	case some(func(n *Node) bool { return p.joinLoses(n, (*Node).hasTimes) }):
		return errJoinLosesWatermark
	case some((*Node).mayLeaveSessionsOpen):
		return errSessionsNeverClose
	default:
		return errNeverCloses
	}
}

// scansWatermark reports whether n reads a relation that has a watermark, though perhaps not its time.
func (n *Node) scansWatermark() bool {
	scan, ok := n.Op.(*Scan)
	return ok && len(scan.TimeColumns) > 0
}

// hasWindowBounds reports whether a bound of some windows or sessions has a frontier in n.
func (n *Node) hasWindowBounds() bool {
	return slices.ContainsFunc(n.Times, func(t Time) bool { return t.family != nil || t.end })
}

// joinLoses reports whether n is a join that lacks a property which one of its inputs has.
func (p *Plan) joinLoses(n *Node, has func(*Node) bool) bool {
	switch n.Op.(type) {
	case *Join, *AsOf, *VersionJoin:
		return slices.ContainsFunc(p.InputsOf(n), has) && !has(n)
	default:
		return false
	}
}

// losesWindows reports whether n is a join that ends the frontiers of windows' bounds, though both of its sides have a watermark.
func (p *Plan) losesWindows(n *Node) bool {
	return p.joinLoses(n, (*Node).hasWindowBounds) && !slices.ContainsFunc(p.InputsOf(n), func(in *Node) bool { return !in.hasTimes() })
}

// mayLeaveSessionsOpen reports whether n cuts sessions, and is not an aggregate that closes them itself.
func (n *Node) mayLeaveSessionsOpen() bool {
	switch op := n.Op.(type) {
	case *Session:
		return true
	case *Aggregate:
		return op.Sessions != nil && !op.OnClose
	default:
		return false
	}
}
