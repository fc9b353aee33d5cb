package plan

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Expand joins each row to the rows that set-returning functions give for it.
// Its columns are the input's, each call's, then a bigint if Ordinality. The
// calls run in step, and the shorter ones are padded with NULLs.
type Expand struct {
	Calls      []SetCall `json:"calls"`
	Ordinality bool      `json:"ordinality,omitempty"`
	// Outer keeps a row for which the calls give nothing. All its added columns are NULL.
	Outer bool `json:"outer,omitempty"`
}

// A SetCall applies a set-returning function.
type SetCall struct {
	// Func is a signature's stable name in the function table.
	Func  string       `json:"func"`
	Args  []*expr.Expr `json:"args,omitempty"`
	Types []sql.Type   `json:"types"`
}

func init() { register[Expand]() }

// Name implements Operator.
func (*Expand) Name() string { return "expand" }

func (op *Expand) describe(_ *describer, in []names) NodeText {
	var calls []string
	columns := slices.Clone(in[0])
	for _, c := range op.Calls {
		text := callText(c.Func, clause("", in[0].formatAll(c.Args)...))
		calls = append(calls, text)
		for i := range c.Types {
			columns = append(columns, shorten(text)+when(len(c.Types) > 1, fmt.Sprintf(".%d", i+1)))
		}
	}
	if op.Ordinality {
		columns = append(columns, "ordinality")
	}
	return NodeText{Title: "Expand" + when(op.Outer, " outer") + clause(" ", calls...), Columns: columns}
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

func (*Expand) appendOnly(in []*Node) bool { return in[0].AppendOnly }
func (*Expand) keyWidth([]int) int         { return noKey }

func (*Expand) times(_ *Builder, in []*Node) []Time  { return passed(in[0].Times) }
func (*Expand) closesBy(*Node, []*Node) []TimeSource { return nil }

func (*Expand) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (*Expand) storage(*Node, []*Node) []Storage        { return nil }
func (*Expand) recitable(*Node, []*Node) bool           { return false }
func (*Expand) endless(_ Relations, in []string) string { return in[0] }

func (*Expand) repeatability() repeatability      { return repeatable }
func (*Expand) traits(*Node) traits               { return traits{rowwise: true} }
func (*Expand) renumbered(func(int) int) Operator { return nil }
