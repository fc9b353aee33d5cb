package mysqlcdc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/binlog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// A requirement is the value that a global variable must have, and the way to give it that.
type requirement struct{ variable, value, remedy string }

const reconnect = " Sessions that are open keep the old value until they reconnect."

var requirements = []requirement{
	{"log_bin", "1", "Remove skip-log-bin and disable-log-bin from MySQL's configuration, and restart it."},
	{"gtid_mode", "ON", "In MySQL, run SET PERSIST enforce_gtid_consistency = ON, and then SET PERSIST gtid_mode = OFF_PERMISSIVE, ON_PERMISSIVE and ON in turn."},
	{"binlog_format", "ROW", "In MySQL, run SET PERSIST binlog_format = 'ROW'." + reconnect},
	{"binlog_row_image", "FULL", "In MySQL, run SET PERSIST binlog_row_image = 'FULL'." + reconnect},
	{"binlog_row_metadata", "FULL", "In MySQL, run SET PERSIST binlog_row_metadata = 'FULL'."},
	{"binlog_row_value_options", "", "In MySQL, run SET PERSIST binlog_row_value_options = ''." + reconnect},
}

// A server is what is known of one that is fit for replication.
type server struct {
	uuid    uuid.UUID
	folding schema.Folding
	// retention is how long it keeps its log. Zero is for ever.
	retention time.Duration
}

// An incompleteLog is the fault of a setting under which MySQL makes changes that leave no trace in its log.
type incompleteLog struct{ fault *sql.Error }

func (e incompleteLog) Error() string { return e.fault.Error() }
func (e incompleteLog) Unwrap() error { return e.fault }

// inspect says what is wrong with a server's settings, if anything is.
func inspect(ctx context.Context, conn *session.Conn) (s server, _ error) {
	query := "SELECT @@server_uuid, @@binlog_expire_logs_seconds, @@log_replica_updates"
	for _, r := range requirements {
		query += ", @@global." + r.variable
	}
	row, err := conn.Row(ctx, query)
	if err != nil {
		return s, err
	}
	for i, value := range row[len(row)-len(requirements):] {
		r := requirements[i]
		if value == r.value {
			continue
		}
		fault := unfit("MySQL has %s = '%s', and replication needs '%s'", r.variable, value, r.value).WithHint("%s", r.remedy)
		if r.variable == "log_bin" {
			return s, incompleteLog{fault}
		}
		return s, fault
	}
	if err := refuseFilters(ctx, conn); err != nil {
		return s, err
	}
	if logsReplicated := row[2] == "1"; !logsReplicated {
		if err := refuseReplica(ctx, conn); err != nil {
			return s, err
		}
	}
	s.uuid, _ = uuid.Parse(row[0])
	seconds, _ := strconv.ParseInt(row[1], 10, 64)
	s.retention = time.Duration(seconds) * time.Second
	s.folding, err = schema.FoldingOf(ctx, conn)
	return s, err
}

func unfit(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.ObjectNotInPrerequisiteState, format, args...)
}

// refuseFilters refuses even a filter that lets the wanted database through. MySQL applies
// filters to DDL by the client's default database, so a TRUNCATE of any table could be left out.
func refuseFilters(ctx context.Context, conn *session.Conn) error {
	statement := "SHOW BINARY LOG STATUS"
	if !conn.AtLeast("8.2.0") {
		statement = "SHOW MASTER STATUS"
	}
	row, err := conn.Row(ctx, statement)
	if err != nil {
		return withGrant(err)
	}
	if only, ignored := row[2], row[3]; only != "" || ignored != "" {
		return incompleteLog{unfit("MySQL filters its binary log by database, which can leave out changes of any table").
			WithHint("Remove binlog-do-db and binlog-ignore-db from MySQL's configuration, and restart it.")}
	}
	return nil
}

func refuseReplica(ctx context.Context, conn *session.Conn) error {
	channels, err := conn.Rows(ctx, "SHOW REPLICA STATUS")
	if err != nil || len(channels) == 0 {
		return err
	}
	return unfit("MySQL is a replica that does not log what it replicates").
		WithHint("Set log_replica_updates = ON in MySQL's configuration, and restart it.")
}

// withGrant tells what to run if an error is for want of the right to read the log.
func withGrant(err error) error {
	if denied, ok := errors.AsType[*sql.Error](err); ok && denied.Code == sql.InsufficientPrivilege {
		return denied.WithHint("In MySQL, run GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO the source's user.")
	}
	return err
}

func requireDatabase(ctx context.Context, conn *session.Conn, name string) error {
	rows, err := conn.Rows(ctx, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", name)
	if err != nil || len(rows) > 0 {
		return err
	}
	return sql.Errorf(sql.InvalidSchemaName, "MySQL has no database %q that the source's user may see", name).
		WithHint("If it is there, run GRANT SELECT, LOCK TABLES ON %s.* TO that user.", session.Quote(name))
}

func (db *database) Check(ctx context.Context) (_ json.RawMessage, warnings []*sql.Error, _ error) {
	conn, err := db.pool.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	server, err := inspect(ctx, conn)
	if err != nil {
		return nil, nil, err
	}
	if err := requireDatabase(ctx, conn, db.name); err != nil {
		return nil, nil, err
	}
	end, err := conn.Executed(ctx)
	if err != nil {
		return nil, nil, err
	}
	log, err := binlog.Open(ctx, conn, db.state.ServerID, gtid.Position{Executed: end}, db.tempDir)
	if err != nil {
		return nil, nil, withGrant(err)
	}
	log.Close()
	if server.retention > 0 && server.retention < 24*time.Hour {
		warnings = append(warnings, sql.Errorf(sql.Warning, "MySQL keeps its binary log for only %s, and a source that falls further behind needs a RESYNC", server.retention).
			WithHint("In MySQL, run SET PERSIST binlog_expire_logs_seconds = 604800 to keep it for a week."))
	}
	return db.state.encode(), warnings, nil
}

// requireHistory returns the transactions that a server has executed, or the error Lost if it lacks some that have been read.
func requireHistory(ctx context.Context, conn *session.Conn, read gtid.Set) (executed gtid.Set, _ error) {
	// In this order, a transaction that is being committed is in one of the two sets.
	owned, ownedErr := conn.Owned(ctx)
	executed, executedErr := conn.Executed(ctx)
	if err := cmp.Or(ownedErr, executedErr); err != nil {
		return executed, err
	}
	if unknown := read.Without(executed).Without(owned); !unknown.IsEmpty() {
		return executed, upstream.Lost("MySQL lacks transactions that the source has read: it is another server, or has been reset or restored").
			WithDetail("They are %s.", unknown)
	}
	return executed, nil
}

// requireLog returns the error Lost unless a server has some transactions, and its log has all others. It also returns those that the log lacks.
func requireLog(ctx context.Context, conn *session.Conn, read gtid.Set) (purged gtid.Set, err error) {
	if _, err := requireHistory(ctx, conn, read); err != nil {
		return purged, err
	}
	purged, err = conn.Purged(ctx)
	if err != nil {
		return purged, err
	}
	if missed := purged.Without(read); !missed.IsEmpty() {
		return purged, lostFromLog(missed)
	}
	return purged, nil
}

func lostFromLog(missed gtid.Set) error {
	return upstream.Lost("MySQL's binary log no longer has transactions that the source has yet to read").WithDetail("They are %s.", missed)
}

// resumable returns the position to read a server's log from, in place of one that was stored, or the error Lost.
func (db *database) resumable(ctx context.Context, conn *session.Conn, server server, from gtid.Position) (gtid.Position, error) {
	// Any server that has the position's transactions will do, as after a failover. But every server has none.
	if from.Executed.IsEmpty() && db.state.Server != "" && !strings.EqualFold(db.state.Server, server.uuid.String()) {
		return from, upstream.Lost("MySQL is not the server on which the source began")
	}
	purged, err := requireLog(ctx, conn, from.Executed)
	if err != nil {
		return from, err
	}
	if from.Last.Committed == 0 {
		// The reader learns the time of this one.
		from.Last.ID = from.Executed.Latest(server.uuid)
	}
	if purged.Has(from.Last.ID) {
		from.Last = gtid.Landmark{}
	}
	from.Prepared = from.Prepared.Without(purged)
	return from, nil
}
