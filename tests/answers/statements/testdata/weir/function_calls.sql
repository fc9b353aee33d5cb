-- What a parameter's default calls, the caller must be able to call.
CREATE TABLE secrets (s text);
> CREATE TABLE
INSERT INTO secrets VALUES ('hidden');
> INSERT 0 1
CREATE FUNCTION peek() RETURNS text LANGUAGE sql AS 'SELECT s FROM secrets';
> CREATE FUNCTION
CREATE FUNCTION secret_key() RETURNS text RETURN 'k3y';
> CREATE FUNCTION
REVOKE EXECUTE ON FUNCTION secret_key FROM PUBLIC;
> REVOKE
CREATE FUNCTION keyed(x text DEFAULT secret_key()) RETURNS text RETURN x;
> CREATE FUNCTION
CREATE FUNCTION nested(x text DEFAULT keyed()) RETURNS text RETURN x;
> CREATE FUNCTION
CREATE FUNCTION in_body() RETURNS text RETURN keyed();
> CREATE FUNCTION
CREATE FUNCTION generic(a anyelement) RETURNS text LANGUAGE sql AS 'SELECT keyed()';
> CREATE FUNCTION
CREATE VIEW shown AS SELECT keyed();
> CREATE VIEW
CREATE ROLE ann;
> CREATE ROLE
GRANT SELECT ON shown TO ann;
> GRANT
SET ROLE ann;
> SET
CREATE FUNCTION pg_temp.own(x text DEFAULT peek()) RETURNS text RETURN x;
> CREATE FUNCTION
SELECT pg_temp.own();
> ERROR 42501: permission denied for table secrets
SELECT keyed();
> ERROR 42501: permission denied for function secret_key
SELECT * FROM keyed();
> ERROR 42501: permission denied for function secret_key
SELECT nested();
> ERROR 42501: permission denied for function secret_key
SELECT in_body();
> ERROR 42501: permission denied for function secret_key
SELECT generic(1);
> ERROR 42501: permission denied for function secret_key
SELECT * FROM shown;
> ERROR 42501: permission denied for function secret_key
SELECT keyed('given'), pg_temp.own('given');
> given|given
> SELECT 1
CREATE TEMP TABLE mine (a text DEFAULT keyed());
> ERROR 42501: permission denied for function secret_key
CREATE TEMP TABLE mine (a text);
> CREATE TABLE
INSERT INTO mine VALUES (keyed());
> ERROR 42501: permission denied for function secret_key
CREATE INDEX ON mine ((a || keyed()));
> ERROR 42501: permission denied for function secret_key
RESET ROLE;
> RESET
GRANT EXECUTE ON FUNCTION secret_key TO ann;
> GRANT
SET ROLE ann;
> SET
SELECT nested(), generic(1), * FROM shown;
> k3y|k3y|k3y
> SELECT 1
RESET ROLE;
> RESET
-- A column that a function takes from a row can be neither dropped nor renamed.
CREATE TABLE t (id int, k int, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 2, 3);
> INSERT 0 1
CREATE FUNCTION v_of(r t) RETURNS int LANGUAGE sql AS 'SELECT r.v';
> CREATE FUNCTION
ALTER TABLE t DROP v;
> ERROR 2BP01: cannot change table t because function v_of(record) depends on it Its query could not follow: missing FROM-clause entry for table "r".
ALTER TABLE t RENAME v TO w;
> ERROR 2BP01: cannot change table t because function v_of(record) depends on it Its query could not follow: missing FROM-clause entry for table "r".
ALTER TABLE t DROP k, ADD z int DEFAULT 99;
> ALTER TABLE
CREATE MATERIALIZED VIEW vs AS SELECT v_of(t) FROM t;
> CREATE MATERIALIZED VIEW
ALTER TABLE t RENAME z TO y;
> ALTER TABLE
INSERT INTO t VALUES (4, 5, 6);
> INSERT 0 1
FLUSH;
> FLUSH
SELECT * FROM vs ORDER BY 1;
> 3
> 5
> SELECT 2
-- A query can call a function as if it were a field, and is shown with an ordinary call.
CREATE MATERIALIZED VIEW as_field AS SELECT t.v_of, (id::text).length, count(*) FROM t GROUP BY t.v_of, 2;
> CREATE MATERIALIZED VIEW
UPDATE t SET v = 3;
> UPDATE 2
FLUSH;
> FLUSH
SELECT * FROM as_field;
> 3|1|2
> SELECT 1
SHOW CREATE MATERIALIZED VIEW as_field;
> public.as_field|CREATE MATERIALIZED VIEW as_field AS
> SELECT v_of(t.*) AS v_of, length((id::text)) AS length, count(*) FROM t GROUP BY v_of(t.*), 2
> CREATE MATERIALIZED VIEW
ALTER TABLE t ADD CHECK (t.v_of > 0);
> ERROR 0A000: calling a function as if it were a field, outside a query, is not supported
-- An index remembers a function that returns its argument.
CREATE FUNCTION norm(x text) RETURNS text IMMUTABLE RETURN x;
> CREATE FUNCTION
CREATE TABLE names (k text);
> CREATE TABLE
CREATE UNIQUE INDEX ON names (norm(k));
> CREATE INDEX
CREATE OR REPLACE FUNCTION norm(x text) RETURNS text IMMUTABLE RETURN lower(x);
> ERROR 2BP01: cannot change function norm(text) because index names_norm_idx depends on it Its entries have been computed with the function as it is.
DROP FUNCTION norm;
> ERROR 2BP01: cannot drop function norm(text) because other objects depend on it index names_norm_idx depends on function norm(text)
SELECT indexdef FROM pg_indexes WHERE tablename = 'names';
> CREATE UNIQUE INDEX names_norm_idx ON public.names USING btree (norm(k))
> SELECT 1
INSERT INTO names VALUES ('A'), ('a');
> INSERT 0 2
INSERT INTO names VALUES ('a');
> ERROR 23505: duplicate key value violates unique constraint "names_norm_idx" Key (norm(k))=(a) already exists.
INSERT INTO names VALUES ('a') ON CONFLICT (norm(k)) DO NOTHING;
> INSERT 0 0
-- A view tells a call from its body in grouping sets.
CREATE FUNCTION low(x text) RETURNS text RETURN lower(x);
> CREATE FUNCTION
CREATE MATERIALIZED VIEW counts AS SELECT low(k), lower(k), count(*) FROM names GROUP BY GROUPING SETS ((low(k)), (lower(k)));
> CREATE MATERIALIZED VIEW
INSERT INTO names VALUES ('B');
> INSERT 0 1
DELETE FROM names WHERE k = 'a';
> DELETE 1
FLUSH;
> FLUSH
SELECT * FROM counts ORDER BY 1, 2;
> a|NULL|1
> b|NULL|1
> NULL|a|1
> NULL|b|1
> SELECT 4
SELECT low(k), lower(k) FROM names WHERE k = 'A' GROUP BY ROLLUP (k, lower(k)) ORDER BY 1, 2;
> a|a
> a|NULL
> NULL|NULL
> SELECT 3
-- An overload is refused if no text could choose the function that a stored call has.
CREATE FUNCTION g(x int) RETURNS int IMMUTABLE RETURN x;
> CREATE FUNCTION
CREATE VIEW one AS SELECT g(1);
> CREATE VIEW
CREATE FUNCTION g(x int, y int DEFAULT 1) RETURNS int RETURN 0;
> ERROR 2BP01: function g(integer,integer) would make a call in view one ambiguous No cast would rule the function out, so the call could be neither shown nor dumped.
CREATE FUNCTION g(x int, y int) RETURNS int RETURN 0;
> CREATE FUNCTION
CREATE OR REPLACE FUNCTION g(x int, y int DEFAULT 1) RETURNS int RETURN 0;
> ERROR 2BP01: function g(integer,integer) would make a call in view one ambiguous No cast would rule the function out, so the call could be neither shown nor dumped.
CREATE FUNCTION h(x int, y text DEFAULT '') RETURNS int RETURN 0;
> CREATE FUNCTION
ALTER FUNCTION h RENAME TO g;
> ERROR 2BP01: function g(integer,text) would make a call in view one ambiguous No cast would rule the function out, so the call could be neither shown nor dumped.
SHOW CREATE VIEW one;
> public.one|CREATE VIEW one AS
> SELECT g(1)
> SHOW
DROP VIEW one;
> DROP VIEW
CREATE FUNCTION with_default(x int DEFAULT g(1)) RETURNS int RETURN x;
> CREATE FUNCTION
ALTER FUNCTION h RENAME TO g;
> ERROR 2BP01: function g(integer,text) would make a call in function with_default(integer) ambiguous No cast would rule the function out, so the call could be neither shown nor dumped.
-- Otherwise the call is written with casts.
CREATE FUNCTION twice(x numeric) RETURNS int IMMUTABLE RETURN x * 2;
> CREATE FUNCTION
CREATE TABLE doubled (a int DEFAULT twice(1) CHECK (twice(a) > 0));
> CREATE TABLE
CREATE FUNCTION twice(x int) RETURNS int IMMUTABLE RETURN 0;
> CREATE FUNCTION
SHOW CREATE TABLE doubled;
> public.doubled|CREATE TABLE doubled (
>     a integer DEFAULT twice(1::numeric),
>     CHECK (twice(a::numeric) > 0)
> )
> SHOW
-- A later function takes the place of neither a cast nor a field that is written as a call.
CREATE TYPE tone AS ENUM ('a');
> CREATE TYPE
CREATE VIEW not_calls AS SELECT tone(k), k(names) FROM names;
> CREATE VIEW
CREATE FUNCTION tone(x text) RETURNS int RETURN 0;
> ERROR 2BP01: function tone(text) would make a call in view not_calls ambiguous No cast would rule the function out, so the call could be neither shown nor dumped.
CREATE FUNCTION tone(x int) RETURNS int RETURN 0;
> CREATE FUNCTION
CREATE FUNCTION k(x names) RETURNS int RETURN 0;
> CREATE FUNCTION
SHOW CREATE VIEW not_calls;
> public.not_calls|CREATE VIEW not_calls AS
> SELECT tone(k), pg_catalog.k(names) FROM names
> SHOW
