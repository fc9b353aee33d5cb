package incremental

import (
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// columnsRead returns, for each node, which of its columns matter to the nodes that read it.
// A node with no readers is the result or is tapped, so all of its columns do.
func columnsRead(nodes []*plan.Node, readers [][]plan.NodeID) [][]bool {
	read := make([][]bool, len(nodes))
	for id, n := range slices.Backward(nodes) {
		read[id] = slices.Repeat([]bool{len(readers[id]) == 0}, len(n.Types))
		for _, reader := range readers[id] {
			markRead(read[id], nodes[reader].Op, read[reader])
		}
	}
	return read
}

// markRead marks the columns of its input that an operator needs, given those of its output that are read.
func markRead(input []bool, op plan.Operator, output []bool) {
	var exprs []*expr.Expr
	passed := output
	switch op := op.(type) {
	case *plan.Project:
		exprs, passed = op.Exprs, nil
	case *plan.Filter:
		exprs = append(exprs, op.Condition)
	case *plan.Expand:
		for _, call := range op.Calls {
			exprs = append(exprs, call.Args...)
		}
	default:
		passed = slices.Repeat([]bool{true}, len(input))
	}
	for column := range min(len(input), len(passed)) {
		input[column] = input[column] || passed[column]
	}
	for _, column := range expr.Columns(exprs...) {
		input[column] = true
	}
}
