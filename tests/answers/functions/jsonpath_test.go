package functions_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var pathCount = flag.Int("paths", 2000, "random paths that each jsonpath function is compared on")

// choose is pick for items that may have spaces.
func choose(r *rand.Rand, items string) string {
	all := list(items)
	return all[r.IntN(len(all))]
}

const (
	jsonScalars = `null | true | false | 0 | 1 | 1 | 2 | -1 | 1.50 | -2.5 | 1e20 | 1e-70 | "a" | "ab" | "" | "1" | " 2.5" | "yes" | "NaN" | "A\nb" | "é"`
	jsonTimes   = `"2024-03-10" | "2024-03-10 00:00:00" | "2024-03-10T02:30:00" | "2024-11-03 01:30:00.456" | "2024-03-10 05:00:00+00" | ` +
		`"2024-03-09T23:59:59.9999-05:30" | "2024-03-10T05:00:00Z" | "2024-07-01 12:00:00 EST" | "12:34:56" | "23:59:59.75" | "12:34:56+02" | "10:34:56 +00:00" | ` +
		`"12:34:56.5-05" | "2023-02-29" | "10-03-2024" | "12:34" | "1000000-01-01" | "2024-3-1 1:2:3"`
	timeMethods = `.datetime() | .datetime() | .datetime() | .date() | .time() | .time(1) | .time_tz() | .time_tz(0) | .timestamp() | .timestamp(2) | ` +
		`.timestamp_tz() | .timestamp_tz(0) | .time(9) | .datetime("dd-mm-yyyy") | .datetime("HH24:MI") | .datetime("yyyy-mm-dd HH24:MI:SSTZH") | ` +
		`.datetime("yyyy-mm-dd\"T\"HH24:MI:SS") | .datetime("HH24:MI:SS.FF1") | .datetime("yyyy-mm-ddT")`
	otherMethods = `.type() | .size() | .abs() | .floor() | .ceiling() | .double() | .number() | .decimal() | .decimal(2,1) | .decimal(3,-1) | .decimal(0) | ` +
		`.integer() | .bigint() | .boolean() | .string() | .keyvalue() | .keyvalue() | .keyvalue().value | .datetime()`
	comparisons = "== == != <> < <= > >="
)

func randomDocument(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		return choose(r, jsonScalars)
	}
	var parts []string
	isArray := r.IntN(2) == 0
	for range r.IntN(4) {
		part := randomDocument(r, depth-1)
		if !isArray {
			part = pick(r, `"a" "a" "b" "key"`) + ": " + part
		}
		parts = append(parts, part)
	}
	if isArray {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// A pathMaker draws the parts of a path. heads lists what an expression may start with where it stands.
type pathMaker struct {
	*rand.Rand
	heads string
}

func randomPath(r *rand.Rand) string {
	m, mode := pathMaker{r, "$ $ $ $ $ $ $x"}, choose(r, " |  | lax  | strict ")
	if r.IntN(4) == 0 {
		return mode + m.predicate(2)
	}
	return mode + m.value(3)
}

func (m pathMaker) with(head string) pathMaker {
	m.heads += strings.Repeat(" "+head, 12)
	return m
}

func (m pathMaker) value(depth int) string {
	switch n := m.IntN(24); {
	case n < 2 && depth > 0:
		return m.value(depth-1) + " " + pick(m.Rand, "+ - * / %") + " " + pick(m.Rand, "1 2 0 0.5 $[0] $.a")
	case n == 2 && depth > 0:
		return pick(m.Rand, "- +") + m.value(depth-1)
	case n == 3 && depth > 0:
		return "(" + m.value(depth-1) + ")" + m.steps(depth-1)
	case n == 4 && depth > 0:
		return "(" + m.predicate(depth-1) + ")" + m.step(depth-1)
	case n < 7:
		return choose(m.Rand, jsonScalars)
	default:
		return pick(m.Rand, m.heads) + m.steps(depth)
	}
}

func (m pathMaker) steps(depth int) (steps string) {
	for range m.IntN(4) {
		steps += m.step(depth)
	}
	return steps
}

func (m pathMaker) step(depth int) string {
	switch n := m.IntN(12); {
	case n < 3 && depth > 0:
		return " ? (" + m.with("@").predicate(depth-1) + ")"
	case n == 3 && depth > 0:
		return "[" + m.with("last").value(depth-1) + pick(m.Rand, "] ] ,0] ,last]")
	case n == 4, n == 5:
		return choose(m.Rand, otherMethods)
	default:
		return choose(m.Rand, `.a | .a | ."b" | .key | .* | .* | [*] | [*] | [0] | [last] | [1 to 2] | [0, last - 1] | [-1 to 0.9] | .** | .**{1} | .**{1 to last} | .**{last}`)
	}
}

func (m pathMaker) predicate(depth int) string {
	switch n := m.IntN(14); {
	case n < 2 && depth > 0:
		return m.predicate(depth-1) + pick(m.Rand, "&& ||") + "(" + m.predicate(depth-1) + ")"
	case n == 2 && depth > 0:
		return "!(" + m.predicate(depth-1) + ")"
	case n == 3 && depth > 0:
		return "(" + m.predicate(depth-1) + ") is unknown"
	case n == 4, n == 5:
		return "exists(" + m.value(depth) + ")"
	case n == 6:
		return m.value(depth) + " starts with " + pick(m.Rand, `"a" "" $x`)
	case n == 7:
		return m.value(depth) + " like_regex " + pick(m.Rand, `"^a" "^b" "a.b" "\\d" "."`) + choose(m.Rand, ` |  flag "i" |  flag "si" |  flag "m" |  flag "q"`)
	case n < 11:
		return m.value(depth) + pick(m.Rand, comparisons) + choose(m.Rand, jsonScalars)
	default:
		return m.value(depth) + pick(m.Rand, comparisons) + m.value(depth)
	}
}

// pathTrial calls a function that takes a document, a path, variables and whether to be silent.
func pathTrial(t *testing.T, name string, rows [][]*string) trial {
	return trial{sql: name + "($1, $2, $3, $4)", types: typesNamed(t, "jsonb jsonpath jsonb bool"), build: calling(name), rows: rows}
}

func TestRandomPathsAgreeWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	rows := randomRows(3**pathCount, func(r *rand.Rand) []string {
		variables := `{"x": ` + randomDocument(r, 2) + "}"
		if r.IntN(20) == 0 {
			variables = "{}"
		}
		return []string{randomDocument(r, 3), randomPath(r), variables, pick(r, "t f")}
	})
	for i, name := range []string{"jsonb_path_query_array", "jsonb_path_exists", "jsonb_path_match"} {
		compare(t, conn, pathTrial(t, name, rows[i**pathCount:][:*pathCount]))
	}
}

func TestDatetimesInPathsAgreeWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	// A time of day that is given a zone takes the offset of the day, which only a statement knows.
	givesZone := func(document, path string) bool {
		hasBareTime := strings.Contains(document, `"12:34:56"`) || strings.Contains(document, `"23:59`) || strings.Contains(document, `"12:34"`)
		return hasBareTime || strings.Contains(path, ".time(")
	}
	for _, name := range []string{"jsonb_path_query_array", "jsonb_path_query_array_tz"} {
		compare(t, conn, pathTrial(t, name, randomRows(*pathCount, func(r *rand.Rand) []string {
			for {
				document := "[" + choose(r, jsonTimes) + ", " + choose(r, jsonTimes) + "]"
				path := "$[0]" + choose(r, timeMethods) + choose(r, " |  | .type() | .string()")
				if r.IntN(2) == 0 {
					path = "$[0]" + choose(r, timeMethods) + pick(r, comparisons) + "$[1]" + choose(r, timeMethods)
				}
				mixes := strings.Contains(path, "$[1]") || strings.Contains(path, "time_tz")
				if !strings.HasSuffix(name, "_tz") || !mixes || !givesZone(document, path) {
					return []string{document, path, "{}", pick(r, "t f f")}
				}
			}
		})))
	}
}

func TestDatetimeTemplatesAgreeWithPostgreSQL(t *testing.T) {
	fields := [][2]string{
		{"yyyy", "2024 0 99 -44"}, {"yy", "24 99"}, {"mm", "03 3 13"}, {"Mon", "Mar x"}, {"dd", "10 31 1"}, {"DDD", "070"}, {"HH24", "02 24 5"}, {"HH12", "12 13"},
		{"MI", "30 7"}, {"SS", "59 60"}, {"MS", "5 123"}, {"FF2", "55 559"}, {"US", "000001"}, {"AM", "PM am"}, {"BC", "BC"},
		{"TZH", "+05 -03 5"}, {"TZM", "30"}, {"TZ", "EST +01:30 Z MSK"}, {"OF", "-08 +5:45"}, {`\"T\"`, "T t"},
	}
	compare(t, connect(t), pathTrial(t, "jsonb_path_query_array", randomRows(*pathCount, func(r *rand.Rand) []string {
		var template, text string
		for i, at := range r.Perm(len(fields))[:1+r.IntN(4)] {
			if i > 0 {
				separator := choose(r, "- | : |   | . | / | ")
				template, text = template+separator, text+separator
			}
			template, text = template+fields[at][0], text+pick(r, fields[at][1])
		}
		text = choose(r, " |  |  |  |  |  |  ") + text + choose(r, " |  |  |  |  |  |   | x")
		return []string{`"` + text + `"`, `$.datetime("` + template + `")`, "{}", pick(r, "t f f f")}
	})))
}

func TestPathSyntaxAgreesWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	read := func(a []*expr.Expr) (*expr.Expr, error) {
		return expr.Cast(a[0], sql.JSONPath.Type(), function.Explicit)
	}
	for _, text := range []func(r *rand.Rand) string{
		randomPath,
		func(r *rand.Rand) string { // a path with a slip in it
			path := []rune(randomPath(r))
			at := r.IntN(len(path))
			return string(path[:at]) + choose(r, ` | ( | ) | . | ! | @ | " | \ | 1 | e | - | * |  to  |  last  |  /* c */ | ,`) + string(path[at+r.IntN(2):])
		},
		func(r *rand.Rand) string { return randomText(r, "0 1 1 9 . . e E _ x o b + - a") },
		func(r *rand.Rand) string {
			return `$."` + randomText(r, `a é \ \\ \" \n \v \x 41 \u 00e9 \u{ } 1F600 \ud83d \ude00 0`) + `"`
		},
	} {
		rows := randomRows(*pathCount, func(r *rand.Rand) []string { return []string{text(r)} })
		compare(t, conn, trial{sql: "$1::jsonpath", types: typesNamed(t, "text"), build: read, rows: rows})
	}
}

func TestPathsPastTheirLimitsAreRefused(t *testing.T) {
	nested := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	for name, c := range map[string]struct{ document, path, want string }{
		"parentheses":      {"1", strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000), "error 54001"},
		"a chain":          {"1", "1" + strings.Repeat("+1", 1001), "error 54001"},
		"the longest":      {"1", "1" + strings.Repeat("+1", 1000), "'[1001]'"},
		"steps":            {"1", "$" + strings.Repeat("[0]", 10001), "error 54001"},
		"text":             {"1", `"` + strings.Repeat("a", 1<<20) + `"`, "error 54000"},
		"canonical text":   {"1", "$[" + strings.Repeat("1e100000,", 20) + "0]", "error 54000"},
		"too deep to wrap": {nested, "$", "error 54001"},
	} {
		path, err := expr.Cast(expr.Column(1, sql.Text.Type()), sql.JSONPath.Type(), function.Explicit)
		if err != nil {
			t.Fatal(err)
		}
		e, err := expr.Call("jsonb_path_query_array", expr.Column(0, sql.JSONB.Type()), path)
		if err != nil {
			t.Fatal(err)
		}
		got := weirOutcomes(t, e, typesNamed(t, "jsonb text"), [][]*string{{&c.document, &c.path}})[0]
		if got != c.want {
			t.Errorf("%s: got %.100s, want %s", name, got, c.want)
		}
	}
}

// A constant path is parsed once, and running it takes no memory for each row.
func TestConstantPathAllocatesNothingForARow(t *testing.T) {
	e, err := expr.Call("@?", expr.Column(0, sql.JSONB.Type()), expr.Literal(`$.items[*] ? (@.price * 2 > 10 && @.name like_regex "^b")`))
	if err != nil {
		t.Fatal(err)
	}
	p, err := expr.Compile(e)
	if err != nil {
		t.Fatal(err)
	}
	const count = 500
	columns := vectors(t, typesNamed(t, "jsonb"), randomRows(count, func(r *rand.Rand) []string {
		return []string{fmt.Sprintf(`{"items": [{"price": "none"}, {"price": %d, "name": "bolt"}]}`, r.IntN(10))}
	}))
	env := &function.Env{}
	if allocations := testing.AllocsPerRun(5, func() { p.Eval(env, columns, count) }); allocations > 5 {
		t.Errorf("%d rows take %.0f allocations", count, allocations)
	}
}
