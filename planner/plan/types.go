package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

var bigint = sql.Int8.Type()

func (op *Scan) types([]*Node) []sql.Type       { return op.Types }
func (op *Values) types([]*Node) []sql.Type     { return op.Types }
func (*Filter) types(in []*Node) []sql.Type     { return in[0].Types }
func (*Union) types(in []*Node) []sql.Type      { return in[0].Types }
func (*SetOp) types(in []*Node) []sql.Type      { return in[0].Types }
func (*Recursive) types(in []*Node) []sql.Type  { return in[0].Types }
func (op *Argument) types([]*Node) []sql.Type   { return op.Types }
func (*Sort) types(in []*Node) []sql.Type       { return in[0].Types }
func (op *Window) types(in []*Node) []sql.Type  { return withBounds(in[0], op.Time) }
func (op *Session) types(in []*Node) []sql.Type { return withBounds(in[0], op.Time) }
func (*AsOf) types(in []*Node) []sql.Type       { return slices.Concat(in[0].Types, in[1].Types) }
func (*Lookup) types(in []*Node) []sql.Type     { return slices.Concat(in[0].Types, in[1].Types) }
func (*NowFilter) types(in []*Node) []sql.Type  { return in[0].Types }
func (*Hold) types(in []*Node) []sql.Type       { return in[0].Types }
func (*Punctual) types(in []*Node) []sql.Type   { return in[0].Types }
func (*Throttle) types(in []*Node) []sql.Type   { return in[0].Types }

func (op *Changes) types(in []*Node) []sql.Type {
	types := slices.Concat([]sql.Type{bigint, bigint}, in[0].Types)
	if op.Ordinal {
		types = append(types, bigint)
	}
	return types
}

func (op *Project) types([]*Node) []sql.Type {
	types := make([]sql.Type, len(op.Exprs))
	for i, e := range op.Exprs {
		types[i] = e.Type
	}
	return types
}

func (op *Join) types(in []*Node) []sql.Type {
	switch op.Kind {
	case SemiJoin, AntiJoin:
		return in[0].Types
	case MarkJoin:
		return extend(in[0].Types, sql.Bool.Type())
	default:
		return slices.Concat(in[0].Types, in[1].Types)
	}
}

func (op *Aggregate) types(in []*Node) []sql.Type {
	types := in[0].Types
	if op.Windows != nil {
		types = withBounds(in[0], op.Windows.Time)
	} else if op.Sessions != nil {
		types = withBounds(in[0], op.Sessions.Time)
	}
	types = Pick(types, op.Group)
	for _, call := range op.Calls {
		types = append(types, call.Type)
	}
	return types
}

func (op *Expand) types(in []*Node) []sql.Type {
	types := slices.Clone(in[0].Types)
	for _, call := range op.Calls {
		types = append(types, call.Types...)
	}
	if op.Ordinality {
		types = append(types, bigint)
	}
	return types
}

func (op *TopN) types(in []*Node) []sql.Type {
	if op.Numbered {
		return extend(in[0].Types, bigint)
	}
	return in[0].Types
}

func (op *Over) types(in []*Node) []sql.Type {
	types := slices.Clone(in[0].Types)
	for _, call := range op.Calls {
		types = append(types, call.Type)
	}
	return types
}

// withBounds returns n's types followed by those of window_start and window_end.
func withBounds(n *Node, time int) []sql.Type {
	bound := n.Types[time].Kind.Type()
	return extend(n.Types, bound, bound)
}

func extend(types []sql.Type, more ...sql.Type) []sql.Type { return slices.Concat(types, more) }

// Pick returns the elements of all at the given positions.
func Pick[T any, P ~int](all []T, positions []P) []T {
	picked := make([]T, len(positions))
	for i, p := range positions {
		picked[i] = all[p]
	}
	return picked
}

// Exact reports whether equal values of each of the types are also identical,
// unlike 0 and -0, or 1.0 and 1.00.
func Exact(types ...sql.Type) bool {
	return !slices.ContainsFunc(types, func(t sql.Type) bool {
		switch t.Kind {
		case sql.Float4, sql.Float8, sql.Interval, sql.JSONB, sql.Record:
			return true
		case sql.Numeric, sql.Character:
			return t.Mod == 0
		default:
			return false
		}
	})
}
