-- Frames whose offsets come from a subquery or an outer query.
CREATE TABLE readings (id int PRIMARY KEY, at timestamp, v numeric);
INSERT INTO readings SELECT n, timestamp '2024-01-31' + n * n * interval '6 days', n % 3 FROM generate_series(1, 5) n;
CREATE TABLE widths (name text PRIMARY KEY, n int, span interval);
INSERT INTO widths VALUES ('narrow', 1, '1 month'), ('wide', 2, '30 days'), ('none', 0, '0');
CREATE MATERIALIZED VIEW moving AS
SELECT id, sum(id) OVER (ORDER BY id ROWS (SELECT n FROM widths WHERE name = 'narrow') PRECEDING) AS behind,
    sum(id) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND (SELECT max(n) FROM widths) FOLLOWING) AS ahead
FROM readings;
CREATE MATERIALIZED VIEW each_width AS
SELECT name, r.* FROM widths w, LATERAL (
    SELECT id, count(*) OVER (ORDER BY at RANGE w.span PRECEDING) AS by_time,
        count(*) OVER (ORDER BY v DESC RANGE BETWEEN w.n / 2.0 PRECEDING AND 1 FOLLOWING) AS by_value,
        count(*) OVER (ORDER BY v GROUPS w.n PRECEDING) AS by_groups
    FROM readings) r;
TABLE moving
----
1|1|6
2|3|10
3|5|15
4|7|15
5|9|15

TABLE each_width
----
narrow|1|1|3|3
narrow|2|2|4|4
narrow|3|1|1|1
narrow|4|1|3|3
narrow|5|1|4|4
none|1|1|3|2
none|2|1|4|2
none|3|1|1|1
none|4|1|3|2
none|5|1|4|2
wide|1|1|5|3
wide|2|2|4|5
wide|3|2|3|1
wide|4|1|5|3
wide|5|1|4|5

UPDATE widths SET n = n + 1, span = span * 2;
DELETE FROM readings WHERE id = 2;
INSERT INTO readings VALUES (6, '2024-03-01', 1);
TABLE moving
----
1|1|13
3|4|19
4|8|19
5|12|19
6|15|19

TABLE each_width
----
narrow|1|1|5|4
narrow|3|3|4|1
narrow|4|2|5|4
narrow|5|2|4|5
narrow|6|2|5|4
none|1|1|4|4
none|3|1|1|1
none|4|1|4|4
none|5|1|4|4
none|6|1|4|4
wide|1|1|5|4
wide|3|3|4|1
wide|4|2|5|4
wide|5|2|4|5
wide|6|2|5|4

SELECT v, sum(count(*)) OVER (w ROWS (SELECT 1) PRECEDING), sum(v) OVER w FROM readings GROUP BY v WINDOW w AS (ORDER BY v)
----
0|1|0
1|4|1
2|4|3

SELECT n, (SELECT max(s) FROM (SELECT sum(id) OVER (ORDER BY id ROWS n PRECEDING) s FROM readings) q) FROM widths GROUP BY n
----
1|11
2|15
3|18

CREATE FUNCTION best(width int) RETURNS bigint LANGUAGE sql STABLE
AS 'SELECT max(s) FROM (SELECT sum(id) OVER (ORDER BY id ROWS width PRECEDING) s FROM readings) q';
SELECT n, best(n), best(1) FROM widths
----
1|11|11
2|15|11
3|18|11

SELECT sum(id) OVER (ROWS (SELECT -1) PRECEDING) FROM readings
----
ERROR 22013

SELECT sum(id) OVER (ROWS (SELECT n FROM widths WHERE false) PRECEDING) FROM readings
----
ERROR 22004

SELECT sum(id) OVER (ORDER BY v RANGE (SELECT 'NaN'::numeric) PRECEDING) FROM readings
----
ERROR 22013

SELECT sum(id) OVER (ROWS (SELECT id) PRECEDING) FROM readings
----
ERROR 42P10

SELECT t, count(*) OVER (ORDER BY t RANGE (SELECT interval '-1 day 1 hour') PRECEDING) FROM (VALUES (time '01:00'), ('02:00'), ('04:00')) v (t)
----
01:00:00|1
02:00:00|2
04:00:00|1
