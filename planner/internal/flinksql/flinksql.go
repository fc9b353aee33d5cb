// Package flinksql translates an optimized logical plan into Flink SQL.
//
// It writes only what gives Weir's answer, and refuses the rest by name. Each
// node becomes one entry of a WITH clause, in which column n is named cn.
//
// Read it in this order:
//
//	flinksql.go   the script, and the changelog that it writes
//	value.go      how types and constants are held
//	relation.go   filters, projections, top-N and set operations
//	join.go, aggregate.go, window.go
//	source.go     a scan; table.go declares its topic
//	reading.go    a message's fields and faults; json.go and debezium.go find them, in stages.go's layers
//	snapshot.go   what only several of Debezium's events show: a new snapshot, and in messagekey.go a row known by another key
//	field.go      a field's value; instant.go reads times
//	late.go       the rows that come too late; report.go tells Weir of all that is left out
//	scalar.go     expressions; number.go, text.go, regexp.go and time.go hold the functions
//	scale.go      the digits that a numeric shows
package flinksql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// An Input says how Flink reaches a source's messages.
type Input struct {
	// Options are those of Flink's connector and format.
	Options map[string]string
	// Decoding holds the source's own options of decoding.
	Decoding map[string]string
	// Fields, for Avro, describes the schema's fields by the name of their column.
	Fields map[string]Field
	// KeyIsRecord, for Avro, says that the messages' keys are records that have the primary key.
	KeyIsRecord bool
	// PlaceholderSpellings holds the strings that Debezium sends for an unchanged value, and PlaceholderNumbers their bytes in decimal.
	PlaceholderSpellings, PlaceholderNumbers []string
	// ClockSlack is how far, in milliseconds, Weir lets the times of two events contradict their positions.
	ClockSlack int64
	// MaxFutureSkew, in microseconds, and AdvanceWhenIdle are the source's options of event time.
	MaxFutureSkew   int64
	AdvanceWhenIdle bool
}

// A Field is a field of an Avro schema.
type Field struct {
	Name string
	// Type is Flink's, or empty if Flink cannot read the field.
	Type string
	// Unit is that of a number which counts time from 1970.
	Unit time.Duration
	// Renamed says that the field has aliases, by which Flink would not find it in older messages.
	Renamed bool
}

// Options says what a translation reads and writes.
type Options struct {
	// Input describes a source or table, or refuses it.
	Input func(*catalog.Object) (Input, error)
	// Output gives the options of the table that takes the changelog. It is called after Input.
	Output func() map[string]string
	// Zone is the view's time zone.
	Zone *time.Location
	// Skip leaves out the messages that cannot be decoded.
	Skip bool
	// NoLateness takes every input's allowed lateness to be zero.
	NoLateness bool
}

// A Script is a translated query.
type Script struct {
	// Statements declares the tables, and ends with the INSERT.
	Statements []string
	// Changelog lays out a change. The query's columns come first, and the last
	// column says whether the change counts. Those that are not computed are the
	// message's fields, in which dates and times count microseconds.
	Changelog []catalog.Column
	// AppendOnly says that no change is a retraction.
	AppendOnly bool
}

type translator struct {
	Options
	query *logical.Query
	// used holds every column that something reads.
	used logical.Set
	// timed says that sources declare their watermarks.
	timed bool
	// windowed says that the query has windows, and sessions that some are sessions.
	windowed, sessions bool
	// correlated says that the script has an EXISTS, beside which Flink cannot plan an UNNEST.
	correlated bool
	// tables holds the query's inputs, and extraTables the second readings of their topics.
	tables, extraTables []*table
	// reports and lateReports hold queries of one column, which is a report.
	reports, lateReports []string
	shared               map[*logical.Shared]*relation
	with                 []string
	size                 int
}

// maxScript bounds a script's bytes. Some translations repeat an operand, so nesting multiplies them.
const maxScript = 1 << 20

// Translate returns the script that computes q.
func Translate(q *logical.Query, o Options) (_ *Script, err error) {
	defer sql.Catch(&err)
	t := &translator{Options: o, query: q, used: logical.SetOf(q.Output...), timed: q.Emit.OnWindowClose, shared: map[*logical.Shared]*relation{}}
	for _, s := range logical.Shareds(q.Root) {
		t.used.Add(s.Cols...)
	}
	q.Walk(func(n logical.Node) {
		maps.Copy(t.used, logical.Used(n))
		if j, ok := n.(*logical.Join); ok {
			t.timed, t.correlated = t.timed || isIntervalJoin(j), t.correlated || !j.Kind.YieldsRight()
		}
		if w, ok := n.(*logical.TimeWindow); ok {
			t.windowed, t.sessions = true, t.sessions || w.Kind == logical.Session
		}
		// This comes first, or the refusal might name what the optimizer has added for the function.
		if u, ok := n.(*logical.Unnest); ok {
			panic(refusal("the set-returning function %s", scalar.BaseName(u.Calls[0].Func)))
		}
	})
	if q.Emit.Every > 0 {
		panic(refusal("EMIT EVERY").WithHint("Changes come once in each checkpoint_interval."))
	}
	checkDivisors(q)
	result := t.relation(q.Root)
	switch {
	case len(t.tables) == 0 || len(q.Output) == 0:
		panic(refusal("a query that reads no source or has no columns"))
	case q.Emit.OnWindowClose && !result.closed:
		panic(refusal("EMIT ON WINDOW CLOSE of rows that do not come from an aggregate or top-N of each window"))
	}
	return t.script(result), nil
}

// refusal names something that has no translation.
func refusal(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.FeatureNotSupported, "%s is not supported with engine = 'flink'", fmt.Sprintf(format, args...)).
		WithHint("Leave it to a local view on top of this one.")
}

func checkSize(size int) {
	if size > maxScript {
		panic(sql.Errorf(sql.StatementTooComplex, "the query's Flink SQL would be longer than %d bytes", maxScript))
	}
}

func (t *translator) script(r *relation) *Script {
	s := &Script{AppendOnly: r.appendOnly, Changelog: make([]catalog.Column, len(t.query.Output))}
	var declared, selected []string
	var types []flinkType
	places := map[int]int{}
	send := func(place, id int) {
		v, name := onWire(r.value(id)), fmt.Sprintf("f%d", place)
		s.Changelog[place], places[id] = catalog.Column{Name: name, Type: t.query.Columns.Get(id).Type}, place
		declared, selected = append(declared, quoteName(name)+" "+v.String()), append(selected, v.sql+" AS "+quoteName(name))
		types = append(types, v.flinkType)
	}
	// finish makes an expression read the changelog's fields, and adds those that it lacks.
	finish := func(e *expr.Expr) *expr.Expr {
		return logical.Substitute(e, func(id int) *expr.Expr {
			if _, sent := places[id]; !sent {
				s.Changelog = append(s.Changelog, catalog.Column{})
				send(len(s.Changelog)-1, id)
			}
			return expr.Column(places[id], s.Changelog[places[id]].Type)
		})
	}
	for i, c := range t.query.Output {
		if r.deferred[c.ID] == nil {
			send(i, c.ID)
		}
	}
	keep := finish(expr.And(r.keep...))
	for i, c := range t.query.Output {
		if e := r.deferred[c.ID]; e != nil {
			guarded := &expr.Expr{Op: expr.OpCase, Type: c.Type, Args: []*expr.Expr{keep, finish(e), expr.Null(c.Type)}}
			s.Changelog[i] = catalog.Column{Name: c.Name, Type: c.Type, Computed: guarded}
		}
	}
	query := fmt.Sprintf("SELECT %s FROM %s", list(selected), r.name)
	if len(t.reports)+len(t.lateReports) > 0 {
		query, declared = t.withReports(s, query, types), append(declared, quoteName(ReportField)+" STRING")
		types = append(types, textType)
	}
	s.Changelog = append(s.Changelog, catalog.Column{Name: "condition", Type: keep.Type, Computed: expr.IsTrue(keep)})

	output := t.Output()
	if !r.appendOnly {
		// One writer commits each checkpoint as one transaction, which Weir applies whole.
		output["sink.parallelism"], query = "1", narrowed(query, types)
	}
	for _, source := range slices.Concat(t.tables, t.extraTables) {
		s.Statements = append(s.Statements, createTable(source.name, source.declarations(), source.input.Options))
	}
	s.Statements = append(s.Statements, createTable("changelog", declared, output),
		fmt.Sprintf("INSERT INTO %s\nWITH\n%s\n%s", quoteName("changelog"), strings.Join(t.with, ",\n"), query))
	return s
}

// narrowed gathers a query's rows in one subtask: a union runs as wide as its first input, which here has no rows.
// Nothing is chained across a union, so the operators keep their ids, and find their state, at every parallelism.
func narrowed(query string, types []flinkType) string {
	return fmt.Sprintf("SELECT %s FROM (VALUES (1)) WHERE RAND() > 2\nUNION ALL %s", nullsOf(types), query)
}

func nullsOf(types []flinkType) string {
	nulls := make([]string, len(types))
	for i, t := range types {
		nulls[i] = null(t).sql
	}
	return list(nulls)
}

// onWire returns v in a form that Flink's JSON writes without loss.
func onWire(v value) value {
	switch v.kind {
	case sql.Numeric:
		return numericText(v)
	case sql.Float4, sql.Float8:
		return v.cast(textType)
	case sql.Date:
		return midnight(v)
	default:
		return v
	}
}

func createTable(name string, columns []string, options map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, Quote(key)+" = "+Quote(options[key]))
	}
	return fmt.Sprintf("CREATE TEMPORARY TABLE %s (\n  %s\n) WITH (\n  %s\n)", quoteName(name), strings.Join(columns, ",\n  "), strings.Join(pairs, ",\n  "))
}

func list(items []string) string { return strings.Join(items, ", ") }
