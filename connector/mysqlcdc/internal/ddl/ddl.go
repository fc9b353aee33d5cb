// Package ddl says what a statement in the binary log may have done to the rows of tables.
//
// It reads only as much as that takes, and takes what it does not know for a rewrite. So it needs no grammar of
// types and expressions, and a definition that a parser would lack, such as that of a spatial column, is no obstacle.
//
//	ddl.go    the effects, and the statements
//	alter.go  the clauses of ALTER TABLE
//	lex.go    tokens
package ddl

import (
	"strings"

	"github.com/weirdb/weir/connector/upstream"
)

// An Effect is one thing that a statement does.
type Effect struct {
	Action Action
	// Table is empty in both parts if the effect may be on any table, and in the second if it is on all of a database.
	Table upstream.Name
	// Column is set for the actions on one, and NewName for RenameColumn.
	Column, NewName string
}

// An Action is a kind of Effect. What leaves columns, keys and rows as they are has none.
type Action int

// The actions.
const (
	// Rewrite may have changed any row, or put another table in this one's place.
	Rewrite Action = iota
	// Truncate removes every row.
	Truncate
	// Drop removes the table.
	Drop
	// AddEmptyColumn adds a column that is NULL in each row, if it can be NULL.
	AddEmptyColumn
	// AddFilledColumn adds a column that may have any values.
	AddFilledColumn
	// DropColumn removes a column.
	DropColumn
	// ModifyColumn gives a column a definition, which may be the one that it had.
	ModifyColumn
	// RenameColumn gives a column another name.
	RenameColumn
	// AddCascade adds a foreign key that changes the table's rows when those of another change.
	AddCascade
	// DropConstraint removes what may be a foreign key.
	DropConstraint
)

// Effects returns what a statement did, given the default database and the sql_mode that it ran with.
func Effects(statement, database string, sqlMode uint64) []Effect {
	r := reading{database: database}
	r.statement(lex(statement, sqlMode))
	return r.effects
}

// A reading collects the effects of one statement.
type reading struct {
	database string
	effects  []Effect
}

func (r *reading) add(action Action, table upstream.Name) {
	r.effects = append(r.effects, Effect{Action: action, Table: table})
}

// unknown notes what may have changed any table.
func (r *reading) unknown() { r.add(Rewrite, upstream.Name{}) }

// takeTable passes a table's name and returns it. It is empty if none comes next.
func (r *reading) takeTable(t *tokens) upstream.Name {
	name := upstream.Name{Schema: r.database, Table: t.takeName()}
	if t.take(".") {
		name = upstream.Name{Schema: name.Table, Table: t.takeName()}
	}
	if name.Schema == "" || name.Table == "" {
		return upstream.Name{}
	}
	return name
}

// onTable notes an action on the table whose name comes next.
func (r *reading) onTable(action Action, t *tokens) {
	table := r.takeTable(t)
	if table == (upstream.Name{}) {
		r.unknown()
		return
	}
	r.add(action, table)
}

// otherObjects lists the words after CREATE, ALTER or DROP that begin a statement which changes no table's rows.
var otherObjects = strings.Fields(`AGGREGATE ALGORITHM DATABASE DEFINER EVENT FULLTEXT FUNCTION INDEX INSTANCE LIBRARY LOGFILE OR PROCEDURE
	RESOURCE ROLE SCHEMA SERVER SPATIAL SQL TABLESPACE TEMPORARY TRIGGER UNDO UNIQUE USER VIEW`)

func (r *reading) statement(t tokens) {
	switch {
	case t.take("ALTER", "TABLE"):
		r.alterTable(t)
	case t.take("TRUNCATE"):
		t.take("TABLE")
		r.onTable(Truncate, &t)
	case t.take("RENAME", "TABLE"), t.take("RENAME", "TABLES"):
		for _, pair := range t.list() {
			r.onTable(Rewrite, &pair)
			pair.take("TO")
			r.onTable(Rewrite, &pair)
		}
	case t.take("DROP", "TABLE"), t.take("DROP", "TABLES"):
		t.take("IF", "EXISTS")
		for _, name := range t.list() {
			r.onTable(Drop, &name)
		}
	case t.take("DROP", "DATABASE"), t.take("DROP", "SCHEMA"):
		t.take("IF", "EXISTS")
		r.add(Drop, upstream.Name{Schema: t.takeName()})
	case t.take("DROP", "INDEX"):
		if strings.EqualFold(t.takeName(), "PRIMARY") {
			t.take("ON")
			r.onTable(Rewrite, &t)
		}
	case t.take("CREATE", "TABLE"):
		// A foreign key may have named the table before it was there.
		if !t.take("IF", "NOT", "EXISTS") && cascades(t) {
			r.onTable(AddCascade, &t)
		}
	case t.takeAny("CREATE", "ALTER", "DROP"):
		if !t.takeAny(otherObjects...) {
			r.unknown()
		}
	case t.takeAny("ANALYZE", "FLUSH", "GRANT", "OPTIMIZE", "REPAIR", "REVOKE"):
	case t.take("RENAME", "USER"), t.take("SET", "PASSWORD"), t.take("SET", "DEFAULT", "ROLE"):
	default:
		r.unknown()
	}
}

// cascades reports whether a definition has a foreign key that changes rows.
func cascades(t tokens) bool {
	return t.has("REFERENCES") && (t.has("CASCADE") || t.has("SET", "NULL") || t.has("SET", "DEFAULT"))
}

// ParseName reads a table's name as MySQL would, with or without its database and backticks.
func ParseName(text, database string) (name upstream.Name, ok bool) {
	if !strings.Contains(text, "`") {
		// With no statement around it, a name needs no quotes for its hyphens and spaces.
		text = "`" + strings.ReplaceAll(text, ".", "`.`") + "`"
	}
	r, t := reading{database: database}, lex(text, 0)
	name = r.takeTable(&t)
	return name, name != upstream.Name{} && len(t) == 0
}
