-- weir only
-- Sums over the sessions of a table that changes. Window functions say what they must be.
CREATE TABLE clicks (id int PRIMARY KEY, who text, at timestamp, x float8, n numeric);
INSERT INTO clicks SELECT g, nullif('u' || g % 3, 'u0'), timestamp '2024-01-01' + g / 6 * interval '1 minute', g / 4.0, g / 8.0 FROM generate_series(1, 600) g;
INSERT INTO clicks VALUES (601, 'u1', NULL, 1, 1), (602, 'u1', 'infinity', 1, 1);
CREATE MATERIALIZED VIEW kept AS SELECT who, window_start, window_end, count(*), sum(x), round(avg(n), 3) AS mean, bool_and(id % 50 > 0)
FROM SESSION(clicks, at, interval '2 minutes', who) GROUP BY who, window_start, window_end;
CREATE VIEW wanted AS SELECT who, min(at), max(at) + interval '2 minutes' AS stop, count(*), sum(x), round(avg(n), 3), bool_and(id % 50 > 0)
FROM (SELECT *, count(*) FILTER (WHERE starts) OVER (PARTITION BY who ORDER BY at) AS number
  FROM (SELECT *, at - lag(at) OVER (PARTITION BY who ORDER BY at) > interval '2 minutes' AS starts FROM clicks WHERE isfinite(at)) marked) numbered
GROUP BY who, number;
CREATE VIEW verdict AS SELECT (SELECT count(*) FROM kept) AS sessions, count(*) AS wrong
FROM ((TABLE kept EXCEPT ALL TABLE wanted) UNION ALL (TABLE wanted EXCEPT ALL TABLE kept)) differences;
TABLE verdict
----
3|0

DELETE FROM clicks WHERE id % 170 < 20 OR id > 590;
UPDATE clicks SET x = -x, at = at + interval '30 seconds' WHERE id % 7 = 0

-- restart
TABLE verdict
----
12|0

UPDATE clicks SET at = at + interval '5 minutes', who = 'u1' WHERE id % 4 = 0

TABLE verdict
----
9|0

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT who, window_end, count(*) FROM SESSION(clicks, at, interval '2 minutes', who) GROUP BY 1, 2
----
Aggregate count(*) group by who, window_end over Session on at gap 00:02:00 partition by who
  stores one row per group: unbounded
  stores the sums of each instant: unbounded
  a change revisits the smaller part of a session that splits
-> Project who, at
   -> Scan clicks (who, at)
Result: changing
