CREATE TABLE t (id int PRIMARY KEY, s text, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, 'A', 0), (2, 'b', 5), (3, 'a', 20);
> INSERT 0 3
CREATE INDEX lowered ON t (lower(s)) WHERE n >= 5;
> CREATE INDEX
CREATE UNIQUE INDEX sums ON t ((id + n), s) NULLS NOT DISTINCT WHERE s IN ('a', 'b') OR s IS NULL;
> CREATE INDEX
EXPLAIN SELECT id FROM t WHERE lower(s) = 'a' AND n = 20;
> Project id
> -> Filter lower(s) = 'a' AND n = 20
>    -> Scan index lowered (id, s, n) by key lower(s) = 'a'
> EXPLAIN
EXPLAIN SELECT id FROM t WHERE lower(s) = 'a' AND n > 4;
> Project id
> -> Filter lower(s) = 'a' AND n > 4
>    -> Scan t (id, s, n)
> EXPLAIN
EXPLAIN SELECT id FROM t WHERE n > 7 OR n IN (5, 6);
> Project id
> -> Filter n > 7 OR n IN (5, 6)
>    -> Scan index lowered (id, n)
> EXPLAIN
EXPLAIN SELECT id FROM t WHERE s = 'b' AND id + n = 7;
> Project id
> -> Filter s = 'b' AND (id + n) = 7
>    -> Scan index sums (id, s, n) by key id + n = 7 and s = 'b'
> EXPLAIN
EXPLAIN DELETE FROM t WHERE s IS NULL AND id + n < 7;
> Delete on t
>   Filter s IS NULL AND (id + n) < 7
>   -> Scan index sums (id, s, n) by key id + n < 7
> EXPLAIN
INSERT INTO t VALUES (4, NULL, 1), (5, NULL, 0);
> ERROR 23505: duplicate key value violates unique constraint "sums" Key ((id + n), s)=(5, null) already exists.
SHOW CREATE INDEX sums;
> public.sums|CREATE UNIQUE INDEX sums ON t ((id + n), s) NULLS NOT DISTINCT WHERE s IN ('a', 'b') OR s IS NULL
> SHOW
CREATE INDEX ON t ((t IS NULL));
> ERROR 0A000: a whole row in an index expression is not supported
CREATE INDEX ON t USING gin (s);
> ERROR 0A000: an index of type gin is not supported

-- The commit checks what others have committed meanwhile: their keys, and their indexes.
BEGIN;
> BEGIN
INSERT INTO t VALUES (4, 'b', 6);
> INSERT 0 1
@2 INSERT INTO t VALUES (6, 'b', 4);
> INSERT 0 1
COMMIT;
> ERROR 40001: could not serialize access due to concurrent insert Key ((id + n), s)=(10, b) already exists.
BEGIN;
> BEGIN
INSERT INTO t VALUES (7, 'x', 1);
> INSERT 0 1
@2 CREATE INDEX inverse ON t ((10 / (n - 1)));
> CREATE INDEX
COMMIT;
> ERROR 22012: division by zero
DROP INDEX inverse;
> DROP INDEX

-- A view's row cannot be refused. One for which an expression fails is still found by all that is true of it.
CREATE MATERIALIZED VIEW v AS SELECT id, s, n FROM t;
> CREATE MATERIALIZED VIEW
CREATE INDEX by_ratio ON v (lower(s), (100 / n)) WHERE 100 / n > 0 OR id < 10;
> CREATE INDEX
EXPLAIN SELECT id FROM v WHERE lower(s) = 'a' AND id < 5;
> Project id
> -> Filter lower(s) = 'a' AND id < 5
>    -> Scan index by_ratio (id, s) by key lower(s) = 'a'
> EXPLAIN
SELECT id FROM v WHERE lower(s) = 'a' AND id < 5 ORDER BY id;
> 1
> 3
> SELECT 2
UPDATE t SET n = 20 - n WHERE id IN (1, 3);
> UPDATE 2
SELECT id, n FROM v WHERE lower(s) = 'a' AND id < 5 ORDER BY id;
> 1|20
> 3|0
> SELECT 2
BEGIN;
> BEGIN
INSERT INTO t VALUES (0, 'A', 0);
> INSERT 0 1
SELECT id FROM v WHERE lower(s) = 'a' AND id < 5 ORDER BY id;
> 0
> 1
> 3
> SELECT 3
ROLLBACK;
> ROLLBACK
CREATE UNIQUE INDEX ON v (lower(s));
> ERROR 0A000: a unique index on a relation whose changes cannot be refused is not supported
CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT id, s, n, n + 1 AS more FROM t;
> CREATE MATERIALIZED VIEW
SELECT id, more FROM v WHERE lower(s) = 'a' AND id < 5 ORDER BY id;
> 1|21
> 3|1
> SELECT 2
CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n::bigint, s, id FROM t WHERE id > 1;
> CREATE MATERIALIZED VIEW
EXPLAIN SELECT * FROM v WHERE lower(s) = 'b' AND id < 9 AND 100 / n = 20;
> Project n, s, id
> -> Filter lower(s) = 'b' AND id < 9 AND (100 / n) = 20
>    -> Scan index by_ratio (id, s, n) by key lower(s) = 'b' and 100 / n = 20
> EXPLAIN
SELECT * FROM v WHERE lower(s) = 'b' AND id < 9 AND 100 / n = 20;
> 5|b|2
> SELECT 1
CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT s, id FROM t;
> ERROR 2BP01: cannot change materialized view v because index by_ratio depends on it Its definition could not follow: column "n" does not exist.
\restart
DELETE FROM t WHERE id = 2;
> DELETE 1
SELECT id FROM v WHERE lower(s) >= 'a' AND id < 9 ORDER BY id;
> 3
> 6
> SELECT 2
SET TIME ZONE 'Asia/Tokyo';
> SET
CREATE TABLE timed (at timestamptz, UNIQUE NULLS NOT DISTINCT (at));
> CREATE TABLE
CREATE INDEX recent ON timed (at) WHERE at > '2024-01-01';
> CREATE INDEX
RESET TIME ZONE;
> RESET
SELECT pg_get_indexdef('recent'::regclass);
> CREATE INDEX recent ON public.timed USING btree (at) WHERE (at > '2023-12-31 15:00:00+00'::timestamp with time zone)
> SELECT 1
ALTER TABLE t RENAME s TO "S";
> ALTER TABLE
SHOW CREATE ALL;
> public.t|CREATE TABLE t (
>     id integer,
>     "S" text,
>     n integer,
>     PRIMARY KEY (id)
> )
> public.lowered|CREATE INDEX lowered ON t (lower("S")) WHERE n >= 5
> public.sums|CREATE UNIQUE INDEX sums ON t ((id + n), "S") NULLS NOT DISTINCT WHERE "S" IN ('a', 'b') OR "S" IS NULL
> TimeZone|SET TIME ZONE 'Asia/Tokyo'
> public.timed|CREATE TABLE timed (
>     at timestamp with time zone,
>     UNIQUE NULLS NOT DISTINCT (at)
> )
> public.recent|CREATE INDEX recent ON timed (at) WHERE at > '2024-01-01'
> TimeZone|SET TIME ZONE 'UTC'
> public.v|CREATE MATERIALIZED VIEW v AS
> SELECT n::bigint, "S" AS s, id FROM t WHERE id > 1
> public.by_ratio|CREATE INDEX by_ratio ON v (lower(s), (100 / n)) WHERE (100 / n) > 0 OR id < 10
> SHOW

-- Nor can a connector's row be refused.
CREATE TABLE fed (id int PRIMARY KEY, kind text, amount int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE
CREATE INDEX ON fed (upper(kind), (1 / (amount - 10)));
> CREATE INDEX
FLUSH;
> FLUSH
ALTER TABLE fed ALTER amount TYPE bigint;
> WARNING 01000
> ALTER TABLE
EXPLAIN SELECT id FROM fed WHERE upper(kind) = 'B' AND 1 / (amount - 10) = 0;
> Project id
> -> Filter upper(kind) = 'B' AND (1 / (amount - 10)) = 0
>    -> Scan index fed_upper_expr_idx (id, kind, amount) by key upper(kind) = 'B' and 1 / (amount - 10) = 0
> EXPLAIN
SELECT id FROM fed WHERE upper(kind) = 'B' AND 1 / (amount - 10) = 0;
> 2
> SELECT 1
SELECT id, amount FROM fed WHERE upper(kind) = 'A' ORDER BY amount;
> 4|0
> 1|10
> SELECT 2
