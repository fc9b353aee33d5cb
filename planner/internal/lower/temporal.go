package lower

import (
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

var windowKinds = map[logical.WindowKind]plan.WindowKind{logical.Tumble: plan.Tumble, logical.Hop: plan.Hop, logical.Cumulate: plan.Cumulate}

func (l *lowerer) timeWindow(n *logical.TimeWindow, need logical.Set) stream {
	in := l.input(n, need)
	time := in.position(n.Time.ID)
	if n.Kind == logical.Session {
		return l.extend(in, &plan.Session{Time: time, Gap: n.Size, Partition: in.positions(n.Partition)}, n)
	}
	op := &plan.Window{Kind: windowKinds[n.Kind], Time: time, Size: n.Size, Slide: n.Slide, Offset: n.Offset}
	if n.Kind == logical.Tumble {
		op.Slide = n.Size
	}
	if n.Zone != nil {
		op.Zone = &plan.Zone{Location: n.Zone}
	}
	return l.extend(in, op, n)
}

var errAsOfCondition = sql.Errorf(sql.FeatureNotSupported, "an ASOF join needs exactly one inequality between its sides").
	WithHint("Write equalities and one of <, <=, > or >=, as in ON r.currency = o.currency AND o.at >= r.at. Put other conditions in WHERE.")

func (l *lowerer) asOf(n *logical.Join, j *joining, need logical.Set) stream {
	need.Add(n.Log...)
	op := &plan.AsOf{JoinKeys: l.layOut(j, need), Outer: n.Kind == logical.Left}
	found := false
	for _, c := range j.residual {
		for cmp := range scalar.Comparisons(c) {
			if cmp.Op != "=" && cmp.Op != "<>" && j.left.computes(cmp.Left) && j.right.computes(cmp.Right) {
				left, right := alike(cmp.Left, cmp.Right)
				op.LeftTime, op.RightTime = j.left.place(left), j.right.place(right)
				op.Forward, op.Strict, found = cmp.Op[0] == '<', len(cmp.Op) == 1, true
			}
		}
	}
	left, right, both := l.inputs(j)
	if !found || len(j.residual) > 1 {
		l.refuse(errAsOfCondition)
		return stream{l.add(&plan.Join{Kind: plan.InnerJoin}, left.id, right.id), both.cols}
	}
	if n.Time == logical.AsOf {
		return stream{l.add(op, left.id, right.id), both.cols}
	}
	versions := &plan.VersionJoin{
		JoinKeys: op.JoinKeys, LeftTime: op.LeftTime, RightTime: op.RightTime, Outer: op.Outer,
		Ordinal: right.position(n.Log[0].ID), Diff: right.position(n.Log[1].ID),
	}
	return stream{l.add(versions, left.id, right.id), both.cols}
}
