package engine

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

const (
	// The plan cache of a session holds this many texts of up to this size.
	cacheEntries   = 128
	cacheTextBytes = 8 << 10
)

// A plan is a planned query or write, and what it was planned for.
type plan struct {
	*planner.Query
	// change is nil for a query that neither writes nor locks.
	change *dml.Statement
	// command names the statement as its tag does.
	command string
	columns []Column
	// rows runs Plan.
	rows *incremental.Query

	version  uint64
	settings *settings.Values
	declared []sql.Type
	sizes    query.Sizes
}

// writes reports whether the statement changes rows, and does not merely read or lock them.
func (p *plan) writes() bool { return p.command != "SELECT" || len(p.Steps) > 0 }

// describe names a statement that writes or locks rows, for the error of a read-only transaction.
func (p *plan) describe() string {
	if p.writes() {
		return p.command
	}
	return p.command + " " + p.Locks[0].Strength.String()
}

// A statementPlanner parses and plans a session's statements, and caches both results.
type statementPlanner struct {
	settings *sessionSettings
	scopes   *scopeSource

	// cache maps a text to its statements, each of which holds its latest plan.
	cache map[string][]*parsed
}

// discard empties the cache.
func (sp *statementPlanner) discard() { sp.cache = nil }

// parse returns the statements of text.
func (sp *statementPlanner) parse(text string) ([]*parsed, error) {
	if cached, ok := sp.cache[text]; ok {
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
		if sp.cache == nil || len(sp.cache) == cacheEntries {
			sp.cache = map[string][]*parsed{}
		}
		sp.cache[text] = statements
	}
	return statements, nil
}

// open takes the snapshot and the plan for a call. The caller releases the scope.
func (sp *statementPlanner) open(ctx context.Context, c call) (*query.Scope, *plan, error) {
	scope, err := sp.scopes.open(c.params)
	if err != nil {
		return nil, nil, err
	}
	p, err := sp.plan(scope, c.statement)
	if err == nil && len(p.Params) > len(c.params) {
		err = sql.Errorf(sql.UndefinedParameter, "there is no parameter $%d", len(c.params)+1)
	}
	if err == nil {
		err = scope.CheckFilled(p.Query)
	}
	if err == nil && plannable(c.statement.syntax) == c.statement.syntax {
		err = c.check(p.columns)
	}
	if err != nil {
		scope.Release()
		return nil, nil, err
	}
	for _, warning := range p.Warnings {
		scope.Host.Warn(warning)
	}
	if c.analysis != nil {
		c.analysis.watch(ctx, scope, p)
	}
	return scope, p, nil
}

// plan returns the plan of a statement that is plannable, which it makes anew if the last is out of date.
func (sp *statementPlanner) plan(scope *query.Scope, st *Statement) (*plan, error) {
	if st.plan != nil && scope.Names.Newer == nil && st.plan.fits(scope.Names.Catalog, sp.settings.current, st.Params) && st.plan.sizes.Hold(scope.Snapshot) {
		return st.plan, nil
	}
	p := &plan{command: "SELECT", version: scope.Names.Catalog.Version, settings: sp.settings.current, declared: st.Params}
	var (
		write *planner.Write
		err   error
	)
	switch syntax := plannable(st.syntax).(type) {
	case *parser.Query:
		p.Query, err = scope.Planner(st.Params).Query(syntax)
	case *parser.Write:
		if write, err = scope.Planner(st.Params).Write(syntax); err == nil {
			p.Query, p.command = &write.Query, string(write.Action)
		}
	}
	if err == nil && (write != nil || len(p.Steps)+len(p.Locks) > 0) {
		p.change, err = dml.Prepare(scope, p.Query, write)
	}
	if err != nil {
		return nil, err
	}
	if err := scope.Names.CheckReads(p.Depends); err != nil {
		return nil, err
	}
	if write == nil || len(p.Columns) > 0 {
		p.columns = resultOf(p.Columns)
	}
	st.plan, p.rows, p.sizes = p, incremental.NewQuery(p.Plan), scope.Sizes
	return p, nil
}

func (p *plan) fits(c *catalog.Catalog, values *settings.Values, params []sql.Type) bool {
	sameSettings := p.settings == values ||
		p.settings.Zone == values.Zone && p.settings.Style == values.Style &&
			slices.Equal(p.settings.Path, values.Path) && currentRole(p.settings) == currentRole(values)
	return p.version == c.Version && sameSettings && (slices.Equal(p.Params, params) || slices.Equal(p.declared, params))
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
