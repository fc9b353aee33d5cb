-- The row of a relation with no columns is NULL where an outer join pads it.
CREATE TABLE l (id int);
CREATE TABLE r (id int);
INSERT INTO l VALUES (1), (2);
INSERT INTO r VALUES (1);
SELECT l.id, count(e) FROM l LEFT JOIN (SELECT FROM r) e ON l.id = 1 GROUP BY 1
----
1|1
2|0

SELECT l.id, e::text, e IS NULL, e IS NOT NULL, to_json(e) FROM l LEFT JOIN (SELECT FROM r) e ON l.id = 1
----
1|()|t|t|{}
2|NULL|t|f|NULL

SELECT l.id, (SELECT e::text) FROM (SELECT FROM r) e FULL JOIN l ON false
----
1|NULL
2|NULL
NULL|()

-- Records compare only if their fields are alike.
SELECT x = y FROM (SELECT 1) x, (SELECT 1.0) y
----
ERROR 42804

SELECT x IS DISTINCT FROM y FROM (SELECT 1) x, (SELECT 1, 2) y
----
ERROR 42804

SELECT count(*) FROM l JOIN r ON l = r
----
1

-- The row on the left of IN may hold volatile calls and subqueries.
SELECT id FROM r WHERE (id, random() < 2) IN (SELECT 1, true)
----
1

SELECT id FROM r WHERE (id, clock_timestamp()) NOT IN (SELECT id + 1, now() FROM r)
----
1

SELECT (id, (SELECT id FROM r)) IN (SELECT 1, 1), (id, random()) < ALL (SELECT 2, 2), (sum(id), random() < 2) IN (SELECT 1, true) FROM r GROUP BY id
----
t|t|t

SELECT CASE WHEN id = 2 THEN (id, (SELECT id FROM l)) IN (SELECT 1, 1) END FROM r
----
NULL

-- The keys of WITHIN GROUP say whose rows an aggregate is over.
SELECT ARRAY(SELECT percentile_disc(f) WITHIN GROUP (ORDER BY g) FROM (VALUES (0.2), (0.9)) v(f) GROUP BY f) FROM generate_series(1, 3) g
----
ERROR 42803

SELECT (SELECT rank(f) WITHIN GROUP (ORDER BY g) FROM (VALUES (1)) v(f) GROUP BY f) FROM generate_series(1, 3) g
----
ERROR 42803

SELECT (SELECT rank(g) WITHIN GROUP (ORDER BY 1)) FROM generate_series(1, 3) g
----
1
2
2

SELECT percentile_disc((SELECT 0.5)) WITHIN GROUP (ORDER BY g), rank((SELECT max(id) FROM l)) WITHIN GROUP (ORDER BY g) FROM generate_series(1, 3) g
----
2|2

SELECT percentile_disc((SELECT g / 3.0)) WITHIN GROUP (ORDER BY g) FROM generate_series(1, 3) g
----
ERROR 42803

-- The catalogs' vectors.
SELECT ARRAY(SELECT '1 2'::int2vector), ARRAY(SELECT '1 2'::oidvector WHERE false), to_json('1 2'::int2vector), to_json(ROW('1 2'::oidvector))
----
{"1 2"}|{}|[1,2]|{"f1":["1","2"]}
