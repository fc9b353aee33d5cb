-- ANY and ALL over an array that a subquery makes.
CREATE TABLE t (id int PRIMARY KEY, x int, n numeric, c char(3));
CREATE TABLE e (x int, s text);
INSERT INTO t VALUES (1, 1, 1.0, 'a'), (2, 2, 2.5, 'b'), (3, NULL, NULL, NULL), (4, 4, 4, 'd');
INSERT INTO e VALUES (1, 'a'), (1, 'a '), (4, 'x'), (NULL, NULL);
CREATE VIEW tests AS
SELECT id,
  x = ANY (ARRAY(SELECT x FROM e)) AS with_null,
  x <> ALL (ARRAY(SELECT x FROM e WHERE x > 0)) AS without_null,
  x = ANY (ARRAY(SELECT x FROM e WHERE x > 9)) AS empty,
  x = ANY ((SELECT array_agg(x) FROM e WHERE x > 9)::int[]) AS null_array,
  n = ANY (ARRAY(SELECT ARRAY[x, x + 1] FROM e WHERE x > 0)) AS matrix,
  c = ANY (ARRAY(SELECT s FROM e WHERE x = 1)::char(3)[]) AS padded,
  x = ANY (ARRAY(SELECT x + 1 FROM e WHERE x < t.id)) AS correlated,
  x = ALL (ARRAY(SELECT x FROM e WHERE x = 1)) AS every
FROM t;
CREATE MATERIALIZED VIEW kept AS SELECT * FROM tests;
SELECT * FROM tests
----
1|t|f|f|NULL|t|t|f|t
2|NULL|t|f|NULL|f|f|t|f
3|NULL|NULL|f|NULL|NULL|NULL|NULL|NULL
4|t|f|f|NULL|t|f|f|f

DELETE FROM e WHERE x IS NULL;
INSERT INTO e VALUES (10, 'b'), (2, 'b');
SELECT * FROM kept
----
1|t|f|f|f|t|t|f|t
2|t|f|f|f|f|f|t|f
3|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
4|t|f|f|f|t|f|f|f

UPDATE t SET n = 0 WHERE id = ANY (ARRAY(SELECT x::text FROM e)::int[]) RETURNING id
----
1
2
4

SELECT count(*) FROM t GROUP BY x IS NULL HAVING count(*) = ANY (ARRAY(SELECT x FROM e))
----
1

SELECT a.id, b.id FROM t a FULL JOIN t b ON a.id = b.id AND a.x + b.x = ANY (ARRAY(SELECT x FROM e))
----
1|1
2|2
3|NULL
4|NULL
NULL|3
NULL|4

SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.x + b.x = ANY (ARRAY(SELECT x FROM e))
----
1|1
2|2
3|NULL
4|NULL

-- CASE guards the array.
SELECT id, CASE WHEN id > 9 THEN x = ANY (ARRAY(SELECT s FROM e)::int[]) END FROM t
----
1|NULL
2|NULL
3|NULL
4|NULL

SELECT id FROM t WHERE x = ANY ((SELECT ARRAY[x] FROM e)::int[])
----
ERROR 21000

-- A long array that is the same for every row is searched as a set.
SELECT id, x = ANY ('{9,8,7,6,5,4,3,0,1}'), x <> ALL ('{9,8,7,6,5,4,3,NULL,1}'), x <> ANY ('{1,1,1,1,1,1,1,1,1}'),
  c = ANY ('{"a  ",e,f,g,h,i,j,k,l}'), -n::float8 = ANY ('{0,1,2,3,4,5,6,7,NaN}'), x::numeric = ANY ('{{1.00,3,5,6,7},{8,9,10,11,NULL}}')
FROM t
----
1|t|f|f|t|t|t
2|f|NULL|t|f|t|NULL
3|NULL|NULL|NULL|NULL|NULL|NULL
4|t|f|t|f|t|NULL

SELECT id FROM t WHERE x <> ALL ('{9,8,7,6,5,4,3,0,1}')
----
2

INSERT INTO t (id) VALUES (1), (3), (5)
ON CONFLICT (id) DO UPDATE SET c = (t.x = ANY (ARRAY(SELECT x FROM e)))::int WHERE t.id = ANY (ARRAY(SELECT x FROM e))
RETURNING id, c, x = ANY (ARRAY(SELECT x FROM e))
----
1|1  |t
5|NULL|NULL

INSERT INTO t (id, x) VALUES (1, 1), (6, 4) ON CONFLICT DO NOTHING RETURNING id, x = ANY (ARRAY(SELECT x FROM e))
----
6|t
