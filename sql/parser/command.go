package parser

import (
	"github.com/weirdb/weir/sql"
)

func (p *parser) explain() Statement {
	e := &Explain{}
	if p.at("(") && p.peek(1).isWord() && !p.startsQuery(1) {
		e.Options = p.options()
	}
	for _, word := range []string{"analyse", "analyze", "verbose"} {
		if pos := p.pos(); p.accept(word) {
			e.Options = append(e.Options, Option{Name: word, Value: "true", Pos: pos})
		}
	}
	for i, o := range e.Options {
		if o.Name == "analyse" {
			e.Options[i].Name = "analyze"
		}
	}
	first := p.peek(0)
	switch {
	case p.at("explain"):
		p.fail()
	case p.at("materialized", "view"), p.at("sink"):
		kind, _ := p.objectKind()
		e.Statement = &Running{Kind: kind, Name: p.name()}
		return e
	}
	e.Statement = p.statement()
	if cursor, ok := e.Statement.(*Declare); ok {
		e.Statement = cursor.Source
	}
	switch s := e.Statement.(type) {
	case *Query, *Write, *Execute, *CreateView, *CreateSink:
		return e
	case *CreateTableAs:
		refuseIf(s.Execute != nil, "EXPLAIN of CREATE TABLE AS EXECUTE")
		return e
	case *Refresh, *Subscribe:
		panic(sql.Unsupported("EXPLAIN of this statement").At(first.start))
	default:
		panic(p.syntaxError(first))
	}
}

func (p *parser) startsQuery(i int) bool {
	return p.atIndex(i, "select") || p.atIndex(i, "with") || p.atIndex(i, "values") || p.atIndex(i, "table")
}

func (p *parser) subscribe() Statement {
	s := &Subscribe{}
	p.accept("to")
	if p.at("(") {
		s.Query = p.parenthesized().query()
	} else {
		s.Relation = p.name()
	}
	s.Options = p.withOptions()
	if p.accept("after") {
		s.After = p.expr()
	}
	return s
}

// copyQuery parses COPY (statement) TO.
func (p *parser) copyQuery() Statement {
	p.expect("copy")
	inside := p.parenthesized()
	first := inside.peek(0)
	source := inside.statement()
	switch source.(type) {
	case *Query, *Write, *Subscribe:
	default:
		panic(p.syntaxError(first))
	}
	c := converter{p.grammar("COPY (SELECT) ", "")}.statement().(*Copy)
	c.Source = source
	return c
}

// prepare parses what follows PREPARE, or returns nil for PREPARE TRANSACTION.
func (p *parser) prepare() Statement {
	if p.at("transaction") && p.peek(1).isString() {
		return nil
	}
	s := &Prepare{Name: p.ident().Name}
	if p.at("(") {
		p.list(func(entry *parser) { s.Types = append(s.Types, entry.typeName()) })
	}
	p.expect("as")
	first := p.peek(0)
	switch s.Statement = p.statement(); s.Statement.(type) {
	case *Query, *Write:
		return s
	default:
		panic(p.syntaxError(first))
	}
}

func (p *parser) declare() Statement {
	d := &Declare{Name: p.ident().Name}
	for !p.accept("cursor") {
		switch {
		case p.accept("binary"):
			d.Binary = true
		case p.accept("scroll"):
			d.Scroll = true
		case p.accept("no", "scroll"):
			d.NoScroll = true
		case p.accept("insensitive"), p.accept("asensitive"):
		default:
			p.fail()
		}
	}
	if d.Scroll && d.NoScroll {
		panic(sql.Errorf(sql.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL"))
	}
	d.Hold = !p.accept("without", "hold") && p.accept("with", "hold")
	p.expect("for")
	if p.at("subscribe") {
		refuseIf(d.Scroll, "a SCROLL cursor over a subscription")
		d.Source = p.statement()
	} else {
		d.Source = p.query()
	}
	return d
}

func (p *parser) fetch() Statement {
	f := p.take(p.find("with")).byGrammar().(*Fetch)
	f.Options = p.withOptions()
	return f
}

// show parses what follows SHOW, or returns nil for a setting.
func (p *parser) show() Statement {
	if p.accept("create", "all") {
		return &ShowCreate{All: true}
	}
	for _, kind := range []Kind{Type, Domain} {
		if p.accept("create", string(kind)) {
			return &ShowCreate{Kind: kind, Name: p.name()}
		}
	}
	if p.accept("create", "function") {
		return &ShowCreate{Kind: Function, Name: p.functionReference()}
	}
	if p.accept("create") {
		kind, ok := p.objectKind()
		if !ok {
			p.fail()
		}
		return &ShowCreate{Kind: kind, Name: p.name()}
	}
	s := &ShowObjects{}
	switch {
	case p.accept("materialized", "views"):
		s.Kind = MaterializedView
	case p.accept("indexes"):
		s.Kind = Index
	}
	for _, kind := range []Kind{Table, Source, Sink, View, Schema, Secret, Connection, Function} {
		if s.Kind == "" && p.accept(string(kind)+"s") {
			s.Kind = kind
		}
	}
	if s.Kind == "" {
		return nil
	}
	if p.accept("from") {
		s.Schema = p.ident().Name
	}
	return s
}
