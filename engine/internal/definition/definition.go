// Package definition writes the present definitions of a catalog's objects as SQL.
//
// It reads only the objects' fields, and never the statements that made them. So two objects that
// mean the same are written the same, whatever ALTERs led to them, and running the text on an
// empty server makes an object that is written the same again.
//
// Read it in this order:
//
//	definition.go  Create, and the kinds that are quickly told
//	table.go       tables and sources
//	expression.go  their defaults, checks and computed columns
//	index.go       indexes
//	sequence.go    sequences, and the serial and identity columns that own one
//	type.go        composite types, enums and domains
//	option.go      WITH, FORMAT, and keeping secrets out of them
//	query.go       views and sinks
//	function.go    functions
//	overload.go    calls whose names have come to mean several functions
//	dump.go        everything, in an order that runs
//	access.go      roles, owners and grants
//	cache.go       definitions in the system relations
//	upgrade.go     views that format 1 made
package definition

import (
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A writer writes the definitions of one catalog.
type writer struct {
	catalog *catalog.Catalog
	// withSecrets makes it write the values of secrets, and not their placeholders.
	withSecrets bool
	// hidden, unless nil, collects the value of each placeholder that is written.
	hidden map[string]string
}

// Create returns the statement that makes an object as it is now, with no semicolon. It is for a session
// whose search path is public, and whose time zone is the object's. A psql variable stands for each
// secret value: see Placeholder. For an object that IsPart of a table, it returns the table's statement.
func Create(c *catalog.Catalog, o *catalog.Object) (string, error) {
	return writer{catalog: c}.create(o)
}

// CreateWithSecrets is Create with the values of the secrets. Its result must never be shown or logged.
func CreateWithSecrets(c *catalog.Catalog, o *catalog.Object) (string, error) {
	return writer{catalog: c, withSecrets: true}.create(o)
}

// IsPart reports whether an object is made by its table's statement: the index of a
// PRIMARY KEY or UNIQUE constraint, or the sequence of a serial or identity column.
func IsPart(c *catalog.Catalog, o *catalog.Object) bool {
	switch o.Kind {
	case catalog.Index:
		return o.Constraint
	case catalog.Sequence:
		return o.On != 0 && OwnSequence(c, c.Get(o.On), o.Counter.Column) != nil
	default:
		return false
	}
}

func (w writer) create(o *catalog.Object) (string, error) {
	if IsPart(w.catalog, o) {
		o = w.catalog.Get(o.On)
	}
	switch o.Kind {
	case catalog.Table, catalog.Source:
		return w.table(o)
	case catalog.View, catalog.MaterializedView:
		return w.view(o)
	case catalog.Function:
		return createFunction(w, o)
	case catalog.Sink:
		return w.sink(o)
	case catalog.Index:
		return createIndex(w, o)
	case catalog.Sequence:
		return sequence(o), nil
	case catalog.Type:
		return userType(o), nil
	case catalog.Domain:
		return createDomain(w, o)
	case catalog.Secret:
		return head(o) + " AS " + w.secret(o, "", o.Secret), nil
	case catalog.Connection:
		return head(o) + " WITH " + block(w.connectionOptions(o)), nil
	default:
		return "", sql.Errorf(sql.WrongObjectType, "%s %s has no definition", o.Kind, o.SQLName())
	}
}

// keyword returns what statements call an object's kind.
func keyword(o *catalog.Object) string { return strings.ToUpper(string(o.Kind)) }

func head(o *catalog.Object) string {
	if o.IsTemporary() {
		return "CREATE " + keyword(o) + " " + catalog.TempAlias + "." + identifier(o.Name)
	}
	return "CREATE " + keyword(o) + " " + o.SQLName()
}

// block returns a list in parentheses, with each entry on a line of its own.
func block(entries []string) string {
	if len(entries) == 0 {
		return "()"
	}
	return "(\n    " + strings.Join(entries, ",\n    ") + "\n)"
}

// columnList returns the names of some of a relation's columns, in parentheses.
func columnList(o *catalog.Object, columns []int) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = identifier(o.Columns[c].Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func identifier(name string) string { return function.QuoteIdentifier(name) }

func literal(text string) string { return function.QuoteLiteral(text) }

// reference returns what names an object after its keyword: a function has the types of its inputs too.
func (w writer) reference(o *catalog.Object) string {
	if o.Kind != catalog.Function {
		return o.SQLName()
	}
	r := routineIn(w.resolver(), o)
	var types []string
	for _, p := range r.Inputs() {
		types = append(types, r.typeName(p.ValueType))
	}
	return o.SQLName() + "(" + strings.Join(types, ", ") + ")"
}
