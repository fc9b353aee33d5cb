// Package ddl carries out the statements that change the catalog.
//
// Most are one edit, which finds its names in the catalog that it changes and
// so needs no lock. Views, sinks and indexes are planned first, then built.
package ddl

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A Runner runs one statement.
type Runner struct {
	*query.Scope
	Locks *txn.Locks
	Jobs  *jobs.Supervisor
	// Files is the folder that file connectors stay beneath.
	Files  *os.Root
	Notice func(*sql.Error)
	// ParamTypes holds the types of the statement's parameters.
	ParamTypes []sql.Type

	// tag, unless empty, replaces the statement's usual tag.
	tag string
}

// Tag returns a statement's command tag, or the empty string if it is not one for this package.
func Tag(statement parser.Statement) string {
	tag, _ := new(Runner).route(statement)
	return tag
}

// Run carries out a statement that has a Tag.
func (r *Runner) Run(ctx context.Context, statement parser.Statement) (tag string, err error) {
	tag, run := r.route(statement)
	err = r.mindingJobs(ctx, statement, run)
	return cmp.Or(r.tag, tag), err
}

// AlreadyRun reports whether a statement is a CREATE that, word for word, made something that is still there.
func (r *Runner) AlreadyRun(statement parser.Statement) bool {
	if s, ok := statement.(*parser.CreateSchema); ok {
		return r.Snapshot.Catalog.Schemas[s.Name.Name] != nil
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") + ";" }
	text, schemas := words(Redact(statement)), r.Names.Schemas()
	return slices.ContainsFunc(r.Snapshot.Catalog.All(), func(o *catalog.Object) bool {
		// The same words make another object when another schema comes first in the search path.
		meant := len(schemas) > 0 && o.Schema == schemas[0] || strings.Contains(text, o.Schema+".")
		return meant && strings.HasPrefix(words(o.Definition), text)
	})
}

type action func(context.Context) error

func (r *Runner) route(statement parser.Statement) (tag string, run action) {
	switch s := statement.(type) {
	case *parser.CreateTable:
		return command("CREATE", s.Kind), with(r.createTable, s)
	case *parser.CreateView:
		if s.Materialized {
			return "CREATE MATERIALIZED VIEW", with(r.createMaterializedView, s)
		}
		return "CREATE VIEW", edits(r, (*editor).createView, s)
	case *parser.CreateTableAs:
		return "CREATE TABLE AS", with(r.createTableAs, s)
	case *parser.CreateIndex:
		return "CREATE INDEX", with(r.createIndex, s)
	case *parser.CreateSchema:
		return "CREATE SCHEMA", edits(r, (*editor).createSchema, s)
	case *parser.CreateSequence:
		return "CREATE SEQUENCE", edits(r, (*editor).createSequence, s)
	case *parser.Comment:
		return "COMMENT", edits(r, (*editor).comment, s)
	case *parser.DefineRole:
		return either(s.Alter, "ALTER ROLE", "CREATE ROLE"), edits(r, (*editor).defineRole, s)
	case *parser.Grant:
		return either(s.Revoke, "REVOKE", "GRANT"), edits(r, (*editor).grant, s)
	case *parser.GrantRole:
		return either(s.Revoke, "REVOKE ROLE", "GRANT ROLE"), edits(r, (*editor).grantRoles, s)
	case *parser.CreateSink:
		return "CREATE SINK", with(r.createSink, s)
	case *parser.Drop:
		return command("DROP", s.Kind), edits(r, (*editor).drop, s)
	case *parser.Alter:
		if s.Kind == parser.Schema {
			return "ALTER SCHEMA", edits(r, (*editor).alterSchema, s)
		}
		return command("ALTER", s.Kind), with(r.alter, s)
	case *parser.ResumeSystem:
		return "ALTER SYSTEM", with(r.resumeSystem, s)
	case *parser.Refresh:
		return "REFRESH MATERIALIZED VIEW", with(r.refresh, s)
	}
	return "", nil
}

func command(verb string, kind parser.Kind) string { return verb + " " + strings.ToUpper(string(kind)) }

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func with[S any](f func(context.Context, S) error, statement S) action {
	return func(ctx context.Context) error { return f(ctx, statement) }
}

// edits is with for a statement that is one edit.
func edits[S any](r *Runner, f func(*editor, S) error, statement S) action {
	return func(ctx context.Context) error {
		return r.edit(ctx, func(e *editor) error { return f(e, statement) })
	}
}

// An editor changes one version of the catalog, as one role.
type editor struct {
	names.Resolver
	env *function.Env
	// writes land in the same epoch as the change.
	writes  []commit.Write
	notices []*sql.Error
}

func (r *Runner) editor(c *catalog.Catalog) *editor {
	return &editor{Resolver: r.Names.In(c), env: &r.Env}
}

// draft returns an editor whose changes are thrown away, for trying a change out.
func (r *Runner) draft() *editor { return r.editor(r.Snapshot.Catalog.Clone()) }

// edit applies f to the newest catalog.
func (r *Runner) edit(ctx context.Context, f func(*editor) error) error {
	var notices []*sql.Error
	err := r.Core.Commits.Define(ctx, r.asEdit(f, &notices))
	if err == nil {
		r.tell(notices)
	}
	return err
}

func (r *Runner) asEdit(f func(*editor) error, notices *[]*sql.Error) commit.Edit {
	return func(next *catalog.Catalog) (writes []commit.Write, err error) {
		// This runs on the engine's loop, where a panic would end more than the statement.
		defer func() {
			if p := recover(); p != nil {
				err = sql.Errorf(sql.InternalError, "internal error: %v", p)
			}
		}()
		e := r.editor(next)
		err = f(e)
		*notices = e.notices
		return e.writes, err
	}
}

func (r *Runner) tell(notices []*sql.Error) {
	for _, n := range notices {
		r.Notice(n)
	}
}

func (r *Runner) warn(warnings []*sql.Error) {
	for _, w := range warnings {
		r.Host.Warn(w)
	}
}

func (e *editor) planner() planner.Planner { return planner.Planner{Catalog: e.Resolver, Env: e.env} }

func (e *editor) notice(code sql.Code, format string, args ...any) {
	e.notices = append(e.notices, sql.Errorf(code, format, args...))
}

// newObject returns an object with its name and owner but no id. It returns nil if the name is taken and that is allowed.
func (e *editor) newObject(kind catalog.Kind, name parser.Name, ifNotExists bool) (*catalog.Object, error) {
	schema, err := e.Home(name)
	if err != nil {
		return nil, err
	}
	if err := e.free(schema, name.Name); err != nil {
		if !ifNotExists {
			return nil, err
		}
		e.notice(sql.DuplicateTable, "relation %q already exists, skipping", name.Name)
		return nil, nil
	}
	return &catalog.Object{Kind: kind, Schema: schema, Name: name.Name, Access: catalog.Access{Owner: e.Role}}, nil
}

func (e *editor) free(schema, name string) error {
	if e.Catalog.Find(schema, name) != nil {
		return sql.Errorf(sql.DuplicateTable, "relation %q already exists", name)
	}
	return nil
}

// owned finds an object of the given kind that the role may change. It returns nil if there is none and that is allowed.
func (e *editor) owned(kind parser.Kind, name parser.Name, ifExists bool) (*catalog.Object, error) {
	o, err := e.Relation(name)
	noun := cmp.Or(kind, "relation")
	switch {
	case err != nil:
		return nil, err
	case o == nil && ifExists:
		e.notice(sql.SuccessfulCompletion, "%s %q does not exist, skipping", noun, name.Name)
		return nil, nil
	case o == nil && name.Schema != "" && e.Catalog.Schemas[name.Schema] == nil:
		_, err = e.Schema(name.Schema)
		return nil, err
	case o == nil && kind == parser.Index:
		return nil, sql.Errorf(sql.UndefinedObject, "index %q does not exist", name.Name)
	case o == nil:
		return nil, sql.Errorf(sql.UndefinedTable, "%s %q does not exist", noun, name.Name)
	}
	if err := e.CheckOwner(o); err != nil {
		return nil, err
	}
	return o, CheckKind(o, kind)
}

// CheckKind refuses an object of another kind than a statement says, if it says one.
// A table with a connector also counts as a source.
func CheckKind(o *catalog.Object, kind parser.Kind) error {
	if kind == "" || string(kind) == string(o.Kind) || kind == parser.Source && o.Kind == catalog.Table && o.Connector != nil {
		return nil
	}
	return sql.Errorf(sql.WrongObjectType, "%q is not %s", o.Name, withArticle(string(kind))).
		WithHint("It is %s.", withArticle(string(o.Kind)))
}

func withArticle(kind string) string {
	if kind == string(catalog.Index) {
		return "an " + kind
	}
	return "a " + kind
}
