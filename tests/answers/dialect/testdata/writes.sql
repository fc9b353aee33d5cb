CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(6,2), v varchar(5)); CREATE TABLE u (id bigint, a int, d date); CREATE TABLE e (x int)
INSERT INTO t VALUES (1, 10, 'x', 1.5, 'p'), (2, 20, 'y', NULL, 'q'), (3, NULL, 'x', 3, NULL), (4, 10, NULL, 0, 'p'); INSERT INTO u VALUES (1, 10, '2024-01-01'), (1, 11, NULL), (3, NULL, '2024-03-01'), (5, 0, NULL)

CREATE TABLE w (id serial PRIMARY KEY, k text UNIQUE, n numeric(4,1) DEFAULT 1.26, twice numeric GENERATED ALWAYS AS (n * 2) STORED, i int GENERATED ALWAYS AS IDENTITY)
INSERT INTO w DEFAULT VALUES RETURNING *
	id integer, k text, n numeric(4,1), twice numeric, i integer
	(1|NULL|1.3|2.6|1)
INSERT INTO w (k, n) VALUES ('a', DEFAULT), (5, '2.55'), ((SELECT 'c'), NULL) RETURNING k, n, twice, id = i
	k text, n numeric(4,1), twice numeric, ?column? boolean
	(5|2.6|5.2|t) (a|1.3|2.6|t) (c|NULL|NULL|t)
INSERT INTO w AS x (n, k) SELECT '7', b || id FROM t WHERE b IS NOT NULL ORDER BY t.id DESC RETURNING x.id, k, (SELECT count(*) FROM t WHERE b || id < k)
	id integer, k text, count bigint
	(5|x3|1) (6|y2|2) (7|x1|0)
INSERT INTO w (k, i) OVERRIDING SYSTEM VALUE VALUES ('s', 99) RETURNING i
	i integer
	(99)
INSERT INTO w (i) VALUES (1)
	428C9 at 0: cannot insert a non-DEFAULT value into column "i"
INSERT INTO w (twice) VALUES (1)
	428C9 at 0: cannot insert a non-DEFAULT value into column "twice"
INSERT INTO w (nope) VALUES (1)
	42703 at 16: column "nope" of relation "w" does not exist
INSERT INTO w (k, k) VALUES (1, 1)
	42701 at 19: column "k" specified more than once
INSERT INTO w (k) VALUES (1, 2)
	42601 at 30: INSERT has more expressions than target columns
INSERT INTO w (k, n) VALUES (1)
	42601 at 19: INSERT has more target columns than expressions
INSERT INTO w (n) VALUES (true)
	42804 at 27: column "n" is of type numeric but expression is of type boolean
INSERT INTO w (n) VALUES ('x')
	22P02 at 27: invalid input syntax for type numeric: "x"
INSERT INTO w (n) SELECT b FROM t
	42804 at 26: column "n" is of type numeric but expression is of type text
INSERT INTO w (n) VALUES (1000)
	22003 at 0: numeric field overflow
INSERT INTO w (n) VALUES (n)
	42703 at 27: column "n" does not exist
INSERT INTO t (id, v) VALUES (9, 'toolong')
	22001 at 0: value too long for type character varying(5)
INSERT INTO e VALUES (generate_series(1, 2)) RETURNING x
	x integer
	(1) (2)
WITH s AS (SELECT 7.6 z) INSERT INTO e SELECT z FROM s RETURNING x
	x integer
	(8)

INSERT INTO w (k, n) VALUES ('a', 5), ('z', 6) ON CONFLICT (k) DO UPDATE SET n = w.n + excluded.n RETURNING k, n, twice
	k text, n numeric(4,1), twice numeric
	(a|6.3|12.6) (z|6.0|12.0)
INSERT INTO w (k, n) VALUES ('a', 5) ON CONFLICT ON CONSTRAINT w_k_key DO UPDATE SET n = (SELECT max(id) FROM t) WHERE w.n > excluded.n RETURNING n
	n numeric(4,1)
	(4.0)
INSERT INTO w (k) VALUES ('a'), ('new'), ('new') ON CONFLICT DO NOTHING RETURNING k
	k text
	(new)
INSERT INTO w (k) VALUES ('a'), ('a') ON CONFLICT (k) DO UPDATE SET n = 0
	21000 at 0: ON CONFLICT DO UPDATE command cannot affect row a second time
INSERT INTO w (k) VALUES ('a') ON CONFLICT (n) DO NOTHING
	42P10 at 0: there is no unique or exclusion constraint matching the ON CONFLICT specification
INSERT INTO w (k) VALUES ('a') ON CONFLICT DO UPDATE SET n = 0
	42601 at 32: ON CONFLICT DO UPDATE requires inference specification or constraint name
INSERT INTO w (k) VALUES ('a') ON CONFLICT (k) DO UPDATE SET n = n + 1
	42702 at 66: column reference "n" is ambiguous

UPDATE w SET n = DEFAULT, k = k || '!' WHERE k = 'a' RETURNING k, n, twice
	k text, n numeric(4,1), twice numeric
	(a!|1.3|2.6)
UPDATE t SET (a, b) = (id, DEFAULT) WHERE id = 4 RETURNING *
	id integer, a integer, b text, c numeric(6,2), v character varying(5)
	(4|4|NULL|0.00|p)
UPDATE t SET (a, c) = (SELECT max(a), count(*) FROM u WHERE u.id = t.id) RETURNING id, a, c
	id integer, a integer, c numeric(6,2)
	(1|11|2.00) (2|NULL|0.00) (3|NULL|1.00) (4|NULL|0.00)
UPDATE t s SET a = s.a + u.id FROM u WHERE u.id = s.id RETURNING s.id, s.a, u.id
	id integer, a integer, id bigint
	(1|12|1) (3|NULL|3)
UPDATE t SET a = 1, a = 2
	42601 at 0: multiple assignments to same column "a"
UPDATE t SET t.a = 1
	42703 at 14: column "t" of relation "t" does not exist
UPDATE t SET a = b
	42804 at 18: column "a" is of type integer but expression is of type text
UPDATE t SET a = max(a)
	42803 at 18: aggregate functions are not allowed in UPDATE
UPDATE t SET (a, b) = (1, 2, 3)
	42601 at 23: number of columns does not match number of values
UPDATE w SET i = 1
	428C9 at 0: column "i" can only be updated to DEFAULT
UPDATE t SET a = 1 FROM t
	42712 at 0: table name "t" specified more than once
DELETE FROM t USING u WHERE t.id = u.id AND u.id = 1 RETURNING t.id, u.id
	id integer, id bigint
	(1|1)
DELETE FROM u WHERE NOT EXISTS (SELECT FROM t WHERE t.id = u.id) RETURNING *
	id bigint, a integer, d date
	(1|10|2024-01-01) (1|11|NULL) (5|0|NULL)
DELETE FROM t RETURNING count(*)
	42803 at 25: aggregate functions are not allowed in RETURNING
SELECT id INTO copied FROM t UNION SELECT 9; TABLE copied
	id integer
	(2) (3) (4) (9)
SELECT * FROM (SELECT 1 INTO other) s
	42601 at 30: SELECT ... INTO is not allowed here
CREATE SEQUENCE s
SELECT x, nextval('s') FROM e ORDER BY x DESC LIMIT 2
	x integer, nextval bigint
	(8|1) (2|2)
SELECT x, nextval('s') FROM e ORDER BY x DESC
	x integer, nextval bigint
	(8|3) (2|4) (1|5)
CREATE MATERIALIZED VIEW m AS SELECT 1 x
DELETE FROM m
	42809 at 0: cannot change materialized view "m"
SELECT * FROM t
	id integer, a integer, b text, c numeric(6,2), v character varying(5)
	(2|NULL|y|0.00|q) (3|NULL|x|1.00|NULL) (4|NULL|NULL|0.00|p)
