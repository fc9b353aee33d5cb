package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

// The grammar lacks MATCH_RECOGNIZE. So all but the clause's expressions is parsed by hand, and is overwritten in place:
//
//	t MATCH_RECOGNIZE (ORDER BY at MEASURES count(*) AS n PATTERN (a+) DEFINE a AS ok) m
//	t CROSS JOIN m    (         at,         count(*),                              ok) m
//
// In the tree, that join is then replaced by a RangeTableSample, which has room for a relation and a list
// of expressions. So whatever walks a tree sees them. Marks.Matches says what they mean.

// A Match is a MATCH_RECOGNIZE clause.
type Match struct {
	// Input is an item of FROM, and Alias that of the result.
	Input *pg.Node
	Alias *pg.Alias

	Partition []*pg.Node
	// Order holds SortBy nodes.
	Order []*pg.Node
	// Rule lacks Within and SkipTo, which the binder works out.
	Rule pattern.Rule
	// Within is nil unless the clause has it.
	Within                *pg.Node
	Measures, Definitions []*NamedExpr
	Subsets               []Subset
	// SkipPos is the position of the Rule's SkipName.
	SkipPos int
	// Final says, by the location of a call, whether FINAL or RUNNING was written before it.
	Final map[int32]bool
}

// A NamedExpr is a measure, or the definition of a variable.
type NamedExpr struct {
	Name Ident
	Expr *pg.Node
}

// A Subset is a name for the rows of several variables.
type Subset struct {
	Name      Ident
	Variables []Ident
}

// standIn takes the place of the word MATCH_RECOGNIZE. Its last letter is the name of a function.
const standIn = "CROSS JOIN m"

// A liftedMatch is a Match whose expressions the grammar has yet to parse.
type liftedMatch struct {
	Match
	// inside holds the tokens between the clause's parentheses, and text the whole clause.
	inside []token
	text   string
	// slots lists the expressions in the order of the text.
	slots []slot
	// final is Final by position.
	final map[int]bool
	// followsJoin says that the input is the right side of a join with no condition, which the grammar completes first.
	followsJoin bool
}

// A slot is the tokens of an expression, and the place for its tree.
type slot struct {
	tokens []token
	tree   **pg.Node
}

// liftedMatches holds a statement's clauses by the position of the function that stands in for each.
type liftedMatches map[int]*liftedMatch

// liftMatches overwrites each MATCH_RECOGNIZE among the remaining tokens.
func (p *parser) liftMatches() (all liftedMatches) {
	for i := 1; i < len(p.tokens); i++ {
		if p.tokens[i].kind != pg.Token_IDENT || !p.atIndex(i, "match_recognize", "(") || !endsOperand(p.tokens[i-1]) || !p.startsMatchClause(i+2) {
			continue
		}
		rest := &parser{source: p.source, tokens: p.tokens[i+1:], stop: p.stop}
		inside := rest.parenthesized()
		m := &liftedMatch{inside: inside.tokens, text: p.text[p.tokens[i].start:inside.stop.end], followsJoin: p.followsBareJoin(i)}
		m.parse(inside)
		p.overwrite(p.tokens[i:i+1], standIn)
		m.leaveExpressions(p.source)
		if all == nil {
			all = liftedMatches{}
		}
		all[p.tokens[i].start+len(standIn)-1] = m
	}
	return all
}

// startsMatchClause tells the clause from an alias or a function that is called match_recognize.
func (p *parser) startsMatchClause(i int) bool {
	opens := func(word string) bool { return p.atIndex(i, word) }
	return slices.ContainsFunc([]string{"partition", "order", "measures", "one", "all", "after", "pattern", "define"}, opens) &&
		!p.atIndex(i+1, ",") && !p.atIndex(i+1, ")")
}

// followsBareJoin reports whether the item of FROM that ends before token i comes after CROSS JOIN or NATURAL JOIN.
func (p *parser) followsBareJoin(i int) bool {
	for depth := 0; i > 0; {
		i--
		depth -= p.tokens[i].nesting()
		kind := p.tokens[i].kind
		switch {
		case depth > 0, i > 0 && p.tokens[i-1].kind == dot:
		case kind == pg.Token_JOIN:
			return p.isBareJoin(i)
		case depth < 0, kind == comma, kind == pg.Token_FROM, kind == pg.Token_USING:
			return false
		}
	}
	return false
}

// isBareJoin reports whether token i is the JOIN of a CROSS JOIN or a NATURAL JOIN.
func (p *parser) isBareJoin(i int) bool {
	for i--; i >= 0; i-- {
		switch p.tokens[i].kind {
		case pg.Token_CROSS, pg.Token_NATURAL:
			return true
		case pg.Token_INNER_P, pg.Token_LEFT, pg.Token_RIGHT, pg.Token_FULL, pg.Token_OUTER_P:
		default:
			return false
		}
	}
	return false
}

// matchKeywords lists the words that can end a list in the clause.
var matchKeywords = [][]string{
	{"order", "by"}, {"measures"}, {"one", "row", "per"}, {"all", "rows"}, {"after", "match"}, {"pattern", "("}, {"within"}, {"subset"}, {"define"},
}

// untilMatchKeyword takes the tokens up to the next part of the clause. Such a word is a name where an operand is due.
func (p *parser) untilMatchKeyword() *parser {
	return p.take(p.search(func(i int) bool {
		if i == 0 || p.atIndex(i, "within", "group") {
			return false
		}
		last := p.tokens[i-1]
		complete := endsOperand(last) || last.kind == pg.Token_ASC || last.kind == pg.Token_DESC || i > 1 && p.atIndex(i-2, "as")
		return complete && slices.ContainsFunc(matchKeywords, func(words []string) bool { return p.atIndex(i, words...) })
	}))
}

// eachEntry calls entry with a parser of each part between commas.
func (p *parser) eachEntry(entry func(*parser)) {
	for more := true; more; more = p.accept(",") {
		entry(p.take(p.find(",")))
	}
}

func (m *liftedMatch) parse(p *parser) {
	m.final = map[int]bool{}
	if p.accept("partition", "by") {
		var keys []*parser
		p.untilMatchKeyword().eachEntry(func(key *parser) { keys = append(keys, key) })
		m.Partition = make([]*pg.Node, len(keys))
		for i, key := range keys {
			m.expression(key, &m.Partition[i])
		}
	}
	if p.accept("order", "by") {
		p.untilMatchKeyword().eachEntry(m.sortKey)
	}
	if p.accept("measures") {
		p.untilMatchKeyword().eachEntry(m.measure)
	}
	m.Rule.Output = p.rowsPerMatch()
	m.skip(p)
	p.expect("pattern")
	patternPos := p.pos()
	m.Rule.Pattern, m.Rule.Variables = parsePattern(p.parenthesized())
	if m.Rule.Output == pattern.WithUnmatched && m.Rule.Pattern.Has(pattern.Exclusion) {
		panic(sql.Errorf(sql.SyntaxError, "a pattern cannot exclude rows under WITH UNMATCHED ROWS").At(patternPos))
	}
	m.within(p)
	if p.accept("subset") {
		p.untilMatchKeyword().eachEntry(m.subset)
	}
	m.within(p)
	if p.accept("define") {
		p.eachEntry(m.definition)
	}
	p.expectEnd()
}

// expression leaves all the remaining tokens to the grammar, whose tree for them will go to a place.
func (m *liftedMatch) expression(p *parser, place **pg.Node) {
	if p.done() {
		p.fail()
	}
	// The grammar reads the expressions as a call's arguments, which could have these too.
	i := p.search(func(i int) bool {
		kind := p.tokens[i].kind
		isQuantifier := i == 0 && (kind == pg.Token_ALL || kind == pg.Token_DISTINCT || p.atIndex(i, "*"))
		return isQuantifier || kind == pg.Token_VARIADIC || p.atIndex(i, "order", "by")
	})
	if i < len(p.tokens) {
		panic(p.syntaxError(p.tokens[i]))
	}
	for i := range p.tokens {
		isFinal := p.atIndex(i, "final")
		beforeCall := p.peek(i+1).isName() && !p.atIndex(i+1, "between") && p.atIndex(i+2, "(")
		if (isFinal || p.atIndex(i, "running")) && beforeCall && (i == 0 || p.tokens[i-1].kind != dot) {
			m.final[p.tokens[i+1].start] = isFinal
			p.overwrite(p.tokens[i:i+1], "")
		}
	}
	m.slots = append(m.slots, slot{p.tokens, place})
}

func (m *liftedMatch) sortKey(p *parser) {
	key := &pg.SortBy{SortbyDir: pg.SortByDir_SORTBY_DEFAULT, SortbyNulls: pg.SortByNulls_SORTBY_NULLS_DEFAULT, Location: -1}
	if p.acceptLast("nulls", "first") {
		key.SortbyNulls = pg.SortByNulls_SORTBY_NULLS_FIRST
	} else if p.acceptLast("nulls", "last") {
		key.SortbyNulls = pg.SortByNulls_SORTBY_NULLS_LAST
	}
	if p.acceptLast("desc") {
		key.SortbyDir = pg.SortByDir_SORTBY_DESC
	} else {
		p.acceptLast("asc")
	}
	m.Order = append(m.Order, &pg.Node{Node: &pg.Node_SortBy{SortBy: key}})
	m.expression(p, &key.Node)
}

func (m *liftedMatch) measure(p *parser) {
	measure := &NamedExpr{}
	m.expression(p.take(p.find("as")), &measure.Expr)
	if !p.accept("as") {
		panic(p.syntaxError(p.peek(0)).WithHint("Each measure needs AS and a name."))
	}
	measure.Name = p.label()
	p.expectEnd()
	m.Measures = append(m.Measures, measure)
}

func (p *parser) rowsPerMatch() pattern.Output {
	if p.accept("one") {
		p.expect("row", "per", "match")
		return pattern.OneRow
	}
	if !p.accept("all") {
		return pattern.OneRow
	}
	p.expect("rows", "per", "match")
	switch {
	case p.accept("omit"):
		p.expect("empty", "matches")
		return pattern.OmitEmpty
	case p.accept("with"):
		p.expect("unmatched", "rows")
		return pattern.WithUnmatched
	case p.accept("show"):
		p.expect("empty", "matches")
	}
	return pattern.AllRows
}

func (m *liftedMatch) skip(p *parser) {
	m.Rule.Skip = pattern.PastLastRow
	if !p.accept("after") {
		return
	}
	p.expect("match", "skip")
	if p.accept("past") {
		p.expect("last", "row")
		return
	}
	p.expect("to")
	m.Rule.Skip = pattern.ToLast
	switch {
	case p.atIndex(1, "pattern", "("): // A variable may be called first or last.
	case p.accept("next", "row"):
		m.Rule.Skip = pattern.ToNextRow
		return
	case p.accept("first"):
		m.Rule.Skip = pattern.ToFirst
	default:
		p.accept("last")
	}
	variable := p.ident()
	m.Rule.SkipName, m.SkipPos = variable.Name, variable.Pos
}

// within takes WITHIN and its interval, unless the clause has had them.
func (m *liftedMatch) within(p *parser) {
	taken := slices.ContainsFunc(m.slots, func(s slot) bool { return s.tree == &m.Within })
	if !taken && p.accept("within") {
		m.expression(p.untilMatchKeyword(), &m.Within)
	}
}

func (m *liftedMatch) subset(p *parser) {
	s := Subset{Name: p.ident()}
	p.expect("=")
	p.parenthesized().eachEntry(func(entry *parser) {
		s.Variables = append(s.Variables, entry.ident())
		entry.expectEnd()
	})
	p.expectEnd()
	m.Subsets = append(m.Subsets, s)
}

func (m *liftedMatch) definition(p *parser) {
	d := &NamedExpr{Name: p.ident()}
	p.expect("as")
	m.expression(p, &d.Expr)
	m.Definitions = append(m.Definitions, d)
}

// leaveExpressions blanks the inside of the clause but for its expressions, and puts commas between those.
func (m *liftedMatch) leaveExpressions(s *source) {
	rest := m.inside
	for i, slot := range m.slots {
		gap := slices.Index(rest, slot.tokens[0])
		separator := ","
		if i == 0 {
			separator = ""
		}
		s.overwrite(rest[:gap], separator)
		rest = rest[gap+len(slot.tokens):]
	}
	if len(rest) > 0 {
		s.overwrite(rest, "")
	}
}

// place replaces the joins that stand in for the clauses, and returns the clause of each node that takes the place of one.
func (all liftedMatches) place(tree Tree[*pg.Node]) map[*pg.RangeTableSample]*Match {
	if len(all) == 0 {
		return nil
	}
	marks := map[*pg.RangeTableSample]*Match{}
	eachMessage(tree.Node.ProtoReflect(), func(message any) {
		node, _ := message.(*pg.Node)
		// Taking one join away can leave another in the same node.
		for node.GetJoinExpr().GetRarg().GetRangeFunction() != nil {
			call := node.GetJoinExpr().Rarg.GetRangeFunction().Functions[0].GetList().Items[0].GetFuncCall()
			m := all[tree.Offset+int(call.GetLocation())]
			if call == nil || m == nil {
				return
			}
			marks[m.replace(node, call, tree.Offset)] = &m.Match
		}
	})
	return marks
}

// replace takes the join that stands in for the clause out of a node, and returns what holds the clause's parts.
func (m *liftedMatch) replace(node *pg.Node, call *pg.FuncCall, offset int) *pg.RangeTableSample {
	join := node.GetJoinExpr()
	function := join.Rarg.GetRangeFunction()
	if function.Ordinality || len(function.Coldeflist) > 0 || len(call.Args) != len(m.slots) {
		panic(sql.Errorf(sql.SyntaxError, "only an alias can follow MATCH_RECOGNIZE").At(offset + int(call.Location)))
	}
	for i, s := range m.slots {
		*s.tree = call.Args[i]
	}
	m.Final = map[int32]bool{}
	for pos, final := range m.final {
		m.Final[int32(pos-offset)] = final
	}
	// The text tells two clauses apart for those who compare trees.
	holder := &pg.RangeTableSample{Args: call.Args, Method: []*pg.Node{pg.MakeStrNode(m.text)}, Location: call.Location - int32(len(standIn)-1)}
	m.Input, m.Alias = join.Larg, function.Alias
	held := &pg.Node{Node: &pg.Node_RangeTableSample{RangeTableSample: holder}}
	if outer := join.Larg.GetJoinExpr(); m.followsJoin && outer != nil {
		m.Input, outer.Rarg = outer.Rarg, held
		outer.Alias, held = join.Alias, join.Larg
	} else if join.Alias != nil {
		m.Alias = join.Alias
	}
	holder.Relation, node.Node = m.Input, held.Node
	return holder
}
