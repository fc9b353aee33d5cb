CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(6,2), v varchar(5)); CREATE TABLE u (id bigint, a int, d date); CREATE TABLE e (x int)
INSERT INTO t VALUES (1, 10, 'x', 1.5, 'p'), (2, 20, 'y', NULL, 'q'), (3, NULL, 'x', 3, NULL), (4, 10, NULL, 0, 'p'); INSERT INTO u VALUES (1, 10, '2024-01-01'), (1, 11, NULL), (3, NULL, '2024-03-01'), (5, 0, NULL)

SELECT * FROM t JOIN u USING (id)
	id bigint, a integer, b text, c numeric(6,2), v character varying(5), a integer, d date
	(1|10|x|1.50|p|10|2024-01-01) (1|10|x|1.50|p|11|NULL) (3|NULL|x|3.00|NULL|NULL|2024-03-01)
SELECT * FROM t LEFT JOIN u USING (id, a)
	id bigint, a integer, b text, c numeric(6,2), v character varying(5), d date
	(1|10|x|1.50|p|2024-01-01) (2|20|y|NULL|q|NULL) (3|NULL|x|3.00|NULL|NULL) (4|10|NULL|0.00|p|NULL)
SELECT * FROM t RIGHT JOIN u USING (a)
	a integer, id integer, b text, c numeric(6,2), v character varying(5), id bigint, d date
	(0|NULL|NULL|NULL|NULL|5|NULL) (10|1|x|1.50|p|1|2024-01-01) (10|4|NULL|0.00|p|1|2024-01-01) (11|NULL|NULL|NULL|NULL|1|NULL) (NULL|NULL|NULL|NULL|NULL|3|2024-03-01)
SELECT id, t.id, u.id FROM t FULL JOIN u USING (id)
	id bigint, id integer, id bigint
	(1|1|1) (1|1|1) (2|2|NULL) (3|3|3) (4|4|NULL) (5|NULL|5)
SELECT * FROM t NATURAL JOIN u
	id bigint, a integer, b text, c numeric(6,2), v character varying(5), d date
	(1|10|x|1.50|p|2024-01-01)
SELECT * FROM t NATURAL FULL JOIN u NATURAL LEFT JOIN e
	id bigint, a integer, b text, c numeric(6,2), v character varying(5), d date, x integer
	(1|10|x|1.50|p|2024-01-01|NULL) (1|11|NULL|NULL|NULL|NULL|NULL) (2|20|y|NULL|q|NULL|NULL) (3|NULL|NULL|NULL|NULL|2024-03-01|NULL) (3|NULL|x|3.00|NULL|NULL|NULL) (4|10|NULL|0.00|p|NULL|NULL) (5|0|NULL|NULL|NULL|NULL|NULL)
SELECT j.id, t.b FROM t JOIN u USING (id) AS j
	id bigint, b text
	(1|x) (1|x) (3|x)
SELECT j.* FROM (t JOIN u USING (id)) AS j (k, l)
	k bigint, l integer, b text, c numeric(6,2), v character varying(5), a integer, d date
	(1|10|x|1.50|p|10|2024-01-01) (1|10|x|1.50|p|11|NULL) (3|NULL|x|3.00|NULL|NULL|2024-03-01)
SELECT t.a FROM (t JOIN u USING (id)) AS j
	42P01 at 8: invalid reference to FROM-clause entry for table "t"
SELECT * FROM t JOIN u USING (b)
	42703 at 0: column "b" specified in USING clause does not exist in right table
SELECT * FROM t JOIN u USING (id, id)
	42701 at 0: column name "id" appears more than once in USING clause
SELECT * FROM (t CROSS JOIN u) JOIN t s USING (id)
	42702 at 0: common column name "id" appears more than once in left table
SELECT * FROM t JOIN u ON 1
	42804 at 27: argument of JOIN/ON must be type boolean, not type integer
SELECT id, count(*) FROM t FULL JOIN u USING (id) GROUP BY id
	id bigint, count bigint
	(1|2) (2|1) (3|1) (4|1) (5|1)
SELECT t.id, s.* FROM t, LATERAL (SELECT u.a + t.a FROM u WHERE u.id = t.id) s
	id integer, ?column? integer
	(1|20) (1|21) (3|NULL)
SELECT t.id, s.* FROM t LEFT JOIN LATERAL (SELECT t.b, u.a FROM u WHERE u.id <= t.id ORDER BY u.a LIMIT 1) s ON s.a < t.a ORDER BY 1
	id integer, b text, a integer
	(1|NULL|NULL) (2|y|10) (3|NULL|NULL) (4|NULL|NULL)
SELECT t.id, u.a, s.z FROM t, u JOIN LATERAL (SELECT t.a + u.a AS z) s ON z = 21
	id integer, a integer, z integer
	(1|11|21) (4|11|21)
SELECT * FROM t, LATERAL (SELECT max(t.a)) s
	42803 at 34: aggregate functions are not allowed in FROM clause of their own query level
SELECT t.id, u.a FROM t LEFT JOIN u ON t.id = u.id AND u.a IN (SELECT a FROM t)
	id integer, a integer
	(1|10) (2|NULL) (3|NULL) (4|NULL)
SELECT t.id, u.a FROM t LEFT JOIN u ON EXISTS (SELECT FROM t s WHERE s.id = t.id AND s.a = u.a)
	id integer, a integer
	(1|10) (2|NULL) (3|NULL) (4|10)
SELECT t.id, u.a FROM t RIGHT JOIN u ON t.id < 4 AND u.a = (SELECT max(s.a) FROM t s WHERE s.id = t.id AND s.id = u.id)
	id integer, a integer
	(1|10) (NULL|0) (NULL|11) (NULL|NULL)
SELECT t.id, u.a FROM t FULL JOIN u ON t.id = u.id AND t.a = (SELECT min(a) FROM t)
	id integer, a integer
	(1|10) (1|11) (2|NULL) (3|NULL) (4|NULL) (NULL|0) (NULL|NULL)
SELECT t.id, u::text, u IS NULL, u IS NOT NULL, (u).a FROM t LEFT JOIN u USING (id)
	id integer, u text, ?column? boolean, ?column? boolean, a integer
	(1|(1,10,2024-01-01)|f|t|10) (1|(1,11,)|f|f|11) (2|NULL|t|f|NULL) (3|(3,,2024-03-01)|f|f|NULL) (4|NULL|t|f|NULL)
SELECT row_to_json(t), to_jsonb(s) FROM t, (SELECT 1 AS one) s WHERE id = 2
	row_to_json json, to_jsonb jsonb
	({"id":2,"a":20,"b":"y","c":null,"v":"q"}|{"one": 1})
SELECT t.id, json_agg(u ORDER BY u.a)::jsonb FROM t LEFT JOIN u USING (id) GROUP BY t.id ORDER BY 1
	id integer, json_agg jsonb
	(1|[{"a": 10, "d": "2024-01-01", "id": 1}, {"a": 11, "d": null, "id": 1}]) (2|[null]) (3|[{"a": null, "d": "2024-03-01", "id": 3}]) (4|[null])
SELECT count(u), count(u.*), count(*) FROM t LEFT JOIN u USING (id)
	count bigint, count bigint, count bigint
	(3|3|5)

-- Functions in FROM and in the select list.
SELECT * FROM generate_series(1, 3)
	generate_series integer
	(1) (2) (3)
SELECT g, g.g FROM generate_series(1, 2) g
	g integer, g integer
	(1|1) (2|2)
SELECT * FROM unnest(ARRAY['b', 'a']) WITH ORDINALITY AS s (x)
	x text, ordinality bigint
	(a|2) (b|1)
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a'])
	unnest integer, unnest text
	(1|a) (2|NULL)
SELECT * FROM ROWS FROM (generate_series(1, 2), unnest(ARRAY['a', 'b', 'c'])) WITH ORDINALITY
	generate_series integer, unnest text, ordinality bigint
	(1|a|1) (2|b|2) (NULL|c|3)
SELECT * FROM abs(-1), lower('A') l, coalesce(NULL, 2) WITH ORDINALITY
	abs integer, l text, coalesce integer, ordinality bigint
	(1|a|2|1)
SELECT id, g FROM t, generate_series(3, id) g
	id integer, g integer
	(3|3) (4|3) (4|4)
SELECT id, g FROM t LEFT JOIN generate_series(3, id) g ON true
	id integer, g integer
	(1|NULL) (2|NULL) (3|3) (4|3) (4|4)
SELECT * FROM jsonb_each('{"a": 1}')
	key text, value jsonb
	(a|1)
SELECT j, value FROM jsonb_array_elements('[1]') j
	j jsonb, value jsonb
	(1|1)
SELECT * FROM jsonb_to_record('{"a": 1, "b": "x", "c": {"d": 2}, "n": null, "e": [1]}') AS r (a numeric(3,1), b text, c jsonb, n json, e text, missing date)
	a numeric(3,1), b text, c jsonb, n json, e text, missing date
	(1.0|x|{"d": 2}|NULL|[1]|NULL)
SELECT r.* FROM json_to_recordset('[{"a": 1}, {"a": "2", "b": true}]') AS r (a int, b boolean)
	a integer, b boolean
	(1|NULL) (2|t)
SELECT * FROM jsonb_to_record(NULL) AS (a int)
	a integer
	(NULL)
SELECT * FROM generate_series(1, 2) AS r (a int)
	42601 at 43: a column definition list is only allowed for functions returning "record"
SELECT x, row_number() OVER (), lag(x) OVER (), last_value(x) OVER (), rank() OVER (), array_agg(x) OVER () FROM unnest(ARRAY[3, 1, 2]) x
	x integer, row_number bigint, lag integer, last_value integer, rank bigint, array_agg integer[]
	(1|2|3|2|1|{3,1,2}) (2|3|1|2|1|{3,1,2}) (3|1|NULL|2|1|{3,1,2})
SELECT generate_series(1, 2), generate_series(1, 3) * 2
	generate_series integer, ?column? integer
	(1|2) (2|4) (NULL|6)
SELECT generate_series(1, generate_series(1, 2))
	generate_series integer
	(1) (1) (2)
SELECT unnest(ARRAY[1, 1, 2]) x, count(*) FROM t GROUP BY 1
	x integer, count bigint
	(1|8) (2|4)
SELECT generate_series(1, count(*)) FROM t ORDER BY 1 DESC LIMIT 2
	generate_series bigint
	(4) (3)
SELECT jsonb_each('{"a": 1, "b": 2}'), (jsonb_each('{"a": 1, "b": 2}')).*
	jsonb_each record, key text, value jsonb
	((a,1)|a|1) ((b,2)|b|2)
SELECT (s.p).key FROM (SELECT jsonb_each('{"a": 1}') p) s
	key text
	(a)
SELECT array_agg(x), string_agg(x, '') FROM unnest(ARRAY['c', 'a', 'b']) x
	array_agg text[], string_agg text
	({c,a,b}|cab)
SELECT ARRAY(SELECT unnest(ARRAY[3, 1, 2]))
	array integer[]
	({3,1,2})
SELECT DISTINCT ON (a) a, id, generate_series(2, 1, -1) FROM t ORDER BY a, id DESC
	a integer, id integer, generate_series integer
	(10|4|2) (10|4|1) (20|2|2) (20|2|1) (NULL|3|2) (NULL|3|1)
SELECT id, unnest(ARRAY['b', 'c', 'a']) FROM t ORDER BY id DESC LIMIT 5
	id integer, unnest text
	(4|b) (4|c) (4|a) (3|b) (3|c)
SELECT id, x FROM t, unnest(ARRAY['b', 'c', 'a']) x WHERE id < 2 ORDER BY id
	id integer, x text
	(1|b) (1|c) (1|a)
SELECT pg_typeof(generate_series(1, 2))::text
	pg_typeof text
	(integer) (integer)
SELECT 1 FROM t WHERE generate_series(1, 2) = 1
	0A000 at 23: set-returning functions are not allowed in WHERE
SELECT CASE WHEN true THEN generate_series(1, 2) END
	0A000 at 28: set-returning functions are not allowed in CASE
SELECT sum(generate_series(1, 2))
	0A000 at 12: aggregate function calls cannot contain set-returning function calls

-- Set operations.
SELECT a FROM t UNION SELECT id FROM u UNION ALL SELECT 10
	a bigint
	(1) (10) (10) (20) (3) (5) (NULL)
SELECT NULL, 'a' UNION ALL SELECT 1, 'b' UNION SELECT 2.5, NULL
	?column? numeric, ?column? text
	(1|b) (2.5|NULL) (NULL|a)
SELECT v FROM t UNION SELECT v FROM t
	v character varying(5)
	(NULL) (p) (q)
SELECT v, c FROM t UNION SELECT v::varchar(9), 1 FROM t
	v character varying, c numeric
	(NULL|1) (NULL|3.00) (p|0.00) (p|1) (p|1.50) (q|1) (q|NULL)
SELECT a FROM t INTERSECT ALL SELECT a FROM u
	a integer
	(10) (NULL)
SELECT a FROM t EXCEPT ALL SELECT a FROM u
	a integer
	(10) (20)
(SELECT a FROM t ORDER BY id LIMIT 1) UNION ALL (SELECT a FROM u ORDER BY a LIMIT 1) ORDER BY a
	a integer
	(0) (10)
SELECT a, a FROM t UNION SELECT 1
	42601 at 33: each UNION query must have the same number of columns
SELECT a FROM t UNION SELECT a FROM u ORDER BY a + 1
	0A000 at 48: invalid UNION/INTERSECT/EXCEPT ORDER BY clause
SELECT a FROM t UNION SELECT a FROM u ORDER BY t.a
	42P01 at 48: missing FROM-clause entry for table "t"

-- WITH.
WITH w (p) AS (SELECT a, b FROM t), x AS (SELECT p FROM w) SELECT count(*) FROM w JOIN x USING (p)
	count bigint
	(5)
WITH t AS (SELECT a + 1 AS a FROM t) SELECT * FROM t
	a integer
	(11) (11) (21) (NULL)
WITH w AS (SELECT random() r) SELECT x.r = y.r FROM w x, w y
	?column? boolean
	(t)
SELECT id, (WITH w AS (SELECT u.a FROM u WHERE u.id = t.id) SELECT count(*) FROM w x, w y) FROM t
	id integer, count bigint
	(1|4) (2|0) (3|1) (4|0)
SELECT a, (WITH w AS (SELECT t.a + 1 z) SELECT x.z + y.z FROM w x, w y) FROM t GROUP BY a
	a integer, ?column? integer
	(10|22) (20|42) (NULL|NULL)
WITH w AS (SELECT 1), w AS (SELECT 2) SELECT 1
	42712 at 23: WITH query name "w" specified more than once
WITH w (a, b) AS (SELECT 1) SELECT 1
	42P10 at 6: WITH query "w" has 1 columns available but 2 columns specified
WITH w AS (SELECT nope) SELECT 1
	42703 at 19: column "nope" does not exist
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT * FROM n
	i integer
	(1) (2) (3) (4)
WITH RECURSIVE x AS (SELECT * FROM n), n (i) AS (VALUES (0) UNION SELECT (i + 1) % 3 FROM n) SELECT * FROM x
	i integer
	(0) (1) (2)
WITH RECURSIVE n (s) AS (SELECT 'a' UNION ALL SELECT s || 'a' FROM n WHERE length(s) < 3) SELECT * FROM n
	s text
	(a) (aa) (aaa)
WITH RECURSIVE n AS (SELECT 1 UNION SELECT 2.5) SELECT * FROM n
	?column? numeric
	(1) (2.5)
WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 0.5 FROM n) SELECT * FROM n
	42804 at 33: recursive query "n" column 1 has type integer in non-recursive term but type numeric overall
WITH RECURSIVE n (i) AS (SELECT i FROM n) SELECT * FROM n
	42P19 at 16: recursive query "n" does not have the form non-recursive-term UNION [ALL] recursive-term
WITH RECURSIVE n (i) AS (SELECT i FROM n UNION SELECT 1) SELECT * FROM n
	42P19 at 40: recursive reference to query "n" must not appear within its non-recursive term
WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT x.i FROM n x, n y) SELECT * FROM n
	42P19 at 62: recursive reference to query "n" must not appear more than once
WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT a FROM t LEFT JOIN n ON i = id) SELECT * FROM n
	42P19 at 67: recursive reference to query "n" must not appear within an outer join
WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT a FROM t WHERE id IN (SELECT i FROM n)) SELECT * FROM n
	42P19 at 84: recursive reference to query "n" must not appear within a subquery
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL (WITH z AS (SELECT i FROM n WHERE i < 3) SELECT i + 1 FROM z UNION ALL SELECT i + 2 FROM z)) SELECT * FROM n
	i integer
	(1) (2) (3) (3) (4)
! WITH RECURSIVE n (i) AS (SELECT 1 UNION (WITH z AS (SELECT i FROM n) SELECT x.i + y.i FROM z x, z y WHERE x.i < 9)) SELECT * FROM n
	0A000 at 67: combining the rows of "n" with each other in its recursive term is not supported
WITH RECURSIVE x (i) AS (SELECT 1 UNION SELECT * FROM y), y (i) AS (SELECT 1 UNION SELECT * FROM x) SELECT * FROM x
	0A000 at 16: mutual recursion between WITH items is not implemented

-- Plain views keep their meaning.
CREATE VIEW w AS SELECT *, t.a + 1 AS n FROM t JOIN (SELECT id FROM u) s USING (id) WHERE b IS NOT NULL
CREATE VIEW ww (k) AS SELECT id, n FROM w ORDER BY id DESC
ALTER TABLE t RENAME a TO z; ALTER TABLE u ADD COLUMN b int; ALTER TABLE t ADD COLUMN a text; ALTER TABLE t RENAME TO t2; ALTER VIEW w RENAME TO w2
CREATE TABLE t (id int)
SELECT * FROM w2
	id bigint, a integer, b text, c numeric(6,2), v character varying(5), n integer
	(1|10|x|1.50|p|11) (1|10|x|1.50|p|11) (3|NULL|x|3.00|NULL|NULL)
SELECT array_agg(k) FROM ww
	array_agg bigint[]
	({3,1,1})
CREATE VIEW bad AS SELECT 1, 2
	42701 at 0: column "?column?" specified more than once
CREATE VIEW bad AS SELECT ROW(1)
	42P16 at 0: column "row" has pseudo-type record
SELECT * FROM unnest(ARRAY[ROW(1, 'a'::text), NULL]) AS r (a int, b varchar)
	a integer, b character varying
	(1|a) (NULL|NULL)
SELECT * FROM unnest(ARRAY[ROW(1, 2)]) AS r (a bigint, b int)
	42804 at 0: function return row and query-specified return row do not match
SELECT * FROM unnest(ARRAY[ROW(1, 2)]) AS r (a int)
	42804 at 0: function return row and query-specified return row do not match
SELECT * FROM unnest(ARRAY[ROW(1)], ARRAY[ROW(2)]) AS r (a int, b int)
	42601 at 58: UNNEST() with multiple arguments cannot have a column definition list
SELECT * FROM ROWS FROM (unnest(ARRAY[ROW(1)]) AS (a int), unnest(ARRAY[ROW(2), ROW(3)]) AS (b int)) WITH ORDINALITY
	a integer, b integer, ordinality bigint
	(1|2|1) (NULL|3|2)
SELECT * FROM ROWS FROM (unnest(ARRAY[ROW(1)]) AS (a int)) AS r (a int)
	42601 at 66: multiple column definition lists are not allowed for the same function
SELECT * FROM ROWS FROM (json_to_record('{}'), generate_series(1, 2))
	42601 at 26: a column definition list is required for functions returning "record"
SELECT * FROM ROWS FROM (string_to_array('a b', ' '), generate_series(1, 2), json_to_record('{"a": 1}') AS (a int))
	string_to_array text[], generate_series integer, a integer
	(NULL|2|NULL) ({a,b}|1|1)
SELECT * FROM json_each('{}') AS r (a text, b json)
	42601 at 37: a column definition list is redundant for a function with OUT parameters
SELECT * FROM coalesce(ROW(1, 2)) AS r (a int, b int)
	a integer, b integer
	(1|2)
