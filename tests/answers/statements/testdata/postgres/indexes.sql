CREATE TABLE u (id int PRIMARY KEY, email text, gone bool NOT NULL DEFAULT false, n int);
> CREATE TABLE
INSERT INTO u VALUES (1, 'Ann', false, 1), (2, 'ann', true, 2), (3, 'Bob', false, 0), (4, NULL, false, NULL), (5, NULL, false, 5);
> INSERT 0 5
CREATE UNIQUE INDEX ON u (lower(email));
> ERROR 23505
CREATE UNIQUE INDEX live ON u (lower(email)) WHERE NOT gone;
> CREATE INDEX
INSERT INTO u VALUES (6, 'BOB');
> ERROR 23505
INSERT INTO u VALUES (6, 'BOB', true), (7, 'bob', true), (8, NULL, false);
> INSERT 0 3
INSERT INTO u VALUES (9, 'Cy'), (10, 'cy');
> ERROR 23505
UPDATE u SET gone = false WHERE id = 2;
> ERROR 23505
UPDATE u SET gone = true WHERE id = 1;
> UPDATE 1
UPDATE u SET gone = false WHERE id = 2;
> UPDATE 1
SELECT id FROM u WHERE lower(email) = 'ann' AND NOT gone;
> 2
> SELECT 1
SELECT id FROM u WHERE lower(email) = 'ann' ORDER BY id;
> 1
> 2
> SELECT 2
SELECT id FROM u WHERE lower(email) >= 'b' AND gone = false;
> 3
> SELECT 1
SELECT id FROM u WHERE NOT gone ORDER BY id;
> 2
> 3
> 4
> 5
> 8
> SELECT 5
\restart
SELECT id FROM u WHERE lower(email) IN ('ann', 'bob') AND gone IS FALSE ORDER BY id;
> 2
> 3
> SELECT 2

-- A transaction checks its own rows, and reads them through the index.
BEGIN;
> BEGIN
INSERT INTO u VALUES (9, 'Cy');
> INSERT 0 1
SAVEPOINT s;
> SAVEPOINT
INSERT INTO u VALUES (10, 'CY');
> ERROR 23505
ROLLBACK TO s;
> ROLLBACK
UPDATE u SET gone = true WHERE lower(email) = 'bob' AND NOT gone;
> UPDATE 1
INSERT INTO u VALUES (10, 'bOb', false), (11, 'cy', true);
> INSERT 0 2
SELECT id FROM u WHERE lower(email) > 'a' AND NOT gone ORDER BY id;
> 2
> 9
> 10
> SELECT 3
ROLLBACK TO s;
> ROLLBACK
SELECT id FROM u WHERE lower(email) > 'a' AND NOT gone ORDER BY id;
> 2
> 3
> 9
> SELECT 3
UPDATE u SET email = 'ANN' WHERE id = 9;
> ERROR 23505
ROLLBACK TO s;
> ROLLBACK
INSERT INTO u VALUES (12, 'Long' || repeat('g', 1500));
> INSERT 0 1
INSERT INTO u VALUES (13, 'LONG' || repeat('G', 1500)) ON CONFLICT (lower(email)) WHERE NOT gone DO UPDATE SET n = 77 RETURNING id, n;
> 12|77
> INSERT 0 1
COMMIT;
> COMMIT

-- ON CONFLICT infers the index.
INSERT INTO u VALUES (20, 'CY') ON CONFLICT (lower(email)) DO NOTHING;
> ERROR 42P10
INSERT INTO u VALUES (20, 'CY') ON CONFLICT (email) WHERE NOT gone DO NOTHING;
> ERROR 42P10
INSERT INTO u VALUES (20, 'CY') ON CONFLICT (lower(email)) WHERE gone DO NOTHING;
> ERROR 42P10
INSERT INTO u VALUES (20, 'CY') ON CONFLICT (lower(email) DESC) WHERE NOT gone DO NOTHING;
> ERROR 42P10
INSERT INTO u VALUES (20, 'CY') ON CONFLICT ON CONSTRAINT live DO NOTHING;
> ERROR 42704
INSERT INTO u VALUES (20, 'CY') ON CONFLICT (lower(missing)) DO NOTHING;
> ERROR 42703
INSERT INTO u VALUES (20, 'CY') ON CONFLICT DO NOTHING;
> INSERT 0 0
INSERT INTO u AS x VALUES (20, 'CY') ON CONFLICT (lower(x.email)) WHERE n > 0 AND NOT gone DO UPDATE SET email = excluded.email RETURNING *;
> 9|CY|f|NULL
> INSERT 0 1
INSERT INTO u VALUES (20, 'CY', true) ON CONFLICT (lower(email)) WHERE NOT gone DO UPDATE SET n = 0 RETURNING *;
> 20|CY|t|NULL
> INSERT 0 1
INSERT INTO u VALUES (21, 'Di'), (22, 'di') ON CONFLICT (lower(email)) WHERE NOT gone DO UPDATE SET n = 0;
> ERROR 21000
INSERT INTO u VALUES (21, 'Di'), (22, 'di') ON CONFLICT ((lower(email))) WHERE NOT gone DO NOTHING RETURNING id;
> 21
> INSERT 0 1
INSERT INTO u VALUES (21, 'Ed') ON CONFLICT (lower(email)) WHERE NOT gone DO NOTHING;
> ERROR 23505
INSERT INTO u VALUES (21, 'Ed') ON CONFLICT (id) WHERE gone DO UPDATE SET email = 'cy';
> ERROR 23505
INSERT INTO u VALUES (21, 'Ed') ON CONFLICT (id, id) WHERE gone DO NOTHING;
> INSERT 0 0

-- An expression that fails refuses the row.
CREATE INDEX ratio ON u ((10 / n));
> ERROR 22012
BEGIN;
> BEGIN
CREATE INDEX ratio ON u ((10 / n));
> ERROR 22012
ROLLBACK;
> ROLLBACK
CREATE INDEX ratio ON u (id) WHERE 10 / n > 1;
> ERROR 22012
CREATE INDEX ratio ON u ((10 / n)) WHERE n <> 0;
> CREATE INDEX
DROP INDEX ratio;
> DROP INDEX
DELETE FROM u WHERE n = 0;
> DELETE 1
BEGIN;
> BEGIN
CREATE INDEX ratio ON u ((10 / n));
> CREATE INDEX
SELECT id FROM u WHERE 10 / n = 5;
> 2
> SELECT 1
COMMIT;
> COMMIT
INSERT INTO u VALUES (30, 'zero', false, 0);
> ERROR 22012
UPDATE u SET n = n - 1;
> ERROR 22012
BEGIN;
> BEGIN
INSERT INTO u VALUES (30, 'zero', false, 0);
> ERROR 22012
ROLLBACK;
> ROLLBACK
SELECT id FROM u WHERE 10 / n BETWEEN 2 AND 5 ORDER BY id;
> 2
> 5
> SELECT 2

-- What an index may not have.
CREATE INDEX ON u ((random()));
> ERROR 42P17
CREATE INDEX ON u (id) WHERE now() > '2020-01-01';
> ERROR 42P17
CREATE INDEX ON u ((to_timestamp(n)::date));
> ERROR 42P17
CREATE INDEX ON u (((SELECT 1)));
> ERROR 0A000
CREATE INDEX ON u (sum(n));
> ERROR 42803
CREATE INDEX ON u (generate_series(1, n));
> ERROR 0A000
CREATE INDEX ON u (id) WHERE n;
> ERROR 42804
CREATE INDEX ON u (id) WHERE missing;
> ERROR 42703
CREATE INDEX ON u ((email::json));
> ERROR 42704
CREATE INDEX ON u ((ROW(id, n)));
> ERROR 42P16
CREATE INDEX ON u (id) INCLUDE (missing);
> ERROR 42703
CREATE INDEX ON u USING nonesuch (id);
> ERROR 42704

-- Names and definitions.
CREATE INDEX ON u (lower(email), lower(email || 'x'), (id + n), n, n);
> CREATE INDEX
CREATE INDEX ON u ((n)) INCLUDE (id);
> CREATE INDEX
CREATE INDEX ON u ((n::text), coalesce(n, 0)) WHERE u.n > 0;
> CREATE INDEX
SELECT c.relname, indisunique, indkey, indexprs IS NULL, indpred IS NULL FROM pg_index JOIN pg_class c ON c.oid = indexrelid
WHERE indrelid = 'u'::regclass AND indnatts = indnkeyatts AND c.relname <> 'u_n_id_idx' ORDER BY 1;
> live|t|0|f|f
> ratio|f|0|f|t
> u_lower_lower1_expr_n_n1_idx|f|0 0 0 4 4|f|t
> u_n_coalesce_idx|f|0 0|f|f
> u_pkey|t|1|t|t
> SELECT 5
SELECT 'u_n_id_idx'::regclass;
> u_n_id_idx
> SELECT 1
SELECT pg_get_indexdef('live'::regclass), pg_get_indexdef('live'::regclass, 0, true), pg_get_indexdef('live'::regclass, 1, true);
> CREATE UNIQUE INDEX live ON public.u USING btree (lower(email)) WHERE (NOT gone)|CREATE UNIQUE INDEX live ON u USING btree (lower(email)) WHERE NOT gone|lower(email)
> SELECT 1
SELECT pg_get_indexdef('ratio'::regclass), pg_get_indexdef('ratio'::regclass, 0, true), pg_get_indexdef('ratio'::regclass, 1, false);
> CREATE INDEX ratio ON public.u USING btree (((10 / n)))|CREATE INDEX ratio ON u USING btree ((10 / n))|((10 / n))
> SELECT 1
SELECT pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index WHERE indexrelid = 'live'::regclass;
> lower(email)|(NOT gone)
> SELECT 1

-- An index follows its table.
ALTER TABLE u RENAME email TO mail;
> ALTER TABLE
ALTER TABLE u RENAME gone TO email;
> ALTER TABLE
ALTER TABLE u RENAME TO people;
> ALTER TABLE
ALTER TABLE people ADD note text DEFAULT 'new';
> ALTER TABLE
SELECT pg_get_indexdef('live'::regclass);
> CREATE UNIQUE INDEX live ON public.people USING btree (lower(mail)) WHERE (NOT email)
> SELECT 1
SELECT id, note FROM people WHERE lower(mail) = 'cy' AND NOT email;
> 9|new
> SELECT 1
ALTER TABLE people ALTER n TYPE bigint;
> ALTER TABLE
INSERT INTO people VALUES (31, 'big', false, 5000000000);
> INSERT 0 1
SELECT id FROM people WHERE 10 / n = 0 ORDER BY id;
> 12
> 31
> SELECT 2
ALTER TABLE people ALTER n TYPE text;
> ERROR 42883
ALTER TABLE people ALTER n TYPE bigint USING n - 1;
> ERROR 22012
ALTER TABLE people ALTER mail TYPE varchar(1) USING 'x';
> ERROR 23505
ALTER TABLE people ALTER n TYPE numeric;
> ALTER TABLE
SELECT id FROM people WHERE 10 / n = 5;
> 2
> SELECT 1
ALTER TABLE people DROP CONSTRAINT u_pkey;
> ALTER TABLE
INSERT INTO people VALUES (32, 'BIG');
> ERROR 23505
ALTER TABLE people DROP email;
> ALTER TABLE
SELECT indexname FROM pg_indexes WHERE tablename = 'people' AND indexname IN ('live', 'ratio');
> ratio
> SELECT 1
INSERT INTO people VALUES (32, 'BIG');
> INSERT 0 1
\restart
SELECT id FROM people WHERE 10 / n = 5;
> 2
> SELECT 1

-- A new column, its index and its rows in one transaction.
BEGIN;
> BEGIN
ALTER TABLE people ADD code int;
> ALTER TABLE
UPDATE people SET code = id;
> UPDATE 13
CREATE UNIQUE INDEX codes ON people ((100 / coalesce(code, 0)), (code % 7), (code / 7)) WHERE id < 100;
> CREATE INDEX
SAVEPOINT s;
> SAVEPOINT
INSERT INTO people (id, code) VALUES (40, 1);
> ERROR 23505
ROLLBACK TO s;
> ROLLBACK
INSERT INTO people (id, code) VALUES (400, 1);
> INSERT 0 1
COMMIT;
> COMMIT
SELECT id FROM people WHERE 100 / coalesce(code, 0) = 100 AND id < 50;
> 1
> SELECT 1

CREATE TABLE single (n int);
> CREATE TABLE
CREATE UNIQUE INDEX ON single ((true));
> CREATE INDEX
INSERT INTO single VALUES (1);
> INSERT 0 1
INSERT INTO single VALUES (2);
> ERROR 23505
INSERT INTO single VALUES (2) ON CONFLICT ((true)) DO UPDATE SET n = excluded.n RETURNING n;
> 2
> INSERT 0 1

CREATE TABLE k (a int, b int, UNIQUE NULLS NOT DISTINCT (a, b));
> CREATE TABLE
INSERT INTO k VALUES (1, NULL), (NULL, NULL), (NULL, 1);
> INSERT 0 3
INSERT INTO k VALUES (1, NULL);
> ERROR 23505
INSERT INTO k VALUES (2, NULL), (2, NULL);
> ERROR 23505
INSERT INTO k VALUES (NULL, NULL) ON CONFLICT (b, a) DO UPDATE SET b = 9 RETURNING *;
> NULL|9
> INSERT 0 1
CREATE UNIQUE INDEX ON k (a) NULLS NOT DISTINCT;
> ERROR 23505
CREATE UNIQUE INDEX ON k (a);
> CREATE INDEX
ALTER TABLE k ADD UNIQUE NULLS NOT DISTINCT (b);
> ALTER TABLE
BEGIN;
> BEGIN
UPDATE k SET b = 1 WHERE b = 9;
> ERROR 23505
ROLLBACK;
> ROLLBACK
SELECT pg_get_constraintdef(oid), pg_get_indexdef(conindid) FROM pg_constraint WHERE conrelid = 'k'::regclass ORDER BY 1;
> UNIQUE NULLS NOT DISTINCT (a, b)|CREATE UNIQUE INDEX k_a_b_key ON public.k USING btree (a, b) NULLS NOT DISTINCT
> UNIQUE NULLS NOT DISTINCT (b)|CREATE UNIQUE INDEX k_b_key ON public.k USING btree (b) NULLS NOT DISTINCT
> SELECT 2
SELECT DISTINCT nulls_distinct FROM information_schema.table_constraints WHERE table_name = 'k';
> NO
> SELECT 1

CREATE TABLE docs (id int, doc jsonb, at timestamptz, name varchar(10));
> CREATE TABLE
CREATE UNIQUE INDEX ON docs (((doc ->> 'k')::int));
> CREATE INDEX
CREATE INDEX ON docs USING brin (at) WITH (pages_per_range = 4) WHERE at > '2024-01-01 00:00+00';
> CREATE INDEX
CREATE INDEX ON docs USING hash (upper(name));
> CREATE INDEX
CREATE INDEX ON docs ((at AT TIME ZONE 'UTC'), date_trunc('day', at AT TIME ZONE 'UTC'), (extract(year FROM at AT TIME ZONE 'UTC')), (name || id::text));
> CREATE INDEX
CREATE INDEX ON docs (id int4_ops, name COLLATE "C") WITH (deduplicate_items = off, fillfactor = 70);
> CREATE INDEX
INSERT INTO docs VALUES (1, '{"k": 1}', '2025-01-01 00:00+00', 'a'), (2, '{}', '2023-01-01 00:00+00', 'b');
> INSERT 0 2
INSERT INTO docs VALUES (3, '{"k": "x"}');
> ERROR 22P02
INSERT INTO docs VALUES (3, '{"k": "01"}');
> ERROR 23505
SELECT id FROM docs WHERE (doc ->> 'k')::int = 1;
> 1
> SELECT 1
SELECT id FROM docs WHERE at > '2022-01-01 00:00+00' ORDER BY id;
> 1
> 2
> SELECT 2
SELECT id FROM docs WHERE at > '2024-06-01 00:00+00';
> 1
> SELECT 1
SELECT id FROM docs WHERE upper(name) = 'B';
> 2
> SELECT 1

-- An index follows the types that it uses.
CREATE TYPE state AS ENUM ('open', 'shut');
> CREATE TYPE
CREATE TYPE pair AS (x int, y int);
> CREATE TYPE
CREATE TABLE tickets (id int, state state, n int, p pair);
> CREATE TABLE
CREATE UNIQUE INDEX one_open ON tickets (n) WHERE state = 'open'::state;
> CREATE INDEX
CREATE UNIQUE INDEX ON tickets (((p).y));
> CREATE INDEX
INSERT INTO tickets VALUES (1, 'open', 50, (1, 1)), (2, 'shut', 50, (1, 2));
> INSERT 0 2
ALTER TYPE state ADD VALUE 'new' BEFORE 'open';
> ALTER TYPE
ALTER TYPE state RENAME TO status;
> ALTER TYPE
INSERT INTO tickets VALUES (3, 'new', 500);
> INSERT 0 1
ALTER TABLE tickets ALTER n TYPE bigint;
> ALTER TABLE
INSERT INTO tickets VALUES (4, 'open', 50);
> ERROR 23505
INSERT INTO tickets VALUES (4, 'shut', 1, (0, 2));
> ERROR 23505
MERGE INTO tickets USING (VALUES (2)) v (id) ON tickets.id = v.id WHEN MATCHED THEN UPDATE SET state = 'open';
> ERROR 23505
SELECT id FROM tickets WHERE n = 50 AND state = 'open' FOR KEY SHARE;
> 1
> SELECT 1
SELECT id FROM tickets WHERE (p).y = 2;
> 2
> SELECT 1
SELECT pg_get_indexdef('one_open'::regclass, 0, true);
> CREATE UNIQUE INDEX one_open ON tickets USING btree (n) WHERE state = 'open'::status
> SELECT 1
DROP TYPE status CASCADE;
> DROP TYPE
SELECT count(*) FROM pg_indexes WHERE tablename = 'tickets';
> 1
> SELECT 1
