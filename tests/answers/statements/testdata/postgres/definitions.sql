-- A rollback undoes definitions and writes alike.
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 10), (2, 20);
CREATE VIEW doubled AS SELECT id, 2 * v AS v FROM t;
BEGIN;
DELETE FROM t WHERE id = 1;
CREATE TABLE u (id serial PRIMARY KEY, s text UNIQUE);
INSERT INTO u (s) VALUES ('a'), ('b') RETURNING id;
DROP VIEW doubled;
@2 SELECT count(*) FROM pg_class WHERE relname IN ('u', 'doubled');
SELECT count(*) FROM pg_class WHERE relname IN ('u', 'u_pkey', 'u_id_seq', 'doubled');
ROLLBACK;
SELECT * FROM doubled ORDER BY id;
SELECT count(*) FROM pg_class WHERE relname LIKE 'u\_%' AND relnamespace = current_schema()::regnamespace;
TABLE u;

-- So does a mistake.
BEGIN;
DROP VIEW doubled;
CREATE VIEW doubled AS SELECT id, 2 * nosuch AS v FROM t;
COMMIT;
SELECT count(*) FROM doubled;
DROP VIEW doubled; CREATE VIEW doubled AS SELECT nosuch FROM t;
SELECT count(*) FROM doubled;

-- A commit keeps both, with the sequence's position.
BEGIN;
CREATE TABLE u (id serial PRIMARY KEY, s text UNIQUE);
INSERT INTO u (s) VALUES ('a'), ('b');
UPDATE u SET s = 'c' WHERE s = 'a';
INSERT INTO u (s) VALUES ('b') ON CONFLICT (s) DO UPDATE SET s = 'd';
CREATE INDEX ON t (v);
INSERT INTO t VALUES (3, 5);
SELECT id FROM t WHERE v = 5;
SELECT currval('u_id_seq');
COMMIT;
\restart
INSERT INTO u (s) VALUES ('e') RETURNING id > 3;
SELECT s FROM u ORDER BY id;
INSERT INTO u (s) VALUES ('d');
SELECT id FROM t WHERE v < 15 ORDER BY v;

-- Savepoints.
BEGIN;
ALTER TABLE t ADD w int DEFAULT 7;
SAVEPOINT a;
ALTER TABLE t ADD x text;
UPDATE t SET x = 'x', w = w + id;
SELECT * FROM t ORDER BY id;
DROP TABLE u;
ROLLBACK TO a;
INSERT INTO t VALUES (4, 40);
SELECT * FROM t ORDER BY id;
SELECT count(*) FROM u;
CREATE TABLE u (a int);
ROLLBACK TO a;
UPDATE t SET w = 8 WHERE id = 2;
COMMIT;
SELECT * FROM t ORDER BY id;
SELECT * FROM t WHERE v = 20;

-- A migration: add a column, fill it, and constrain it.
BEGIN;
ALTER TABLE t ADD code text;
UPDATE t SET code = 'c' || id;
ALTER TABLE t ALTER code SET NOT NULL;
ALTER TABLE t ADD CONSTRAINT t_code UNIQUE (code);
ALTER TABLE t DROP w;
ALTER TABLE t RENAME TO items;
INSERT INTO items VALUES (5, 50, 'c5');
COMMIT;
SELECT * FROM items ORDER BY id;
INSERT INTO items VALUES (6, 60, 'c5');
INSERT INTO items VALUES (6, 60);
SELECT id FROM items WHERE code = 'c2';

-- A constraint sees the transaction's own rows, and binds the later ones.
BEGIN;
UPDATE items SET v = 20 WHERE id = 1;
CREATE UNIQUE INDEX ON items (v);
ROLLBACK;
BEGIN;
CREATE UNIQUE INDEX items_v ON items (v);
INSERT INTO items VALUES (6, 20, 'c6');
ROLLBACK;
INSERT INTO items VALUES (6, 20, 'c6');
BEGIN;
DELETE FROM items WHERE id = 6;
CREATE UNIQUE INDEX items_v ON items (v);
INSERT INTO items VALUES (7, 70, 'c7');
COMMIT;
INSERT INTO items VALUES (8, 70, 'c8');
BEGIN;
INSERT INTO items VALUES (8, -1, 'c8');
ALTER TABLE items ADD CHECK (v > 0);
ROLLBACK;
BEGIN;
DROP INDEX items_v;
INSERT INTO items VALUES (8, 70, 'c8');
COMMIT;
SELECT id FROM items WHERE v = 70 ORDER BY id;

-- A table that is stored anew takes the transaction's rows along.
BEGIN;
DROP VIEW doubled;
INSERT INTO items VALUES (9, 90, 'c9');
ALTER TABLE items ALTER v TYPE text;
UPDATE items SET v = v || '!' WHERE id >= 8;
ALTER TABLE items ALTER id TYPE bigint;
INSERT INTO items VALUES (5000000000, 'big', 'big');
COMMIT;
SELECT * FROM items ORDER BY id;

-- A name is free as soon as its object is dropped.
BEGIN;
CREATE TABLE copy AS SELECT id, code FROM items WHERE id < 3;
DROP TABLE items;
ALTER TABLE copy RENAME TO items;
INSERT INTO items VALUES (3, 'new');
CREATE TABLE passing (a int);
INSERT INTO passing VALUES (1);
DROP TABLE passing;
COMMIT;
\restart
SELECT * FROM items ORDER BY id;

-- A prepared statement follows the definitions there and back.
PREPARE one AS SELECT count(*) FROM items;
EXECUTE one;
BEGIN;
ALTER TABLE items RENAME TO earlier;
CREATE TABLE items (id int);
EXECUTE one;
ROLLBACK;
EXECUTE one;

-- Emptying a table and restarting its sequence are undone together.
CREATE TABLE log (id int GENERATED ALWAYS AS IDENTITY, s text);
INSERT INTO log (s) VALUES ('a'), ('b');
BEGIN;
TRUNCATE log RESTART IDENTITY;
INSERT INTO log (s) VALUES ('c') RETURNING id;
ROLLBACK;
INSERT INTO log (s) VALUES ('d') RETURNING id;
BEGIN;
TRUNCATE log RESTART IDENTITY;
INSERT INTO log (s) VALUES ('e') RETURNING id;
COMMIT;
INSERT INTO log (s) VALUES ('f') RETURNING id;

-- Two transactions define different things at once.
BEGIN;
CREATE TABLE mine (a int);
INSERT INTO mine VALUES (1);
@2 CREATE TABLE theirs AS SELECT 2 AS a;
SELECT * FROM mine, theirs;
COMMIT;
@2 SELECT * FROM mine, theirs;

BEGIN READ ONLY;
CREATE TABLE never (a int);
ROLLBACK;
