package plan

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// A SortKey orders rows by one column.
type SortKey struct {
	Column     int  `json:"column"`
	Desc       bool `json:"desc,omitempty"`
	NullsFirst bool `json:"nullsFirst,omitempty"`
}

// Sort is ORDER BY, OFFSET and LIMIT in an ad-hoc query; each may be absent.
// Filter, Project, Expand and Sort keep the order of their input.
type Sort struct {
	OrderBy []SortKey `json:"orderBy,omitempty"`
	// Offset and Limit are bigints that read no column. NULL means none.
	Offset   *expr.Expr `json:"offset,omitempty"`
	Limit    *expr.Expr `json:"limit,omitempty"`
	WithTies bool       `json:"withTies,omitempty"`
}

// A Ranking numbers the rows of a partition from one.
type Ranking string

// The rankings, named after their window functions.
const (
	RowNumber Ranking = "row_number"
	Rank      Ranking = "rank"
	DenseRank Ranking = "dense_rank"
)

// NoLimit is the Limit of a TopN that has only an Offset.
const NoLimit = -1

// TopN keeps the rows of each partition that are numbered above Offset and up
// to Offset+Limit. Rows that tie are numbered in the order of their bytes.
// It serves LIMIT in a view, DISTINCT ON, deduplication and row_number() <= N.
type TopN struct {
	Partition []int     `json:"partition,omitempty"`
	OrderBy   []SortKey `json:"orderBy,omitempty"`
	// Ranking is Rank for WITH TIES, where Offset still counts rows.
	Ranking Ranking `json:"ranking"`
	Offset  int64   `json:"offset,omitempty"`
	Limit   int64   `json:"limit"`
	// Numbered adds each row's number as a last column, a bigint.
	Numbered bool `json:"numbered,omitempty"`
	// TimeKey, which the Builder sets, is as in Timing.
	TimeKey *int `json:"timeKey,omitempty"`
	// Unique, which WithUniqueKey sets, names the Partition columns. A partition fails with 23505 while it has a second row.
	Unique string `json:"unique,omitempty"`
}

// WithUniqueKey returns a plan that gives one of p's rows for each key, and counts a failure for each key that has more.
// The new node follows no frontier, so it makes no row late that p would have given.
func (p *Plan) WithUniqueKey(key []int, names string) *Plan {
	first := &Node{
		Op:     &TopN{Partition: key, Ranking: RowNumber, Limit: 1, Unique: names},
		Inputs: []NodeID{NodeID(len(p.Nodes) - 1)}, Types: p.Root().Types, Layout: StateVersion,
	}
	return &Plan{Version: p.Version, Nodes: append(slices.Clip(p.Nodes), first)}
}

// Over adds one column per window function to each row.
type Over struct {
	Partition []int        `json:"partition,omitempty"`
	OrderBy   []SortKey    `json:"orderBy,omitempty"`
	Calls     []WindowCall `json:"calls"`
	// TimeKey, which the Builder sets, is as in Timing.
	TimeKey *int `json:"timeKey,omitempty"`
}

// A WindowCall applies a window function to input columns.
type WindowCall struct {
	// Func is row_number, rank, dense_rank, percent_rank, cume_dist, ntile, lag,
	// lead, first_value, last_value, nth_value, or a signature's stable name in
	// package aggregate.
	Func string   `json:"func"`
	Args []int    `json:"args,omitempty"`
	Type sql.Type `json:"type"`
	// Offset is the distance of a lag or lead when that is a constant. It lets
	// a change revisit only its neighbours.
	Offset *int64 `json:"offset,omitempty"`
	// Filter, if any, is a boolean column that must be true of an aggregated row.
	Filter *int  `json:"filter,omitempty"`
	Frame  Frame `json:"frame"`
}

// A FrameMode is the unit of a frame's offsets.
type FrameMode string

// The frame modes.
const (
	Rows   FrameMode = "rows"
	Range  FrameMode = "range"
	Groups FrameMode = "groups"
)

// An Exclusion removes rows around the current one from a frame.
type Exclusion string

// The exclusions. The empty one removes nothing.
const (
	ExcludeCurrentRow Exclusion = "current row"
	ExcludeGroup      Exclusion = "group"
	ExcludeTies       Exclusion = "ties"
)

// A Frame is the rows that a window function sees.
type Frame struct {
	Mode    FrameMode  `json:"mode"`
	Start   FrameBound `json:"start"`
	End     FrameBound `json:"end"`
	Exclude Exclusion  `json:"exclude,omitempty"`
}

// A BoundKind places one end of a frame.
type BoundKind string

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = "unbounded preceding"
	Preceding          BoundKind = "preceding"
	CurrentRow         BoundKind = "current row"
	Following          BoundKind = "following"
	UnboundedFollowing BoundKind = "unbounded following"
)

// A FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind `json:"kind"`
	// Offset goes with Preceding and Following, and reads no column. It is a
	// bigint, but in Range mode has a type that can be added to the one sort column.
	Offset *expr.Expr `json:"offset,omitempty"`
}

// LooksAhead reports whether the call's value for a row may depend on rows
// that sort after it and its peers.
func (c *WindowCall) LooksAhead() bool {
	switch c.Func {
	case "row_number", "rank", "dense_rank":
		return false
	case "percent_rank", "cume_dist", "ntile":
		return true
	case "lag":
		return c.Offset == nil || *c.Offset < 0
	case "lead":
		return c.Offset == nil || *c.Offset > 0
	default:
		return c.Frame.End.Kind == Following || c.Frame.End.Kind == UnboundedFollowing
	}
}

// Running reports whether the call's value for a row can be carried on from
// that of an earlier row, though it depends on all the rows before.
func (c *WindowCall) Running() bool {
	switch c.Func {
	case "row_number", "rank", "dense_rank":
		return true
	case "percent_rank", "cume_dist", "ntile", "lag", "lead", "nth_value":
		return false
	}
	if s := aggregate.Lookup(c.Func); s != nil && s.Class == aggregate.Collected {
		return false
	}
	return c.Frame.Start.Kind == UnboundedPreceding && c.Frame.End.Kind != UnboundedFollowing && c.Frame.Exclude == ""
}

// Local reports whether the call reads only rows within some distance of each
// row, apart from what it carries on.
func (c *WindowCall) Local() bool {
	switch c.Func {
	case "row_number", "rank", "dense_rank":
		return true
	case "percent_rank", "cume_dist", "ntile":
		return false
	case "lag", "lead":
		return c.Offset != nil
	default:
		return c.Running() || c.Frame.Start.Kind != UnboundedPreceding && c.Frame.End.Kind != UnboundedFollowing
	}
}

// Local reports whether every call is. If not, a change revisits its whole partition.
func (op *Over) Local() bool {
	return !slices.ContainsFunc(op.Calls, func(c WindowCall) bool { return !c.Local() })
}

// OrderTime returns the first sort column if it is an event time in ascending order.
func OrderTime(in *Node, order []SortKey) *Time {
	if len(order) == 0 || order[0].Desc || order[0].NullsFirst {
		return nil
	}
	return in.Time(order[0].Column)
}
