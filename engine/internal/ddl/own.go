package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// OnItsOwn reports whether a statement cannot be part of a transaction, because no rollback could undo what it has another program do.
func OnItsOwn(statement parser.Statement) bool { return ownWork(statement) != "" }

// ErrInBlock returns the error for such a statement after BEGIN.
func ErrInBlock(statement parser.Statement) error {
	return sql.Errorf(sql.ActiveTransaction, "%s cannot run inside a transaction block", ownWork(statement)).WithHint("Run it before BEGIN, or after COMMIT.")
}

// ownWork names a statement that runs on its own. It is empty for any other.
func ownWork(statement parser.Statement) string {
	switch s := statement.(type) {
	case *parser.ImportSchema, *parser.ResumeSystem:
		return Tag(s)
	case *parser.CreateTable:
		if s.From != nil {
			return "CREATE of a replicated table"
		}
		if !s.Replace && namesDatabase(s.Options) {
			return "CREATE of a source that replicates a database"
		}
	case *parser.CreateView:
		if s.Materialized && option.AsksForFlink(s.Options) {
			return "CREATE of a view with engine = 'flink'"
		}
	case *parser.Alter:
		switch s.Changes[0].(type) {
		case parser.Resume:
			return "RESUME"
		case parser.Resync:
			return "RESYNC"
		}
	}
	return ""
}

// namesDatabase reports whether some options choose a connector that replicates a database.
func namesDatabase(options []parser.Option) bool {
	return slices.ContainsFunc(options, func(o parser.Option) bool {
		probe := &catalog.Object{Kind: catalog.Source, Connector: &catalog.Connector{Options: map[string]string{o.Name: strings.ToLower(o.Value)}}}
		return o.Name == connector.OptionDriver && connector.TraitsOf(probe).Replicates
	})
}

// createDatabaseSource runs a CREATE OR REPLACE of a source that replicates a database, and has turned out to be new.
func createDatabaseSource(ctx context.Context, r *Runner, s *parser.CreateTable) error {
	plain := new(*s)
	plain.Replace = false
	if !r.Alone {
		return draft.CommitFirst("%s cannot run inside a transaction block", ownWork(plain))
	}
	r.onItsOwn = true
	return createTable(ctx, r, plain)
}

// Pauses reports whether a statement is a PAUSE.
func Pauses(statement parser.Statement) bool {
	s, alters := statement.(*parser.Alter)
	if !alters {
		return false
	}
	_, pauses := s.Changes[0].(parser.Pause)
	return pauses
}
