CREATE TYPE pair AS (n int, s varchar(3));
> CREATE TYPE
CREATE TYPE nest AS (p pair, ps pair[], at timestamptz, price numeric(5,2));
> CREATE TYPE
CREATE TYPE nothing AS ();
> CREATE TYPE
CREATE TYPE pair AS (a int);
> ERROR 42710
CREATE TYPE bad AS (a int, a text);
> ERROR 42701
CREATE TYPE bad AS (a record);
> ERROR 42P16
CREATE TYPE bad AS (a missing);
> ERROR 42704
CREATE TABLE pair (a int);
> ERROR 42P07
SELECT '(1,a)'::pair, '( 1 ,"a b")'::pair, '(,)'::pair, '(,"")'::pair, ' (1,"""") '::pair, '(1,\,)'::pair, '()'::nothing, NULL::pair;
> (1,a)|(1,"a b")|(,)|(,"")|(1,"""")|(1,",")|()|NULL
> SELECT 1
SELECT '(1)'::pair;
> ERROR 22P02
SELECT '(1,a,b)'::pair;
> ERROR 22P02
SELECT '1,a'::pair;
> ERROR 22P02
SELECT '(1,a) x'::pair;
> ERROR 22P02
SELECT '(x,a)'::pair;
> ERROR 22P02
SELECT '(1,abcd)'::pair;
> ERROR 22001
SELECT ROW(1.5, 'abcd')::pair, ROW('2', NULL)::pair, ROW()::nothing, CAST((1, 2) AS pair);
> (2,abc)|(2,)|()|(1,2)
> SELECT 1
SELECT ROW(1)::pair;
> ERROR 42846
SELECT ROW(1, 'a', 2)::pair;
> ERROR 42846
SELECT ROW(now(), 'a')::pair;
> ERROR 42846
SELECT ROW(1, 'a')::pair::nest;
> ERROR 42846
SELECT ROW(ROW('1', 'a'), ARRAY[ROW(2, 'b')]::pair[], '2020-01-01 00:00+02', 1.005)::nest;
> ("(1,a)","{""(2,b)""}","2019-12-31 22:00:00+00",1.01)
> SELECT 1
SELECT '("(1,a)","{""(2,\\""b c\\"")"",NULL}",2020-01-01,1)'::nest::text;
> ("(1,a)","{""(2,\\""b c\\"")"",NULL}","2020-01-01 00:00:00+00",1.00)
> SELECT 1
CREATE TABLE t (id int PRIMARY KEY, p pair DEFAULT ROW(0, 'd'), x nest, ps pair[]);
> CREATE TABLE
INSERT INTO t VALUES (1, ROW(1, 'a'), ROW(ROW(2, 'b'), '{"(3,c)"}', '2020-01-01', 2), ARRAY[ROW(4, 'd')::pair, NULL]), (2, '(1,)', NULL, '{}'), (3, '(,)', '(,,,)', NULL), (4, NULL, NULL, NULL);
> INSERT 0 4
INSERT INTO t (id) VALUES (5);
> INSERT 0 1
INSERT INTO t (id, p) SELECT 6, ROW(id, 'z')::pair FROM t WHERE id = 2;
> INSERT 0 1
INSERT INTO t (id, p) VALUES (7, ROW(1, 'abcd'));
> ERROR 22001
INSERT INTO t (id, p) VALUES (7, 5);
> ERROR 42804
SELECT * FROM t ORDER BY p, id;
> 5|(0,d)|NULL|NULL
> 1|(1,a)|("(2,b)","{""(3,c)""}","2020-01-01 00:00:00+00",2.00)|{"(4,d)",NULL}
> 2|(1,)|NULL|{}
> 6|(2,z)|NULL|NULL
> 3|(,)|(,,,)|NULL
> 4|NULL|NULL|NULL
> SELECT 6
SELECT id, (p).*, (x).p.s, (x).ps[1].n, ps[1].s, n(p), (t.x).price FROM t ORDER BY id;
> 1|1|a|b|3|d|1|2.00
> 2|1|NULL|NULL|NULL|NULL|1|NULL
> 3|NULL|NULL|NULL|NULL|NULL|NULL|NULL
> 4|NULL|NULL|NULL|NULL|NULL|NULL|NULL
> 5|0|d|NULL|NULL|NULL|0|NULL
> 6|2|z|NULL|NULL|NULL|2|NULL
> SELECT 6
SELECT (p).missing FROM t;
> ERROR 42703
SELECT (id).n FROM t;
> ERROR 42809
SELECT id, p IS NULL, p IS NOT NULL, p IS DISTINCT FROM NULL, x IS NULL FROM t ORDER BY id;
> 1|f|t|t|f
> 2|f|f|t|t
> 3|t|f|t|t
> 4|t|f|f|t
> 5|f|t|t|t
> 6|f|t|t|t
> SELECT 6
SELECT id, p = ROW(1, 'a')::pair, p < '(1,b)'::pair, p = p, p IN ('(1,)'::pair, '(0,d)'::pair), p = ANY (ps) FROM t ORDER BY id;
> 1|t|t|t|f|NULL
> 2|f|f|t|t|f
> 3|f|f|t|f|NULL
> 4|NULL|NULL|NULL|NULL|NULL
> 5|f|t|t|t|NULL
> 6|f|f|t|f|NULL
> SELECT 6
SELECT p = x FROM t WHERE id = 1;
> ERROR 42804
SELECT to_json(p), to_jsonb(x), row_to_json(p), to_json(t), json_build_object('k', ps) FROM t ORDER BY id;
> {"n":1,"s":"a"}|{"p": {"n": 2, "s": "b"}, "at": "2020-01-01T00:00:00+00:00", "ps": [{"n": 3, "s": "c"}], "price": 2.00}|{"n":1,"s":"a"}|{"id":1,"p":{"n":1,"s":"a"},"x":{"p":{"n":2,"s":"b"},"ps":[{"n":3,"s":"c"}],"at":"2020-01-01T00:00:00+00:00","price":2.00},"ps":[{"n":4,"s":"d"},null]}|{"k" : [{"n":4,"s":"d"},null]}
> {"n":1,"s":null}|NULL|{"n":1,"s":null}|{"id":2,"p":{"n":1,"s":null},"x":null,"ps":[]}|{"k" : []}
> {"n":null,"s":null}|{"p": null, "at": null, "ps": null, "price": null}|{"n":null,"s":null}|{"id":3,"p":{"n":null,"s":null},"x":{"p":null,"ps":null,"at":null,"price":null},"ps":null}|{"k" : null}
> NULL|NULL|NULL|{"id":4,"p":null,"x":null,"ps":null}|{"k" : null}
> {"n":0,"s":"d"}|NULL|{"n":0,"s":"d"}|{"id":5,"p":{"n":0,"s":"d"},"x":null,"ps":null}|{"k" : null}
> {"n":2,"s":"z"}|NULL|{"n":2,"s":"z"}|{"id":6,"p":{"n":2,"s":"z"},"x":null,"ps":null}|{"k" : null}
> SELECT 6
SELECT p, count(*) FROM t GROUP BY p ORDER BY p DESC;
> NULL|1
> (,)|1
> (2,z)|1
> (1,)|1
> (1,a)|1
> (0,d)|1
> SELECT 6
SELECT (p).n, array_agg(p ORDER BY id), jsonb_agg(p ORDER BY id) FROM t GROUP BY (p).n ORDER BY 1;
> 0|{"(0,d)"}|[{"n": 0, "s": "d"}]
> 1|{"(1,a)","(1,)"}|[{"n": 1, "s": "a"}, {"n": 1, "s": null}]
> 2|{"(2,z)"}|[{"n": 2, "s": "z"}]
> NULL|{"(,)",NULL}|[{"n": null, "s": null}, null]
> SELECT 4
SELECT a.id, b.id FROM t a JOIN t b ON a.p = b.p ORDER BY 1, 2;
> 1|1
> 2|2
> 3|3
> 5|5
> 6|6
> SELECT 5
SELECT p FROM t UNION SELECT (x).p FROM t ORDER BY 1;
> (0,d)
> (1,a)
> (1,)
> (2,b)
> (2,z)
> (,)
> NULL
> SELECT 7
SELECT coalesce(p, '(9,9)'), CASE WHEN id > 1 THEN p END, greatest(p, '(1,b)'), lag(p) OVER (ORDER BY id) FROM t ORDER BY id;
> (1,a)|NULL|(1,b)|NULL
> (1,)|(1,)|(1,)|(1,a)
> (,)|(,)|(,)|(1,)
> (9,9)|NULL|(1,b)|(,)
> (0,d)|(0,d)|(1,b)|NULL
> (2,z)|(2,z)|(2,z)|(0,d)
> SELECT 6
SELECT id, u.* FROM t, unnest(ps) WITH ORDINALITY u ORDER BY id, ordinality;
> 1|4|d|1
> 1|NULL|NULL|2
> SELECT 2
SELECT (unnest(ps)).s, ps || p FROM t WHERE id = 1;
> d|{"(4,d)",NULL,"(1,a)"}
> NULL|{"(4,d)",NULL,"(1,a)"}
> SELECT 2
SELECT pg_typeof(p), pg_typeof(ps), pg_typeof((p).s), pg_typeof(x)::text, concat(p, '!'), p::text, p::text::pair FROM t WHERE id = 1;
> pair|pair[]|character varying|nest|(1,a)!|(1,a)|(1,a)
> SELECT 1
UPDATE t SET p = ROW((p).n + 10, (p).s) WHERE (p).s = 'a' RETURNING p;
> (11,a)
> UPDATE 1
CREATE UNIQUE INDEX ON t (p);
> CREATE INDEX
INSERT INTO t (id, p) VALUES (8, '(11,a)');
> ERROR 23505
SELECT id FROM t WHERE p = '(11,a)'::pair;
> 1
> SELECT 1
PREPARE add (pair) AS SELECT ($1).n + 1;
> PREPARE
EXECUTE add('(1,a)');
> 2
> SELECT 1
EXECUTE add(ROW(2, 'b'));
> 3
> SELECT 1
PREPARE build AS SELECT ROW($1, $2)::pair;
> PREPARE
EXECUTE build(1, 'x');
> (1,x)
> SELECT 1
CREATE TYPE doc AS (j json);
> CREATE TYPE
SELECT '({})'::doc ORDER BY 1;
> ERROR 42883
SELECT NULL::t, (NULL::t).id, (ROW(1, NULL, NULL, NULL)::t).*, pg_typeof(NULL::t[]);
> NULL|NULL|1|NULL|NULL|NULL|t[]
> SELECT 1
CREATE TABLE small (a int, b text);
> CREATE TABLE
INSERT INTO small VALUES (1, 'x');
> INSERT 0 1
CREATE TABLE history (old small);
> CREATE TABLE
INSERT INTO history SELECT small FROM small;
> INSERT 0 1
ALTER TABLE small ALTER a TYPE bigint;
> ERROR 0A000
ALTER TABLE small RENAME TO little;
> ALTER TABLE
SELECT old, (old).b, pg_typeof(old) FROM history;
> (1,x)|x|little
> SELECT 1
DROP TABLE little;
> ERROR 2BP01
DROP TABLE little CASCADE;
> DROP TABLE
SELECT * FROM history;
> 
> SELECT 1
CREATE VIEW v AS SELECT id, (p).s, ROW(id, 'v')::pair AS made FROM t;
> CREATE VIEW
CREATE SCHEMA elsewhere;
> CREATE SCHEMA
ALTER TYPE pair RENAME TO couple;
> ALTER TYPE
ALTER TYPE couple SET SCHEMA elsewhere;
> ALTER TYPE
SELECT made, pg_typeof(made) FROM v WHERE id = 1;
> (1,v)|elsewhere.couple
> SELECT 1
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'nest'::regclass AND attnum > 0 ORDER BY attnum;
> p|elsewhere.couple
> ps|elsewhere.couple[]
> at|timestamp with time zone
> price|numeric(5,2)
> SELECT 4
SELECT typname, typtype, typcategory, typrelid <> 0, typelem::regtype, pg_type_is_visible(oid) FROM pg_type WHERE typname ~ '^_?(nest|couple|t)$' ORDER BY 1;
> _couple|b|A|f|elsewhere.couple|f
> _nest|b|A|f|nest|t
> _t|b|A|f|t|t
> couple|c|C|t|-|f
> nest|c|C|t|-|t
> t|c|C|t|-|t
> SELECT 6
SELECT column_name, data_type, udt_schema, udt_name FROM information_schema.columns WHERE table_name = 't' ORDER BY ordinal_position;
> id|integer|pg_catalog|int4
> p|USER-DEFINED|elsewhere|couple
> x|USER-DEFINED|public|nest
> ps|ARRAY|elsewhere|_couple
> SELECT 4
SELECT attribute_name, data_type, character_maximum_length FROM information_schema.attributes WHERE udt_name = 'couple' ORDER BY ordinal_position;
> n|integer|NULL
> s|character varying|3
> SELECT 2
SELECT 'elsewhere.couple[]'::regtype, to_regtype('couple'), 'nest'::regtype::text;
> elsewhere.couple[]|NULL|nest
> SELECT 1
COMMENT ON TYPE nest IS 'nested';
> COMMENT
SELECT obj_description('nest'::regtype, 'pg_type');
> nested
> SELECT 1
ALTER TYPE nothing ADD ATTRIBUTE a int, ADD ATTRIBUTE b text;
> ALTER TYPE
ALTER TYPE nothing RENAME ATTRIBUTE a TO c;
> ALTER TYPE
ALTER TYPE nothing DROP ATTRIBUTE b, ALTER ATTRIBUTE c TYPE date;
> ALTER TYPE
ALTER TYPE nothing ADD ATTRIBUTE self nothing;
> ERROR 42P16
SELECT to_json('(2020-01-01)'::nothing);
> {"c":"2020-01-01"}
> SELECT 1
DROP TYPE nest;
> ERROR 2BP01
DROP TYPE nest CASCADE;
> DROP TYPE
DROP TYPE elsewhere.couple CASCADE;
> DROP TYPE
SELECT * FROM t ORDER BY id;
> 1
> 2
> 3
> 4
> 5
> 6
> SELECT 6
SELECT * FROM v;
> ERROR 42P01
DROP TYPE IF EXISTS nest, nothing;
> DROP TYPE
DROP TYPE nothing;
> ERROR 42704
CREATE TABLE parts (id int PRIMARY KEY, whole int, name varchar(4));
> CREATE TABLE
INSERT INTO parts VALUES (1, NULL, 'car'), (2, 1, 'door'), (3, 1, NULL);
> INSERT 0 3
CREATE VIEW paired AS SELECT p AS part, w AS whole FROM parts p LEFT JOIN parts w ON w.id = p.whole;
> CREATE VIEW
CREATE MATERIALIZED VIEW nested AS SELECT whole, array_agg(p ORDER BY id) AS parts FROM parts p GROUP BY whole;
> CREATE MATERIALIZED VIEW
CREATE TABLE kept AS SELECT p FROM parts p;
> SELECT 3
CREATE VIEW anonymous AS SELECT ROW(id) FROM parts;
> ERROR 42P16
ALTER TABLE parts RENAME TO pieces;
> ALTER TABLE
INSERT INTO pieces VALUES (4, 2, 'knob');
> INSERT 0 1
REFRESH MATERIALIZED VIEW nested;
> REFRESH MATERIALIZED VIEW
SELECT *, (whole).name, pg_typeof(whole) FROM paired ORDER BY part;
> (1,,car)|NULL|NULL|pieces
> (2,1,door)|(1,,car)|car|pieces
> (3,1,)|(1,,car)|car|pieces
> (4,2,knob)|(2,1,door)|door|pieces
> SELECT 4
SELECT whole, to_json(parts), pg_typeof(parts) FROM nested ORDER BY 1;
> 1|[{"id":2,"whole":1,"name":"door"},{"id":3,"whole":1,"name":null}]|pieces[]
> 2|[{"id":4,"whole":2,"name":"knob"}]|pieces[]
> NULL|[{"id":1,"whole":null,"name":"car"}]|pieces[]
> SELECT 3
SELECT (p).* FROM kept ORDER BY 1;
> 1|NULL|car
> 2|1|door
> 3|1|NULL
> SELECT 3
SELECT pg_get_viewdef('paired') ~ 'pieces';
> t
> SELECT 1
