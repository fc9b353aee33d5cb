CREATE TABLE t (id int PRIMARY KEY, v int);
> CREATE TABLE
CREATE TABLE keyless (v int);
> CREATE TABLE
CREATE TABLE bookings (who text);
> CREATE TABLE
INSERT INTO t VALUES (1, 5), (2, 6); INSERT INTO keyless VALUES (1);
> INSERT 0 2
> INSERT 0 1

-- An update that leaves a row as it was conflicts with a change of that row. Otherwise the table would end with one row of each transaction.
BEGIN; UPDATE t SET v = 5;
> BEGIN
> UPDATE 2
@2 UPDATE t SET v = 6;
> UPDATE 2
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update
SELECT * FROM t ORDER BY id;
> 1|6
> 2|6
> SELECT 2

-- So two transactions that both touch a row cannot both act on what they saw.
BEGIN; UPDATE keyless SET v = v; INSERT INTO bookings SELECT 'ann' WHERE NOT EXISTS (SELECT FROM bookings);
> BEGIN
> UPDATE 1
> INSERT 0 1
@2 BEGIN; UPDATE keyless SET v = v; INSERT INTO bookings SELECT 'bob' WHERE NOT EXISTS (SELECT FROM bookings); COMMIT;
> BEGIN
> UPDATE 1
> INSERT 0 1
> COMMIT
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update
SELECT * FROM bookings;
> bob
> SELECT 1

-- It also conflicts with a change that commits after it.
BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM bookings;
> BEGIN
> 1
> SELECT 1
@2 INSERT INTO t VALUES (1, 6) ON CONFLICT (id) DO UPDATE SET v = excluded.v; INSERT INTO bookings VALUES ('cy');
> INSERT 0 1
> INSERT 0 1
DELETE FROM t WHERE id = 1;
> DELETE 1
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update

-- Other rows, rows that a transaction adds and removes, and later transactions are not held up.
BEGIN; UPDATE t SET v = 7 WHERE id = 2; INSERT INTO t VALUES (3, 0); DELETE FROM t WHERE id = 3;
> BEGIN
> UPDATE 1
> INSERT 0 1
> DELETE 1
@2 UPDATE t SET v = v WHERE id = 1; INSERT INTO bookings VALUES ('di');
> UPDATE 1
> INSERT 0 1
COMMIT;
> COMMIT
BEGIN; UPDATE t SET v = v; COMMIT;
> BEGIN
> UPDATE 2
> COMMIT
BEGIN; UPDATE t SET v = v + 1; COMMIT;
> BEGIN
> UPDATE 2
> COMMIT
SELECT * FROM t ORDER BY id;
> 1|7
> 2|8
> SELECT 2

-- A conflict is found also when more rows have been touched than the server remembers.
INSERT INTO t SELECT g, 0 FROM generate_series(3, 20000) g;
> INSERT 0 19998
BEGIN; UPDATE t SET v = 0 WHERE id = 1;
> BEGIN
> UPDATE 1
@2 UPDATE t SET v = v; INSERT INTO bookings VALUES ('ed');
> UPDATE 20000
> INSERT 0 1
COMMIT;
> ERROR 40001: could not serialize access due to concurrent update
BEGIN; UPDATE t SET v = 0 WHERE id = 1; COMMIT;
> BEGIN
> UPDATE 1
> COMMIT
