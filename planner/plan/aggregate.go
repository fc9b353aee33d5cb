package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
)

// Aggregate outputs one row per group: the Group columns, then one per call.
// With no calls it is DISTINCT. With no Group it always has one row.
type Aggregate struct {
	Group []int           `json:"group,omitempty"`
	Calls []AggregateCall `json:"calls,omitempty"`
	Timing
	// Windows or Sessions, which the Builder sets, makes the aggregate cut its
	// input into windows itself. Group may then name their start and end, as the
	// two columns after the input's.
	Windows  *Window  `json:"windows,omitempty"`
	Sessions *Session `json:"sessions,omitempty"`
}

// An AggregateCall applies an aggregate function to input columns.
type AggregateCall struct {
	// Func is a signature's stable name in package aggregate.
	Func string `json:"func"`
	// Args lists an ordered-set function's direct arguments, then the sorted one.
	Args     []int    `json:"args,omitempty"`
	Type     sql.Type `json:"type"`
	Distinct bool     `json:"distinct,omitempty"`
	// Filter, if any, is a boolean column that must be true of a row.
	Filter  *int      `json:"filter,omitempty"`
	OrderBy []SortKey `json:"orderBy,omitempty"`
}

func init() { register[Aggregate]() }

// Name implements Operator.
func (*Aggregate) Name() string { return "aggregate" }

func (op *Aggregate) describe(d *describer, in []names) NodeText {
	cut := NodeText{Columns: in[0]}
	if cutter := op.cutter(); cutter != nil {
		cut = cutter.describe(d, in)
	}
	input := names(cut.Columns)
	groups := input.pick(op.Group)
	timing := clause(" over ", cut.Title) + when(op.OnClose, " on window close")
	if len(op.Calls) == 0 {
		return NodeText{Title: "Distinct" + clause(" ", groups...) + timing, Columns: groups}
	}
	var calls []string
	for _, c := range op.Calls {
		args := when(c.Distinct, "distinct ") + clause("", input.pick(c.Args)...) + input.order(c.OrderBy)
		calls = append(calls, callText(c.Func, args)+input.filter(c.Filter))
	}
	title := "Aggregate" + clause(" ", calls...) + clause(" group by ", groups...) + timing
	return NodeText{Title: title, Columns: groups.with(shortened(calls)...)}
}

func (op *Aggregate) types(in []*Node) []sql.Type {
	types := in[0].Types
	if cutter := op.cutter(); cutter != nil {
		types = cutter.types(in)
	}
	types = Pick(types, op.Group)
	for _, call := range op.Calls {
		types = append(types, call.Type)
	}
	return types
}

func (op *Aggregate) appendOnly(in []*Node) bool {
	if op.OnClose {
		return punctual(in[0])
	}
	return len(op.Calls) == 0 && op.Sessions == nil && in[0].AppendOnly && Exact(op.types(in)...)
}

func (op *Aggregate) keyWidth([]int) int { return len(op.Group) }

func (op *Aggregate) times(b *Builder, in []*Node) []Time {
	candidates := passed(in[0].Times)
	if op.Windows != nil {
		candidates = op.Windows.times(b, in)
	} else if op.Sessions != nil {
		candidates = op.Sessions.endTime(in[0])
	}
	op.TimeKey = timeKey(candidates, op.Group)
	op.OnClose = b.OnClose && op.TimeKey != nil
	if op.OnClose {
		candidates = closedWith(candidates, op.Group[*op.TimeKey])
	}
	var times []Time
	for i, column := range op.Group {
		for _, t := range among(candidates, []int{column}) {
			times = append(times, t.at(i))
		}
	}
	return times
}

func (op *Aggregate) closesBy(n *Node, in []*Node) []TimeSource {
	var columns []TimeSource
	if op.TimeKey != nil {
		columns = append(columns, TimeSource{Input: ownOutput, Column: *op.TimeKey})
	}
	if op.Sessions != nil {
		columns = append(columns, op.Sessions.closesBy(n, in)...)
	}
	if op.Windows != nil && op.OnClose && op.Group[*op.TimeKey] == len(in[0].Types) {
		// The groups close by window_start, but their panes close before it does.
		columns = append(columns, frontierOf(in, 0, op.Windows.Time)...)
	}
	return columns
}

func (op *Aggregate) padded(p *Plan, n *Node, columns []int) bool {
	return op.cutter() == nil && p.paddedInInput(n, 0, columns)
}

func (op *Aggregate) storage(_ *Node, in []*Node) []Storage {
	bound := when(op.TimeKey != nil || op.Sessions != nil && in[0].Time(op.Sessions.Time) != nil, byWatermark)
	all := []Storage{{What: "one row per group", Bound: bound}}
	if len(op.Group) == 0 {
		all[0] = Storage{What: "one row", Bound: "having no GROUP BY"}
	}
	if op.Sessions != nil && !in[0].AppendOnly {
		all = append(all, Storage{What: "the sums of each instant", Revisits: "the smaller part of a session that splits"})
	}
	for _, c := range op.Calls {
		s := Storage{Bound: bound}
		signature := aggregate.Lookup(c.Func)
		switch signature.Class {
		case aggregate.Collected:
			s.What, s.Revisits = "the arguments of "+signature.Name, when(!signature.IsPercentile(), "the group")
		case aggregate.Accumulated:
			s.What = when(c.Distinct, "the distinct arguments of "+signature.Name)
		default:
			s.What = when(!in[0].AppendOnly, "the arguments of "+signature.Name+", sorted")
		}
		if s.What != "" && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

func (op *Aggregate) recitable(n *Node, _ []*Node) bool {
	return op.TimeKey == nil && op.Sessions == nil && groupsRecoverable(n.Types[:len(op.Group)])
}

func (op *Aggregate) endless(_ Relations, in []string) string {
	return when(len(op.Group) > 0, in[0])
}

func (*Aggregate) repeatability() repeatability { return repeatable }

func (op *Aggregate) traits(*Node) traits {
	return traits{cutsWindows: op.cutter() != nil, waitsForClose: op.OnClose}
}

func (*Aggregate) renumbered(func(int) int) Operator { return nil }

// cutter returns the operator by which the aggregate cuts its own windows, or nil if it cuts none.
func (op *Aggregate) cutter() Operator {
	switch {
	case op.Windows != nil:
		return op.Windows
	case op.Sessions != nil:
		return op.Sessions
	default:
		return nil
	}
}
