package planner

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/planner/internal/flinksql"
	"github.com/weirdb/weir/planner/internal/optimize"
	"github.com/weirdb/weir/sql/parser"
)

type (
	// A FlinkInput says how Flink reaches a source: its Options, Decoding and Fields.
	FlinkInput = flinksql.Input
	// A FlinkField describes a field of an Avro schema: its Name, Type and Unit.
	FlinkField = flinksql.Field
)

// FlinkFailurePrefix begins the messages with which a script stops its own job.
const FlinkFailurePrefix = flinksql.FailurePrefix

// FlinkReportField names the field of a changelog in which a job tells of a message that it has left out.
const FlinkReportField = flinksql.ReportField

// FlinkLiteral returns s as a string literal of Flink SQL.
func FlinkLiteral(s string) string { return flinksql.Quote(s) }

// FlinkTables supplies the connectors of a script's tables.
type FlinkTables interface {
	// Input describes a relation that the query reads, or refuses it.
	Input(*catalog.Object) (FlinkInput, error)
	// Output gives the options of the changelog. It is called after Input.
	Output() map[string]string
}

// A FlinkView is a materialized view's query in Flink SQL.
type FlinkView struct {
	// Statements declares the tables, and ends with the INSERT.
	Statements []string
	// Changelog is as in catalog.Connector, and the rest as in catalog.Object.
	Changelog  []catalog.Column
	Columns    []catalog.Column
	Key        []int
	AppendOnly bool
	Depends    []catalog.ID
	Binding    []byte
}

// FlinkView translates the query of a materialized view, and refuses what Flink
// would answer otherwise. Of the options it reads allowed_lateness and on_error.
// allow is shown the relations that the query names, before tables is.
func (p Planner) FlinkView(q *parser.Query, names []parser.Ident, options map[string]string, tables FlinkTables, allow func([]catalog.ID) error) (*FlinkView, error) {
	bound, columns, err := p.define(bind.Maintained, q, names)
	if err == nil {
		err = allow(bound.Depends)
	}
	if err != nil {
		return nil, err
	}
	noLateness, err := forbidsLateness(options)
	if err != nil {
		return nil, err
	}
	// Lowering leaves the optimized query as it is, and refuses what no view may do.
	local, err := optimize.Plan(bound.Logical, optimize.Options{
		Maintained: true, Translated: true, Catalog: p.Catalog, Env: p.Env.Unstyled(), NoLateness: noLateness,
	})
	if err != nil {
		return nil, err
	}
	script, err := flinksql.Translate(bound.Logical, flinksql.Options{
		Input: tables.Input, Output: tables.Output, Zone: p.Env.Zone, Skip: options["on_error"] == "skip", NoLateness: noLateness,
	})
	if err != nil {
		return nil, err
	}
	binding, err := encodeBinding(bound)
	if err != nil {
		return nil, err
	}
	v := &FlinkView{script.Statements, script.Changelog, columns, local.Key, script.AppendOnly, bound.Depends, binding}
	if len(v.Key) == 0 && !v.AppendOnly {
		// A retraction looks its row up.
		for i := range columns {
			v.Key = append(v.Key, i)
		}
	}
	return v, nil
}
