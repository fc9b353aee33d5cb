// Package restate writes the query of a view as it must be written today to mean what it meant when the view was made.
//
// After ALTER TABLE t RENAME TO u, and RENAME COLUMN a TO b:
//
//	SELECT a, t.n FROM t WHERE a > 0    becomes    SELECT b AS a, u.n FROM u WHERE b > 0
//
// The old text is bound against the view's binding, which tells what each name meant. The names that
// have changed are edited in place, so the rest keeps its formatting. The new text is then bound
// against today's names. It is accepted only if every name means what it did. If not, a more
// cautious style is tried, in the last of which a changed relation stands in a subquery that gives
// it its old name and columns.
//
// Read it in this order:
//
//	restate.go   the styles, and the check of a text
//	relation.go  the edits of FROM
//	column.go    the edits of column names, stars and select lists
//	usertype.go  the edits of the names of types and labels
//	call.go      the edits of calls
//	text.go      tokens, and applying the edits
package restate

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A style says how far a text may stray from the natural wording.
type style struct {
	// qualify puts a relation's name before each column's name that a change may have made ambiguous.
	qualify bool
	// keepNames gives each renamed relation its old name as an alias.
	keepNames bool
	// keepColumns gives each relation exactly its old columns.
	keepColumns bool
}

var styles = []style{{}, {qualify: true}, {qualify: true, keepNames: true}, {qualify: true, keepNames: true, keepColumns: true}}

// A restatement is one attempt to write a query again.
type restatement struct {
	style
	*text
	// today resolves names as the new text's reader will.
	today bind.Context
	// old is the trace of the old text, and binding what it was bound against.
	old     *bind.Trace
	binding *bind.Binding
	// names is what the columns of the result are to be called.
	names     []string
	relations map[*bind.Mention]*relation
	// sampled says that the text is the body of a polymorphic function, so the types that it is bound with must not be written.
	sampled bool
	// ambiguity, unless nil, is the error of a call in the last text tried that means several functions.
	ambiguity *sql.Error
}

// Query returns a query's text for the names that ctx.Catalog has. ctx.Earlier says what the
// names in the text meant. The result's columns get the given names.
func Query(ctx bind.Context, query string, names []string) (string, error) {
	return restate(ctx, query, func(*bind.Trace) []string { return names }, false)
}

// Body is Query for the body of ctx.Function, whose columns keep the names that they have.
// sampled says that the function's parameters have been given some types in place of polymorphic ones.
func Body(ctx bind.Context, query string, sampled bool) (string, error) {
	return restate(ctx, query, func(old *bind.Trace) []string { return old.Names }, sampled)
}

func restate(ctx bind.Context, query string, namesFor func(*bind.Trace) []string, sampled bool) (string, error) {
	q, err := parser.ParseQuery(query)
	if err != nil {
		return "", err
	}
	old, err := bind.TraceQuery(ctx, q, nil)
	if err != nil {
		return "", err
	}
	names := namesFor(old)
	if len(names) != len(old.Names) {
		return "", sql.Errorf(sql.InternalError, "the query has %d columns, and not %d", len(old.Names), len(names))
	}
	scanned, err := scan(query)
	if err != nil {
		return "", err
	}
	r := restatement{text: scanned, today: ctx, old: old, binding: ctx.Earlier, sampled: sampled}
	r.today.Earlier = nil
	for _, r.style = range styles {
		if restated, ok := r.attempt(names); ok {
			return restated, nil
		}
		if slices.Equal(names, old.Names) {
			continue
		}
		if restated, ok := r.attempt(old.Names); ok {
			return withNames(restated, names)
		}
	}
	if r.ambiguity != nil {
		return "", r.ambiguity
	}
	return "", sql.Unsupported("writing this query for the present columns of the relations that it reads")
}

// attempt writes the query in the restatement's style, and reports whether it still means the same.
func (r *restatement) attempt(names []string) (string, bool) {
	r.names = names
	changed := r.planRelations() || r.hasOverloads()
	// A subquery around a relation is right by construction, but adds names of its own. So the
	// comparison is with a text that has no such subquery, in which the binder supplies the old columns.
	compared := r.write(false)
	if !changed && compared == r.source && slices.Equal(names, r.old.Names) {
		return compared, true
	}
	pinned := map[int]*bind.Mention{}
	for i, m := range r.old.Mentions {
		if r.relations[m].shield == subquery {
			pinned[i] = m
		}
	}
	trace := r.trace(compared, pinned)
	if trace == nil || !slices.Equal(trace.Meaning, r.old.Meaning) {
		return "", false
	}
	if len(pinned) == 0 {
		return compared, true
	}
	restated := r.write(true)
	return restated, r.trace(restated, nil) != nil
}

// write returns the edited text, with or without the subqueries that shield relations.
func (r *restatement) write(subqueries bool) string {
	r.edits = nil
	r.editStars()
	r.editRelations(subqueries)
	r.editReferences()
	r.editCalls()
	r.editTargets()
	r.editLiterals()
	r.editTypes()
	return r.apply()
}

// trace binds a new text. It returns nil if that fails, or gives the result other names than it should have.
func (r *restatement) trace(query string, pinned map[int]*bind.Mention) *bind.Trace {
	q, err := parser.ParseQuery(query)
	if err != nil {
		return nil
	}
	trace, err := bind.TraceQuery(r.today, q, pinned)
	r.ambiguity = nil
	if failure, failed := errors.AsType[*sql.Error](err); failed && failure.Code == sql.AmbiguousFunction {
		r.ambiguity = failure
	}
	if err != nil || !slices.Equal(trace.Names, r.names) {
		return nil
	}
	return trace
}

// withNames names the columns of a query that has no select list to do that in, such as VALUES.
func withNames(query string, names []string) (string, error) {
	q, err := parser.ParseQuery(query)
	if err != nil {
		return "", err
	}
	emit := ""
	if q.Emit != (parser.Emit{}) {
		query, emit = query[:q.Emit.Pos], " "+query[q.Emit.Pos:]
		if !strings.Contains(query, "--") {
			query = strings.TrimSpace(query)
		}
	}
	return "SELECT * FROM (" + query + ") AS q (" + quoteAll(names) + ")" + emit, nil
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = function.QuoteIdentifier(name)
	}
	return strings.Join(quoted, ", ")
}

// aliased returns an entry of a select list. It has an alias unless the expression's own name will do.
func aliased(expression, own, wanted string) string {
	if own == wanted {
		return expression
	}
	return expression + " AS " + function.QuoteIdentifier(wanted)
}
