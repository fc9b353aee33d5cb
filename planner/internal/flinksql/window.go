package flinksql

import (
	"slices"
	"strconv"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql/expr"
)

// The columns that Flink's window functions add.
const (
	windowStart = "`window_start`"
	windowEnd   = "`window_end`"
	windowTime  = "`window_time`"
)

// maxPanes bounds the open windows that hold one row.
const maxPanes = 1000

// determinesWindow reports whether rows that agree in keys are of one window.
func determinesWindow(w *logical.TimeWindow, keys logical.Set) bool {
	start, end := keys[w.Start.ID], keys[w.End.ID]
	switch w.Kind {
	case logical.Session:
		return start && end && logical.SetOf(w.Partition...).Within(keys)
	case logical.Cumulate:
		return end
	default:
		return start || end
	}
}

func (t *translator) timeWindow(n *logical.TimeWindow) *relation {
	if n.Zone != nil {
		panic(refusal("a window of whole days in the time zone %s", n.Zone).WithHint("Flink's days are those of UTC. Write '24 hours' for those."))
	}
	in := t.operand(n.Input)
	if t.query.Emit.OnWindowClose {
		return t.closingWindows(n, in)
	}
	return t.openWindows(n, in)
}

// checkLateness refuses to free state by the watermark of a source that admits rows behind it.
func (t *translator) checkLateness(c *clock) {
	if c.source.Watermark.Lateness > 0 && !t.NoLateness {
		panic(refusal("ALLOWED LATENESS").WithHint("Flink never corrects what a watermark has closed. Accept that with allowed_lateness = '0'."))
	}
}

// enterWindows trades a relation's clock for that of its rows in windows, and lists the columns that those keep.
func (r *relation) enterWindows(n *logical.TimeWindow) []string {
	c := r.clock
	r.clock, r.windowClock = nil, nil
	if c == nil || c.column != n.Time.ID || n.Kind == logical.Session {
		return r.names()
	}
	r.windowClock = &windowClock{c, n}
	return append(r.names(), c.watermark(), c.report())
}

// closingWindows uses Flink's windows, which emit when the watermark closes them.
func (t *translator) closingWindows(n *logical.TimeWindow, in *relation) *relation {
	if in.clock == nil || in.clock.column != n.Time.ID {
		panic(refusal("EMIT ON WINDOW CLOSE of windows over anything but a source's watermarked column"))
	}
	t.checkLateness(in.clock)
	durations := []string{interval(n.Size)}
	name := map[logical.WindowKind]string{logical.Tumble: "TUMBLE", logical.Hop: "HOP", logical.Cumulate: "CUMULATE", logical.Session: "SESSION"}[n.Kind]
	switch n.Kind {
	case logical.Hop, logical.Cumulate:
		if n.Size%n.Slide != 0 {
			panic(refusal("EMIT ON WINDOW CLOSE of windows whose size is not a multiple of their slide"))
		}
		durations = []string{interval(n.Slide), interval(n.Size)}
	case logical.Session:
		if digits, declared := n.Time.Type.TimePrecision(); !declared || digits > 3 {
			panic(refusal("SESSION over times finer than milliseconds").WithHint("Declare the column with a precision of 3."))
		}
	}
	if period := n.Size; n.Offset != 0 {
		if n.Kind == logical.Hop {
			period = n.Slide
		}
		durations = append(durations, interval((n.Offset%period+period)%period))
	}
	if n.Kind == logical.Session {
		in = t.withoutBehind(in)
	}
	timed := t.add(newRelation(), "SELECT * FROM %s WHERE %s IS NOT NULL", in.name, in.value(n.Time.ID).sql)
	table := "TABLE " + timed.name
	if len(n.Partition) > 0 {
		var keys []string
		for _, c := range n.Partition {
			keys = append(keys, asKey(in.value(c.ID)).sql)
		}
		table += " PARTITION BY (" + list(keys) + ")"
	}
	r := in.clone()
	r.window = n
	items := append(r.enterWindows(n), windowStart, windowEnd, r.define(n.Start.ID, fromTimestamp(windowStart)), r.define(n.End.ID, fromTimestamp(windowEnd)))
	if n.Kind == logical.Session {
		items = append(items, windowTime)
	}
	return t.add(r, "SELECT %s FROM TABLE(%s(%s, DESCRIPTOR(%s), %s))", list(items), name, table, in.clock.name(), list(durations))
}

// aggregatesWholeSessions reports whether each group of an aggregate of sessions has all the rows of one session.
func aggregatesWholeSessions(n *logical.Aggregate, in *relation) bool {
	w := in.window
	own := logical.SetOf(w.Partition...)
	own.Add(w.Start, w.End)
	return !in.filtered && !slices.ContainsFunc(n.Groups, func(g logical.Def) bool {
		return g.Expr.Op != expr.OpConst && (g.Expr.Op != expr.OpColumn || !own[g.Expr.Index])
	})
}

// bySessionEnd puts the rows of sessions into windows of the millisecond at which each ends, so that parts of
// sessions can be aggregated. Flink would apply a filter before it found the sessions, and would emit
// early results for any group that is smaller than a session.
func (t *translator) bySessionEnd(in *relation) *relation {
	ended := t.add(newRelation(), "SELECT %s, %s AS `ended` FROM %s", list(in.names()), windowTime, in.name)
	return t.add(in.clone(), "SELECT * FROM TABLE(TUMBLE(TABLE %s, DESCRIPTOR(`ended`), %s))", ended.name, interval(millisecond))
}

// openWindows computes the bounds as plain columns, so that results come early and follow every change.
func (t *translator) openWindows(n *logical.TimeWindow, in *relation) *relation {
	if n.Kind == logical.Session {
		panic(refusal("SESSION without EMIT ON WINDOW CLOSE").WithHint("Flink emits a session only when it closes."))
	}
	r, at, from := in.clone(), in.value(n.Time.ID), in.name
	floor := func(period int64) value {
		return stampType.of("(%s - %s)", at, floorMod(stampType.of("(%s - %s)", at, bigint(n.Offset)), period))
	}
	start := floor(n.Size)
	end := stampType.of("(%s + %s)", start, bigint(n.Size))
	if n.Kind != logical.Tumble {
		count := (n.Size + n.Slide - 1) / n.Slide
		if count > maxPanes {
			panic(refusal("a row in more than %d open windows", maxPanes))
		}
		if t.correlated {
			panic(refusal("HOP or CUMULATE without EMIT ON WINDOW CLOSE in a query with EXISTS or IN of a subquery"))
		}
		panes := make([]string, count)
		for i := range panes {
			panes[i] = strconv.Itoa(i)
		}
		// An UNNEST that read no column would be a join, and keep every row.
		panes[0] = "CASE WHEN " + at.sql + " IS NULL THEN 1 ELSE 0 END"
		from += " CROSS JOIN UNNEST(ARRAY[" + list(panes) + "]) AS `panes` (`pane`)"
		if n.Kind == logical.Hop {
			start = stampType.of("(%s - `pane` * %s)", floor(n.Slide), bigint(n.Slide))
			end = stampType.of("(%s + %s)", start, bigint(n.Size))
		} else {
			end = stampType.of("(%s + (`pane` + 1) * %s)", start, bigint(n.Slide))
		}
	}
	items := append(r.enterWindows(n), r.define(n.Start.ID, start), r.define(n.End.ID, end))
	return t.add(r, "SELECT * FROM (SELECT %s FROM %s) WHERE %s < %s", list(items), from, at.sql, columnName(n.End.ID))
}
