-- A rollback undoes definitions and writes alike.
CREATE TABLE t (id int PRIMARY KEY, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 10), (2, 20);
> INSERT 0 2
CREATE VIEW doubled AS SELECT id, 2 * v AS v FROM t;
> CREATE VIEW
BEGIN;
> BEGIN
DELETE FROM t WHERE id = 1;
> DELETE 1
CREATE TABLE u (id serial PRIMARY KEY, s text UNIQUE);
> CREATE TABLE
INSERT INTO u (s) VALUES ('a'), ('b') RETURNING id;
> 1
> 2
> INSERT 0 2
DROP VIEW doubled;
> DROP VIEW
@2 SELECT count(*) FROM pg_class WHERE relname IN ('u', 'doubled');
> 1
> SELECT 1
SELECT count(*) FROM pg_class WHERE relname IN ('u', 'u_pkey', 'u_id_seq', 'doubled');
> 3
> SELECT 1
ROLLBACK;
> ROLLBACK
SELECT * FROM doubled ORDER BY id;
> 1|20
> 2|40
> SELECT 2
SELECT count(*) FROM pg_class WHERE relname LIKE 'u\_%' AND relnamespace = current_schema()::regnamespace;
> 0
> SELECT 1
TABLE u;
> ERROR 42P01

-- So does a mistake.
BEGIN;
> BEGIN
DROP VIEW doubled;
> DROP VIEW
CREATE VIEW doubled AS SELECT id, 2 * nosuch AS v FROM t;
> ERROR 42703
COMMIT;
> ROLLBACK
SELECT count(*) FROM doubled;
> 2
> SELECT 1
DROP VIEW doubled; CREATE VIEW doubled AS SELECT nosuch FROM t;
> DROP VIEW
> ERROR 42703
SELECT count(*) FROM doubled;
> 2
> SELECT 1

-- A commit keeps both, with the sequence's position.
BEGIN;
> BEGIN
CREATE TABLE u (id serial PRIMARY KEY, s text UNIQUE);
> CREATE TABLE
INSERT INTO u (s) VALUES ('a'), ('b');
> INSERT 0 2
UPDATE u SET s = 'c' WHERE s = 'a';
> UPDATE 1
INSERT INTO u (s) VALUES ('b') ON CONFLICT (s) DO UPDATE SET s = 'd';
> INSERT 0 1
CREATE INDEX ON t (v);
> CREATE INDEX
INSERT INTO t VALUES (3, 5);
> INSERT 0 1
SELECT id FROM t WHERE v = 5;
> 3
> SELECT 1
SELECT currval('u_id_seq');
> 3
> SELECT 1
COMMIT;
> COMMIT
\restart
INSERT INTO u (s) VALUES ('e') RETURNING id > 3;
> t
> INSERT 0 1
SELECT s FROM u ORDER BY id;
> c
> d
> e
> SELECT 3
INSERT INTO u (s) VALUES ('d');
> ERROR 23505
SELECT id FROM t WHERE v < 15 ORDER BY v;
> 3
> 1
> SELECT 2

-- Savepoints.
BEGIN;
> BEGIN
ALTER TABLE t ADD w int DEFAULT 7;
> ALTER TABLE
SAVEPOINT a;
> SAVEPOINT
ALTER TABLE t ADD x text;
> ALTER TABLE
UPDATE t SET x = 'x', w = w + id;
> UPDATE 3
SELECT * FROM t ORDER BY id;
> 1|10|8|x
> 2|20|9|x
> 3|5|10|x
> SELECT 3
DROP TABLE u;
> DROP TABLE
ROLLBACK TO a;
> ROLLBACK
INSERT INTO t VALUES (4, 40);
> INSERT 0 1
SELECT * FROM t ORDER BY id;
> 1|10|7
> 2|20|7
> 3|5|7
> 4|40|7
> SELECT 4
SELECT count(*) FROM u;
> 3
> SELECT 1
CREATE TABLE u (a int);
> ERROR 42P07
ROLLBACK TO a;
> ROLLBACK
UPDATE t SET w = 8 WHERE id = 2;
> UPDATE 1
COMMIT;
> COMMIT
SELECT * FROM t ORDER BY id;
> 1|10|7
> 2|20|8
> 3|5|7
> SELECT 3
SELECT * FROM t WHERE v = 20;
> 2|20|8
> SELECT 1

-- A migration: add a column, fill it, and constrain it.
BEGIN;
> BEGIN
ALTER TABLE t ADD code text;
> ALTER TABLE
UPDATE t SET code = 'c' || id;
> UPDATE 3
ALTER TABLE t ALTER code SET NOT NULL;
> ALTER TABLE
ALTER TABLE t ADD CONSTRAINT t_code UNIQUE (code);
> ALTER TABLE
ALTER TABLE t DROP w;
> ALTER TABLE
ALTER TABLE t RENAME TO items;
> ALTER TABLE
INSERT INTO items VALUES (5, 50, 'c5');
> INSERT 0 1
COMMIT;
> COMMIT
SELECT * FROM items ORDER BY id;
> 1|10|c1
> 2|20|c2
> 3|5|c3
> 5|50|c5
> SELECT 4
INSERT INTO items VALUES (6, 60, 'c5');
> ERROR 23505
INSERT INTO items VALUES (6, 60);
> ERROR 23502
SELECT id FROM items WHERE code = 'c2';
> 2
> SELECT 1

-- A constraint sees the transaction's own rows, and binds the later ones.
BEGIN;
> BEGIN
UPDATE items SET v = 20 WHERE id = 1;
> UPDATE 1
CREATE UNIQUE INDEX ON items (v);
> ERROR 23505
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
CREATE UNIQUE INDEX items_v ON items (v);
> CREATE INDEX
INSERT INTO items VALUES (6, 20, 'c6');
> ERROR 23505
ROLLBACK;
> ROLLBACK
INSERT INTO items VALUES (6, 20, 'c6');
> INSERT 0 1
BEGIN;
> BEGIN
DELETE FROM items WHERE id = 6;
> DELETE 1
CREATE UNIQUE INDEX items_v ON items (v);
> CREATE INDEX
INSERT INTO items VALUES (7, 70, 'c7');
> INSERT 0 1
COMMIT;
> COMMIT
INSERT INTO items VALUES (8, 70, 'c8');
> ERROR 23505
BEGIN;
> BEGIN
INSERT INTO items VALUES (8, -1, 'c8');
> INSERT 0 1
ALTER TABLE items ADD CHECK (v > 0);
> ERROR 23514
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
DROP INDEX items_v;
> DROP INDEX
INSERT INTO items VALUES (8, 70, 'c8');
> INSERT 0 1
COMMIT;
> COMMIT
SELECT id FROM items WHERE v = 70 ORDER BY id;
> 7
> 8
> SELECT 2

-- A table that is stored anew takes the transaction's rows along.
BEGIN;
> BEGIN
DROP VIEW doubled;
> DROP VIEW
INSERT INTO items VALUES (9, 90, 'c9');
> INSERT 0 1
ALTER TABLE items ALTER v TYPE text;
> ALTER TABLE
UPDATE items SET v = v || '!' WHERE id >= 8;
> UPDATE 2
ALTER TABLE items ALTER id TYPE bigint;
> ALTER TABLE
INSERT INTO items VALUES (5000000000, 'big', 'big');
> INSERT 0 1
COMMIT;
> COMMIT
SELECT * FROM items ORDER BY id;
> 1|10|c1
> 2|20|c2
> 3|5|c3
> 5|50|c5
> 7|70|c7
> 8|70!|c8
> 9|90!|c9
> 5000000000|big|big
> SELECT 8

-- A name is free as soon as its object is dropped.
BEGIN;
> BEGIN
CREATE TABLE copy AS SELECT id, code FROM items WHERE id < 3;
> SELECT 2
DROP TABLE items;
> DROP TABLE
ALTER TABLE copy RENAME TO items;
> ALTER TABLE
INSERT INTO items VALUES (3, 'new');
> INSERT 0 1
CREATE TABLE passing (a int);
> CREATE TABLE
INSERT INTO passing VALUES (1);
> INSERT 0 1
DROP TABLE passing;
> DROP TABLE
COMMIT;
> COMMIT
\restart
SELECT * FROM items ORDER BY id;
> 1|c1
> 2|c2
> 3|new
> SELECT 3

-- A prepared statement follows the definitions there and back.
PREPARE one AS SELECT count(*) FROM items;
> PREPARE
EXECUTE one;
> 3
> SELECT 1
BEGIN;
> BEGIN
ALTER TABLE items RENAME TO earlier;
> ALTER TABLE
CREATE TABLE items (id int);
> CREATE TABLE
EXECUTE one;
> 0
> SELECT 1
ROLLBACK;
> ROLLBACK
EXECUTE one;
> 3
> SELECT 1

-- Emptying a table and restarting its sequence are undone together.
CREATE TABLE log (id int GENERATED ALWAYS AS IDENTITY, s text);
> CREATE TABLE
INSERT INTO log (s) VALUES ('a'), ('b');
> INSERT 0 2
BEGIN;
> BEGIN
TRUNCATE log RESTART IDENTITY;
> TRUNCATE TABLE
INSERT INTO log (s) VALUES ('c') RETURNING id;
> 1
> INSERT 0 1
ROLLBACK;
> ROLLBACK
INSERT INTO log (s) VALUES ('d') RETURNING id;
> 3
> INSERT 0 1
BEGIN;
> BEGIN
TRUNCATE log RESTART IDENTITY;
> TRUNCATE TABLE
INSERT INTO log (s) VALUES ('e') RETURNING id;
> 1
> INSERT 0 1
COMMIT;
> COMMIT
INSERT INTO log (s) VALUES ('f') RETURNING id;
> 2
> INSERT 0 1

-- Two transactions define different things at once.
BEGIN;
> BEGIN
CREATE TABLE mine (a int);
> CREATE TABLE
INSERT INTO mine VALUES (1);
> INSERT 0 1
@2 CREATE TABLE theirs AS SELECT 2 AS a;
> SELECT 1
SELECT * FROM mine, theirs;
> 1|2
> SELECT 1
COMMIT;
> COMMIT
@2 SELECT * FROM mine, theirs;
> 1|2
> SELECT 1

BEGIN READ ONLY;
> BEGIN
CREATE TABLE never (a int);
> ERROR 25006
ROLLBACK;
> ROLLBACK

BEGIN;
> BEGIN
CREATE TABLE numbered (id serial, v int);
> CREATE TABLE
INSERT INTO numbered (v) VALUES (1), (2), (3);
> INSERT 0 3
SAVEPOINT s;
> SAVEPOINT
TRUNCATE numbered RESTART IDENTITY;
> TRUNCATE TABLE
ROLLBACK TO s;
> ROLLBACK
INSERT INTO numbered (v) VALUES (4) RETURNING id;
> 4
> INSERT 0 1
COMMIT;
> COMMIT

-- A definition fixes the snapshot.
BEGIN ISOLATION LEVEL REPEATABLE READ;
> BEGIN
CREATE TABLE archive AS TABLE numbered;
> SELECT 4
@2 INSERT INTO numbered VALUES (5, 5);
> INSERT 0 1
DELETE FROM numbered;
> DELETE 4
COMMIT;
> COMMIT
TABLE numbered;
> 5|5
> SELECT 1

-- A table that is being migrated takes no writes, and no other change.
@2 SET statement_timeout = '100ms';
> SET
BEGIN;
> BEGIN
ALTER TABLE numbered ADD w int;
> ALTER TABLE
@2 INSERT INTO numbered VALUES (6, 6);
> ERROR 57014
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
ALTER TABLE numbered RENAME TO former;
> ALTER TABLE
@2 INSERT INTO numbered VALUES (6, 6);
> ERROR 57014
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
TRUNCATE numbered RESTART IDENTITY;
> TRUNCATE TABLE
@2 INSERT INTO numbered VALUES (6, 6);
> ERROR 57014
@2 RESET statement_timeout;
> RESET
@2 SET lock_timeout = '50ms';
> SET
@2 ALTER TABLE numbered ALTER v SET NOT NULL;
> ERROR 55P03
ROLLBACK;
> ROLLBACK
TABLE numbered;
> 5|5
> SELECT 1
