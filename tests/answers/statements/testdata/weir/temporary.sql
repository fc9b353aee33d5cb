CREATE TABLE lasting (n int);
> CREATE TABLE
CREATE TEMP TABLE t (id serial, n int) ON COMMIT DELETE ROWS;
> CREATE TABLE
CREATE TEMP SEQUENCE q;
> CREATE SEQUENCE
CREATE VIEW v AS TABLE t;
> NOTICE 00000: view "v" will be a temporary view
> CREATE VIEW
CREATE VIEW drawing AS SELECT nextval('q');
> NOTICE 00000: view "drawing" will be a temporary view
> CREATE VIEW
CREATE TEMP VIEW above AS TABLE lasting;
> CREATE VIEW
SHOW CREATE TABLE t;
> pg_temp_1.t|CREATE TABLE pg_temp.t (
>     id serial,
>     n integer
> ) ON COMMIT DELETE ROWS
> SHOW
SHOW TABLES;
> lasting
> t
> SHOW
@2 SHOW TABLES;
> lasting
> SHOW
SHOW SCHEMAS;
> information_schema
> pg_catalog
> public
> weir
> SHOW
SHOW CREATE ALL;
> public.lasting|CREATE TABLE lasting (
>     n integer
> )
> SHOW

-- Nothing that lasts may depend on them.
CREATE MATERIALIZED VIEW m AS TABLE v;
> ERROR 0A000: materialized view m cannot depend on the temporary view v That lasts only as long as its session.
CREATE MATERIALIZED VIEW pg_temp.m AS TABLE lasting;
> ERROR 0A000: a temporary materialized view is not supported
CREATE SINK s FROM t WITH (connector = 'blackhole');
> ERROR 0A000: sink s cannot depend on the temporary table t That lasts only as long as its session.
ALTER TABLE lasting ALTER n SET DEFAULT nextval('q');
> ERROR 0A000: table lasting cannot depend on the temporary sequence q That lasts only as long as its session.
CREATE TABLE copied (LIKE t INCLUDING DEFAULTS);
> ERROR 0A000: table copied cannot depend on the temporary sequence t_id_seq That lasts only as long as its session.
CREATE TYPE pg_temp.mood AS ENUM ('low');
> CREATE TYPE
ALTER TABLE lasting ADD m mood;
> ERROR 0A000: table lasting cannot depend on the temporary type mood That lasts only as long as its session.
CREATE TEMP TABLE fed (n int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> ERROR 0A000: a temporary table with a connector is not supported

-- Another session cannot reach them, though it is a superuser's.
SELECT pg_my_temp_schema()::regnamespace;
> pg_temp_1
> SELECT 1
@2 SELECT * FROM pg_temp_1.t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 SELECT * FROM pg_temp_1.above;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 INSERT INTO pg_temp_1.t VALUES (1);
> ERROR 0A000: cannot access temporary tables of other sessions
@2 TRUNCATE pg_temp_1.t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 SELECT nextval('pg_temp_1.q');
> ERROR 0A000: cannot access temporary tables of other sessions
@2 SELECT * FROM pg_temp_1.q;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 SUBSCRIBE pg_temp_1.t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 ALTER TABLE pg_temp_1.t SET SCHEMA public;
> ERROR 0A000: cannot alter temporary tables of other sessions
@2 ALTER SCHEMA pg_temp_1 RENAME TO taken;
> ERROR 0A000: changing a temporary schema is not supported
@2 CREATE TABLE pg_temp_1.planted (n int);
> ERROR 42P16: cannot create relations in temporary schemas of other sessions
@2 CREATE VIEW peek AS TABLE pg_temp_1.t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 CREATE TEMP VIEW peek AS TABLE pg_temp_1.t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 SET search_path = pg_temp_1, public;
> SET
@2 SELECT * FROM t;
> ERROR 0A000: cannot access temporary tables of other sessions
@2 RESET search_path;
> RESET

-- Its changes carry them along.
@2 INSERT INTO lasting VALUES (1);
> INSERT 0 1
@2 ALTER TABLE lasting ALTER n TYPE text;
> ALTER TABLE
SELECT n || '!' FROM above;
> 1!
> SELECT 1

-- Any role may make them.
CREATE ROLE ann;
> CREATE ROLE
@2 SET ROLE ann;
> SET
@2 CREATE TEMP TABLE hers AS SELECT 1 AS n;
> SELECT 1
@2 SELECT * FROM hers;
> 1
> SELECT 1
@2 SELECT * FROM pg_temp_1.t;
> ERROR 42501: permission denied for schema pg_temp_1
\restart
SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%';
> 0
> SELECT 1
DROP ROLE ann;
> DROP ROLE
DROP TABLE lasting;
> DROP TABLE

-- A function that waits for a table does not take a temporary one for it.
SET check_function_bodies = off;
> SET
CREATE FUNCTION early() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM late';
> CREATE FUNCTION
CREATE TEMP TABLE late AS SELECT 1 AS n;
> SELECT 1
CREATE TABLE public.late (n int);
> CREATE TABLE
SELECT early();
> 0
> SELECT 1
CREATE FUNCTION pg_temp.one() RETURNS int RETURN 1;
> CREATE FUNCTION
CREATE INDEX ON public.late ((n + pg_temp.one()));
> ERROR 0A000: index late_expr_idx cannot depend on the temporary function one() That lasts only as long as its session.
