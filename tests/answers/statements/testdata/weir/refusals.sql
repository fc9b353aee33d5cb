-- The system columns are refused by name, where PostgreSQL has them.
CREATE TABLE t (id int PRIMARY KEY, s text);
> CREATE TABLE
SELECT ctid FROM t;
> ERROR 0A000: the system column ctid is not supported
SELECT (SELECT t.xmin) FROM t;
> ERROR 0A000: the system column xmin is not supported
DELETE FROM t WHERE tableoid = 1;
> ERROR 0A000: the system column tableoid is not supported
SELECT ctid FROM (SELECT * FROM t) q;
> ERROR 42703: column "ctid" does not exist

SELECT COLLATION FOR (c) FROM (SELECT s COLLATE "C" FROM t) q (c);
> ERROR 0A000: COLLATION FOR of a value that may take its collation from another part of the query is not supported
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
> ERROR 0A000: this action of ALTER (EnableRowSecurity) is not supported

-- A cursor without SCROLL keeps only its first rows.
BEGIN;
> BEGIN
DECLARE c CURSOR FOR SELECT n, repeat('x', 1000) FROM generate_series(1, 3000) n;
> DECLARE CURSOR
MOVE 2000 c;
> MOVE 2000
MOVE ALL c;
> MOVE 1000
FETCH PRIOR c;
> ERROR 0A000: moving back in a cursor that was declared without SCROLL, and keeps no rows, is not supported
ROLLBACK;
> ROLLBACK
