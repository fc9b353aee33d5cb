CREATE TABLE s (id int, a STRUCT<x int, "Y" varchar(2), inner STRUCT<n numeric(4,1), tags text[]>>, l STRUCT<k text, v STRUCT<z bigint>[]>[], d struct<q int> DEFAULT ROW(7)::struct<q int>);
> CREATE TABLE
INSERT INTO s VALUES (1, ROW(1, 'a', ROW(1.25, ARRAY['t'])), ARRAY[ROW('k', ARRAY[ROW(1)])]), (2, '(2,b,"(3,{})")', NULL);
> INSERT 0 2
SELECT id, a, (a).inner.n, l[1].v[1].z, to_json(l), d FROM s ORDER BY a DESC;
> 2|(2,b,"(3.0,{})")|3.0|NULL|NULL|(7)
> 1|(1,a,"(1.3,{t})")|1.3|1|[{"k":"k","v":[{"z":1}]}]|(7)
> SELECT 2
SELECT a::STRUCT<p text, q text, r STRUCT<n int, tags varchar[]>>, CAST(ROW(1) AS STRUCT<one bool>), (NULL::struct<a int>).a FROM s ORDER BY id;
> (1,a,"(1,{t})")|(t)|NULL
> (2,b,"(3,{})")|(t)|NULL
> SELECT 2
SELECT a::STRUCT<p text> FROM s;
> ERROR 42846: cannot cast type struct<x integer, "Y" character varying(2), "inner" struct<n numeric(4,1), tags text[]>> to struct<p text>
SELECT struct < 2 AND struct > 0, struct<id FROM (SELECT 1 AS struct, id FROM s) q ORDER BY id;
> t|f
> t|t
> SELECT 2
SELECT NULL::STRUCT<a int, a int>;
> ERROR 42701: column "a" specified more than once
SELECT NULL::STRUCT<a>;
> ERROR 42601: syntax error at or near ">"
SELECT NULL::STRUCT<a int;
> ERROR 42601: syntax error at or near ";"
SELECT NULL::STRUCT<a missing>;
> ERROR 42704: type "missing" does not exist
SELECT id, d = ROW('7'), '(8)' > d, coalesce(NULL, ROW(1.2), d), CASE WHEN id = 1 THEN d ELSE ROW(id) END FROM s ORDER BY id;
> 1|t|t|(1)|(7)
> 2|t|t|(1)|(2)
> SELECT 2
SELECT ROW(8) UNION SELECT d FROM s ORDER BY 1;
> (7)
> (8)
> SELECT 2
CREATE TABLE own (x own);
> ERROR 42P16: composite type own cannot be made a member of itself
SHOW CREATE TABLE s;
> public.s|CREATE TABLE s (
>     id integer,
>     a struct<x integer, "Y" character varying(2), "inner" struct<n numeric(4,1), tags text[]>>,
>     l struct<k text, v struct<z bigint>[]>[],
>     d struct<q integer> DEFAULT ROW(7)::struct<q int>
> )
> SHOW
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 's'::regclass AND attnum > 0 ORDER BY attnum;
> integer
> struct<x integer, "Y" character varying(2), "inner" struct<n numeric(4,1), tags text[]>>
> struct<k text, v struct<z bigint>[]>[]
> struct<q integer>
> SELECT 4
ALTER TABLE s ALTER d TYPE STRUCT<r bigint>;
> ALTER TABLE
SELECT (d).r FROM s;
> 7
> 7
> SELECT 2
DROP TABLE s;
> DROP TABLE
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
> CREATE TYPE
CREATE DOMAIN score AS int DEFAULT 5 CHECK (VALUE >= 0);
> CREATE DOMAIN
CREATE TYPE entry AS (m mood, s score);
> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, m mood DEFAULT 'ok', e entry, word text, n int, CHECK (m <> 'sad' OR n > 0));
> CREATE TABLE
INSERT INTO t VALUES (1, 'happy', '(ok,1)', 'ok', 1), (2, 'ok', '(sad,2)', 'sad', 2), (3, 'sad', NULL, NULL, 3);
> INSERT 0 3
CREATE MATERIALIZED VIEW counts AS SELECT m, count(*) AS n, max((e).m) AS best FROM t GROUP BY m;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW top AS SELECT m, m::text AS label FROM counts WHERE m >= 'ok' ORDER BY m LIMIT 2;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW labels AS SELECT id, enum_range(m, NULL) AS above, enum_last(NULL::mood) FROM t WHERE id = 1;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW parsed AS SELECT id, word::mood, n::score FROM t;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW joined AS SELECT a.id, b.id AS other, ROW(a.m)::STRUCT<m mood> AS s FROM t a JOIN t b ON a.m = (b.e).m;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW named AS SELECT pg_typeof(m)::text FROM t;
> ERROR 0A000: pg_typeof of a user-defined type in a materialized view or sink is not supported
CREATE INDEX ON counts (best);
> CREATE INDEX
INSERT INTO t VALUES (4, 'ok', NULL, 'meh', 4);
> INSERT 0 1
SELECT * FROM parsed;
> ERROR 22P02: invalid input value for enum mood: "meh" An expression of the materialized view "parsed" fails for a row of its input; weir.view_errors counts such rows.
ALTER TYPE mood ADD VALUE 'meh' AFTER 'ok';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'elated';
> ALTER TYPE
UPDATE t SET m = 'meh', e = '(elated,0)' WHERE id = 4;
> UPDATE 1
SELECT * FROM counts ORDER BY m;
> sad|1|NULL
> ok|1|sad
> meh|1|elated
> happy|1|ok
> SELECT 4
SELECT * FROM top ORDER BY m;
> ok|ok
> meh|meh
> SELECT 2
SELECT * FROM labels;
> 1|{happy,elated}|elated
> SELECT 1
SELECT * FROM parsed ORDER BY id;
> 1|ok|1
> 2|sad|2
> 3|NULL|3
> 4|meh|4
> SELECT 4
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
> WARNING 22P02: invalid input value for enum mood: "ok" An expression of the materialized view "parsed" fails for a row of its input; weir.view_errors counts such rows.
> ALTER TYPE
ALTER TYPE mood RENAME TO feeling;
> WARNING 22P02: invalid input value for enum feeling: "ok" An expression of the materialized view "parsed" fails for a row of its input; weir.view_errors counts such rows.
> ALTER TYPE
\restart
UPDATE t SET word = 'fine' WHERE word = 'ok';
> UPDATE 1
SELECT count(*) FROM weir.view_errors;
> 0
> SELECT 1
INSERT INTO t (id, e) VALUES (5, '(meh,1)');
> INSERT 0 1
SELECT * FROM counts ORDER BY m;
> sad|1|NULL
> fine|2|meh
> meh|1|elated
> happy|1|fine
> SELECT 4
SELECT m FROM counts WHERE best = 'fine';
> happy
> SELECT 1
SELECT * FROM top ORDER BY m;
> fine|fine
> meh|meh
> SELECT 2
SELECT * FROM parsed ORDER BY id;
> 1|fine|1
> 2|sad|2
> 3|NULL|3
> 4|meh|4
> 5|NULL|NULL
> SELECT 5
SELECT * FROM joined ORDER BY id;
> 2|1|(fine)
> 3|2|(sad)
> 4|5|(meh)
> 5|1|(fine)
> SELECT 4
DELETE FROM t WHERE id IN (2, 5);
> DELETE 2
SELECT * FROM top ORDER BY m;
> meh|meh
> happy|happy
> SELECT 2
ALTER DOMAIN score ADD CONSTRAINT tiny CHECK (VALUE < 1);
> ERROR 23514: column "e" of table "t" contains values that violate the new constraint
ALTER DOMAIN score ADD CONSTRAINT low CHECK (VALUE < 4);
> WARNING 23514: value for domain score violates check constraint "low" An expression of the materialized view "parsed" fails for a row of its input; weir.view_errors counts such rows.
> ALTER DOMAIN
SELECT * FROM parsed ORDER BY id;
> ERROR 23514: value for domain score violates check constraint "low" An expression of the materialized view "parsed" fails for a row of its input; weir.view_errors counts such rows.
UPDATE t SET n = 1 WHERE id = 4;
> UPDATE 1
SELECT * FROM parsed ORDER BY id;
> 1|fine|1
> 3|NULL|3
> 4|meh|1
> SELECT 3
COMMENT ON DOMAIN score IS 'points';
> COMMENT
SHOW CREATE ALL;
> public.feeling|CREATE TYPE feeling AS ENUM (
>     'sad',
>     'fine',
>     'meh',
>     'happy',
>     'elated'
> )
> public.score|CREATE DOMAIN score AS integer
>     DEFAULT 5
>     CONSTRAINT low CHECK (VALUE < 4)
>     CONSTRAINT score_check CHECK (VALUE >= 0)
> public.entry|CREATE TYPE entry AS (
>     m feeling,
>     s score
> )
> public.t|CREATE TABLE t (
>     id integer,
>     m feeling DEFAULT 'fine'::feeling,
>     e entry,
>     word text,
>     n integer,
>     PRIMARY KEY (id),
>     CHECK (m <> 'sad' OR n > 0)
> )
> public.counts|CREATE MATERIALIZED VIEW counts AS
> SELECT m, count(*) AS n, max((e).m) AS best FROM t GROUP BY m
> public.counts_best_idx|CREATE INDEX counts_best_idx ON counts (best)
> public.joined|CREATE MATERIALIZED VIEW joined AS
> SELECT a.id, b.id AS other, ROW(a.m)::struct<m feeling> AS s FROM t a JOIN t b ON a.m = (b.e).m
> public.labels|CREATE MATERIALIZED VIEW labels AS
> SELECT id, enum_range(m, NULL) AS above, enum_last(NULL::feeling) FROM t WHERE id = 1
> public.parsed|CREATE MATERIALIZED VIEW parsed AS
> SELECT id, word::feeling, n::score FROM t
> public.top|CREATE MATERIALIZED VIEW top AS
> SELECT m, m::text AS label FROM counts WHERE m >= 'fine' ORDER BY m LIMIT 2
> public.score|COMMENT ON DOMAIN score IS 'points'
> SHOW
SHOW CREATE TYPE score;
> public.score|CREATE DOMAIN score AS integer
>     DEFAULT 5
>     CONSTRAINT low CHECK (VALUE < 4)
>     CONSTRAINT score_check CHECK (VALUE >= 0)
> SHOW
SHOW CREATE DOMAIN feeling;
> ERROR 42809: "feeling" is not a domain
ALTER TYPE entry ADD ATTRIBUTE more int;
> ERROR 0A000: changing the attributes of a type that is in use is not supported materialized view counts uses type entry.
DROP TYPE feeling;
> ERROR 2BP01: cannot drop type feeling because other objects depend on it column m of type entry depends on type feeling column m of table t depends on type feeling column e of table t depends on type feeling constraint t_check of table t depends on type feeling materialized view counts depends on type feeling materialized view top depends on type feeling materialized view labels depends on type feeling materialized view parsed depends on type feeling materialized view joined depends on type feeling
DROP TYPE feeling CASCADE;
> ERROR 0A000: dropping a type together with a part of type entry, which is in use, is not supported table t uses it.
CREATE TYPE r AS RANGE (subtype = int);
> ERROR 0A000: a range type is not supported
CREATE TYPE shell;
> ERROR 0A000: a base or shell type is not supported
GRANT USAGE ON TYPE entry TO PUBLIC;
> ERROR 0A000: a privilege on a type is not supported
CREATE DOMAIN list AS int[];
> CREATE DOMAIN
SELECT NULL::list[];
> ERROR 0A000: an array of a domain over an array is not supported
BEGIN;
> BEGIN
ALTER TYPE feeling ADD VALUE 'new';
> ALTER TYPE
INSERT INTO t (id, m) VALUES (6, 'new');
> INSERT 0 1
@2 CREATE TABLE late (m feeling);
> CREATE TABLE
COMMIT;
> ERROR 40001: type "feeling" was altered while "late" was being built
BEGIN;
> BEGIN
ALTER TYPE feeling ADD VALUE 'new' BEFORE 'sad';
> ALTER TYPE
INSERT INTO t (id, m) VALUES (6, 'new');
> INSERT 0 1
CREATE MATERIALIZED VIEW least AS SELECT min(m) FROM t;
> CREATE MATERIALIZED VIEW
COMMIT;
> COMMIT
SELECT * FROM least;
> new
> SELECT 1
SELECT m, n FROM counts ORDER BY m;
> new|1
> sad|1
> meh|1
> happy|1
> SELECT 4
CREATE ROLE ann;
> CREATE ROLE
SET ROLE ann;
> SET
ALTER TYPE feeling ADD VALUE 'x';
> ERROR 42501: must be owner of type feeling
SELECT 'new'::feeling;
> new
> SELECT 1
RESET ROLE;
> RESET
ALTER TYPE feeling OWNER TO ann;
> ALTER TYPE
DROP ROLE ann;
> ERROR 2BP01: role "ann" cannot be dropped because some objects depend on it owner of type feeling
DROP TYPE entry, feeling CASCADE;
> NOTICE 00000: drop cascades to 9 other objects drop cascades to column e of table t drop cascades to column m of table t drop cascades to column m of table late drop cascades to materialized view counts drop cascades to materialized view joined drop cascades to materialized view top drop cascades to materialized view labels drop cascades to materialized view parsed drop cascades to materialized view least
> DROP TYPE
SELECT * FROM t ORDER BY id;
> 1|fine|1
> 3|NULL|3
> 4|meh|1
> 6|NULL|NULL
> SELECT 4
CREATE DOMAIN early AS int NOT NULL CHECK (VALUE < 4);
> CREATE DOMAIN
CREATE DOMAIN counted AS int DEFAULT 3;
> CREATE DOMAIN
CREATE TABLE events (id early, absent counted) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE
FLUSH;
> FLUSH
SELECT * FROM events ORDER BY id;
> 1|3
> 2|3
> SELECT 2
SELECT error FROM weir.dead_letters ORDER BY 1;
> column "id": invalid input syntax for type integer: "three" (file "events.jsonl", byte 74)
> column "id": value for domain early violates check constraint "early_check" (file "events.jsonl", byte 90)
> SELECT 2
CREATE TYPE level AS ENUM ('low', 'high');
> CREATE TYPE
CREATE DOMAIN instant AS timestamptz CHECK (VALUE > '2000-01-01');
> CREATE DOMAIN
CREATE DOMAIN amount AS numeric(6,2) CHECK (VALUE >= 0);
> CREATE DOMAIN
CREATE TABLE limits (l level PRIMARY KEY, most amount);
> CREATE TABLE
CREATE TABLE readings (id counted PRIMARY KEY, l level, at instant, n amount);
> CREATE TABLE
CREATE TABLE stream (l level, at instant, WATERMARK FOR at AS at) APPEND ONLY;
> CREATE TABLE
CREATE MATERIALIZED VIEW excess AS SELECT id, l, n - most AS above FROM readings JOIN limits USING (l) WHERE n > most;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW recent AS SELECT id FROM readings WHERE at > now() - interval '1 day';
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW hourly AS SELECT window_start, max(l) FROM TUMBLE(stream, at, interval '1 hour') GROUP BY 1 EMIT ON WINDOW CLOSE;
> CREATE MATERIALIZED VIEW
INSERT INTO readings VALUES (1, 'low', '2001-01-01', 5), (2, 'high', '3001-01-01', 5);
> INSERT 0 2
INSERT INTO stream VALUES ('low', '2020-01-01 00:10');
> INSERT 0 1
BEGIN;
> BEGIN
INSERT INTO readings VALUES (3, 'low', NULL, 100);
> INSERT 0 1
@2 ALTER DOMAIN amount ADD CHECK (VALUE < 50);
> ALTER DOMAIN
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update The table "readings" was altered or dropped.
ALTER TYPE level ADD VALUE 'middle' BEFORE 'high';
> ALTER TYPE
INSERT INTO readings VALUES (4, 'middle', NULL, 7);
> INSERT 0 1
INSERT INTO limits VALUES ('low', 1), ('middle', 2), ('high', 9);
> INSERT 0 3
INSERT INTO stream VALUES ('middle', '2020-01-01 00:20'), ('low', '2020-01-01 02:00');
> INSERT 0 2
SELECT * FROM excess ORDER BY l;
> 1|low|4.00
> 4|middle|5.00
> SELECT 2
SELECT * FROM recent;
> 2
> SELECT 1
SELECT * FROM hourly;
> 2020-01-01 00:00:00+00|middle
> SELECT 1
ALTER TYPE level RENAME VALUE 'low' TO 'least';
> ERROR 0A000: renaming a label in the rows of a table that has a watermark, or has freed rows which its dependants still count, is not supported
DROP TABLE stream CASCADE;
> NOTICE 00000: drop cascades to materialized view hourly
> DROP TABLE
ALTER TYPE level RENAME VALUE 'low' TO 'least';
> ALTER TYPE
UPDATE limits SET most = 3;
> UPDATE 3
SELECT * FROM excess ORDER BY l;
> 1|least|2.00
> 4|middle|4.00
> 2|high|2.00
> SELECT 3
DROP TYPE level CASCADE;
> ERROR 0A000: dropping a type together with a column in the primary key of table limits is not supported
CREATE TYPE tone AS ENUM ('dark');
> CREATE TYPE
CREATE TABLE words (word text, other text CHECK (pg_input_is_valid(other, 'tone')));
> CREATE TABLE
INSERT INTO words VALUES ('light');
> INSERT 0 1
CREATE MATERIALIZED VIEW known AS SELECT pg_input_is_valid(word, 'tone') AS one, pg_input_is_valid(word, 'tone[]') AS list FROM words;
> CREATE MATERIALIZED VIEW
ALTER TYPE tone ADD VALUE 'light';
> ALTER TYPE
ALTER TYPE tone RENAME TO shade;
> ALTER TYPE
SELECT * FROM known;
> t|f
> SELECT 1
SHOW CREATE MATERIALIZED VIEW known;
> public.known|CREATE MATERIALIZED VIEW known AS
> SELECT pg_input_is_valid(word, 'shade') AS one, pg_input_is_valid(word, 'shade[]') AS list FROM words
> CREATE MATERIALIZED VIEW
SHOW CREATE TABLE words;
> public.words|CREATE TABLE words (
>     word text,
>     other text,
>     CHECK (pg_input_is_valid(other, 'public.shade'))
> )
> SHOW
-- A materialized view has no catalog to find the name of a user's type in, and never prints its OID instead.
CREATE TYPE hue AS ENUM ('dark');
> CREATE TYPE
CREATE TYPE described AS (kind regtype, note text);
> CREATE TYPE
CREATE TABLE kinds (kind regtype, described described);
> CREATE TABLE
INSERT INTO kinds VALUES ('int', ROW('int', 'a'));
> INSERT 0 1
CREATE MATERIALIZED VIEW kind_names AS SELECT kind::text, (described).note FROM kinds;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW kind_lists AS SELECT jsonb_agg(kind) FROM kinds;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW kinds_described AS SELECT described::text FROM kinds;
> ERROR 0A000: a maintained query cannot put a regclass or its kin in text, JSON or a row, because the name can change
SELECT * FROM kind_names, kind_lists;
> integer|a|["integer"]
> SELECT 1
INSERT INTO kinds VALUES ('hue');
> INSERT 0 1
FLUSH;
> FLUSH
SELECT * FROM kind_names;
> ERROR 0A000: printing the regtype of a user-defined type in a materialized view, a sink or an index is not supported An expression of the materialized view "kind_names" fails for a row of its input; weir.view_errors counts such rows.
SELECT * FROM kind_lists;
> ERROR 0A000: printing the regtype of a user-defined type in a materialized view, a sink or an index is not supported An expression of the materialized view "kind_lists" fails for a row of its input; weir.view_errors counts such rows.
SELECT kind::text FROM kinds ORDER BY 1;
> hue
> integer
> SELECT 2
DELETE FROM kinds WHERE kind = 'hue'::regtype;
> DELETE 1
FLUSH;
> FLUSH
SELECT * FROM kind_names, kind_lists;
> integer|a|["integer"]
> SELECT 1
-- An assignment to a part checks the whole value.
CREATE DOMAIN required AS int NOT NULL;
> CREATE DOMAIN
CREATE TYPE halves AS (a required, b int);
> CREATE TYPE
CREATE TABLE parts (c halves, ns required[]);
> CREATE TABLE
INSERT INTO parts (c.b) VALUES (1);
> ERROR 23502: domain required does not allow null values
INSERT INTO parts (c.a, ns[1]) VALUES (1, 1);
> INSERT 0 1
UPDATE parts SET ns[3] = 3;
> ERROR 23502: domain required does not allow null values
UPDATE parts SET ns[2] = 2 RETURNING *;
> (1,)|{1,2}
> UPDATE 1
