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
