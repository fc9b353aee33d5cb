-- The syntax of other streaming databases.
! CREATE TABLE t (k text, v int, at timestamp)
! INSERT INTO t VALUES ('a', 1, '2024-01-01 00:01'), ('a', NULL, '2024-01-01 00:02'), ('a', 3, '2024-01-01 01:00'), ('b', 2, NULL)

! SELECT k, v FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY at DESC) = 1
	k text, v integer
	(a|3) (b|2)
! SELECT k, rank() OVER w AS place FROM t WHERE v > 0 WINDOW w AS (ORDER BY v DESC) QUALIFY place <= 2 AND v <> 3 ORDER BY k LIMIT 5
	k text, place bigint
	(b|2)
! SELECT k, sum(v) AS total FROM t GROUP BY k HAVING count(*) > 0 QUALIFY total = max(sum(v)) OVER ()
	k text, total bigint
	(a|4)
! SELECT DISTINCT k FROM t QUALIFY count(*) OVER (PARTITION BY k) > 1 UNION ALL (SELECT * FROM (SELECT k FROM t QUALIFY v = min(v) OVER ()) q)
	k text
	(a) (a)
! SELECT k FROM t GROUP BY k QUALIFY v > 1
	42803 at 36: column "t.v" must appear in the GROUP BY clause or be used in an aggregate function
! SELECT k FROM t QUALIFY v
	42804 at 25: argument of QUALIFY must be type boolean, not type integer
! SELECT k FROM t QUALIFY nope > 1
	42703 at 25: column "nope" does not exist
! SELECT k FROM t QUALIFY v IN (SELECT 1)
	0A000 at 27: cannot use subquery in QUALIFY
! SELECT k FROM t QUALIFY row_number() OVER () = 1 FOR UPDATE
	0A000 at 0: FOR UPDATE is not allowed with window functions
! SELECT k FROM t QUALIFY v = 2 FOR SHARE
	k text
	(b)
! CREATE TABLE firsts AS SELECT k FROM t QUALIFY row_number() OVER () = 1 WITH NO DATA
! SELECT qualify.a FROM t qualify (a) WHERE v = 1
	a text
	(a)

! SELECT k, TUMBLE_END(at, INTERVAL '1' HOUR), count(*) FROM t GROUP BY k, TUMBLE(at, INTERVAL '1' HOUR)
	k text, tumble_end timestamp without time zone, count bigint
	(a|2024-01-01 01:00:00|2) (a|2024-01-01 02:00:00|1)
! SELECT TUMBLE_END(at, INTERVAL '2' HOUR) FROM t GROUP BY TUMBLE(at, INTERVAL '1' HOUR)
	42803 at 8: TUMBLE_END must name the window of GROUP BY, with the same arguments
! SELECT count(*) FROM t WHERE TUMBLE_END(at, INTERVAL '1' HOUR) > at GROUP BY TUMBLE(at, INTERVAL '1' HOUR)
	42803 at 30: TUMBLE_END is not allowed in WHERE
! SELECT at FROM t GROUP BY TUMBLE(at, INTERVAL '1' HOUR)
	42803 at 8: column "t.at" must appear in the GROUP BY clause or be used in an aggregate function
! SELECT count(*) FROM t GROUP BY TUMBLE(v, INTERVAL '1' HOUR)
	42804 at 40: the time column of TUMBLE must be a timestamp or date, not integer
	Convert it, for example with to_timestamp(), in a computed column or a subquery.
! SELECT count(*) FROM t GROUP BY TUMBLE(at, INTERVAL '1' HOUR), SESSION(at, INTERVAL '1' HOUR)
	0A000 at 64: a second window in GROUP BY is not supported

! SELECT first_value(v ORDER BY at), last_value(v ORDER BY at), last_value(k ORDER BY at NULLS FIRST), first_value(v ORDER BY v) FILTER (WHERE v > 9) FROM t
	first_value integer, last_value integer, last_value text, first_value integer
	(1|2|a|NULL)
! SELECT first_value(ARRAY[v] ORDER BY at) FROM t
	0A000 at 8: the aggregate first_value of arrays is not supported
! SELECT FLOOR(at TO HOUR), floor(1.5) FROM t WHERE v = 1
	floor timestamp without time zone, floor numeric
	(2024-01-01 00:00:00|1)
! SELECT lag(v) RESPECT NULLS OVER (ORDER BY at) FROM t
	lag integer
	(NULL) (1) (NULL) (3)

! SELECT CAST(v AS STRING), 'x'::string, '{a}'::string[], to_regtype('string') FROM t WHERE v = 1
	v text, text text, text text[], to_regtype regtype
	(1|x|{a}|NULL)
! SELECT 1::pg_catalog.string
	42704 at 11: type "string" does not exist
! SELECT IF(v > 1, 'many', 'few'), IF(v = 1, 0.5, 1 / (v - 1)) FROM t
	if text, if numeric
	(few|0.5) (few|NULL) (many|0) (many|1)
! SELECT IF(v, 1, 2) FROM t
	42804 at 11: argument of IF must be type boolean, not type integer
! SELECT IF(true, v, at) FROM t
	42804 at 20: IF types integer and timestamp without time zone cannot be matched
! SELECT IF(true, generate_series(1, 2), 0)
	0A000 at 17: set-returning functions are not allowed in IF
	You might be able to move the set-returning function into a LATERAL FROM item.
! SELECT IF(true, 1)
	42883 at 8: function if(boolean, integer) does not exist
	No function matches the given name and argument types. You might need to add explicit type casts.
! ? SELECT IF($1, $2, 1), TIMESTAMPADD(DAY, $3, $4)
	(boolean, integer, bigint, timestamp without time zone) if integer, timestampadd timestamp without time zone
! SELECT TIMESTAMPADD(WEEK, 1, DATE '2003-01-02'), TIMESTAMPADD(HOUR, -1, DATE '2003-01-02'), TIMESTAMPADD(QUARTER, 1, '2023-11-30 08:00'), TIMESTAMPADD(SQL_TSI_MINUTE, 90, TIME '23:00'), TIMESTAMPADD(DAY, NULL, now())
	timestampadd date, timestampadd timestamp without time zone, timestampadd timestamp without time zone, timestampadd time without time zone, timestampadd timestamp with time zone
	(2003-01-09|2003-01-01 23:00:00|2024-02-29 08:00:00|00:30:00|NULL)
! SELECT TIMESTAMPDIFF(MINUTE, at, '2024-01-01 00:02:30'), TIMESTAMPDIFF(MILLISECOND, at, DATE '2024-01-01') FROM t
	timestampdiff bigint, timestampdiff bigint
	(-57|-3600000) (0|-120000) (1|-60000) (NULL|NULL)
! SELECT TIMESTAMPDIFF(MONTH, a, b), TIMESTAMPDIFF(MONTH, b, a), TIMESTAMPDIFF(YEAR, a, b), TIMESTAMPDIFF(WEEK, a, b) FROM (VALUES (timestamp '2023-01-04 10:00', timestamp '2024-01-04 10:00'), ('2023-01-04 10:00', '2024-01-04 09:59'), ('2023-01-31', '2023-02-28')) v (a, b)
	timestampdiff bigint, timestampdiff bigint, timestampdiff bigint, timestampdiff bigint
	(0|0|0|4) (11|-11|0|52) (12|-12|1|52)
! SELECT TIMESTAMPDIFF(DAY, DATE '2024-02-28', DATE '2024-03-01'), TIMESTAMPDIFF(SECOND, TIME '10:00', TIME '09:59'), TIMESTAMPDIFF(HOUR, timestamptz '2024-01-01 00:00+02', timestamptz '2024-01-01 00:00+00')
	timestampdiff bigint, timestampdiff bigint, timestampdiff bigint
	(2|-60|2)
! SELECT TIMESTAMPDIFF('day', at, at) FROM t
	0A000 at 22: this unit of TIMESTAMPDIFF is not supported
	Write MICROSECOND, MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR, with no quotes.
! SELECT TIMESTAMPDIFF(DAY, v, at) FROM t
	42804 at 27: TIMESTAMPDIFF needs a timestamp, date or time, not integer
! SELECT TIMESTAMPADD(DAY, at) FROM t
	42883 at 8: TIMESTAMPADD takes a unit and two plain arguments
! SELECT k, arg_max(v, at), arg_min(at, v), arg_max(ARRAY[v], k) FILTER (WHERE v < 3) FROM t GROUP BY ROLLUP (k)
	k text, arg_max integer, arg_min timestamp without time zone, arg_max integer[]
	(NULL|3|2024-01-01 00:01:00|{2}) (a|3|2024-01-01 00:01:00|{1}) (b|NULL|NULL|{2})
! SELECT v, arg_min(v, at) OVER (ORDER BY at ROWS 1 PRECEDING) FROM t WHERE k = 'a'
	v integer, arg_min integer
	(1|1) (NULL|1) (3|3)
! SELECT * FROM t MATCH_RECOGNIZE (ORDER BY at MEASURES FINAL arg_max(a.at, a.v) AS top PATTERN (a+) DEFINE a AS k = 'a')
	top timestamp without time zone
	(2024-01-01 01:00:00)
! SELECT arg_max(v) FROM t
	42883 at 8: function arg_max(integer) does not exist
	No function matches the given name and argument types. You might need to add explicit type casts.
! SELECT arg_max(DISTINCT v, at) FROM t
	0A000 at 8: DISTINCT in arg_max is not supported
	Leave it out. The second argument gives the order.
! SELECT arg_max(to_json(v), at) FROM t
	0A000 at 8: arg_max of a value of type json is not supported
	Cast it to jsonb or text.
! SELECT arg_max(v, to_json(at)) FROM t
	42883 at 8: could not identify an ordering operator for type json
! SELECT k FROM t WHERE arg_max(v, at) > 1
	42803 at 23: aggregate functions are not allowed in WHERE
! SELECT (at + INTERVAL '2' WEEKS) AS a, at - INTERVAL '1' QUARTER AS b, INTERVAL '-99'QUARTER AS c FROM t WHERE v = 1
	a timestamp without time zone, b timestamp without time zone, c interval
	(2024-01-15 00:01:00|2023-10-01 00:01:00|-24 years -9 mons)
! SELECT a.v, t.v FROM t a JOIN t FOR SYSTEM_TIME AS OF a.at + INTERVAL '1' WEEK ON t.k = a.k
	v integer, v integer
	(1|3) (3|3) (NULL|3)
SELECT INTERVAL '1' week
	week interval
	(00:00:01)

! SELECT FLOOR(at TO WEEK) FROM t
	0A000 at 8: FLOOR of a time to this unit is not supported
	Use date_trunc.
! SELECT CEIL(at TO HOUR) FROM t
	0A000 at 8: CEIL of a time is not supported
	Use date_trunc.
! SELECT lag(v) IGNORE NULLS OVER (ORDER BY at) FROM t
	0A000 at 15: IGNORE NULLS is not supported
	Leave the NULLs out with WHERE or FILTER.
! SELECT first_value(v IGNORE NULLS) OVER (ORDER BY at) FROM t
	0A000 at 22: IGNORE NULLS is not supported
	Leave the NULLs out with WHERE or FILTER.
! SELECT * EXCEPT (v) FROM t
	0A000 at 8: EXCEPT after * is not supported
	List the columns.
! SELECT k FROM t GROUP BY ALL
	0A000 at 17: GROUP BY ALL is not supported
	List the columns, or their positions.
! SELECT count(*) OVER (ORDER BY at SESSION WITH GAP INTERVAL '5 minutes') FROM t
	0A000 at 35: a SESSION frame is not supported
	Partition by window_start and window_end of SESSION(relation, time column, gap, key).
! WITH c AS CHANGELOG FROM t SELECT * FROM c
	0A000 at 8: AS CHANGELOG is not supported
	Read changes(relation).
! WITH MUTUALLY RECURSIVE r (a int) AS (SELECT 1) SELECT * FROM r
	0A000 at 1: WITH MUTUALLY RECURSIVE is not supported
	Use WITH RECURSIVE.
! SELECT TRY_CAST(k AS int) FROM t
	0A000 at 8: TRY_CAST is not supported
	Write CASE WHEN pg_input_is_valid(x, 'type') THEN x::type END.
! SELECT `k` FROM t
	0A000 at 10: a name between backquotes is not supported
	Put it between double quotes.
! CREATE MATERIALIZED VIEW v IN CLUSTER quick AS SELECT 1
	0A000 at 28: IN CLUSTER is not supported
	A server has no clusters. Leave it out.
! CREATE DEFAULT INDEX ON t
	0A000 at 1: CREATE DEFAULT INDEX is not supported
	Make a materialized view.
! CREATE TABLE u (k int, PRIMARY KEY (k) NOT ENFORCED)
	0A000 at 40: NOT ENFORCED is not supported
	Leave it out. A table with a connector replaces the row that has a message's key.
! SELECT floor(v +) FROM t
	42601 at 17: syntax error at or near ")"
