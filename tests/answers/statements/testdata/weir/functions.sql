-- What is refused.
CREATE TABLE t (id int PRIMARY KEY, a int);
> CREATE TABLE
INSERT INTO t VALUES (1, 10), (2, 20);
> INSERT 0 2
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
> ERROR 0A000: a function in the language plpgsql is not supported
CREATE FUNCTION f(int) RETURNS int LANGUAGE python AS f USING LINK 'localhost:8815';
> ERROR 0A000: a function in the language python is not supported
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id';
> ERROR 0A000: a function whose body writes is not supported
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'WITH d AS (DELETE FROM t RETURNING id) SELECT id FROM d';
> ERROR 0A000: a function whose body writes is not supported
CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'DROP TABLE t';
> ERROR 0A000: a function whose body has a statement other than a query is not supported
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT 2; END;
> ERROR 0A000: a function whose body has several statements is not supported
CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN 1;
> ERROR 0A000: SECURITY DEFINER is not supported
CREATE FUNCTION f() RETURNS int WINDOW RETURN 1;
> ERROR 0A000: a function with WINDOW is not supported
CREATE FUNCTION f() RETURNS int SET timezone = 'UTC' RETURN 1;
> ERROR 0A000: a function that sets timezone is not supported
CREATE PROCEDURE p() BEGIN ATOMIC SELECT 1; END;
> ERROR 0A000: CREATE PROCEDURE is not supported
CALL p();
> ERROR 0A000: CALL is not supported
CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n > 0 THEN f(n - 1) ELSE 0 END';
> ERROR 0A000: a recursive function is not supported The function f would call itself.
CREATE FUNCTION f(n anyelement) RETURNS int LANGUAGE sql AS 'SELECT f(n)';
> ERROR 0A000: a recursive function is not supported The function f would call itself.
CREATE FUNCTION f(n int) RETURNS int RETURN n + 1;
> CREATE FUNCTION
CREATE FUNCTION g(n int) RETURNS int RETURN f(n);
> CREATE FUNCTION
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN g(n);
> ERROR 0A000: a recursive function is not supported The function f would call itself.
CREATE VIEW plain AS SELECT g(a) FROM t;
> CREATE VIEW
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN (SELECT max(g) FROM plain);
> ERROR 0A000: a recursive function is not supported The function f would call itself.

-- Calls that multiply are refused quickly, and an argument that multiplies is computed once.
CREATE FUNCTION x10(n int) RETURNS int RETURN f(n) + f(n) + f(n) + f(n) + f(n) + f(n) + f(n) + f(n) + f(n) + f(n);
> CREATE FUNCTION
CREATE FUNCTION x100(n int) RETURNS int RETURN x10(n) + x10(n) + x10(n) + x10(n) + x10(n) + x10(n) + x10(n) + x10(n) + x10(n) + x10(n);
> CREATE FUNCTION
CREATE FUNCTION x1000(n int) RETURNS int RETURN x100(n) + x100(n) + x100(n) + x100(n) + x100(n) + x100(n) + x100(n) + x100(n) + x100(n) + x100(n);
> CREATE FUNCTION
SELECT x1000(a) FROM t ORDER BY id;
> 11000
> 21000
> SELECT 2
CREATE FUNCTION x10000(n int) RETURNS int RETURN x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n) + x1000(n);
> ERROR 54001: statement is too complex A statement can have at most 10000 calls of users' functions, with those in their bodies.
CREATE FUNCTION d(n float8) RETURNS float8 RETURN (n + n + n + n) / 4;
> CREATE FUNCTION
CREATE FUNCTION d5(n float8) RETURNS float8 RETURN d(d(d(d(d(n)))));
> CREATE FUNCTION
SELECT d5(d5(d5(d5(d5(d5(a)))))) FROM t WHERE d5(d5(d5(d5(d5(d5(a)))))) > 10;
> 20
> SELECT 1
CREATE TABLE big (a float8 CHECK (d5(d5(d5(d5(a)))) > 0));
> ERROR 54001: statement is too complex Inlining the statement's functions would take over 1000000 terms.
DROP FUNCTION x1000, x100, x10, d5, d;
> DROP FUNCTION

-- A function costs a view nothing, and its real volatility decides whether a view may call it.
CREATE FUNCTION a_of(key int) RETURNS int LANGUAGE sql AS 'SELECT a FROM t WHERE id = key';
> CREATE FUNCTION
CREATE FUNCTION above(low int) RETURNS SETOF t LANGUAGE sql AS 'SELECT * FROM t WHERE a = low';
> CREATE FUNCTION
EXPLAIN SELECT g(a) FROM t WHERE id = g(0);
> Project a + 1
> -> Filter id = 1
>    -> Scan t (id, a) by key id = 1
> EXPLAIN
EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT a_of(t.a), u.id FROM t, above(t.id + 1) u;
> Project a', id
> -> Left join on a = id'
>      stores left rows: unbounded
>      stores right rows: unbounded
>    -> Project a, id
>       -> Inner join on id + 1 = a'
>            stores left rows: unbounded
>            stores right rows: unbounded
>          -> Project a, id + 1
>             -> Scan t (id, a)
>          -> Scan t (id, a)
>    -> Scan t (id, a)
> Result: changing
> CREATE MATERIALIZED VIEW
CREATE FUNCTION dice() RETURNS float8 IMMUTABLE RETURN random();
> CREATE FUNCTION
CREATE MATERIALIZED VIEW v AS SELECT dice() FROM t;
> ERROR 0A000: random() cannot be used in a maintained query, because its result can change
CREATE TABLE u (a float8 GENERATED ALWAYS AS (dice()) STORED);
> ERROR 42P17: functions in column generation expressions must be immutable
CREATE TABLE u (a int DEFAULT a_of(1));
> ERROR 0A000: the function a_of, whose body is more than an expression, in DEFAULT expressions is not supported
CREATE MATERIALIZED VIEW v AS SELECT id, g(a), a_of(id) FROM t;
> CREATE MATERIALIZED VIEW
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN n + random();
> ERROR 2BP01: cannot change function g(integer) because materialized view v depends on it Its query could not follow: random() cannot be used in a maintained query, because its result can change.

-- A replacement is a part of its transaction.
BEGIN;
> BEGIN
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN n + 2;
> CREATE FUNCTION
SELECT * FROM v ORDER BY id;
> 1|12|10
> 2|22|20
> SELECT 2
@2 SELECT * FROM v ORDER BY id;
> 1|11|10
> 2|21|20
> SELECT 2
COMMIT;
> COMMIT
@2 SELECT * FROM v ORDER BY id;
> 1|12|10
> 2|22|20
> SELECT 2
CREATE MATERIALIZED VIEW count_only AS SELECT a_of(1);
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
UPDATE t SET a = 11 WHERE id = 1;
> UPDATE 1
SELECT * FROM count_only;
> 11
> SELECT 1
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
CREATE MATERIALIZED VIEW meanwhile AS SELECT g(a) FROM t;
> CREATE MATERIALIZED VIEW
@2 CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN n + 3;
> CREATE FUNCTION
COMMIT;
> ERROR 40001: function "f" was altered while "meanwhile" was being built

-- Stored values keep the function that they were computed with.
CREATE TABLE u (a int, b int GENERATED ALWAYS AS (g(a)) STORED);
> CREATE TABLE
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN n + 4;
> ERROR 2BP01: cannot change function g(integer) because column b of table u depends on it Its values have been computed with the function as it is.
CREATE OR REPLACE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 3';
> CREATE FUNCTION
DROP FUNCTION f;
> ERROR 2BP01: cannot drop function f(integer) because other objects depend on it function g(integer) depends on function f(integer) view plain depends on function g(integer) materialized view v depends on function g(integer) column b of table u depends on function g(integer)
DROP TABLE u;
> DROP TABLE

-- A quoted body keeps its meaning too, and is written for the present names.
DROP TABLE t;
> ERROR 2BP01: cannot drop table t because other objects depend on it view plain depends on table t function a_of(integer) depends on table t function above(integer) depends on table t materialized view v depends on table t materialized view count_only depends on function a_of(integer)
ALTER TABLE t RENAME a TO key;
> ALTER TABLE
ALTER TABLE t ADD COLUMN b text;
> ALTER TABLE
CREATE SCHEMA app;
> CREATE SCHEMA
ALTER TABLE t SET SCHEMA app;
> ALTER TABLE
ALTER FUNCTION g RENAME TO h;
> ALTER FUNCTION
ALTER FUNCTION a_of SET SCHEMA app;
> ALTER FUNCTION
ALTER TABLE app.t ALTER key TYPE bigint;
> ERROR 2BP01: cannot change table t because view plain depends on it Its query could not follow: function g(bigint) does not exist.
\restart
SELECT * FROM above(10), app.a_of(2);
> 1|10|20
> SELECT 1
SHOW CREATE FUNCTION app.a_of;
> app.a_of|CREATE FUNCTION app.a_of(key integer)
>  RETURNS integer
>  LANGUAGE sql
> AS $function$SELECT a FROM (SELECT id, key AS a FROM app.t) AS t WHERE id = key$function$
> SHOW
SHOW CREATE FUNCTION above(integer);
> public.above|CREATE FUNCTION above(low integer)
>  RETURNS TABLE(id integer, a integer)
>  LANGUAGE sql
> AS $function$SELECT id, key AS a FROM app.t WHERE key = low$function$
> SHOW
SHOW CREATE MATERIALIZED VIEW v;
> public.v|CREATE MATERIALIZED VIEW v AS
> SELECT id, h(key) AS g, app.a_of(id) FROM app.t
> CREATE MATERIALIZED VIEW
CREATE VIEW overloaded AS SELECT h(1::smallint), round(1), * FROM h(2::smallint) WITH ORDINALITY AS x(n, o);
> CREATE VIEW
CREATE FUNCTION h(n smallint) RETURNS int RETURN 0;
> CREATE FUNCTION
CREATE FUNCTION round(int) RETURNS int RETURN 0;
> CREATE FUNCTION
SELECT * FROM overloaded;
> 4|1|5|1
> SELECT 1
SHOW CREATE VIEW overloaded;
> public.overloaded|CREATE VIEW overloaded AS
> SELECT public.h(CAST(1::smallint AS integer)), pg_catalog.round(1), * FROM public.h(CAST(2::smallint AS integer)) WITH ORDINALITY AS x(n, o)
> SHOW
SHOW FUNCTIONS;
> above(integer)
> dice()
> f(integer)
> h(integer)
> h(smallint)
> round(integer)
> SHOW

-- The search path.
CREATE FUNCTION app.round(int) RETURNS int RETURN 1;
> CREATE FUNCTION
CREATE FUNCTION app.abs(int) RETURNS int RETURN 1;
> CREATE FUNCTION
SET search_path = app, public;
> SET
SELECT round(5), abs(-5), public.round(5);
> 1|5|0
> SELECT 1
SET search_path = app, pg_catalog;
> SET
SELECT abs(-5), pg_catalog.abs(-5);
> 1|5
> SELECT 1
RESET search_path;
> RESET
DROP SCHEMA app;
> ERROR 2BP01: cannot drop schema app because other objects depend on it table t depends on schema app function a_of(integer) depends on schema app function round(integer) depends on schema app function abs(integer) depends on schema app view plain depends on table t function above(integer) depends on table t materialized view v depends on table t materialized view count_only depends on function a_of(integer)

-- A parameter can be a window's size, if the call makes it a constant.
CREATE TABLE clicks (at timestamp);
> CREATE TABLE
INSERT INTO clicks VALUES ('2026-01-01 10:07'), ('2026-01-01 10:16');
> INSERT 0 2
CREATE FUNCTION starts(size interval) RETURNS SETOF timestamp LANGUAGE sql AS 'SELECT window_start FROM hop(clicks, at, interval ''7 min'', size)';
> CREATE FUNCTION
CREATE MATERIALIZED VIEW started AS SELECT * FROM starts('7 min');
> CREATE MATERIALIZED VIEW
SELECT * FROM started ORDER BY 1;
> 2026-01-01 10:02:00
> 2026-01-01 10:16:00
> SELECT 2
SELECT * FROM clicks, starts(at - at);
> ERROR 0A000: a window's length or offset that is not a constant is not supported
CREATE FUNCTION apart(a timestamp, b timestamp, gap interval) RETURNS bool RETURN b - a > gap;
> CREATE FUNCTION
CREATE FUNCTION pauses(gap interval) RETURNS SETOF timestamp LANGUAGE sql AS 'SELECT * FROM clicks MATCH_RECOGNIZE (ORDER BY at MEASURES a.at AS since PATTERN (a b) DEFINE b AS apart(a.at, b.at, gap))';
> CREATE FUNCTION
CREATE MATERIALIZED VIEW paused AS SELECT * FROM pauses('5 min');
> CREATE MATERIALIZED VIEW
SELECT * FROM paused;
> 2026-01-01 10:07:00
> SELECT 1
SELECT * FROM pauses('10 min');
> SELECT 0

-- A function may be named like a window, which a relation as the first argument still means.
CREATE FUNCTION tumble(n int) RETURNS SETOF int RETURN n;
> CREATE FUNCTION
CREATE VIEW tumbled AS SELECT x, window_start FROM (VALUES (1)) v (n), tumble(v.n) x, tumble(clicks, at, interval '1 day');
> CREATE VIEW
SELECT * FROM tumbled;
> 1|2026-01-01 00:00:00
> 1|2026-01-01 00:00:00
> SELECT 2
SHOW CREATE VIEW tumbled;
> public.tumbled|CREATE VIEW tumbled AS
> SELECT x, window_start FROM (VALUES (1)) v (n), tumble(v.n) x, tumble(clicks, at, interval '1 day')
> SHOW

-- A view follows a type that only the function which it calls names.
CREATE TYPE mood AS ENUM ('sad', 'ok');
> CREATE TYPE
CREATE FUNCTION usual() RETURNS mood RETURN 'ok'::mood;
> CREATE FUNCTION
CREATE FUNCTION is_label(s text) RETURNS bool RETURN s = ANY (enum_range(NULL::mood)::text[]);
> CREATE FUNCTION
CREATE MATERIALIZED VIEW moods AS SELECT usual()::text, is_label('glad');
> CREATE MATERIALIZED VIEW
ALTER TYPE mood ADD VALUE 'glad';
> ALTER TYPE
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
> ALTER TYPE
SELECT * FROM moods;
> fine|t
> SELECT 1
SHOW CREATE FUNCTION usual;
> public.usual|CREATE FUNCTION usual()
>  RETURNS mood
>  LANGUAGE sql
> RETURN 'fine'::mood
> SHOW
CREATE FUNCTION cheer(m mood DEFAULT 'sad') RETURNS mood RETURN m;
> CREATE FUNCTION
ALTER TYPE mood RENAME VALUE 'sad' TO 'low';
> ERROR 0A000: renaming a label that function cheer(mood) has in a default or a polymorphic body is not supported

-- An index holds what a function gave, so that cannot change under it.
CREATE FUNCTION folded(s text) RETURNS text RETURN lower(s);
> CREATE FUNCTION
CREATE TABLE names (s text);
> CREATE TABLE
CREATE UNIQUE INDEX one_each ON names (folded(s)) WHERE folded(s) <> '';
> CREATE INDEX
INSERT INTO names VALUES ('Ann');
> INSERT 0 1
INSERT INTO names VALUES ('ANN') ON CONFLICT (folded(s)) WHERE folded(s) <> '' DO NOTHING;
> INSERT 0 0
EXPLAIN SELECT * FROM names WHERE folded(s) = 'ann' AND folded(s) <> '';
> Filter lower(s) = 'ann' AND lower(s) <> ''
> -> Scan index one_each (s) by key lower(s) = 'ann'
> EXPLAIN
CREATE OR REPLACE FUNCTION folded(s text) RETURNS text RETURN upper(s);
> ERROR 2BP01: cannot change function folded(text) because index one_each depends on it Its entries have been computed with the function as it is.
CREATE OR REPLACE FUNCTION folded(s text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
> CREATE FUNCTION
ALTER FUNCTION folded RENAME TO plain_form;
> ALTER FUNCTION
SELECT pg_get_indexdef('one_each'::regclass);
> CREATE UNIQUE INDEX one_each ON public.names USING btree (plain_form(s)) WHERE (plain_form(s) <> '')
> SELECT 1
CREATE TEMP TABLE more_names (LIKE names INCLUDING ALL);
> CREATE TABLE
CREATE FUNCTION how_many() RETURNS bigint RETURN (SELECT count(*) FROM more_names);
> ERROR 0A000: function how_many() cannot depend on the temporary table more_names That lasts only as long as its session.
CREATE FUNCTION pg_temp.how_many() RETURNS bigint RETURN (SELECT count(*) FROM more_names);
> CREATE FUNCTION
SELECT pg_temp.how_many();
> 0
> SELECT 1
SELECT how_many();
> ERROR 42883: function how_many() does not exist
DISCARD TEMP;
> DISCARD TEMP
SELECT count(*) FROM pg_proc WHERE proname = 'how_many';
> 0
> SELECT 1
DROP FUNCTION plain_form;
> ERROR 2BP01: cannot drop function plain_form(text) because other objects depend on it index one_each depends on function plain_form(text)
DROP FUNCTION plain_form CASCADE;
> NOTICE 00000: drop cascades to index one_each
> DROP FUNCTION
INSERT INTO names VALUES ('ANN');
> INSERT 0 1

-- Nor can what a domain calls.
CREATE FUNCTION is_mail(s text) RETURNS bool RETURN s LIKE '%@%';
> CREATE FUNCTION
CREATE FUNCTION nobody() RETURNS text RETURN 'no@body';
> CREATE FUNCTION
CREATE DOMAIN mail AS text DEFAULT nobody() CHECK (is_mail(VALUE));
> CREATE DOMAIN
CREATE TABLE people (m mail);
> CREATE TABLE
INSERT INTO people DEFAULT VALUES RETURNING m;
> no@body
> INSERT 0 1
INSERT INTO people VALUES ('ann');
> ERROR 23514: value for domain mail violates check constraint "mail_check"
CREATE OR REPLACE FUNCTION is_mail(s text) RETURNS bool RETURN true;
> ERROR 2BP01: cannot change function is_mail(text) because constraint mail_check of domain mail depends on it All that uses the domain has taken in the function as it is.
CREATE OR REPLACE FUNCTION nobody() RETURNS text RETURN 'any@body';
> ERROR 2BP01: cannot change function nobody() because the default of domain mail depends on it All that uses the domain has taken in the function as it is.
CREATE OR REPLACE FUNCTION is_mail(s text) RETURNS bool IMMUTABLE RETURN $1 LIKE '%@%';
> CREATE FUNCTION
ALTER FUNCTION is_mail RENAME TO has_at;
> ALTER FUNCTION
SHOW CREATE DOMAIN mail;
> public.mail|CREATE DOMAIN mail AS text
>     DEFAULT nobody()
>     CONSTRAINT mail_check CHECK (has_at(VALUE))
> SHOW
DROP FUNCTION has_at;
> ERROR 2BP01: cannot drop function has_at(text) because other objects depend on it domain mail depends on function has_at(text)
DROP FUNCTION has_at CASCADE;
> ERROR 0A000: dropping a function together with a part of domain mail is not supported
ALTER DOMAIN mail DROP CONSTRAINT mail_check;
> ALTER DOMAIN
DROP FUNCTION has_at;
> DROP FUNCTION

-- A caller needs EXECUTE, and the right to read what the body does.
CREATE ROLE ann;
> CREATE ROLE
GRANT USAGE ON SCHEMA app TO ann;
> GRANT
GRANT SELECT ON plain, count_only TO ann;
> GRANT
SET ROLE ann;
> SET
SELECT f(1);
> 4
> SELECT 1
SELECT app.a_of(1);
> ERROR 42501: permission denied for table t
SELECT * FROM count_only;
> 10
> SELECT 1
DROP FUNCTION f;
> ERROR 42501: must be owner of function f
CREATE OR REPLACE FUNCTION f(n int) RETURNS int RETURN 0;
> ERROR 42501: permission denied for schema public
RESET ROLE;
> RESET
GRANT SELECT ON app.t TO ann;
> GRANT
REVOKE EXECUTE ON FUNCTION f FROM PUBLIC;
> REVOKE
SET ROLE ann;
> SET
SELECT app.a_of(1);
> 10
> SELECT 1
SELECT h(1);
> ERROR 42501: permission denied for function f
SELECT * FROM plain;
> ERROR 42501: permission denied for function f
RESET ROLE;
> RESET
GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO ann;
> GRANT
GRANT SELECT ON FUNCTION f TO ann;
> ERROR 0LP01: invalid privilege type SELECT for function
SELECT proacl FROM pg_proc WHERE proname = 'f';
> {root=X/root,ann=X/root}
> SELECT 1
SET ROLE ann;
> SET
SELECT * FROM plain ORDER BY 1;
> 13
> 23
> SELECT 2
RESET ROLE;
> RESET
DROP ROLE ann;
> ERROR 2BP01: role "ann" cannot be dropped because some objects depend on it privileges for schema app privileges for table t privileges for function f(integer) privileges for function h(integer) privileges for view plain privileges for function above(integer) privileges for function dice() privileges for materialized view count_only privileges for function h(smallint) privileges for function round(integer) privileges for function starts(interval) privileges for function apart(timestamp without time zone,timestamp without time zone,interval) privileges for function pauses(interval) privileges for function tumble(integer) privileges for function usual() privileges for function is_label(text) privileges for function cheer(mood) privileges for function nobody()
