package parser

import (
	"slices"

	"github.com/weirdb/weir/sql"
)

// A fieldClause is FIELD 'name', which may stand anywhere after a column's type.
type fieldClause struct {
	name string
	pos  int
	// entry counts the commas before it, and so says which entry of a list it is in.
	entry int
}

// liftFields takes the FIELD clauses that are outside brackets out of the remaining tokens, since the grammar lacks them.
func (p *parser) liftFields() (clauses []fieldClause) {
	for {
		entry := 0
		i := p.search(func(i int) bool {
			if p.atIndex(i, ",") {
				entry++
			}
			return i > 0 && i+1 < len(p.tokens) && p.atIndex(i, "field") && p.tokens[i+1].isString()
		})
		if i == len(p.tokens) {
			return clauses
		}
		value := &parser{source: p.source, tokens: p.tokens[i+1 : i+2], stop: p.peek(i + 2)}
		clauses = append(clauses, fieldClause{name: value.stringConstant(), pos: p.tokens[i].start, entry: entry})
		p.overwrite(p.tokens[i:i+2], "")
		p.tokens = slices.Concat(p.tokens[:i], p.tokens[i+2:])
	}
}

// apply gives a column its field.
func (f fieldClause) apply(c *Column) {
	switch {
	case c.Field != "":
		panic(sql.Errorf(sql.SyntaxError, `multiple fields specified for column "%s"`, c.Name).At(f.pos))
	case f.name == "":
		panic(sql.Errorf(sql.InvalidName, "the name of a field cannot be empty").At(f.pos))
	}
	c.Field = f.name
}

func (f fieldClause) misplaced() *sql.Error {
	return sql.Errorf(sql.SyntaxError, "FIELD belongs in the definition of a column").At(f.pos)
}

// elementWithField is tableElement for an entry that may have a FIELD clause.
func (p *parser) elementWithField(t *CreateTable) {
	clauses, column := p.liftFields(), len(t.Columns)
	p.tableElement(t)
	for _, f := range clauses {
		if column == len(t.Columns) {
			panic(f.misplaced())
		}
		f.apply(&t.Columns[column])
	}
}

// liftAddedFields is liftFields for a whole statement, of which only one that can add columns has any.
func (p *parser) liftAddedFields() []fieldClause {
	if p.at("alter", "table") || p.at("alter", "source") {
		return p.liftFields()
	}
	return nil
}

// applyAddedFields gives their fields to the columns that a statement adds.
func applyAddedFields(s Statement, clauses []fieldClause) {
	for _, f := range clauses {
		alter, ok := s.(*Alter)
		if !ok || f.entry >= len(alter.Changes) {
			panic(f.misplaced())
		}
		add, ok := alter.Changes[f.entry].(AddColumn)
		if !ok {
			panic(f.misplaced())
		}
		f.apply(&add.Column)
		alter.Changes[f.entry] = add
	}
}
