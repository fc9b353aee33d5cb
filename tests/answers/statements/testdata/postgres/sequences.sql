CREATE TABLE t (id serial PRIMARY KEY, big bigint GENERATED ALWAYS AS IDENTITY (START 100 INCREMENT 10), s text);
> CREATE TABLE
INSERT INTO t (s) VALUES ('a'), ('b') RETURNING *;
> 1|100|a
> 2|110|b
> INSERT 0 2
INSERT INTO t (big) VALUES (1);
> ERROR 428C9
INSERT INTO t (big) OVERRIDING SYSTEM VALUE VALUES (1) RETURNING id, big;
> 3|1
> INSERT 0 1
INSERT INTO t (id) VALUES (NULL);
> ERROR 23502
BEGIN;
> BEGIN
INSERT INTO t DEFAULT VALUES RETURNING id;
> 4
> INSERT 0 1
ROLLBACK;
> ROLLBACK
\restart
INSERT INTO t (s) SELECT 'c' FROM generate_series(1, 100);
> INSERT 0 100
SELECT min(id), max(id), max(big) FROM t WHERE s = 'c';
> 5|104|1130
> SELECT 1
TRUNCATE t RESTART IDENTITY;
> TRUNCATE TABLE
INSERT INTO t DEFAULT VALUES RETURNING id, big;
> 1|100
> INSERT 0 1
ALTER TABLE t ALTER big TYPE text;
> ERROR 22023
CREATE TABLE u (a text GENERATED ALWAYS AS IDENTITY);
> ERROR 22023

CREATE SEQUENCE down AS smallint INCREMENT -2 MINVALUE 1 MAXVALUE 5;
> CREATE SEQUENCE
SELECT currval('down');
> ERROR 55000
SELECT nextval('down') FROM generate_series(1, 3);
> 5
> 3
> 1
> SELECT 3
SELECT nextval('down');
> ERROR 2200H
SELECT currval('down');
> 1
> SELECT 1
SELECT setval('down', 4), nextval('down');
> 4|2
> SELECT 1
SELECT setval('down', 4, false), nextval('down');
> 4|4
> SELECT 1
SELECT setval('down', 9);
> ERROR 22003
CREATE SEQUENCE round MAXVALUE 3 START 2 CYCLE;
> CREATE SEQUENCE
SELECT nextval('round') FROM generate_series(1, 5);
> 2
> 3
> 1
> 2
> 3
> SELECT 5
CREATE SEQUENCE edge START 9223372036854775806;
> CREATE SEQUENCE
SELECT nextval('edge'), nextval('edge');
> 9223372036854775806|9223372036854775807
> SELECT 1
SELECT nextval('edge');
> ERROR 2200H
CREATE SEQUENCE bad INCREMENT 0;
> ERROR 22023
CREATE SEQUENCE bad START 0;
> ERROR 22023
CREATE SEQUENCE bad AS integer MAXVALUE 3000000000;
> ERROR 22023
SELECT nextval('t');
> ERROR 42809
BEGIN READ ONLY;
> BEGIN
SELECT nextval('round');
> ERROR 25006
ROLLBACK;
> ROLLBACK

CREATE TABLE v (a bigint DEFAULT nextval('round'), b int);
> CREATE TABLE
DROP SEQUENCE round;
> ERROR 2BP01
DROP SEQUENCE t_id_seq;
> ERROR 2BP01
DROP SEQUENCE round CASCADE;
> DROP SEQUENCE
INSERT INTO v (b) VALUES (1) RETURNING a;
> NULL
> INSERT 0 1
DROP TABLE t;
> DROP TABLE
SELECT nextval('t_id_seq');
> ERROR 42P01
CREATE SEQUENCE watched START 5;
> CREATE SEQUENCE
SELECT last_value, is_called FROM watched;
> 5|f
> SELECT 1
SELECT nextval('watched'), nextval('watched');
> 5|6
> SELECT 1
SELECT w.last_value, is_called FROM watched w;
> 6|t
> SELECT 1
SELECT setval('watched', 20, false);
> 20
> SELECT 1
SELECT last_value, is_called FROM watched;
> 20|f
> SELECT 1

-- A check, a view and a function whose body is not quoted keep the sequences that they name.
CREATE SEQUENCE used;
> CREATE SEQUENCE
CREATE TABLE checked (n bigint CONSTRAINT drawn CHECK (n < nextval('used')));
> CREATE TABLE
ALTER SEQUENCE used RENAME TO renamed;
> ALTER SEQUENCE
INSERT INTO checked VALUES (0);
> INSERT 0 1
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'drawn';
> CHECK ((n < nextval('renamed'::regclass)))
> SELECT 1
ALTER TABLE checked ALTER n TYPE numeric;
> ALTER TABLE
DROP SEQUENCE renamed;
> ERROR 2BP01
DROP SEQUENCE renamed CASCADE;
> DROP SEQUENCE
INSERT INTO checked VALUES (100);
> INSERT 0 1
CREATE SEQUENCE used;
> CREATE SEQUENCE
CREATE VIEW ticket AS SELECT nextval('used');
> CREATE VIEW
CREATE VIEW tickets AS SELECT * FROM ticket;
> CREATE VIEW
\restart
DROP SEQUENCE used;
> ERROR 2BP01
CREATE OR REPLACE VIEW ticket AS SELECT 0::bigint AS nextval;
> CREATE VIEW
CREATE FUNCTION quoted() RETURNS bigint LANGUAGE sql AS 'SELECT nextval(''used'')';
> CREATE FUNCTION
DROP SEQUENCE used;
> DROP SEQUENCE
CREATE SEQUENCE used;
> CREATE SEQUENCE
CREATE FUNCTION draw() RETURNS bigint RETURN nextval('used');
> CREATE FUNCTION
DROP SEQUENCE used;
> ERROR 2BP01
CREATE OR REPLACE VIEW ticket AS SELECT nextval('used');
> CREATE VIEW
DROP SEQUENCE used CASCADE;
> DROP SEQUENCE
SELECT * FROM tickets;
> ERROR 42P01
SELECT draw();
> ERROR 42883

-- So they keep the table that owns one. The sequence of an identity goes only with that.
CREATE TABLE owner (id serial, copy bigint DEFAULT currval('owner_id_seq'), n int GENERATED ALWAYS AS IDENTITY);
> CREATE TABLE
INSERT INTO owner DEFAULT VALUES RETURNING *;
> 1|1|1
> INSERT 0 1
CREATE VIEW next_id AS SELECT nextval('owner_id_seq');
> CREATE VIEW
DROP TABLE owner;
> ERROR 2BP01
DROP SEQUENCE owner_n_seq CASCADE;
> ERROR 2BP01
DROP TABLE owner CASCADE;
> DROP TABLE
SELECT * FROM next_id;
> ERROR 42P01

-- So do a parameter's default, and the other columns and the checks of the table that loses the sequence with a column.
CREATE SEQUENCE given;
> CREATE SEQUENCE
CREATE FUNCTION numbered(n bigint DEFAULT nextval('given')) RETURNS bigint LANGUAGE sql AS 'SELECT n';
> CREATE FUNCTION
DROP SEQUENCE given;
> ERROR 2BP01
DROP FUNCTION numbered;
> DROP FUNCTION
DROP SEQUENCE given;
> DROP SEQUENCE
CREATE TABLE narrowed (a serial, b bigint DEFAULT nextval('narrowed_a_seq') CHECK (b <= currval('narrowed_a_seq')));
> CREATE TABLE
ALTER TABLE narrowed DROP a;
> ERROR 2BP01
ALTER TABLE narrowed DROP a CASCADE;
> ALTER TABLE
INSERT INTO narrowed VALUES (DEFAULT), (100) RETURNING *;
> NULL
> 100
> INSERT 0 2

-- A check goes on naming a table that is stored anew.
CREATE TABLE selfish (n oid CHECK (n <> 'selfish'::regclass));
> CREATE TABLE
ALTER TABLE selfish ADD PRIMARY KEY (n);
> ALTER TABLE
INSERT INTO selfish VALUES ('selfish'::regclass);
> ERROR 23514
