package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// create parses what follows CREATE, or returns nil to leave it to the grammar.
func (p *parser) create() Statement {
	replace := p.accept("or", "replace")
	if p.acceptTemporary() {
		return p.createTemporary(replace)
	}
	// An ordinary table keeps every promise of an unlogged one.
	if p.accept("unlogged", "table") {
		return replacing(replace, p.createTable(Table))
	}
	p.refuse("an unlogged view", "unlogged", "view")
	p.refuse("an unlogged view", "unlogged", "materialized")
	switch {
	case p.accept("materialized", "view"):
		return p.createView(&CreateView{Materialized: true, Replace: replace})
	case p.accept("view"):
		return p.createView(&CreateView{Replace: replace})
	case p.accept("recursive", "view"):
		return recursive(p.createView(&CreateView{Replace: replace}))
	case p.accept("table"):
		return replacing(replace, p.createTable(Table))
	case p.accept("source"):
		return replacing(replace, p.createTable(Source))
	case p.accept("sink"):
		return replacing(replace, p.createSink())
	case p.accept("function"):
		return p.createFunction(replace)
	case replace:
		return nil
	case p.accept("secret"):
		return p.createSecret()
	case p.accept("connection"):
		return p.createConnection()
	}
	return nil
}

// replacing notes OR REPLACE, if it was written, in the statement that it was written in.
func replacing(replace bool, statement Statement) Statement {
	if !replace {
		return statement
	}
	switch s := statement.(type) {
	case *CreateSink:
		s.Replace = true
	case *CreateTable:
		s.Replace = true
	default:
		panic(sql.Unsupported("CREATE OR REPLACE TABLE ... AS"))
	}
	return statement
}

func (p *parser) createView(v *CreateView) *CreateView {
	v.IfNotExists = p.accept("if", "not", "exists")
	v.Name = p.name()
	v.Columns = p.identList()
	p.refuseStorage()
	v.Options = p.withOptions()
	p.refuseStorage()
	p.expect("as")
	v.Options = append(v.Options, p.checkOption()...)
	if v.Materialized && p.withData() {
		panic(sql.Unsupported("WITH NO DATA").At(p.stop.start).WithHint("A materialized view is always filled and kept current."))
	}
	v.Query = p.query()
	return v
}

// recursive gives a view the query that CREATE RECURSIVE VIEW stands for, in which the view's name is that of a WITH query.
func recursive(v *CreateView) *CreateView {
	if len(v.Columns) == 0 {
		panic(sql.Errorf(sql.SyntaxError, "a recursive view needs a list of columns").At(v.Name.Pos))
	}
	columns := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		columns[i] = sql.QuoteIdentifier(column.Name)
	}
	name, list := sql.QuoteIdentifier(v.Name.Name), strings.Join(columns, ", ")
	prefix := "WITH RECURSIVE " + name + " (" + list + ") AS ("
	whole, err := ParseQuery(prefix + v.Query.Text() + ") SELECT " + list + " FROM " + name)
	if err != nil {
		panic(sql.Errorf(sql.SyntaxError, "%v", err))
	}
	whole.Offset, v.Query = v.Query.Offset-len(prefix), whole
	return v
}

// checkOption takes WITH [LOCAL | CASCADED] CHECK OPTION off the end, and returns the option that it stands for.
func (p *parser) checkOption() []Option {
	scope := "cascaded"
	switch {
	case p.acceptLast("with", "local", "check", "option"):
		scope = "local"
	case !p.acceptLast("with", "cascaded", "check", "option") && !p.acceptLast("with", "check", "option"):
		return nil
	}
	return []Option{{Name: "check_option", Value: scope, Pos: p.stop.start}}
}

// withData takes WITH [NO] DATA off the end, and reports whether NO was there.
func (p *parser) withData() (noData bool) {
	return !p.acceptLast("with", "data") && p.acceptLast("with", "no", "data")
}

// refuseStorage takes the access method and the tablespace that every relation has, and refuses any other.
func (p *parser) refuseStorage() {
	p.accept("using", "heap")
	p.refuse("a table access method", "using")
	p.accept("tablespace", "pg_default")
	p.refuse("TABLESPACE", "tablespace")
}

func (p *parser) createSink() Statement {
	s := &CreateSink{IfNotExists: p.accept("if", "not", "exists")}
	s.Name = p.name()
	if p.accept("from") {
		name := p.take(p.find("with"))
		if name.done() {
			name.fail()
		}
		text := name.remainingText()
		// Its locations are those of its text, as if that had been parsed.
		const prefix = "SELECT * FROM "
		relation := name.name()
		offset := relation.Pos - len(prefix)
		relation.Pos = len(prefix)
		s.Query = selectAll(relation, nil)
		s.Query.Offset = offset
		s.Query.setText(prefix + text)
		name.expectEnd()
	} else {
		p.expect("as")
		s.Query = p.take(p.find("with", "(")).query()
	}
	if !p.at("with") {
		panic(p.syntaxError(p.peek(0)).WithHint("A sink needs WITH (connector = '...')."))
	}
	s.Options = p.withOptions()
	s.Format = p.format()
	return s
}

// format takes FORMAT x ENCODE y (options), if it comes next.
func (p *parser) format() Format {
	pos := p.pos()
	if !p.accept("format") {
		return Format{}
	}
	f := Format{Format: p.label().Name, Pos: pos}
	p.expect("encode")
	f.Encode = p.label().Name
	if p.at("(") {
		f.Options = p.options()
	}
	return f
}

// withOptions takes WITH and a list of options, if they come next.
func (p *parser) withOptions() []Option {
	if !p.accept("with") {
		return nil
	}
	return p.options()
}

// options takes a parenthesized list of name [=] value.
func (p *parser) options() []Option {
	var options []Option
	seen := map[string]bool{}
	p.list(func(entry *parser) {
		o := entry.option()
		if seen[o.Name] {
			panic(sql.Errorf(sql.InvalidParameterValue, `parameter "%s" specified more than once`, o.Name).At(o.Pos))
		}
		seen[o.Name] = true
		options = append(options, o)
	})
	return options
}

func (p *parser) option() Option {
	o := Option{Pos: p.pos(), Value: "true"}
	o.Name = strings.ToLower(p.optionName())
	if !p.accept("=") && p.done() {
		return o
	}
	if p.done() {
		p.fail()
	}
	switch t := p.peek(0); {
	case t.isString():
		o.Value = p.stringConstant()
	case p.atSecretReference():
		o.Value = p.remainingText()
		p.next()
		o.Secret = new(p.name())
	case o.Name == OptionConnection:
		o.Value = p.remainingText()
		o.Connection = new(p.name())
	case t.isWord():
		o.Value = p.label().Name
	default:
		o.Value = p.number()
	}
	return o
}

func (p *parser) optionName() string {
	if !p.done() && p.peek(0).isString() {
		return p.stringConstant()
	}
	parts := []string{p.label().Name}
	for p.accept(".") {
		parts = append(parts, p.label().Name)
	}
	return strings.Join(parts, ".")
}

func (p *parser) number() string {
	sign := ""
	if p.accept("-") {
		sign = "-"
	} else {
		p.accept("+")
	}
	if kind := p.peek(0).kind; kind != pg.Token_ICONST && kind != pg.Token_FCONST {
		p.fail()
	}
	return sign + p.textOf(p.next())
}
