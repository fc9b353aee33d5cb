CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy', '', 'so "so"');
> CREATE TYPE
CREATE TYPE other AS ENUM ('ok');
> CREATE TYPE
CREATE TYPE empty_enum AS ENUM ();
> CREATE TYPE
CREATE TYPE bad AS ENUM ('a', 'a');
> ERROR 23505
CREATE TYPE bad AS ENUM ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa');
> ERROR 42602
CREATE TABLE mood (a int);
> ERROR 42710
SELECT 'ok'::mood, mood 'sad', mood('happy'), ''::mood, '{ok,"",NULL,"so \"so\""}'::mood[], 'ok'::text::mood, 'ok'::mood::varchar(1);
> ok|sad|happy||{ok,"",NULL,"so \"so\""}|ok|o
> SELECT 1
SELECT 'OK'::mood;
> ERROR 22P02
SELECT 'ok'::mood = 'ok'::other;
> ERROR 42883
SELECT 'ok'::mood::other;
> ERROR 42846
SELECT 'ok'::mood = 'ok'::text;
> ERROR 42883
SELECT 1::mood;
> ERROR 42846
SELECT length('ok'::mood);
> ERROR 42883
SELECT enum_first(NULL::mood), enum_last('ok'::mood), enum_range(NULL::mood), enum_range('ok'::mood, NULL), enum_range(NULL, 'ok'::mood), enum_range('happy'::mood, 'sad');
> sad|so "so"|{sad,ok,happy,"","so \"so\""}|{ok,happy,"","so \"so\""}|{sad,ok}|{}
> SELECT 1
SELECT enum_range(NULL::empty_enum);
> {}
> SELECT 1
SELECT enum_first(NULL::empty_enum);
> ERROR 55000
CREATE TABLE t (m mood PRIMARY KEY, n int, ms mood[], d mood DEFAULT 'ok' CHECK (d <> 'sad'));
> CREATE TABLE
INSERT INTO t VALUES ('happy', 1, '{ok,sad}'), ('sad', 2, '{sad}'), ('ok', 1, NULL);
> INSERT 0 3
INSERT INTO t VALUES ('ok');
> ERROR 23505
INSERT INTO t VALUES (''::text);
> ERROR 42804
SELECT * FROM t ORDER BY m DESC;
> happy|1|{ok,sad}|ok
> ok|1|NULL|ok
> sad|2|{sad}|ok
> SELECT 3
SELECT m FROM t WHERE m > 'sad' AND m <= 'happy' ORDER BY m;
> ok
> happy
> SELECT 2
SELECT m, m IN ('ok', 'sad'), m BETWEEN 'ok' AND '', m = ANY (ms), 'ok' = ALL (ms), m || '!', greatest(m, 'ok'), nullif(m, 'ok'), CASE m WHEN 'ok' THEN 1 END FROM t ORDER BY ms, m;
> sad|t|f|t|f|sad!|ok|sad|NULL
> happy|f|t|f|f|happy!|happy|happy|NULL
> ok|t|t|NULL|NULL|ok!|ok|NULL|1
> SELECT 3
SELECT n, min(m), max(m), array_agg(m ORDER BY m), string_agg(m::text, ',' ORDER BY m), count(DISTINCT d), mode() WITHIN GROUP (ORDER BY m) FROM t GROUP BY n ORDER BY n;
> 1|ok|happy|{ok,happy}|ok,happy|1|ok
> 2|sad|sad|{sad}|sad|1|sad
> SELECT 2
SELECT m, rank() OVER (ORDER BY m), max(m) OVER (PARTITION BY n) FROM t ORDER BY 2;
> sad|1|sad
> ok|2|happy
> happy|3|happy
> SELECT 3
SELECT to_json(t), to_jsonb(m), jsonb_build_object(m, ms), ROW(m, ms), format('%s %L %I', m, m, m), quote_literal(m), array_to_string(ms, '-'), array_position(ms, 'sad') FROM t ORDER BY m;
> {"m":"sad","n":2,"ms":["sad"],"d":"ok"}|"sad"|{"sad": ["sad"]}|(sad,{sad})|sad 'sad' sad|'sad'|sad|1
> {"m":"ok","n":1,"ms":null,"d":"ok"}|"ok"|{"ok": null}|(ok,)|ok 'ok' ok|'ok'|NULL|NULL
> {"m":"happy","n":1,"ms":["ok","sad"],"d":"ok"}|"happy"|{"happy": ["ok", "sad"]}|(happy,"{ok,sad}")|happy 'happy' happy|'happy'|ok-sad|2
> SELECT 3
SELECT json_object_agg(m, d ORDER BY m), jsonb_object_agg(m, d) FROM t;
> { "sad" : "ok", "ok" : "ok", "happy" : "ok" }|{"ok": "ok", "sad": "ok", "happy": "ok"}
> SELECT 1
SELECT ms::text[], ms::text[]::mood[], unnest(ms) FROM t WHERE m = 'happy';
> {ok,sad}|{ok,sad}|ok
> {ok,sad}|{ok,sad}|sad
> SELECT 2
CREATE INDEX ON t (d, n);
> CREATE INDEX
CREATE UNIQUE INDEX ON t (n) WHERE m = 'ok';
> CREATE INDEX
CREATE TYPE tagged AS (m mood, n int);
> CREATE TYPE
CREATE DOMAIN cheerful AS mood DEFAULT 'ok' CHECK (VALUE >= 'ok');
> CREATE DOMAIN
CREATE TABLE u (x tagged, c cheerful);
> CREATE TABLE
INSERT INTO u (x) VALUES ('(ok,1)'), (ROW('sad', 2));
> INSERT 0 2
CREATE VIEW fine AS SELECT m, 'ok' AS word FROM t WHERE m = 'ok' OR m = ANY ('{ok,happy}');
> CREATE VIEW
PREPARE find AS SELECT n FROM t WHERE m = $1;
> PREPARE
ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'awful' BEFORE 'sad';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'blank' AFTER '';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'last';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'last';
> ERROR 42710
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'last';
> ALTER TYPE
ALTER TYPE mood ADD VALUE 'x' AFTER 'missing';
> ERROR 22023
ALTER TYPE tagged ADD VALUE 'x';
> ERROR 42809
INSERT INTO t VALUES ('meh', 3), ('awful', 4), ('last', 5);
> INSERT 0 3
INSERT INTO u VALUES ('(meh,3)', 'last');
> INSERT 0 1
EXECUTE find('meh');
> 3
> SELECT 1
SELECT m FROM t ORDER BY m;
> awful
> sad
> meh
> ok
> happy
> last
> SELECT 6
BEGIN;
> BEGIN
ALTER TYPE mood ADD VALUE 'gone';
> ALTER TYPE
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
> ALTER TYPE
ROLLBACK;
> ROLLBACK
SELECT enum_range(NULL::mood);
> {awful,sad,meh,ok,happy,"",blank,"so \"so\"",last}
> SELECT 1
ALTER TYPE mood RENAME VALUE 'ok' TO 'good';
> ALTER TYPE
ALTER TYPE mood RENAME VALUE 'ok' TO 'better';
> ERROR 22023
ALTER TYPE mood RENAME VALUE 'sad' TO 'good';
> ERROR 42710
ALTER TYPE mood RENAME VALUE 'sad' TO 'ok';
> ALTER TYPE
INSERT INTO t VALUES ('blank');
> INSERT 0 1
INSERT INTO t VALUES ('', 0, NULL, 'ok');
> ERROR 23514
INSERT INTO u DEFAULT VALUES;
> INSERT 0 1
INSERT INTO u (c) VALUES ('ok');
> ERROR 23514
SELECT * FROM t ORDER BY m;
> awful|4|NULL|good
> ok|2|{ok}|good
> meh|3|NULL|good
> good|1|NULL|good
> happy|1|{good,ok}|good
> blank|NULL|NULL|good
> last|5|NULL|good
> SELECT 7
SELECT m FROM t WHERE d = 'good' AND n = 1 ORDER BY m;
> good
> happy
> SELECT 2
SELECT n FROM t WHERE m = 'good' AND n = 1;
> 1
> SELECT 1
SELECT indexdef ~ '''good''' FROM pg_indexes WHERE indexdef ~ 'WHERE';
> t
> SELECT 1
SELECT * FROM u ORDER BY x;
> (ok,2)|good
> (meh,3)|last
> (good,1)|good
> NULL|good
> SELECT 4
SELECT * FROM fine ORDER BY m;
> good|ok
> happy|ok
> SELECT 2
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY enumsortorder;
> awful|0
> ok|1
> meh|1.5
> good|2
> happy|3
> |4
> blank|4.5
> so "so"|5
> last|6
> SELECT 9
SELECT typtype, typcategory, typlen, typinput, typarray::regtype FROM pg_type WHERE typname = 'mood';
> e|E|4|enum_in|mood[]
> SELECT 1
ALTER TABLE t ALTER n TYPE other USING 'ok';
> ALTER TABLE
ALTER TABLE t ALTER n TYPE mood;
> ERROR 42804
ALTER TABLE t ALTER n TYPE mood USING n::text::mood;
> ALTER TABLE
ALTER TABLE t ALTER n TYPE text;
> ALTER TABLE
SELECT DISTINCT n FROM t;
> ok
> SELECT 1
DROP TYPE mood;
> ERROR 2BP01
DROP DOMAIN mood;
> ERROR 42809
DROP TYPE other, empty_enum;
> DROP TYPE
CREATE TEMP TABLE brief (m mood);
> CREATE TABLE
INSERT INTO brief VALUES ('good');
> INSERT 0 1
@2 ALTER TYPE mood ADD VALUE 'newest';
> ALTER TYPE
INSERT INTO brief VALUES ('newest');
> INSERT 0 1
ALTER TYPE mood RENAME VALUE 'good' TO 'best';
> ALTER TYPE
SELECT * FROM brief ORDER BY m;
> best
> newest
> SELECT 2
