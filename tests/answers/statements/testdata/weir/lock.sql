CREATE TABLE t (n int);
> CREATE TABLE
INSERT INTO t VALUES (1);
> INSERT 0 1
LOCK TABLE t IN ACCESS SHARE MODE;
> ERROR 25P01: LOCK TABLE can only be used in transaction blocks
BEGIN;
> BEGIN
LOCK TABLE t IN ACCESS SHARE MODE;
> ERROR 0A000: LOCK TABLE outside a REPEATABLE READ transaction is not supported
ROLLBACK;
> ROLLBACK
LOCK TABLE t;
> ERROR 0A000: LOCK TABLE in a mode other than ACCESS SHARE is not supported
-- The table stays readable, though no one has to wait.
BEGIN ISOLATION LEVEL REPEATABLE READ;
> BEGIN
LOCK TABLE t IN ACCESS SHARE MODE;
> LOCK TABLE
@2 DROP TABLE t;
> DROP TABLE
TABLE t;
> 1
> SELECT 1
LOCK TABLE nothing IN ACCESS SHARE MODE;
> ERROR 42P01: relation "nothing" does not exist
ROLLBACK;
> ROLLBACK
CREATE TABLE secret (n serial);
> CREATE TABLE
CREATE MATERIALIZED VIEW position AS SELECT last_value FROM secret_n_seq;
> ERROR 0A000: a materialized view or sink over the sequence "secret_n_seq" is not supported
CREATE ROLE stranger;
> CREATE ROLE
SET ROLE stranger;
> SET
BEGIN ISOLATION LEVEL REPEATABLE READ;
> BEGIN
LOCK TABLE secret IN ACCESS SHARE MODE;
> ERROR 42501: permission denied for table secret
ROLLBACK;
> ROLLBACK
SELECT last_value FROM secret_n_seq;
> ERROR 42501: permission denied for sequence secret_n_seq
