package planner

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// Explain returns the lines of EXPLAIN. A query with an EMIT clause is explained as a view.
func (p Planner) Explain(e *parser.Explain) ([]string, error) {
	for _, o := range e.Options {
		if err := checkExplainOption(o); err != nil {
			return nil, err
		}
	}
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

func plainLines(q *Query) []string { return q.explain() }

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

// checkExplainOption accepts only the options that ask for what EXPLAIN prints anyway.
func checkExplainOption(o parser.Option) error {
	switch o.Name {
	case "verbose", "costs":
		return nil
	case "format":
		if o.Value == "text" {
			return nil
		}
		return sql.Unsupported("EXPLAIN in any format but text").At(o.Pos)
	case "analyze", "buffers", "timing", "summary", "settings", "wal", "memory", "serialize", "generic_plan", "flink":
		if isOff(o) {
			return nil
		}
		return sql.Unsupported("EXPLAIN %s", strings.ToUpper(o.Name)).At(o.Pos)
	default:
		return sql.Errorf(sql.SyntaxError, `unrecognized EXPLAIN option "%s"`, o.Name).At(o.Pos)
	}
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
