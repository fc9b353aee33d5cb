package pgcdc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A membership is how the source's publication stands to one table.
type membership struct {
	// Stamp changes whenever the publication, or its entry for the table, does.
	Stamp string `json:"stamp"`
	// Owned says that the source has made it.
	Owned bool `json:"owned"`
	// Complete says that it publishes every kind of change, and ViaRoot that it gives a partition's as those of its topmost published table.
	Complete bool `json:"complete"`
	ViaRoot  bool `json:"viaRoot"`
	// Covered says that it has the table, and AncestorCovered that it has one of which that is a partition.
	Covered         bool `json:"covered"`
	AncestorCovered bool `json:"ancestorCovered"`
	// Listed says that it names the table or such an ancestor, and not just all those of a schema or the database.
	Listed bool `json:"listed"`
	// Filtered says that it leaves out some of the table's rows or columns.
	Filtered bool `json:"filtered"`
}

func (m *membership) includes() bool { return m.Covered || m.AncestorCovered }

// checkPublished says why the log does not carry all of a table's changes under its own name.
func (d *database) checkPublished(t *definition) *sql.Error {
	m, publication := t.Publication, d.state.Publication
	unfit := func(format string, args ...any) *sql.Error {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, format, args...)
	}
	switch {
	case m == nil:
		return d.lostPublication()
	case !m.Complete:
		return incompletePublication(publication)
	case m.AncestorCovered && m.ViaRoot:
		return unfit("%s is a partition of a table that publication %q has, so its changes come as that table's", t.name, publication).
			WithHint("Replicate that table instead.")
	case !m.includes():
		return d.unpublished(t.name)
	case t.isPartitioned() && !m.ViaRoot:
		return unfit("%s is partitioned, and publication %q gives its changes as those of its partitions", t.name, publication).
			WithHint("Upstream, run: ALTER PUBLICATION %s SET (publish_via_partition_root = true);", quote(publication))
	case m.Filtered:
		return sql.Unsupported("the row filter or column list that publication %q has for %s", publication, t.name).
			WithHint("Publish the whole table. List the columns in CREATE TABLE, and filter in a view.")
	}
	return nil
}

func incompletePublication(name string) *sql.Error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "publication %q leaves out some kinds of change", name).
		WithHint("Upstream, run: ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate');", quote(name))
}

func (d *database) lostPublication() *sql.Error {
	return upstream.Lost("publication %q no longer exists", d.state.Publication)
}

// addTables returns the statement that publishes some tables, without those that inherit from them.
func (d *database) addTables(names ...upstream.Name) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = "ONLY " + quoteTable(name)
	}
	return "ALTER PUBLICATION " + quote(d.state.Publication) + " ADD TABLE " + strings.Join(list, ", ")
}

func (d *database) Publish(ctx context.Context, names []upstream.Name) error {
	return d.query(ctx, func(ctx context.Context, s *session) error {
		err := d.publish(ctx, s, names)
		if hasCode(err, sql.DuplicateObject) { // Another statement has just added one of the tables.
			err = d.publish(ctx, s, names)
		}
		return err
	})
}

func (d *database) publish(ctx context.Context, s *session, names []upstream.Name) error {
	// To publish a table that has no replica identity would make the application's updates of it fail.
	tables, err := d.inspectFit(ctx, s, names...)
	if err != nil {
		return err
	}
	var missing []upstream.Name
	for _, t := range tables {
		if m := t.Publication; m != nil && !m.includes() {
			m.Covered = true
			if !slices.Contains(missing, t.name) {
				missing = append(missing, t.name)
			}
		}
		if why := d.checkPublished(t); why != nil {
			return why
		}
	}
	if missing == nil {
		return nil
	}
	if !tables[0].Publication.Owned {
		return d.unpublished(missing...)
	}
	_, err = s.Exec(ctx, d.addTables(missing...))
	if hasCode(err, sql.InsufficientPrivilege) {
		return dial.Explain(err).WithHint("Upstream, as a superuser, run: %s;", d.addTables(missing...))
	}
	return err
}

func (d *database) unpublished(names ...upstream.Name) *sql.Error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, "publication %q does not have %s", d.state.Publication, names[0]).
		WithHint("Upstream, run: %s;", d.addTables(names...))
}

func (d *database) Withdraw(ctx context.Context, gone, kept []catalog.Shape) error {
	return d.query(ctx, func(ctx context.Context, s *session) error {
		// Only pg_catalog is in the search path, so each name comes with its schema.
		var tables *string
		err := s.QueryRow(ctx, `SELECT string_agg('ONLY ' || prrelid::regclass::text, ', ') FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
			WHERE pubname = $1 AND obj_description(p.oid, 'pg_publication') = $2 AND prrelid = ANY ($3) AND prrelid <> ALL ($4)`,
			d.state.Publication, d.state.mark(), oidsOf(gone), oidsOf(kept)).Scan(&tables)
		if err != nil || tables == nil {
			return err
		}
		_, err = s.Exec(ctx, "ALTER PUBLICATION "+quote(d.state.Publication)+" DROP TABLE "+*tables)
		return err
	})
}

func oidsOf(shapes []catalog.Shape) []uint32 {
	oids := make([]uint32, len(shapes))
	for i, shape := range shapes {
		var t definition
		_ = json.Unmarshal(shape.State, &t) // This package has written it.
		oids[i] = t.OID
	}
	return oids
}

func (d *database) List(ctx context.Context, schema string) (names []upstream.Name, err error) {
	err = d.query(ctx, func(ctx context.Context, s *session) error {
		var exists bool
		if err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`, schema).Scan(&exists); err != nil {
			return err
		}
		if !exists {
			return sql.Errorf(sql.InvalidSchemaName, "the upstream database has no schema %q", schema)
		}
		rows, err := s.Query(ctx, `SELECT nspname::text, relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
			WHERE nspname = $1 AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY relname`, schema)
		if err == nil {
			names, err = pgx.CollectRows(rows, pgx.RowToStructByPos[upstream.Name])
		}
		return err
	})
	return names, err
}
