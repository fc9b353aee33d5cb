-- Views over the tables of package generate. Each reads only those above it.
CREATE MATERIALIZED VIEW filtered AS SELECT id, a + b AS total, s || '!' AS loud FROM p WHERE a > 0 OR s IS NULL;
CREATE MATERIALIZED VIEW repeats AS SELECT a, s FROM q;
CREATE MATERIALIZED VIEW joined AS SELECT p.id, q.b, q.n FROM p JOIN q ON q.a = p.a;
CREATE MATERIALIZED VIEW padded AS SELECT q.a, q.s, r.n FROM q LEFT JOIN r ON r.a = q.a AND r.b >= q.b;
CREATE MATERIALIZED VIEW crossed AS SELECT p.s, r.f FROM p CROSS JOIN r WHERE p.a < r.b;
CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS rows, count(a) AS known, sum(n) AS total, avg(b) AS mean, min(s) AS first, max(n) AS top FROM q;
CREATE MATERIALIZED VIEW grouped AS SELECT a, f, count(*) AS rows, sum(b) AS total, avg(n) AS mean, min(n) AS low, max(s) AS last FROM p GROUP BY a, f;
CREATE MATERIALIZED VIEW crowded AS SELECT s, sum(a) AS total FROM q GROUP BY s HAVING count(*) > 1;
CREATE MATERIALIZED VIEW logged AS SELECT l.a, max(l.n) AS top, min(l.s) AS first, count(p.id) AS matches FROM log l LEFT JOIN p ON p.id = l.b GROUP BY l.a;
CREATE MATERIALIZED VIEW nested AS SELECT g.b, g.top, p.id FROM (SELECT b, max(a) AS top FROM q GROUP BY b) g JOIN p ON p.a = g.top;
CREATE MATERIALIZED VIEW reused AS WITH sizes AS (SELECT a, count(*) AS size FROM q GROUP BY a)
  SELECT x.a, y.a AS other FROM sizes x JOIN sizes y ON x.size = y.size;
CREATE MATERIALIZED VIEW stacked AS SELECT g.rows, count(j.id) AS ids, sum(j.n) AS total FROM grouped g LEFT JOIN joined j ON j.b = g.a GROUP BY g.rows;
CREATE MATERIALIZED VIEW on_top AS SELECT max(ids) AS most, sum(total) AS total FROM stacked;
CREATE MATERIALIZED VIEW failing AS SELECT id, 6 / (a + b) AS share FROM p;
CREATE MATERIALIZED VIEW assigned AS SELECT id, array_dims(v), v[1], j['a'] FROM parts;
