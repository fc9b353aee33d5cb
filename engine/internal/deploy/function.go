package deploy

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// function compares two functions by their statements.
func (c *comparison) function() {
	if !sameStatement(c.old, c.new) || c.old.Routine.Waiting {
		c.note("Its definition changes.")
	}
	c.timeZone()
	if !c.empty() {
		c.replace()
	}
}

// sameStatement reports whether two functions are written alike. One that can no longer be written differs from any other.
func sameStatement(old, next version) bool {
	was, oldErr := functionText(old)
	now, nextErr := functionText(next)
	return oldErr == nil && nextErr == nil && was == now
}

// functionText returns a function's statement without what makes no difference, in a quoted body too.
func functionText(v version) (string, error) {
	r := definition.RoutineOf(v.catalog, v.Object, []string{catalog.PublicSchema})
	body, err := r.Body()
	if err != nil {
		return "", err
	}
	return parser.Canonical(r.Heading() + " " + string(r.Form) + " " + body)
}

// canReplaceFunction reports whether CREATE OR REPLACE can make one function into another with the same types of inputs.
func canReplaceFunction(old, next version) bool {
	sameRows := func(a, b catalog.ValueType) bool {
		was, now := old.catalog.Get(a.RowOf), next.catalog.Get(b.RowOf)
		return was == nil && now == nil || was != nil && now != nil && keyOf(was) == keyOf(now) && was.Kind == now.Kind
	}
	sameInput := func(a, b catalog.Parameter) bool { return sameRows(a.ValueType, b.ValueType) }
	return ddl.ReplacementObstacle(old.Routine, next.Routine) == "" && sameRows(old.Routine.Result, next.Routine.Result) &&
		slices.EqualFunc(old.Routine.Inputs(), next.Routine.Inputs(), sameInput)
}

// functionWords returns those of a function's statement and of its body.
func functionWords(s *parser.CreateFunction) []string {
	words, _ := parser.Words(s.Text() + "\n" + s.Body.Query.Text()) // Both have been parsed.
	return words
}

// calls returns the functions that a stored expression calls, in terms that hold in any catalog.
func (e expression) calls() map[int]key {
	keys := map[int]key{}
	for position, id := range expr.CallsOf(e.bound) {
		if f := e.table.catalog.Get(catalog.ID(id)); f != nil {
			keys[position] = keyOf(f)
		}
	}
	return keys
}

// inlinedIn prints those expressions of an index that call users' functions, with the bodies of those in them.
func inlinedIn(index version) (texts []string) {
	for _, e := range index.IndexExprs() {
		if expr.CallsOf(e.Bound) != nil {
			texts = append(texts, expr.Format(e.Bound, func(i int) string { return index.RelationColumns()[i].Name }))
		}
	}
	return texts
}
