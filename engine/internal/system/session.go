package system

import (
	"context"
	"net"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/function"
)

// A Backend describes a session. Its times are in microseconds, and zero for never.
type Backend struct {
	ProcessID                                            uint32
	User, Database, Application, State, Query            string
	Address                                              net.Addr
	Connected, TransactionStart, StatementStart, Changed int64
	// AwaitedLock is the kind of lock that the session waits for, as wait_event spells it, or empty.
	AwaitedLock string
}

// A Prepared describes a prepared statement.
type Prepared struct {
	Name, Text string
	// Results is nil if the statement returns no rows.
	Params, Results []sql.Type
	FromSQL         bool
}

// A Cursor describes a cursor or a named portal.
type Cursor struct {
	Name, Text           string
	Holdable, Scrollable bool
}

// Sessions returns the relations of pg_catalog that describe sessions. Their ids start at 12000.
func Sessions() []Relation {
	const text, time, boolean = sql.Text, sql.Timestamptz, sql.Bool
	return []Relation{
		{12000, catalog.PostgresSchema, "pg_stat_activity", []catalog.Column{
			column("datid", sql.OID), column("datname", sql.Name), column("pid", sql.Int4), column("leader_pid", sql.Int4),
			column("usesysid", sql.OID), column("usename", sql.Name), column("application_name", text),
			column("client_addr", sql.Inet), column("client_hostname", text), column("client_port", sql.Int4),
			column("backend_start", time), column("xact_start", time), column("query_start", time), column("state_change", time),
			column("wait_event_type", text), column("wait_event", text), column("state", text), column("query", text), column("backend_type", text),
		}, activity},
		{12001, catalog.PostgresSchema, "pg_settings", []catalog.Column{
			column("name", text), column("setting", text), column("unit", text), column("short_desc", text), column("context", text),
			column("source", text), column("boot_val", text),
		}, currentSettings},
		{12002, catalog.PostgresSchema, "pg_prepared_statements", []catalog.Column{
			column("name", text), column("statement", text), {Name: "parameter_types", Type: sql.RegType.Type().ArrayOf()},
			column("from_sql", boolean), {Name: "result_types", Type: sql.RegType.Type().ArrayOf()},
		}, preparedStatements},
		{12003, catalog.PostgresSchema, "pg_cursors", []catalog.Column{
			column("name", text), column("statement", text), column("is_holdable", boolean), column("is_binary", boolean), column("is_scrollable", boolean),
		}, cursors},
	}
}

func moment(micros int64) sql.Value { return sql.Value{Word: micros, Null: micros == 0} }

// activity shows of other roles' sessions only who they are.
func activity(_ context.Context, c *Context, add Add) error {
	for _, b := range c.Backends() {
		if !c.Catalog.Owns(c.Role, catalog.Access{Owner: b.User}) {
			b = Backend{ProcessID: b.ProcessID, User: b.User, Database: b.Database, Application: b.Application, Query: "<insufficient privilege>"}
		}
		userID, host, port := sql.Null, sql.Null, sql.Null
		if role := c.Catalog.Roles[b.User]; role != nil {
			userID = sql.WordValue(int64(role.ID))
		}
		if tcp, ok := b.Address.(*net.TCPAddr); ok {
			host, port = function.HostValue(tcp.AddrPort()), sql.WordValue(int64(tcp.Port))
		}
		var waitType, wait string
		if b.AwaitedLock != "" {
			waitType, wait = "Lock", b.AwaitedLock
		}
		add(sql.WordValue(int64(catalog.DatabaseID)), sql.TextValue(b.Database), sql.WordValue(int64(b.ProcessID)), sql.Null,
			userID, sql.TextValue(b.User), sql.TextValue(b.Application), host, sql.Null, port,
			moment(b.Connected), moment(b.TransactionStart), moment(b.StatementStart), moment(b.Changed),
			optional(waitType), optional(wait), optional(b.State), sql.TextValue(b.Query), sql.TextValue("client backend"))
	}
	return nil
}

func currentSettings(_ context.Context, c *Context, add Add) error {
	for _, s := range c.Settings() {
		changeable := "user"
		if s.Fixed {
			changeable = "internal"
		}
		source := "default"
		if s.Value != s.Default {
			source = "session"
		}
		add(sql.TextValue(s.Name), sql.TextValue(s.Value), sql.Null, sql.TextValue(s.Description), sql.TextValue(changeable),
			sql.TextValue(source), sql.TextValue(s.Default))
	}
	return nil
}

func preparedStatements(_ context.Context, c *Context, add Add) error {
	for _, p := range c.Prepared() {
		results := sql.Null
		if p.Results != nil {
			results = typeArray(p.Results)
		}
		add(sql.TextValue(p.Name), sql.TextValue(p.Text), typeArray(p.Params), sql.BoolValue(p.FromSQL), results)
	}
	return nil
}

func typeArray(types []sql.Type) sql.Value {
	oids := make([]sql.Value, len(types))
	for i, t := range types {
		oids[i] = sql.WordValue(int64(t.OID()))
	}
	return sql.Value{Bytes: array.Build(nil, sql.RegType.Type(), oids...)}
}

func cursors(_ context.Context, c *Context, add Add) error {
	for _, p := range c.Cursors() {
		add(sql.TextValue(p.Name), sql.TextValue(p.Text), sql.BoolValue(p.Holdable), sql.BoolValue(false), sql.BoolValue(p.Scrollable))
	}
	return nil
}
