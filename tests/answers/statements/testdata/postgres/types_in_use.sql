CREATE TYPE mood AS ENUM ('sad', 'ok');
> CREATE TYPE
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
> CREATE DOMAIN
CREATE TYPE entry AS (m mood, n positive);
> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, e entry, doc jsonb, word text);
> CREATE TABLE
INSERT INTO t VALUES (1, '(ok,1)', '{"m": "ok", "n": 2}', 'ok'), (2, NULL, '{"n": 3}', 'glad');
> INSERT 0 2
CREATE FUNCTION cheer(m mood) RETURNS mood RETURN greatest(m, 'ok');
> CREATE FUNCTION
CREATE FUNCTION bump(e entry, step positive) RETURNS entry RETURN ROW((e).m, (e).n + step)::entry;
> CREATE FUNCTION
CREATE FUNCTION entries(low positive) RETURNS SETOF entry LANGUAGE sql AS $$ SELECT 'ok'::mood, i::positive FROM generate_series(low, 2) i $$;
> CREATE FUNCTION
CREATE FUNCTION best() RETURNS mood RETURN enum_last(NULL::mood);
> CREATE FUNCTION
CREATE FUNCTION word_of(t) RETURNS text RETURN $1.word;
> CREATE FUNCTION
CREATE FUNCTION less(n int) RETURNS positive RETURN n - 1;
> CREATE FUNCTION
SELECT cheer((e).m), bump(e, 2), bump(ROW('sad', id), 1), best(), word_of(t) FROM t ORDER BY id;
> ok|(ok,3)|(sad,2)|ok|ok
> ok|(,)|(sad,3)|ok|glad
> SELECT 2
SELECT * FROM entries(1);
> ok|1
> ok|2
> SELECT 2
SELECT bump(e, 0) FROM t;
> ERROR 23514
SELECT less(1);
> ERROR 23514
CREATE MATERIALIZED VIEW v AS SELECT id, cheer((e).m), best(), jsonb_populate_record(NULL::entry, doc) AS read FROM t;
> CREATE MATERIALIZED VIEW
ALTER TYPE mood ADD VALUE 'glad';
> ALTER TYPE
UPDATE t SET doc = '{"m": "glad"}' WHERE id = 2;
> UPDATE 1
REFRESH MATERIALIZED VIEW v;
> REFRESH MATERIALIZED VIEW
SELECT * FROM v ORDER BY id;
> 1|ok|glad|(ok,2)
> 2|ok|glad|(glad,)
> SELECT 2
SELECT jsonb_populate_record(NULL::entry, '{"n": 0}');
> ERROR 23514
UPDATE t SET e.n = 0;
> ERROR 23514
UPDATE t SET e.m = 'glad' WHERE id = 2 RETURNING e;
> (glad,)
> UPDATE 1
DELETE FROM t WHERE id = 1;
> DELETE 1
ALTER TYPE mood RENAME VALUE 'glad' TO 'happy';
> ALTER TYPE
UPDATE t SET doc = '{"m": "happy"}';
> UPDATE 1
ALTER TYPE mood RENAME TO feeling;
> ALTER TYPE
REFRESH MATERIALIZED VIEW v;
> REFRESH MATERIALIZED VIEW
SELECT * FROM v ORDER BY id;
> 2|happy|happy|(happy,)
> SELECT 1
DROP FUNCTION word_of;
> DROP FUNCTION
ALTER TYPE feeling RENAME VALUE 'ok' TO 'fine';
> ALTER TYPE
SELECT cheer('sad'), 'cheer(feeling)'::regprocedure;
> fine|cheer(feeling)
> SELECT 1
DROP TYPE entry;
> ERROR 2BP01
DROP TYPE entry, positive CASCADE;
> DROP TYPE
SELECT less(2);
> ERROR 42883
