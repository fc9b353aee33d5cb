-- A view's percentiles of large groups, which it finds from where they were before.
CREATE TABLE t (id int PRIMARY KEY, k int, x float8, n numeric, s text, span interval);
INSERT INTO t SELECT g, g % 2, nullif(g * 37 % 101, 7), g * 13 % 50 / 4.0, md5(g::text), g % 61 * interval '7 hours' FROM generate_series(1, 400) g;
CREATE MATERIALIZED VIEW v AS SELECT k,
  percentile_cont(0.5) WITHIN GROUP (ORDER BY x) AS median,
  percentile_cont(ARRAY[0.99, NULL, 0, 0.25, 0.25, 1]) WITHIN GROUP (ORDER BY x DESC) AS several,
  percentile_cont(0.3) WITHIN GROUP (ORDER BY span) FILTER (WHERE id % 3 > 0) AS span,
  percentile_disc(k / 2.0) WITHIN GROUP (ORDER BY s) AS s,
  percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY n NULLS FIRST)::numeric(4, 2)[] AS n
FROM t GROUP BY k;
SELECT * FROM v
----
0|51|{1,NULL,100,75.75,75.75,0}|118:18:00|006f52e9102a8d3be2fe5614f42ba989|{1.00,11.00}
1|50|{0.9699999999999989,NULL,100,75,75,0}|119:00:00|812b4ba287f5ee0bc9d43bbf5bbe87fb|{1.25,11.25}

DELETE FROM t WHERE x BETWEEN 40 AND 60;
UPDATE t SET x = -x, n = NULL, s = s || 'z', span = -span WHERE id % 7 = 0

-- restart
SELECT * FROM v
----
0|34.5|{-92.34999999999997,NULL,100,78.25,78.25,-97}|73:30:00|02522a2b2726fb0a03bb19f2d8d9524d|{1.00,11.00}
1|32.5|{-93.79999999999995,NULL,100,77,77,-99}|77:00:00|7f39f8317fbdb1988ef4c628eba02591|{1.25,11.25}

UPDATE t SET x = NULL WHERE k = 0;
DELETE FROM t WHERE k = 1 AND id > 5

SELECT * FROM v
----
0|NULL|NULL|73:30:00|02522a2b2726fb0a03bb19f2d8d9524d|{1.00,11.00}
1|37|{10.54,NULL,84,60.5,60.5,10}|15:24:00|e4da3b7fbbce2345d7772b0674a318d5|{3.25,9.75}

UPDATE t SET k = 3 WHERE k = 0

-- weir
SELECT * FROM v
----
ERROR 22003

UPDATE t SET k = 2, x = id WHERE k = 3

SELECT * FROM v
----
1|37|{10.54,NULL,84,60.5,60.5,10}|15:24:00|e4da3b7fbbce2345d7772b0674a318d5|{3.25,9.75}
2|201|{7.139999999999986,NULL,398,301.5,301.5,2}|73:30:00|fe73f687e5bc5280214e0486b273a5f9|{1.00,11.00}

-- A column before WITHIN GROUP is NULL outside its grouping sets.
CREATE TABLE marks (class text, cut int, score int);
INSERT INTO marks VALUES ('a', 20, 10), ('a', 20, 30), ('a', 50, 40), ('b', 50, 70), ('b', NULL, 5);
CREATE MATERIALIZED VIEW placed AS
SELECT class, cut, grouping(class, cut), rank(cut) WITHIN GROUP (ORDER BY score),
    dense_rank(cut + 1, class) WITHIN GROUP (ORDER BY cut NULLS FIRST, class),
    percentile_cont(cut / 100.0) WITHIN GROUP (ORDER BY score + cut)
FROM marks GROUP BY CUBE (class, cut);
INSERT INTO marks VALUES ('b', 50, 45);
DELETE FROM marks WHERE score = 10;
TABLE placed
----
NULL|20|2|1|2|50
NULL|50|2|3|3|95
NULL|NULL|2|2|2|NULL
NULL|NULL|3|6|2|NULL
a|20|0|1|2|50
a|50|0|2|2|90
a|NULL|1|3|1|NULL
b|50|0|2|2|107.5
b|NULL|0|2|1|NULL
b|NULL|1|4|1|NULL

SELECT cut + 1, cume_dist(cut + 1) WITHIN GROUP (ORDER BY cut + 1) FROM marks GROUP BY ROLLUP (cut + 1)
----
21|1
51|1
NULL|1
NULL|1

SELECT rank(score) WITHIN GROUP (ORDER BY cut) FROM marks GROUP BY ROLLUP (cut)
----
ERROR 42803
