package pgsink

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A definition is what PostgreSQL's catalog says of a sink's table.
type definition struct {
	columns []storedColumn
	// ownRows names the table in a statement that must not reach the tables which inherit from it.
	ownRows string
	// hasTriggers says that the table or a partition has a trigger of the application's.
	hasTriggers bool
	// followsOthers says that the table has a foreign key whose action changes its rows.
	followsOthers bool
	// version is what selectVersion gave.
	version []byte
}

// A storedColumn is a row of selectColumns.
type storedColumn struct {
	Name string
	// Type is spelled as it was declared, and BaseType with any domain replaced by the type beneath it.
	Type, BaseType string
	// BaseOID and Typmod are those of BaseType.
	BaseOID uint32
	Typmod  int32
	// Enum says that BaseType is an enum or an array of one, and Array that it is an array.
	Enum, Array bool
	// Required says that an insert must give the column a value.
	Required bool
	// Generated marks a column that is computed from the others, and AlwaysIdentity one that only its sequence fills.
	Generated, AlwaysIdentity bool
	// Loose says that the column's collation takes some different strings for equal.
	Loose bool
}

const selectColumns = `
	WITH RECURSIVE layers AS (
		SELECT attnum, atttypid AS type, atttypmod AS typmod, attnotnull AS not_null, atthasdef OR attidentity <> '' AS filled
		FROM pg_catalog.pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT attnum, typbasetype, typtypmod, not_null OR typnotnull, filled OR typdefault IS NOT NULL
		FROM layers JOIN pg_catalog.pg_type ON oid = type AND typtype = 'd'
	)
	SELECT attname, format_type(atttypid, atttypmod), format_type(base.oid, typmod), base.oid, typmod,
		coalesce(element.typtype, base.typtype) = 'e', base.typcategory = 'A',
		not_null AND NOT filled, attgenerated <> '', attidentity = 'a', NOT coalesce(collisdeterministic, true)
	FROM layers
	JOIN pg_catalog.pg_attribute USING (attnum)
	JOIN pg_catalog.pg_type AS base ON base.oid = type AND base.typtype <> 'd'
	LEFT JOIN pg_catalog.pg_type AS element ON element.oid = base.typelem
	LEFT JOIN pg_catalog.pg_collation ON pg_collation.oid = attcollation
	WHERE attrelid = $1::regclass
	ORDER BY attnum`

// parts returns a query for the oids of the table and its partitions.
func (t *target) parts() string {
	return fmt.Sprintf("SELECT %[1]s::regclass::oid UNION SELECT relid::oid FROM pg_partition_tree(%[1]s::regclass)", literal(t.table))
}

// isPart returns the condition that a column of the catalog has the oid of the table or of a partition, in a form that can use an index.
func (t *target) isPart(column string) string { return column + " = ANY (ARRAY(" + t.parts() + "))" }

// selectVersion returns a query whose value changes when a column of the table is added, dropped, renamed or given another type.
// For an upsert sink it also changes with the table's rules and triggers, and so with its foreign keys, which are made of triggers.
func (t *target) selectVersion() string {
	columns := `
		SELECT string_agg(concat_ws(' ', attname, atttypid, atttypmod, attcollation), ',' ORDER BY attnum)
		FROM pg_catalog.pg_attribute
		WHERE attrelid = ` + literal(t.table) + `::regclass AND attnum > 0`
	if t.Plain {
		return columns
	}
	return fmt.Sprintf(`
		SELECT concat((%s),
			ARRAY(SELECT oid FROM pg_catalog.pg_trigger WHERE %s ORDER BY oid),
			ARRAY(SELECT oid FROM pg_catalog.pg_rewrite WHERE ev_class = %s::regclass AND ev_enabled <> 'D' ORDER BY oid))`,
		columns, t.isPart("tgrelid"), literal(t.table))
}

// define reads the definition of the sink's table, which must exist.
func (s *session) define(ctx context.Context) (*definition, error) {
	version, err := s.value(ctx, s.selectVersion())
	if err != nil {
		return nil, err
	}
	table := &definition{version: version, ownRows: "ONLY " + s.table}
	var partitioned bool
	traits := fmt.Sprintf(`
		SELECT relkind = 'p',
			EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE %s AND NOT tgisinternal),
			EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE %s AND %s)
		FROM pg_catalog.pg_class WHERE oid = $1::regclass`, s.isPart("tgrelid"), s.isPart("conrelid"), hasAction)
	if err := s.conn.QueryRow(ctx, traits, s.table).Scan(&partitioned, &table.hasTriggers, &table.followsOthers); err != nil {
		return nil, err
	}
	if partitioned {
		// ONLY would leave out the partitions, and no other table can inherit from this one.
		table.ownRows = s.table
	}
	rows, err := s.conn.Query(ctx, selectColumns, s.table)
	if err != nil {
		return nil, err
	}
	table.columns, err = pgx.CollectRows(rows, pgx.RowToStructByPos[storedColumn])
	return table, err
}

// column returns the column with a name, or nil.
func (d *definition) column(name string) *storedColumn {
	i := slices.IndexFunc(d.columns, func(c storedColumn) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &d.columns[i]
}
