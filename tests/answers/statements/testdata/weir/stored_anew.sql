CREATE TYPE mood AS ENUM ('a', 'b');
> CREATE TYPE
CREATE TABLE accounts (id int PRIMARY KEY, balance int, m mood);
> CREATE TABLE
INSERT INTO accounts VALUES (1, 100, 'a');
> INSERT 0 1
CREATE TABLE audit (n int);
> CREATE TABLE

-- A transaction fails once another has stored anew a table in which it has locked a row.
BEGIN;
> BEGIN
SELECT balance FROM accounts WHERE id = 1 FOR UPDATE;
> 100
> SELECT 1
@2 ALTER TYPE mood RENAME VALUE 'b' TO 'c';
> ALTER TYPE
@2 UPDATE accounts SET balance = balance - 30;
> UPDATE 1
UPDATE accounts SET balance = 90 WHERE id = 1;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
COMMIT;
> ROLLBACK
SELECT balance FROM accounts;
> 70
> SELECT 1

-- So does its commit, whatever it has written.
BEGIN;
> BEGIN
SELECT balance FROM accounts FOR SHARE;
> 70
> SELECT 1
INSERT INTO audit VALUES (1);
> INSERT 0 1
@2 ALTER TABLE accounts DROP CONSTRAINT accounts_pkey;
> ALTER TABLE
COMMIT;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
BEGIN ISOLATION LEVEL REPEATABLE READ;
> BEGIN
SELECT balance FROM accounts FOR UPDATE;
> 70
> SELECT 1
@2 ALTER TABLE accounts ADD PRIMARY KEY (id);
> ALTER TABLE
SELECT balance FROM accounts;
> 70
> SELECT 1
COMMIT;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
BEGIN;
> BEGIN
SELECT balance FROM accounts FOR UPDATE;
> 70
> SELECT 1
CREATE TABLE other (n int);
> CREATE TABLE
@2 ALTER TABLE accounts ALTER balance TYPE numeric;
> ALTER TABLE
COMMIT;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
SELECT count(*) FROM audit;
> 0
> SELECT 1

-- A lock that has been given up does not count, and neither does the transaction's own change.
BEGIN;
> BEGIN
SAVEPOINT s;
> SAVEPOINT
SELECT balance FROM accounts FOR UPDATE;
> 70
> SELECT 1
@2 ALTER TYPE mood RENAME VALUE 'c' TO 'd';
> ALTER TYPE
SELECT balance FROM accounts;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
ROLLBACK TO s;
> ROLLBACK
SELECT balance FROM accounts FOR UPDATE;
> 70
> SELECT 1
UPDATE accounts SET balance = 60;
> UPDATE 1
ALTER TYPE mood RENAME VALUE 'd' TO 'e';
> ALTER TYPE
SELECT balance FROM accounts FOR UPDATE;
> 60
> SELECT 1
COMMIT;
> COMMIT

-- A transaction never reads on without its own writes.
BEGIN;
> BEGIN
INSERT INTO accounts VALUES (2, 0, 'a');
> INSERT 0 1
@2 ALTER TYPE mood RENAME VALUE 'e' TO 'f';
> ALTER TYPE
SELECT count(*) FROM accounts;
> ERROR 40001: could not serialize access due to a concurrent change of table "accounts"
ROLLBACK;
> ROLLBACK
INSERT INTO audit VALUES (1);
> INSERT 0 1
CREATE TEMP TABLE batch (n int, m mood) ON COMMIT DELETE ROWS;
> CREATE TABLE
BEGIN;
> BEGIN
WITH moved AS (DELETE FROM audit RETURNING n) INSERT INTO batch SELECT n, 'a' FROM moved;
> INSERT 0 1
@2 ALTER TYPE mood RENAME VALUE 'f' TO 'g';
> ALTER TYPE
INSERT INTO accounts SELECT 3, n, m FROM batch;
> ERROR 40001: could not serialize access due to a concurrent change of table "batch"
COMMIT;
> ROLLBACK
SELECT count(*) FROM audit;
> 1
> SELECT 1
