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
	"github.com/weirdb/weir/engine/internal/ddl/access"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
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
		return "CREATE VIEW", edits(r, createView, s)
	case *parser.CreateTableAs:
		return "CREATE TABLE AS", with(r.createTableAs, s)
	case *parser.CreateIndex:
		return "CREATE INDEX", with(r.createIndex, s)
	case *parser.CreateSchema:
		return "CREATE SCHEMA", edits(r, createSchema, s)
	case *parser.CreateSequence:
		return "CREATE SEQUENCE", edits(r, createSequence, s)
	case *parser.Comment:
		return "COMMENT", edits(r, comment, s)
	case *parser.DefineRole:
		return either(s.Alter, "ALTER ROLE", "CREATE ROLE"), edits(r, access.DefineRole, s)
	case *parser.Grant:
		return either(s.Revoke, "REVOKE", "GRANT"), edits(r, access.Grant, s)
	case *parser.GrantRole:
		return either(s.Revoke, "REVOKE ROLE", "GRANT ROLE"), edits(r, access.GrantRoles, s)
	case *parser.CreateSink:
		return "CREATE SINK", with(r.createSink, s)
	case *parser.Drop:
		return command("DROP", s.Kind), edits(r, drop, s)
	case *parser.Alter:
		if s.Kind == parser.Schema {
			return "ALTER SCHEMA", edits(r, alterSchema, s)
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
func edits[S any](r *Runner, f func(*edit.Editor, S) error, statement S) action {
	return func(ctx context.Context) error {
		return r.edit(ctx, func(e *edit.Editor) error { return f(e, statement) })
	}
}

func (r *Runner) editor(c *catalog.Catalog) *edit.Editor {
	return &edit.Editor{Resolver: r.Names.In(c), Env: &r.Env}
}

// draft returns an editor whose changes are thrown away, for trying a change out.
func (r *Runner) draft() *edit.Editor { return r.editor(r.Snapshot.Catalog.Clone()) }

// edit applies f to the newest catalog.
func (r *Runner) edit(ctx context.Context, f func(*edit.Editor) error) error {
	var notices []*sql.Error
	err := r.Core.Commits.Define(ctx, r.asEdit(f, &notices))
	if err == nil {
		r.tell(notices)
	}
	return err
}

func (r *Runner) asEdit(f func(*edit.Editor) error, notices *[]*sql.Error) commit.Edit {
	return func(next *catalog.Catalog) (writes []commit.Write, err error) {
		// This runs on the engine's loop, where a panic would end more than the statement.
		defer func() {
			if p := recover(); p != nil {
				err = sql.Errorf(sql.InternalError, "internal error: %v", p)
			}
		}()
		e := r.editor(next)
		err = f(e)
		*notices = e.Notices
		return e.Writes, err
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

// CheckKind refuses an object of another kind than a statement says, by the same rule as DROP and ALTER.
func CheckKind(o *catalog.Object, kind parser.Kind) error { return edit.CheckKind(o, kind) }
