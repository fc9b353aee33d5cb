-- The views of a source follow the types that decide what its messages give.
CREATE DOMAIN amount AS int;
> CREATE DOMAIN
CREATE DOMAIN weight AS int DEFAULT 1;
> CREATE DOMAIN
CREATE TYPE kind AS ENUM ('a');
> CREATE TYPE
CREATE SOURCE events (id int, kind kind, amount amount, weight weight) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
CREATE MATERIALIZED VIEW whole AS SELECT * FROM events;
> CREATE MATERIALIZED VIEW
CREATE VIEW plain AS SELECT id FROM events;
> CREATE VIEW
CREATE MATERIALIZED VIEW ids AS SELECT id FROM plain;
> WARNING 01000
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW both_ways AS SELECT id, e.amount::text::amount FROM ids JOIN events e USING (id);
> NOTICE 00000: this query's state can grow for as long as rows arrive in events, ids The join stores left rows. The join stores right rows.
> WARNING 01000
> CREATE MATERIALIZED VIEW
ALTER TYPE kind ADD VALUE 'b';
> WARNING 01000
> WARNING 01000
> WARNING 01000
> ALTER TYPE
FLUSH;
> FLUSH
SELECT * FROM whole ORDER BY id;
> 1|a|10|1
> 2|b|20|1
> 4|a|0|1
> SELECT 3
ALTER DOMAIN amount ADD CHECK (VALUE <> 10);
> WARNING 01000
> WARNING 01000
> WARNING 01000
> ALTER DOMAIN
ALTER DOMAIN weight SET DEFAULT 7;
> WARNING 01000
> WARNING 01000
> WARNING 01000
> ALTER DOMAIN
FLUSH;
> FLUSH
SELECT * FROM events ORDER BY id;
> WARNING 01000
> 2|b|20|7
> 4|a|0|7
> SELECT 2
SELECT * FROM whole ORDER BY id;
> 2|b|20|7
> 4|a|0|7
> SELECT 2
SELECT * FROM ids ORDER BY id;
> 2
> 4
> SELECT 2
SELECT * FROM both_ways ORDER BY id;
> 2|20
> 4|0
> SELECT 2
DROP SOURCE events CASCADE;
> NOTICE 00000: drop cascades to 4 other objects drop cascades to materialized view whole drop cascades to view plain drop cascades to materialized view both_ways drop cascades to materialized view ids
> DROP SOURCE

-- A NULL that only stands for its type is written with that type's present name.
CREATE SCHEMA s;
> CREATE SCHEMA
SET search_path = s;
> SET
CREATE TYPE e AS ENUM ('a');
> CREATE TYPE
CREATE TYPE c AS (x e);
> CREATE TYPE
CREATE DOMAIN d AS e DEFAULT enum_first(NULL::e);
> CREATE DOMAIN
CREATE TABLE t (y e DEFAULT enum_first(NULL::e) CHECK (y = ANY (enum_range(NULL::e))), j jsonb CHECK (jsonb_populate_record_valid(NULL::c, j)));
> CREATE TABLE
RESET search_path;
> RESET
SHOW CREATE TABLE s.t;
> s.t|CREATE TABLE s.t (
>     y s.e DEFAULT enum_first(NULL::s.e),
>     j jsonb,
>     CHECK (jsonb_populate_record_valid(NULL::s.c, j)),
>     CHECK (y = ANY(enum_range(NULL::s.e)))
> )
> SHOW
ALTER TYPE s.e SET SCHEMA public;
> ALTER TYPE
ALTER TYPE e RENAME TO e2;
> ALTER TYPE
SHOW CREATE TABLE s.t;
> s.t|CREATE TABLE s.t (
>     y e2 DEFAULT enum_first(NULL::e2),
>     j jsonb,
>     CHECK (jsonb_populate_record_valid(NULL::s.c, j)),
>     CHECK (y = ANY(enum_range(NULL::e2)))
> )
> SHOW
SHOW CREATE DOMAIN s.d;
> s.d|CREATE DOMAIN s.d AS e2
>     DEFAULT enum_first(NULL::e2)
> SHOW

-- A label within a function's composite literal cannot be renamed.
CREATE FUNCTION f() RETURNS s.c RETURN '(a)'::s.c;
> CREATE FUNCTION
ALTER TYPE e2 RENAME VALUE 'a' TO 'z';
> ERROR 2BP01: cannot change type e2 because function f() depends on it Its body could not follow: invalid input value for enum e2: "a".
CREATE OR REPLACE FUNCTION f() RETURNS s.c RETURN ROW('a')::s.c;
> CREATE FUNCTION
ALTER TYPE e2 RENAME VALUE 'a' TO 'z';
> ALTER TYPE
SELECT f();
> (z)
> SELECT 1
SHOW CREATE ALL;
> s|CREATE SCHEMA s
> public.e2|CREATE TYPE e2 AS ENUM (
>     'z'
> )
> public.kind|CREATE TYPE kind AS ENUM (
>     'a',
>     'b'
> )
> s.c|CREATE TYPE s.c AS (
>     x e2
> )
> public.amount|CREATE DOMAIN amount AS integer
>     CONSTRAINT amount_check CHECK (VALUE <> 10)
> public.weight|CREATE DOMAIN weight AS integer
>     DEFAULT 7
> s.d|CREATE DOMAIN s.d AS e2
>     DEFAULT enum_first(NULL::e2)
> s.t|CREATE TABLE s.t (
>     y e2 DEFAULT enum_first(NULL::e2),
>     j jsonb,
>     CHECK (jsonb_populate_record_valid(NULL::s.c, j)),
>     CHECK (y = ANY(enum_range(NULL::e2)))
> )
> public.f|CREATE FUNCTION f()
>  RETURNS s.c
>  LANGUAGE sql
> RETURN ROW('z')::s.c
> SHOW

-- These NULLs are checked too, where PostgreSQL stores them.
CREATE DOMAIN present AS s.c NOT NULL;
> CREATE DOMAIN
CREATE TABLE kept (p present);
> CREATE TABLE
INSERT INTO kept VALUES (ROW('z'));
> INSERT 0 1
UPDATE kept SET p = nullif(p, p);
> ERROR 23502: domain present does not allow null values
INSERT INTO kept SELECT lag(p) OVER () FROM kept;
> ERROR 23502: domain present does not allow null values
