! CREATE TABLE o (id int, k text, at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds' ALLOWED LATENESS '1 minute') APPEND ONLY
! CREATE TABLE r (k text, rate int, at timestamp, PRIMARY KEY (k, at))
! INSERT INTO o VALUES (1, 'a', '2024-01-01 00:01'), (2, 'a', '2024-01-01 00:04'), (3, 'b', '2024-01-01 00:06')
! INSERT INTO r VALUES ('a', 10, '2024-01-01 00:00'), ('a', 20, '2024-01-01 00:03')

! SELECT window_start, window_end, count(*) FROM TUMBLE(o, at, INTERVAL '5' minute) GROUP BY 1, 2
	window_start timestamp without time zone, window_end timestamp without time zone, count bigint
	(2024-01-01 00:00:00|2024-01-01 00:05:00|2) (2024-01-01 00:05:00|2024-01-01 00:10:00|1)
! SELECT o.id, window_start::time FROM TUMBLE(public.o, at, '5 minutes', '2 minutes')
	id integer, window_start time without time zone
	(1|23:57:00) (2|00:02:00) (3|00:02:00)
! SELECT h.id, h.window_end::time FROM HOP(o, at, INTERVAL '2 minutes', INTERVAL '4 minutes') h WHERE id = 1
	id integer, window_end time without time zone
	(1|00:02:00) (1|00:04:00)
! WITH w AS (SELECT * FROM o WHERE id = 2) SELECT window_end::time FROM CUMULATE(w, at, INTERVAL '3 minutes', INTERVAL '9 minutes')
	window_end time without time zone
	(00:06:00) (00:09:00)
! SELECT k, window_start::time, window_end::time, count(*) FROM SESSION(o, at, INTERVAL '3 minutes', k) GROUP BY 1, 2, 3
	k text, window_start time without time zone, window_end time without time zone, count bigint
	(a|00:01:00|00:07:00|2) (b|00:06:00|00:09:00|1)
! SELECT * FROM TUMBLE((SELECT * FROM TUMBLE(o, at, '1 minute') WHERE id = 3), window_start, '1 hour')
	id integer, k text, at timestamp without time zone, window_start timestamp without time zone, window_end timestamp without time zone
	(3|b|2024-01-01 00:06:00|2024-01-01 00:00:00|2024-01-01 01:00:00)
! SELECT id, rate FROM o ASOF LEFT JOIN r ON r.k = o.k AND o.at >= r.at
	id integer, rate integer
	(1|10) (2|20) (3|NULL)
! SELECT id, rate FROM o x ASOF JOIN (SELECT * FROM r) y ON y.k = x.k AND x.at >= y.at JOIN (VALUES (2)) v (i) ON i = id
	id integer, rate integer
	(2|20)
! SELECT asof.id FROM o AS asof JOIN r ON rate = 10 AND id = 1
	id integer
	(1)
! SELECT id, s.rate FROM o JOIN r FOR SYSTEM_TIME AS OF PROCTIME() s ON s.k = o.k AND s.at = '2024-01-01'
	id integer, rate integer
	(1|10) (2|10)

-- Refusals say what to change.
! SELECT * FROM TUMBLE(o, at)
	42883 at 15: wrong number of arguments for TUMBLE
	Write TUMBLE(relation, time column, size [, offset]).
! SELECT * FROM TUMBLE(o, id, '1 minute')
	42804 at 25: the time column of TUMBLE must be a timestamp or date, not integer
	Convert it, for example with to_timestamp(), in a computed column or a subquery.
! SELECT * FROM TUMBLE(o, at, INTERVAL '0 minutes')
	22023 at 38: the size of TUMBLE must be greater than zero
! SELECT * FROM TUMBLE(o, at, INTERVAL '1 month')
	22023 at 38: the size of TUMBLE must be a fixed length of time, of at most 100,000 days
	Months and years vary in length. Use days or smaller units.
! SELECT * FROM TUMBLE(o, at, 5)
	42804 at 29: the size of TUMBLE must be a constant interval
	Write, for example, INTERVAL '5 minutes'.
! SELECT * FROM TUMBLE('o', at, '1 minute')
	42601 at 22: the first argument of TUMBLE must be a relation's name or a query in parentheses
	Write TUMBLE(relation, time column, size [, offset]).
! SELECT * FROM HOP(o, at, '1 millisecond', '1 day')
	54000 at 15: HOP would put each row in more than 100000 windows
	Make the slide longer or the size shorter.
! SELECT * FROM CUMULATE(o, at, '2 minutes', '3 minutes')
	22023 at 15: the size of CUMULATE must be a whole number of steps
	Write CUMULATE(relation, time column, step, size [, offset]).
! SELECT * FROM o ASOF FULL JOIN r ON o.at >= r.at
	0A000 at 32: a RIGHT or FULL join in time is not supported
	Use JOIN or LEFT JOIN, with the stream on the left.
! SELECT * FROM o ASOF JOIN r USING (k)
	42601 at 27: ASOF JOIN needs an ON clause
	Give one inequality between the sides, and any equalities: ON a.key = b.key AND a.at >= b.at.
! SELECT * FROM r FOR SYSTEM_TIME AS OF PROCTIME()
	0A000 at 15: FOR SYSTEM_TIME here is not supported
	Write it on the right of a join: stream [LEFT] JOIN relation FOR SYSTEM_TIME AS OF stream.at ON ...
! SELECT * FROM o JOIN r FOR SYSTEM_TIME AS OF o.at ON true
	id integer, k text, at timestamp without time zone, k text, rate integer, at timestamp without time zone
	(1|a|2024-01-01 00:01:00|a|10|2024-01-01 00:00:00) (2|a|2024-01-01 00:04:00|a|20|2024-01-01 00:03:00) (3|b|2024-01-01 00:06:00|a|20|2024-01-01 00:03:00)
! SELECT * FROM o JOIN (SELECT * FROM r) FOR SYSTEM_TIME AS OF PROCTIME() s ON true
	0A000 at 40: FOR SYSTEM_TIME after anything but a relation's name is not supported
	Give a subquery a name with WITH or CREATE VIEW.
! SELECT * FROM changes(r)
	0A000 at 15: changes() outside a materialized view or sink is not supported
	Use SUBSCRIBE to follow a relation's changes.
! SELECT proctime()
	0A000 at 8: proctime() here is not supported
	Declare a column as seen timestamptz AS proctime(), or use now() for the time of the statement.
! SELECT * FROM o EMIT ON WINDOW CLOSE
	0A000 at 17: EMIT outside a materialized view or sink is not supported
	Remove the EMIT clause, or use CREATE MATERIALIZED VIEW.
! CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM r EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs an input with a watermark
	Declare WATERMARK FOR on the time column of the source or APPEND ONLY table, or leave out EMIT ON WINDOW CLOSE.
! CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM r EMIT EVERY INTERVAL '-1 second'
	22023 at 74: the period of EMIT EVERY must be greater than zero
! CREATE MATERIALIZED VIEW v AS SELECT nope FROM r EMIT EVERY INTERVAL '1 second'
	42703 at 38: column "nope" does not exist
! CREATE MATERIALIZED VIEW v AS SELECT random() FROM r
	0A000 at 0: random() cannot be used in a maintained query, because its result can change
	Store its result in a table's column, for example as a default, and read that.
! CREATE MATERIALIZED VIEW v AS SELECT now() FROM r
	0A000 at 0: a maintained query can use the current time only as the bound of a comparison
	Write a condition such as at > now() - INTERVAL '1 hour' in WHERE or HAVING, joined to the others by AND, or by OR if those do not read now(). To go back by months, add them to the other side: at + INTERVAL '1 month' > now().
! CREATE MATERIALIZED VIEW v AS SELECT $1
	42P02 at 38: there is no parameter $1
! CREATE TABLE w (at int, WATERMARK FOR at AS at) APPEND ONLY
	42804 at 39: WATERMARK needs a timestamp column, but "at" is of type integer
	Add a computed column, such as at timestamptz AS to_timestamp(ms / 1000.0), and use that.
! CREATE TABLE w (at timestamp, WATERMARK FOR at AS at + INTERVAL '1 second') APPEND ONLY
	0A000 at 51: this expression for a watermark is not supported
	Write at, or at - INTERVAL '5 seconds'.
! CREATE TABLE w (a int, b int AS a + nope)
	42703 at 37: column "nope" does not exist
! CREATE TABLE w (a int, b AS a + random())
	42P17 at 29: functions in column generation expressions must be immutable
! CREATE VIEW names AS SELECT relname FROM pg_class; CREATE MATERIALIZED VIEW v AS TABLE names
	0A000 at 0: a materialized view or sink over the system relation "pg_class" is not supported
	Use a plain view, or copy the rows into a table.

! CREATE TABLE kept (k text PRIMARY KEY, rate int, made timestamp, changed timestamp); CREATE TABLE untimed (k text PRIMARY KEY, rate int)
! CREATE MATERIALIZED VIEW newest AS SELECT DISTINCT ON (k) * FROM r ORDER BY k, at DESC
! SELECT id, rate FROM o LEFT JOIN r FOR SYSTEM_TIME AS OF o.at ON r.k = o.k
	id integer, rate integer
	(1|10) (2|20) (3|NULL)
! SELECT id, rate FROM o JOIN r AS s FOR SYSTEM_TIME AS OF o.at - INTERVAL '2' MINUTE ON s.k = o.k
	id integer, rate integer
	(2|10)
! SELECT id, b FROM o JOIN r FOR SYSTEM_TIME AS OF at::date s (a, b) ON a = k
	id integer, b integer
	(1|10) (2|10)
! SELECT id, rate FROM o JOIN r FOR SYSTEM_TIME AS OF (o.at) AS s ON s.k = o.k AND s.rate < 15
	id integer, rate integer
	(1|10)
! SELECT id, rate FROM o JOIN r FOR SYSTEM_TIME AS OF o.at s ON s.k = 'a' AND id > 1
	id integer, rate integer
	(2|20) (3|20)
! SELECT id, rate FROM o LEFT JOIN kept FOR SYSTEM_TIME AS OF o.at ON kept.k = o.k AND changed <= o.at
	id integer, rate integer
	(1|NULL) (2|NULL) (3|NULL)
! SELECT * FROM o JOIN kept FOR SYSTEM_TIME AS OF o.at ON kept.k = o.k
	42702 at 0: FOR SYSTEM_TIME AS OF cannot tell which column says from when a version is valid
	Name it in ON, as in: AND r.updated_at <= o.at.
! SELECT * FROM o JOIN kept FOR SYSTEM_TIME AS OF o.at ON rate = id AND changed <= o.at
	0A000 at 0: FOR SYSTEM_TIME AS OF cannot find the earlier versions of this relation's rows
	Join a stream of versions, a view that deduplicates one by ORDER BY time DESC, or a table by its whole primary key. If each of the relation's rows is a version, use ASOF JOIN.
! SELECT * FROM o JOIN untimed FOR SYSTEM_TIME AS OF o.at USING (k)
	0A000 at 0: FOR SYSTEM_TIME AS OF on a relation with no time column is not supported
	Give it a timestamp that says from when each row is valid, or join as of PROCTIME().
! WITH m AS (SELECT k, max(at) AS at FROM r GROUP BY k) SELECT * FROM o JOIN m FOR SYSTEM_TIME AS OF o.at USING (k)
	0A000 at 0: FOR SYSTEM_TIME AS OF cannot find the earlier versions of this relation's rows
	Join a stream of versions, a view that deduplicates one by ORDER BY time DESC, or a table by its whole primary key. If each of the relation's rows is a version, use ASOF JOIN.
! WITH m AS (SELECT DISTINCT ON (k) * FROM r ORDER BY k, at DESC) SELECT * FROM o JOIN m FOR SYSTEM_TIME AS OF o.at ON rate = id
	0A000 at 0: FOR SYSTEM_TIME AS OF on a deduplication whose key the join does not give is not supported
	Equate each column of its PARTITION BY or DISTINCT ON with a value of the left side.
! SELECT id, rate FROM o JOIN newest FOR SYSTEM_TIME AS OF o.at USING (k)
	id integer, rate integer
	(1|10) (2|20)
! SELECT * FROM o JOIN r FOR SYSTEM_TIME AS OF now() USING (k)
	0A000 at 46: FOR SYSTEM_TIME AS OF a time that is not the left row's is not supported
	Give a time column of the join's left side, or PROCTIME().
! SELECT * FROM o JOIN r FOR SYSTEM_TIME AS OF o.id USING (k)
	42804 at 46: FOR SYSTEM_TIME AS OF needs a timestamp or date, not integer
! SELECT * FROM o JOIN r FOR SYSTEM_TIME AS OF r.at USING (k)
	42P01 at 46: missing FROM-clause entry for table "r"
! SELECT * FROM o JOIN r FOR SYSTEM_TIME AS OF USING (k)
	42601 at 46: syntax error at or near "USING"
! SELECT * FROM o FULL JOIN r FOR SYSTEM_TIME AS OF o.at USING (k)
	0A000 at 27: a RIGHT or FULL join in time is not supported
	Use JOIN or LEFT JOIN, with the stream on the left.

! SELECT * FROM TABLE(TUMBLE(TABLE o, DESCRIPTOR(at), INTERVAL '5' MINUTES)) w WHERE id = 3
	id integer, k text, at timestamp without time zone, window_start timestamp without time zone, window_end timestamp without time zone, window_time timestamp without time zone
	(3|b|2024-01-01 00:06:00|2024-01-01 00:05:00|2024-01-01 00:10:00|2024-01-01 00:09:59.999)
! SELECT id, window_start::time FROM TUMBLE(TIMECOL => DESCRIPTOR(at), DATA => TABLE (SELECT * FROM o), SIZE => '5 minutes', OFFSET => '2 minutes')
	id integer, window_start time without time zone
	(1|23:57:00) (2|00:02:00) (3|00:02:00)
! SELECT id, window_end::time FROM TABLE(SESSION(TABLE o PARTITION BY (k, id), DESCRIPTOR(at), INTERVAL '3 minutes'))
	id integer, window_end time without time zone
	(1|00:04:00) (2|00:07:00) (3|00:09:00)
! SELECT id, window_end::time FROM TABLE(SESSION(TABLE o PARTITION BY k, id, DESCRIPTOR(at), INTERVAL '3 minutes'))
	id integer, window_end time without time zone
	(1|00:04:00) (2|00:07:00) (3|00:09:00)
! SELECT id, n FROM o, LATERAL TABLE(generate_series(3, id)) s (n)
	id integer, n integer
	(3|3)
! SELECT * FROM TABLE(TUMBLE(TABLE o PARTITION BY k, DESCRIPTOR(at), INTERVAL '5 minutes'))
	0A000 at 37: PARTITION BY in TUMBLE is not supported
	Its windows are the same for every key. Group by the key.
! SELECT * FROM TABLE(TUMBLE(TABLE o, DESCRIPTOR(at, id), INTERVAL '5 minutes'))
	42601 at 37: the DESCRIPTOR of TUMBLE must name one column
! SELECT * FROM TABLE(TUMBLE(TABLE o, DESCRIPTOR(at), GAP => INTERVAL '5 minutes'))
	42883 at 53: TUMBLE has no argument "gap"
	Write TUMBLE(relation, time column, size [, offset]).
! SELECT * FROM TABLE(HOP(TABLE o, DESCRIPTOR(at), SIZE => INTERVAL '5 minutes'))
	42883 at 21: wrong number of arguments for HOP
	Write HOP(relation, time column, slide, size [, offset]).
! SELECT * FROM TABLE(TUMBLE(TABLE o, DESCRIPTOR(at), INTERVAL '5 minutes', DATA => TABLE r))
	42601 at 75: argument name "data" used more than once
SELECT INTERVAL '5' minutes
	minutes interval
	(00:00:05)

! CREATE MATERIALIZED VIEW v AS SELECT id, ntile(2) OVER (ORDER BY at) FROM o EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	Group or partition by window_start, window_end or date_trunc of the watermark's column, order OVER by that column with no frame that reaches the partition's end, and bound the time of an outer join on both sides.

-- What EMIT ON WINDOW CLOSE cannot close, by its cause.
! CREATE TABLE w (k int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY; CREATE TABLE names (k int PRIMARY KEY, name text)
! CREATE MATERIALIZED VIEW v AS SELECT DISTINCT to_char(at, 'YYYY-MM') FROM w EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	Group or partition by window_start, window_end or date_trunc of the watermark's column, order OVER by that column with no frame that reaches the partition's end, and bound the time of an outer join on both sides.
! CREATE MATERIALIZED VIEW v AS SELECT k FROM TUMBLE(w, at, INTERVAL '1 min') GROUP BY k EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	Group or partition by window_start, window_end or date_trunc of the watermark's column, order OVER by that column with no frame that reaches the partition's end, and bound the time of an outer join on both sides.
! CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM w EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	Group or partition by window_start, window_end or date_trunc of the watermark's column, order OVER by that column with no frame that reaches the partition's end, and bound the time of an outer join on both sides.
! CREATE MATERIALIZED VIEW v AS SELECT window_end, max(name) FROM TUMBLE(w, at, INTERVAL '1 min') JOIN names USING (k) GROUP BY 1 EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	A join's rows have a watermark only if both sides have one, and it compares their times. Join any other relation FOR SYSTEM_TIME AS OF PROCTIME().
! CREATE MATERIALIZED VIEW v AS SELECT window_start, count(*) FROM SESSION(w, at, INTERVAL '1 min', k) GROUP BY 1 EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	Sessions that start together may end apart. Group or partition by window_end, or by window_start and all the partition columns of SESSION.
! CREATE MATERIALIZED VIEW v AS SELECT window_end, count(*) FROM SESSION(w, at, INTERVAL '1 min', k) s JOIN w FOR SYSTEM_TIME AS OF s.at USING (k) GROUP BY 1 EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	These windows cannot close after the join. Cut them from its rows, as in TUMBLE((SELECT ... FROM a JOIN b ON ...), at, INTERVAL '1 minute').
! CREATE MATERIALIZED VIEW v AS SELECT window_end, count(*) FROM TUMBLE(w, at, INTERVAL '1 min') s FULL JOIN w ON w.at BETWEEN s.at AND s.at + INTERVAL '1 s' AND w.k = s.k GROUP BY 1 EMIT ON WINDOW CLOSE
	0A000 at 0: EMIT ON WINDOW CLOSE needs a query whose rows a watermark closes
	These windows cannot close after the join. Cut them from its rows, as in TUMBLE((SELECT ... FROM a JOIN b ON ...), at, INTERVAL '1 minute').

-- Row patterns in windows.
! SELECT count(*) OVER (ORDER BY at ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING INITIAL PATTERN (a b+) DEFINE b AS k > PREV(k)) FROM w
	0A000 at 92: a row pattern in a window is not supported
	Use MATCH_RECOGNIZE in FROM.
! SELECT top OVER x FROM w WINDOW y AS (), x AS (ORDER BY at MEASURES LAST(b.k) AS top ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING PATTERN (a b{2,}) DEFINE b AS k > 0)
	0A000 at 135: a row pattern in a window is not supported
	Use MATCH_RECOGNIZE in FROM.
! SELECT count(*) OVER (ORDER BY pattern(k)) FROM w WHERE
	42601 at 56: syntax error at end of input
