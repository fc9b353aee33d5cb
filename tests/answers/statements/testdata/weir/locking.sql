CREATE TABLE t (id int PRIMARY KEY, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, 0), (2, 0);
> INSERT 0 2

-- The transaction that closes a cycle fails at once.
BEGIN;
> BEGIN
SELECT FROM t WHERE id = 1 FOR UPDATE;
> 
> SELECT 1
@2 BEGIN;
> BEGIN
@2 SELECT FROM t WHERE id = 2 FOR UPDATE;
> 
> SELECT 1
@2 SELECT FROM t WHERE id = 1 FOR UPDATE &;
> waits
UPDATE t SET n = 1 WHERE id = 2;
> ERROR 40P01: deadlock detected This transaction waits for a row that another has locked, and that one waits for this.
&;
> 
> SELECT 1
ROLLBACK;
> ROLLBACK
@2 ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
SELECT FROM t WHERE id = 1 FOR SHARE;
> 
> SELECT 1
@2 BEGIN;
> BEGIN
@2 SELECT FROM t WHERE id = 1 FOR SHARE;
> 
> SELECT 1
@2 UPDATE t SET n = 2 WHERE id = 1 &;
> waits
UPDATE t SET n = 1 WHERE id = 1;
> ERROR 40P01: deadlock detected This transaction waits for a row that another has locked, and that one waits for this.
&;
> UPDATE 1
ROLLBACK;
> ROLLBACK
@2 COMMIT;
> COMMIT

-- Two writes of one row do not wait for each other, though a lock waits for both. The second to commit fails.
@2 BEGIN;
> BEGIN
@2 UPDATE t SET n = 3 WHERE id = 1;
> UPDATE 1
BEGIN;
> BEGIN
UPDATE t SET n = 4 WHERE id = 1;
> UPDATE 1
SELECT n FROM t WHERE id = 2 FOR UPDATE;
> 0
> SELECT 1
@2 COMMIT;
> COMMIT
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update

-- A write beyond a transaction's first 10,000 rows holds no lock. Its commit waits, and fails if the holder has changed the row.
CREATE TABLE many AS SELECT generate_series(1, 20000) AS id;
> SELECT 20000
@2 BEGIN;
> BEGIN
@2 UPDATE many SET id = -id WHERE id <= 10000;
> UPDATE 10000
@2 UPDATE t SET n = 5 WHERE id = 1;
> UPDATE 1
BEGIN;
> BEGIN
SELECT id FROM many WHERE id <= 10000 FOR UPDATE SKIP LOCKED;
> SELECT 0
SELECT n FROM t WHERE id = 1 FOR UPDATE;
> 3
> SELECT 1
@2 COMMIT &;
> waits
UPDATE t SET n = 4 WHERE id = 1;
> UPDATE 1
COMMIT;
> COMMIT
&;
> ERROR 40001: could not serialize access due to concurrent update
@2 BEGIN;
> BEGIN
@2 CREATE TABLE other (id int);
> CREATE TABLE
@2 UPDATE many SET id = -id WHERE id <= 10000;
> UPDATE 10000
@2 UPDATE t SET n = 5 WHERE id = 1;
> UPDATE 1
BEGIN;
> BEGIN
SELECT n FROM t WHERE id = 1 FOR UPDATE;
> 4
> SELECT 1
@2 COMMIT &;
> waits
COMMIT;
> COMMIT
&;
> COMMIT
SELECT * FROM t ORDER BY id;
> 1|5
> 2|0
> SELECT 2

-- A cycle through uncommitted writes is a deadlock too.
BEGIN;
> BEGIN
UPDATE t SET n = 6 WHERE id = 1;
> UPDATE 1
@2 BEGIN;
> BEGIN
@2 UPDATE t SET n = 6 WHERE id = 2;
> UPDATE 1
@2 SELECT n FROM t WHERE id = 1 FOR UPDATE &;
> waits
SELECT n FROM t WHERE id = 2 FOR UPDATE;
> ERROR 40P01: deadlock detected This transaction waits for a row that another has locked, and that one waits for this.
&;
> 5
> SELECT 1
ROLLBACK;
> ROLLBACK
@2 ROLLBACK;
> ROLLBACK

-- A transaction that has locked a table does not wait long for a row, whose holder may need the table.
BEGIN;
> BEGIN
SELECT FROM t WHERE id = 1 FOR UPDATE;
> 
> SELECT 1
INSERT INTO other VALUES (1);
> INSERT 0 1
@2 BEGIN;
> BEGIN
@2 ALTER TABLE other ALTER id SET NOT NULL;
> ALTER TABLE
@2 SELECT FROM t WHERE id = 1 FOR UPDATE;
> ERROR 40P01: deadlock suspected This transaction has altered a table, and has waited a second for a row. The row's holder may be waiting for the table.
COMMIT;
> COMMIT
@2 ROLLBACK;
> ROLLBACK

-- Locks count against the memory of a query.
SET query_memory = '2MB';
> SET
SELECT FROM many FOR UPDATE;
> ERROR 53200: the statement needs more than 2048 kB of memory
RESET query_memory;
> RESET
@2 SELECT count(*) FROM (SELECT FROM many FOR UPDATE NOWAIT) s;
> 20000
> SELECT 1

-- What is refused.
CREATE SOURCE events (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
CREATE TABLE fed (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE
SELECT * FROM events FOR UPDATE;
> ERROR 42809: cannot lock rows in source "events"
SELECT * FROM fed FOR SHARE;
> ERROR 42809: cannot lock rows in table "fed", whose rows come from elsewhere
SELECT * FROM pg_class FOR UPDATE;
> ERROR 42809: cannot lock rows in system relation "pg_class"
CREATE VIEW v AS SELECT * FROM t FOR UPDATE;
> ERROR 0A000: FOR UPDATE in a definition or a subscription is not supported
CREATE MATERIALIZED VIEW v AS SELECT * FROM t FOR UPDATE;
> ERROR 0A000: FOR UPDATE in a definition or a subscription is not supported
CREATE TABLE v AS SELECT * FROM t FOR UPDATE;
> ERROR 0A000: FOR UPDATE in CREATE TABLE AS is not supported
SUBSCRIBE (SELECT * FROM t FOR UPDATE);
> ERROR 0A000: FOR UPDATE in a definition or a subscription is not supported

-- Locking takes the right to update, also on each view on the way.
CREATE VIEW v AS SELECT * FROM t;
> CREATE VIEW
CREATE ROLE clerk;
> CREATE ROLE
GRANT SELECT ON t, v TO clerk;
> GRANT
@2 SET ROLE clerk;
> SET
@2 SELECT FROM t FOR KEY SHARE;
> ERROR 42501: permission denied for table t
@2 SELECT FROM v FOR UPDATE;
> ERROR 42501: permission denied for view v
GRANT UPDATE ON v TO clerk;
> GRANT
@2 SELECT FROM v FOR UPDATE;
> 
> 
> SELECT 2
