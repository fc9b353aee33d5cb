package mysqlcdc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/column"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/ddl"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A database is the server of one source.
type database struct {
	// name is that of the MySQL database in which a table with no other is looked for.
	name     string
	state    sourceState
	tempDir  string
	pool     *session.Pool
	charsets *column.Charsets

	// progress is that of the latest stream.
	progress atomic.Pointer[progress]
	copies   copies
}

func (db *database) Close() { db.pool.Close() }

// MySQL logs every table, and keeps its log for a set time whoever reads it. So these three have nothing to make or remove.

func (db *database) Publish(context.Context, []upstream.Name) error         { return nil }
func (db *database) Withdraw(_ context.Context, _, _ []catalog.Shape) error { return nil }
func (db *database) Leave(context.Context) error                            { return nil }

func (db *database) Begin(ctx context.Context) (json.RawMessage, upstream.Position, error) {
	state := db.state
	var start gtid.Set
	err := db.pool.With(ctx, func(conn *session.Conn) error {
		server, err := inspect(ctx, conn)
		if err != nil {
			return err
		}
		state.Server = server.uuid.String()
		start, err = conn.Executed(ctx)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return state.encode(), start.Position(), nil
}

func (db *database) Resolve(text string) (upstream.Name, error) {
	name, ok := ddl.ParseName(text, db.name)
	if !ok {
		return upstream.Name{}, sql.Errorf(sql.InvalidName, "%q is not the name of a MySQL table", text).
			WithHint("Write 'table' or 'database.table'. A name that has a dot goes in backticks.")
	}
	return name, nil
}

func (db *database) List(ctx context.Context, mysqlDatabase string) (names []upstream.Name, _ error) {
	err := db.pool.With(ctx, func(conn *session.Conn) error {
		if err := requireDatabase(ctx, conn, mysqlDatabase); err != nil {
			return err
		}
		rows, err := conn.Rows(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_type = 'BASE TABLE'", mysqlDatabase)
		for _, row := range rows {
			names = append(names, upstream.Name{Schema: mysqlDatabase, Table: row[0]})
		}
		return err
	})
	slices.SortFunc(names, func(a, b upstream.Name) int { return strings.Compare(a.Table, b.Table) })
	return names, err
}

func (db *database) Describe(ctx context.Context, name upstream.Name) (_ catalog.Shape, warnings []*sql.Error, _ error) {
	var described []schema.Description
	var at gtid.Set
	err := db.pool.With(ctx, func(conn *session.Conn) (err error) {
		described, at, err = schema.Describe(ctx, conn, []upstream.Name{name})
		return err
	})
	if err != nil {
		return catalog.Shape{}, nil, err
	}
	table := described[0]
	if table.Fault != nil {
		return catalog.Shape{}, nil, table.Fault
	}
	for _, cascade := range table.Cascades {
		warnings = append(warnings, cascadeWarning(name, cascade))
	}
	for _, c := range table.Columns {
		if table.DependsOnZone(&c) {
			warnings = append(warnings, sql.Errorf(sql.Warning, "column %q of table %s is left out, since its value may depend on each session's time zone", c.Name, name).
				WithHint("Compute it in a view, or make it STORED in MySQL."))
		}
	}
	return schema.NewState(table.Definition, at).Shape(), warnings, nil
}

func cascadeWarning(name upstream.Name, cascade schema.Cascade) *sql.Error {
	var causes []string
	if cascade.Deletes {
		causes = append(causes, "is deleted")
	}
	if len(cascade.Columns) > 0 {
		causes = append(causes, "has its "+strings.Join(cascade.Columns, " or ")+" changed")
	}
	return sql.Errorf(sql.Warning, "table %s is copied again whenever a row of %s %s", name, cascade.Table, strings.Join(causes, " or ")).
		WithDetail("MySQL does not log what a foreign key's CASCADE or SET NULL does.")
}

// End fails on a server that has been reset. Its end would be covered already, before the stream had noticed anything.
func (db *database) End(ctx context.Context) (upstream.Position, error) {
	var executed gtid.Set
	read := db.progress.Load().read()
	err := db.pool.With(ctx, func(conn *session.Conn) (err error) {
		executed, err = requireHistory(ctx, conn, read)
		return err
	})
	if err != nil {
		return "", err
	}
	return executed.Position(), nil
}

func (db *database) Backlog(ctx context.Context, applied upstream.Position) (upstream.Backlog, error) {
	backlog := upstream.Backlog{Lag: -1, RetainedBytes: -1}
	before, err := gtid.Before(applied)
	if err != nil {
		return backlog, err
	}
	err = db.pool.With(ctx, func(conn *session.Conn) error {
		executed, err := conn.Executed(ctx)
		if err == nil {
			backlog.Lag = executed.Without(before).Count()
		}
		return err
	})
	return backlog, err
}

func (db *database) Covers(a, b upstream.Position) bool { return gtid.Covers(a, b) }

// replicasOf reads the stored states of some tables.
func replicasOf(tables []upstream.Table, folding schema.Folding) ([]replica, error) {
	replicas := make([]replica, len(tables))
	for i := range tables {
		state, err := schema.StateOf(&tables[i].Shape)
		if err != nil {
			return nil, err
		}
		replicas[i] = replica{Replica: &schema.Replica{Table: &tables[i], State: state, Folded: folding.Fold(tables[i].Name)}, index: i}
	}
	return replicas, nil
}

// A replica is one of the tables that the engine has given in a call.
type replica struct {
	*schema.Replica
	index int
}

func namesOf(replicas []replica) []upstream.Name {
	names := make([]upstream.Name, len(replicas))
	for i, r := range replicas {
		names[i] = r.Name
	}
	return names
}
