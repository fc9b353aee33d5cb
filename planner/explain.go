package planner

import "github.com/weirdb/weir/sql/parser"

// Explain returns the lines of EXPLAIN. A query with an EMIT clause is explained as a view.
func (p Planner) Explain(e *parser.Explain) ([]string, error) {
	switch s := e.Statement.(type) {
	case *parser.Write:
		w, err := p.Write(s)
		if err != nil {
			return nil, err
		}
		return w.Lines(plainLines), nil
	case *parser.CreateView:
		if !s.Materialized {
			return p.explainQuery(s.Query)
		}
		return p.explainView(s.Query, s.Columns, s.Options)
	case *parser.CreateTableAs:
		return p.explainQuery(s.Query)
	case *parser.CreateSink:
		return p.explainView(s.Query, nil, s.Options)
	default:
		return p.explainQuery(e.Statement.(*parser.Query))
	}
}

// Lines returns the lines of EXPLAIN for a statement and its steps. ofPlan gives those of one plan.
func (q *Query) Lines(ofPlan func(*Query) []string) []string {
	lines := under(q.heading, ofPlan(q))
	for _, step := range q.Steps {
		lines = append(lines, under("CTE "+step.Result.Name, step.Query.Lines(ofPlan))...)
	}
	return lines
}

func plainLines(q *Query) []string { return q.explain().Lines() }

// Tree is Lines as a tree, in which the steps are further inputs of the root.
func (q *Query) Tree(ofPlan func(*Query) Tree) Tree {
	root := ofPlan(q)
	if q.heading != "" {
		root = Tree{Title: q.heading, Inputs: []Tree{root}}
	}
	for _, step := range q.Steps {
		root.Inputs = append(root.Inputs, Tree{Title: "CTE " + step.Result.Name, Inputs: []Tree{step.Query.Tree(ofPlan)}})
	}
	return root
}

// PlainTree returns the operators of the query's own plan, with no figures.
func (q *Query) PlainTree() Tree { return q.explain() }

// under indents lines below a heading, unless that is empty.
func under(heading string, lines []string) []string {
	if heading == "" {
		return lines
	}
	indented := []string{heading}
	for _, line := range lines {
		indented = append(indented, "  "+line)
	}
	return indented
}

func (p Planner) explainQuery(query *parser.Query) ([]string, error) {
	if query.Emit != (parser.Emit{}) {
		return p.explainView(query, nil, nil)
	}
	q, err := p.Query(query)
	if err != nil {
		return nil, err
	}
	return q.Lines(plainLines), nil
}

func (p Planner) explainView(query *parser.Query, names []parser.Ident, list []parser.Option) ([]string, error) {
	options := map[string]string{}
	for _, o := range list {
		options[o.Name] = o.Value
	}
	v, err := p.View(query, names, options)
	if err != nil {
		return nil, err
	}
	if p.Remarks == nil {
		return v.explain(nil), nil
	}
	remarks, err := p.Remarks(v.Plan)
	return v.explain(remarks), err
}
