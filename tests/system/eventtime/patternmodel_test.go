package eventtime_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file has random MATCH_RECOGNIZE clauses, and a plain backtracking matcher that says what they give.

// An event is a row of the table events (id, k, at, x).
type event struct{ id, k, at, x int }

// absent stands for NULL. Any comparison with it is made false by hand.
const absent = math.MinInt

func shown(n int) string {
	if n == absent {
		return "NULL"
	}
	return fmt.Sprint(n)
}

func below(a, b int) bool { return a != absent && b != absent && a < b }

// A trial is an attempt to match a partition's rows from one of them on.
type trial struct {
	rows   []event
	start  int
	number int
	// taken has the variable of each row so far, and hidden says which of them are excluded.
	taken  []string
	hidden []bool
}

// of returns the positions of those among the first n rows whose variable is one of some letters.
func (t *trial) of(variables string, n int) (positions []int) {
	for i, v := range t.taken[:n] {
		if strings.Contains(variables, v) {
			positions = append(positions, t.start+i)
		}
	}
	return positions
}

// pick returns a column of the row that is shift after the one at an index of positions, which counts from the end if it is negative.
func (t *trial) pick(positions []int, index, shift int, column func(event) int) int {
	if index < 0 {
		index += len(positions)
	}
	if index < 0 || index >= len(positions) || positions[index]+shift < 0 || positions[index]+shift >= len(t.rows) {
		return absent
	}
	return column(t.rows[positions[index]+shift])
}

func xOf(e event) int  { return e.x }
func idOf(e event) int { return e.id }

// values returns the x of some rows, without NULLs.
func (t *trial) values(positions []int) (values []int) {
	for _, p := range positions {
		if t.rows[p].x != absent {
			values = append(values, t.rows[p].x)
		}
	}
	return values
}

func (t *trial) sum(positions []int) int {
	total := absent
	for _, x := range t.values(positions) {
		total = max(total, 0) + x
	}
	return total
}

func (t *trial) distinct(positions []int) int {
	return len(slices.Compact(slices.Sorted(slices.Values(t.values(positions)))))
}

const (
	// Every pattern has the variables a, b and c, and the subset u of a and b.
	anyVariable = "abc"
	subset      = "ab"
)

// A halt ends a trial by a panic.
type halt int

const (
	raisesError halt = iota
	needsMoreRows
	takesTooLong
)

// A definition is a variable's condition on the last row of a trial. ahead says how many later rows it reads.
type definition struct {
	sql   string
	holds func(t *trial) bool
	ahead int
}

func randomDefinition(r *rand.Rand, v string, kinds int) definition {
	c, other := r.IntN(4), string(anyVariable[r.IntN(3)])
	all := func(t *trial, variables string) []int { return t.of(variables, len(t.taken)) }
	x := func(t *trial, shift int) int { return t.pick(all(t, anyVariable), -1, shift, xOf) }
	return []definition{
		{sql: "true", holds: func(*trial) bool { return true }},
		{sql: fmt.Sprintf("x <= %d", c), holds: func(t *trial) bool { return below(x(t, 0), c+1) }},
		{sql: fmt.Sprintf("%s.x >= %d", v, c), holds: func(t *trial) bool { return below(c-1, x(t, 0)) }},
		{sql: fmt.Sprintf("x = %d", c), holds: func(t *trial) bool { return x(t, 0) == c }},
		{sql: fmt.Sprintf("x IS DISTINCT FROM %d", c), holds: func(t *trial) bool { return x(t, 0) != c }},
		{sql: "x >= PREV(x)", holds: func(t *trial) bool { return x(t, 0) != absent && below(x(t, -1), x(t, 0)+1) }},
		{sql: fmt.Sprintf("PREV(coalesce(%s.x, 0), 2) < 3", v), holds: func(t *trial) bool {
			return t.start+len(t.taken) > 2 && x(t, -2) < 3
		}},
		// Those above depend on no later row and not on the match so far.
		{sql: "x <= NEXT(x)", ahead: 1, holds: func(t *trial) bool { return x(t, 1) != absent && below(x(t, 0), x(t, 1)+1) }},
		{sql: "6 / x > 2", holds: func(t *trial) bool {
			if x(t, 0) == 0 {
				panic(raisesError)
			}
			return below(x(t, 0), 3)
		}},
		{sql: "x > FIRST(x)", holds: func(t *trial) bool { return below(t.pick(all(t, anyVariable), 0, 0, xOf), x(t, 0)) }},
		{sql: fmt.Sprintf("(%s.x < x) IS NOT TRUE", other), holds: func(t *trial) bool { return !below(t.pick(all(t, other), -1, 0, xOf), x(t, 0)) }},
		{sql: "x < 3 AND (LAST(u.x, 1) > x) IS NOT TRUE", holds: func(t *trial) bool {
			return below(x(t, 0), 3) && !below(x(t, 0), t.pick(all(t, subset), -2, 0, xOf))
		}},
		{sql: fmt.Sprintf("PREV(FIRST(%s.x, 1), 2) IS DISTINCT FROM x", other), holds: func(t *trial) bool { return t.pick(all(t, other), 1, -2, xOf) != x(t, 0) }},
		{sql: fmt.Sprintf("sum(%s.x) < %d", other, 3+c), holds: func(t *trial) bool { return below(t.sum(all(t, other)), 3+c) }},
		{sql: fmt.Sprintf("count(u.*) <= %d", c+1), holds: func(t *trial) bool { return len(all(t, subset)) <= c+1 }},
		{sql: "count(DISTINCT x) <= 2", holds: func(t *trial) bool { return t.distinct(all(t, anyVariable)) <= 2 }},
		{sql: fmt.Sprintf("PREV(CLASSIFIER()) IS DISTINCT FROM '%s'", other), holds: func(t *trial) bool { return len(t.taken) < 2 || t.taken[len(t.taken)-2] != other }},
		{sql: "(MATCH_NUMBER() + id) % 3 > 0", holds: func(t *trial) bool { return (t.number+t.pick(all(t, anyVariable), -1, 0, idOf))%3 > 0 }},
	}[r.IntN(kinds)]
}

const positionalKinds, allKinds = 7, 18

// A measure is a value of a match, of which the first n rows have been seen.
type measure struct {
	sql   string
	value func(t *trial, n int) string
	ahead int
}

var measures = []measure{
	{sql: "count(*)", value: func(_ *trial, n int) string { return shown(n) }},
	{sql: "FINAL count(b.*)", value: func(t *trial, _ int) string { return shown(len(t.of("b", len(t.taken)))) }},
	{sql: "RUNNING sum(u.x)", value: func(t *trial, n int) string { return shown(t.sum(t.of(subset, n))) }},
	{sql: "count(DISTINCT a.x)", value: func(t *trial, n int) string { return shown(t.distinct(t.of("a", n))) }},
	{sql: "max(c.x)", value: func(t *trial, n int) string { return shown(slices.Max(append(t.values(t.of("c", n)), absent))) }},
	{sql: "a.id", value: func(t *trial, n int) string { return shown(t.pick(t.of("a", n), -1, 0, idOf)) }},
	{sql: "FINAL LAST(u.id, 1)", value: func(t *trial, _ int) string { return shown(t.pick(t.of(subset, len(t.taken)), -2, 0, idOf)) }},
	{sql: "FIRST(b.id, 1)", value: func(t *trial, n int) string { return shown(t.pick(t.of("b", n), 1, 0, idOf)) }},
	{sql: "PREV(FIRST(id), 2)", value: func(t *trial, n int) string { return shown(t.pick(t.of(anyVariable, n), 0, -2, idOf)) }},
	{sql: "NEXT(c.id)", ahead: 1, value: func(t *trial, n int) string { return shown(t.pick(t.of("c", n), -1, 1, idOf)) }},
	{sql: "MATCH_NUMBER()", value: func(t *trial, _ int) string { return shown(t.number) }},
	{sql: "coalesce(CLASSIFIER(), '-')", value: func(t *trial, n int) string { return cmp.Or(strings.Join(t.taken[max(n-1, 0):n], ""), "-") }},
}

// labels is in every clause, so that each match is compared row by row.
var labels = measure{sql: "string_agg(CLASSIFIER() || id, '')", value: func(t *trial, n int) (text string) {
	for i, v := range t.taken[:n] {
		text += fmt.Sprint(v, t.rows[t.start+i].id)
	}
	return cmp.Or(text, "NULL")
}}

// A shape is a part of a pattern. match calls rest after each way in which it matches, in order of preference, until one returns true.
type shape struct {
	sql   string
	match func(s *search, rest func() bool) bool
}

// A search is a trial under a clause.
type search struct {
	trial
	*clause
	// frontier is the time below which all rows are known, or never if the partition is complete.
	frontier  int
	excluding bool
	steps     int
}

const never = math.MaxInt

func variable(name string) shape {
	return shape{name, func(s *search, rest func() bool) bool {
		s.steps++
		if s.steps > 20_000 {
			panic(takesTooLong)
		}
		position, deadline, d := s.start+len(s.taken), never, s.definitions[name]
		if s.within > 0 {
			deadline = s.rows[s.start].at + s.within
		}
		switch {
		case position < len(s.rows) && s.rows[position].at >= deadline, position == len(s.rows) && s.frontier >= deadline:
			return false
		case position+d.ahead >= len(s.rows) && s.frontier != never:
			panic(needsMoreRows)
		}
		s.taken, s.hidden = append(s.taken, name), append(s.hidden, s.excluding)
		if d.holds(&s.trial) && rest() {
			return true
		}
		s.taken, s.hidden = s.taken[:len(s.taken)-1], s.hidden[:len(s.hidden)-1]
		return false
	}}
}

func joined(parts []shape, separator string) string {
	var texts []string
	for _, p := range parts {
		texts = append(texts, p.sql)
	}
	return "(" + strings.Join(texts, separator) + ")"
}

func inTurn(s *search, parts []shape, rest func() bool) bool {
	if len(parts) == 0 {
		return rest()
	}
	return parts[0].match(s, func() bool { return inTurn(s, parts[1:], rest) })
}

func sequence(parts ...shape) shape {
	return shape{joined(parts, " "), func(s *search, rest func() bool) bool { return inTurn(s, parts, rest) }}
}

func alternation(parts ...shape) shape {
	return shape{joined(parts, "|"), func(s *search, rest func() bool) bool {
		return slices.ContainsFunc(parts, func(p shape) bool { return p.match(s, rest) })
	}}
}

func permutation(a, b, c shape) shape {
	orders := alternation(sequence(a, b, c), sequence(a, c, b), sequence(b, a, c), sequence(b, c, a), sequence(c, a, b), sequence(c, b, a))
	return shape{"PERMUTE" + joined([]shape{a, b, c}, ", "), orders.match}
}

func exclusion(part shape) shape {
	// under runs f with excluding set, and then puts that back.
	under := func(s *search, excluding bool, f func() bool) bool {
		defer func(old bool) { s.excluding = old }(s.excluding)
		s.excluding = excluding
		return f()
	}
	return shape{"{- " + part.sql + " -}", func(s *search, rest func() bool) bool {
		outer := s.excluding
		return under(s, true, func() bool { return part.match(s, func() bool { return under(s, outer, rest) }) })
	}}
}

// repetition matches a part from least to most times. An optional turn that takes no row is the last.
func repetition(part shape, quantifier string, least, most int, reluctant bool) shape {
	var turns func(s *search, done int, rest func() bool) bool
	turns = func(s *search, done int, rest func() bool) bool {
		before := len(s.taken)
		again := func() bool {
			return done < most && part.match(s, func() bool {
				if done >= least && len(s.taken) == before {
					return rest()
				}
				return turns(s, done+1, rest)
			})
		}
		switch {
		case done < least:
			return again()
		case reluctant:
			return rest() || again()
		default:
			return again() || rest()
		}
	}
	if reluctant {
		quantifier += "?"
	}
	if !strings.Contains(anyVariable, part.sql) {
		part.sql = "(" + part.sql + ")"
	}
	return shape{part.sql + quantifier, func(s *search, rest func() bool) bool { return turns(s, 0, rest) }}
}

var (
	atStart = shape{"^", func(s *search, rest func() bool) bool { return s.start+len(s.taken) == 0 && rest() }}
	atEnd   = shape{"$", func(s *search, rest func() bool) bool {
		ended := s.start+len(s.taken) == len(s.rows)
		if ended && s.frontier != never {
			panic(needsMoreRows)
		}
		return ended && rest()
	}}
)

func randomShape(r *rand.Rand, depth int, excludes bool) shape {
	part := func() shape { return randomShape(r, depth-1, excludes) }
	switch kind := r.IntN(24); {
	case depth == 0 || kind < 2:
		return variable(string(anyVariable[r.IntN(3)]))
	case kind < 6:
		return sequence(part(), part())
	case kind < 8:
		return sequence(part(), part(), part())
	case kind < 11:
		return alternation(part(), part())
	case kind == 11 && depth <= 2:
		return permutation(part(), part(), part())
	case kind == 12 && excludes:
		return exclusion(part())
	case kind == 13:
		return alternation([]shape{atStart, atEnd, sequence()}[r.IntN(3)], part())
	}
	q := []struct {
		text        string
		least, most int
	}{{"*", 0, never}, {"+", 1, never}, {"+", 1, never}, {"?", 0, 1}, {"{2}", 2, 2}, {"{2,}", 2, never}, {"{,2}", 0, 2}, {"{1,3}", 1, 3}}[r.IntN(8)]
	return repetition(part(), q.text, q.least, q.most, r.IntN(3) == 0)
}

// A clause is a MATCH_RECOGNIZE over events, in order of at and id.
type clause struct {
	pattern     shape
	definitions map[string]definition
	measures    []measure
	partitioned bool
	within      int
	output      string
	// skip is what follows AFTER MATCH SKIP.
	skip string
}

func randomClause(r *rand.Rand) *clause {
	c := &clause{definitions: map[string]definition{}, measures: []measure{labels}, partitioned: r.IntN(4) > 0, within: r.IntN(2) * (1 + r.IntN(20))}
	c.output = []string{"ONE ROW PER MATCH", "", "ALL ROWS PER MATCH", "ALL ROWS PER MATCH OMIT EMPTY MATCHES", "ALL ROWS PER MATCH WITH UNMATCHED ROWS"}[r.IntN(5)]
	c.skip = []string{"PAST LAST ROW", "PAST LAST ROW", "PAST LAST ROW", "TO NEXT ROW", "TO NEXT ROW", "TO FIRST b", "TO LAST u", "TO c"}[r.IntN(8)]
	for c.pattern.sql == "" || slices.ContainsFunc(strings.Split(anyVariable, ""), func(v string) bool { return !strings.Contains(c.pattern.sql, v) }) {
		c.pattern = randomShape(r, 2+r.IntN(3), !strings.Contains(c.output, "UNMATCHED"))
	}
	kinds := []int{positionalKinds, allKinds}[r.IntN(2)]
	for v := range strings.SplitSeq(anyVariable, "") {
		c.definitions[v] = randomDefinition(r, v, kinds)
	}
	for range r.IntN(4) {
		c.measures = append(c.measures, measures[r.IntN(len(measures))])
	}
	return c
}

// query returns the clause over a table. Its rows have the measures, and for all rows per match then the row's id.
func (c *clause) query(table string) string {
	var names, list, definitions []string
	for i, m := range c.measures {
		names, list = append(names, fmt.Sprint("m", i)), append(list, fmt.Sprint(m.sql, " AS m", i))
	}
	if strings.HasPrefix(c.output, "ALL") {
		names = append(names, "id")
	}
	for v := range strings.SplitSeq(anyVariable, "") {
		definitions = append(definitions, v+" AS "+c.definitions[v].sql)
	}
	var partition, within string
	if c.partitioned {
		partition = "PARTITION BY k"
	}
	if c.within > 0 {
		within = fmt.Sprintf("WITHIN INTERVAL '%d' SECOND", c.within)
	}
	return fmt.Sprintf("SELECT %s FROM %s MATCH_RECOGNIZE (%s ORDER BY at, id MEASURES %s %s AFTER MATCH SKIP %s PATTERN (%s) %s SUBSET u = (a, b) DEFINE %s)",
		strings.Join(names, ", "), table, partition, strings.Join(list, ", "), c.output, c.skip, c.pattern.sql, within, strings.Join(definitions, ", "))
}

// An answer is what a clause gives. An attempt that raises an error gives no rows.
type answer struct {
	rows             []string
	failed, tooLarge bool
}

// answer returns what the events whose times are below a frontier decide.
func (c *clause) answer(events []event, frontier int) (a answer) {
	partitions := map[int][]event{}
	for _, e := range events {
		if !c.partitioned {
			e.k = 0
		}
		if e.at < frontier {
			partitions[e.k] = append(partitions[e.k], e)
		}
	}
	for _, rows := range partitions {
		slices.SortFunc(rows, func(a, b event) int { return cmp.Or(a.at-b.at, a.id-b.id) })
		c.scan(rows, frontier, &a)
	}
	return a
}

func (c *clause) scan(rows []event, frontier int, a *answer) {
	number, covered := 0, 0
	for start := 0; start < len(rows); {
		s := &search{trial: trial{rows: rows, start: start, number: number + 1}, clause: c, frontier: frontier}
		next, found, stop := s.run()
		switch {
		case stop == takesTooLong:
			a.tooLarge = true
			return
		case stop == needsMoreRows:
			return
		case stop == raisesError:
			a.failed = true
		case found:
			a.rows = append(a.rows, s.output()...)
			number, covered = number+1, max(covered, start+len(s.taken))
		case strings.Contains(c.output, "UNMATCHED") && start >= covered:
			a.rows = append(a.rows, strings.Repeat("NULL|", len(c.measures))+shown(rows[start].id))
		}
		start = max(next, start+1)
	}
}

// run makes the trial, and returns where the next one starts after a match. stop is nil unless a halt has ended it.
func (s *search) run() (next int, found bool, stop any) {
	defer func() {
		stop = recover()
		if _, ok := stop.(halt); stop != nil && !ok {
			panic(stop)
		}
	}()
	found = s.pattern.match(s, func() bool { return true })
	if !found || len(s.taken) == 0 {
		return 0, found, nil
	}
	end := s.start + len(s.taken)
	if s.frontier != never && slices.ContainsFunc(s.measures, func(m measure) bool { return end+m.ahead > len(s.rows) }) {
		panic(needsMoreRows)
	}
	var targets []int
	switch s.skip {
	case "PAST LAST ROW":
		targets = []int{end}
	case "TO NEXT ROW":
		targets = []int{s.start + 1}
	case "TO FIRST b":
		targets = s.of("b", len(s.taken))
		slices.Reverse(targets)
	case "TO LAST u":
		targets = s.of(subset, len(s.taken))
	default:
		targets = s.of("c", len(s.taken))
	}
	if len(targets) == 0 || targets[len(targets)-1] == s.start {
		panic(raisesError)
	}
	return targets[len(targets)-1], true, nil
}

// output returns the rows of a match.
func (s *search) output() (rows []string) {
	row := func(n int, more ...string) string {
		var values []string
		for _, m := range s.measures {
			values = append(values, m.value(&s.trial, n))
		}
		return strings.Join(append(values, more...), "|")
	}
	switch kind := s.clause.output; {
	case !strings.HasPrefix(kind, "ALL"):
		return []string{row(len(s.taken))}
	case len(s.taken) == 0 && !strings.Contains(kind, "OMIT"):
		return []string{row(0, shown(s.rows[s.start].id))}
	}
	for i, hidden := range s.hidden {
		if !hidden {
			rows = append(rows, row(i+1, shown(s.rows[s.start+i].id)))
		}
	}
	return rows
}
