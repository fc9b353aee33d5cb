-- Functions over enums, domains and composite types.
CREATE TYPE mood AS ENUM ('sad', 'ok');
> CREATE TYPE
CREATE DOMAIN score AS int CHECK (VALUE >= 0);
> CREATE DOMAIN
CREATE TYPE pair AS (n int, m mood);
> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, m mood, s score, p pair);
> CREATE TABLE
INSERT INTO t VALUES (1, 'sad', 3, (1, 'ok')), (2, 'ok', 0, NULL);
> INSERT 0 2
CREATE FUNCTION usual() RETURNS mood RETURN 'ok'::mood;
> CREATE FUNCTION
CREATE FUNCTION is_usual(m mood DEFAULT enum_first(NULL::mood)) RETURNS bool RETURN m = usual();
> CREATE FUNCTION
CREATE FUNCTION last_label() RETURNS text RETURN enum_last(NULL::mood)::text;
> CREATE FUNCTION
CREATE FUNCTION less(s score) RETURNS score RETURN s - 1;
> CREATE FUNCTION
CREATE FUNCTION kind(score) RETURNS text RETURN 'score';
> CREATE FUNCTION
CREATE FUNCTION kind(int) RETURNS text RETURN 'int';
> CREATE FUNCTION
CREATE FUNCTION kind(mood) RETURNS text RETURN 'mood';
> CREATE FUNCTION
CREATE FUNCTION kind(pair) RETURNS text RETURN 'pair';
> CREATE FUNCTION
CREATE FUNCTION make(n int, m mood) RETURNS pair LANGUAGE sql AS 'SELECT n, m';
> CREATE FUNCTION
CREATE FUNCTION next(p pair) RETURNS pair LANGUAGE sql AS 'SELECT ROW(p.n + 1, p.m)::pair';
> CREATE FUNCTION
CREATE FUNCTION pairs() RETURNS SETOF pair LANGUAGE sql AS 'SELECT p FROM t ORDER BY id';
> CREATE FUNCTION
CREATE FUNCTION scores() RETURNS SETOF score LANGUAGE sql AS 'SELECT s FROM t ORDER BY id';
> CREATE FUNCTION
CREATE FUNCTION top(e anyenum) RETURNS anyenum LANGUAGE sql AS 'SELECT enum_last(e)';
> CREATE FUNCTION
CREATE FUNCTION same(e anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT e';
> CREATE FUNCTION
CREATE FUNCTION id_of(r t) RETURNS int RETURN r.id;
> CREATE FUNCTION
CREATE FUNCTION how_many(rs t[]) RETURNS int RETURN cardinality(rs);
> CREATE FUNCTION
CREATE FUNCTION first_row() RETURNS t LANGUAGE sql AS 'SELECT * FROM t ORDER BY id';
> CREATE FUNCTION
SELECT id, is_usual(m), is_usual(), is_usual('ok'), kind(s), kind(id), kind(m), kind(p), top(m), same(s), same(p) FROM t ORDER BY id;
> 1|f|f|t|score|int|mood|pair|ok|3|(1,ok)
> 2|t|f|t|score|int|mood|pair|ok|0|NULL
> SELECT 2
SELECT pg_typeof(usual()), pg_typeof(less(2)), pg_typeof(make(1, 'ok')), pg_typeof(same(2::score)), pg_typeof(top(usual()));
> mood|score|pair|score|mood
> SELECT 1
SELECT less(s) FROM t WHERE id = 1;
> 2
> SELECT 1
SELECT less(s) FROM t WHERE id = 2;
> ERROR 23514
SELECT less(-1);
> ERROR 23514
SELECT is_usual('happy');
> ERROR 22P02
SELECT top(1);
> ERROR 42883
SELECT next(p), (next(p)).n, next(make(id, m)), next(ROW(id, 'ok')), next('(7,sad)') FROM t ORDER BY id;
> (2,ok)|2|(2,sad)|(2,ok)|(8,sad)
> (,)|NULL|(3,ok)|(3,ok)|(8,sad)
> SELECT 2
SELECT * FROM make(1, 'ok'), next((2, 'sad')) x;
> 1|ok|3|sad
> SELECT 1
SELECT x FROM make(1, 'ok') x;
> (1,ok)
> SELECT 1
SELECT * FROM pairs() WITH ORDINALITY;
> 1|ok|1
> NULL|NULL|2
> SELECT 2
SELECT pairs(), scores();
> (1,ok)|3
> NULL|0
> SELECT 2
SELECT id_of(t), id_of(t::t), id_of(first_row()), first_row()::t FROM t ORDER BY id;
> 1|1|1|(1,sad,3,"(1,ok)")
> 2|2|1|(1,sad,3,"(1,ok)")
> SELECT 2
SELECT id_of(ROW(5, 'ok', 1, NULL)::t), id_of('(6,ok,1,)');
> 5|6
> SELECT 1
SELECT how_many(array_agg(t::t)), how_many(array_agg(t)) FROM t;
> 2|2
> SELECT 1
INSERT INTO t VALUES (3, usual(), less(9), make(3, 'sad')) RETURNING *;
> 3|ok|8|(3,sad)
> INSERT 0 1
SELECT proname, prorettype::regtype, pg_get_function_arguments(oid) FROM pg_proc WHERE proname IN ('make', 'id_of', 'first_row', 'top', 'less') ORDER BY 1;
> first_row|t|
> id_of|integer|r t
> less|score|s score
> make|pair|n integer, m mood
> top|anyenum|e anyenum
> SELECT 5

-- Functions, and the views that call them, follow a change of a type.
DROP FUNCTION how_many;
> DROP FUNCTION
CREATE VIEW v AS SELECT id, is_usual(m), usual(), last_label() FROM t;
> CREATE VIEW
ALTER TYPE mood ADD VALUE 'glad';
> ALTER TYPE
SELECT * FROM v ORDER BY id;
> 1|f|ok|glad
> 2|t|ok|glad
> 3|t|ok|glad
> SELECT 3
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
> ALTER TYPE
SELECT * FROM v ORDER BY id;
> 1|f|fine|glad
> 2|t|fine|glad
> 3|t|fine|glad
> SELECT 3
ALTER TYPE mood RENAME TO temper;
> ALTER TYPE
SELECT is_usual(), usual(), kind(usual());
> f|fine|mood
> SELECT 1
SELECT pg_get_function_arguments('is_usual(temper)'::regprocedure);
> m temper DEFAULT enum_first(NULL::temper)
> SELECT 1
ALTER DOMAIN score ADD CHECK (VALUE < 100);
> ALTER DOMAIN
SELECT less(100);
> ERROR 23514
DROP TYPE pair;
> ERROR 2BP01
DROP FUNCTION kind(score), kind(temper);
> DROP FUNCTION
DROP VIEW v;
> DROP VIEW
DROP TABLE t CASCADE;
> DROP TABLE
DROP TYPE pair CASCADE;
> DROP TYPE
DROP TYPE temper CASCADE;
> DROP TYPE
SELECT proname FROM pg_proc WHERE proname IN ('usual', 'is_usual', 'last_label', 'make', 'less') ORDER BY 1;
> less
> SELECT 1
