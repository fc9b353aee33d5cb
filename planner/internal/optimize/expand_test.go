package optimize_test

import (
	"slices"
	"testing"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/optimize"
	"github.com/weirdb/weir/planner/internal/plantest"
	"github.com/weirdb/weir/sql"
)

const documents = "(SELECT id, at, s::json AS doc FROM events) d"

func TestLeftJoinToAFunctionKeepsNoState(t *testing.T) {
	for _, function := range []string{
		"json_array_elements(doc) WITH ORDINALITY x",
		"json_to_recordset(doc) AS x (a int)",
		"JSON_TABLE(doc, '$[*]' PASSING id + 1 AS n COLUMNS (a int, NESTED '$.b[$n]' COLUMNS (c int))) x",
		"LATERAL (SELECT 1, generate_series(1, id)) x",
	} {
		q := plantest.Bind(t, "SELECT at, x.* FROM "+documents+" LEFT JOIN "+function+" ON true")
		r, err := optimize.Plan(q, optimize.Options{Maintained: true})
		if err != nil {
			t.Fatalf("%s: %v", function, err)
		}
		if len(plantest.All[*logical.Join](q)) > 0 || !r.AppendOnly || r.Watermark == nil {
			t.Errorf("%s: append-only %v, watermark %v, plan %q", function, r.AppendOnly, r.Watermark, r.Explain())
		}
	}
}

// A document that is read beside each of its elements takes time in the square of its size.
func TestDocumentIsNotCarriedBesideItsElements(t *testing.T) {
	const elements, with = "json_array_elements_text(doc) e", "WITH d AS (SELECT id, to_jsonb(s) AS other, s::json AS doc FROM events) "
	for _, text := range []string{
		"SELECT e, other->>'id' FROM d, " + elements + " WHERE e <> other->>'skip'",
		"SELECT e, (other->>'id')::int FROM d LEFT JOIN " + elements + " ON true",
		"SELECT e, other->>'id' FROM d LEFT JOIN " + elements + " ON e > 'a'",
		"SELECT other->>'id', count(e) FROM d, " + elements + " GROUP BY 1",
		"SELECT id FROM d WHERE EXISTS (SELECT FROM " + elements + " WHERE e = 'a')",
		"SELECT (SELECT sum(e::int) FROM " + elements + ") FROM d",
		"SELECT (SELECT count(*) FROM (SELECT DISTINCT e FROM " + elements + ") x) FROM d",
		"SELECT (SELECT e FROM " + elements + " ORDER BY e LIMIT 1) FROM d",
		"SELECT ARRAY(SELECT e FROM " + elements + ") FROM d",
	} {
		q := plantest.Bind(t, with+text)
		if _, err := optimize.Plan(q, optimize.Options{Maintained: true}); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		isDocument := func(id int) bool { return q.Columns.Get(id).Type.Is(sql.JSON) || q.Columns.Get(id).Type.Is(sql.JSONB) }
		isUnnest := func(n logical.Node) bool { _, ok := n.(*logical.Unnest); return ok }
		q.Walk(func(n logical.Node) {
			if !isUnnest(n) && logical.Any(n, isUnnest) && slices.ContainsFunc(logical.Used(n).Sorted(), isDocument) {
				t.Errorf("%s: a %T above the function reads the document", text, n)
			}
		})
	}
}
