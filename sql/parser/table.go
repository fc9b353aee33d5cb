package parser

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// createTable parses what follows CREATE TABLE or CREATE SOURCE.
func (p *parser) createTable(kind Kind) Statement {
	t := &CreateTable{Kind: kind, IfNotExists: p.accept("if", "not", "exists")}
	t.Name = p.name()
	if kind == Table && p.isTableAs() {
		return p.createTableAs(t)
	}
	p.refuse("a typed table", "of")
	p.refuse("partitioning", "partition")
	allColumns := kind == Table && p.accept("(", "*", ")")
	hasColumns := allColumns || p.at("(")
	switch {
	case allColumns:
	case hasColumns:
		p.list(func(entry *parser) { entry.elementWithField(t) })
	case p.done():
		p.fail()
	}
	p.refuse("inheritance", "inherits")
	p.refuse("partitioning", "partition")
	t.AppendOnly = p.accept("append", "only")
	for p.at("include") {
		t.Includes = append(t.Includes, p.include())
	}
	p.refuseStorage()
	t.Options = p.tableOptions()
	t.Format = p.format()
	t.AppendOnly = p.accept("append", "only") || t.AppendOnly
	t.OnCommit = p.onCommit()
	p.refuseStorage()
	switch {
	case kind == Table && p.at("from") && !hasColumns:
		panic(p.syntaxError(p.peek(0)).WithHint("List the columns, or write (*) for all of them."))
	case kind == Table && p.accept("from"):
		t.From = p.fromSource(allColumns)
	case allColumns:
		panic(p.syntaxError(p.peek(0)).WithHint("A table that is declared with (*) needs FROM source TABLE 'name'."))
	}
	return t
}

// tableOptions is withOptions for a table, which may say in either of two ways that its rows have no OIDs.
func (p *parser) tableOptions() []Option {
	if p.accept("without", "oids") {
		return nil
	}
	return slices.DeleteFunc(p.withOptions(), func(o Option) bool {
		refuseIf(o.Name == "oids" && !slices.Contains([]string{"false", "off", "0"}, o.Value), "a table WITH OIDS")
		return o.Name == "oids"
	})
}

func (p *parser) isTableAs() bool {
	i := p.find("as")
	return i < len(p.tokens) && i < p.find("include")
}

func (p *parser) createTableAs(t *CreateTable) Statement {
	as := &CreateTableAs{Name: t.Name, IfNotExists: t.IfNotExists, Columns: p.identList()}
	p.refuseStorage()
	as.Options = p.tableOptions()
	as.OnCommit = p.onCommit()
	p.refuseStorage()
	p.expect("as")
	as.NoData = p.withData()
	if p.at("execute") {
		as.Execute = p.statement().(*Execute)
	} else {
		as.Query = p.query()
	}
	return as
}

// tableElement parses one column, constraint or watermark into t.
func (p *parser) tableElement(t *CreateTable) {
	as := p.find("as")
	switch {
	case p.at("watermark", "for"):
		if t.Watermark != nil {
			panic(sql.Errorf(sql.InvalidTableDefinition, "a relation can have only one WATERMARK").At(p.pos()))
		}
		t.Watermark = p.watermark()
	case as < len(p.tokens) && as < p.find("generated"):
		t.Columns = append(t.Columns, p.computedColumn(as))
	default:
		c := converter{p.grammar("CREATE TABLE t (", ")")}
		c.tableElement(t, c.Node.GetCreateStmt().GetTableElts()[0])
	}
}

func (p *parser) watermark() *Watermark {
	p.expect("watermark", "for")
	w := &Watermark{Column: p.ident()}
	p.expect("as")
	w.Expr = p.take(p.find("allowed", "lateness")).expr()
	if p.accept("allowed", "lateness") {
		w.Lateness = p.expr()
	}
	return w
}

// computedColumn parses name [type] AS expression, given where AS is.
func (p *parser) computedColumn(as int) Column {
	head := p.take(as)
	c := Column{Ident: head.ident()}
	if !head.done() {
		c.Type = head.typeName()
	}
	p.expect("as")
	if len(p.tokens) == 3 && p.accept("proctime", "(", ")") {
		c.ProcessingTime = true
	} else {
		c.Computed = p.expr()
	}
	return c
}

func (p *parser) include() Include {
	p.expect("include")
	part := p.label()
	in := Include{Part: part.Name, Pos: part.Pos}
	if !slices.Contains([]string{"partition", "offset", "key", "timestamp", "payload", "header", "file"}, in.Part) {
		panic(sql.Errorf(sql.SyntaxError, `cannot INCLUDE "%s"`, in.Part).At(in.Pos).
			WithHint("The parts of a message are partition, offset, key, timestamp, payload, header and file."))
	}
	if in.Part == "header" && !p.done() && p.peek(0).isString() {
		in.Header = p.stringConstant()
	}
	if n := min(p.find("as"), p.find("include"), p.find("with", "("), p.find("format")); n > 0 {
		in.Type = p.take(n).typeName()
	}
	if p.accept("as") {
		in.Column = p.ident()
	}
	return in
}
