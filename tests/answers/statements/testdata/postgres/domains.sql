CREATE DOMAIN positive AS int CHECK (VALUE > 0);
> CREATE DOMAIN
CREATE DOMAIN small AS positive NOT NULL DEFAULT 1 CONSTRAINT below_ten CHECK (VALUE < 10);
> CREATE DOMAIN
CREATE DOMAIN code varchar(3) CHECK (VALUE = upper(VALUE));
> CREATE DOMAIN
CREATE DOMAIN price AS numeric(5,2) DEFAULT 1.005;
> CREATE DOMAIN
CREATE DOMAIN pairs AS positive[] CHECK (cardinality(VALUE) = 2);
> CREATE DOMAIN
CREATE TYPE span AS (low positive, high small);
> CREATE TYPE
CREATE DOMAIN ordered AS span CHECK ((VALUE).low <= (VALUE).high);
> CREATE DOMAIN
CREATE DOMAIN moment AS timestamptz CHECK (VALUE < now());
> CREATE DOMAIN
CREATE DOMAIN bad AS record;
> ERROR 42804
CREATE DOMAIN bad AS int CHECK (VALUE);
> ERROR 42804
CREATE DOMAIN bad AS int CHECK (other > 0);
> ERROR 42703
CREATE DOMAIN bad AS int DEFAULT 'x';
> ERROR 22P02
CREATE DOMAIN bad AS int UNIQUE;
> ERROR 42601
CREATE DOMAIN bad AS int NULL NOT NULL;
> ERROR 42601
CREATE DOMAIN bad AS int CONSTRAINT c CHECK (true) CONSTRAINT c CHECK (true);
> ERROR 42710
SELECT 1::positive, '2'::positive, 2.6::small, NULL::positive, 'ABCD'::code, 1.239::price, positive(3), '2000-01-01'::moment;
> 1|2|3|NULL|ABC|1.24|3|2000-01-01 00:00:00+00
> SELECT 1
SELECT 0::positive;
> ERROR 23514
SELECT 0::small;
> ERROR 23514
SELECT 10::small;
> ERROR 23514
SELECT NULL::small;
> ERROR 23502
SELECT 'abc'::code;
> ERROR 23514
SELECT 'X'::code(2);
> ERROR 42601
SELECT '3000-01-01'::moment;
> ERROR 23514
SELECT '{1,2}'::positive[], ARRAY[1, NULL]::positive[], ARRAY[[1], [2]]::small[], '{ABC}'::code[], '{1,2}'::pairs, ARRAY[3, 4]::pairs, ('{5,6}'::pairs)[2], ('{5,6}'::pairs)[1:1];
> {1,2}|{1,NULL}|{{1},{2}}|{ABC}|{1,2}|{3,4}|6|{5}
> SELECT 1
SELECT '{1,0}'::positive[];
> ERROR 23514
SELECT '{1,NULL}'::small[];
> ERROR 23502
SELECT '{1}'::pairs;
> ERROR 23514
SELECT ARRAY[1, -1]::pairs;
> ERROR 23514
SELECT '(1,2)'::span, ROW(NULL, 2)::span, NULL::span, ROW(1, 2)::ordered, ('(2,3)'::ordered).high, '{"(1,2)"}'::ordered[];
> (1,2)|(,2)|NULL|(1,2)|3|{"(1,2)"}
> SELECT 1
SELECT '(0,2)'::span;
> ERROR 23514
SELECT '(1,)'::span;
> ERROR 23502
SELECT ROW(1, 20)::span;
> ERROR 23514
SELECT ROW(3, 2)::ordered;
> ERROR 23514
SELECT '{"(3,2)"}'::ordered[];
> ERROR 23514
SELECT pg_typeof(1::small), pg_typeof(1::small + 1), pg_typeof(coalesce(1::small, 2::small)), pg_typeof(coalesce(1::small, 2)), pg_typeof(ARRAY[1::small]), pg_typeof(('{1,2}'::pairs)[1]), pg_typeof(1::small::int);
> small|integer|small|integer|small[]|positive|integer
> SELECT 1
CREATE TABLE t (id positive PRIMARY KEY, s small, c code, p price, ps pairs, o ordered, twice small GENERATED ALWAYS AS (id * 2) STORED);
> CREATE TABLE
INSERT INTO t (id) VALUES (1);
> INSERT 0 1
INSERT INTO t VALUES (2, 2, 'AB', 2.345, '{1,2}', ROW(1, 2)), (3, DEFAULT, NULL, NULL, NULL, NULL);
> INSERT 0 2
INSERT INTO t (id) VALUES (0);
> ERROR 23514
INSERT INTO t (id) VALUES (5);
> ERROR 23514
INSERT INTO t (id, s) VALUES (4, NULL);
> ERROR 23502
INSERT INTO t (id, c) VALUES (4, 'ABCD');
> ERROR 22001
INSERT INTO t (id, o) VALUES (4, '(2,1)');
> ERROR 23514
UPDATE t SET s = s - 1;
> ERROR 23514
UPDATE t SET s = s + 1, c = c || 'C' WHERE id = 2;
> UPDATE 1
SELECT * FROM t ORDER BY id;
> 1|1|NULL|1.01|NULL|NULL|2
> 2|3|ABC|2.35|{1,2}|(1,2)|4
> 3|1|NULL|NULL|NULL|NULL|6
> SELECT 3
SELECT sum(s), avg(p), max(c), min(id), array_agg(id ORDER BY id), json_agg(o ORDER BY id) FROM t;
> 5|1.6800000000000000|ABC|1|{1,2,3}|[null, 
>  {"low":1,"high":2}, null]
> SELECT 1
SELECT id, -s, c LIKE 'A%', p * 2, 1 = ANY (ps), ps || 0, (o).*, id IN (1, 2), s::text, to_json(p) FROM t WHERE id >= 2 ORDER BY id;
> 2|-3|t|4.70|t|{1,2,0}|1|2|t|3|2.35
> 3|-1|NULL|NULL|NULL|{0}|NULL|NULL|f|1|NULL
> SELECT 2
SELECT a.id, b.s FROM t a LEFT JOIN t b ON b.id = a.s + 2 ORDER BY 1;
> 1|1
> 2|NULL
> 3|1
> SELECT 3
SELECT id FROM t UNION SELECT -1 ORDER BY 1;
> -1
> 1
> 2
> 3
> SELECT 4
SELECT s, count(*), sum(s) OVER (ORDER BY s RANGE 1 PRECEDING) FROM t GROUP BY s ORDER BY s LIMIT 2::positive;
> 1|2|1
> 3|1|3
> SELECT 2
PREPARE use (small) AS SELECT $1;
> PREPARE
EXECUTE use(3);
> 3
> SELECT 1
EXECUTE use(30);
> ERROR 23514
CREATE DOMAIN needed AS text NOT NULL;
> CREATE DOMAIN
CREATE TABLE u (a int, n needed, l small[]);
> CREATE TABLE
INSERT INTO u (a) VALUES (1);
> ERROR 23502
INSERT INTO u VALUES (1, 'x');
> INSERT 0 1
ALTER TABLE u ADD more needed;
> ERROR 23502
ALTER TABLE u ADD more small;
> ALTER TABLE
ALTER TABLE u ALTER a TYPE positive USING a - 1;
> ERROR 23514
ALTER TABLE u ALTER a TYPE positive;
> ALTER TABLE
ALTER TABLE u ALTER n TYPE text;
> ALTER TABLE
SELECT *, pg_typeof(a), pg_typeof(n) FROM u;
> 1|x|NULL|1|positive|text
> SELECT 1
CREATE VIEW v AS SELECT id::price AS cost FROM t;
> CREATE VIEW
ALTER DOMAIN price SET NOT NULL;
> ERROR 23502
ALTER DOMAIN price ADD CHECK (VALUE > 2);
> ERROR 23514
ALTER DOMAIN price ADD CONSTRAINT dear CHECK (VALUE > 2) NOT VALID;
> ALTER DOMAIN
SELECT * FROM v;
> ERROR 23514
UPDATE t SET s = 4 WHERE id = 1;
> UPDATE 1
ALTER DOMAIN price VALIDATE CONSTRAINT dear;
> ERROR 23514
SELECT conname, contype, convalidated, pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = 'positive'::regtype OR conname = 'small_not_null' ORDER BY 1;
> positive_check|c|t|CHECK ((VALUE > 0))
> small_not_null|n|t|NOT NULL
> SELECT 2
UPDATE t SET p = 3 WHERE id <> 2;
> UPDATE 2
ALTER DOMAIN price VALIDATE CONSTRAINT dear;
> ALTER DOMAIN
ALTER DOMAIN price SET NOT NULL;
> ALTER DOMAIN
INSERT INTO t (id) VALUES (4);
> ERROR 23514
ALTER DOMAIN price SET DEFAULT 9;
> ALTER DOMAIN
INSERT INTO t (id) VALUES (4) RETURNING p;
> 9.00
> INSERT 0 1
ALTER DOMAIN price DROP DEFAULT;
> ALTER DOMAIN
UPDATE t SET p = DEFAULT;
> ERROR 23502
ALTER DOMAIN price DROP NOT NULL;
> ALTER DOMAIN
ALTER DOMAIN price RENAME CONSTRAINT dear TO costly;
> ALTER DOMAIN
ALTER DOMAIN price DROP CONSTRAINT dear;
> ERROR 42704
ALTER DOMAIN price DROP CONSTRAINT IF EXISTS dear;
> ALTER DOMAIN
ALTER DOMAIN price DROP CONSTRAINT costly;
> ALTER DOMAIN
SELECT * FROM v ORDER BY 1;
> 1.00
> 2.00
> 3.00
> 4.00
> SELECT 4
ALTER DOMAIN span SET NOT NULL;
> ERROR 42809
ALTER DOMAIN code RENAME TO tag;
> ALTER DOMAIN
SELECT typname, typtype, typcategory, typnotnull, format_type(typbasetype, typtypmod), typdefault FROM pg_type WHERE typname IN ('tag', 'small', 'pairs', 'ordered') ORDER BY 1;
> ordered|d|C|f|span|NULL
> pairs|d|A|f|positive[]|NULL
> small|d|N|t|positive|1
> tag|d|S|f|character varying(3)|NULL
> SELECT 4
SELECT column_name, data_type, udt_name, domain_name, is_nullable, character_maximum_length FROM information_schema.columns WHERE table_name = 't' AND column_name IN ('id', 'c', 'o') ORDER BY 1;
> c|character varying|varchar|tag|YES|3
> id|integer|int4|positive|NO|NULL
> o|USER-DEFINED|span|ordered|YES|NULL
> SELECT 3
SELECT domain_name, data_type, numeric_scale FROM information_schema.domains WHERE domain_name IN ('price', 'tag') ORDER BY 1;
> price|numeric|2
> tag|character varying|NULL
> SELECT 2
DROP DOMAIN price;
> ERROR 2BP01
DROP DOMAIN price, tag CASCADE;
> DROP DOMAIN
DROP TYPE pairs CASCADE;
> DROP TYPE
SELECT * FROM t ORDER BY id;
> 1|4|NULL|2
> 2|3|(1,2)|4
> 3|1|NULL|6
> 4|1|NULL|8
> SELECT 4
CREATE DOMAIN minutes AS interval hour to minute;
> CREATE DOMAIN
CREATE SEQUENCE numbers;
> CREATE SEQUENCE
CREATE DOMAIN numbered AS int DEFAULT nextval('numbers');
> CREATE DOMAIN
CREATE TABLE w (n numbered, m minutes, plain interval minute);
> CREATE TABLE
ALTER SEQUENCE numbers RENAME TO figures;
> ALTER SEQUENCE
INSERT INTO w (m, plain) VALUES ('2', '3') RETURNING *;
> 1|00:02:00|00:03:00
> INSERT 0 1
SELECT typdefault LIKE 'nextval(%', '_minutes'::regtype FROM pg_type WHERE typname = 'numbered';
> t|minutes[]
> SELECT 1
DROP SEQUENCE figures;
> ERROR 2BP01
CREATE DOMAIN two AS positive[] CHECK (cardinality(VALUE) = 2);
> CREATE DOMAIN
CREATE TABLE x (a two);
> CREATE TABLE
INSERT INTO x VALUES ('{1,2}');
> INSERT 0 1
UPDATE x SET a[3] = 1;
> ERROR 23514
UPDATE x SET a[2] = 0;
> ERROR 23514
UPDATE x SET a[2:3] = '{1,1}';
> ERROR 23514
UPDATE x SET a[2] = 5 RETURNING a;
> {1,5}
> UPDATE 1
ALTER TABLE x ADD self x;
> ERROR 42P16
ALTER TABLE x ALTER a TYPE x[] USING NULL;
> ERROR 42P16
