package generate

import "fmt"

// document returns a jsonb object of some columns: {"k": value, "list": [integers]}.
func (g *Generator) document(s scope, k kind) string {
	return fmt.Sprintf("JSON_OBJECT('k': %s, 'list': JSON_ARRAY(%s, %s %s ON NULL) %s ON NULL RETURNING jsonb)",
		g.column(s, k), g.column(s, integer), g.column(s, integer), pick(g, "NULL", "ABSENT"), pick(g, "NULL", "ABSENT"))
}

// throughJSON returns an expression that puts columns into a document, and takes a value out again.
func (g *Generator) throughJSON(s scope, k kind) string {
	document, passing := g.document(s, k), " PASSING "+g.column(s, integer)+" AS x"
	switch {
	case k == boolean && g.oneIn(2):
		return pick(g,
			"JSON_EXISTS("+document+", '$.list[*] ? (@ >= $x)'"+passing+")",
			"("+document+" @? 'strict $.list[1] ? (@ > 0)')",
			"("+document+" @@ '$.list[*] < 2')")
	case k == integer && g.oneIn(2):
		return "JSON_VALUE(" + document + ", '$.list[*] ? (@ != $x)'" + passing + " RETURNING int DEFAULT 0 ON EMPTY DEFAULT 3 ON ERROR)"
	default:
		return "JSON_VALUE(" + document + ", '$.k' RETURNING " + typeNames[k] + ")"
	}
}

// jsonTable returns a JSON_TABLE with sibling paths, over the columns of outer.
func (g *Generator) jsonTable(outer scope) relation {
	sql := "JSON_TABLE(" + g.document(outer, text) + ", '$' PASSING " + g.column(outer, integer) + " AS x COLUMNS (c0 text PATH '$.k', " +
		"NESTED '$.list[*]' COLUMNS (c1 FOR ORDINALITY, c2 int PATH '$'), NESTED '$.list[*] ? (@ > $x)' COLUMNS (c3 int PATH '$ - 1')))"
	return g.aliased("(SELECT * FROM "+sql+")", outputs([]kind{text, integer, integer, integer}))
}

// lateralElements returns the parts of a value that is made of the columns of outer. There may be none.
func (g *Generator) lateralElements(outer scope) relation {
	var rows relation
	switch g.r.IntN(3) {
	case 0:
		rows = g.jsonTable(outer)
	case 1:
		rows = g.aliased("(SELECT e::int AS c0 FROM jsonb_array_elements_text("+g.document(outer, text)+"->'list') e)", outputs([]kind{integer}))
	default:
		letters := "string_to_table(" + g.column(outer, text) + ", NULL) WITH ORDINALITY e (letter, n)"
		rows = g.aliased("(SELECT letter AS c0, coalesce(n::int, 0) AS c1 FROM "+letters+")", outputs([]kind{text, integer}))
	}
	rows.sql = "LATERAL " + rows.sql
	return rows
}
