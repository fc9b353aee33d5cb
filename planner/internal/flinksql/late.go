package flinksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
)

// Flink drops a row in silence, by the least watermark of all partitions at some recent time.
// So the script gives each row the watermark of its own partition, as Weir does,
// and takes the late rows out itself, with a report, before an operator of Flink's can.

// A clock is the event time of a source's rows. Its columns travel beside the watermarked one.
type clock struct {
	column int
	source *table
	// timed says that Flink's own watermark frees state, and so that there is a time attribute.
	timed bool
}

// name is that of Flink's time attribute, which keeps only milliseconds.
func (c *clock) name() string { return fmt.Sprintf("`t%d`", c.column) }

// watermark is what a row is judged by: the watermark, less the allowed lateness.
func (c *clock) watermark() string { return fmt.Sprintf("`w%d`", c.column) }

// report is NULL unless the row is behind its watermark.
func (c *clock) report() string { return fmt.Sprintf("`l%d`", c.column) }

func (c *clock) names() []string {
	if c.timed {
		return append([]string{c.watermark(), c.report(), c.name()}, c.message()...)
	}
	return []string{c.watermark(), c.report()}
}

// message lists the columns that a report is made of, if there is a time attribute.
func (c *clock) message() []string {
	return []string{"`content`", c.source.metadata("partition"), c.source.metadata("offset")}
}

// reportIfBehind returns the value of the column report, for a row whose time is at.
func (c *clock) reportIfBehind(at value, lateness int64) value {
	report := c.source.report(textType.of("`content`"), member{"time", at}, member{"watermark", stampType.of("(%s + %s)", c.watermark(), bigint(lateness))})
	return when(boolType.of("(%s < %s)", at, c.watermark()), report)
}

// raised returns the later of a watermark and the one that Flink has at this point of the job.
func (t *translator) raised(c *clock, watermark value) value {
	current := fromTimestamp("CAST(CURRENT_WATERMARK(" + c.name() + ") AS TIMESTAMP(3))")
	return stampType.of("GREATEST(COALESCE(%s, %s), COALESCE(%s + %s, %[2]s))", watermark, bigint(-latestTime), current, bigint(t.lag()))
}

// instantOf is toInstant with one use of its operand.
func instantOf(stamp value) string {
	return fmt.Sprintf("TO_TIMESTAMP_LTZ(CAST(FLOOR(CAST(%s AS DECIMAL(19, 0)) * 0.001) AS BIGINT), 3)", stamp.sql)
}

// newClock returns the clock of a scan, and declares Flink's watermark if the query needs that.
func (t *translator) newClock(s *reading, column int) *clock {
	if !t.timed {
		return &clock{column, s.table, false}
	}
	if s.input.AdvanceWhenIdle {
		panic(refusal("advance_when_idle, of %q,", s.Name))
	}
	timeColumn := s.Watermark.Columns[0]
	alone := &reading{table: s.table, values: map[int]value{}}
	at := s.declare("time", "AS "+instantOf(alone.column(timeColumn)))
	delay := (s.Watermark.Delay+millisecond-1)/millisecond*millisecond + t.lag()
	s.watermark = fmt.Sprintf("WATERMARK FOR %s AS CASE WHEN %[1]s <= %s THEN %[1]s - %[3]s END", at, s.futureLimit(), interval(delay))
	if s.isJSON() {
		v := s.column(timeColumn)
		differs := boolType.of("(%s IS NOT NULL AND (CAST(%s AS TIMESTAMP_LTZ(3)) = %s) IS NOT TRUE)", v, at, instantOf(v))
		s.stopIf(differs, "the event time is written twice, or with escapes", s.message())
	}
	return &clock{column, s.table, true}
}

// lag is how far Flink's watermark is kept behind Weir's. Flink closes a window a millisecond
// before its end, and Weir closes a session only when the watermark has passed its end.
func (t *translator) lag() int64 {
	if t.sessions {
		return 2 * millisecond
	}
	return millisecond
}

// futureLimit returns the latest time by which a message may move the watermark.
func (s *table) futureLimit() string {
	arrival := s.metadata("timestamp")
	if s.Columns[s.Watermark.Columns[0]].Type.Is(sql.Timestamp) && !isUTC(s.zone()) {
		if !strings.Contains(s.zone(), "/") {
			panic(refusal("a watermark on a timestamp in the time zone %s", s.zone()).WithHint("Name the zone by its place, or use timestamptz."))
		}
		local := fmt.Sprintf("CONVERT_TZ(DATE_FORMAT(%s, 'yyyy-MM-dd HH:mm:ss'), 'UTC', %s)", arrival, Quote(s.zone()))
		arrival = fmt.Sprintf("(CAST(%s AS TIMESTAMP_LTZ(3)) + %s)", local, interval(second))
	}
	return fmt.Sprintf("(%s + %s)", arrival, interval(min(s.input.MaxFutureSkew/millisecond*millisecond, longestInterval-millisecond)))
}

// withWatermarks finishes the scan of a source whose rows can be late.
func (t *translator) withWatermarks(s *reading, r *relation, items []string, from string) *relation {
	c, partition := r.clock, s.metadata("partition")
	at := r.value(c.column)
	items = append(items, partition, s.metadata("offset"), s.arrival(), s.futureLimit()+" AS `limit`", s.content().sql+" AS `content`")
	if c.timed {
		items = append(items, quoteName(s.table.prefix+"time")+" AS "+c.name())
	}
	rows := t.add(newRelation(), "SELECT %s FROM %s", list(items), from)
	over := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s)", partition, s.arrival())
	counted := when(boolType.of("(%s <= `limit`)", instantOf(at)), at)
	rows = t.add(newRelation(), "SELECT *, LAG(%s, 1) %s AS `last`, LAG(%[1]s, 2) %[2]s AS `earlier` FROM %s", counted.sql, over, rows.name)
	// A row that is over a day ahead of those on both sides of it moves no watermark.
	lone := boolType.of("(`last` > %s + %s AND (`last` <= `earlier` + %[2]s) IS NOT TRUE)", at, bigint(day))
	rows = t.add(newRelation(), "SELECT *, MAX(CASE WHEN %s IS NOT TRUE THEN `last` END) %s AS `latest` FROM %s", lone.sql, over, rows.name)

	lateness := s.Watermark.Lateness
	if t.NoLateness {
		lateness = 0
	}
	watermark := stampType.of("(`latest` - %s)", bigint(s.Watermark.Delay+lateness))
	carried := r.names()
	if c.timed {
		// Flink's is ahead of a partition that has been idle, as the source's is in Weir.
		passes := s.failIf(lone, "a row that is over a day ahead of its neighbours has moved Flink's watermark, at the time",
			textType.of("%s", instantOf(stampType.of("`last`"))).cast(textType))
		watermark = when(passes, t.raised(c, watermark))
		carried = slices.Concat(carried, []string{c.name()}, c.message())
	}
	rows = t.add(newRelation(), "SELECT *, %s AS %s FROM %s", once(watermark).sql, c.watermark(), rows.name)
	return t.add(r, "SELECT %s, %s, %s AS %s FROM %s", list(carried), c.watermark(), c.reportIfBehind(at, lateness).sql, c.report(), rows.name)
}

// following raises the watermarks of one side of an interval join to the join's own. While that side's
// source is idle, Flink frees the join's state by the other's watermark, and Weir judges rows by it.
func (t *translator) following(in *relation, other *table) *relation {
	c := in.clock
	if other == c.source {
		return in
	}
	// This has the other source's watermark and no rows. The OVER shuffles them, which gives each subtask the whole source's watermark.
	count := fmt.Sprintf("COUNT(*) OVER (PARTITION BY %s ORDER BY %s)", other.metadata("partition"), other.arrival())
	items := append(in.nulls(), nullsOf([]flinkType{textType, intType, bigintType}), quoteName(other.prefix+"time"), count)
	empty := t.add(newRelation(), "SELECT %s FROM %s WHERE RAND() > 2", list(items), quoteName(other.name))
	carried := list(slices.Concat(in.names(), c.message(), []string{c.name()}))
	both := t.add(newRelation(), "SELECT %s, %s FROM %s UNION ALL SELECT * FROM %s", carried, c.watermark(), in.name, empty.name)
	// The TUMBLE keeps Flink from asking for the watermark before the union.
	rows := t.add(newRelation(), "SELECT %s, %s AS %s FROM TABLE(TUMBLE(TABLE %s, DESCRIPTOR(%s), INTERVAL '1' DAY))",
		carried, once(t.raised(c, stampType.of("%s", c.watermark()))).sql, c.watermark(), both.name, c.name())
	return t.add(in.clone(), "SELECT *, %s AS %s FROM %s", c.reportIfBehind(in.value(c.column), 0).sql, c.report(), rows.name)
}

// inTime returns the rows that one side of an interval join may take, and reports the others.
func (t *translator) inTime(in *relation, other *table) *relation {
	in = t.withoutBehind(t.following(in, other))
	// The join takes its watermark to be 1970 at the least, and would free an earlier row at once.
	// Flink may check this before it takes the late rows out.
	at := in.value(in.clock.column)
	early := boolType.of("(%s < 0 AND (%[1]s < %s) IS NOT TRUE)", at, in.clock.watermark())
	passes := failIf(early, "on Flink, an interval join cannot take a time before 1970", textType.of("%s", instantOf(at)).cast(textType))
	return t.add(in.clone(), "SELECT * FROM %s WHERE %s", in.name, passes.sql)
}

// countBehind has Flink count the rows that reach an interval join behind its watermark, as they can just after a restart.
// The join keeps no such count and forgets its watermark. Windows do both, so the rows also go to windows that emit nothing.
func (t *translator) countBehind(sides ...*relation) {
	var times []string
	for _, side := range sides {
		c := side.clock
		times = append(times, fmt.Sprintf("SELECT %s AS `at`, %s AS `part` FROM %s WHERE %s IS NOT NULL",
			c.name(), c.source.metadata("partition"), side.name, side.value(c.column).sql))
	}
	all := t.add(newRelation(), "%s", strings.Join(times, " UNION ALL "))
	t.reports = append(t.reports, fmt.Sprintf("SELECT CAST(COUNT(*) AS STRING) AS `report` FROM TABLE(TUMBLE(TABLE %s, DESCRIPTOR(`at`), %s)) "+
		"GROUP BY window_start, window_end, `part` HAVING COUNT(*) < 0", all.name, interval(millisecond)))
}

// withoutLate returns the rows of a relation for which a condition on their clock is not true, and reports the others.
func (t *translator) withoutLate(in *relation, c *clock, late value) *relation {
	t.lateReports = append(t.lateReports, fmt.Sprintf("SELECT %s AS `report` FROM %s WHERE %s", c.report(), in.name, late.sql))
	return t.add(in.clone(), "SELECT * FROM %s WHERE %s IS NOT TRUE", in.name, late.sql)
}

// withoutBehind leaves out the rows that are behind their watermark.
func (t *translator) withoutBehind(in *relation) *relation {
	return t.withoutLate(in, in.clock, boolType.of("(%s < %s)", in.value(in.clock.column), in.clock.watermark()))
}

// A windowClock is the clock of the rows that have been put into windows.
type windowClock struct {
	*clock
	window *logical.TimeWindow
}

// withoutClosed leaves out the rows whose window has closed, from the input of an operator whose keys determine the window.
func (t *translator) withoutClosed(in *relation, keys logical.Set) *relation {
	w := in.windowClock
	if w == nil || !determinesWindow(w.window, keys) {
		return in
	}
	return t.withoutLate(in, w.clock, boolType.of("(%s <= %s)", in.value(w.window.End.ID), w.watermark()))
}
