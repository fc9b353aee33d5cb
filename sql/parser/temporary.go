package parser

import (
	"strings"

	"github.com/weirdb/weir/sql"
)

// A CommitAction is what follows ON COMMIT. It is empty if there is no such clause.
type CommitAction string

// The actions.
const (
	PreserveRows CommitAction = "PRESERVE ROWS"
	DeleteRows   CommitAction = "DELETE ROWS"
	DropTable    CommitAction = "DROP"
)

// tempSchema is the schema that TEMPORARY stands for.
const tempSchema = "pg_temp"

// ErrLastingSchema refuses a temporary relation whose name has another schema.
var ErrLastingSchema = sql.Errorf(sql.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")

// acceptTemporary takes any of the ways to write TEMPORARY.
func (p *parser) acceptTemporary() bool {
	for _, word := range []string{"temp", "temporary"} {
		if p.accept(word) || p.accept("local", word) || p.accept("global", word) {
			return true
		}
	}
	return false
}

// createTemporary parses what follows CREATE TEMPORARY, or returns nil to leave it to the grammar.
func (p *parser) createTemporary(replace bool) Statement {
	var statement Statement
	switch {
	case p.accept("view"):
		statement = p.createView(&CreateView{Replace: replace})
	case p.accept("recursive", "view"):
		statement = recursive(p.createView(&CreateView{Replace: replace}))
	case p.accept("table"):
		statement = replacing(replace, p.createTable(Table))
	}
	switch s := statement.(type) {
	case *CreateView:
		s.Name = temporaryName(s.Name)
	case *CreateTable:
		s.Name = temporaryName(s.Name)
	case *CreateTableAs:
		s.Name = temporaryName(s.Name)
	}
	return statement
}

// temporaryName returns the name of a relation that is made TEMPORARY, with the schema which that implies.
func temporaryName(name Name) Name {
	switch {
	case name.Schema == "":
		name.Schema = tempSchema
	case name.Schema != tempSchema && !strings.HasPrefix(name.Schema, tempSchema+"_"):
		panic(ErrLastingSchema.At(name.Pos))
	}
	return name
}

// onCommit takes an ON COMMIT clause, if one comes next.
func (p *parser) onCommit() CommitAction {
	if !p.accept("on", "commit") {
		return ""
	}
	switch {
	case p.accept("drop"):
		return DropTable
	case p.accept("delete", "rows"):
		return DeleteRows
	default:
		p.expect("preserve", "rows")
		return PreserveRows
	}
}
