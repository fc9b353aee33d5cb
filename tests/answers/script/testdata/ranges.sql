-- A date past the last timestamp compares with one, but is not cast to one.
CREATE TABLE t (d date, ts timestamp PRIMARY KEY, tz timestamptz);
INSERT INTO t VALUES ('300000-01-01', '2020-01-01', '2020-01-01'), ('infinity', 'infinity', 'infinity');
SELECT date '300000-01-01' > timestamp '2020-01-01', now() < date '300000-01-01'
----
t|t

SELECT d > ts, d = ts, tz < d, d < timestamp 'infinity', d IS DISTINCT FROM ts, d > ALL (ARRAY[ts]), d IN (SELECT ts FROM t) FROM t
----
f|t|f|f|f|f|t
t|f|t|t|t|t|f

SELECT count(*) FROM t WHERE ts < date '300000-01-01'
----
1

SELECT count(*) FROM t a JOIN t b ON a.d = b.ts
----
1

SELECT d::timestamp > ts FROM t
----
ERROR 22008

-- Numbers near the end of numeric's range.
SELECT to_char(1.5e131070, '9.9EEEE'), to_char(-9.99e131071, '9.9EEEE'), to_char(1e-16383, '9.9EEEE'), to_char(0.0, '9.9EEEE')
----
 1.5e+131070|-10.0e+131071| 1.0e-16383| 0.0e+00

SELECT (SELECT count(*) FROM generate_series(8e131071, 9e131071, 1e131071)), (SELECT count(*) FROM generate_series(-8e131071, -9e131071, -1e131071))
----
2|2

-- V must leave an integer within its type.
SELECT to_char(2, '9V999999999'), to_char(5::bigint, '9V999999999')
----
 2000000000| 5000000000

SELECT to_char(50000000000, '9V999999999')
----
ERROR 22003

-- PostgreSQL 17.10 wraps this, and later releases refuse it.
-- weir
SELECT to_char(5, '9V999999999')
----
ERROR 22003

-- An interval has weeks and Julian days, but no day of the week.
SELECT to_char(i, 'IYYY IY I IW IDDD J') FROM unnest('{1 year 2 months, 0, -1 year -4 months 559 days, -240 years 8 months -1 day}'::interval[]) i
----
-001 -1 -1 48 331 1721028
-0240 -40 0 31 213 1633613
00000 000 0 06 039 1721100
0001 01 1 05 031 1721456

SELECT to_char(interval '1 day', 'ID')
----
ERROR 22007

-- A negative LIMIT or OFFSET fails, wherever it comes from.
CREATE TABLE page (size int);
INSERT INTO page VALUES (-1)

SELECT * FROM generate_series(1, 3) LIMIT (SELECT size FROM page)
----
ERROR 2201W

SELECT * FROM generate_series(1, 3) OFFSET (SELECT size FROM page)
----
ERROR 2201X

SELECT * FROM t WHERE d IS NULL LIMIT (SELECT size FROM page)
----
ERROR 2201W

SELECT * FROM t ORDER BY d FETCH FIRST (SELECT size FROM page) ROWS WITH TIES
----
ERROR 2201W

SELECT * FROM page, LATERAL (SELECT * FROM t LIMIT size OFFSET 5) x
----
ERROR 2201W

SELECT (SELECT d FROM t OFFSET size) FROM page
----
ERROR 2201X

SELECT CASE WHEN size > 0 THEN (SELECT d FROM t LIMIT size) END FROM page
----
NULL

SELECT * FROM generate_series(1, 3) g ORDER BY g LIMIT (SELECT NULL::int) OFFSET (SELECT -size FROM page)
----
2
3

-- weir
CREATE MATERIALIZED VIEW paged AS SELECT d FROM t ORDER BY d LIMIT (SELECT size FROM page)

-- weir
SELECT * FROM paged
----
ERROR 2201W

-- weir
UPDATE page SET size = 1;
SELECT * FROM paged
----
300000-01-01
