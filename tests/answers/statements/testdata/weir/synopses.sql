CREATE TABLE t (id int PRIMARY KEY, g int, x float8, n numeric, doc json);
> CREATE TABLE
CREATE MATERIALIZED VIEW v AS SELECT g, approx_count_distinct(x) AS xs, approx_count_distinct(n) AS ns,
  approx_percentile(0.5) WITHIN GROUP (ORDER BY x) AS median,
  approx_percentile(ARRAY[0, NULL, 1]) WITHIN GROUP (ORDER BY x DESC) AS ends,
  approx_percentile(1, 0.0001) WITHIN GROUP (ORDER BY x) FILTER (WHERE id > 1) AS fine
FROM t GROUP BY g;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW running AS SELECT id, approx_count_distinct(n) OVER (ORDER BY id) AS so_far,
  approx_count_distinct(n) OVER (ORDER BY id ROWS 1 PRECEDING) AS of_two FROM t;
> CREATE MATERIALIZED VIEW
INSERT INTO t VALUES (1, 1, 0, 1.0), (2, 1, '-0', 1.00), (3, 1, 1001, 2), (4, 2, NULL, NULL), (5, 3, 'NaN', 'NaN'), (6, 3, '-inf', 'NaN'), (7, 3, 'inf', 3);
> INSERT 0 7
SELECT * FROM v ORDER BY g;
> 1|2|2|0|{1000,NULL,0}|1001
> 2|0|0|NULL|NULL|NULL
> 3|3|2|Infinity|{NaN,NULL,-Infinity}|NaN
> SELECT 3
\restart
DELETE FROM t WHERE id IN (1, 5); UPDATE t SET x = -1001 WHERE id = 2;
> DELETE 2
> UPDATE 1
SELECT * FROM v ORDER BY g;
> 1|2|2|-1000|{1000,NULL,-1000}|1001
> 2|0|0|NULL|NULL|NULL
> 3|2|2|-Infinity|{Infinity,NULL,-Infinity}|Infinity
> SELECT 3
SELECT * FROM running ORDER BY id;
> 2|1|1
> 3|2|2
> 4|2|1
> 6|3|1
> 7|4|2
> SELECT 5
SELECT approx_count_distinct(x), approx_percentile(0.5) WITHIN GROUP (ORDER BY x), approx_percentile('{0.5}'::float8[]) WITHIN GROUP (ORDER BY x) FROM t WHERE false;
> 0|NULL|NULL
> SELECT 1
SELECT g, approx_percentile(g / 3.0) WITHIN GROUP (ORDER BY id), approx_count_distinct((g, id / 2)) FROM t GROUP BY ROLLUP (g) ORDER BY g;
> 1|2|1
> 2|4|1
> 3|7|1
> NULL|NULL|3
> SELECT 4
EXPLAIN SELECT approx_percentile(0.5) WITHIN GROUP (ORDER BY x), approx_percentile(0.9) WITHIN GROUP (ORDER BY x) FROM t;
> Project percentile from(percentile_histogram(x, 6), '0.5'::double precision, false), percentile from(percentile_histogram(x, 6), '0.9'::double precision, false)
> -> Aggregate percentile_histogram(x, 6)
>    -> Project x, 6
>       -> Scan t (x)
> EXPLAIN
SELECT approx_percentile(x) WITHIN GROUP (ORDER BY id) FROM t;
> ERROR 42803: column "t.x" must appear in the GROUP BY clause or be used in an aggregate function
SELECT approx_percentile(1.5) WITHIN GROUP (ORDER BY x) FROM t;
> ERROR 22003: percentile value 1.5 is not between 0 and 1
SELECT approx_percentile(0.5, 0) WITHIN GROUP (ORDER BY x) FROM t;
> ERROR 22023: the relative error of approx_percentile must be at least 0.0001, and less than 1
SELECT approx_percentile(0.5, g) WITHIN GROUP (ORDER BY x) FROM t GROUP BY g;
> ERROR 0A000: approx_percentile with a relative error that is not a constant is not supported
SELECT approx_percentile(x, 0.5) FROM t;
> ERROR 42809: WITHIN GROUP is required for ordered-set aggregate approx_percentile
SELECT approx_percentile(0.5) WITHIN GROUP (ORDER BY x) OVER () FROM t;
> ERROR 0A000: OVER for ordered-set aggregate approx_percentile is not supported
SELECT approx_count_distinct(doc) FROM t;
> ERROR 42883: could not identify an equality operator for type json
SELECT percentile_histogram(x, 6) FROM t;
> ERROR 42883: function percentile_histogram(double precision, integer) does not exist
