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
		lines := []string{string(s.Action[:1]) + strings.ToLower(string(s.Action[1:])) + " on " + w.Table.Name}
		for _, line := range w.explain() {
			lines = append(lines, "  "+line)
		}
		return lines, nil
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
	return q.explain(), nil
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
