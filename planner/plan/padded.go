package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// An outer join pads a row with NULLs, also in time columns. A row cannot close by a time that it lacks.

// Padding says which of a view's time columns an outer join may have padded.
type Padding struct {
	Columns []int `json:"columns,omitempty"`
	// All says that one row may be padded in every time column.
	All bool `json:"all,omitempty"`
}

// Padding returns that of the plan's result.
func (p *Plan) Padding() (padding Padding) {
	root := p.Root()
	for _, t := range root.Times {
		if p.padded(root, []int{t.Column}) {
			padding.Columns = append(padding.Columns, t.Column)
		}
	}
	padding.All = padding.Columns != nil && p.padded(root, timeColumns(root))
	return padding
}

func timeColumns(n *Node) (columns []int) {
	for _, t := range n.Times {
		columns = append(columns, t.Column)
	}
	return columns
}

// padded reports whether a row of a node may be padded in all of the given time columns.
func (p *Plan) padded(n *Node, columns []int) bool {
	return len(columns) == 0 || n.Op.padded(p, n, columns)
}

// paddedInInput reports the same of the columns of one input from which the given ones follow.
func (p *Plan) paddedInInput(n *Node, input int, columns []int) bool {
	var from []int
	for _, column := range columns {
		for _, s := range n.Time(column).From {
			if s.Input == input {
				from = append(from, s.Column)
			}
		}
	}
	return p.padded(p.Nodes[n.Inputs[input]], from)
}

func containsAll(set, some []int) bool {
	return !slices.ContainsFunc(some, func(column int) bool { return !slices.Contains(set, column) })
}

// cutsWindows reports whether a node puts rows in windows, and so drops those that have no time.
func (n *Node) cutsWindows() bool { return n.Op.traits(n).cutsWindows }

// withFallbacks returns the columns for a Hold of a node: the given ones, and if a row may be padded in those, its other times.
func (p *Plan) withFallbacks(n *Node, columns ...int) []int {
	for _, t := range n.Times {
		if !slices.Contains(columns, t.Column) && p.padded(n, columns) {
			columns = append(columns, t.Column)
		}
	}
	return columns
}

var errPaddedRowsNeverClose = sql.Errorf(sql.FeatureNotSupported, "EMIT ON WINDOW CLOSE would never emit the rows that an outer join has padded, since they have no time").
	WithHint("Select the time column of the join's preserved side too, or leave those rows out with IS NOT NULL.")

// checkPadding refuses a plan that would hold padded rows for ever, unless it has no use for them.
func (p *Plan) checkPadding() error {
	if slices.ContainsFunc(p.Nodes, (*Node).cutsWindows) {
		return nil
	}
	for id, n := range p.Nodes {
		hold, ok := n.Op.(*Hold)
		if !ok {
			continue
		}
		filters := func(above *Node) bool {
			filter, ok := above.Op.(*Filter)
			return ok && above.Inputs[0] == NodeID(id) && containsAll(expr.Columns(filter.Condition), hold.Columns)
		}
		if in := p.Nodes[n.Inputs[0]]; !in.AppendOnly && p.padded(in, hold.Columns) && !slices.ContainsFunc(p.Nodes, filters) {
			return errPaddedRowsNeverClose
		}
	}
	return nil
}
