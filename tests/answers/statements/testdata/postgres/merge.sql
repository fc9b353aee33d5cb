CREATE TABLE stock (id int PRIMARY KEY, name varchar(5) DEFAULT 'new', amount int NOT NULL CHECK (amount >= 0), twice int GENERATED ALWAYS AS (amount * 2) STORED);
> CREATE TABLE
INSERT INTO stock VALUES (1, 'a', 10), (2, 'b', 20), (3, 'c', 30);
> INSERT 0 3
CREATE TABLE moves (id int, delta int);
> CREATE TABLE
INSERT INTO moves VALUES (1, 5), (2, -20), (4, 7), (NULL, 1);
> INSERT 0 4

-- Each kind of clause, and the first whose condition holds.
BEGIN;
> BEGIN
WITH m AS (MERGE INTO stock s USING moves ON s.id = moves.id
  WHEN MATCHED AND amount + delta = 0 THEN DELETE
  WHEN MATCHED THEN UPDATE SET amount = amount + delta
  WHEN NOT MATCHED AND id IS NULL THEN DO NOTHING
  WHEN NOT MATCHED BY TARGET THEN INSERT (id, amount) VALUES (id, delta)
  WHEN NOT MATCHED BY SOURCE THEN UPDATE SET name = DEFAULT
  RETURNING merge_action(), s.*, delta, moves IS NULL AS padded, moves::text AS whole)
SELECT * FROM m ORDER BY id;
> UPDATE|1|a|15|30|5|f|(1,5)
> DELETE|2|b|20|40|-20|f|(2,-20)
> UPDATE|3|new|30|60|NULL|t|NULL
> INSERT|4|new|7|14|7|f|(4,7)
> SELECT 4
SELECT * FROM stock ORDER BY id;
> 1|a|15|30
> 3|new|30|60
> 4|new|7|14
> SELECT 3
ROLLBACK;
> ROLLBACK
BEGIN;
> BEGIN
MERGE INTO stock USING moves ON stock.id = moves.id WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING *;
> NULL|NULL|3|c|30|60
> MERGE 1
MERGE INTO stock USING moves ON stock.id = moves.id WHEN MATCHED THEN DO NOTHING;
> MERGE 0
MERGE INTO stock USING moves ON stock.id = moves.id AND delta > 0 WHEN MATCHED THEN UPDATE SET (name, amount) = ('z', delta) RETURNING *;
> 1|5|1|z|5|10
> MERGE 1
MERGE INTO stock USING (SELECT 1 WHERE false) s ON true WHEN NOT MATCHED BY SOURCE AND id = 2 THEN UPDATE SET id = 9 RETURNING merge_action(), *;
> UPDATE|NULL|9|b|20|40
> MERGE 1
SELECT * FROM stock ORDER BY id;
> 1|z|5|10
> 9|b|20|40
> SELECT 2
ROLLBACK;
> ROLLBACK

-- Any source.
BEGIN;
> BEGIN
MERGE INTO stock USING (VALUES (5, 'e')) v (id, name) ON stock.id = v.id WHEN NOT MATCHED THEN INSERT VALUES (v.*, 1);
> MERGE 1
MERGE INTO stock USING generate_series(5, 6) g ON id = g WHEN NOT MATCHED THEN INSERT VALUES (g, DEFAULT, g, DEFAULT) WHEN MATCHED THEN DELETE;
> MERGE 2
MERGE INTO stock t USING moves a JOIN moves b USING (id) ON t.id = a.id WHEN MATCHED THEN UPDATE SET amount = a.delta * b.delta;
> MERGE 2
WITH sums AS (SELECT id % 2 AS id, sum(delta) FROM moves GROUP BY 1)
MERGE INTO stock USING sums ON stock.id = sums.id WHEN MATCHED THEN UPDATE SET amount = amount + sum;
> MERGE 1
MERGE INTO stock USING stock old ON stock.id = old.id + 1 WHEN MATCHED THEN UPDATE SET name = old.name WHEN NOT MATCHED THEN INSERT VALUES (old.id + 1, 'next', 0);
> MERGE 4
SELECT * FROM stock ORDER BY id;
> 1|a|30|60
> 2|a|400|800
> 3|b|30|60
> 4|next|0|0
> 6|new|6|12
> 7|next|0|0
> SELECT 6
ROLLBACK;
> ROLLBACK

-- Subqueries. Those of a clause that a row does not take cannot fail for it.
BEGIN;
> BEGIN
MERGE INTO stock USING moves m ON stock.id = m.id AND EXISTS (SELECT FROM moves x WHERE x.id = stock.id AND x.delta = m.delta)
  WHEN MATCHED AND delta = (SELECT min(delta) FROM moves) THEN UPDATE SET (name, amount) = (SELECT 'min', -m.delta)
  WHEN MATCHED AND delta > 100 THEN UPDATE SET amount = (SELECT delta FROM moves)
  WHEN MATCHED THEN UPDATE SET amount = (SELECT 100 / (m.delta + 20))
  WHEN NOT MATCHED AND m.id IN (SELECT id + 1 FROM stock) THEN INSERT VALUES (m.id, 'sub', (SELECT count(*) FROM stock WHERE id < m.id));
> MERGE 3
SELECT * FROM stock ORDER BY id;
> 1|a|4|8
> 2|min|20|40
> 3|c|30|60
> 4|sub|3|6
> SELECT 4
MERGE INTO stock USING (SELECT 1) s (n) ON id = n WHEN MATCHED THEN DELETE RETURNING (SELECT lower(merge_action()) || count(*) FROM moves WHERE moves.id >= stock.id);
> delete3
> MERGE 1
MERGE INTO stock USING (SELECT 2) s (n) ON id = n WHEN MATCHED AND id = 2 THEN DO NOTHING WHEN MATCHED AND 1 / (id - 2) = 0 THEN DELETE;
> MERGE 0
ROLLBACK;
> ROLLBACK

-- A row is changed at most once.
MERGE INTO stock USING (VALUES (1), (1)) s (n) ON id = n WHEN MATCHED THEN UPDATE SET amount = 0;
> ERROR 21000
MERGE INTO stock USING (VALUES (1), (1)) s (n) ON id = n WHEN MATCHED THEN DELETE;
> ERROR 21000
MERGE INTO stock USING (VALUES (1, true), (1, false)) s (n, f) ON id = n WHEN MATCHED AND f THEN DELETE WHEN MATCHED THEN UPDATE SET amount = 0;
> ERROR 21000
MERGE INTO stock USING (VALUES (1, true), (1, false)) s (n, f) ON id = n WHEN MATCHED AND f THEN UPDATE SET amount = 11 WHEN MATCHED THEN DO NOTHING;
> MERGE 1
MERGE INTO stock USING (VALUES (8), (8)) s (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 'x', 0);
> ERROR 23505
BEGIN;
> BEGIN
MERGE INTO stock USING (VALUES (8), (8)) s (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 'x', 0);
> ERROR 23505
ROLLBACK;
> ROLLBACK

-- Constraints.
MERGE INTO stock USING moves ON stock.id = moves.id WHEN MATCHED THEN UPDATE SET amount = delta;
> ERROR 23514
MERGE INTO stock USING moves ON stock.id = moves.id WHEN NOT MATCHED THEN INSERT VALUES (id, 'x', delta);
> ERROR 23502
MERGE INTO stock USING moves ON stock.id = moves.id WHEN MATCHED THEN UPDATE SET name = 'too long';
> ERROR 22001
MERGE INTO stock USING (SELECT 1) s (n) ON id = n WHEN MATCHED THEN UPDATE SET id = 2;
> ERROR 23505
MERGE INTO stock USING (SELECT 1) s ON false WHEN NOT MATCHED THEN INSERT VALUES (1, 'x', 1);
> ERROR 23505
MERGE INTO stock USING (SELECT 1) s ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;
> ERROR 23502
SELECT * FROM stock ORDER BY id;
> 1|a|11|22
> 2|b|20|40
> 3|c|30|60
> SELECT 3

-- A table with no key, and identities, which only an insertion draws.
CREATE TABLE notes (n int GENERATED ALWAYS AS IDENTITY, body text);
> CREATE TABLE
INSERT INTO notes (body) VALUES ('a'), ('a');
> INSERT 0 2
MERGE INTO notes USING (VALUES ('a'), ('b')) s (body) ON notes.body = s.body WHEN MATCHED THEN UPDATE SET body = 'A' WHEN NOT MATCHED THEN INSERT (body) VALUES (body);
> MERGE 3
MERGE INTO notes USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES RETURNING *;
> 4|NULL
> MERGE 1
MERGE INTO notes USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT VALUES (50, 'c');
> ERROR 428C9
MERGE INTO notes USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT OVERRIDING SYSTEM VALUE VALUES (50, 'c');
> MERGE 1
MERGE INTO notes USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT OVERRIDING USER VALUE VALUES (60, 'd');
> MERGE 1
MERGE INTO notes USING (SELECT) s ON body = 'b' WHEN MATCHED THEN UPDATE SET n = 1;
> ERROR 428C9
MERGE INTO notes USING (SELECT) s ON body = 'b' WHEN MATCHED THEN UPDATE SET n = DEFAULT;
> MERGE 1
SELECT * FROM notes ORDER BY n;
> 1|A
> 2|A
> 4|NULL
> 5|d
> 6|b
> 50|c
> SELECT 6

-- Parameters, COPY and read-only transactions.
PREPARE put AS MERGE INTO stock USING (SELECT) s ON id = $1 WHEN MATCHED AND $3 THEN UPDATE SET amount = $2 WHEN NOT MATCHED THEN INSERT (id, amount) VALUES ($1, $2) RETURNING merge_action(), twice;
> PREPARE
EXECUTE put (7, 1, true);
> INSERT|2
> MERGE 1
EXECUTE put (7, 2, true);
> UPDATE|4
> MERGE 1
EXECUTE put (7, 3, false);
> MERGE 0
SELECT parameter_types FROM pg_prepared_statements WHERE name = 'put';
> {integer,integer,boolean}
> SELECT 1
COPY (MERGE INTO stock USING moves ON false WHEN MATCHED THEN DELETE) TO STDOUT;
> ERROR 0A000
BEGIN READ ONLY;
> BEGIN
EXECUTE put (7, 4, true);
> ERROR 25006
ROLLBACK;
> ROLLBACK

-- What each clause can see, and other mistakes.
MERGE INTO stock USING moves ON stock.id = moves.id WHEN NOT MATCHED THEN INSERT VALUES (stock.id);
> ERROR 42P01
MERGE INTO stock USING moves ON stock.id = moves.id WHEN NOT MATCHED AND amount > 0 THEN DO NOTHING;
> ERROR 42703
MERGE INTO stock USING moves ON stock.id = moves.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = moves.delta;
> ERROR 42P01
MERGE INTO stock USING moves ON stock.id = moves.id WHEN MATCHED AND id = 1 THEN DELETE;
> ERROR 42702
MERGE INTO stock USING (SELECT stock.id) s ON true WHEN MATCHED THEN DELETE;
> ERROR 42P01
MERGE INTO stock USING LATERAL (SELECT stock.id) s ON true WHEN MATCHED THEN DELETE;
> ERROR 42P01
MERGE INTO stock USING stock ON true WHEN MATCHED THEN DELETE;
> ERROR 42712
MERGE INTO stock USING moves ON true WHEN MATCHED THEN DELETE WHEN MATCHED AND delta > 0 THEN DELETE;
> ERROR 42601
MERGE INTO stock USING moves ON true WHEN MATCHED AND delta THEN DELETE;
> ERROR 42804
MERGE INTO stock USING moves ON true WHEN MATCHED AND count(*) > 0 THEN DELETE;
> ERROR 42803
MERGE INTO stock USING moves ON true WHEN MATCHED THEN UPDATE SET amount = sum(delta);
> ERROR 42803
MERGE INTO stock USING moves ON true WHEN MATCHED THEN UPDATE SET amount = 1, amount = 2;
> ERROR 42601
MERGE INTO stock USING moves ON true WHEN MATCHED THEN UPDATE SET twice = 1;
> ERROR 428C9
MERGE INTO stock USING moves ON true WHEN MATCHED THEN UPDATE SET missing = 1;
> ERROR 42703
MERGE INTO stock USING moves ON true WHEN NOT MATCHED THEN INSERT (id, amount) VALUES (1);
> ERROR 42601
MERGE INTO stock USING moves ON true WHEN NOT MATCHED THEN INSERT (id) VALUES (1, 2);
> ERROR 42601
MERGE INTO stock USING moves ON true WHEN NOT MATCHED THEN INSERT (id) VALUES (true);
> ERROR 42804
MERGE INTO stock USING moves ON true WHEN MATCHED THEN UPDATE SET name = merge_action();
> ERROR 42601
SELECT merge_action();
> ERROR 42601
UPDATE stock SET amount = 1 RETURNING merge_action();
> ERROR 42601
WITH RECURSIVE s AS (SELECT 1) MERGE INTO stock USING s ON true WHEN MATCHED THEN DELETE;
> ERROR 42601
MERGE INTO missing USING moves ON true WHEN MATCHED THEN DELETE;
> ERROR 42P01

-- A row that takes a clause by a volatile condition does not reach the subqueries of later ones.
CREATE TABLE drawn (id int PRIMARY KEY, n bigint);
> CREATE TABLE
INSERT INTO drawn VALUES (1, 0), (2, 0);
> INSERT 0 2
CREATE SEQUENCE draws;
> CREATE SEQUENCE
MERGE INTO drawn USING generate_series(1, 3) g ON id = g
WHEN MATCHED AND nextval('draws') > 0 THEN UPDATE SET n = 1 WHEN MATCHED AND (SELECT 1 / drawn.n) > nextval('draws') THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (g, 0);
> MERGE 3
SELECT currval('draws');
> 2
> SELECT 1
MERGE INTO draws USING drawn ON true WHEN MATCHED THEN DELETE;
> ERROR 0A000
