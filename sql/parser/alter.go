package parser

import (
	"github.com/weirdb/weir/sql"
)

// objectKind takes the words that name a kind of object in a schema, if they come next.
func (p *parser) objectKind() (Kind, bool) {
	if p.accept("materialized", "view") {
		return MaterializedView, true
	}
	for _, kind := range []Kind{Table, Source, Sink, View, Index, Secret, Connection} {
		if p.accept(string(kind)) {
			return kind, true
		}
	}
	return "", false
}

// inGrammar reports whether PostgreSQL's grammar has the kind.
func (k Kind) inGrammar() bool { return k != Source && k != Sink && k != Secret && k != Connection }

// asView parses the rest of a statement about a kind that the grammar lacks as if it were
// about a view, which the grammar knows.
func (p *parser) asView(verb string) Statement {
	return converter{p.grammar(verb+" VIEW ", "")}.statement()
}

// alter parses what follows ALTER, or returns nil to leave it to the grammar.
func (p *parser) alter() Statement {
	if p.accept("system", "resume") {
		return &ResumeSystem{}
	}
	kind, ok := p.objectKind()
	if !ok || p.at("only") || p.at("if", "exists", "only") || p.at("all", "in") {
		return nil
	}
	rest := *p
	a := &Alter{Kind: kind, IfExists: p.accept("if", "exists")}
	a.Name = p.name()
	change := p.secretOrConnectionChange(kind)
	if change == nil {
		change = p.streamingChange()
	}
	if change != nil {
		a.Changes = []Change{change}
		return a
	}
	if kind.inGrammar() {
		return nil
	}
	*p = rest
	if a, ok = p.asView("ALTER").(*Alter); !ok {
		panic(sql.Unsupported("this form of ALTER"))
	}
	a.Kind = kind
	return a
}

func (p *parser) streamingChange() Change {
	switch {
	case p.at("set", "(") && p.find(",") == len(p.tokens):
		p.next()
		return SetOptions{p.options()}
	case p.at("reset", "(") && p.find(",") == len(p.tokens):
		p.next()
		return ResetOptions{p.options()}
	case p.at("set", "watermark", "for"):
		p.next()
		return SetWatermark{p.watermark()}
	case len(p.tokens) == 2 && p.accept("drop", "watermark"):
		return SetWatermark{}
	case p.atAddedComputedColumn():
		p.next()
		p.accept("column")
		added := AddColumn{IfNotExists: p.accept("if", "not", "exists")}
		added.Column = p.computedColumn(p.find("as"))
		return added
	case p.accept("pause"):
		return Pause{}
	case p.accept("resume"):
		return Resume{FromEarliest: p.accept("from", "earliest")}
	case p.accept("resync"):
		return Resync{}
	case p.accept("swap", "with"):
		return Swap{With: p.name()}
	case p.accept("rebuild"):
		return Rebuild{}
	}
	return nil
}

// atAddedComputedColumn reports whether what is left is ADD COLUMN name [type] AS expression, which the grammar lacks.
func (p *parser) atAddedComputedColumn() bool {
	as := p.find("as")
	return p.at("add") && as < len(p.tokens) && as < p.find("generated") && p.find(",") == len(p.tokens)
}

// drop parses what follows DROP, or returns nil to leave it to the grammar.
func (p *parser) drop() Statement {
	kind, _ := p.objectKind()
	if kind.inGrammar() {
		return nil
	}
	d := p.asView("DROP").(*Drop)
	d.Kind = kind
	return d
}

// comment parses what follows COMMENT ON, or returns nil to leave it to the grammar.
func (p *parser) comment() Statement {
	kind, _ := p.objectKind()
	if kind.inGrammar() {
		return nil
	}
	c := p.asView("COMMENT ON").(*Comment)
	c.Kind = kind
	return c
}

// blankGrantedKind lets GRANT and REVOKE name a kind of relation after ON. For
// the grammar every relation is a table, and that word is optional.
func (p *parser) blankGrantedKind() {
	i := p.find("on") + 1
	if (p.atIndex(i, "secret") || p.atIndex(i, "connection")) && p.peek(i+1).isName() {
		panic(sql.Unsupported("a privilege on a secret or connection").At(p.peek(i).start).WithHint("Only a superuser can use one."))
	}
	for _, words := range [][]string{{"source"}, {"sink"}, {"view"}, {"materialized", "view"}} {
		if end := i + len(words); p.atIndex(i, words...) && end < len(p.tokens) && p.tokens[end].isName() {
			p.overwrite(p.tokens[i:end], "")
		}
	}
}
