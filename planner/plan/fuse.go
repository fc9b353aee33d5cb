package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// fuse lets an aggregate over overlapping windows or over sessions cut them
// itself, so that it sums each row once and keeps no rows. It returns the
// aggregate's input, which is the given one if they cannot be fused.
func (b *Builder) fuse(op *Aggregate, input NodeID) NodeID {
	cutter, exprs := b.Node(input), columnsOf(b.Node(input))
	if project, ok := cutter.Op.(*Project); ok {
		cutter, exprs = b.Node(cutter.Inputs[0]), project.Exprs
	}
	if _, held := cutter.Op.(*Hold); held {
		cutter = b.Node(cutter.Inputs[0])
	}
	window, _ := cutter.Op.(*Window)
	session, _ := cutter.Op.(*Session)
	if session == nil && (window == nil || window.Kind == Tumble) {
		return input
	}
	rows := b.Node(cutter.Inputs[0])
	f := fusion{exprs: exprs, rows: columnsOf(rows)}
	if !f.allows(op, rows.AppendOnly) || session != nil && !f.groupsBySession(op, session) {
		return input
	}
	// Sessions that can lose rows are summed only where no watermark frees them.
	if session != nil && !rows.AppendOnly && rows.Time(session.Time) != nil {
		return input
	}
	// The bounds' places go to the time, so that the calls' columns stay where they are.
	below := slices.Clone(exprs)
	var time int
	if window != nil {
		time = window.Time
	} else {
		time = session.Time
	}
	for i := range below {
		if f.bound(i) >= 0 {
			below[i] = f.rows[time]
		}
	}
	f.regroup(op, window, session, slices.Index(below, f.rows[time]))
	return b.add(&Project{Exprs: below}, cutter.Inputs[0])
}

func columnsOf(n *Node) []*expr.Expr {
	columns := make([]*expr.Expr, len(n.Types))
	for i, t := range n.Types {
		columns[i] = expr.Column(i, t)
	}
	return columns
}

// A fusion relates an aggregate's input columns, exprs, to the rows that are cut into windows.
type fusion struct {
	exprs []*expr.Expr
	rows  []*expr.Expr
}

// bound returns 0 if an input column is window_start, 1 if it is window_end, and else a negative number.
func (f *fusion) bound(column int) int {
	if e := f.exprs[column]; e.Op == expr.OpColumn {
		return e.Index - len(f.rows)
	}
	return -1
}

// allows reports whether the bounds serve only to group by, and every call can add up partial sums.
func (f *fusion) allows(op *Aggregate, appendOnly bool) bool {
	isBound := func(column int) bool { return f.bound(column) >= 0 }
	for i, e := range f.exprs {
		if !isBound(i) && slices.ContainsFunc(expr.Columns(e), func(c int) bool { return c >= len(f.rows) }) {
			return false
		}
	}
	for _, c := range op.Calls {
		s := aggregate.Lookup(c.Func)
		if s == nil || c.Distinct || s.Class == aggregate.Collected || s.Class != aggregate.Accumulated && !appendOnly ||
			slices.ContainsFunc(c.Args, isBound) {
			return false
		}
	}
	return slices.ContainsFunc(op.Group, isBound)
}

// groupsBySession reports whether each group is one whole session.
func (f *fusion) groupsBySession(op *Aggregate, session *Session) bool {
	var grouped []int
	for _, column := range op.Group {
		e := f.exprs[column]
		if e.Op != expr.OpColumn || !Exact(e.Type) || f.bound(column) < 0 && !slices.Contains(session.Partition, e.Index) {
			return false
		}
		grouped = append(grouped, e.Index)
	}
	return !slices.ContainsFunc(session.Partition, func(c int) bool { return !slices.Contains(grouped, c) })
}

// regroup points the aggregate at the bounds that it is to make from the given time column.
func (f *fusion) regroup(op *Aggregate, window *Window, session *Session, time int) {
	var partition []int
	op.Group = slices.Clone(op.Group)
	for i, column := range op.Group {
		if bound := f.bound(column); bound >= 0 {
			op.Group[i] = len(f.exprs) + bound
		} else {
			partition = append(partition, column)
		}
	}
	if window != nil {
		op.Windows = new(*window)
		op.Windows.Time = time
	} else {
		op.Sessions = &Session{Time: time, Gap: session.Gap, Partition: partition, Grace: session.Grace}
	}
}
