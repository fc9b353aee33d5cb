-- Calls of functions that are written in SQL.
CREATE TABLE emp (id int PRIMARY KEY, name text, dept int, pay numeric(8,2));
CREATE TABLE dept (id int PRIMARY KEY, title text);
INSERT INTO emp VALUES (1, 'ann', 1, 100), (2, 'bob', 1, 80.5), (3, 'cy', 2, NULL), (4, 'di', NULL, 0);
INSERT INTO dept VALUES (1, 'ops'), (2, 'dev'), (3, 'none');
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql AS 'SELECT $1 + add.b';
CREATE FUNCTION twice(x bigint) RETURNS bigint RETURN x + x;
CREATE FUNCTION title_of(d int) RETURNS text BEGIN ATOMIC SELECT CASE WHEN true THEN title END AS "end" FROM dept WHERE id = d; END;
SELECT add(1), add(1, 2), add(b => 1, a => 5), add(1, b := 3), twice(add(NULL)), title_of(2), title_of(9)
----
11|3|6|4|NULL|dev|NULL

-- A column hides a parameter, and nothing of the caller is in sight.
CREATE FUNCTION hidden(id int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM emp WHERE id = id';
CREATE FUNCTION named(id int) RETURNS text LANGUAGE sql AS 'SELECT name FROM emp WHERE emp.id = named.id';
WITH emp AS (SELECT 7 AS id) SELECT hidden(1), named(id - 5) FROM emp
----
4|bob

SELECT id, named(id + 1), named(dept) FROM emp
----
1|bob|ann
2|cy|ann
3|di|bob
4|NULL|NULL

CREATE FUNCTION blind() RETURNS int LANGUAGE sql AS 'SELECT id'
----
ERROR 42703

CREATE FUNCTION total(x int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(x)';
SELECT total(id) FROM emp
----
1
2
3
4

-- A query gives its first row.
CREATE FUNCTION richest(d int) RETURNS text LANGUAGE sql AS 'SELECT name FROM emp WHERE dept = d ORDER BY pay DESC NULLS LAST';
CREATE FUNCTION first_of(int[]) RETURNS int LANGUAGE sql AS 'SELECT unnest($1)';
CREATE FUNCTION nth(n int) RETURNS text LANGUAGE sql AS 'SELECT name FROM emp ORDER BY id OFFSET n';
SELECT id, richest(id), first_of(ARRAY[9 - id, 1, 20]), nth(id) FROM dept
----
1|ann|8|bob
2|cy|7|cy
3|NULL|6|di

SELECT upper(title_of(dept)), count(*) FROM emp GROUP BY title_of(dept) HAVING title_of(dept) <> 'x' ORDER BY length(title_of(dept)), 1
----
DEV|1
OPS|2

SELECT title_of(dept + 1), named(count(*)::int), named(max(id)) FROM emp GROUP BY dept + 1
----
NULL|ann|di
dev|bob|bob
none|ann|cy

SELECT title_of(id) FROM emp GROUP BY dept
----
ERROR 42803

SELECT dept, title_of(dept), max(named(id)) FROM emp GROUP BY ROLLUP (dept)
----
1|ops|bob
2|dev|cy
NULL|NULL|di
NULL|NULL|di

SELECT id, named((row_number() OVER (ORDER BY id DESC))::int), named((SELECT max(d.id) FROM dept d WHERE d.id < e.id)) FROM emp e
----
1|di|NULL
2|cy|ann
3|bob|bob
4|ann|cy

SELECT e.id, d.id FROM emp e LEFT JOIN dept d ON title_of(e.dept) = d.title AND add(e.id, d.id) < 4
----
1|1
2|1
3|NULL
4|NULL

-- STRICT, and arguments that fail.
CREATE FUNCTION or_zero(x int) RETURNS int STRICT RETURN coalesce(x, 0);
CREATE FUNCTION ignores(x int, y int) RETURNS int STRICT RETURN y;
CREATE FUNCTION skips(x int, y int) RETURNS int RETURN y;
CREATE FUNCTION counted(d int) RETURNS bigint STRICT LANGUAGE sql AS 'SELECT count(*) FROM emp WHERE dept = d';
CREATE FUNCTION unread(x int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM emp';
CREATE FUNCTION if_(c bool, a int, b int) RETURNS int RETURN CASE WHEN c THEN a ELSE b END;
SELECT id, or_zero(dept), ignores(dept, 1), skips(dept, 1), counted(dept), or_zero(NULL), counted(NULL) FROM emp
----
1|1|1|1|2|NULL|NULL
2|1|1|1|2|NULL|NULL
3|2|1|1|1|NULL|NULL
4|NULL|NULL|1|NULL|NULL|NULL

SELECT skips(1 / (id - 1), id), if_(id = 1, 0, 6 / (id - 1)) FROM emp
----
1|0
2|6
3|3
4|2

SELECT ignores(1 / (id - 1), id) FROM emp
----
ERROR 22012

SELECT unread(1 / (id - 1)) FROM emp
----
ERROR 22012

SELECT id, CASE WHEN id > 1 THEN ignores(1 / (id - 1), id) + unread(1 / (id - 1)) + counted(2 / (id - 1)) END FROM emp
----
1|NULL
2|7
3|9
4|8

CREATE FUNCTION share(x int) RETURNS numeric LANGUAGE sql AS 'SELECT round(pay / x) FROM emp WHERE id = 1';
SELECT id, CASE WHEN id > 1 THEN share(id - 1) END FROM emp
----
1|NULL
2|100
3|50
4|33

-- A volatile argument is evaluated once, and a volatile body once for each call.
CREATE SEQUENCE s;
CREATE FUNCTION drawn(n int) RETURNS bigint LANGUAGE sql AS $$SELECT max(nextval('s')) FROM generate_series(1, n)$$;
CREATE FUNCTION doubled_next() RETURNS bigint RETURN twice(nextval('s'));
CREATE FUNCTION minus_itself(x float8) RETURNS float8 RETURN x - x;
SELECT twice(nextval('s')), minus_itself(random()) FROM emp
----
2|0
4|0
6|0
8|0

SELECT count(DISTINCT drawn(2)), count(DISTINCT doubled_next()), count(DISTINCT drawn(id / 9 + 1)) FROM emp
----
4|4|4

SELECT currval('s')
----
20

SELECT count(CASE WHEN id = 1 THEN drawn(1) END), count(ignores(nextval('s')::int, 1)), count(unread(nextval('s')::int)) FROM emp
----
1|4|4

SELECT currval('s')
----
29

-- Overloads.
CREATE FUNCTION kind(int) RETURNS text RETURN 'int';
CREATE FUNCTION kind(numeric) RETURNS text RETURN 'numeric';
CREATE FUNCTION kind(text) RETURNS text RETURN 'text';
CREATE FUNCTION kind(anyarray) RETURNS text LANGUAGE sql AS $$SELECT 'array'$$;
CREATE FUNCTION kind(int, VARIADIC int[]) RETURNS text RETURN 'variadic';
CREATE FUNCTION kind(int, int) RETURNS text RETURN 'pair';
SELECT kind(1), kind(1::int8), kind(1.5), kind('a'), kind(NULL), kind('a'::varchar), kind(ARRAY[1]), kind(1, 2), kind(1, 2, 3), kind(1, VARIADIC ARRAY[2])
----
int|numeric|numeric|text|text|text|array|pair|variadic|variadic

SELECT kind(1::int2)
----
ERROR 42725

SELECT kind(true)
----
ERROR 42883

CREATE FUNCTION add(a int) RETURNS int RETURN 0;
SELECT add(1)
----
ERROR 42725

DROP FUNCTION add(int);
CREATE FUNCTION abs(int) RETURNS int RETURN -1;
CREATE FUNCTION abs(text) RETURNS text RETURN 'text';
CREATE FUNCTION sum(text) RETURNS text RETURN $1 || '!';
SELECT abs(-2), abs('a'::text), abs(abs(abs(-2.5))), sum('a'::text), (SELECT sum(id) FROM emp)
----
ERROR 42883

CREATE FUNCTION least_of(VARIADIC xs numeric[] DEFAULT '{0}') RETURNS numeric LANGUAGE sql AS 'SELECT min(x) FROM unnest(xs) x';
SELECT least_of(), least_of(3, 1.5, '2'), least_of(VARIADIC '{4,5}'::numeric[]), least_of(VARIADIC xs => ARRAY[7.0]), least_of(id, pay) FROM emp
----
0|1.5|4|7.0|0.00
0|1.5|4|7.0|1
0|1.5|4|7.0|2
0|1.5|4|7.0|3

SELECT least_of(xs => 1)
----
ERROR 42883

SELECT add(1, a => 2)
----
ERROR 42883

SELECT add(a => 1, a => 2)
----
ERROR 42601

SELECT add(1) OVER ()
----
ERROR 42809

SELECT missing.add(1)
----
ERROR 3F000

-- Polymorphic types.
CREATE FUNCTION pair(anyelement, anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT ARRAY[$1, $2]';
CREATE FUNCTION widest(VARIADIC anycompatiblearray) RETURNS anycompatible LANGUAGE sql AS 'SELECT max(x) FROM unnest($1) x';
CREATE FUNCTION both_(x anyelement DEFAULT 5, OUT one anyelement, OUT two anyarray) LANGUAGE sql AS 'SELECT x, pair(x, x)';
CREATE FUNCTION plus(anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT $1 + (SELECT min(id) FROM emp)';
SELECT pair(1, '2'), pair('a'::text, NULL), widest(1, 2.5), pg_typeof(widest(1, 2::int8)), widest('a', 'b'), both_(), both_(true), plus(1.5), plus(date '2020-01-01')
----
{1,2}|{a,NULL}|2.5|bigint|b|(5,"{5,5}")|(t,"{t,t}")|2.5|2020-01-02

SELECT pair(1, 2.5)
----
ERROR 42883

SELECT pair('a', 'b')
----
ERROR 42804

SELECT plus(true)
----
ERROR 42883

SELECT two, pg_typeof(one) FROM both_('x'::text)
----
{x,x}|text

-- Rows.
CREATE FUNCTION split(INOUT n int, OUT text) LANGUAGE sql AS $$SELECT n / 2, 'r' || n % 2$$;
CREATE FUNCTION employee(int) RETURNS emp LANGUAGE sql AS 'SELECT * FROM emp WHERE id = $1';
CREATE FUNCTION whole(int) RETURNS emp LANGUAGE sql AS 'SELECT e FROM emp e WHERE id = $1';
CREATE FUNCTION raise(e emp, by emp.pay%TYPE) RETURNS numeric LANGUAGE sql AS 'SELECT e.pay + by + $1.id + raise.e.id';
CREATE FUNCTION anything() RETURNS record LANGUAGE sql AS $$SELECT 1 AS a, 'x' AS b$$;
SELECT split(5), (split(7)).column2, employee(2), (employee(1)).name, employee(9) IS NULL, whole(3), whole(9), anything(), row_to_json(split(1))
----
(2,r1)|r1|(2,bob,1,80.50)|ann|t|(3,cy,2,)|NULL|(1,x)|{"n":0,"column2":"r1"}

SELECT raise(emp, 1), raise(emp.*, 0.001), raise(employee(1), 0), raise(ROW(1, 'x', 1, 2.5), 0), raise(NULL, 1) FROM emp
----
103.00|102.001|102.00|4.50|NULL
85.50|84.501|102.00|4.50|NULL
9.00|8.001|102.00|4.50|NULL
NULL|NULL|102.00|4.50|NULL

SELECT * FROM split(5), employee(9) e, add(1), add(2) AS x, whole(1) WITH ORDINALITY
----
2|r1|NULL|NULL|NULL|NULL|11|12|1|ann|1|100.00|1

SELECT * FROM anything() AS t(n bigint, s text)
----
1|x

SELECT * FROM anything()
----
ERROR 42601

SELECT * FROM anything() AS t(n int)
----
ERROR 42P13

SELECT * FROM split(1) AS t(n int, s text)
----
ERROR 42601

SELECT * FROM add(1) AS t(n int)
----
ERROR 42601

CREATE FUNCTION nothing() RETURNS void LANGUAGE sql AS $$SELECT setval('s', 100)$$;
SELECT nothing() IS NULL
----
t

SELECT currval('s')
----
100

-- Sets.
CREATE FUNCTION staff(d int) RETURNS SETOF emp LANGUAGE sql AS 'SELECT * FROM emp WHERE dept = d ORDER BY id DESC';
CREATE FUNCTION upto(n int) RETURNS SETOF int STRICT RETURN generate_series(1, coalesce(n, 1));
CREATE FUNCTION pays(d int) RETURNS TABLE (who text, amount int) LANGUAGE sql AS 'SELECT name, pay FROM emp WHERE dept IS NOT DISTINCT FROM d ORDER BY name';
CREATE FUNCTION prefixes(xs int[]) RETURNS TABLE (prefix int[]) LANGUAGE sql AS 'SELECT xs[1:i] FROM upto(cardinality(xs)) i';
CREATE FUNCTION chain(n int) RETURNS SETOF int LANGUAGE sql AS 'WITH RECURSIVE r(i) AS (SELECT n UNION ALL SELECT i / 2 FROM r WHERE i > 1) SELECT i FROM r';
CREATE FUNCTION ranked(k int) RETURNS SETOF bigint LANGUAGE sql AS 'SELECT rank() OVER (PARTITION BY k ORDER BY id) FROM emp WHERE id <= k';
SELECT * FROM staff(1) WITH ORDINALITY
----
2|bob|1|80.50|1
1|ann|1|100.00|2

SELECT d.id, s.name, u FROM dept d LEFT JOIN staff(d.id) s ON true, LATERAL upto(s.id) u
----
1|ann|1
1|bob|1
1|bob|2
2|cy|1
2|cy|2
2|cy|3

SELECT d.id, p.* FROM dept d, pays(nullif(d.id, 3)) WITH ORDINALITY p
----
1|ann|100|1
1|bob|81|2
2|cy|NULL|1
3|di|0|1

SELECT upto(2), upto(3), generate_series(5, 5), staff(1), (pays(1)).*
----
1|1|5|(2,bob,1,80.50)|ann|100
2|2|NULL|(1,ann,1,100.00)|bob|81
NULL|3|NULL|NULL|NULL|NULL

SELECT id, upto(dept), prefixes(ARRAY[id, 7]) FROM emp
----
1|1|{1}
1|NULL|{1,7}
2|1|{2}
2|NULL|{2,7}
3|1|{3}
3|2|{3,7}
4|NULL|{4,7}
4|NULL|{4}

SELECT upto(upto(3)), add(upto(2))
----
1|11
1|12
1|NULL
2|12
2|NULL
3|NULL

SELECT dept, upto(count(*)::int) FROM emp GROUP BY dept
----
1|1
1|2
2|1
NULL|1

SELECT prefix, p FROM prefixes('{1,2}') p
----
{1,2}|{1,2}
{1}|{1}

SELECT array_agg(name) FROM staff(1)
----
{bob,ann}

SELECT * FROM ROWS FROM (pays(1), upto(3), add(1), generate_series(1, 2), lower('A'), anything() AS (a int, b text)) WITH ORDINALITY
----
NULL|NULL|3|NULL|NULL|NULL|NULL|NULL|3
ann|100|1|11|1|a|1|x|1
bob|81|2|NULL|2|NULL|NULL|NULL|2

SELECT id, c, r FROM emp, chain(id + 1) c, ranked(id - 2) r
----
3|1|1
3|2|1
3|4|1
4|1|1
4|1|2
4|2|1
4|2|2
4|5|1
4|5|2

SELECT count(*), count(DISTINCT u) FROM upto(nextval('s')::int - 98) u
----
3|3

SELECT * FROM upto(NULL)

SELECT id FROM emp WHERE id IN (SELECT upto(dept))
----
1

SELECT 1 WHERE upto(1) = 1
----
ERROR 0A000

SELECT CASE WHEN true THEN upto(1) END
----
ERROR 0A000

-- Writes, and the expressions of a table.
CREATE FUNCTION positive(n numeric) RETURNS bool IMMUTABLE RETURN n > 0;
CREATE FUNCTION squared(n int) RETURNS int IMMUTABLE STRICT RETURN coalesce(n, 0) * n;
CREATE TABLE box (id int PRIMARY KEY DEFAULT add(1), side int CHECK (positive(side)), area int GENERATED ALWAYS AS (squared(side + 1)) STORED);
INSERT INTO box (side) VALUES (2) RETURNING *, named(side)
----
11|2|9|bob

INSERT INTO box (id, side) VALUES (1, 0)
----
ERROR 23514

INSERT INTO box (id, side) VALUES (upto(2), NULL);
INSERT INTO box (id, side) VALUES (1, 4) ON CONFLICT (id) DO UPDATE SET side = add(excluded.side, squared(box.id));
UPDATE box SET side = counted(id) WHERE title_of(id) = 'dev';
SELECT * FROM box
----
11|2|9
1|5|36
2|1|4

-- Materialized views follow what the bodies read.
CREATE MATERIALIZED VIEW report AS SELECT d.id, richest(d.id), counted(d.id), title_of(add(d.id, 1)) AS next, s.name, upto(d.id) FROM dept d LEFT JOIN staff(d.id) s ON true;
CREATE MATERIALIZED VIEW numbered AS SELECT d.id, p.* FROM dept d, pays(d.id) WITH ORDINALITY p;
SELECT * FROM report
----
1|ann|2|dev|ann|1
1|ann|2|dev|bob|1
2|cy|1|none|cy|1
2|cy|1|none|cy|2
3|NULL|0|NULL|NULL|1
3|NULL|0|NULL|NULL|2
3|NULL|0|NULL|NULL|3

INSERT INTO emp VALUES (5, 'ed', 3, 7), (6, 'al', 1, 900);
UPDATE dept SET title = 'lab' WHERE id = 2;
DELETE FROM emp WHERE id IN (1, 3);
SELECT * FROM report
----
1|al|2|lab|al|1
1|al|2|lab|bob|1
2|NULL|0|none|NULL|1
2|NULL|0|none|NULL|2
3|ed|1|NULL|ed|1
3|ed|1|NULL|ed|2
3|ed|1|NULL|ed|3

-- restart
UPDATE emp SET dept = 2 WHERE id = 6;
SELECT * FROM report
----
1|bob|1|lab|bob|1
2|al|1|none|al|1
2|al|1|none|al|2
3|ed|1|NULL|ed|1
3|ed|1|NULL|ed|2
3|ed|1|NULL|ed|3

SELECT * FROM numbered
----
1|bob|81|1
2|al|900|1
3|ed|7|1

-- Replacing a function replaces the views that call it, through other functions and plain views.
CREATE FUNCTION rate() RETURNS numeric RETURN 2;
CREATE FUNCTION taxed(x numeric, r numeric DEFAULT rate()) RETURNS numeric RETURN x * r + rate();
CREATE VIEW inner_view AS SELECT id, taxed(pay) AS due FROM emp;
CREATE VIEW outer_view AS SELECT * FROM inner_view;
CREATE MATERIALIZED VIEW dues AS SELECT * FROM outer_view;
CREATE MATERIALIZED VIEW total_due AS SELECT pg_catalog.sum(due) FROM dues;
SELECT * FROM total_due
----
1983.00

CREATE OR REPLACE FUNCTION rate() RETURNS numeric RETURN 3;
SELECT * FROM total_due
----
2974.50

CREATE OR REPLACE FUNCTION rate() RETURNS numeric RETURN (SELECT count(*) FROM dept);
INSERT INTO dept VALUES (4, 'new');
SELECT * FROM total_due
----
3966.00

-- restart
CREATE OR REPLACE FUNCTION rate() RETURNS numeric RETURN 1;
SELECT * FROM dues
----
2|81.50
4|1.00
5|8.00
6|901.00

-- The same holds for a plain view that is replaced again and again.
CREATE OR REPLACE VIEW inner_view AS SELECT id, pay + 1 AS due FROM emp;
SELECT * FROM total_due
----
991.50

CREATE OR REPLACE VIEW inner_view AS SELECT id, pay + 2 AS due FROM emp;
SELECT * FROM total_due
----
995.50

-- Defaults and checks follow too, for the rows that are written from then on.
CREATE OR REPLACE FUNCTION add(a int, b int DEFAULT 20) RETURNS int RETURN a + b;
CREATE OR REPLACE FUNCTION positive(n numeric) RETURNS bool IMMUTABLE RETURN n > 5;
INSERT INTO box (side) VALUES (3)
----
ERROR 23514

INSERT INTO box (side) VALUES (6) RETURNING id
----
ERROR 23505

-- A parameter can be a frame's offset.
CREATE FUNCTION running(n int) RETURNS TABLE (id int, pay numeric) LANGUAGE sql AS 'SELECT id, pg_catalog.sum(pay) OVER (ORDER BY id ROWS n PRECEDING) FROM emp';
CREATE FUNCTION running_twice(n int) RETURNS SETOF numeric LANGUAGE sql AS 'SELECT pay FROM running(n * 2)';
CREATE MATERIALIZED VIEW runs AS SELECT * FROM running_twice(1);
SELECT * FROM runs
----
80.50
80.50
87.50
907.00

-- Sets in OVER multiply the rows before any window sees them.
SELECT id, count(*) OVER (PARTITION BY upto(2)), count(*) OVER () FROM emp
----
2|4|8
2|4|8
4|4|8
4|4|8
5|4|8
5|4|8
6|4|8
6|4|8

SELECT id, generate_series(1, 2), rank() OVER (ORDER BY generate_series(1, 2)), rank() OVER (ORDER BY generate_series(3, 5) DESC), generate_series(7, 8) FROM emp WHERE id < 3
----
2|1|1|3|7
2|1|1|3|8
2|2|2|2|7
2|2|2|2|8
2|NULL|3|1|7
2|NULL|3|1|8

SELECT dept, count(*), count(*) OVER (PARTITION BY generate_series(1, count(*))) FROM emp GROUP BY dept
----
1|1|4
2|1|4
3|1|4
NULL|1|4
