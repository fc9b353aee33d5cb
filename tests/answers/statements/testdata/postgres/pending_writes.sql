-- A row that an open transaction has updated or deleted is locked for those who ask.
CREATE TABLE jobs (id int PRIMARY KEY, code text UNIQUE, worker text);
> CREATE TABLE
INSERT INTO jobs SELECT i, 'j' || i FROM generate_series(1, 6) i;
> INSERT 0 6
@2 PREPARE free AS SELECT array_agg(id ORDER BY id) FROM (SELECT id FROM jobs FOR UPDATE SKIP LOCKED) s;
> PREPARE
@2 PREPARE keys AS SELECT array_agg(id ORDER BY id) FROM (SELECT id FROM jobs FOR KEY SHARE SKIP LOCKED) s;
> PREPARE
BEGIN;
> BEGIN
UPDATE jobs SET worker = 'a' WHERE id = 1;
> UPDATE 1
DELETE FROM jobs WHERE id = 2;
> DELETE 1
SAVEPOINT s;
> SAVEPOINT
MERGE INTO jobs USING (VALUES (3)) s (id) ON jobs.id = s.id WHEN MATCHED THEN UPDATE SET code = 'x';
> MERGE 1
INSERT INTO jobs VALUES (4), (7) ON CONFLICT (id) DO UPDATE SET worker = 'a';
> INSERT 0 2
@2 EXECUTE free;
> {5,6}
> SELECT 1
@2 EXECUTE keys;
> {1,4,5,6}
> SELECT 1
@2 SELECT FROM jobs WHERE id = 1 FOR SHARE NOWAIT;
> ERROR 55P03
@2 UPDATE jobs SET worker = 'b' WHERE id = (SELECT id FROM jobs WHERE worker IS NULL ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
> 5
> UPDATE 1
ROLLBACK TO s;
> ROLLBACK
@2 EXECUTE free;
> {3,4,5,6}
> SELECT 1
@2 EXECUTE keys;
> {1,3,4,5,6}
> SELECT 1

-- A lock waits for the commit, and then sees what that has written.
@2 SELECT id, worker FROM jobs WHERE id < 3 FOR UPDATE &;
> waits
UPDATE jobs SET worker = 'c' WHERE id = 1;
> UPDATE 1
SELECT id FROM jobs WHERE id = 1 FOR UPDATE;
> 1
> SELECT 1
COMMIT;
> COMMIT
&;
> 1|c
> SELECT 1
@2 EXECUTE free;
> {1,3,4,5,6}
> SELECT 1

-- So an update that changes nothing guards what follows it, and a parent that is being deleted gains no child.
CREATE TABLE results (job int);
> CREATE TABLE
BEGIN;
> BEGIN
UPDATE jobs SET worker = worker WHERE id = 3;
> UPDATE 1
INSERT INTO results SELECT 3 WHERE NOT EXISTS (SELECT FROM results);
> INSERT 0 1
@2 BEGIN;
> BEGIN
@2 SELECT id FROM jobs WHERE id = 3 FOR UPDATE &;
> waits
COMMIT;
> COMMIT
&;
> 3
> SELECT 1
@2 INSERT INTO results SELECT 3 WHERE NOT EXISTS (SELECT FROM results);
> INSERT 0 0
@2 COMMIT;
> COMMIT
BEGIN;
> BEGIN
DELETE FROM jobs WHERE id = 4;
> DELETE 1
@2 INSERT INTO results SELECT id FROM jobs WHERE id = 4 FOR KEY SHARE &;
> waits
COMMIT;
> COMMIT
&;
> INSERT 0 0
SELECT * FROM results;
> 3
> SELECT 1

-- A rollback or a failure ends the wait. A table needs no key.
BEGIN;
> BEGIN
DELETE FROM results;
> DELETE 1
@2 SELECT job FROM results FOR SHARE &;
> waits
SELECT 1 / 0;
> ERROR 22012
&;
> 3
> SELECT 1
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
UPDATE results SET job = 9;
> UPDATE 1
ROLLBACK;
> ROLLBACK
@2 SELECT job FROM results FOR UPDATE NOWAIT;
> 3
> SELECT 1

-- A weaker lock that is given up leaves that of the write.
BEGIN;
> BEGIN
UPDATE jobs SET worker = 'd' WHERE id = 6;
> UPDATE 1
SAVEPOINT s;
> SAVEPOINT
SELECT id FROM jobs WHERE id = 6 FOR KEY SHARE;
> 6
> SELECT 1
ROLLBACK TO s;
> ROLLBACK
@2 EXECUTE free;
> {1,3,5}
> SELECT 1
@2 BEGIN ISOLATION LEVEL REPEATABLE READ;
> BEGIN
@2 SELECT id FROM jobs WHERE id = 6 FOR UPDATE &;
> waits
COMMIT;
> COMMIT
&;
> ERROR 40001
@2 ROLLBACK;
> ROLLBACK
