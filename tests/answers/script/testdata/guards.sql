-- An expression that can fail is never evaluated for a row that its guard keeps out.
CREATE TABLE t (k int, x int, s text);
CREATE TABLE good (k int);
INSERT INTO t VALUES (1, 0, 'none'), (2, 2, '2'), (2, 3, '3');
INSERT INTO good VALUES (2);

SELECT x FROM (SELECT x FROM t WHERE x <> 0) s WHERE 6 / x = 3
----
2

SELECT share FROM (SELECT k, 6 / x AS share FROM t) s JOIN good USING (k)
----
2
3

SELECT t.x FROM t JOIN good ON t.s ~ '^[0-9]+$' AND t.s::int = good.k
----
2

-- weir
SELECT t.x, good.k FROM t LEFT JOIN good ON t.s ~ '^[0-9]+$' AND t.s::int = good.k
----
0|NULL
2|2
3|NULL

SELECT k, (SELECT sum(6 / x) FROM t WHERE t.k = good.k) FROM good
----
2|5

SELECT k, (SELECT 6 / x FROM t WHERE t.k = good.k ORDER BY 1 LIMIT 1) FROM good
----
2|2

SELECT sum(6 / x) FILTER (WHERE x <> 0) FROM t
----
5

SELECT k, CASE WHEN k = 1 THEN (SELECT x FROM t) ELSE -1 END FROM good
----
2|-1

SELECT k, CASE WHEN k = 1 THEN (SELECT sum(6 / x) FROM t) ELSE -1 END FROM good
----
2|-1

SELECT k, CASE WHEN k = 2 THEN (SELECT sum(6 / x) FROM t) ELSE -1 END FROM good
----
ERROR 22012

SELECT x, CASE WHEN x <> 0 THEN (SELECT max(k / t.x) FROM good) END FROM t
----
0|NULL
2|1
3|0

SELECT k, (SELECT x FROM t WHERE t.k = good.k) FROM good
----
ERROR 21000

-- weir
-- A condition on one side of a join waits for the join, if it can fail.
CREATE MATERIALIZED VIEW v AS SELECT t.x FROM t JOIN good USING (k) WHERE 6 / x > 2;
SELECT * FROM v
----
2
