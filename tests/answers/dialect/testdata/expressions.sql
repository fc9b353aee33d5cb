CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(6,2), v varchar(5)); CREATE TABLE u (id bigint, a int, d date); CREATE TABLE e (x int)
INSERT INTO t VALUES (1, 10, 'x', 1.5, 'p'), (2, 20, 'y', NULL, 'q'), (3, NULL, 'x', 3, NULL), (4, 10, NULL, 0, 'p'); INSERT INTO u VALUES (1, 10, '2024-01-01'), (1, 11, NULL), (3, NULL, '2024-03-01'), (5, 0, NULL)

SELECT id, a IN (10, NULL), a NOT IN (10, id), a BETWEEN 10 AND 15, a NOT BETWEEN SYMMETRIC 15 AND 10, a IS DISTINCT FROM 10, a IS NOT DISTINCT FROM NULL, (a > 10) IS NOT FALSE, (a > 10) IS UNKNOWN FROM t
	id integer, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(1|t|f|t|f|f|f|f|f) (2|NULL|t|f|t|t|f|t|f) (3|NULL|NULL|NULL|NULL|t|t|t|t) (4|t|f|t|f|f|f|f|f)
SELECT b LIKE 'x%', b NOT ILIKE 'X', 'a%' LIKE 'a!%' ESCAPE '!', b SIMILAR TO '(x|z)', b ~ '^y', b LIKE ANY (ARRAY['y', 'z']), a <> ALL ('{10,30}') FROM t
	?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(NULL|NULL|t|NULL|NULL|NULL|f) (f|t|t|f|t|t|t) (t|f|t|t|f|f|NULL) (t|f|t|t|f|f|f)
SELECT id, (a, b) = (10, 'x'), (a, b) <> (10, 'x'), (a, id) < (10, 4), (b, a) >= ('x', 10), (a, b) IN ((10, 'x'), (20, 'z')), (a, b) IS NULL, (a, b) IS NOT NULL, (a, b) IS DISTINCT FROM (10, NULL), (a, id) BETWEEN (10, 2) AND (20, 1) FROM t
	id integer, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(1|t|f|t|t|t|f|t|t|f) (2|f|t|f|t|f|f|t|t|f) (3|NULL|NULL|NULL|NULL|NULL|f|f|t|NULL) (4|NULL|NULL|f|NULL|NULL|f|f|f|t)
SELECT (1, 2) = (1, 2, 3)
	42601 at 15: unequal number of entries in row expressions
SELECT (ARRAY[1, 2, 3])[2:], (ARRAY[1, 2, 3])[:1], ARRAY[1, 2.5], ARRAY['1', 2]::text[], ARRAY[]::int[], ('{"a": [5]}'::jsonb)['a'][0], (ROW(1, 'a')).f1
	array integer[], array integer[], array numeric[], array text[], array integer[], jsonb jsonb, f1 integer
	({2,3}|{1}|{1,2.5}|{1,2}|{}|5|1)
SELECT make_interval(days => 2), concat_ws('-', VARIADIC ARRAY['a', 'b'])
	make_interval interval, concat_ws text
	(2 days|a-b)
SELECT count(*) FROM generate_series(1, 200) WHERE CASE (random() < 0.5) WHEN true THEN 1 WHEN false THEN 1 END IS NULL
	count bigint
	(0)

-- Subqueries.
SELECT id, a IN (SELECT a FROM u), a NOT IN (SELECT a FROM u WHERE a > 0), a > ALL (SELECT a FROM u WHERE u.id = t.id), a <= SOME (SELECT a FROM u), b LIKE ALL (SELECT 'x') FROM t
	id integer, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(1|t|f|f|t|t) (2|NULL|t|t|NULL|f) (3|NULL|NULL|NULL|NULL|t) (4|t|f|t|t|NULL)
SELECT id, (id, a) IN (SELECT id, a FROM u), (id, a) < ALL (SELECT id, a FROM u WHERE id > 2), (id, a) = (SELECT id, a FROM u WHERE a = 10) FROM t
	id integer, ?column? boolean, ?column? boolean, ?column? boolean
	(1|t|t|t) (2|f|t|f) (3|NULL|NULL|f) (4|f|f|f)
SELECT id, (SELECT t.a), (SELECT t.a FROM e), (SELECT (SELECT t.id + u.a) FROM u WHERE u.a = 11), ARRAY(SELECT a FROM u WHERE u.id = t.id ORDER BY a DESC) FROM t ORDER BY id
	id integer, a integer, a integer, ?column? integer, array integer[]
	(1|10|NULL|12|{11,10}) (2|20|NULL|13|{}) (3|NULL|NULL|14|{NULL}) (4|10|NULL|15|{})
SELECT id, CASE WHEN id <> 1 THEN (SELECT a FROM u WHERE u.id = t.id) END FROM t
	id integer, case integer
	(1|NULL) (2|NULL) (3|NULL) (4|NULL)
SELECT id, CASE WHEN id = 1 THEN 0 WHEN (SELECT 6 / (t.id - 1)) > 2 THEN 1 ELSE 2 END FROM t
	id integer, case integer
	(1|0) (2|1) (3|1) (4|2)
SELECT id, coalesce(a, (SELECT u.id FROM u WHERE u.id = t.id)) FROM t
	id integer, coalesce bigint
	(1|10) (2|20) (3|3) (4|10)
SELECT id FROM t WHERE id = 1 OR (SELECT u.id FROM u WHERE u.id = t.id) = 3
	id integer
	(1) (3)
SELECT id FROM t WHERE id > 1 AND (SELECT u.id FROM u WHERE u.id = t.id) = 3
	id integer
	(3)
SELECT (SELECT a FROM u WHERE u.id = t.id) FROM t
	21000 at 0: more than one row returned by a subquery used as an expression
SELECT (SELECT 1) BETWEEN 0 AND 2, CASE (SELECT 2) WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, (SELECT 1) IN (SELECT 1)
	?column? boolean, case text, ?column? boolean
	(t|b|t)
SELECT id, (id, (SELECT max(a) + 0 FROM u WHERE u.id = t.id)) IN ((2, 2), (1, 11)), 5 BETWEEN SYMMETRIC a AND (SELECT t.id + 0) FROM t
	id integer, ?column? boolean, ?column? boolean
	(1|t|t) (2|NULL|t) (3|f|NULL) (4|f|t)
SELECT EXISTS (SELECT 1 / (id - id) FROM t)
	exists boolean
	(t)
VALUES (1), ((SELECT max(id) FROM t)), (2)
	column1 integer
	(1) (2) (4)
SELECT (SELECT 1, 2)
	42601 at 8: subquery must return only one column
SELECT 1 IN (SELECT 1, 2)
	42601 at 10: subquery has too many columns
SELECT (1, 2) IN (SELECT 1)
	42601 at 15: subquery has too few columns
SELECT 1 IN (SELECT 'a')
	42883 at 10: operator does not exist: integer = text
SELECT abbrev(cidr '::ffff:10.1.0.0/112')::cidr, inet '::1.2.3', inet '::1./120'
	abbrev cidr, inet inet, inet inet
	(::ffff:10.1.0.0/112|::1.2.3.0|::1.0.0.0/120)
SELECT inet '::1.'
	22P02 at 13: invalid input syntax for type inet: "::1."
SELECT inet '::1.2.3.4.5'
	22P02 at 13: invalid input syntax for type inet: "::1.2.3.4.5"
SELECT count(*) OVER (ORDER BY x RANGE INTERVAL '-1 day 1 hour' PRECEDING) FROM (VALUES (timetz '12:00+00'), ('14:00+01')) v (x)
	count bigint
	(1) (2)
SELECT count(*) OVER (ORDER BY x RANGE INTERVAL '1 day -1 hour' PRECEDING) FROM (VALUES (time '12:00')) v (x)
	22013 at 0: invalid preceding or following size in window function
