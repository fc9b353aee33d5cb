-- A volatile function is called for each row, whether or not its value is read.
CREATE SEQUENCE s;
CREATE TABLE z (a int);
INSERT INTO z VALUES (1), (2), (3);
SELECT nextval('s')
----
1

SELECT 1 FROM nextval('s');
SELECT currval('s')
----
2

SELECT a FROM z, nextval('s');
SELECT currval('s')
----
3

SELECT count(*) FROM (SELECT a, nextval('s') FROM z) q;
SELECT currval('s')
----
6

SELECT a FROM (SELECT a, nextval('s') FROM z) q;
SELECT currval('s')
----
9

WITH w AS (SELECT nextval('s') FROM z) SELECT 1 FROM w;
SELECT currval('s')
----
12

SELECT 1 FROM (SELECT sum(nextval('s')) FROM z) q;
SELECT currval('s')
----
15

SELECT count(*) FROM (VALUES (nextval('s')), (nextval('s'))) q;
SELECT currval('s')
----
17

SELECT count(*) FROM (SELECT nextval('s') UNION ALL SELECT nextval('s')) q;
SELECT currval('s')
----
19

SELECT 1 FROM (SELECT (SELECT nextval('s'))) q;
SELECT currval('s')
----
20

SELECT a FROM z LEFT JOIN nextval('s') ON true;
SELECT currval('s')
----
21

SELECT FROM set_config('my.name', 'set', false);
SELECT current_setting('my.name')
----
set

-- But not where it is not reached.
SELECT EXISTS (SELECT nextval('s') FROM z), CASE WHEN false THEN (SELECT nextval('s')) END;
WITH unread AS (SELECT nextval('s')) SELECT 1;
SELECT currval('s')
----
21

-- A view may leave out a volatile column.
CREATE MATERIALIZED VIEW v AS SELECT a FROM (SELECT a, random() FROM z) q;
SELECT * FROM v
----
1
2
3
