CREATE TABLE t (id int, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 10), (1, 10);
> INSERT 0 2
CREATE MATERIALIZED VIEW total WITH (retain_history = '1 hour') AS SELECT sum(v) FROM t;
> CREATE MATERIALIZED VIEW
BEGIN;
> BEGIN
DECLARE c CURSOR FOR SUBSCRIBE total;
> DECLARE CURSOR
DECLARE q CURSOR FOR SUBSCRIBE (SELECT DISTINCT id FROM t) WITH (SNAPSHOT = false);
> DECLARE CURSOR
MOVE ALL c;
> MOVE 1
FETCH ALL c WITH (timeout = '0s');
> FETCH 0
@2 INSERT INTO t VALUES (2, 5);
> INSERT 0 1
@2 DELETE FROM t WHERE id = 1;
> DELETE 2
MOVE 1 c;
> MOVE 1
MOVE ALL c;
> MOVE 3
MOVE ALL q;
> MOVE 2
FETCH ALL q WITH (timeout = 'soon');
> ERROR 22023: invalid timeout "soon": expected a length of time such as '1s'
ROLLBACK;
> ROLLBACK
SUBSCRIBE total WITH (progres);
> ERROR 22023: unknown option "progres"; the nearest known one is "progress"
SUBSCRIBE (SELECT 1) AFTER 1;
> ERROR 0A000: AFTER on anything but a table or materialized view is not supported
SUBSCRIBE weir.views;
> ERROR 42809: cannot subscribe to system relation "views"
SET statement_timeout = 200;
> SET
SUBSCRIBE t WITH (SNAPSHOT = false);
> ERROR 57014: canceling statement due to statement timeout
