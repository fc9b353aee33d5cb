package parser

import (
	"sort"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// isQualify reports whether token i starts a QUALIFY clause, in a statement that is not PostgreSQL's.
func (p *parser) isQualify(i int) bool {
	if p.tokens[i].kind != pg.Token_IDENT || !p.atIndex(i, "qualify") || i+1 == len(p.tokens) {
		return false
	}
	follows := endsOperand(p.tokens[i-1]) || i > 1 && p.tokens[i-2].kind == dot
	return follows && !p.endsFromItem(i+1) && p.before(i, "from") >= 0 && p.before(i, "from") > p.before(i, "select")
}

// before returns the last token before i that is a keyword and within the same brackets, or -1.
func (p *parser) before(i int, keyword string) int {
	for depth := 0; i > 0 && depth <= 0; {
		i--
		depth += p.tokens[i].nesting()
		if depth == 0 && p.atIndex(i, keyword) {
			return i
		}
	}
	return -1
}

// liftQualify blanks the clause that starts at token i.
func (p *parser) liftQualify(l *lifted, i int) {
	rest := &parser{source: p.source, tokens: p.tokens[i+1:], stop: p.stop}
	condition := rest.take(rest.search(rest.endsQualify))
	last := i + len(condition.tokens)
	selectAt := p.before(i, "select")
	if l.qualifies[selectAt] != nil || selectAt < 0 {
		panic(p.syntaxError(p.tokens[i]))
	}
	if l.qualifies == nil {
		l.qualifies = map[int]*Expr{}
	}
	l.qualifies[selectAt] = condition.expr()
	p.overwrite(p.tokens[i:last+1], "")
}

// endsQualify reports whether token i starts what may follow the condition of a QUALIFY.
func (p *parser) endsQualify(i int) bool {
	switch {
	case i > 0 && p.tokens[i-1].kind == dot:
		return false
	case p.atIndex(i, "for"):
		return p.isOneOf(i+1, "update", "no", "share", "key", "read")
	case p.atIndex(i, "with"):
		return p.isOneOf(i+1, "data", "no", "check", "local", "cascaded")
	default:
		return p.isOneOf(i, ")", "order", "limit", "offset", "fetch", "union", "intersect", "except", "on", "returning")
	}
}

// placeQualifies finds the SELECT of each QUALIFY, by the keyword before its first target.
func (l lifted) placeQualifies(p *parser, tree Tree[*pg.Node]) map[*pg.SelectStmt]*pg.Node {
	if len(l.qualifies) == 0 {
		return nil
	}
	placed := map[*pg.SelectStmt]*pg.Node{}
	eachMessage(tree.Node.ProtoReflect(), func(node any) {
		n, ok := node.(*pg.SelectStmt)
		if !ok || len(n.TargetList) == 0 || n.TargetList[0].GetResTarget().Location < 0 {
			return
		}
		pos := tree.Offset + int(n.TargetList[0].GetResTarget().Location)
		target := sort.Search(len(p.tokens), func(i int) bool { return p.tokens[i].start >= pos })
		selectAt := p.before(target, "select")
		if condition := l.qualifies[selectAt]; condition != nil {
			placed[n] = condition.movedTo(tree.Offset)
			delete(l.qualifies, selectAt)
		}
	})
	for selectAt := range l.qualifies {
		panic(p.syntaxError(p.tokens[selectAt]))
	}
	return placed
}
