package engine

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/subscribe"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

const (
	// The plan cache of a session holds this many texts of up to this size.
	cacheEntries   = 128
	cacheTextBytes = 8 << 10

	// maxNamed bounds a session's prepared statements, and its portals.
	maxNamed = 100_000
)

// A Statement is a prepared statement.
type Statement struct {
	// Params has the type of each parameter, as declared or inferred.
	Params []sql.Type
	// Columns is nil if the statement returns no rows.
	Columns []Column

	*parsed
	// described says that a client has been told Columns, which must then not change.
	described bool
	// fromSQL says that PREPARE made the statement.
	fromSQL bool
}

// A parsed is one statement of a text, with its latest plan. A session shares
// it among all the times that it is sent that text.
type parsed struct {
	// syntax is nil for an empty statement.
	syntax parser.Statement
	// source is the text that positions refer to.
	source string
	plan   *plan
}

// A plan is a planned query or write, and what it was planned for.
type plan struct {
	*planner.Query
	// write is nil for a query.
	write   *dml.Plan
	columns []Column
	// rows runs Plan.
	rows *incremental.Query

	version  uint64
	settings *settings.Values
	declared []sql.Type
}

// A planCache maps a text to its statements.
type planCache map[string][]*parsed

// parse returns the statements of text.
func (s *Session) parse(text string) ([]*parsed, error) {
	if cached, ok := s.cache[text]; ok {
		return cached, nil
	}
	if !utf8.ValidString(text) {
		return nil, sql.Errorf(sql.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	syntax, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	statements := make([]*parsed, len(syntax))
	for i, statement := range syntax {
		statements[i] = &parsed{syntax: statement, source: text}
	}
	if len(text) <= cacheTextBytes {
		if s.cache == nil || len(s.cache) == cacheEntries {
			s.cache = planCache{}
		}
		s.cache[text] = statements
	}
	return statements, nil
}

// Prepare parses and plans one statement, and keeps it under a name. The
// empty name may be used again. A parameter with an unknown or no type is inferred.
func (s *Session) Prepare(ctx context.Context, name, text string, types []sql.Type) (*Statement, error) {
	s.CloseStatement("")
	st := &Statement{Params: types, parsed: &parsed{}}
	err := s.guard(ctx, text, func(context.Context) error {
		statements, err := s.parse(text)
		switch {
		case err != nil:
			return err
		case len(statements) > 1:
			return sql.Errorf(sql.SyntaxError, "cannot insert multiple commands into a prepared statement")
		case len(statements) == 1:
			st.parsed = statements[0]
		}
		return s.keep(name, st)
	})
	return st, err
}

// keep describes a statement and stores it under a name.
func (s *Session) keep(name string, st *Statement) error {
	switch {
	case s.tx.failed && st.syntax != nil && !endsFailure(st.syntax):
		return errAborted
	case s.statements[name] != nil:
		return sql.Errorf(sql.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	case len(s.statements) >= maxNamed:
		return sql.Errorf(sql.ProgramLimitExceeded, "a session may hold at most %d prepared statements", maxNamed)
	}
	if err := s.describe(st); err != nil {
		return err
	}
	if i := slices.Index(st.Params, sql.Unknown.Type()); i >= 0 {
		return sql.Errorf(sql.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	st.described = true
	s.statements[name] = st
	return nil
}

// Statement finds a prepared statement.
func (s *Session) Statement(name string) (*Statement, error) {
	if st := s.statements[name]; st != nil {
		return st, nil
	}
	if name == "" {
		return nil, sql.Errorf(sql.InvalidStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sql.Errorf(sql.InvalidStatementName, "prepared statement %q does not exist", name)
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (s *Session) CloseStatement(name string) { delete(s.statements, name) }

// describe fills in a statement's parameters and columns.
func (s *Session) describe(st *Statement) error {
	scope, err := s.scope(nil)
	if err != nil {
		return err
	}
	defer scope.Release()
	if statement := subscribed(st.syntax); statement != nil {
		p, err := subscribe.Prepare(scope, statement)
		if err != nil {
			return err
		}
		if st.Params = p.Params; st.syntax == statement {
			st.Columns = resultOf(p.Columns)
		}
		return nil
	}
	var p *plan
	if plannable(st.syntax) != nil {
		if p, err = s.plan(scope, st); err != nil {
			return err
		}
		st.Params = p.Params
	}
	st.Columns, err = s.resultColumns(scope, st, p)
	return err
}

// plannable returns the query or write that a statement runs, or nil.
func plannable(statement parser.Statement) parser.Statement {
	switch s := statement.(type) {
	case *parser.Query, *parser.Write:
		return s
	case *parser.Explain:
		return plannable(s.Statement)
	case *parser.Declare:
		return plannable(s.Source)
	case *parser.CreateTableAs:
		if s.Query != nil {
			return s.Query
		}
	case *parser.Copy:
		return plannable(s.Source)
	}
	return nil
}

// plan returns the plan of a statement that is plannable, which it makes anew if the last is out of date.
func (s *Session) plan(scope *query.Scope, st *Statement) (*plan, error) {
	if st.plan != nil && scope.Names.Newer == nil && st.plan.fits(scope.Snapshot.Catalog, s.settings, st.Params) {
		return st.plan, nil
	}
	p := &plan{version: scope.Snapshot.Catalog.Version, settings: s.settings, declared: st.Params}
	var err error
	switch syntax := plannable(st.syntax).(type) {
	case *parser.Query:
		p.Query, err = scope.Planner(st.Params).Query(syntax)
	case *parser.Write:
		if p.write, err = dml.Prepare(scope, syntax, st.Params); err == nil {
			p.Query = &p.write.Query
		}
	}
	if err != nil {
		return nil, err
	}
	if err := scope.Names.CheckReads(p.Depends); err != nil {
		return nil, err
	}
	if p.write == nil || len(p.Columns) > 0 {
		p.columns = resultOf(p.Columns)
	}
	st.plan, p.rows = p, incremental.NewQuery(p.Plan)
	return p, nil
}

func (p *plan) fits(c *catalog.Catalog, values *settings.Values, params []sql.Type) bool {
	sameSettings := p.settings == values ||
		p.settings.Zone == values.Zone && slices.Equal(p.settings.Path, values.Path) && currentRole(p.settings) == currentRole(values)
	return p.version == c.Version && sameSettings && (slices.Equal(p.Params, params) || slices.Equal(p.declared, params))
}

func resultOf(planned []planner.Column) []Column {
	columns := make([]Column, len(planned))
	for i, c := range planned {
		if columns[i] = (Column{Name: c.Name, Type: c.Type}); c.Table != 0 {
			columns[i].Table, columns[i].Attribute = uint32(c.Table), uint16(c.Position+1)
		}
	}
	return columns
}

// check refuses a result of another shape than the statement's client has been told.
func (c call) check(columns []Column) error {
	same := func(a, b Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if c.statement.described && !slices.EqualFunc(c.statement.Columns, columns, same) {
		// Drivers know these words, and prepare the statement again.
		return sql.Errorf(sql.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}
