package plan

import "slices"

func (op *Scan) appendOnly([]*Node) bool    { return op.AppendOnly }
func (*Values) appendOnly([]*Node) bool     { return true }
func (*Filter) appendOnly(in []*Node) bool  { return in[0].AppendOnly }
func (*Project) appendOnly(in []*Node) bool { return in[0].AppendOnly }
func (*Union) appendOnly(in []*Node) bool   { return allAppendOnly(in) }
func (op *Join) appendOnly(in []*Node) bool {
	return (op.Kind == InnerJoin || op.Kind == SemiJoin) && allAppendOnly(in)
}
func (*SetOp) appendOnly([]*Node) bool       { return false }
func (*Expand) appendOnly(in []*Node) bool   { return in[0].AppendOnly }
func (*Recursive) appendOnly([]*Node) bool   { return false }
func (*Argument) appendOnly([]*Node) bool    { return false }
func (*Sort) appendOnly(in []*Node) bool     { return in[0].AppendOnly }
func (*TopN) appendOnly([]*Node) bool        { return false }
func (*Over) appendOnly([]*Node) bool        { return false }
func (*Window) appendOnly(in []*Node) bool   { return in[0].AppendOnly }
func (*Session) appendOnly([]*Node) bool     { return false }
func (*AsOf) appendOnly([]*Node) bool        { return false }
func (*Lookup) appendOnly([]*Node) bool      { return true }
func (*Punctual) appendOnly(in []*Node) bool { return in[0].AppendOnly }
func (*Throttle) appendOnly(in []*Node) bool { return in[0].AppendOnly }
func (*Changes) appendOnly([]*Node) bool     { return true }

func (op *Aggregate) appendOnly(in []*Node) bool {
	if op.OnClose {
		return punctual(in[0])
	}
	return len(op.Calls) == 0 && op.Sessions == nil && in[0].AppendOnly && Exact(op.types(in)...)
}

func (*Hold) appendOnly(in []*Node) bool { return punctual(in[0]) }

// punctual reports whether no change of n comes for a row that has closed.
func punctual(n *Node) bool {
	return !slices.ContainsFunc(n.Times, func(t Time) bool { return t.Lateness > 0 })
}

func allAppendOnly(in []*Node) bool {
	return !slices.ContainsFunc(in, func(n *Node) bool { return !n.AppendOnly })
}

func (op *NowFilter) appendOnly(in []*Node) bool {
	return in[0].AppendOnly && op.Until == nil && (op.Comparison == nil || op.Comparison.Lasting)
}
