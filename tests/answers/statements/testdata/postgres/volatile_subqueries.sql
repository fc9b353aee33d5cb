-- A subquery that reads the outer row makes its volatile calls for each row.
CREATE TABLE t (id int PRIMARY KEY, u uuid);
> CREATE TABLE
INSERT INTO t VALUES (1), (2), (3);
> INSERT 0 3
CREATE SEQUENCE s;
> CREATE SEQUENCE
CREATE FUNCTION tokens(x int) RETURNS TABLE (id int, t uuid) LANGUAGE sql AS 'SELECT x, gen_random_uuid()';
> CREATE FUNCTION
CREATE FUNCTION pick() RETURNS float8 LANGUAGE sql AS 'SELECT random() FROM t LIMIT 1';
> CREATE FUNCTION
SELECT count(DISTINCT u) FROM generate_series(1, 3) g, LATERAL (SELECT gen_random_uuid() u, g * 2 h) x;
> 3
> SELECT 1
SELECT count(DISTINCT u) FROM generate_series(1, 3) g LEFT JOIN LATERAL (SELECT gen_random_uuid() u, g * 2 h) x ON true;
> 3
> SELECT 1
SELECT count(DISTINCT t) FROM generate_series(1, 3) g, tokens(g);
> 3
> SELECT 1
SELECT count(DISTINCT t) FROM unnest(ARRAY[1, 1, NULL, NULL]) g, tokens(g);
> 4
> SELECT 1
SELECT count(DISTINCT p) FROM (SELECT (SELECT pick() + g * 0) p FROM generate_series(1, 3) g) x;
> 3
> SELECT 1
SELECT count(DISTINCT p) FROM (SELECT (SELECT random() WHERE g > 0) p FROM unnest(ARRAY[1, 1, 1]) g) x;
> 3
> SELECT 1
SELECT n FROM generate_series(1, 3) g, LATERAL (SELECT nextval('s') n, g) x ORDER BY n;
> 1
> 2
> 3
> SELECT 3
SELECT sum(h), count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (SELECT random() r, g h FROM t ORDER BY r LIMIT 2) x;
> 12|6
> SELECT 1
SELECT count(*), count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (SELECT g, r FROM (SELECT sum(random()) r FROM t) y) x;
> 3|1
> SELECT 1
SELECT count(*), count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (SELECT random() r FROM t WHERE id <= g) x;
> 6|6
> SELECT 1
SELECT count(*), count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (VALUES (random(), g), (random(), 0)) x (r, h);
> 6|6
> SELECT 1
SELECT count(*) FROM generate_series(1, 3) g WHERE EXISTS (SELECT FROM t WHERE id < g AND random() < 2);
> 2
> SELECT 1
SELECT count(*) FROM generate_series(1, 3) g WHERE g NOT IN (SELECT id + floor(random())::int FROM t WHERE id = g AND id > 1);
> 1
> SELECT 1
SELECT count(DISTINCT p) FROM (SELECT CASE WHEN g > 1 THEN (SELECT random() / (g - 1)) END p FROM generate_series(1, 3) g) x;
> 2
> SELECT 1
WITH RECURSIVE r (n, u) AS (SELECT 1, random() UNION ALL SELECT x.n, x.u FROM r, LATERAL (SELECT r.n + 1 n, random() u) x WHERE r.n < 4)
SELECT count(*), count(DISTINCT u) FROM r;
> 4|4
> SELECT 1
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT (SELECT id FROM t WHERE id = n + 1 ORDER BY random() LIMIT 1) FROM r WHERE n < 3)
SELECT count(*) FROM r;
> 3
> SELECT 1
UPDATE t SET u = (SELECT gen_random_uuid() WHERE t.id IS NOT NULL);
> UPDATE 3
SELECT count(DISTINCT u) FROM t;
> 3
> SELECT 1
SELECT count(*), count(DISTINCT r) FROM unnest(ARRAY[2, 2, 2]) g, LATERAL (SELECT random() r FROM t WHERE id <= g ORDER BY r LIMIT 1) x;
> 3|3
> SELECT 1
-- One that reads no outer column runs once.
SELECT sum(h), count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (SELECT g h, r FROM (SELECT random() r FROM t ORDER BY r LIMIT 1) y) x;
> 6|1
> SELECT 1
SELECT count(DISTINCT u) FROM generate_series(1, 3) g, LATERAL (SELECT gen_random_uuid() u) x;
> 1
> SELECT 1
SELECT count(DISTINCT p) FROM (SELECT (SELECT (SELECT random()) + g * 0) p FROM generate_series(1, 3) g) x;
> 1
> SELECT 1
WITH c AS (SELECT random() r) SELECT count(DISTINCT r) FROM generate_series(1, 3) g, LATERAL (SELECT r, g FROM c) x;
> 1
> SELECT 1
