-- Views over paths and SQL/JSON follow inserts, updates, deletes and a restart.
CREATE TABLE orders (id int PRIMARY KEY, least int, doc jsonb);
CREATE TABLE rules (name text, path jsonpath);
INSERT INTO orders VALUES
  (1, 2, '{"who": "ann", "lines": [{"sku": "a", "n": 1, "tags": ["x", "y"]}, {"sku": "b", "n": 3}], "notes": ["late"]}'),
  (2, 0, '{"who": "bob", "lines": []}'),
  (3, NULL, NULL);
INSERT INTO rules VALUES ('many', '$.lines[*] ? (@.n > 2)'), ('doubled', '$ ? ((@.lines[0].n * -2).abs() + 1 == 3)');
CREATE MATERIALIZED VIEW lines AS
  SELECT o.id, t.* FROM orders o, JSON_TABLE(o.doc, '$' PASSING o.least AS least COLUMNS (
    who text,
    NESTED '$.lines[*]' COLUMNS (
      line FOR ORDINALITY, sku text, n int DEFAULT -1 ON ERROR, enough bool EXISTS PATH '$.n ? (@ >= $least)',
      NESTED '$.tags[*]' COLUMNS (place FOR ORDINALITY, tag text PATH '$')),
    NESTED '$.notes[*]' COLUMNS (note text PATH '$'))) t;
CREATE MATERIALIZED VIEW padded AS
  SELECT o.id, t.sku FROM orders o LEFT JOIN JSON_TABLE(o.doc, '$.lines[*]' COLUMNS (sku text, n int)) t ON t.n > 1;
CREATE MATERIALIZED VIEW matched AS SELECT r.name, o.id FROM orders o JOIN rules r ON o.doc @? r.path;
CREATE MATERIALIZED VIEW summary AS
  SELECT JSON_OBJECTAGG(id: JSON_VALUE(doc, '$.who') ABSENT ON NULL WITH UNIQUE KEYS RETURNING jsonb) AS names,
    JSON_ARRAYAGG(JSON_QUERY(doc, '$.lines[*].sku' WITH WRAPPER) ORDER BY id) AS skus FROM orders;
CREATE MATERIALIZED VIEW counts AS SELECT id, jsonb_path_query(doc, '$.lines[*].n') AS n FROM orders;
CREATE MATERIALIZED VIEW records AS SELECT id, r.* FROM orders, jsonb_to_recordset(doc->'lines') AS r (sku text, tags text[]);
SELECT * FROM lines
----
1|ann|1|a|1|f|1|x|NULL
1|ann|1|a|1|f|2|y|NULL
1|ann|2|b|3|t|NULL|NULL|NULL
1|ann|NULL|NULL|NULL|NULL|NULL|NULL|late
2|bob|NULL|NULL|NULL|NULL|NULL|NULL|NULL

SELECT * FROM padded
----
1|b
2|NULL
3|NULL

SELECT * FROM matched
----
doubled|1
many|1

SELECT * FROM summary
----
{"1": "ann", "2": "bob"}|[["a", "b"]]

SELECT * FROM records
----
1|a|{x,y}
1|b|NULL

-- restart
UPDATE orders SET doc = '{"who": "bob", "lines": [{"sku": "c", "n": "some", "tags": ["z"]}, {"sku": "d", "n": 5}]}' WHERE id = 2;
UPDATE orders SET least = 1 WHERE id = 1;
SELECT * FROM lines
----
1|ann|1|a|1|t|1|x|NULL
1|ann|1|a|1|t|2|y|NULL
1|ann|2|b|3|t|NULL|NULL|NULL
1|ann|NULL|NULL|NULL|NULL|NULL|NULL|late
2|bob|1|c|-1|f|1|z|NULL
2|bob|2|d|5|t|NULL|NULL|NULL

SELECT * FROM padded
----
1|b
2|d
3|NULL

SELECT * FROM matched
----
doubled|1
many|1
many|2

SELECT * FROM counts
----
1|1
1|3
2|"some"
2|5

DELETE FROM orders WHERE id = 1;
SELECT * FROM lines
----
2|bob|1|c|-1|f|1|z|NULL
2|bob|2|d|5|t|NULL|NULL|NULL

SELECT * FROM summary
----
{"2": "bob"}|[["c", "d"]]

SELECT * FROM records
----
2|c|{z}
2|d|NULL

SELECT * FROM rules
----
doubled|$?(@."lines"[0]."n" * -2.abs() + 1 == 3)
many|$."lines"[*]?(@."n" > 2)

-- A row that fails makes the view unreadable until it is gone.
CREATE MATERIALIZED VIEW checked AS SELECT id, JSON_VALUE(doc, '$.lines[0].n' RETURNING int ERROR ON ERROR) AS n FROM orders;
SELECT * FROM checked
----
ERROR 22P02

UPDATE orders SET doc = jsonb_set(doc, '{lines,0,n}', '4');
SELECT * FROM checked
----
ERROR 42P01

-- An aggregate sees the rows of a JSON_TABLE in the document's order.
SELECT string_agg(v, '') FROM JSON_TABLE('[["z", "a"], ["m"], ["y", "b"]]', '$[*]' COLUMNS (NESTED '$[*]' COLUMNS (v text PATH '$')))
----
zamyb

-- A volatile default is evaluated only for the rows that need it.
CREATE SEQUENCE fallback;
SELECT sum(JSON_VALUE(d, '$.a' RETURNING bigint DEFAULT nextval('fallback') * 100 ON EMPTY DEFAULT nextval('fallback') * 100 ON ERROR))
FROM (VALUES ('{"a": 1}'), ('{}'), ('{"a": 2}'), ('{"a": "x"}')) v(d)
----
303

SELECT nextval('fallback')
----
3

-- Defaults, checks and generated columns keep their clauses when a column is renamed.
CREATE TABLE events (
  body text CHECK (body IS JSON OBJECT WITH UNIQUE KEYS),
  amount int GENERATED ALWAYS AS (JSON_VALUE(body, '$.amount' RETURNING int DEFAULT 0 ON EMPTY DEFAULT -1 ON ERROR)) STORED,
  extra jsonb DEFAULT JSON_OBJECT('a': NULL, 'b': 1 ABSENT ON NULL RETURNING jsonb));
ALTER TABLE events RENAME body TO payload;
INSERT INTO events (payload) VALUES ('{"amount": 5}'), ('{}'), ('{"amount": []}');
SELECT * FROM events
----
{"amount": 5}|5|{"b": 1}
{"amount": []}|-1|{"b": 1}
{}|0|{"b": 1}

INSERT INTO events (payload) VALUES ('{"a": 1, "a": 2}')
----
ERROR 23514

-- A plain view keeps its meaning when what its JSON_TABLE reads is renamed.
CREATE VIEW amounts AS SELECT t.*, JSON_ARRAY(SELECT amount FROM events ORDER BY 1) AS every FROM events, JSON_TABLE(payload, '$' COLUMNS (amount text)) t;
ALTER TABLE events RENAME payload TO body;
SELECT amount, every::text FROM amounts
----
5|[-1, 0, 5]
NULL|[-1, 0, 5]
NULL|[-1, 0, 5]

-- A time of day has the offset of the session's zone.
SET TIME ZONE 'Asia/Kolkata';
CREATE MATERIALIZED VIEW zoned AS SELECT id, jsonb_path_query_first_tz('"12:00:00"', ('$.time_tz()' || repeat(' ', id))::jsonpath) FROM orders;
SELECT * FROM zoned
----
2|"12:00:00+05:30"
3|"12:00:00+05:30"

-- weir
-- With daylight saving that offset depends on the day, which a view does not have.
SET TIME ZONE 'Europe/London';
CREATE MATERIALIZED VIEW summer AS SELECT id, jsonb_path_query_first_tz('"12:00:00"', ('$.time_tz()' || repeat(' ', id))::jsonpath) FROM orders;
SELECT * FROM summer
----
ERROR 0A000

SET TIME ZONE 'Europe/London';
SELECT jsonb_path_query_first_tz('"12:00:00"', '$.time_tz().type()')
----
"time with time zone"

-- A default that has a timestamptz literal is written anew, with all its clauses.
SET TIME ZONE 'UTC';
CREATE TABLE stamped (
  a text DEFAULT JSON_QUERY('[1]', '$[*] ? ($"At" > $"At")' PASSING '2024-01-01 00:00'::timestamptz AS "At" RETURNING text WITH WRAPPER EMPTY OBJECT ON EMPTY ERROR ON ERROR),
  b json DEFAULT JSON_OBJECT('at': JSON_ARRAY('2024-01-01 00:00'::timestamptz, NULL NULL ON NULL), 'x': NULL ABSENT ON NULL WITH UNIQUE KEYS));
ALTER TABLE stamped RENAME a TO c;
INSERT INTO stamped DEFAULT VALUES RETURNING *
----
{}|{"at" : ["2024-01-01T00:00:00+00:00", null]}

-- Objects fill composite types, and every value is held to its domain.
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN required AS text NOT NULL;
CREATE TYPE part AS (n positive, tags text[]);
CREATE TYPE kit AS (name varchar(3), mood mood, main part, spares part[], extra jsonb);
CREATE TABLE docs (id int PRIMARY KEY, doc jsonb);
INSERT INTO docs VALUES
  (1, '{"name": "abc", "mood": "ok", "main": {"n": 1, "tags": ["x"]}, "spares": [{"n": 2}, null, "(3,{y})"], "extra": "s", "other": 1}'),
  (2, '{"main": {"n": 0}}'), (3, '{"mood": "glad"}'), (4, '{"name": "abcd"}'), (5, '{}'), (6, NULL);
CREATE MATERIALIZED VIEW kits AS
  SELECT id, k.* FROM (SELECT id, CASE WHEN jsonb_populate_record_valid(NULL::kit, doc) THEN doc END AS doc FROM docs) d, jsonb_populate_record(NULL::kit, doc) k;
SELECT * FROM kits
----
1|abc|ok|(1,{x})|{"(2,)",NULL,"(3,{y})"}|"s"
2|NULL|NULL|NULL|NULL|NULL
3|NULL|NULL|NULL|NULL|NULL
4|NULL|NULL|NULL|NULL|NULL
5|NULL|NULL|NULL|NULL|NULL
6|NULL|NULL|NULL|NULL|NULL

-- restart
UPDATE docs SET doc = '{"main": {"n": 7}}' WHERE id = 2;
DELETE FROM docs WHERE id = 1;
SELECT * FROM kits
----
2|NULL|NULL|(7,)|NULL|NULL
3|NULL|NULL|NULL|NULL|NULL
4|NULL|NULL|NULL|NULL|NULL
5|NULL|NULL|NULL|NULL|NULL
6|NULL|NULL|NULL|NULL|NULL

SELECT jsonb_populate_record(NULL::kit, '{"spares": [{"n": -1}]}')
----
ERROR 23514

SELECT * FROM json_populate_recordset(NULL::part, '[{"n": 1}, {"n": 0}]')
----
ERROR 23514

SELECT json_populate_record('(a,sad,"(1,{x})",,)'::kit, '{"mood": null, "main": {"n": 2}}'), (json_populate_record(NULL::docs, '{"id": 9}')).id
----
(a,,"(2,{x})",,)|9

SELECT * FROM json_populate_recordset('(5,{z})'::part, '[{"n": 1}, {"tags": null}]') WITH ORDINALITY
----
1|{z}|1
5|NULL|2

SELECT * FROM json_to_record('{"p": {"n": 3}, "m": "sad"}') AS r (p part, m mood)
----
(3,)|sad

SELECT * FROM json_to_record('{}') AS r (a required)
----
ERROR 23502

SELECT * FROM json_populate_record(NULL::part, '{}') AS r (n int)
----
ERROR 42601

SELECT JSON_VALUE('0', '$' RETURNING positive), JSON_VALUE('0', '$' RETURNING positive DEFAULT 9 ON ERROR), JSON_VALUE('"x"', '$' RETURNING mood DEFAULT 'ok' ON ERROR),
  JSON_QUERY('[{"n": 1}]', '$' RETURNING part[]), JSON_QUERY('{"n": 0}', '$' RETURNING part), JSON_QUERY('"(1,)"', '$' RETURNING part OMIT QUOTES)
----
NULL|9|ok|{"(1,)"}|NULL|(1,)

SELECT JSON_VALUE('0', '$' RETURNING positive ERROR ON ERROR)
----
ERROR 23514

SELECT JSON_VALUE('0', '$' RETURNING positive DEFAULT -1 ON ERROR)
----
ERROR 42804

SELECT JSON_VALUE('1', '$' RETURNING positive DEFAULT -1 ON ERROR)
----
1

SELECT JSON_VALUE('null', '$' RETURNING required)
----
ERROR 42804

SELECT JSON_VALUE(NULL, '$' RETURNING required ERROR ON ERROR)
----
ERROR 23502

SELECT * FROM JSON_TABLE('[{"p": {"n": 1}, "l": [true]}, {"p": {"n": 0}}]', '$[*]' COLUMNS (p part, e positive EXISTS PATH '$.l' TRUE ON ERROR, NESTED '$.l[*]' COLUMNS (r required PATH '$')))
----
(1,)|1|true
NULL|1|NULL

-- An index takes a path that cannot depend on the time zone.
CREATE TABLE indexed (doc jsonb);
CREATE UNIQUE INDEX ON indexed (JSON_VALUE(doc, '$.id' RETURNING int)) WHERE doc @? '$.live ? (@ == true)';
CREATE INDEX ON indexed (jsonb_path_query_first(doc, '$.at.datetime()'), JSON_QUERY(doc, '$.at.datetime()'));
CREATE INDEX ON indexed (JSON_QUERY(doc, '$.at.datetime("HH24:MI TZH") < $x' PASSING '12:34+01'::timetz AS x));
INSERT INTO indexed VALUES ('{"id": 1, "live": true}'), ('{"id": 1}'), ('{"id": 2, "live": true}');
SELECT doc FROM indexed WHERE JSON_VALUE(doc, '$.id' RETURNING int) = 1 AND doc @? '$.live ? (@ == true)'
----
{"id": 1, "live": true}

INSERT INTO indexed VALUES ('{"id": "2", "live": true}')
----
ERROR 23505

CREATE INDEX ON indexed (JSON_QUERY(doc, '$.at ? (@.datetime() < $.until.datetime())'))
----
ERROR 42P17

CREATE INDEX ON indexed (JSON_QUERY(doc, '$.at.datetime("HH24:MI TZH") < $x' PASSING '12:34'::time AS x))
----
ERROR 42P17

CREATE INDEX ON indexed (JSON_QUERY(doc, '$[$.at.date().size()]'))
----
ERROR 42P17

CREATE INDEX ON indexed (jsonb_path_query_first_tz(doc, '$'))
----
ERROR 42P17

CREATE INDEX ON indexed (JSON_ARRAY(doc, to_timestamp(0) RETURNING jsonb))
----
ERROR 42P17

-- A domain over a composite type holds what is filled in, and other domains are not their base types.
CREATE DOMAIN tagged AS part CHECK ((VALUE).tags IS NOT NULL);
CREATE DOMAIN label AS text;
CREATE DOMAIN short AS text CHECK (length(VALUE) < 9);
CREATE DOMAIN day AS date;
CREATE DOMAIN payload AS jsonb;
SELECT * FROM jsonb_populate_recordset(ROW(1, '{}')::tagged, '[{"n": 2}, {"tags": ["a"]}]')
----
1|{a}
2|{}

SELECT json_populate_record(ROW(1, '{}')::tagged, '{"tags": null}')
----
ERROR 23514

SELECT jsonb_populate_record_valid(ROW(1, '{}')::tagged, '{"tags": null}'), jsonb_populate_record_valid(NULL::part, NULL)
----
f|NULL

SELECT JSON_VALUE('true', '$' RETURNING label), JSON_VALUE('true', '$' RETURNING short), JSON_VALUE('"[1]"', '$' RETURNING payload),
  JSON_VALUE('1', '$x.type()' PASSING '2020-01-01'::day AS x), JSON_OBJECT('a': '1'::payload)
----
t|true|[1]|string|{"a" : 1}
