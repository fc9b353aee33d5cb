package parser

// FromSource is FROM Source TABLE 'Table', which makes a table replicate one of another database.
type FromSource struct {
	Source   Name
	Table    string
	TablePos int
	// AllColumns says that (*) stood in place of the columns.
	AllColumns bool
}

// ImportSchema is IMPORT FOREIGN SCHEMA Remote [LIMIT TO (Only) | EXCEPT (Except)] FROM SERVER Source INTO Into.
type ImportSchema struct {
	written
	Remote       Ident
	Only, Except []Ident
	Source       Name
	Into         Ident
}

// fromSource parses what follows FROM in CREATE TABLE.
func (p *parser) fromSource(allColumns bool) *FromSource {
	from := &FromSource{Source: p.name(), AllColumns: allColumns}
	p.expect("table")
	from.TablePos = p.pos()
	from.Table = p.stringConstant()
	return from
}

// importSchema parses what follows IMPORT.
func (p *parser) importSchema() Statement {
	p.expect("foreign", "schema")
	s := &ImportSchema{Remote: p.ident()}
	switch {
	case p.accept("limit", "to"):
		s.Only = p.tableList()
	case p.accept("except"):
		s.Except = p.tableList()
	}
	p.expect("from", "server")
	s.Source = p.name()
	p.expect("into")
	s.Into = p.ident()
	p.refuse("OPTIONS in IMPORT FOREIGN SCHEMA", "options")
	return s
}

// tableList takes a parenthesized list of at least one name.
func (p *parser) tableList() []Ident {
	if !p.at("(") {
		p.fail()
	}
	if p.at("(", ")") {
		panic(p.syntaxError(p.peek(1)))
	}
	return p.identList()
}
