package system

import (
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
)

// Weir returns the relations of the schema weir. Their ids start at 15000.
func Weir() []Relation {
	const text, bigint = sql.Text, sql.Int8
	return append(logs(), []Relation{
		{15000, catalog.WeirSchema, "sources", []catalog.Column{
			column("name", text), column("partition", sql.Int4), column("position", bigint), column("lag", bigint),
			column("watermark", sql.Timestamptz), column("status", text), column("error", text), column("schema", text),
			column("holds_watermark", sql.Bool), column("idle", sql.Bool), column("late_rows", bigint), column("waits_for", text),
			column("log_position", text), column("retained_bytes", bigint),
		}, sources},
		{15001, catalog.WeirSchema, "views", []catalog.Column{
			column("name", text), column("status", text), column("rows", bigint), column("state_bytes", bigint),
			column("definition", text), column("error", text), column("backfilled_rows", bigint), column("schema", text),
			column("engine", text), column("job_id", text),
		}, views},
		{15002, catalog.WeirSchema, "sinks", []catalog.Column{
			column("name", text), column("epoch", bigint), column("rows", bigint), column("status", text), column("error", text),
			column("schema", text), column("backlog_bytes", bigint),
		}, sinks},
		{15004, catalog.WeirSchema, "view_errors", []catalog.Column{
			column("view", text), column("sqlstate", text), column("message", text), column("rows", bigint), column("id", bigint),
		}, viewErrors},
		{15011, catalog.WeirSchema, "operators", []catalog.Column{
			column("view", text), column("operator", text), column("rows_in", bigint), column("rows_out", bigint),
			column("state_rows", bigint), column("state_bytes", bigint), column("busy_seconds", sql.Float8),
			column("node", sql.Int4), column("schema", text), column("id", bigint), column("detail", text), arrayColumn("inputs"),
			column("cache_hits", bigint), column("cache_misses", bigint), column("shared", text),
		}, operators},
		{15022, catalog.WeirSchema, "arrangements", []catalog.Column{
			column("table", text), column("key", text), column("rows", bigint), column("disk_bytes", bigint), column("users", bigint),
			column("schema", text),
		}, arrangements},
		{15020, catalog.WeirSchema, "pipeline", pipelineColumns, pipeline},
		{15021, catalog.WeirSchema, "server", serverColumns, server},
	}...)
}

func column(name string, kind sql.Kind) catalog.Column {
	return catalog.Column{Name: name, Type: kind.Type()}
}

// optional returns s, or NULL if it is empty.
func optional(s string) sql.Value {
	if s == "" {
		return sql.Null
	}
	return sql.TextValue(s)
}

// sees reports whether the role may read an object, and so what is said of it here.
func (c *Context) sees(o *catalog.Object) bool { return systable.MayRead(c.Catalog, c.Role, o) }

func sources(ctx context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	for _, s := range all.Sources {
		partition, position, lag, watermark := sql.Null, sql.Null, sql.Null, sql.Null
		if s.Partition >= 0 {
			partition, position, lag = sql.WordValue(int64(s.Partition)), sql.WordValue(s.Position), sql.WordValue(s.Lag)
		}
		logPosition, retained := sql.Null, sql.Null
		if s.Log != nil {
			logPosition, lag, retained = optional(s.Log.Position), known(s.Log.Lag), known(s.Log.RetainedBytes)
		}
		if s.Watermark != changelog.NoFrontier.Close {
			watermark = sql.WordValue(s.Watermark)
		}
		if c.sees(s.Object) {
			add(sql.TextValue(s.Object.Name), partition, position, lag, watermark,
				sql.TextValue(string(s.State)), optional(s.Error), sql.TextValue(s.Object.Schema),
				sql.BoolValue(s.Holding), sql.BoolValue(s.Quiet), sql.WordValue(s.LateRows), optional(s.WaitsFor), logPosition, retained)
		}
	}
	return nil
}

func views(ctx context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	for _, v := range all.Views {
		if !c.sees(v.Object) {
			continue
		}
		add(sql.TextValue(v.Object.Name), sql.TextValue(string(v.State)), sql.WordValue(v.Rows), known(v.StateBytes(ctx)),
			sql.TextValue(c.Registry.definitions.Create(c.Catalog, v.Object)), optional(v.Error), sql.WordValue(v.Backfilled), sql.TextValue(v.Object.Schema),
			sql.TextValue(v.Engine()), optional(v.JobID))
	}
	return nil
}

func operators(ctx context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	for _, f := range all.Flows {
		if !c.sees(f.Object) {
			continue
		}
		titles := f.Outline.Titles()
		sharers, err := c.Core.Status.Sharers(f.Outline.Plan, f.Object.ID, f.Object.TimeZone)
		if err != nil {
			return err
		}
		for node, o := range f.Operators {
			state, err := o.State(ctx)
			if err != nil {
				state.Rows, state.Bytes = status.Unknown, status.Unknown
			}
			add(sql.TextValue(f.Object.Name), sql.TextValue(o.Operator), sql.WordValue(o.RowsIn), sql.WordValue(o.RowsOut),
				known(state.Rows), known(state.Bytes), seconds(time.Duration(o.BusyNanos)),
				sql.WordValue(int64(node)), sql.TextValue(f.Object.Schema), sql.WordValue(int64(f.Object.ID)), sql.TextValue(titles[node]),
				numbers(f.Outline.Plan.Nodes[node].Inputs), sql.WordValue(o.CacheHits), sql.WordValue(o.CacheMisses), optional(sharers[node].Remark(c.sees)))
		}
	}
	return nil
}

func arrangements(_ context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	for _, a := range all.Arrangements {
		// Its condition is a part of its users' definitions.
		if !c.Catalog.IsSuperuser(c.Role) && (!c.sees(a.Table) || !slices.ContainsFunc(a.Users, c.sees)) {
			continue
		}
		size, err := c.Core.Store().DiskBytes(a.Object.ID)
		if err != nil {
			return err
		}
		add(sql.TextValue(a.Table.Name), sql.TextValue(a.Key), sql.WordValue(a.Rows), sql.WordValue(size), sql.WordValue(int64(len(a.Users))),
			sql.TextValue(a.Table.Schema))
	}
	return nil
}

func sinks(ctx context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	for _, s := range all.Sinks {
		if c.sees(s.Object) {
			add(sql.TextValue(s.Object.Name), sql.WordValue(int64(s.Epoch)), sql.WordValue(s.Rows),
				sql.TextValue(string(s.State)), optional(s.Error), sql.TextValue(s.Object.Schema), sql.WordValue(s.Backlog))
		}
	}
	return nil
}

// eachAbout passes on those rows of one of the core's tables that are about an object which the role sees.
func (c *Context) eachAbout(ctx context.Context, table *catalog.Object, visit func(name sql.Value, field func(string) sql.Value, weight int64)) error {
	return c.Snapshot.Scan(ctx, table, publish.Read{}, func(b *changelog.Batch) error {
		for row, weight := range b.Weights {
			if o := c.Catalog.Get(catalog.ID(b.Columns[0].Words[row])); c.sees(o) {
				visit(sql.TextValue(o.Name), func(name string) sql.Value { return b.Columns[table.Column(name)].Value(row) }, weight)
			}
		}
		return nil
	})
}

// logs returns the logs of rejected messages, which views and sinks can read too.
func logs() (relations []Relation) {
	for _, log := range systable.PublicLogs {
		rows := func(ctx context.Context, c *Context, add Add) error {
			return c.Snapshot.Scan(ctx, log.Table, publish.Read{}, func(b *changelog.Batch) error {
				log.Each(c.Catalog, c.Role, b, add)
				return nil
			})
		}
		relations = append(relations, Relation{log.ID, catalog.WeirSchema, log.Name, log.Columns, rows})
	}
	return relations
}

func viewErrors(ctx context.Context, c *Context, add Add) error {
	return c.eachAbout(ctx, systable.ViewErrors, func(view sql.Value, field func(string) sql.Value, rows int64) {
		add(view, field("sqlstate"), field("message"), sql.WordValue(rows), field("view"))
	})
}
