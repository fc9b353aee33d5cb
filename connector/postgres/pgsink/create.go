package pgsink

import (
	"context"
	"fmt"
	"strings"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/sql"
)

// lockForSetup has sinks make their tables one at a time.
var lockForSetup = fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, 0)", lockClass)

// nullsNotDistinctSince is the first version of PostgreSQL in which a unique constraint can count NULL as a value.
const nullsNotDistinctSince = 150000

// ensureTables makes the sink's table and that of its progress if they are missing, in the open transaction, and checks them.
func (s *session) ensureTables(ctx context.Context) (*definition, error) {
	if err := s.checkSchema(ctx); err != nil {
		return nil, err
	}
	hasNullsNotDistinct, err := s.ask(ctx, "SELECT current_setting('server_version_num')::int >= $1", nullsNotDistinctSince)
	if err != nil {
		return nil, err
	}
	if err := s.ensureTable(ctx, s.table, s.createTable(hasNullsNotDistinct)); err != nil {
		return nil, err
	}
	if err := s.ensureTable(ctx, s.progressTable, fmt.Sprintf("CREATE TABLE %s (%s)", s.progressTable, progressColumns)); err != nil {
		return nil, err
	}
	table, err := s.define(ctx)
	if err != nil {
		return nil, err
	}
	return table, s.check(ctx, table)
}

// ensureTable does not say IF NOT EXISTS, which needs the right to create even where there is nothing to do.
func (s *session) ensureTable(ctx context.Context, name, create string) error {
	// Unlike to_regclass, a query of the catalog sees a table that was made during the wait for the lock.
	const isThere = `
		SELECT EXISTS (
			SELECT FROM pg_catalog.pg_class
			WHERE relnamespace = $1::regnamespace AND relname = (parse_ident($2))[2])`
	there, err := s.ask(ctx, isThere, s.schema, name)
	if err != nil || there {
		return err
	}
	if err := s.run(ctx, lockForSetup); err != nil {
		return err
	}
	there, err = s.ask(ctx, isThere, s.schema, name)
	if err != nil || there {
		return err
	}
	oid, err := s.value(ctx, create, fmt.Sprintf("SELECT %s::regclass::oid", literal(name)))
	if codeOf(err) == sql.InsufficientPrivilege {
		return sql.Errorf(sql.InsufficientPrivilege, "table %s does not exist, and cannot be made: %s", name, dial.Explain(err).Message).
			WithHint("In PostgreSQL, run GRANT CREATE ON SCHEMA %s TO %s, or make it: %s.", s.schema, s.role(), create)
	}
	if err == nil {
		s.created = append(s.created, createdTable{name: name, oid: string(oid)})
	}
	return err
}

// createTable returns the statements that make the sink's table.
//
// A view's key may hold NULL, so it is not a primary key. The table then
// needs a replica identity, or a publication of all tables would refuse its updates.
func (t *target) createTable(hasNullsNotDistinct bool) string {
	parts := []string{list(t.Columns, func(c encode.Column) string { return quotedName(c) + " " + storedType(c.Type).Declared() })}
	if len(t.KeyColumns) > 0 {
		unique := "UNIQUE"
		if hasNullsNotDistinct {
			unique += " NULLS NOT DISTINCT"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", unique, list(t.KeyColumns, quotedName)))
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)", t.table, strings.Join(parts, ", "))
	if t.Plain {
		return create
	}
	return fmt.Sprintf("%s; ALTER TABLE %s REPLICA IDENTITY FULL", create, t.table)
}

// role returns the sink's role as a statement has it.
func (s *session) role() string { return quote(s.conn.Config().User) }
