CREATE TABLE ticker (symbol text, day date, price int);
> CREATE TABLE
INSERT INTO ticker SELECT 'acme', date '2024-01-01' + n::int, price FROM unnest(ARRAY[90, 80, 70, 80, 90, 50, 60]) WITH ORDINALITY AS p (price, n);
> INSERT 0 7
INSERT INTO ticker SELECT 'bolt', date '2024-01-01' + n::int, price FROM unnest(ARRAY[5, 5, 4, 6]) WITH ORDINALITY AS p (price, n);
> INSERT 0 4
-- One row for each V.
CREATE MATERIALIZED VIEW dips AS
SELECT * FROM ticker MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY day
    MEASURES top.day AS began, LAST(down.price) AS bottom, count(down.*) AS falls, round(avg(slope.price), 1) AS mean, MATCH_NUMBER() AS n
    AFTER MATCH SKIP TO LAST up
    PATTERN (top down+ up+)
    SUBSET slope = (down, up)
    DEFINE down AS price < PREV(price), up AS price > PREV(price)
) AS m;
> CREATE MATERIALIZED VIEW
SELECT * FROM dips ORDER BY symbol, n;
> acme|2024-01-02|70|2|80.0|1
> acme|2024-01-06|50|1|55.0|2
> bolt|2024-01-03|4|1|5.0|1
> SELECT 3
UPDATE ticker SET price = 75 WHERE symbol = 'acme' AND day = '2024-01-06';
> UPDATE 1
\restart
SELECT * FROM dips ORDER BY symbol, n;
> acme|2024-01-02|70|2|76.7|1
> acme|2024-01-05|50|2|61.7|2
> bolt|2024-01-03|4|1|5.0|1
> SELECT 3
EXPLAIN CREATE MATERIALIZED VIEW explained AS SELECT * FROM ticker MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY day MEASURES FIRST(b.day, 1) AS second, count(b.*) AS rows PATTERN (a (b | c){2,}? d*) DEFINE b AS price < PREV(price), c AS sum(c.price) < a.price);
> Project symbol, first(b.day, 1), count(b.*)
> -> Match (a (b | c){2,}? d*) partition by symbol order by day
>      stores each row, sorted: unbounded
>      a change revisits the attempts to match that reach it
>      One row per match, then skip past last row
>      Define b as price < prev(price, 1)
>      Define c as sum(c.price) < a.price
>    -> Scan ticker (symbol, day, price)
> Result: changing
> CREATE MATERIALIZED VIEW
-- All rows: the partition's columns come first, then those of the order, the measures, and the rest.
SELECT * FROM ticker MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY day DESC
    MEASURES CLASSIFIER() AS is, RUNNING sum(price) AS so_far, FINAL sum(price) AS total, 1 AS one, NEXT(CLASSIFIER()) AS then
    ALL ROWS PER MATCH WITH UNMATCHED ROWS
    PATTERN (low "High"+) DEFINE low AS price < 70, "High" AS price > low.price);
> acme|2024-01-08|NULL|NULL|NULL|NULL|NULL|60
> acme|2024-01-07|low|50|445|1|High|50
> acme|2024-01-06|High|125|445|1|High|75
> acme|2024-01-05|High|205|445|1|High|80
> acme|2024-01-04|High|275|445|1|High|70
> acme|2024-01-03|High|355|445|1|High|80
> acme|2024-01-02|High|445|445|1|NULL|90
> bolt|2024-01-05|NULL|NULL|NULL|NULL|NULL|6
> bolt|2024-01-04|low|4|14|1|High|4
> bolt|2024-01-03|High|9|14|1|High|5
> bolt|2024-01-02|High|14|14|1|NULL|5
> SELECT 11
SELECT day, n, rows FROM (SELECT * FROM ticker WHERE symbol = 'bolt') t MATCH_RECOGNIZE (
    ORDER BY day MEASURES MATCH_NUMBER() AS n, count(*) AS rows ALL ROWS PER MATCH SHOW EMPTY MATCHES PATTERN (a*) DEFINE a AS t.price = 5);
> 2024-01-02|1|1
> 2024-01-03|1|2
> 2024-01-04|2|0
> 2024-01-05|3|0
> SELECT 4
SELECT price, names FROM ticker MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY day MEASURES FINAL array_agg(CLASSIFIER() ORDER BY day DESC) AS names ALL ROWS PER MATCH PATTERN (^a{-b+-}c$));
> 90|{c,b,b,b,b,b,a}
> 60|{c,b,b,b,b,b,a}
> 5|{c,b,b,a}
> 6|{c,b,b,a}
> SELECT 4
-- Aggregates take their usual clauses. An argument is evaluated only for the rows of its variable.
SELECT * FROM ticker MATCH_RECOGNIZE (
    PARTITION BY upper(symbol) ORDER BY day
    MEASURES count(*) FILTER (WHERE price > 75) AS dear, percentile_disc(0.5) WITHIN GROUP (ORDER BY price) AS median,
        sum(10 / (a.price - 4)) AS ratio, string_agg(DISTINCT price::text, ',') AS prices, CLASSIFIER(a) AS last_a
    PATTERN (a+) DEFINE a AS price <> 4);
> ACME|3|75|0|50,60,70,75,80,90|a
> BOLT|0|5|20|5|a
> BOLT|0|6|5|6|a
> SELECT 3
SELECT symbol, kinds, round(median) FROM ticker MATCH_RECOGNIZE (
    PARTITION BY symbol ORDER BY day
    MEASURES approx_count_distinct(price) AS kinds, approx_percentile(0.5) WITHIN GROUP (ORDER BY b.price) AS median PATTERN (a b+));
> acme|6|70
> bolt|3|5
> SELECT 2
-- A match ends less than WITHIN after its first row.
SELECT * FROM ticker MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day MEASURES count(*) AS rows PATTERN (a+) WITHIN INTERVAL '3 days');
> acme|3
> acme|3
> acme|1
> bolt|3
> bolt|1
> SELECT 5
-- The clause goes wherever a table can.
SELECT s, m.* FROM (VALUES ('x')) v (s) CROSS JOIN ticker MATCH_RECOGNIZE (ORDER BY price MEASURES a.price AS least PATTERN (^ a)) m (lowest);
> x|4
> SELECT 1
SELECT * FROM ticker MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day MEASURES price AS opened PATTERN (^ a)) o
NATURAL JOIN ticker MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day MEASURES price AS closed PATTERN (a $)) c ORDER BY 1;
> acme|90|60
> bolt|5|6
> SELECT 2
SELECT n, m.* FROM generate_series(5, 6) n LEFT JOIN ticker MATCH_RECOGNIZE (ORDER BY symbol, day MEASURES price AS p PATTERN (a{2}) DEFINE a AS price = 5) m ON p = n ORDER BY 1;
> 5|5
> 6|NULL
> SELECT 2
SELECT floor, (SELECT max(rows) FROM ticker MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day MEASURES count(*) AS rows PATTERN (a+) DEFINE a AS price >= floor))
FROM unnest(ARRAY[1, 70, 80, 100]) floor ORDER BY 1;
> 1|7
> 70|5
> 80|2
> 100|NULL
> SELECT 4
WITH runs AS (SELECT * FROM generate_series(1, 7) n MATCH_RECOGNIZE (ORDER BY n MEASURES array_agg(n) AS ns PATTERN (PERMUTE(odd, even)) DEFINE odd AS n % 2 = 1, even AS n % 2 = 0))
SELECT * FROM (SELECT x.ns, y.ns AS next FROM runs x JOIN runs y ON y.ns[1] = x.ns[2] + 1) q MATCH_RECOGNIZE (ORDER BY ns MEASURES count(*) AS pairs PATTERN (a+));
> 2
> SELECT 1
PREPARE above (int) AS SELECT * FROM ticker MATCH_RECOGNIZE (ORDER BY symbol, day MEASURES count(*) AS rows PATTERN (a+) DEFINE a AS price > $1);
> PREPARE
EXECUTE above(75);
> 2
> 1
> SELECT 2
-- Its words are not reserved.
SELECT * FROM (VALUES (1, 2, 3)) match_recognize (measures, pattern, final) MATCH_RECOGNIZE (
    PARTITION BY measures ORDER BY pattern MEASURES final AS define, first.final AS order AFTER MATCH SKIP TO NEXT ROW PATTERN (first) DEFINE first AS final IN (3));
> 1|3|3
> SELECT 1
-- A view keeps its meaning when what it reads is renamed or gains a column.
CREATE VIEW rises AS SELECT * FROM ticker MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY day MEASURES b.price - a.price AS gain ALL ROWS PER MATCH PATTERN ({- a -} b) DEFINE b AS price > a.price);
> CREATE VIEW
ALTER TABLE ticker RENAME TO quotes;
> ALTER TABLE
ALTER TABLE quotes RENAME price TO cents;
> ALTER TABLE
ALTER TABLE quotes RENAME symbol TO name;
> ALTER TABLE
ALTER TABLE quotes ADD volume int;
> ALTER TABLE
SHOW CREATE VIEW rises;
> public.rises|CREATE VIEW rises AS
> SELECT name AS symbol, day, gain, cents AS price FROM quotes MATCH_RECOGNIZE (PARTITION BY name ORDER BY day MEASURES b.cents - a.cents AS gain ALL ROWS PER MATCH PATTERN ({- a -} b) DEFINE b AS cents > a.cents)
> SHOW
SHOW CREATE MATERIALIZED VIEW dips;
> public.dips|CREATE MATERIALIZED VIEW dips AS
> SELECT name AS symbol, began, bottom, falls, mean, n FROM quotes MATCH_RECOGNIZE (
>     PARTITION BY name ORDER BY day
>     MEASURES top.day AS began, LAST(down.cents) AS bottom, count(down.*) AS falls, round(avg(slope.cents), 1) AS mean, MATCH_NUMBER() AS n
>     AFTER MATCH SKIP TO LAST up
>     PATTERN (top down+ up+)
>     SUBSET slope = (down, up)
>     DEFINE down AS cents < PREV(cents), up AS cents > PREV(cents)
> ) AS m
> CREATE MATERIALIZED VIEW
SELECT * FROM rises WHERE symbol = 'bolt';
> bolt|2024-01-05|2|6
> SELECT 1
CREATE OR REPLACE MATERIALIZED VIEW dips AS SELECT * FROM quotes MATCH_RECOGNIZE (PARTITION BY name ORDER BY day MEASURES count(*) AS falls PATTERN (down+) DEFINE down AS cents < PREV(cents));
> CREATE MATERIALIZED VIEW
SELECT * FROM dips ORDER BY 1, 2;
> acme|2
> acme|2
> bolt|1
> SELECT 3
-- A skip that cannot be made fails the view until the rows are mended.
CREATE MATERIALIZED VIEW skips AS SELECT * FROM quotes MATCH_RECOGNIZE (
    PARTITION BY name ORDER BY day MEASURES count(*) AS rows AFTER MATCH SKIP TO b PATTERN (a b?) DEFINE a AS cents = 4);
> CREATE MATERIALIZED VIEW
DELETE FROM quotes WHERE cents = 6;
> DELETE 1
TABLE skips;
> ERROR 2202K: AFTER MATCH SKIP cannot go to "b", since the match has no such row An expression of the materialized view "skips" fails for a row of its input; weir.view_errors counts such rows.
INSERT INTO quotes VALUES ('bolt', '2024-02-01', 7);
> INSERT 0 1
TABLE skips;
> bolt|2
> SELECT 1
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day AFTER MATCH SKIP TO FIRST a PATTERN (a b));
> ERROR 2202L: AFTER MATCH SKIP cannot go to "a", since that is the first row of the match
-- Over a watermark, a match is given when nothing can change it. With WITHIN, its times have a watermark too.
CREATE TABLE payments (card int, at timestamp, ok bool, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY;
> CREATE TABLE
CREATE MATERIALIZED VIEW fraud AS SELECT * FROM payments MATCH_RECOGNIZE (
    PARTITION BY card ORDER BY at MEASURES count(f.*) AS failures, MATCH_ROWTIME() AS paid
    PATTERN (f{3,} s) WITHIN INTERVAL '10 minutes' DEFINE f AS NOT ok, s AS ok);
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW hourly AS SELECT window_end, sum(failures) FROM TUMBLE(fraud, paid, INTERVAL '1 hour') GROUP BY 1 EMIT ON WINDOW CLOSE;
> CREATE MATERIALIZED VIEW
EXPLAIN CREATE MATERIALIZED VIEW explained AS SELECT * FROM payments MATCH_RECOGNIZE (PARTITION BY card ORDER BY at PATTERN (f s) WITHIN INTERVAL '10 minutes' DEFINE s AS ok);
> Project card
> -> Match (f s) within 00:10:00 partition by card order by at
>      stores the rows that are not yet decided: bounded by the watermark
>      One row per match, then skip past last row
>      Define s as ok
>    -> Scan payments (card, at, ok)
> Result: append-only
> CREATE MATERIALIZED VIEW
INSERT INTO payments VALUES (1, '2024-01-01 09:03', true), (1, '2024-01-01 09:00', false), (1, '2024-01-01 09:02', false), (1, '2024-01-01 09:01', false), (1, NULL, false);
> INSERT 0 5
TABLE fraud;
> SELECT 0
INSERT INTO payments VALUES (2, '2024-01-01 10:05', false);
> INSERT 0 1
TABLE fraud;
> 1|3|2024-01-01 09:03:00
> SELECT 1
TABLE hourly;
> SELECT 0
INSERT INTO payments VALUES (1, '2024-01-01 09:04', false), (2, '2024-01-01 10:12', false);
> INSERT 0 2
TABLE hourly;
> 2024-01-01 10:00:00|3
> SELECT 1
SELECT view, event_time::time FROM weir.late_rows;
> fraud|09:04:00
> SELECT 1
-- A retraction that comes before the watermark is taken into account.
CREATE MATERIALIZED VIEW surges AS SELECT * FROM (SELECT window_end, count(*) AS n FROM TUMBLE(payments, at, INTERVAL '1 hour') GROUP BY 1) w MATCH_RECOGNIZE (
    ORDER BY window_end MEASURES a.n AS was, b.n AS is AFTER MATCH SKIP TO NEXT ROW PATTERN (a b));
> CREATE MATERIALIZED VIEW
INSERT INTO payments VALUES (2, '2024-01-01 10:20', true);
> INSERT 0 1
TABLE surges;
> SELECT 0
INSERT INTO payments VALUES (2, '2024-01-01 11:20', true);
> INSERT 0 1
TABLE surges;
> 4|3
> SELECT 1
SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(at), INTERVAL '1 hour')) MATCH_RECOGNIZE (
    PARTITION BY window_start ORDER BY at MEASURES count(*) AS failures PATTERN (f+) DEFINE f AS NOT ok);
> 2024-01-01 09:00:00|3
> 2024-01-01 09:00:00|1
> 2024-01-01 10:00:00|2
> SELECT 3
-- Mistakes.
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day MEASURES cents PATTERN (a));
> ERROR 42601: syntax error at or near "PATTERN"
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day MEASURES 1 AS x, 2 AS x PATTERN (a));
> ERROR 42701: measure "x" specified more than once
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day MEASURES 1 + AS x PATTERN (a));
> ERROR 42601: syntax error at or near ")"
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day DEFINE a AS true);
> ERROR 42601: syntax error at or near "DEFINE"
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN ());
> ERROR 42601: syntax error at or near ")"
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a |));
> ERROR 42601: syntax error at or near ")"
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a**));
> ERROR 42601: syntax error at or near "*"
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a{3,2}));
> ERROR 42601: the lower bound of a quantifier must not be greater than its upper bound
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a{0}));
> ERROR 42601: the upper bound of a quantifier must be greater than zero
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN ((a{1000}){1000}));
> ERROR 54001: row pattern is too large With its counted repetitions and permutations written out, it may have at most 20000 elements.
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (PERMUTE(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)));
> ERROR 54001: row pattern is too large With its counted repetitions and permutations written out, it may have at most 20000 elements.
SELECT * FROM quotes MATCH_RECOGNIZE (ALL ROWS PER MATCH WITH UNMATCHED ROWS PATTERN ({- a -} b));
> ERROR 42601: a pattern cannot exclude rows under WITH UNMATCHED ROWS
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE b AS true);
> ERROR 42704: variable "b" is not in the pattern
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS true, a AS false);
> ERROR 42710: variable "a" is defined more than once
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS cents);
> ERROR 42804: argument of DEFINE must be type boolean, not type integer
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS a.cent > 0);
> ERROR 42703: column a.cent does not exist
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS z.cents > 0);
> ERROR 42P01: missing FROM-clause entry for table "z"
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS FINAL LAST(cents) > 0);
> ERROR 42P20: FINAL is not allowed in DEFINE
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS cents > (SELECT 1));
> ERROR 0A000: cannot use subquery in DEFINE
SELECT * FROM quotes MATCH_RECOGNIZE (PATTERN (a b) SUBSET a = (b));
> ERROR 42712: pattern variable "a" specified more than once
SELECT * FROM quotes MATCH_RECOGNIZE (AFTER MATCH SKIP TO z PATTERN (a));
> ERROR 42704: variable "z" is not in the pattern
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY cents PATTERN (a) WITHIN INTERVAL '1 day');
> ERROR 42P20: WITHIN needs an ORDER BY that starts with a timestamp or date, in ascending order with nulls last
SELECT * FROM quotes MATCH_RECOGNIZE (ORDER BY day PATTERN (a) WITHIN INTERVAL '1 month');
> ERROR 22023: WITHIN must be a fixed length of time, of at most 100,000 days
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES sum(a.cents + b.cents) AS x PATTERN (a b));
> ERROR 42P20: all columns inside sum must have the same pattern variable
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES sum(PREV(cents)) AS x PATTERN (a));
> ERROR 42P20: PREV cannot be used inside sum
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES PREV(1 + FIRST(cents)) AS x PATTERN (a));
> ERROR 42P20: FIRST cannot be used inside PREV
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES PREV(cents, -1) AS x PATTERN (a));
> ERROR 2202J: the offset of PREV must not be negative or null
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES PREV(cents, volume) AS x PATTERN (a));
> ERROR 42P20: the offset of PREV must be a constant
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES FINAL abs(cents) AS x PATTERN (a));
> ERROR 42601: RUNNING and FINAL can only come before FIRST, LAST or an aggregate
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES rank() OVER () AS x PATTERN (a));
> ERROR 42P20: window functions are not allowed in MEASURES
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES generate_series(1, 2) AS x PATTERN (a));
> ERROR 0A000: set-returning functions are not allowed in MEASURES
SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES MATCH_PROCTIME() AS x PATTERN (a));
> ERROR 0A000: MATCH_PROCTIME is not supported
SELECT cents FROM quotes MATCH_RECOGNIZE (MEASURES 1 AS x PATTERN (a));
> ERROR 42703: column "cents" does not exist
CREATE MATERIALIZED VIEW lucky AS SELECT * FROM quotes MATCH_RECOGNIZE (MEASURES 1 AS x PATTERN (a) DEFINE a AS random() < 0.5);
> ERROR 0A000: random() cannot be used in a maintained query, because its result can change
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT m FROM r MATCH_RECOGNIZE (MEASURES n AS m PATTERN (a))) TABLE r;
> ERROR 0A000: MATCH_RECOGNIZE over the rows of a recursive query in its own recursive term is not supported
