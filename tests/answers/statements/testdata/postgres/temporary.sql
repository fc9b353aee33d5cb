CREATE TABLE t (n int);
> CREATE TABLE
INSERT INTO t VALUES (1);
> INSERT 0 1
SELECT pg_my_temp_schema(), current_schemas(true), has_database_privilege(current_database(), 'temp');
> 0|{pg_catalog,public}|t
> SELECT 1
SELECT * FROM pg_temp.t;
> ERROR 42P01
CREATE TEMP TABLE t (id serial PRIMARY KEY, s text UNIQUE);
> CREATE TABLE
INSERT INTO t (s) VALUES ('a'), ('b');
> INSERT 0 2
SELECT pg_temp.t.id, t.s FROM pg_temp.t ORDER BY 1;
> 1|a
> 2|b
> SELECT 2
SELECT * FROM public.t;
> 1
> SELECT 1
@2 SELECT * FROM t;
> 1
> SELECT 1
@2 CREATE LOCAL TEMPORARY TABLE t AS SELECT 'mine' AS s;
> SELECT 1
@2 SELECT * FROM t;
> mine
> SELECT 1
SELECT count(*) FROM t;
> 2
> SELECT 1
SELECT relname, relkind, relpersistence, pg_table_is_visible(oid) FROM pg_class WHERE relnamespace = pg_my_temp_schema() ORDER BY 1;
> t|r|t|t
> t_id_seq|S|t|t
> t_pkey|i|t|t
> t_s_key|i|t|t
> SELECT 4
SELECT count(*) FROM pg_class WHERE relname = 't' AND pg_is_other_temp_schema(relnamespace);
> 1
> SELECT 1
SELECT table_type FROM information_schema.tables WHERE table_name = 't' ORDER BY 1;
> BASE TABLE
> LOCAL TEMPORARY
> SELECT 2
SELECT 't'::regclass, 'public.t'::regclass, 'pg_temp.t_pkey'::regclass, current_schema(), (current_schemas(true))[1] LIKE 'pg_temp_%', current_schemas(false);
> t|public.t|t_pkey|public|t|{public}
> SELECT 1
SET search_path = public, pg_temp;
> SET
SELECT * FROM t;
> 1
> SELECT 1
SET search_path = pg_temp, public;
> SET
CREATE TABLE implied (n int);
> CREATE TABLE
RESET search_path;
> RESET
SELECT relpersistence FROM pg_class WHERE oid = 'implied'::regclass;
> t
> SELECT 1
CREATE TEMP TABLE t (n int);
> ERROR 42P07
CREATE TEMP TABLE IF NOT EXISTS t (n int);
> CREATE TABLE
CREATE TEMP TABLE public.x (n int);
> ERROR 42P16
CREATE TABLE x (n int) ON COMMIT DROP;
> ERROR 42P16
CREATE TABLE x (n int) ON COMMIT PRESERVE ROWS;
> ERROR 42P16
CREATE TABLE pg_temp.x (n int) ON COMMIT PRESERVE ROWS;
> CREATE TABLE
CREATE TEMP TABLE pg_class (n int);
> CREATE TABLE
SELECT count(*) FROM pg_class;
> 0
> SELECT 1
DROP TABLE pg_class, pg_temp.x;
> DROP TABLE

ALTER TABLE t ADD n int DEFAULT 3;
> ALTER TABLE
CREATE INDEX ON t ((n + 1));
> CREATE INDEX
ALTER TABLE t ALTER n TYPE numeric;
> ALTER TABLE
ALTER INDEX t_pkey RENAME TO mine;
> ALTER INDEX
ALTER TABLE t RENAME TO u;
> ALTER TABLE
SELECT * FROM u WHERE n + 1 = 4 ORDER BY id;
> 1|a|3
> 2|b|3
> SELECT 2
ALTER TABLE u SET SCHEMA public;
> ERROR 0A000
ALTER TABLE t SET SCHEMA pg_temp;
> ERROR 0A000
ALTER TABLE u SET LOGGED;
> ERROR 42P16
TRUNCATE u RESTART IDENTITY;
> TRUNCATE TABLE
INSERT INTO u (s) VALUES ('c') RETURNING id;
> 1
> INSERT 0 1

CREATE VIEW v AS SELECT s FROM u;
> CREATE VIEW
CREATE VIEW w AS SELECT * FROM v, t;
> CREATE VIEW
CREATE VIEW public.lasting AS SELECT s FROM u;
> ERROR 42P16
CREATE OR REPLACE VIEW v AS SELECT s, 1 AS one FROM u;
> CREATE VIEW
CREATE TEMP VIEW over_lasting AS SELECT * FROM t;
> CREATE VIEW
SELECT relname, relpersistence FROM pg_class WHERE relname IN ('v', 'w', 'over_lasting') ORDER BY 1;
> over_lasting|t
> v|t
> w|t
> SELECT 3
SELECT * FROM w;
> c|1
> SELECT 1
@2 SELECT * FROM w;
> ERROR 42P01
CREATE MATERIALIZED VIEW m AS SELECT * FROM u;
> ERROR 0A000
CREATE MATERIALIZED VIEW m AS SELECT * FROM over_lasting;
> ERROR 0A000
@2 ALTER TABLE public.t ADD other int;
> ALTER TABLE
@2 DROP TABLE public.t;
> ERROR 2BP01
@2 DROP TABLE public.t CASCADE;
> DROP TABLE
SELECT * FROM over_lasting;
> ERROR 42P01
SELECT * FROM v;
> c|1
> SELECT 1

CREATE TEMP SEQUENCE q START 5;
> CREATE SEQUENCE
SELECT nextval('q'), nextval('pg_temp.q'), setval('q', 20), nextval('q');
> 5|6|20|21
> SELECT 1
@2 SELECT nextval('q');
> ERROR 42P01
SELECT 1 AS a INTO TEMP picked;
> SELECT 1
BEGIN READ ONLY;
> BEGIN
INSERT INTO picked VALUES (nextval('q'));
> INSERT 0 1
UPDATE picked SET a = a + 1;
> UPDATE 2
DELETE FROM picked WHERE a = 2;
> DELETE 1
COMMIT;
> COMMIT
SELECT * FROM picked;
> 23
> SELECT 1
BEGIN READ ONLY;
> BEGIN
CREATE TEMP TABLE refused (n int);
> ERROR 25006
ROLLBACK;
> ROLLBACK

CREATE TEMP TABLE emptied (n int PRIMARY KEY) ON COMMIT DELETE ROWS;
> CREATE TABLE
INSERT INTO emptied VALUES (1);
> INSERT 0 1
INSERT INTO emptied VALUES (1), (1);
> ERROR 23505
SELECT * FROM emptied;
> SELECT 0
BEGIN;
> BEGIN
INSERT INTO emptied VALUES (1), (2);
> INSERT 0 2
INSERT INTO picked SELECT * FROM emptied;
> INSERT 0 2
ALTER TABLE emptied ADD m int DEFAULT 1;
> ALTER TABLE
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM emptied ORDER BY n;
> DECLARE CURSOR
COMMIT;
> COMMIT
SELECT (SELECT count(*) FROM emptied), (SELECT count(*) FROM picked);
> 0|3
> SELECT 1
FETCH ALL FROM held;
> 1|1
> 2|1
> FETCH 2
CLOSE held;
> CLOSE CURSOR
CREATE TEMP TABLE at_once ON COMMIT DELETE ROWS AS SELECT 1 AS n;
> SELECT 1
SELECT * FROM at_once;
> SELECT 0

CREATE TABLE kept (n int);
> CREATE TABLE
BEGIN;
> BEGIN
CREATE TEMP TABLE brief (n serial) ON COMMIT DROP;
> CREATE TABLE
CREATE INDEX ON brief (n);
> CREATE INDEX
CREATE VIEW on_brief AS TABLE brief;
> CREATE VIEW
INSERT INTO brief VALUES (DEFAULT), (DEFAULT);
> INSERT 0 2
INSERT INTO kept TABLE on_brief;
> INSERT 0 2
COMMIT;
> COMMIT
SELECT count(*) FROM pg_class WHERE relname LIKE '%brief%';
> 0
> SELECT 1
SELECT * FROM kept ORDER BY n;
> 1
> 2
> SELECT 2
CREATE TEMP TABLE brief ON COMMIT DROP AS SELECT 1 AS n;
> SELECT 1
SELECT * FROM brief;
> ERROR 42P01
CREATE TEMP TABLE brief ON COMMIT DROP AS SELECT 1 AS n; SELECT * FROM brief;
> SELECT 1
> 1
> SELECT 1

BEGIN;
> BEGIN
CREATE TEMP TABLE undone (n int);
> CREATE TABLE
DISCARD TEMP;
> DISCARD TEMP
SELECT to_regclass('picked');
> NULL
> SELECT 1
ROLLBACK;
> ROLLBACK
SELECT to_regclass('undone'), count(*) FROM picked;
> NULL|3
> SELECT 1
DISCARD TEMPORARY;
> DISCARD TEMP
SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema();
> 0
> SELECT 1
@2 SELECT * FROM t;
> mine
> SELECT 1
@2 DISCARD ALL;
> DISCARD ALL
@2 SELECT * FROM t;
> ERROR 42P01
CREATE TEMP TABLE kept (LIKE kept INCLUDING ALL);
> CREATE TABLE
SELECT count(*) FROM kept;
> 0
> SELECT 1
DROP TABLE kept;
> DROP TABLE
SELECT count(*) FROM kept;
> 2
> SELECT 1

CREATE TYPE pg_temp.mood AS ENUM ('low', 'high');
> CREATE TYPE
CREATE DOMAIN pg_temp.positive AS int CHECK (VALUE > 0);
> CREATE DOMAIN
CREATE TEMP TABLE typed (m mood, n pg_temp.positive);
> CREATE TABLE
INSERT INTO typed VALUES ('high', 1);
> INSERT 0 1
MERGE INTO typed USING (VALUES (0)) v (n) ON false WHEN NOT MATCHED THEN INSERT VALUES ('low', v.n);
> ERROR 23514
SELECT t::typed, pg_typeof(m) FROM typed t;
> (high,1)|mood
> SELECT 1
@2 SELECT 'low'::mood;
> ERROR 42704
ALTER TYPE mood SET SCHEMA public;
> ERROR 0A000
BEGIN READ ONLY;
> BEGIN
WITH gone AS (DELETE FROM typed RETURNING *) SELECT * FROM gone;
> high|1
> SELECT 1
WITH gone AS (DELETE FROM kept RETURNING *) INSERT INTO typed SELECT 'low', n FROM gone;
> ERROR 25006
ROLLBACK;
> ROLLBACK
DISCARD TEMP;
> DISCARD TEMP
SELECT 'low'::mood;
> ERROR 42704

CREATE FUNCTION pg_temp.twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
> CREATE FUNCTION
CREATE TEMP TABLE doubled (n int DEFAULT pg_temp.twice(2));
> CREATE TABLE
CREATE UNIQUE INDEX ON doubled (pg_temp.twice(n));
> CREATE INDEX
ALTER TABLE doubled ALTER n TYPE smallint;
> ALTER TABLE
INSERT INTO doubled VALUES (DEFAULT), (4);
> ERROR 23505
SET search_path = pg_temp, public;
> SET
SELECT twice(1);
> ERROR 42883
RESET search_path;
> RESET
ALTER FUNCTION pg_temp.twice SET SCHEMA public;
> ERROR 0A000
@2 SELECT pg_temp.twice(1);
> ERROR 42883
@2 CREATE FUNCTION pg_temp.twice(n int) RETURNS int RETURN 0;
> CREATE FUNCTION
@2 SELECT pg_temp.twice(1);
> 0
> SELECT 1
SELECT pg_temp.twice(1);
> 2
> SELECT 1
