package system

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/status"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

var pipelineColumns = []catalog.Column{
	column("id", sql.Int8), column("schema", sql.Text), column("name", sql.Text), column("kind", sql.Text),
	column("connector", sql.Text), arrayColumn("inputs"), column("status", sql.Text), column("error", sql.Text),
	column("rows", sql.Int8), column("rows_in", sql.Int8), column("rows_out", sql.Int8),
	column("lag", sql.Int8), column("watermark", sql.Timestamptz), column("freshness_seconds", sql.Float8),
	column("state_bytes", sql.Int8), column("busy_seconds", sql.Float8), column("cache_hits", sql.Int8), column("cache_misses", sql.Int8),
	column("dead_letters", sql.Int8), column("late_rows", sql.Int8), column("failing_rows", sql.Int8),
	column("backfilled_rows", sql.Int8), column("backfill_total", sql.Int8), column("backlog_bytes", sql.Int8),
	column("definition", sql.Text),
}

// countPatience is how long weir.pipeline, which monitors poll, waits for state to be counted.
const countPatience = 2 * time.Second

func pipeline(ctx context.Context, c *Context, add Add) error {
	all, err := c.Core.Status.Status()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, countPatience)
	defer cancel()
	for _, o := range all.Objects {
		if !c.sees(o.Object) {
			continue
		}
		work := workOf(ctx, o.Flow)
		watermark := sql.Null
		if o.Watermark != changelog.NoFrontier.Close {
			watermark = sql.WordValue(o.Watermark)
		}
		inputs := slices.DeleteFunc(o.Inputs, func(id catalog.ID) bool { return !c.sees(c.Catalog.Get(id)) })
		add(sql.WordValue(int64(o.Object.ID)), sql.TextValue(o.Object.Schema), sql.TextValue(o.Object.Name), sql.TextValue(string(o.Object.Kind)),
			optional(connectorOf(o.Object)), numbers(inputs), sql.TextValue(string(o.State)), optional(o.Error),
			known(o.Rows), known(o.RowsIn), known(o.RowsOut), known(o.Lag), watermark, seconds(o.Freshness),
			known(work.stateBytes), seconds(work.busy), known(work.hits), known(work.misses),
			known(o.DeadLetters), known(o.LateRows), known(o.FailingRows),
			known(o.Backfilled), known(o.BackfillTotal), known(o.Backlog), optional(c.Registry.definitions.Create(c.Catalog, o.Object)))
	}
	return nil
}

// connectorOf names what is at an object's other end. A view has a connector only to read what Flink has computed.
func connectorOf(o *catalog.Object) string {
	switch {
	case o.Connector == nil:
		return ""
	case o.Kind == catalog.MaterializedView:
		return "flink"
	}
	return o.Connector.Name()
}

// work is the sum of a dataflow's rows in weir.operators.
type work struct {
	stateBytes, hits, misses int64
	busy                     time.Duration
}

func workOf(ctx context.Context, f status.Flow) (w work) {
	if f.Operators == nil {
		return work{status.Unknown, status.Unknown, status.Unknown, status.Unknown}
	}
	for _, o := range f.Operators {
		w.hits, w.misses, w.busy = w.hits+o.CacheHits, w.misses+o.CacheMisses, w.busy+time.Duration(o.BusyNanos)
	}
	w.stateBytes = f.StateBytes(ctx)
	return w
}

var serverColumns = []catalog.Column{
	column("epoch", sql.Int8), column("steps", sql.Int8), column("step_seconds", sql.Float8),
	column("checkpoints", sql.Int8), column("checkpoint_seconds", sql.Float8), column("backpressure_seconds", sql.Float8),
	column("unpublished_seconds", sql.Float8), column("cache_bytes", sql.Int8), column("dirty_bytes", sql.Int8),
}

func server(ctx context.Context, c *Context, add Add) error {
	s, err := c.Core.Status.Server()
	if err == nil {
		add(sql.WordValue(int64(s.Epoch)), sql.WordValue(s.Steps), seconds(s.Stepping),
			sql.WordValue(s.Checkpoints), seconds(s.Checkpointing), seconds(s.Congested),
			seconds(s.Unpublished), sql.WordValue(s.StateBytes), sql.WordValue(s.DirtyBytes))
	}
	return err
}

// known returns n, or NULL for status.Unknown.
func known(n int64) sql.Value {
	if n == status.Unknown {
		return sql.Null
	}
	return sql.WordValue(n)
}

// seconds returns d as a float8, or NULL for status.Unknown.
func seconds(d time.Duration) sql.Value {
	if d == status.Unknown {
		return sql.Null
	}
	return sql.FloatValue(d.Seconds())
}

var numbersType = sql.Int8.Type().ArrayOf()

func arrayColumn(name string) catalog.Column { return catalog.Column{Name: name, Type: numbersType} }

// numbers returns the value of an arrayColumn.
func numbers[N ~int | ~int32 | ~uint32](list []N) sql.Value {
	items := make([]string, len(list))
	for i, n := range list {
		items[i] = fmt.Sprint(int64(n))
	}
	v, err := codec.ParseText(numbersType, []byte("{"+strings.Join(items, ",")+"}"), time.UTC)
	if err != nil {
		panic(err) // the items are integers
	}
	return v
}
