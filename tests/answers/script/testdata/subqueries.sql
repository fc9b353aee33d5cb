CREATE TABLE a (x int, y int);
CREATE TABLE b (x int, y int);
INSERT INTO a VALUES (1, 1), (1, 1), (2, NULL), (NULL, 3), (4, 2);
INSERT INTO b VALUES (1, 2), (2, 2), (NULL, 3);

SELECT x, x IN (SELECT x FROM b), x NOT IN (SELECT x FROM b WHERE b.y = a.y), x > ALL (SELECT x FROM b WHERE b.y < 3) FROM a
----
1|t|t|f
1|t|t|f
2|t|t|f
4|NULL|t|t
NULL|NULL|NULL|NULL

SELECT x, (x, y) IN (SELECT x, y FROM b) FROM a
----
1|f
1|f
2|NULL
4|f
NULL|NULL

-- count over no rows is 0, also for a NULL outer value and under other operators.
SELECT x, (SELECT count(*) FROM b WHERE b.x = a.x), (SELECT count(*) FROM b WHERE b.x = a.x HAVING count(*) < 1),
  (SELECT sum(n) FROM (SELECT count(*) AS n FROM b WHERE b.x < a.x UNION ALL SELECT a.y) u) FROM a
----
1|1|NULL|1
1|1|NULL|1
2|1|NULL|1
4|0|0|4
NULL|0|0|3

SELECT x FROM a WHERE EXISTS (SELECT FROM b WHERE b.y > a.x AND NOT EXISTS (SELECT FROM a c WHERE c.x = b.x AND c.y = a.y))
----
1
1
2

SELECT * FROM a LEFT JOIN LATERAL (SELECT a.y AS same, 7 AS seven, b.y FROM b WHERE b.x = a.x) s ON true
----
1|1|1|7|2
1|1|1|7|2
2|NULL|NULL|7|2
4|2|NULL|NULL|NULL
NULL|3|NULL|NULL|NULL

SELECT a.x, s.* FROM a, LATERAL (SELECT * FROM (SELECT x FROM b WHERE b.x <= a.x) l FULL JOIN (SELECT y FROM b WHERE b.y > a.y) r ON l.x = r.y) s
----
1|1|NULL
1|1|NULL
1|NULL|2
1|NULL|2
1|NULL|2
1|NULL|2
1|NULL|3
1|NULL|3
2|1|NULL
2|2|NULL
4|1|NULL
4|2|NULL
4|NULL|3

SELECT x, (SELECT array_agg(y ORDER BY y) FROM (SELECT y FROM b ORDER BY y LIMIT a.x) s) FROM a
----
1|{2}
1|{2}
2|{2,2}
4|{2,2,3}
NULL|{2,2,3}

SELECT x, (WITH RECURSIVE up(n) AS (SELECT a.x UNION ALL SELECT n + 1 FROM up WHERE n < 3 + a.y) SELECT sum(n) FROM up) FROM a
----
1|10
1|10
2|2
4|9
NULL|NULL

SELECT x, (WITH c AS (SELECT y FROM b WHERE b.x >= a.x) SELECT count(*) FROM c, c d) FROM a
----
1|4
1|4
2|1
4|0
NULL|0

-- Outer values that are equal but print differently are kept apart.
SELECT n, (SELECT max(n::text || y) FROM b) FROM (VALUES (1.0), (1.00)) v (n)
----
1.00|1.003
1.0|1.03

SELECT j, (SELECT count(*) FROM b WHERE b.x < (j ->> 'k')::int) FROM (VALUES ('{"k": 2}'::json), ('{"k":3}')) v (j)
----
{"k": 2}|1
{"k":3}|2
