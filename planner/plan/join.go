package plan

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A JoinKind says what a Join outputs.
type JoinKind string

// The kinds of join. Unless noted, their columns are the left's, then the right's.
const (
	InnerJoin JoinKind = "inner"
	LeftJoin  JoinKind = "left"
	FullJoin  JoinKind = "full"
	SemiJoin  JoinKind = "semi" // the left rows that have a match; left columns only
	AntiJoin  JoinKind = "anti" // the left rows that have none; left columns only
	// MarkJoin gives each left row and a boolean, never NULL, that says whether
	// it has a match.
	MarkJoin JoinKind = "mark"
	// SingleJoin is a left join in which a left row with two matches fails with 21000.
	SingleJoin JoinKind = "single"
)

// JoinKeys pairs columns of two inputs that must be equal. Paired columns have
// the same key encoding: one type but for its modifier, or two integer types.
type JoinKeys struct {
	LeftKey  []int `json:"leftKey,omitempty"`
	RightKey []int `json:"rightKey,omitempty"`
	// NullsEqual says per pair that NULL matches NULL. Nil says so of none.
	NullsEqual []bool `json:"nullsEqual,omitempty"`
}

// Join combines a left and a right input. With no keys it pairs all rows. An
// ad-hoc query stores the right input and streams the left past it.
type Join struct {
	Kind JoinKind `json:"kind"`
	JoinKeys
	// Condition, if any, must also be true of a match. It reads the left
	// columns, then the right ones. Comparisons of time columns in it bound the state.
	Condition *expr.Expr `json:"condition,omitempty"`
	// Sieve, which only an inner join may have, leaves out the matches for which it neither
	// is true nor fails. It is a condition that an operator above evaluates again.
	Sieve *expr.Expr `json:"sieve,omitempty"`

	// TimeKey, which the Builder sets, is the position of a key pair that has a
	// frontier. Each side's state is freed as the other's frontier passes it.
	TimeKey *int `json:"timeKey,omitempty"`
	// Expiry, which the Builder sets, says per side when else a row is freed.
	Expiry [2]*Expiry `json:"expiry,omitzero"`
	// Threshold, which the Builder may set, gives a view a cheaper way to the same rows.
	Threshold *Threshold `json:"threshold,omitempty"`
	// Search, which the Builder may set, finds the pairs that are worth testing. A view with a Threshold does not use it.
	Search *Search `json:"search,omitempty"`
}

// An Expiry says that a row can match nothing more once the frontier of the
// other input's column Against is above the row's Column plus Shift.
type Expiry struct {
	Column  int   `json:"column"`
	Against int   `json:"against"`
	Shift   int64 `json:"shift,omitempty"`
}

func init() { register[Join]() }

// Name implements Operator.
func (*Join) Name() string { return "join" }

func (op *Join) describe(_ *describer, in []names) NodeText {
	both := in[0].with(in[1]...)
	pairing := op.describeKeys(in) + when(len(op.LeftKey) == 0, " of all pairs")
	title := capital(string(op.Kind)) + " join" + pairing + clause(" where ", both.format(op.Condition))
	if op.Sieve != nil {
		title += ", keeping " + both.format(op.Sieve) + ", or it fails"
	}
	title += when(op.Threshold == nil, op.Search.describe(in))
	switch op.Kind {
	case SemiJoin, AntiJoin:
		return NodeText{Title: title, Columns: in[0]}
	case MarkJoin:
		return NodeText{Title: title, Columns: in[0].with(in[0].apart(names{"matched"})...)}
	default:
		return NodeText{Title: title, Columns: both}
	}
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

func (op *Join) appendOnly(in []*Node) bool {
	return (op.Kind == InnerJoin || op.Kind == SemiJoin) && allAppendOnly(in)
}

// A single join gives the value of a scalar subquery, which counts as one row.
func (op *Join) keyWidth(in []int) int {
	if op.Kind == SingleJoin {
		return 0
	}
	return max(in[0], in[1])
}

func (op *Join) times(_ *Builder, in []*Node) []Time { return joinTimes(op, in) }

func (op *Join) closesBy(_ *Node, in []*Node) []TimeSource {
	var columns []TimeSource
	if op.TimeKey != nil {
		columns = slices.Concat(frontierOf(in, 0, op.LeftKey[*op.TimeKey]), frontierOf(in, 1, op.RightKey[*op.TimeKey]))
	}
	for side, expiry := range op.Expiry {
		if expiry != nil {
			columns = append(columns, frontierOf(in, 1-side, expiry.Against)...)
		}
	}
	return columns
}

func (op *Join) padded(p *Plan, n *Node, columns []int) bool {
	inputs := p.InputsOf(n)
	width := len(inputs[0].Types)
	var sides [2][]int
	for _, column := range columns {
		side := min(column/width, 1)
		sides[side] = append(sides[side], column-side*width)
	}
	left, right := p.padded(inputs[0], sides[0]), p.padded(inputs[1], sides[1])
	switch op.Kind {
	case InnerJoin:
		return left && right
	case FullJoin:
		return left || right
	default:
		return left
	}
}

func (op *Join) storage(*Node, []*Node) []Storage {
	return []Storage{op.sideStorage(0, "left"), op.sideStorage(1, "right")}
}

func (op *Join) recitable(*Node, []*Node) bool        { return !op.Timed() && op.Threshold == nil }
func (*Join) endless(_ Relations, in []string) string { return cmp.Or(in...) }

func (*Join) repeatability() repeatability      { return repeatable }
func (*Join) traits(*Node) traits               { return traits{} }
func (*Join) renumbered(func(int) int) Operator { return nil }

func (k JoinKeys) describeKeys(in []names) string {
	var pairs []string
	for i := range k.LeftKey {
		equals := " = "
		if k.NullsEqual != nil && k.NullsEqual[i] {
			equals = " is not distinct from "
		}
		pairs = append(pairs, in[0][k.LeftKey[i]]+equals+in[1][k.RightKey[i]])
	}
	return clause(" on ", pairs...)
}

func (op *Join) sideStorage(side int, name string) Storage {
	s := Storage{Input: &side, What: name + " rows", Bound: when(op.TimeKey != nil || op.Expiry[side] != nil, byWatermark)}
	if op.countsOnly(side) {
		s.What = "a count per right key"
	}
	if op.Threshold != nil {
		s.What += when(side == op.Threshold.Side, ", sorted by the compared value")
	} else if side == 1 && op.Search != nil {
		s.Revisits = "the rows that the search finds"
	} else if side == 1 && (op.Condition != nil || op.Sieve != nil) {
		s.Revisits = "the other side" + when(len(op.LeftKey) > 0, "'s rows of the key")
	}
	return s
}

// countsOnly reports whether the join needs no more of an input than the number of its rows of each key.
func (op *Join) countsOnly(side int) bool {
	return side == 1 && op.Condition == nil && (op.Kind == SemiJoin || op.Kind == AntiJoin || op.Kind == MarkJoin)
}

// Timed reports whether a watermark frees any of the join's state.
func (op *Join) Timed() bool { return op.TimeKey != nil || op.Expiry != [2]*Expiry{} }

// Drops returns the columns of an input in which a NULL makes a row count for nothing.
func (op *Join) Drops(side int) (columns []int) {
	if op.Kind == FullJoin || side == 0 && op.Kind != InnerJoin && op.Kind != SemiJoin {
		return nil
	}
	for i, column := range [2][]int{op.LeftKey, op.RightKey}[side] {
		if op.NullsEqual == nil || !op.NullsEqual[i] {
			columns = append(columns, column)
		}
	}
	return columns
}

// Stores reports whether a view's join keeps for good each row of an input, but those with a NULL in a dropped column.
func (op *Join) Stores(side int) (stores bool, dropped []int) {
	return !op.Timed() && op.Threshold == nil && op.Kind != SingleJoin && !op.countsOnly(side), op.Drops(side)
}
