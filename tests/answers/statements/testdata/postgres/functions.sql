-- What a definition must be.
CREATE FUNCTION f() RETURNS int AS 'SELECT 1';
> ERROR 42P13
CREATE FUNCTION f() RETURNS int LANGUAGE sql;
> ERROR 42P13
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1' RETURN 1;
> ERROR 42P13
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT NULL';
> ERROR 42P13
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1, 2';
> ERROR 42P13
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELEKT 1';
> ERROR 42601
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT x FROM missing';
> ERROR 42P01
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT $2';
> ERROR 42P02
CREATE FUNCTION f() RETURNS int RETURN SELECT 1;
> ERROR 42601
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1 END;
> ERROR 42601
CREATE FUNCTION f() RETURNS missing RETURN 1;
> ERROR 42704
CREATE FUNCTION f(int) RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(anyelement) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(anycompatible) RETURNS anyelement LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13
CREATE FUNCTION f(OUT a int, OUT b int) RETURNS int LANGUAGE sql AS 'SELECT 1, 2';
> ERROR 42P13
CREATE FUNCTION f(OUT a int, OUT b date) LANGUAGE sql AS 'SELECT 1, 2';
> ERROR 42P13
CREATE FUNCTION f(a int DEFAULT 1, b int) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(a int DEFAULT true) RETURNS int RETURN 1;
> ERROR 42804
CREATE FUNCTION f(a int DEFAULT (SELECT 1)) RETURNS int RETURN 1;
> ERROR 0A000
CREATE FUNCTION f(OUT a int DEFAULT 1) RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(VARIADIC a int) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(VARIADIC a int[], b int) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(a int, a int) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(record) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f(SETOF int) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION f() RETURNS trigger LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13
CREATE FUNCTION f() RETURNS int ROWS 5 RETURN 1;
> ERROR 22023
CREATE FUNCTION f() RETURNS int COST 0 RETURN 1;
> ERROR 22023
CREATE FUNCTION f() RETURNS int STABLE IMMUTABLE RETURN 1;
> ERROR 42601

-- What a replacement may change.
CREATE FUNCTION f(a int, b text DEFAULT 'x') RETURNS text RETURN a || b;
> CREATE FUNCTION
CREATE FUNCTION f(int4, text) RETURNS text RETURN 'y';
> ERROR 42723
CREATE OR REPLACE FUNCTION f(a int, b text DEFAULT 'x') RETURNS int RETURN a;
> ERROR 42P13
CREATE OR REPLACE FUNCTION f(a int, b text DEFAULT 'x') RETURNS SETOF text RETURN b;
> ERROR 42P13
CREATE OR REPLACE FUNCTION f(c int, b text DEFAULT 'x') RETURNS text RETURN b;
> ERROR 42P13
CREATE OR REPLACE FUNCTION f(a int, b text) RETURNS text RETURN b;
> ERROR 42P13
CREATE OR REPLACE FUNCTION f(a int DEFAULT 1, b text DEFAULT 'z') RETURNS text RETURN a || b;
> CREATE FUNCTION
SELECT f();
> 1z
> SELECT 1

-- Definitions are transactional.
BEGIN;
> BEGIN
CREATE OR REPLACE FUNCTION f(a int DEFAULT 1, b text DEFAULT 'z') RETURNS text RETURN 'new';
> CREATE FUNCTION
CREATE FUNCTION g() RETURNS text RETURN f();
> CREATE FUNCTION
SELECT g();
> new
> SELECT 1
@2 SELECT f();
> 1z
> SELECT 1
ROLLBACK;
> ROLLBACK
SELECT f();
> 1z
> SELECT 1
SELECT g();
> ERROR 42883
PREPARE p(int) AS SELECT f($1), f($1 + 1, 'a');
> PREPARE
EXECUTE p(length(f()));
> 2z|3a
> SELECT 1
ALTER FUNCTION f STRICT;
> ALTER FUNCTION
CREATE OR REPLACE FUNCTION f(a int DEFAULT 1, b text DEFAULT 'z') RETURNS text RETURN b || coalesce(a, 0);
> CREATE FUNCTION
EXECUTE p(NULL);
> z0|a0
> SELECT 1
ALTER FUNCTION f(int, text) STRICT IMMUTABLE COST 3;
> ALTER FUNCTION
EXECUTE p(NULL);
> NULL|NULL
> SELECT 1

-- The catalogs.
CREATE FUNCTION shown(a int, OUT b text, INOUT c numeric(3,1) DEFAULT 1.5, VARIADIC d int[] DEFAULT NULL::int[]) STABLE STRICT PARALLEL SAFE COST 5 SET search_path = pg_catalog, "a b" LANGUAGE sql AS ' SELECT ''a'', 1; ';
> CREATE FUNCTION
CREATE FUNCTION listed(text) RETURNS TABLE (x int, y text) ROWS 5 LANGUAGE sql AS 'SELECT 1, $1';
> CREATE FUNCTION
COMMENT ON FUNCTION listed IS 'Lists.';
> COMMENT
SELECT proname, prokind, proisstrict, proretset, provolatile, proparallel, procost, prorows, pronargs, pronargdefaults, provariadic, prorettype, proargtypes, proallargtypes, proargmodes, proargnames, prosrc, proconfig, proacl, lanname FROM pg_proc JOIN pg_language l ON l.oid = prolang WHERE proname IN ('shown', 'listed') AND pg_function_is_visible(pg_proc.oid) ORDER BY 1;
> listed|f|f|t|v|u|100|5|1|0|0|2249|25|{25,23,25}|{i,t,t}|{"",x,y}|SELECT 1, $1|NULL|NULL|sql
> shown|f|t|f|s|s|5|0|3|2|23|2249|23 1700 1007|{23,25,1700,1007}|{i,o,b,v}|{a,b,c,d}| SELECT 'a', 1; |{"search_path=pg_catalog, \"a b\""}|NULL|sql
> SELECT 2
SELECT pg_get_function_identity_arguments('shown'::regproc), pg_get_function_result('shown'::regproc), pg_get_function_result('listed(text)'::regprocedure), obj_description('listed'::regproc, 'pg_proc');
> a integer, OUT b text, INOUT c numeric, VARIADIC d integer[]|record|TABLE(x integer, y text)|Lists.
> SELECT 1
SELECT regexp_replace(pg_get_functiondef('listed'::regproc), '\s+|\w+\.', ' ', 'g');
> CREATE OR REPLACE FUNCTION  listed(text) RETURNS TABLE(x integer, y text) LANGUAGE sql ROWS 5 AS $function$SELECT 1, $1$function$ 
> SELECT 1
SELECT 'f'::regproc::regprocedure, 'abs(int)'::regprocedure, to_regprocedure('f(int)'), has_function_privilege('f(int, text)', 'execute');
> f(integer,text)|abs(integer)|NULL|t
> SELECT 1
SELECT 'f'::regprocedure;
> ERROR 22P02
SELECT routine_type, data_type, routine_body, routine_definition FROM information_schema.routines WHERE routine_name = 'listed' AND routine_schema = current_schema;
> FUNCTION|record|SQL|SELECT 1, $1
> SELECT 1

-- Names.
CREATE FUNCTION f(date) RETURNS int RETURN 1;
> CREATE FUNCTION
DROP FUNCTION f;
> ERROR 42725
DROP FUNCTION f(int);
> ERROR 42883
DROP FUNCTION missing;
> ERROR 42883
DROP FUNCTION IF EXISTS missing, f(missing), missing.f(int);
> DROP FUNCTION
CREATE FUNCTION g(date) RETURNS int RETURN 2;
> CREATE FUNCTION
ALTER FUNCTION f(date) RENAME TO g;
> ERROR 42723
DROP FUNCTION f(date), g;
> DROP FUNCTION

-- What depends on a function keeps it, under any name.
CREATE TABLE t (a int, b text);
> CREATE TABLE
CREATE FUNCTION inc(n int) RETURNS int IMMUTABLE RETURN inc.n + 1;
> CREATE FUNCTION
CREATE FUNCTION rows_of_t() RETURNS bigint BEGIN ATOMIC SELECT count(a) + inc(0) FROM t; END;
> CREATE FUNCTION
CREATE VIEW v AS SELECT inc(a), rows_of_t() FROM t;
> CREATE VIEW
CREATE TABLE u (a int DEFAULT inc(1) CHECK (inc(a) > 0), b int GENERATED ALWAYS AS (inc(a)) STORED, c int);
> CREATE TABLE
INSERT INTO t VALUES (1, 'x');
> INSERT 0 1
DROP FUNCTION inc;
> ERROR 2BP01
DROP FUNCTION rows_of_t();
> ERROR 2BP01
ALTER FUNCTION inc RENAME TO next;
> ALTER FUNCTION
CREATE FUNCTION inc(n int) RETURNS int IMMUTABLE RETURN -1;
> CREATE FUNCTION
ALTER TABLE t RENAME a TO z;
> ALTER TABLE
ALTER TABLE t RENAME TO w;
> ALTER TABLE
ALTER TABLE w DROP COLUMN b;
> ALTER TABLE
SELECT * FROM v;
> 2|2
> SELECT 1
ALTER TABLE u ALTER c TYPE bigint;
> ALTER TABLE
INSERT INTO u (c) VALUES (0) RETURNING *;
> 2|3|0
> INSERT 0 1
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'u'::regclass ORDER BY adnum;
> next(1)
> next(a)
> SELECT 2
DROP VIEW v;
> DROP VIEW
ALTER TABLE w DROP COLUMN z;
> ERROR 2BP01
DROP TABLE w;
> ERROR 2BP01
DROP FUNCTION next CASCADE;
> DROP FUNCTION
SELECT rows_of_t();
> ERROR 42883
INSERT INTO u (a) VALUES (-5), (DEFAULT) RETURNING *;
> -5|NULL
> NULL|NULL
> INSERT 0 2

-- A body may wait for what it names, as in the output of pg_dump.
SET check_function_bodies = off;
> SET
CREATE FUNCTION early() RETURNS bigint LANGUAGE sql AS 'SELECT later() FROM late';
> CREATE FUNCTION
RESET check_function_bodies;
> RESET
SELECT early();
> ERROR 42P01
CREATE TABLE late (a int);
> CREATE TABLE
INSERT INTO late VALUES (1);
> INSERT 0 1
CREATE FUNCTION later() RETURNS int RETURN 7;
> CREATE FUNCTION
SELECT early();
> 7
> SELECT 1
CREATE FUNCTION open(anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT made_afterwards($1)';
> CREATE FUNCTION
CREATE FUNCTION made_afterwards(int) RETURNS int RETURN $1 * 2;
> CREATE FUNCTION
SELECT open(2);
> 4
> SELECT 1
