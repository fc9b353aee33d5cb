package functions_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/expr"
)

var patternCount = flag.Int("patterns", 3000, "random patterns whose groups are compared")

func pick(r *rand.Rand, items string) string {
	words := strings.Fields(items)
	return words[r.IntN(len(words))]
}

func randomPattern(r *rand.Rand, depth int) string {
	var pattern string
	for range 1 + r.IntN(3) {
		switch choice := r.IntN(14); {
		case choice == 0:
			pattern += pick(r, `^ $ \y \Y \m \M (?=a) (?!b) (?<=a) (?<!b.)`)
			continue
		case choice > 3 || depth == 0:
			pattern += pick(r, `a a b b c é . [ab] [^a] \w \W ab`)
		case choice == 1:
			pattern += "(" + randomPattern(r, depth-1) + "|" + randomPattern(r, depth-1) + ")"
		default:
			pattern += pick(r, "( ( (?:") + randomPattern(r, depth-1) + ")"
		}
		if r.IntN(3) == 0 {
			pattern += pick(r, "* * + + ? *? +? ?? {2} {1,2} {0,2}? {2,}")
		}
	}
	return pattern
}

func randomText(r *rand.Rand, letters string) string {
	var text string
	for range r.IntN(9) {
		text += pick(r, letters)
	}
	return text
}

func randomRows(n int, row func(r *rand.Rand) []string) [][]*string {
	r, rows := rand.New(rand.NewPCG(4, 5)), make([][]*string, n)
	for i := range rows {
		for _, text := range row(r) {
			rows[i] = append(rows[i], &text)
		}
	}
	return rows
}

func TestRandomPatternsAgreeWithPostgreSQL(t *testing.T) {
	conn, types := connect(t), typesNamed(t, "text text")
	marked := func(a []*expr.Expr) (*expr.Expr, error) {
		return expr.Call("regexp_replace", a[0], a[1], expr.Literal(`<\&>`), expr.Literal("g"))
	}
	compare(t, conn, trial{sql: `regexp_replace($1, $2, '<\&>', 'g')`, types: types, build: marked, rows: randomRows(3000, func(r *rand.Rand) []string {
		return []string{randomText(r, "a a b b c é -"), randomPattern(r, 2)}
	})})
	compare(t, conn, trial{sql: `regexp_replace($1, $2, '<\&>', 'g')`, types: types, build: marked, rows: randomRows(3000, func(r *rand.Rand) []string {
		return []string{"ab-]1{", randomText(r, `a b 1 - , ( ) [ ] { } ^ $ * + ? | \ \d . (a) \1`)}
	})})
	compare(t, conn, trial{sql: `regexp_match($1, $2)`, types: types, build: calling("regexp_match"), rows: randomRows(3000, func(r *rand.Rand) []string {
		group := func() string {
			return "(" + pick(r, `a* .+ .*? \w+? [ab]{1,2} b? a|ab|abc a|b+ ab*`) + ")" + pick(r, "(?:) (?:) b c?")
		}
		return []string{randomText(r, "a a b b c é -"), group() + group() + group()}
	})})
	compare(t, conn, trial{sql: `regexp_match($1, $2)`, types: types, build: calling("regexp_match"), rows: randomRows(*patternCount, func(r *rand.Rand) []string {
		return []string{randomText(r, "a a b b c é -"), randomPattern(r, 3)}
	})})
	compare(t, conn, trial{sql: `regexp_match($1, $2)`, types: types, build: calling("regexp_match"), rows: randomRows(*patternCount, func(r *rand.Rand) []string {
		repeats := "{1} {1} {1} * + ? *? {2} {0,2} {0} {1,1}?"
		group := pick(r, "(?:) (?:) $ ^ a*") + "(" + randomPattern(r, 1) + ")" + pick(r, repeats)
		reference := pick(r, `\1 \1 \1 (\1) (?:\1|b) (a\1?) (?:(.)\2)`) + pick(r, repeats)
		return []string{randomText(r, "a a a b b é"), group + pick(r, "(?:) (?:) (?:) | |^ .* b??") + reference + pick(r, "(?:) $ (.*)")}
	})})
	compare(t, conn, trial{sql: `substring($1 SIMILAR $2 ESCAPE '#')`, types: types, rows: randomRows(*patternCount, func(r *rand.Rand) []string {
		part := func() string { return pick(r, "% % _ a* a+ [ab]+ b? (a|ab) (a|b)* %b a% ()") }
		return []string{randomText(r, "a a b b c"), part() + `#"` + part() + pick(r, `#" #" ()`) + part()}
	}), build: func(a []*expr.Expr) (*expr.Expr, error) { return expr.Call("substring", a[0], a[1], expr.Literal("#")) }})
	compare(t, conn, trial{sql: "$1 ~~ $2", types: types, build: calling("~~"), rows: randomRows(3000, func(r *rand.Rand) []string {
		return []string{randomText(r, "a a b é %"), randomText(r, `a b é % % % _ \%`)}
	})})
}

// The C library rounds nearly always correctly, and Weir must then give its result.
func TestFloatFunctionsAgreeWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	for name, arity := range map[string]int{"exp": 1, "ln": 1, "sin": 1, "cos": 1, "tan": 1, "asin": 1, "acos": 1, "atan": 1, "power": 2, "atan2": 2} {
		tr := trial{sql: name + "(" + strings.Join(placeholders(arity), ", ") + ")", types: typesNamed(t, strings.Repeat("float8 ", arity))}
		e, err := expr.Call(name, columnsOf(tr.types)...)
		if err != nil {
			t.Fatal(err)
		}
		rows := randomRows(1000, func(r *rand.Rand) []string {
			number := func() string { return strconv.FormatFloat(math.Ldexp(r.Float64()-0.2, r.IntN(12)-5), 'g', -1, 64) }
			return []string{number(), number()}[:arity]
		})
		got, want, differing := weirOutcomes(t, e, tr.types, rows), postgresOutcomes(t, conn, tr, e, rows), 0
		for i := range rows {
			if got[i] == want[i] {
				continue
			}
			if differing++; differing > len(rows)/100 || !near(got[i], want[i], 3e-16) {
				t.Fatalf("%s(%s): got %s, want %s", name, describe(rows[i]), got[i], want[i])
			}
		}
	}
}
