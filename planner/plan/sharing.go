package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// Shape returns a text that is the same for joins which can be computed together. Those join the
// same tables in the same way, but may differ in their conditions and in the columns that they give.
func (op *DeltaJoin) Shape() string { return jsonText([]any{op.Tables, op.Paths}) }

// A Sharing says how one join's rows follow from those of a shared one.
type Sharing struct {
	// Condition, unless nil, must be true of them. It and Output name the shared join's output columns.
	Condition *expr.Expr
	Output    []int
}

// Share returns a plan whose one join has the rows of several of one shape, and how to get each one's from those.
//
// It keeps the conditions that all have. A join with conditions has at most one row
// for each row of one of its tables, so dropping the others cannot make it explode.
func Share(joins []*DeltaJoin) (*Plan, []*Sharing) {
	shared := &DeltaJoin{Tables: joins[0].Tables, Paths: joins[0].Paths, Equal: joins[0].Equal}
	conditions := make([][]*expr.Expr, len(joins))
	for i, op := range joins {
		for _, c := range op.Columns {
			if shared.Position(c.TableColumn) < 0 {
				shared.Columns = append(shared.Columns, c)
			}
		}
		for _, c := range op.Conditions {
			conditions[i] = append(conditions[i], Renumber(c, func(column int) int { return shared.Position(op.Columns[column].TableColumn) }))
		}
	}
	shared.Conditions = slices.DeleteFunc(slices.Clone(conditions[0]), func(c *expr.Expr) bool {
		return slices.ContainsFunc(conditions, func(own []*expr.Expr) bool { return !hasCondition(own, c) })
	})
	var sharings []*Sharing
	for i, op := range joins {
		s := &Sharing{}
		for _, c := range Pick(op.Columns, op.Output) {
			s.Output = append(s.Output, shared.output(shared.Position(c.TableColumn)))
		}
		if rest := slices.DeleteFunc(conditions[i], func(c *expr.Expr) bool { return hasCondition(shared.Conditions, c) }); len(rest) > 0 {
			s.Condition = Renumber(expr.And(rest...), shared.output)
		}
		sharings = append(sharings, s)
	}
	var b Builder
	return b.reachable(b.add(shared)), sharings
}

func hasCondition(all []*expr.Expr, c *expr.Expr) bool {
	return slices.ContainsFunc(all, func(other *expr.Expr) bool { return expr.Equal(other, c) })
}

// output returns where one of Columns is in the output, and adds it to that if need be.
func (op *DeltaJoin) output(column int) int {
	if !slices.Contains(op.Output, column) {
		op.Output = append(op.Output, column)
	}
	return slices.Index(op.Output, column)
}
