package pgsink

import (
	"context"
	"fmt"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
)

// provision makes the tables that are missing.
func provision(ctx context.Context, out connector.Output, made *undo.Log) error {
	return inTransaction(ctx, out, func(ctx context.Context, s *session) error {
		if _, err := s.ensureTables(ctx); err != nil {
			return err
		}
		// This comes before the commit, whose answer may be lost.
		for _, table := range s.created {
			made.Add(func(ctx context.Context) error {
				return inTransaction(ctx, out, func(ctx context.Context, s *session) error { return s.dropUnused(ctx, table) })
			})
		}
		return s.run(ctx, "COMMIT")
	})
}

// inTransaction connects and runs f in a transaction, which is rolled back unless f commits it.
func inTransaction(ctx context.Context, out connector.Output, f func(context.Context, *session) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	s, err := connect(ctx, out)
	if err != nil {
		return err
	}
	defer s.close()
	err = s.run(ctx, begin)
	if err == nil {
		err = f(ctx, s)
	}
	if err != nil {
		return dial.Explain(err)
	}
	return nil
}

// A createdTable is one that a session has made. Its oid tells it from a later table of the same name.
type createdTable struct {
	name, oid string
}

// dropUnused drops a table and commits, unless the table has rows or a sink has claimed it.
func (s *session) dropUnused(ctx context.Context, table createdTable) error {
	same, err := s.ask(ctx, "SELECT coalesce(to_regclass($1)::oid::text = $2, false)", table.name, table.oid)
	if err != nil || !same {
		return err
	}
	if err := s.run(ctx, lockForSetup, "LOCK TABLE "+table.name); err != nil {
		return err
	}
	inUse := fmt.Sprintf("SELECT EXISTS (SELECT FROM %s)", table.name)
	hasProgress, err := s.ask(ctx, "SELECT to_regclass($1) IS NOT NULL", s.progressTable)
	if err != nil {
		return err
	}
	if hasProgress {
		inUse += fmt.Sprintf(" OR EXISTS (SELECT FROM %s WHERE target = %s::regclass)", s.progressTable, literal(table.name))
	}
	used, err := s.ask(ctx, inUse)
	if err != nil || used {
		return err
	}
	return s.run(ctx, "DROP TABLE "+table.name, "COMMIT")
}
