-- A regclass and its kin print as names, at any depth.
CREATE TABLE things (n int);
SELECT json_agg(oid::regclass) FROM pg_class WHERE relname = 'things'
----
["things"]

SELECT to_jsonb('int4'::regtype), ROW('things'::regclass)::text, ROW(ROW('int4'::regtype, NULL::regclass), ARRAY['things'::regclass])
----
"integer"|(things)|("(integer,)",{things})

SELECT json_build_object('things'::regclass, ARRAY['int8'::regtype]), json_object_agg('things'::regclass, 'public'::regnamespace)
----
{"things" : ["bigint"]}|{ "things" : "public" }

SELECT jsonb_agg(c), array_agg(c)::text, min(concat(c)) FROM (SELECT oid::regclass FROM pg_class WHERE relname = 'things') c
----
[{"oid": "things"}]|{(things)}|(things)

-- A materialized view cannot follow a rename, but a type keeps its name.
-- weir
CREATE MATERIALIZED VIEW refused AS SELECT to_jsonb(n::regclass) FROM things
----
ERROR 0A000

-- weir
CREATE MATERIALIZED VIEW refused AS SELECT jsonb_agg(n::regclass) FROM things
----
ERROR 0A000

INSERT INTO things VALUES (23);
CREATE MATERIALIZED VIEW types AS SELECT to_jsonb(n::regtype) FROM things;
SELECT * FROM types
----
"integer"

-- A regclass in a plain view stands for the relation that had the name.
CREATE SEQUENCE s START 10;
CREATE VIEW next AS SELECT nextval('s');
ALTER SEQUENCE s RENAME TO renamed;
CREATE SEQUENCE s;
SELECT * FROM next
----
10

-- Another database's name is refused.
SELECT * FROM other.public.things
----
ERROR 0A000

SELECT other.public.things.n FROM things
----
ERROR 0A000

SELECT 'other.public.things'::regclass
----
ERROR 0A000

INSERT INTO other.public.things VALUES (1)
----
ERROR 0A000

CREATE TABLE other.public.more (n int)
----
ERROR 0A000

DROP TABLE IF EXISTS other.public.things CASCADE
----
ERROR 0A000

-- weir
SELECT dev.public.things.n FROM dev.public.things
----
23

-- A name may not be joined to a parameter.
PREPARE junk AS SELECT $1x
----
ERROR 42601

PREPARE junk AS SELECT $1_2
----
ERROR 42601

-- CREATE TABLE AS takes a prepared query.
PREPARE pair(int) AS SELECT $1 x, $1"y";
CREATE TABLE made (p) AS EXECUTE pair(4);
SELECT p, y FROM made
----
4|4

CREATE TABLE empty AS EXECUTE pair(4) WITH NO DATA;
SELECT count(*) FROM empty
----
0

PREPARE change AS DELETE FROM made RETURNING *;
CREATE TABLE refused AS EXECUTE change
----
ERROR 42809
