-- An expression that can make NULL of a domain's value has the type beneath the domain.
CREATE DOMAIN present AS int NOT NULL;
> CREATE DOMAIN
CREATE DOMAIN day AS date CHECK (VALUE IS NOT NULL);
> CREATE DOMAIN
CREATE DOMAIN list AS int[] NOT NULL;
> CREATE DOMAIN
CREATE TYPE pair AS (n present);
> CREATE TYPE
CREATE DOMAIN whole AS pair NOT NULL;
> CREATE DOMAIN
CREATE TABLE d (n present, at day, l list, w whole);
> CREATE TABLE
INSERT INTO d VALUES (1, '2020-01-01', '{1}', ROW(1));
> INSERT 0 1
SELECT pg_typeof(nullif(n, 1)), pg_typeof(nullif(n, n)), pg_typeof(nullif(at, timestamp '2020-01-01')), pg_typeof(nullif(l, l)) FROM d;
> integer|integer|date|integer[]
> SELECT 1
SELECT pg_typeof(CASE WHEN n > 1 THEN n END), pg_typeof(coalesce(n, NULL)), pg_typeof(+n), pg_typeof(l[2:1]), pg_typeof(l || 1) FROM d;
> integer|integer|integer|integer[]|integer[]
> SELECT 1
SELECT nullif(n, 2), nullif(n, 1) FROM d;
> 1|NULL
> SELECT 1
SELECT nullif(n, 1)::present FROM d;
> ERROR 23502
UPDATE d SET n = nullif(n, 1);
> ERROR 23502
UPDATE d SET at = nullif(at, timestamp '2020-01-01');
> ERROR 23514
UPDATE d SET l = nullif(l, l);
> ERROR 23502
UPDATE d SET n = CASE WHEN n > 1 THEN n END;
> ERROR 23502
INSERT INTO d (n, at, l, w) SELECT max(n), '2020-01-01', '{1}', ROW(1)::pair FROM d WHERE false;
> ERROR 23502
INSERT INTO d (n, at, l, w) SELECT NULL, at, l, w FROM d UNION ALL SELECT * FROM d;
> ERROR 23502

-- What depends on the labels of an enum is not immutable.
CREATE TYPE mood AS ENUM ('sad', 'ok');
> CREATE TYPE
CREATE TYPE tagged AS (m mood, s text);
> CREATE TYPE
CREATE TABLE t (m mood, s text, n int, p tagged, j jsonb);
> CREATE TABLE
CREATE UNIQUE INDEX ON t (n) WHERE m = enum_last(NULL::mood);
> ERROR 42P17
CREATE INDEX ON t (enum_first(m));
> ERROR 42P17
CREATE INDEX ON t (enum_range(m, NULL));
> ERROR 42P17
CREATE INDEX ON t ((m::text));
> ERROR 42P17
CREATE INDEX ON t ((s::mood));
> ERROR 42P17
CREATE INDEX ON t ((s || m));
> ERROR 42P17
CREATE INDEX ON t ((ARRAY[s]::mood[]));
> ERROR 42P17
CREATE INDEX ON t (n) WHERE pg_input_is_valid(s, 'mood');
> ERROR 42P17
CREATE INDEX ON t (n) WHERE jsonb_populate_record_valid(NULL::tagged, j);
> ERROR 42P17
ALTER TABLE t ADD g mood GENERATED ALWAYS AS (enum_last(NULL::mood)) STORED;
> ERROR 42P17
ALTER TABLE t ADD g text GENERATED ALWAYS AS (m::text) STORED;
> ERROR 42P17
CREATE TABLE u (s text, g mood GENERATED ALWAYS AS (s::mood) STORED);
> ERROR 42P17
CREATE INDEX ON t (((p).s), greatest(m, 'ok')) WHERE m IN ('sad', 'ok'::mood);
> CREATE INDEX
ALTER TABLE t ADD g mood GENERATED ALWAYS AS (CASE WHEN n > 0 THEN 'ok'::mood END) STORED;
> ALTER TABLE
CREATE FUNCTION label(m mood) RETURNS text IMMUTABLE RETURN m::text;
> CREATE FUNCTION
CREATE UNIQUE INDEX ON t (label(m));
> CREATE INDEX
INSERT INTO t (m) VALUES ('ok'), ('ok');
> ERROR 23505
