CREATE TABLE t (id int PRIMARY KEY, code text, n int, tags int[]);
> CREATE TABLE
CREATE UNIQUE INDEX ON t (lower(code)) WHERE n > 0;
> CREATE INDEX
INSERT INTO t VALUES (1, 'a', 1, '{3,1}'), (2, 'b', 2, '{}'), (3, 'B', 0, NULL);
> INSERT 0 3
CREATE TABLE bonus (id int, n int);
> CREATE TABLE
INSERT INTO bonus VALUES (1, 10), (2, 20), (9, 1), (9, 2);
> INSERT 0 4

-- A subquery of DO UPDATE reads the stored row, and runs only where there is one.
INSERT INTO t (id, tags) VALUES (1, '{1,2}'), (4, '{5,5}') ON CONFLICT (id)
  DO UPDATE SET tags = ARRAY(SELECT DISTINCT unnest(t.tags || excluded.tags) ORDER BY 1);
> INSERT 0 2
INSERT INTO t (id) VALUES (2), (9) ON CONFLICT (id) DO UPDATE SET n = (SELECT n + t.n FROM bonus WHERE id = excluded.id);
> INSERT 0 2
INSERT INTO t (id) VALUES (9) ON CONFLICT (id) DO UPDATE SET n = (SELECT n + t.n FROM bonus WHERE id = excluded.id);
> ERROR 21000
INSERT INTO t (id) VALUES (1), (9), (3) ON CONFLICT (id) DO UPDATE SET (code, n) = (SELECT t.code || '!', n FROM bonus WHERE id = t.id)
  WHERE EXISTS (SELECT FROM bonus WHERE id = t.id AND n >= 10) RETURNING *;
> 1|a!|10|{1,2,3}
> INSERT 0 1
INSERT INTO t VALUES (5, 'B', 1), (6, 'b', 0) ON CONFLICT (lower(code)) WHERE n > 0 DO UPDATE SET n = (SELECT sum(n) FROM bonus WHERE id <= t.id);
> INSERT 0 2
INSERT INTO t (id) VALUES (7), (7) ON CONFLICT (id) DO UPDATE SET n = (SELECT t.n);
> ERROR 21000
BEGIN;
> BEGIN
UPDATE t SET n = 100 WHERE id = 4;
> UPDATE 1
INSERT INTO t (id) VALUES (4) ON CONFLICT (id) DO UPDATE SET n = (SELECT t.n + 1) RETURNING n;
> 101
> INSERT 0 1
COMMIT;
> COMMIT
SELECT * FROM t ORDER BY id;
> 1|a!|10|{1,2,3}
> 2|b|30|{}
> 3|B|0|NULL
> 4|NULL|101|{5,5}
> 6|b|0|NULL
> 9|NULL|NULL|NULL
> SELECT 6

-- A view's columns name the key.
CREATE VIEW v AS SELECT n AS amount, code AS label, id AS key FROM t;
> CREATE VIEW
INSERT INTO v VALUES (1, 'B', 8) ON CONFLICT (lower(label)) WHERE amount > 0 DO UPDATE SET amount = (SELECT v.amount + v.key) RETURNING *;
> 32|b|2
> INSERT 0 1

-- A subquery that reads only the proposed row runs only for rows that conflict and pass WHERE.
CREATE TABLE stock (id int PRIMARY KEY, n int);
> CREATE TABLE
CREATE TABLE lots (id int, k int);
> CREATE TABLE
INSERT INTO lots VALUES (1, 1), (2, 1);
> INSERT 0 2
INSERT INTO stock VALUES (2, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT 10 / excluded.n FROM lots LIMIT 1);
> INSERT 0 1
INSERT INTO stock VALUES (3, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT id FROM lots WHERE k > excluded.n);
> INSERT 0 1
INSERT INTO stock VALUES (4, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT id FROM lots);
> INSERT 0 1
INSERT INTO stock VALUES (5, 0) ON CONFLICT (id) DO UPDATE SET n = 1 WHERE EXISTS (SELECT FROM lots WHERE k / excluded.n > 0);
> INSERT 0 1
INSERT INTO stock VALUES (2, 0), (3, 5) ON CONFLICT (id) DO UPDATE SET n = (SELECT 10 / excluded.n FROM lots LIMIT 1) WHERE excluded.n > 0;
> INSERT 0 1
INSERT INTO stock VALUES (2, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT 10 / excluded.n FROM lots LIMIT 1);
> ERROR 22012
INSERT INTO stock VALUES (2, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT id FROM lots WHERE k > excluded.n);
> ERROR 21000
CREATE FUNCTION share(x int) RETURNS int LANGUAGE sql AS 'SELECT 10 / x FROM lots LIMIT 1';
> CREATE FUNCTION
INSERT INTO stock VALUES (6, 0), (4, 2) ON CONFLICT (id) DO UPDATE SET n = share(excluded.n);
> INSERT 0 2
CREATE SEQUENCE tickets;
> CREATE SEQUENCE
INSERT INTO stock VALUES (7, 7), (5, 8) ON CONFLICT (id) DO UPDATE SET n = (SELECT nextval('tickets') + excluded.n);
> INSERT 0 2
SELECT nextval('tickets');
> 2
> SELECT 1
SELECT * FROM stock ORDER BY id;
> 2|0
> 3|2
> 4|5
> 5|9
> 6|0
> 7|7
> SELECT 6
CREATE TABLE coded (id serial PRIMARY KEY, k text UNIQUE, n numeric(4,1));
> CREATE TABLE
INSERT INTO coded (k, n) VALUES ('a', 6.3);
> INSERT 0 1
INSERT INTO coded (k, n) VALUES ('a', 5), ('b', 0) ON CONFLICT ON CONSTRAINT coded_k_key
DO UPDATE SET n = (SELECT max(id / excluded.n) FROM lots) WHERE coded.n > excluded.n RETURNING k, n;
> a|0.4
> b|0.0
> INSERT 0 2

-- One that reads neither row runs once, and only if a row reaches it.
INSERT INTO stock VALUES (8, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT nextval('tickets'));
> INSERT 0 1
INSERT INTO stock VALUES (8, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT nextval('tickets')) WHERE stock.n > 0;
> INSERT 0 0
INSERT INTO stock VALUES (9, 0) ON CONFLICT (id) DO UPDATE SET n = 1 WHERE 0 IN (SELECT nextval('tickets') FROM lots);
> INSERT 0 1
SELECT max(CASE WHEN id > 2 THEN (SELECT nextval('tickets')) END) FROM lots;
> NULL
> SELECT 1
SELECT currval('tickets');
> 2
> SELECT 1
INSERT INTO stock VALUES (8, 0), (9, 0), (10, 0) ON CONFLICT (id) DO UPDATE SET n = (SELECT nextval('tickets')) RETURNING *;
> 8|3
> 9|3
> 10|0
> INSERT 0 3

-- With several partial indexes, a subquery runs for the rows that conflict in any.
CREATE TABLE seats (k int, a boolean, b boolean, n int);
> CREATE TABLE
CREATE UNIQUE INDEX ON seats (k) WHERE a;
> CREATE INDEX
CREATE UNIQUE INDEX ON seats (k) WHERE b;
> CREATE INDEX
INSERT INTO seats VALUES (1, true, false, 1), (2, false, true, 1);
> INSERT 0 2
INSERT INTO seats VALUES (1, true, true, 1), (2, true, true, 2), (3, true, true, 0), (1, false, true, 0) ON CONFLICT (k) WHERE a AND b
DO UPDATE SET n = seats.n + (SELECT 10 / excluded.n FROM lots LIMIT 1) RETURNING *;
> 1|t|f|11
> 2|f|t|6
> 3|t|t|0
> 1|f|t|0
> INSERT 0 4
INSERT INTO seats VALUES (2, true, true, 0), (3, true, false, 5), (4, true, true, 0) ON CONFLICT (k) WHERE a AND b
DO UPDATE SET n = (SELECT 10 / excluded.n FROM lots LIMIT 1) WHERE excluded.n > 0 RETURNING *;
> 3|t|t|2
> 4|t|t|0
> INSERT 0 2
INSERT INTO seats VALUES (2, true, true, 1), (5, true, true, 0) ON CONFLICT (k) WHERE a AND b
DO UPDATE SET n = 0 WHERE seats.n < (SELECT 10 / excluded.n FROM lots LIMIT 1) RETURNING *;
> 2|f|t|0
> 5|t|t|0
> INSERT 0 2
INSERT INTO seats VALUES (6, true, true, 0) ON CONFLICT (k) WHERE a AND b DO UPDATE SET n = (SELECT nextval('tickets'));
> INSERT 0 1
SELECT currval('tickets');
> 3
> SELECT 1
