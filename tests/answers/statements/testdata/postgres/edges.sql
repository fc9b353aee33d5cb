-- Text that ends before its template does.
SELECT to_date(' ', ' YYYY'), to_date('  ', '-');
> 0001-01-01 BC|0001-01-01 BC
> SELECT 1

-- An interval takes no unknown word, and is out of range as soon as one of its fields is.
SELECT interval '1:00 fortnight';
> ERROR 22007
SELECT interval '1 hour 9223372036854775807 hours';
> ERROR 22015
SELECT interval '-1 century 2147483648 years';
> ERROR 22015
SELECT interval 'P00010203.5', interval 'PT040506.5', interval 'PT040506.5S';
> 1 year 2 mons 3 days 12:00:00|04:05:06|11:15:06.5
> SELECT 1
SET IntervalStyle = sql_standard;
> SET
SELECT interval '-1 hour .5 years';
> -0-6 +0 -1:00:00
> SELECT 1
RESET IntervalStyle;
> RESET

-- Older dumps write the present as a cast of text.
CREATE TABLE stamped (id int, made date DEFAULT ('now'::text)::date, at timestamptz(0) DEFAULT ('now'::text)::timestamptz(0));
> CREATE TABLE
INSERT INTO stamped (id) VALUES (1) RETURNING made = current_date, at = current_timestamp(0);
> t|t
> INSERT 0 1

CREATE TABLE t (id int PRIMARY KEY, s text, a int[]);
> CREATE TABLE
INSERT INTO t VALUES (1, 'b', '{3,1}'), (2, 'a', '{4,2}');
> INSERT 0 2
SELECT s FROM t ORDER BY s USING ~>~;
> b
> a
> SELECT 2
SELECT (s, 'x') ~<~ ('a', 'y') FROM t ORDER BY id;
> f
> t
> SELECT 2

-- The rows of one call of a function stay together.
SELECT array_agg(x) FROM t, unnest(a) x;
> {3,1,4,2}
> SELECT 1
SELECT array_agg(x) FROM (SELECT unnest(a) x FROM t) q;
> {3,1,4,2}
> SELECT 1
SELECT string_agg(i || '.' || j, ' ') FROM generate_series(2, 3) i CROSS JOIN generate_series(1, i) j;
> 2.1 2.2 3.1 3.2 3.3
> SELECT 1
SELECT x, row_number() OVER () FROM (SELECT * FROM t ORDER BY s) q, unnest(a) x ORDER BY x;
> 1|4
> 2|2
> 3|3
> 4|1
> SELECT 4

-- A column that USING computes is grouped if those of both sides are.
CREATE TABLE u (id bigint);
> CREATE TABLE
INSERT INTO u VALUES (2), (3);
> INSERT 0 2
SELECT id, count(*) FROM t LEFT JOIN u USING (id) GROUP BY t.id ORDER BY 1;
> 1|1
> 2|1
> SELECT 2
SELECT id, count(*) FROM t FULL JOIN u USING (id) GROUP BY ROLLUP (t.id, u.id) ORDER BY 1, 2;
> 1|1
> 1|1
> 2|1
> 2|1
> 3|1
> NULL|1
> NULL|3
> SELECT 7
SELECT id FROM t FULL JOIN u USING (id) GROUP BY t.id;
> ERROR 42803

SELECT pg_column_size(id), pg_column_size(id::bigint), pg_column_size(s || 'c'), pg_column_size(NULL::int) FROM t WHERE id = 1;
> 4|8|6|NULL
> SELECT 1
SELECT current_query() LIKE 'SELECT current_query()%';
> t
> SELECT 1
SELECT unicode_assigned(U&'\2FFC\+02EE5D'), unicode_assigned(U&'\0378'), unicode_assigned(U&'\E000');
> t|f|t
> SELECT 1

-- A subquery that is written twice is one key.
SELECT DISTINCT ON ((SELECT id % 2)) s FROM t ORDER BY (SELECT id % 2);
> a
> b
> SELECT 2
SELECT (SELECT id % 2) + 1 FROM t GROUP BY (SELECT id % 2) ORDER BY 1;
> 1
> 2
> SELECT 2
SELECT grouping((SELECT id % 2)), count(*) FROM t GROUP BY ROLLUP ((SELECT id % 2)) ORDER BY 1;
> 0|1
> 0|1
> 1|2
> SELECT 3
SELECT NOT EXISTS (SELECT FROM u WHERE u.id = t.id), count(*) FROM t GROUP BY EXISTS (SELECT FROM u WHERE u.id = t.id) ORDER BY 1;
> f|1
> t|1
> SELECT 2
SELECT count(*) FROM t GROUP BY id IN (SELECT id FROM u) HAVING id IN (SELECT id FROM u);
> 1
> SELECT 1
SELECT (SELECT id % 3) FROM t GROUP BY (SELECT id % 2);
> ERROR 42803
