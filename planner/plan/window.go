package plan

import (
	"fmt"

	"github.com/weirdb/weir/sql"
)

// A WindowKind is a way to cut time into windows.
type WindowKind string

// The kinds of window.
const (
	Tumble   WindowKind = "tumble"
	Hop      WindowKind = "hop"
	Cumulate WindowKind = "cumulate"
)

// Window outputs each row once per window that holds its time, followed by
// window_start and window_end. A row whose time is NULL or infinite is in no window.
type Window struct {
	Kind WindowKind `json:"kind"`
	// Time is a timestamp or timestamptz column.
	Time int `json:"time"`
	// Size, Slide and Offset are in microseconds. Slide is a Cumulate's step,
	// and a Tumble's Size.
	Size   int64 `json:"size"`
	Slide  int64 `json:"slide"`
	Offset int64 `json:"offset,omitempty"`
	// Zone, unless nil, is the time zone on whose clocks those are measured. See Calendar.
	Zone *Zone `json:"zone,omitempty"`
}

func init() { register[Window]() }

// Name implements Operator.
func (*Window) Name() string { return "window" }

func (op *Window) describe(_ *describer, in []names) NodeText {
	title := fmt.Sprintf("%s on %s size %s", capital(string(op.Kind)), in[0][op.Time], duration(op.Size))
	title += when(op.Kind != Tumble, " every "+duration(op.Slide))
	title += when(op.Offset != 0, " offset "+duration(op.Offset))
	if op.Zone != nil {
		title += " in the time zone " + op.Zone.String()
	}
	return NodeText{Title: title, Columns: in[0].with("window_start", "window_end")}
}

func (op *Window) types(in []*Node) []sql.Type { return withBounds(in[0], op.Time) }
func (*Window) appendOnly(in []*Node) bool     { return in[0].AppendOnly }
func (*Window) keyWidth([]int) int             { return noKey }

// A row at or after the frontier is in no window that ends at or before it.
func (op *Window) times(_ *Builder, in []*Node) []Time {
	t := in[0].Time(op.Time)
	if t == nil {
		return passed(in[0].Times)
	}
	start := t.from(0, 1-op.Size).at(len(in[0].Types))
	start.family, start.end = op, false
	start.From[0].Grid, start.From[0].Phase = op.Slide, op.Offset
	if op.Kind == Cumulate {
		start.From[0].Grid = op.Size
	}
	end := t.from(0, 1).at(len(in[0].Types) + 1)
	end.family, end.end = op, true
	end.From[0].Grid, end.From[0].Phase = op.Pane(), op.Offset
	if op.Zone != nil {
		start.From[0] = TimeSource{Column: op.Time, StartOf: op}
		end.From[0] = TimeSource{Column: op.Time, EndOf: op}
	}
	return append(passed(in[0].Times), start, end)
}

func (*Window) closesBy(*Node, []*Node) []TimeSource { return nil }
func (*Window) padded(*Plan, *Node, []int) bool      { return false }

func (*Window) storage(*Node, []*Node) []Storage        { return nil }
func (*Window) recitable(*Node, []*Node) bool           { return false }
func (*Window) endless(_ Relations, in []string) string { return in[0] }

func (*Window) repeatability() repeatability { return repeatable }
func (*Window) traits(*Node) traits          { return traits{rowwise: true, cutsWindows: true} }

func (op *Window) renumbered(to func(int) int) Operator {
	moved := *op
	moved.Time = to(op.Time)
	return &moved
}

// Pane returns the longest span of which every window is a whole number.
func (op *Window) Pane() int64 {
	a, b := op.Size, op.Slide
	for b > 0 {
		a, b = b, a%b
	}
	return a
}

// equal reports whether two operators cut the same windows. It is false if either is nil.
func (op *Window) equal(other *Window) bool {
	if op == nil || other == nil {
		return false
	}
	sameGrid := op.Size == other.Size && op.Slide == other.Slide && op.Offset == other.Offset
	return op.Kind == other.Kind && sameGrid && (op.Zone == nil) == (other.Zone == nil)
}
