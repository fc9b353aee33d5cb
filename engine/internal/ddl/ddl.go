// Package ddl carries out the statements that change the catalog.
//
// A statement edits its transaction's draft of the catalog. Views, sinks and indexes are only planned
// then, and built by the commit. The few statements that act on another program run on their own.
//
// A [Runner] routes a statement and commits a draft, and an [edit.Editor] finds and changes
// objects in one version of the catalog. Each statement is a function that takes one of the two.
// Where several steps share state, they are the methods of a type named below.
//
// Read it in this order:
//
//	ddl.go         the Runner, and the function that each statement goes to
//	draft.go       how the Runner edits the draft, or rehearses an edit
//	carry.go       planning again the dependants of what an edit has changed
//	commit.go      the commit of a draft; outlook.go says what that would do
//	own.go         the statements that cannot be part of a transaction
//	edit/          the Editor: lookups, ownership and notices
//	schema.go      CREATE, ALTER and DROP SCHEMA
//	sequence.go    CREATE SEQUENCE; altersequence.go changes its parameters and its owner, and identity columns
//	type.go        CREATE TYPE and CREATE DOMAIN; altertype.go and droptype.go alter and drop them
//	typeusers.go   how the objects that use a type follow it; relabel.go is for RENAME VALUE, and sourcereaders.go for a type in a source
//	tuning.go      the clauses that tune PostgreSQL's storage
//	comment.go     COMMENT ON
//	access/        roles, GRANT and REVOKE
//	table.go       CREATE TABLE and CREATE SOURCE, and tableDefinition
//	column.go      a tableDefinition's columns
//	constraint.go  a tableDefinition's constraints
//	like.go        what it copies from other relations
//	temporary.go   what may depend on temporary objects, and their removal
//	tableas.go     CREATE TABLE AS
//	replicated.go  CREATE TABLE ... FROM a source, and IMPORT FOREIGN SCHEMA
//	database.go    what those, and the CREATE and DROP of their source, do in its database
//	resync.go      their RESYNC
//	option/        the engine's WITH options
//	connector.go   making and checking an object's connector
//	secret.go      CREATE and ALTER SECRET
//	connection.go  CREATE and ALTER CONNECTION
//	reference/     the options that name a secret or a connection
//	redact.go      hiding the secrets in a statement's text
//	drop.go        DROP, and what CASCADE takes with it
//	plainview.go   CREATE VIEW
//	function.go    CREATE and ALTER FUNCTION; callers.go has the tables that call one follow it
//	overload.go    the overloads that would leave a stored call ambiguous
//	view.go        materialized views; flow.go plans them and sinks
//	sink.go        creating and replacing a sink
//	index.go       CREATE INDEX; indexkey.go binds its key and predicate
//	replace.go     replacing and rebuilding a materialized view
//	explain.go     EXPLAIN of a replacement
//	alter.go       ALTER, and alteration, which applies it to a copy of the object
//	altertable.go  an alteration's changes to columns and constraints
//	redefine.go    an alteration that takes a source to a whole new definition
//	retype.go      an alteration's change of a column's type
//	rename.go      an alteration's renaming of a constraint
//	rewrite.go     tableRewrite, which checks or converts the rows of an altered table
//	resume.go      resuming sinks, and ALTER SYSTEM RESUME
//	flink.go       creating and explaining a view on Flink
//	flinkjobs.go   jobGuard, which keeps Flink's jobs in step with the catalog
package ddl

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/access"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/sequence"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A Runner runs statements over one scope, whose Draft they change.
type Runner struct {
	*query.Scope
	// Holder has the tables that the transaction has locked.
	Holder *loop.Holder
	Jobs   *jobs.Supervisor
	// Files is the folder that file connectors stay beneath.
	Files  *os.Root
	Notice func(*sql.Error)
	// MoveSequence restarts a sequence in the transaction.
	MoveSequence func(*catalog.Object, sequence.Position)
	// ParamTypes holds the types of the statement's parameters.
	ParamTypes []sql.Type
	// Rerun says that the statement is from a script which may have been run before.
	Rerun bool
	// Alone says that the commit follows the statement at once, and Pinned that the transaction must go on reading its snapshot.
	Alone, Pinned bool
	// LockTimeout, unless zero, bounds the wait for a table that another transaction has locked.
	LockTimeout time.Duration

	// onItsOwn says that the running statement commits its own edits, and rehearsal that none is ever committed.
	onItsOwn, rehearsal bool
	// rehearsalIDs is shared by the rehearsals of one runner, so that they use up none of the server's ids.
	// Its ids are above all that the scope can see, but another transaction may take the same.
	rehearsalIDs *catalog.IDs
	// broken is nil outside Together. It says what is wrong with each view that the statements so far have left without an input.
	broken map[catalog.ID]error
	// stale lists the stored expressions that those statements have left behind the functions that they call.
	stale []staleExpression
}

// Tag returns a statement's command tag, or the empty string if it is not one for this package.
func Tag(statement parser.Statement) string {
	tag, _ := route(statement)
	return tag
}

// Run carries out a statement that has a Tag.
func (r *Runner) Run(ctx context.Context, statement parser.Statement) (tag string, err error) {
	tag, run := route(statement)
	guard := jobGuard{scope: r.Scope, supervisor: r.Jobs}
	if err := guard.check(ctx, statement); err != nil {
		return tag, err
	}
	r.onItsOwn = OnItsOwn(statement) && !r.rehearsal
	defer func() { r.onItsOwn = false }()
	ownTag, err := run(ctx, r)
	if err == nil && r.onItsOwn {
		err = guard.settle(ctx)
	}
	return cmp.Or(ownTag, tag), err
}

// AlreadyRun reports whether a statement is a CREATE that, word for word, made something that is still there.
func (r *Runner) AlreadyRun(statement parser.Statement) bool {
	if s, ok := statement.(*parser.CreateSchema); ok {
		return r.Names.Catalog.Schemas[s.Name.Name] != nil
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") + ";" }
	text, schemas := words(Redact(statement)), r.Names.Schemas()
	return slices.ContainsFunc(r.Names.Catalog.Everything(), func(o *catalog.Object) bool {
		// A definition does not show a secret's value.
		if s, ok := statement.(*parser.CreateSecret); ok && s.Value != o.Secret {
			return false
		}
		// The same words make another object when another schema comes first in the search path.
		meant := len(schemas) > 0 && o.Schema == schemas[0] || strings.Contains(text, o.Schema+".")
		return meant && strings.HasPrefix(words(o.Definition), text)
	})
}

// An action runs one statement. The tag that it returns, unless empty, replaces the statement's usual one.
type action func(context.Context, *Runner) (tag string, err error)

// route returns the command tag of a statement and the action that runs it.
func route(statement parser.Statement) (tag string, run action) {
	switch s := statement.(type) {
	case *parser.ImportSchema:
		return "IMPORT FOREIGN SCHEMA", with(importSchema, s)
	case *parser.CreateTable:
		if s.From != nil {
			return "CREATE TABLE", with(createReplicatedTable, s)
		}
		return command("CREATE", s.Kind), with(createTable, s)
	case *parser.CreateView:
		if s.Materialized {
			return "CREATE MATERIALIZED VIEW", with(createMaterializedView, s)
		}
		return "CREATE VIEW", with(createView, s)
	case *parser.CreateFunction:
		return "CREATE FUNCTION", with(createFunction, s)
	case *parser.CreateTableAs:
		return "CREATE TABLE AS", func(ctx context.Context, r *Runner) (string, error) { return createTableAs(ctx, r, s) }
	case *parser.CreateIndex:
		return "CREATE INDEX", with(createIndex, s)
	case *parser.CreateSchema:
		return "CREATE SCHEMA", edits(createSchema, s)
	case *parser.CreateSequence:
		return "CREATE SEQUENCE", edits(createSequence, s)
	case *parser.CreateType:
		return command("CREATE", s.Kind()), edits(createType, s)
	case *parser.Comment:
		return "COMMENT", edits(comment, s)
	case *parser.DefineRole:
		return either(s.Alter, "ALTER ROLE", "CREATE ROLE"), edits(access.DefineRole, s)
	case *parser.Grant:
		return either(s.Revoke, "REVOKE", "GRANT"), edits(access.Grant, s)
	case *parser.AlterDefaultPrivileges:
		return "ALTER DEFAULT PRIVILEGES", edits(access.AlterDefaultPrivileges, s)
	case *parser.GrantRole:
		return either(s.Revoke, "REVOKE ROLE", "GRANT ROLE"), edits(access.GrantRoles, s)
	case *parser.CreateSink:
		return "CREATE SINK", with(createSink, s)
	case *parser.Drop:
		return command("DROP", s.Kind), edits(drop, s)
	case *parser.Alter:
		return command("ALTER", s.Kind), routeAlter(s)
	case *parser.CreateSecret:
		return "CREATE SECRET", edits(createSecret, s)
	case *parser.CreateConnection:
		return "CREATE CONNECTION", edits(createConnection, s)
	case *parser.ResumeSystem:
		return "ALTER SYSTEM", with(resumeSystem, s)
	case *parser.Refresh:
		return "REFRESH MATERIALIZED VIEW", with(refresh, s)
	}
	return "", nil
}

func routeAlter(s *parser.Alter) action {
	switch s.Kind {
	case parser.Schema:
		return edits(alterSchema, s)
	case parser.Type, parser.Domain:
		return with(alterType, s)
	case parser.Function:
		return edits(alterFunction, s)
	case parser.Secret:
		return edits(alterSecret, s)
	case parser.Connection:
		return with(alterConnection, s)
	default:
		return with(alter, s)
	}
}

func command(verb string, kind parser.Kind) string { return verb + " " + strings.ToUpper(string(kind)) }

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// with returns the action that calls f with a statement, and keeps the usual tag.
func with[S any](f func(context.Context, *Runner, S) error, statement S) action {
	return func(ctx context.Context, r *Runner) (string, error) { return "", f(ctx, r, statement) }
}

// edits is with for a statement that is one edit.
func edits[S any](f func(*edit.Editor, S) error, statement S) action {
	return func(ctx context.Context, r *Runner) (string, error) {
		return "", r.edit(ctx, func(e *edit.Editor) error { return f(e, statement) })
	}
}

// CheckKind refuses an object of another kind than a statement says, by the same rule as DROP and ALTER.
func CheckKind(o *catalog.Object, kind parser.Kind) error { return edit.CheckKind(o, kind) }
