package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

func (l *lowerer) match(n *logical.Match, need logical.Set) stream {
	if l.step != nil {
		l.refuse(sql.Unsupported("MATCH_RECOGNIZE over the rows of a recursive query in its own recursive term"))
	}
	in := l.input(n, need)
	op := &plan.Match{Partition: in.positions(n.Partition), OrderBy: in.sortKeys(n.Order), Rule: n.Rule}
	classified := stream{cols: append(slices.Clone(in.cols), n.Classifier.ID)}
	for _, d := range n.Definitions {
		tested := stream{cols: slices.Clone(in.cols)}
		for _, t := range d.Terms {
			tested.cols = append(tested.cols, t.Col.ID)
		}
		op.Definitions = append(op.Definitions, plan.MatchDefinition{Condition: tested.bind(d.Condition), Terms: classified.matchTerms(d.Terms)})
	}
	op.Terms = classified.matchTerms(n.Terms)
	return stream{l.add(op, in.id), slices.Concat(in.cols, idsOf(n.Yields()))}
}

func (s stream) matchTerms(terms []logical.MatchTerm) (lowered []plan.MatchTerm) {
	for _, t := range terms {
		term := plan.MatchTerm{Term: t.Term, Type: t.Col.Type}
		switch t.Reads {
		case pattern.Value:
			term.Column = s.position(t.Source.ID)
		case pattern.Aggregate:
			term.Call = &plan.MatchCall{Func: t.Func, Inputs: s.bindAll(t.Args), Args: len(t.Args), Distinct: t.Distinct, Filter: s.bind(t.Filter)}
			for _, key := range t.Order {
				term.Call.OrderBy = append(term.Call.OrderBy, plan.SortKey{Column: len(term.Call.Inputs), Desc: key.Desc, NullsFirst: key.NullsFirst})
				term.Call.Inputs = append(term.Call.Inputs, s.bind(key.Expr))
			}
		}
		lowered = append(lowered, term)
	}
	return lowered
}
