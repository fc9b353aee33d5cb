package generate

import "fmt"

// either returns text that Weir reads in one way, and that oracle.ForPostgres turns into another.
func either(weir, postgres string) string {
	return "/*weir*/ " + weir + " /*postgres: " + postgres + " */"
}

// timed returns a table's a and b, with a time that follows from its n.
func (g *Generator) timed() string {
	t := g.table(pick(g, tables...))
	return "(SELECT a::int, b::int, timestamp '2024-01-01' + n * INTERVAL '1 hour' AS at FROM " + t.sql + ")"
}

// inTime returns three integers from a query of time that PostgreSQL states in other words.
func (g *Generator) inTime() relation {
	return g.aliased(pick(g, g.temporalJoin, g.standardWindow, g.qualified, g.groupWindow, g.peerCalls)(), outputs([]kind{integer, integer, integer}))
}

// temporalJoin joins rows to the versions of a deduplication.
func (g *Generator) temporalJoin() string {
	history, how := g.timed(), pick(g, "JOIN", "LEFT JOIN")
	live := pick(g, "true", "b > 0", "b IS NOT NULL")
	on := pick(g, "true", "v.b <> o.b", "o.b > 0", "v.b < 3")
	latest := fmt.Sprintf("WITH latest AS (SELECT * FROM (SELECT DISTINCT ON (a) * FROM %s h ORDER BY a, at DESC, b) d WHERE %s)", history, live)
	version := fmt.Sprintf("LATERAL (SELECT * FROM (SELECT * FROM %s h WHERE h.a = o.a AND h.at <= o.at ORDER BY at DESC, b LIMIT 1) d WHERE %s) v ON", history, live)
	right := either("latest FOR SYSTEM_TIME AS OF o.at v ON v.a = o.a AND", version)
	return fmt.Sprintf("(%s SELECT o.a AS c0, o.b AS c1, v.b AS c2 FROM %s o %s %s %s)", latest, g.timed(), how, right, on)
}

// standardWindow gives rows with the minutes of their hopping windows' window_time.
func (g *Generator) standardWindow() string {
	rows, size := g.timed(), pick(g, 30, 60, 90)
	weir := fmt.Sprintf("TABLE(HOP(%s, DESCRIPTOR(at), INTERVAL '30' MINUTES, INTERVAL '%d' MINUTES)) w", rows, size)
	postgres := fmt.Sprintf("(SELECT *, s + INTERVAL '%[2]d minutes -1 ms' AS window_time FROM %[1]s r, "+
		"generate_series(date_bin('30 minutes', at, '1970-01-01'), at - INTERVAL '%[2]d minutes -1 ms', '-30 minutes') s) w", rows, size)
	return "(SELECT a AS c0, b AS c1, extract(minute FROM window_time)::int / 15 AS c2 FROM " + either(weir, postgres) + ")"
}

// qualified filters rows by a window function, which may be a deduplication within an hour.
func (g *Generator) qualified() string {
	rows := g.timed()
	condition := pick(g,
		"row_number() OVER (PARTITION BY a ORDER BY at, b) <= 2", "b = max(b) OVER (PARTITION BY a)",
		"coalesce(at - lag(at) OVER (PARTITION BY a ORDER BY at, b) > INTERVAL '1 hour', true)")
	from := either(rows+" r QUALIFY "+condition, "(SELECT *, "+condition+" AS kept FROM "+rows+" r) r WHERE kept")
	return "(SELECT a AS c0, b AS c1, extract(hour FROM at)::int AS c2 FROM " + from + ")"
}

// groupWindow groups by a window in Flink's older way, and takes the first or last value of each.
func (g *Generator) groupWindow() string {
	const bin = "date_bin('1 hour', at, '1970-01-01')"
	value := either("first_value(b ORDER BY at, b)", "(array_agg(b ORDER BY at, b))[1]")
	if g.oneIn(2) {
		value = either("last_value(b ORDER BY at, b)", "(array_agg(b ORDER BY at, b))[count(*)]")
	}
	return fmt.Sprintf("(SELECT a AS c0, %s AS c1, extract(hour FROM %s)::int AS c2 FROM %s r WHERE at IS NOT NULL GROUP BY a, %s)",
		value, either("TUMBLE_START(at, INTERVAL '1' HOUR)", bin), g.timed(), either("TUMBLE(at, INTERVAL '1' HOUR)", bin))
}

// peerCalls groups by TIMESTAMPDIFF and IF, and takes arg_max or arg_min of each group.
func (g *Generator) peerCalls() string {
	name, direction := "arg_min", "ASC"
	if g.oneIn(2) {
		name, direction = "arg_max", "DESC"
	}
	value := either(name+"(b, at)", fmt.Sprintf("(array_agg(b ORDER BY at %[1]s, b %[1]s) FILTER (WHERE (b, at) IS NOT NULL))[1]", direction))
	hours := either("TIMESTAMPDIFF(HOUR, '2024-01-01', TIMESTAMPADD(MINUTE, a, at))",
		"trunc(extract(epoch FROM at + a * INTERVAL '1 minute' - timestamp '2024-01-01') / 3600)")
	sign := either("IF(a > 1, 1, 0)", "CASE WHEN a > 1 THEN 1 ELSE 0 END")
	return fmt.Sprintf("(SELECT %s AS c0, %s::int / 2 AS c1, %s AS c2 FROM %s r GROUP BY 1, 2)", sign, hours, value, g.timed())
}
