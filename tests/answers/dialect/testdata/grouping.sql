CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(6,2), v varchar(5)); CREATE TABLE u (id bigint, a int, d date); CREATE TABLE e (x int)
INSERT INTO t VALUES (1, 10, 'x', 1.5, 'p'), (2, 20, 'y', NULL, 'q'), (3, NULL, 'x', 3, NULL), (4, 10, NULL, 0, 'p'); INSERT INTO u VALUES (1, 10, '2024-01-01'), (1, 11, NULL), (3, NULL, '2024-03-01'), (5, 0, NULL)

SELECT a, count(*), sum(c), avg(id), min(v), max(b) FROM t GROUP BY a
	a integer, count bigint, sum numeric, avg numeric, min text, max text
	(10|2|1.50|2.5000000000000000|p|x) (20|1|NULL|2.0000000000000000|q|y) (NULL|1|3.00|3.0000000000000000|NULL|x)
SELECT a + 1 AS k, (a + 1) * 2 FROM t GROUP BY k
	k integer, ?column? integer
	(11|22) (21|42) (NULL|NULL)
SELECT a + 1 AS a FROM t GROUP BY a ORDER BY a
	a integer
	(11) (21) (NULL)
SELECT b, 'k', 5 FROM t GROUP BY 1, 2, 3
	b text, ?column? text, ?column? integer
	(NULL|k|5) (x|k|5) (y|k|5)
SELECT t.* FROM t JOIN u USING (a) GROUP BY t.id
	id integer, a integer, b text, c numeric(6,2), v character varying(5)
	(1|10|x|1.50|p) (4|10|NULL|0.00|p)
SELECT id, (SELECT count(*) FROM u WHERE u.a = t.a) FROM t GROUP BY id
	id integer, count bigint
	(1|1) (2|0) (3|0) (4|1)
SELECT a, (SELECT count(*) FROM u WHERE u.a = t.a) FROM t GROUP BY a
	a integer, count bigint
	(10|1) (20|0) (NULL|0)
SELECT a, (SELECT count(*) FROM u WHERE u.id = t.id) FROM t GROUP BY a
	42803 at 48: subquery uses ungrouped column "t.id" from outer query
SELECT (SELECT max(u.a) FROM u WHERE u.id = t.id) m, count(*) FROM t GROUP BY m
	m integer, count bigint
	(11|1) (NULL|3)
SELECT (SELECT max(u.a) FROM u WHERE u.id = t.id), count(*) FROM t GROUP BY (SELECT max(u.a) FROM u WHERE u.id = t.id)
	max integer, count bigint
	(11|1) (NULL|3)
SELECT b, sum((SELECT count(*) FROM u WHERE u.id = t.id)) FROM t GROUP BY b
	b text, sum numeric
	(NULL|0) (x|3) (y|0)
SELECT (SELECT max(t.a)) FROM t
	max integer
	(20)
SELECT b FROM t GROUP BY b HAVING EXISTS (SELECT FROM u WHERE u.a = min(t.a))
	b text
	(NULL) (x)
SELECT b, max(a) IN (SELECT a FROM u) FROM t GROUP BY b
	b text, ?column? boolean
	(NULL|t) (x|t) (y|NULL)
SELECT 1 FROM t HAVING false
	?column? integer
SELECT 1 FROM e GROUP BY ()
	?column? integer
	(1)
SELECT count(DISTINCT a), count(*) FILTER (WHERE a > 10), string_agg(DISTINCT b, ',' ORDER BY b DESC), array_agg(id ORDER BY c NULLS FIRST), count('a'), max('a') FROM t
	count bigint, count bigint, string_agg text, array_agg integer[], count bigint, max text
	(2|1|y,x|{2,4,1,3}|4|a)
SELECT string_agg(DISTINCT v, ',' ORDER BY v::text), sum(10 / (id - 1)) FILTER (WHERE id > 1) FROM t
	42P10 at 44: in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id), percentile_disc(0.25) WITHIN GROUP (ORDER BY b DESC), mode() WITHIN GROUP (ORDER BY a) FROM t
	percentile_cont double precision, percentile_disc text, mode integer
	(2.5|y|10)
SELECT rank(10) WITHIN GROUP (ORDER BY a DESC), dense_rank(20, 'y') WITHIN GROUP (ORDER BY a, b NULLS FIRST), percent_rank('y') WITHIN GROUP (ORDER BY b), cume_dist(NULL) WITHIN GROUP (ORDER BY a NULLS FIRST) FILTER (WHERE id > 1) FROM t
	rank bigint, dense_rank bigint, percent_rank double precision, cume_dist double precision
	(3|3|0.5|0.5)
SELECT b, rank(length(b)) WITHIN GROUP (ORDER BY c), dense_rank(99) WITHIN GROUP (ORDER BY a DESC) FROM t GROUP BY b
	b text, rank bigint, dense_rank bigint
	(x|1|2) (y|1|1) (NULL|2|1)
SELECT rank(1) WITHIN GROUP (ORDER BY x), percent_rank(1) WITHIN GROUP (ORDER BY x), cume_dist(1) WITHIN GROUP (ORDER BY x) FROM e
	rank bigint, percent_rank double precision, cume_dist double precision
	(1|0|1)
SELECT rank(a) WITHIN GROUP (ORDER BY a) FROM t
	42803 at 13: column "t.a" must appear in the GROUP BY clause or be used in an aggregate function
SELECT rank(a) WITHIN GROUP (ORDER BY id) FROM t GROUP BY ROLLUP (a) ORDER BY 1
	rank bigint
	(2) (2) (3) (5)
SELECT a AS p, a AS q FROM t GROUP BY p, ROLLUP (q)
	p integer, q integer
	(10|10) (10|NULL) (20|20) (20|NULL) (NULL|NULL) (NULL|NULL)
SELECT array_agg(id) FROM (SELECT id FROM t ORDER BY c DESC) s
	array_agg integer[]
	({2,3,1,4})
SELECT a, b, count(*), grouping(a, b) FROM t GROUP BY ROLLUP (a, b)
	a integer, b text, count bigint, grouping integer
	(10|NULL|1|0) (10|NULL|2|1) (10|x|1|0) (20|NULL|1|1) (20|y|1|0) (NULL|NULL|1|1) (NULL|NULL|4|3) (NULL|x|1|0)
SELECT a, b, count(*) FROM t GROUP BY CUBE (a, b) HAVING grouping(a) = 1
	a integer, b text, count bigint
	(NULL|NULL|1) (NULL|NULL|4) (NULL|x|2) (NULL|y|1)
SELECT a, b, v FROM t GROUP BY v, GROUPING SETS ((a, b), (), a)
	a integer, b text, v character varying(5)
	(10|NULL|p) (10|NULL|p) (10|x|p) (20|NULL|q) (20|y|q) (NULL|NULL|NULL) (NULL|NULL|NULL) (NULL|NULL|p) (NULL|NULL|q) (NULL|x|NULL)
SELECT a, count(*) FROM t GROUP BY DISTINCT ROLLUP (a), ROLLUP (a)
	a integer, count bigint
	(10|2) (20|1) (NULL|1) (NULL|4)
SELECT x, count(*) FROM e GROUP BY ROLLUP (x)
	x integer, count bigint
	(NULL|0)
SELECT 5 k, sum(a) + 5 FROM t GROUP BY ROLLUP (k)
	k integer, ?column? bigint
	(5|45) (NULL|45)
SELECT grouping(a) FROM t GROUP BY a
	grouping integer
	(0) (0) (0)
SELECT id, b FROM t GROUP BY ROLLUP (id)
	42803 at 12: column "t.b" must appear in the GROUP BY clause or be used in an aggregate function
SELECT grouping(b) FROM t GROUP BY a
	42803 at 17: arguments to GROUPING must be grouping expressions of the associated query level
SELECT a, b FROM t GROUP BY a
	42803 at 11: column "t.b" must appear in the GROUP BY clause or be used in an aggregate function
SELECT a, count(*) FROM t
	42803 at 8: column "t.a" must appear in the GROUP BY clause or be used in an aggregate function
SELECT 1 FROM t GROUP BY a HAVING id > 1
	42803 at 35: column "t.id" must appear in the GROUP BY clause or be used in an aggregate function
SELECT a FROM t GROUP BY a ORDER BY b
	42803 at 37: column "t.b" must appear in the GROUP BY clause or be used in an aggregate function
SELECT 1 FROM t WHERE count(*) > 1
	42803 at 23: aggregate functions are not allowed in WHERE
SELECT 1 FROM t GROUP BY count(*)
	42803 at 26: aggregate functions are not allowed in GROUP BY
SELECT count(*) FROM t GROUP BY 1
	42803 at 8: aggregate functions are not allowed in GROUP BY
SELECT a FROM t GROUP BY 2
	42P10 at 26: GROUP BY position 2 is not in select list
SELECT a FROM t GROUP BY 'a'
	42601 at 26: non-integer constant in GROUP BY
SELECT sum(count(*)) FROM t
	42803 at 12: aggregate function calls cannot be nested
SELECT sum(b) FROM t
	42883 at 8: function sum(text) does not exist
SELECT count() FROM t
	42809 at 8: count(*) must be used to call a parameterless aggregate function
SELECT array_agg(DISTINCT a ORDER BY b) FROM t
	42P10 at 38: in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list
SELECT percentile_cont(0.5, 1) FROM t
	42809 at 8: WITHIN GROUP is required for ordered-set aggregate percentile_cont
SELECT sum(a) FILTER (WHERE max(a) > 1) FROM t
	42803 at 29: aggregate functions are not allowed in FILTER

-- Order, DISTINCT and LIMIT.
SELECT id AS a, a AS id FROM t ORDER BY id DESC NULLS LAST, 1
	a integer, id integer
	(2|20) (1|10) (4|10) (3|NULL)
SELECT id FROM t ORDER BY -id USING > LIMIT 2 OFFSET 1
	id integer
	(2) (3)
SELECT id FROM t ORDER BY id LIMIT NULL OFFSET '2'
	id integer
	(3) (4)
SELECT id FROM t ORDER BY id LIMIT 1.5
	id integer
	(1) (2)
SELECT id FROM t ORDER BY id LIMIT (SELECT count(*) - 2 FROM u)
	id integer
	(1) (2)
SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH TIES
	a integer
	(10) (10)
SELECT * FROM (SELECT id FROM t ORDER BY c DESC) s LIMIT 2
	id integer
	(2) (3)
SELECT DISTINCT a + 1, 'k' FROM t ORDER BY a + 1
	?column? integer, ?column? text
	(11|k) (21|k) (NULL|k)
SELECT DISTINCT ON (a) a, id FROM t ORDER BY a DESC, id DESC
	a integer, id integer
	(NULL|3) (20|2) (10|4)
SELECT DISTINCT ON (id % 2) id FROM t ORDER BY id % 2, c
	id integer
	(4) (1)
SELECT DISTINCT a FROM t ORDER BY b
	42P10 at 35: for SELECT DISTINCT, ORDER BY expressions must appear in select list
SELECT DISTINCT ON (a) a FROM t ORDER BY b
	42P10 at 21: SELECT DISTINCT ON expressions must match initial ORDER BY expressions
SELECT a AS k, b AS k FROM t ORDER BY k
	42702 at 39: ORDER BY "k" is ambiguous
SELECT a FROM t ORDER BY 0
	42P10 at 26: ORDER BY position 0 is not in select list
SELECT a FROM t LIMIT a
	42P10 at 23: argument of LIMIT must not contain variables
SELECT a FROM t LIMIT true
	42804 at 23: argument of LIMIT must be type bigint, not type boolean
SELECT a FROM t LIMIT -1
	2201W at 0: LIMIT must not be negative
SELECT a FROM t OFFSET -1
	2201X at 0: OFFSET must not be negative

-- Window functions.
SELECT id, rank() OVER (ORDER BY a), sum(id) OVER w, lag(b, 1, 'none') OVER (w ORDER BY id) FROM t WINDOW w AS (PARTITION BY b) ORDER BY id
	id integer, rank bigint, sum bigint, lag text
	(1|1|4|none) (2|3|2|none) (3|4|4|x) (4|1|4|none)
SELECT b, sum(count(*)) OVER (ORDER BY max(id)) FROM t GROUP BY b ORDER BY 2
	b text, sum numeric
	(y|1) (x|3) (NULL|4)
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), count(*) OVER (ORDER BY a RANGE 10 PRECEDING), count(*) FILTER (WHERE b = 'x') OVER (ORDER BY a GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM t ORDER BY id
	id integer, sum bigint, count bigint, count bigint
	(1|2|2|2) (2|4|3|1) (3|6|1|1) (4|3|2|2)
SELECT d, count(*) OVER (ORDER BY d RANGE '60 days' PRECEDING) FROM u ORDER BY d
	d date, count bigint
	(2024-01-01|1) (2024-03-01|2) (NULL|2) (NULL|2)
SELECT DISTINCT dense_rank() OVER (ORDER BY a) FROM t ORDER BY dense_rank() OVER (ORDER BY a) DESC
	dense_rank bigint
	(3) (2) (1)
SELECT id, row_number() OVER (ORDER BY (SELECT count(*) FROM u WHERE u.id = t.id), id) IN (SELECT id FROM u) FROM t ORDER BY id
	id integer, ?column? boolean
	(1|f) (2|t) (3|t) (4|f)
SELECT rank() FROM t
	42809 at 8: window function rank requires an OVER clause
SELECT 1 FROM t WHERE rank() OVER () = 1
	42P20 at 23: window functions are not allowed in WHERE
SELECT sum(rank() OVER ()) FROM t
	42803 at 12: aggregate function calls cannot contain window function calls
SELECT sum(rank() OVER ()) OVER () FROM t
	42P20 at 12: window function calls cannot be nested
SELECT rank() OVER w FROM t
	42704 at 20: window "w" does not exist
SELECT rank() OVER (w PARTITION BY a) FROM t WINDOW w AS ()
	42P20 at 20: cannot override PARTITION BY clause of window "w"
SELECT sum(a) OVER (RANGE 1 PRECEDING) FROM t
	42P20 at 20: RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column
SELECT sum(a) OVER (ROWS a PRECEDING) FROM t
	42P10 at 26: argument of ROWS must not contain variables
SELECT sum(a) OVER (ROWS BETWEEN CURRENT ROW AND 1 PRECEDING) FROM t
	42P20 at 50: frame starting from current row cannot have preceding rows
SELECT count(DISTINCT a) OVER () FROM t
	0A000 at 8: DISTINCT is not implemented for window functions
SELECT rank() OVER (ORDER BY b) FROM t GROUP BY a
	42803 at 30: column "t.b" must appear in the GROUP BY clause or be used in an aggregate function
