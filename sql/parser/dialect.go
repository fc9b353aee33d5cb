package parser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// Queries written for Flink, RisingWave and Materialize have some syntax whose words PostgreSQL could take
// for aliases. So it is looked for only in a statement that PostgreSQL's grammar has failed on.

// liftDialects overwrites such syntax by what the grammar reads, and reports whether there was any.
func (p *parser) liftDialects(l *lifted) (found bool) {
	for i := 1; i < len(p.tokens); i++ {
		switch {
		case p.edited[p.tokens[i].start] == ' ': // It has been lifted.
		case p.isQualify(i):
			p.liftQualify(l, i)
			found = true
		case p.liftDialect(i):
			found = true
		}
	}
	return found
}

func (p *parser) liftDialect(i int) bool {
	switch {
	case p.isPluralField(i):
		p.edited[p.tokens[i].end-1] = ' '
	case p.isIntervalUnit(i, "week", "weeks"):
		return p.liftMultiple(i, 1, "week")
	case p.isIntervalUnit(i, "quarter", "quarters"):
		return p.liftMultiple(i, 3, "month")
	case p.atIndex(i, "emit", "immediately"), p.atIndex(i, "respect", "nulls"):
		p.overwrite(p.tokens[i:i+2], "") // Both say what holds anyway.
	case p.atIndex(i, "options", "("):
		return p.liftGroupSizeHint(i)
	case p.atIndex(i, "floor", "("):
		return p.liftFloor(i)
	default:
		return false
	}
	return true
}

func (p *parser) isIntervalField(i int) bool {
	return p.isOneOf(i, "year", "month", "day", "hour", "minute", "second") || p.isPluralField(i) ||
		p.isIntervalUnit(i, "week", "weeks", "quarter", "quarters")
}

// isPluralField reports whether token i is the last word of, for example, INTERVAL '5' MINUTES.
func (p *parser) isPluralField(i int) bool {
	return p.isIntervalUnit(i, "years", "months", "days", "hours", "minutes", "seconds")
}

// isIntervalUnit reports whether token i is one of some words, and follows INTERVAL and a string.
func (p *parser) isIntervalUnit(i int, words ...string) bool {
	return i >= 2 && p.atIndex(i-2, "interval") && p.tokens[i-1].isString() && p.isOneOf(i, words...)
}

// liftMultiple overwrites a whole number and the unit at token i, as in '2' QUARTER, by so many times another unit, as in '6month'.
func (p *parser) liftMultiple(i int, times int64, unit string) bool {
	count, err := strconv.ParseInt(strings.Trim(p.textOf(p.tokens[i-1]), "' "), 10, 32)
	if err != nil {
		return false
	}
	p.overwrite(p.tokens[i-1:i+1], fmt.Sprintf("'%d%s'", count*times, unit))
	return true
}

// liftGroupSizeHint blanks Materialize's OPTIONS (... INPUT GROUP SIZE = n), which changes no result.
func (p *parser) liftGroupSizeHint(i int) bool {
	end := p.closing(i + 1)
	if end == len(p.tokens) || end-4 <= i || !p.atIndex(end-4, "group", "size", "=") {
		return false
	}
	p.overwrite(p.tokens[i:end+1], "")
	return true
}

// liftFloor overwrites FLOOR(at TO HOUR) by FLOOR(at ,'HOUR'). It leaves weeks out, which Flink and PostgreSQL start on different days.
func (p *parser) liftFloor(i int) bool {
	end := p.closing(i + 1)
	if !p.atIndex(end-2, "to") || !p.isOneOf(end-1, "second", "minute", "hour", "day", "month", "quarter", "year") {
		return false
	}
	p.overwrite(p.tokens[end-2:end], ",'"+p.textOf(p.tokens[end-1])+"'")
	return true
}

// An otherSyntax is something that another streaming database has, and Weir lacks.
type otherSyntax struct {
	// words start it. The grammar fails at one of them, at the next token, or between the parentheses that they open.
	words      string
	name, hint string
}

var otherSyntaxes = []otherSyntax{
	{"ignore nulls", "IGNORE NULLS", "Leave the NULLs out with WHERE or FILTER."},
	{"* except (", "EXCEPT after *", "List the columns."},
	{"group by all", "GROUP BY ALL", "List the columns, or their positions."},
	{"session with gap", "a SESSION frame", "Partition by window_start and window_end of SESSION(relation, time column, gap, key)."},
	{"as changelog from", "AS CHANGELOG", "Read changes(relation)."},
	{"with mutually recursive", "WITH MUTUALLY RECURSIVE", "Use WITH RECURSIVE."},
	{"in cluster", "IN CLUSTER", "A server has no clusters. Leave it out."},
	{"create default index", "CREATE DEFAULT INDEX", "Make a materialized view."},
	{"not enforced", "NOT ENFORCED", "Leave it out. A table with a connector replaces the row that has a message's key."},
	{"try_cast (", "TRY_CAST", "Write CASE WHEN pg_input_is_valid(x, 'type') THEN x::type END."},
	{"ceil (", "CEIL of a time", "Use date_trunc."},
	{"floor (", "FLOOR of a time to this unit", "Use date_trunc."},
}

// nameOtherSyntax is deferred to turn a syntax error in a statement's tokens into a refusal by name, if it is at such syntax.
func (p parser) nameOtherSyntax() {
	failure := recover()
	if failure == nil {
		return
	}
	if e, ok := failure.(*sql.Error); ok && e.Code == sql.SyntaxError && strings.HasPrefix(e.Message, "syntax error") {
		if refusal := p.otherSyntaxAt(e.Position - 1); refusal != nil {
			panic(refusal)
		}
	}
	panic(failure)
}

func (p *parser) otherSyntaxAt(pos int) *sql.Error {
	if i := p.patternInWindow(); i >= 0 {
		return sql.Unsupported("a row pattern in a window").At(p.tokens[i].start).WithHint("Use MATCH_RECOGNIZE in FROM.")
	}
	failed := slices.IndexFunc(p.tokens, func(t token) bool { return t.start >= pos })
	if failed < 0 {
		failed = len(p.tokens)
	}
	for i := min(failed, len(p.tokens)-1); i >= 0; i-- {
		t := p.tokens[i]
		if t.kind == pg.Token_Op && strings.Contains(p.textOf(t), "`") {
			return sql.Unsupported("a name between backquotes").At(t.start).WithHint("Put it between double quotes.")
		}
		if !t.isWord() && !p.atIndex(i, "*") {
			continue
		}
		for _, other := range otherSyntaxes {
			if p.failsIn(other, i, failed) {
				return sql.Unsupported("%s", other.name).At(t.start).WithHint("%s", other.hint)
			}
		}
	}
	return nil
}

// patternInWindow returns the index of the PATTERN of a window in OVER or WINDOW, or -1. The grammar may
// fail far before it, at the name of a measure.
func (p *parser) patternInWindow() int {
	var open []int
	for i, t := range p.tokens {
		switch depth := len(open); {
		case t.nesting() > 0:
			open = append(open, i)
		case depth == 0:
		case t.nesting() < 0:
			open = open[:depth-1]
		case p.atIndex(i, "pattern", "(") && p.opensWindow(open[depth-1]) && p.isOneOf(p.closing(i+1)+1, "subset", "define"):
			return i
		}
	}
	return -1
}

// opensWindow reports whether the parenthesis at token i follows OVER, or the WINDOW w AS that names a window.
func (p *parser) opensWindow(i int) bool {
	return i >= 3 && (p.atIndex(i-1, "over") || p.atIndex(i-1, "as") && p.isOneOf(i-3, "window", ",") && p.before(i, "window") >= 0)
}

// failsIn reports whether some syntax starts at token i, and is why the grammar has failed at a later one.
func (p *parser) failsIn(other otherSyntax, i, failed int) bool {
	first, _, _ := strings.Cut(other.words, " ")
	if !p.atIndex(i, first) {
		return false
	}
	words := strings.Fields(other.words)
	last := i + len(words) - 1
	switch {
	case !p.atIndex(i, words...):
		return false
	case first == "ceil" || first == "floor":
		return p.atIndex(failed, "to") && failed == p.closing(last)-2
	case first == "try_cast":
		return p.atIndex(failed, "as") && failed < p.closing(last)
	default:
		return failed <= last+1
	}
}
