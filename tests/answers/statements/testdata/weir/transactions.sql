CREATE TABLE t (id int PRIMARY KEY, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 10), (2, 20);
> INSERT 0 2
CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS v FROM t;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW twice AS SELECT v * 2 AS v FROM total;
> CREATE MATERIALIZED VIEW

-- A transaction sees its own writes through views.
BEGIN;
> BEGIN
UPDATE t SET v = v + 1;
> UPDATE 2
SELECT * FROM total, twice;
> 32|64
> SELECT 1
@2 SELECT * FROM total, twice;
> 30|60
> SELECT 1
COMMIT;
> COMMIT
@2 SELECT * FROM total, twice;
> 32|64
> SELECT 1

-- An update is never lost.
BEGIN;
> BEGIN
UPDATE t SET v = v + 1 WHERE id = 1;
> UPDATE 1
@2 UPDATE t SET v = v + 100 WHERE id = 1;
> UPDATE 1
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update
SELECT v FROM t WHERE id = 1;
> 111
> SELECT 1
BEGIN;
> BEGIN
INSERT INTO t VALUES (3, 1);
> INSERT 0 1
@2 INSERT INTO t VALUES (3, 2);
> INSERT 0 1
COMMIT;
> ERROR 40001: could not serialize access due to concurrent insert Key (id)=(3) already exists.

CREATE TABLE u (a int);
> CREATE TABLE
BEGIN;
> BEGIN
INSERT INTO u VALUES (1);
> INSERT 0 1
@2 DROP TABLE u;
> DROP TABLE
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update The table "u" was altered or dropped.

CREATE SOURCE events (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
CREATE MATERIALIZED VIEW joined AS SELECT count(*) FROM events JOIN t USING (id);
> NOTICE 00000: this query's state can grow for as long as rows arrive in events The join stores left rows.
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
DELETE FROM t;
> DELETE 3
SELECT * FROM joined;
> ERROR 0A000: cannot read "joined" in a transaction that has written to its inputs The view would have to be computed again, but the source events keeps no rows.
ROLLBACK;
> ROLLBACK

BEGIN ISOLATION LEVEL SERIALIZABLE;
> ERROR 0A000: transaction_isolation = "serializable" is not supported
SET lc_time = 'de_DE';
> ERROR 0A000: lc_time = "de_DE" is not supported
SET client_encoding = 'LATIN1';
> ERROR 0A000: client_encoding = "LATIN1" is not supported
