package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
)

// A Statement is one parsed statement. Its concrete type is a pointer to one of
// this package's structs. Statements are immutable and may be shared.
type Statement interface {
	// Text returns the statement as written, without its semicolon.
	Text() string
	setText(string)
}

// written gives a struct the methods of a Statement.
type written struct{ text string }

func (w *written) Text() string        { return w.text }
func (w *written) setText(text string) { w.text = text }

// An Ident is a name, folded to lower case unless it was quoted.
// Here and everywhere, Pos is a byte offset for sql.Error.At, or -1.
type Ident struct {
	Name string
	Pos  int
}

// A Name names an object. Schema is empty when it was left out. A database
// qualifier is dropped, since a server has one database under any name.
type Name struct {
	// Database is empty unless the name has three parts.
	Database     string
	Schema, Name string
	Pos          int
	// Signature is nil unless the name is a function's, and the types of its inputs follow it.
	Signature *Signature
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// An Option is one entry of an option list. Name is in lower case, with any
// dots. Value is a string's contents, a number or a word; it is "true" when left out.
type Option struct {
	Name, Value string
	Pos         int
	// Secret is set for SECRET name, and Connection for the option "connection" unless its value is a string. Value is then as written.
	Secret, Connection *Name
}

// A Tree is a part of a statement as PostgreSQL's grammar gave it. It is for the binder alone.
type Tree[N any] struct {
	Node N
	// Offset turns the locations in Node into positions in the parsed text.
	Offset int
	Marks  Marks
}

// Marks records the streaming join syntax that was lifted out of a Tree's text.
type Marks struct {
	// Matches holds the nodes that stand for MATCH_RECOGNIZE, and not for TABLESAMPLE.
	Matches map[*pg.RangeTableSample]*Match
	// AsOf holds the joins that were written ASOF JOIN.
	AsOf map[*pg.JoinExpr]bool
	// SystemTime holds the relations that FOR SYSTEM_TIME AS OF followed.
	SystemTime map[*pg.RangeVar]SystemTime
	// Qualify holds the condition of each SELECT that had QUALIFY.
	Qualify map[*pg.SelectStmt]*pg.Node
	// Overwritten says that the text had any syntax that PostgreSQL's grammar lacks.
	Overwritten bool
}

// An Expr is a scalar expression that the planner has yet to bind.
type Expr struct {
	Tree[*pg.Node]
	// Text is the expression in SQL. The arguments of EXECUTE have none.
	Text string
	Pos  int
}

// A TypeName is a type as written, which the planner resolves.
type TypeName struct{ Tree[*pg.TypeName] }

// A Query is a SELECT, VALUES or TABLE. It is a Statement, and part of others.
type Query struct {
	written
	Tree[*pg.SelectStmt]
	Emit Emit
}

// Emit is a query's EMIT clause. The zero value emits every change.
type Emit struct {
	OnWindowClose bool
	// Every is the interval of EMIT EVERY.
	Every *Expr
	Pos   int
}

// An Action is what a Write does to rows. The values are the command tags.
type Action string

// The actions.
const (
	Insert Action = "INSERT"
	Update Action = "UPDATE"
	Delete Action = "DELETE"
	Merge  Action = "MERGE"
)

// A Write is an INSERT, UPDATE, DELETE or MERGE.
type Write struct {
	written
	Tree[*pg.Node]
	Action Action
	Table  Name
}

// Explain is EXPLAIN of a Query, Write, CreateView, CreateSink or Running.
type Explain struct {
	written
	Statement Statement
	// Options holds what was in parentheses, and ANALYZE and VERBOSE written bare.
	Options []Option
}

// Running names the materialized view or sink whose stored plan EXPLAIN is to show.
type Running struct {
	written
	Kind Kind
	Name Name
}

// Flush is FLUSH.
type Flush struct{ written }

// Backup is BACKUP TO 'folder'.
type Backup struct {
	written
	Folder string
}

// Subscribe is SUBSCRIBE to Relation, or to Query if that is not nil.
type Subscribe struct {
	written
	Relation Name
	Query    *Query
	Options  []Option
	// After is the epoch to resume after, or nil.
	After *Expr
}

// Copy is COPY between a client and Table, or of Source to a client.
type Copy struct {
	written
	Table   Name
	Columns []Ident
	// Source is a Query, Write or Subscribe. For COPY table TO it is the equivalent Query.
	Source Statement
	From   bool
	// Options has the names of the parenthesised form. A list of columns is joined by commas.
	Options []Option
}
