CREATE TABLE t (id int PRIMARY KEY, k int, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 1, 10), (2, 1, 20), (3, 2, 5);
> INSERT 0 3
CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total, count(*) AS n FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW best AS SELECT max(total) FROM totals;
> CREATE MATERIALIZED VIEW

-- The old views serve until the commit, and the transaction sees the new.
BEGIN;
> BEGIN
INSERT INTO t VALUES (4, 2, 100);
> INSERT 0 1
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) + 1 AS total, count(*) AS n FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW least AS SELECT min(total) FROM totals;
> CREATE MATERIALIZED VIEW
SELECT * FROM best, least;
> 106|31
> SELECT 1
@2 INSERT INTO t VALUES (5, 1, 1);
> INSERT 0 1
@2 TABLE best;
> 31
> SELECT 1
@2 TABLE least;
> ERROR 42P01: relation "least" does not exist
COMMIT;
> COMMIT
@2 SELECT * FROM best, least;
> 106|32
> SELECT 1

-- A view whose join keeps no state shows a transaction its own writes.
CREATE TABLE names (k int PRIMARY KEY, name text);
> CREATE TABLE
INSERT INTO names VALUES (1, 'one'), (2, 'two');
> INSERT 0 2
CREATE MATERIALIZED VIEW named AS SELECT name, count(*) FROM t JOIN names USING (k) GROUP BY name;
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
INSERT INTO t VALUES (6, 2, 0);
> INSERT 0 1
TABLE named ORDER BY name;
> one|3
> two|3
> SELECT 2
ROLLBACK;
> ROLLBACK

-- A column that nothing reads can be dropped or renamed, and one that is read cannot.
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT count(*) AS orders, k, sum(v) AS total FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
TABLE totals ORDER BY k;
> 3|1|31
> 2|2|105
> SELECT 2
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS amount FROM t GROUP BY k;
> ERROR 2BP01: cannot change materialized view totals because materialized view best depends on it It reads the column total.
CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v)::text::jsonb AS total FROM t GROUP BY k;
> ERROR 2BP01: cannot change materialized view totals because materialized view best depends on it Its query could not follow: function max(jsonb) does not exist.
\restart
INSERT INTO t VALUES (6, 3, 1);
> INSERT 0 1
TABLE totals ORDER BY k;
> 1|31
> 2|105
> 3|1
> SELECT 3
SELECT * FROM best, least;
> 105|1
> SELECT 1

-- A wider type goes through the views.
ALTER TABLE t ALTER v TYPE bigint;
> ALTER TABLE
INSERT INTO t VALUES (7, 3, 9000000000000000000), (8, 3, 9000000000000000000);
> INSERT 0 2
SELECT *, pg_typeof(max) FROM best;
> 18000000000000000001|numeric
> SELECT 1
DELETE FROM t WHERE id > 5;
> DELETE 3

-- So does another type, and a plain view's new query.
CREATE VIEW large AS SELECT id, k FROM t WHERE v >= 10;
> CREATE VIEW
CREATE MATERIALIZED VIEW large_keys AS SELECT k, count(*) FROM large GROUP BY k;
> CREATE MATERIALIZED VIEW
CREATE OR REPLACE VIEW large AS SELECT k FROM t WHERE v >= 20;
> CREATE VIEW
TABLE large_keys ORDER BY k;
> 1|1
> 2|1
> SELECT 2
ALTER TABLE names ALTER name TYPE char(5);
> ALTER TABLE
INSERT INTO t VALUES (6, 2, 30);
> INSERT 0 1
SELECT name::text || '|', count FROM named ORDER BY name;
> one||3
> two||3
> SELECT 2
TABLE large_keys ORDER BY k;
> 1|1
> 2|2
> SELECT 2

-- NOT NULL may have been relied on.
CREATE TABLE strict (a int NOT NULL);
> CREATE TABLE
CREATE MATERIALIZED VIEW unknown AS SELECT count(*) FROM strict WHERE a IS NULL;
> CREATE MATERIALIZED VIEW
ALTER TABLE strict ALTER a DROP NOT NULL;
> ALTER TABLE
INSERT INTO strict VALUES (NULL);
> INSERT 0 1
TABLE unknown;
> 1
> SELECT 1

-- After a swap, dependants follow the names.
CREATE MATERIALIZED VIEW next_totals AS SELECT -sum(v) AS total, k FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
ALTER MATERIALIZED VIEW totals SWAP WITH next_totals;
> ALTER MATERIALIZED VIEW
SELECT * FROM best, least;
> -31|-135
> SELECT 1
DROP MATERIALIZED VIEW next_totals;
> DROP MATERIALIZED VIEW
INSERT INTO t VALUES (7, 4, 1);
> INSERT 0 1
TABLE best;
> -1
> SELECT 1
SHOW CREATE MATERIALIZED VIEW best;
> public.best|CREATE MATERIALIZED VIEW best AS
> SELECT max(total) FROM totals
> CREATE MATERIALIZED VIEW

-- The second of two transactions that change one object fails.
BEGIN;
> BEGIN
CREATE OR REPLACE MATERIALIZED VIEW least AS SELECT min(total) - 1 AS min FROM totals;
> CREATE MATERIALIZED VIEW
@2 DROP MATERIALIZED VIEW least;
> DROP MATERIALIZED VIEW
COMMIT;
> ERROR 40001: could not serialize access due to a concurrent change of materialized view least
BEGIN;
> BEGIN
CREATE TABLE contested (a int);
> CREATE TABLE
@2 CREATE TABLE contested (b int);
> CREATE TABLE
COMMIT;
> ERROR 42P07: relation "contested" already exists
BEGIN;
> BEGIN
DROP TABLE contested;
> DROP TABLE
@2 CREATE VIEW late AS TABLE contested;
> CREATE VIEW
COMMIT;
> ERROR 2BP01: cannot drop table contested because view late has been made from it meanwhile
TABLE late;
> SELECT 0

-- So does one whose view was planned over what has since been given another meaning.
CREATE TABLE pair AS SELECT 10 AS a, 20 AS b;
> SELECT 1
CREATE MATERIALIZED VIEW both_columns AS SELECT a, b FROM pair;
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
CREATE MATERIALIZED VIEW first_column AS SELECT a FROM both_columns;
> CREATE MATERIALIZED VIEW
@2 CREATE OR REPLACE MATERIALIZED VIEW both_columns AS SELECT b, a FROM pair;
> CREATE MATERIALIZED VIEW
COMMIT;
> ERROR 40001: materialized view "both_columns" was altered while "first_column" was being built
CREATE VIEW inner_view AS SELECT a FROM pair;
> CREATE VIEW
CREATE VIEW outer_view AS TABLE inner_view;
> CREATE VIEW
BEGIN;
> BEGIN
CREATE MATERIALIZED VIEW first_column AS TABLE outer_view;
> CREATE MATERIALIZED VIEW
@2 CREATE OR REPLACE VIEW inner_view AS SELECT b AS a FROM pair;
> CREATE VIEW
COMMIT;
> ERROR 40001: view "outer_view" was altered while "first_column" was being built
CREATE VIEW hours AS SELECT extract(hour FROM to_timestamp(a)) AS hour FROM pair;
> CREATE VIEW
BEGIN;
> BEGIN
CREATE MATERIALIZED VIEW first_column AS TABLE hours;
> CREATE MATERIALIZED VIEW
@2 SET TIME ZONE 'Asia/Tokyo'; CREATE OR REPLACE VIEW hours AS SELECT extract(hour FROM to_timestamp(a)) AS hour FROM pair; RESET TIME ZONE;
> SET
> CREATE VIEW
> RESET
COMMIT;
> ERROR 40001: view "hours" was altered while "first_column" was being built
CREATE MATERIALIZED VIEW other_columns AS SELECT -b AS b, -a AS a FROM pair;
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
ALTER MATERIALIZED VIEW both_columns SWAP WITH other_columns;
> ALTER MATERIALIZED VIEW
@2 CREATE MATERIALIZED VIEW first_column AS SELECT a FROM both_columns;
> CREATE MATERIALIZED VIEW
COMMIT;
> ERROR 40001: materialized view "other_columns" was altered while "first_column" was being built
BEGIN;
> BEGIN
CREATE INDEX ON pair (a);
> CREATE INDEX
@2 CREATE SCHEMA elsewhere; ALTER TABLE pair SET SCHEMA elsewhere;
> CREATE SCHEMA
> ALTER TABLE
COMMIT;
> ERROR 40001: table "pair" was altered while "pair_a_idx" was being built

-- What no rollback could undo is refused before it is tried.
BEGIN;
> BEGIN
CREATE SOURCE shop WITH (connector = 'postgres-cdc', hostname = '127.0.0.1', port = 1, username = 'u', database.name = 'd');
> ERROR 25001: CREATE of a source that replicates a database cannot run inside a transaction block
ROLLBACK;
> ROLLBACK
CREATE SOURCE events (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
BEGIN;
> BEGIN
ALTER SOURCE events RESUME;
> ERROR 25001: RESUME cannot run inside a transaction block
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
CREATE TABLE kept (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE
FLUSH;
> FLUSH
ROLLBACK;
> ROLLBACK

-- A source changes under its views.
CREATE MATERIALIZED VIEW seen AS SELECT count(*), sum(id) FROM events;
> CREATE MATERIALIZED VIEW
ALTER SOURCE events RENAME COLUMN id TO number;
> ALTER SOURCE
ALTER SOURCE events ADD COLUMN twice AS 2 * number;
> WARNING 01000
> ALTER SOURCE
ALTER SOURCE events ALTER number TYPE bigint;
> ERROR 0A000: cannot alter type of a generated column, or of one that such a column uses
CREATE MATERIALIZED VIEW twice AS SELECT sum(twice) FROM events;
> WARNING 01000
> CREATE MATERIALIZED VIEW
SELECT *, pg_typeof(seen.sum) FROM seen, twice;
> 3|7|14|bigint
> SELECT 1
CREATE OR REPLACE SOURCE events (number bigint FIELD 'id', twice AS 3 * number) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> WARNING 01000
> WARNING 01000
> CREATE SOURCE
SELECT * FROM seen, twice;
> 3|7|21
> SELECT 1
CREATE OR REPLACE SOURCE events (number bigint FIELD 'id') WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> ERROR 2BP01: cannot change source events because materialized view twice depends on it It reads the column twice.
