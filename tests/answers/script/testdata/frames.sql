-- RANGE frames whose values or offsets are infinite or NaN.
CREATE TABLE floats (v float8);
INSERT INTO floats VALUES ('-Infinity'), ('-1'), ('0'), ('2'), ('Infinity'), ('NaN'), (NULL);
CREATE TABLE decimals (v numeric);
INSERT INTO decimals VALUES ('-Infinity'), ('-1'), ('0'), ('2'), ('Infinity'), ('NaN'), (NULL);
CREATE TABLE times (v timestamp);
INSERT INTO times VALUES ('-infinity'), ('2024-01-01'), ('2024-01-02'), ('infinity'), (NULL);
CREATE TABLE days (v date);
INSERT INTO days VALUES ('-infinity'), ('2024-01-01'), ('2024-01-02'), ('infinity'), (NULL);
CREATE TABLE spans (v interval);
INSERT INTO spans VALUES ('-infinity'), ('0'), ('1 day'), ('infinity'), (NULL);
CREATE TABLE clocks (v time);
INSERT INTO clocks VALUES ('00:00'), ('12:00'), ('24:00'), (NULL);

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 1 PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS f
FROM floats WINDOW w AS (ORDER BY v)
----
-1|5|1|1|1|3|2
-Infinity|5|1|5|1|5|1
0|5|1|1|2|2|2
2|5|1|1|3|1|1
Infinity|5|5|1|5|1|1
NULL|1|1|1|1|1|1
NaN|1|1|1|1|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 1 PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS f
FROM floats WINDOW w AS (ORDER BY v DESC)
----
-1|5|1|1|3|1|2
-Infinity|5|5|1|5|1|1
0|5|1|1|2|2|2
2|5|1|1|1|3|1
Infinity|5|1|5|1|5|1
NULL|1|1|1|1|1|1
NaN|1|1|1|1|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 1 PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS f
FROM decimals WINDOW w AS (ORDER BY v)
----
-1|5|1|1|1|3|2
-Infinity|5|1|5|1|5|1
0|5|1|1|2|2|2
2|5|1|1|3|1|1
Infinity|5|5|1|5|1|1
NULL|1|1|1|1|1|1
NaN|1|1|1|1|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND '1 day' PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN '1 day' FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) AS f
FROM times WINDOW w AS (ORDER BY v)
----
-infinity|4|1|4|1|4|1
2024-01-01 00:00:00|4|1|1|1|2|2
2024-01-02 00:00:00|4|1|1|2|1|2
NULL|1|1|1|1|1|1
infinity|4|4|1|4|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND '1 day' PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN '1 day' FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) AS f
FROM times WINDOW w AS (ORDER BY v DESC)
----
-infinity|4|4|1|4|1|1
2024-01-01 00:00:00|4|1|1|2|1|2
2024-01-02 00:00:00|4|1|1|1|2|2
NULL|1|1|1|1|1|1
infinity|4|1|4|1|4|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND '1 day' PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN '1 day' FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) AS f
FROM days WINDOW w AS (ORDER BY v)
----
-infinity|4|1|4|1|4|1
2024-01-01|4|1|1|1|2|2
2024-01-02|4|1|1|2|1|2
NULL|1|1|1|1|1|1
infinity|4|4|1|4|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND '1 day' PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN '1 day' FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) AS f
FROM spans WINDOW w AS (ORDER BY v)
----
-infinity|4|1|4|1|4|1
00:00:00|4|1|1|1|2|2
1 day|4|1|1|2|1|2
NULL|1|1|1|1|1|1
infinity|4|4|1|4|1|1

SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND '12 hours' PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN '12 hours' FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN '12 hours' PRECEDING AND '12 hours' FOLLOWING) AS f
FROM clocks WINDOW w AS (ORDER BY v)
----
00:00:00|3|0|0|0|2|2
12:00:00|3|0|0|1|1|3
24:00:00|3|0|0|2|0|2
NULL|1|1|1|1|1|1

CREATE MATERIALIZED VIEW kept AS
SELECT v,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING) AS b,
    count(*) OVER (w RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING) AS c,
    count(*) OVER (w RANGE BETWEEN 'Infinity' PRECEDING AND 1 PRECEDING) AS d,
    count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND 'Infinity' FOLLOWING) AS e,
    count(*) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS f
FROM floats WINDOW w AS (ORDER BY v);
DELETE FROM floats WHERE v = 0;
INSERT INTO floats VALUES ('NaN'), ('Infinity');
INSERT INTO floats VALUES ('-Infinity'), (1);
TABLE kept
----
-1|7|2|2|2|4|1
-Infinity|7|2|7|2|7|2
-Infinity|7|2|7|2|7|2
1|7|2|2|3|3|2
2|7|2|2|4|2|2
Infinity|7|7|2|7|2|2
Infinity|7|7|2|7|2|2
NULL|1|1|1|1|1|1
NaN|2|2|2|2|2|2
NaN|2|2|2|2|2|2

SELECT count(*) OVER (ORDER BY v RANGE 'NaN' PRECEDING) FROM floats
----
ERROR 22013

SELECT count(*) OVER (ORDER BY v RANGE 'NaN' PRECEDING) FROM decimals
----
ERROR 22013

SELECT count(*) OVER (ORDER BY v RANGE '-Infinity' PRECEDING) FROM decimals
----
ERROR 22013

SELECT count(*) OVER (ORDER BY v RANGE '-infinity' PRECEDING) FROM times
----
ERROR 22013

CREATE MATERIALIZED VIEW near AS
SELECT v,
    count(*) OVER (w RANGE BETWEEN '25 hours' PRECEDING AND '25 hours' FOLLOWING) AS a,
    count(*) OVER (w RANGE BETWEEN '1 day' PRECEDING AND '1 day 1 hour' FOLLOWING) AS b,
    count(*) OVER (w RANGE BETWEEN '1 hour' FOLLOWING AND '13 hours' FOLLOWING) AS c
FROM clocks WINDOW w AS (ORDER BY v);
CREATE MATERIALIZED VIEW ever AS
SELECT v, count(*) OVER (ORDER BY v RANGE BETWEEN 'infinity' PRECEDING AND 'infinity' PRECEDING) FROM times;
INSERT INTO clocks VALUES ('01:00'), ('23:00'), ('11:00');
INSERT INTO times VALUES ('2024-01-03');
TABLE near
----
00:00:00|6|2|3
01:00:00|6|1|2
11:00:00|6|2|3
12:00:00|6|1|2
23:00:00|6|2|1
24:00:00|6|1|0
NULL|1|1|1

TABLE ever
----
-infinity|1
2024-01-01 00:00:00|1
2024-01-02 00:00:00|1
2024-01-03 00:00:00|1
NULL|1
infinity|5
