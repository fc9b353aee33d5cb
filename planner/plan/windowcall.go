package plan

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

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
	// Column, in place of Offset, holds an offset that is the same for all the rows of a partition, and has been checked.
	Column *int `json:"column,omitempty"`
}

// varies reports whether partitions may have different offsets.
func (f Frame) varies() bool { return f.Start.Column != nil || f.End.Column != nil }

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
	// A synopsis is too large to keep with every row.
	if s := aggregate.Lookup(c.Func); s != nil && (s.Class == aggregate.Collected || s.Synopsis) {
		return false
	}
	return c.Frame.Start.Kind == UnboundedPreceding && c.Frame.End.Kind != UnboundedFollowing && c.Frame.Exclude == "" && !c.Frame.varies()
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
		return c.Running() || c.Frame.Start.Kind != UnboundedPreceding && c.Frame.End.Kind != UnboundedFollowing && !c.Frame.varies()
	}
}

// describe prints a frame, unless it is the default one.
func (f Frame) describe(in names) string {
	if f.Mode == Range && f.Start.Kind == UnboundedPreceding && f.End.Kind == CurrentRow && f.Exclude == "" {
		return ""
	}
	bound := func(b FrameBound) string {
		if b.Column != nil {
			return clause(" ", in.pick([]int{*b.Column})...) + " " + string(b.Kind)
		}
		return clause(" ", in.format(b.Offset)) + " " + string(b.Kind)
	}
	return " " + string(f.Mode) + " between" + bound(f.Start) + " and" + bound(f.End) + clause(" exclude ", string(f.Exclude))
}
