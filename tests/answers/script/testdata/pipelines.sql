-- weir only
-- Pipelines in the manner of Flink's, RisingWave's and Materialize's manuals.
CREATE TABLE trades (
    id int, symbol varchar, currency varchar, price decimal(10,2), at timestamp(3),
    WATERMARK FOR at AS at - INTERVAL '1' SECONDS
) APPEND ONLY;
CREATE TABLE rates (currency varchar, rate decimal(10,2), at timestamp(3), WATERMARK FOR at AS at) APPEND ONLY;
CREATE TABLE symbols (symbol varchar PRIMARY KEY, name varchar, delisted timestamp);
INSERT INTO symbols VALUES ('A', 'Acme', NULL), ('B', 'Bolt', '2001-01-01'), ('C', 'Core', '2999-01-01')

-- Flink: windows on windows, by window_time.
CREATE VIEW by_five AS
SELECT symbol, window_time AS rowtime, sum(price) AS partial
FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(at), INTERVAL '5' MINUTES))
GROUP BY symbol, window_start, window_end, window_time;
CREATE MATERIALIZED VIEW by_ten AS
SELECT window_start, sum(partial) FROM TABLE(TUMBLE(TABLE by_five, DESCRIPTOR(rowtime), INTERVAL '10' MINUTES))
GROUP BY window_start, window_end EMIT ON WINDOW CLOSE

-- Flink: windows in GROUP BY.
CREATE MATERIALIZED VIEW hopping AS
SELECT HOP_START(at, INTERVAL '10' MINUTE, INTERVAL '20' MINUTE) AS since, HOP_ROWTIME(at, INTERVAL '10' MINUTE, INTERVAL '20' MINUTE) AS until, count(*)
FROM trades GROUP BY HOP(at, INTERVAL '10' MINUTE, INTERVAL '20' MINUTE) EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW bursts AS
SELECT lower(symbol), SESSION_START(at, INTERVAL '3' MINUTE) AS since, SESSION_END(at, INTERVAL '3' MINUTE) AS until, count(*)
FROM trades WHERE price > 1 GROUP BY SESSION(at, INTERVAL '3' MINUTE), lower(symbol)

-- Flink: a window's top row, and a count by the hour.
CREATE MATERIALIZED VIEW dearest AS
SELECT window_end, id FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(at), INTERVAL '10' MINUTES))
QUALIFY row_number() OVER (PARTITION BY window_start, window_end ORDER BY price DESC, id) = 1 EMIT ON WINDOW CLOSE;
CREATE MATERIALIZED VIEW hourly AS SELECT FLOOR(at TO HOUR) AS hour, count(*) FROM trades GROUP BY FLOOR(at TO HOUR) EMIT ON WINDOW CLOSE

-- Flink: a versioned view, and a lookup.
CREATE VIEW versioned AS
SELECT currency, rate, at FROM (SELECT *, row_number() OVER (PARTITION BY currency ORDER BY at DESC) AS rownum FROM rates) WHERE rownum = 1;
CREATE MATERIALIZED VIEW converted AS
SELECT id, name, price * rate AS euros FROM trades
LEFT JOIN versioned FOR SYSTEM_TIME AS OF trades.at ON trades.currency = versioned.currency
JOIN symbols AS s ON s.symbol = trades.symbol

-- RisingWave: candles, and each trade with the next one.
CREATE MATERIALIZED VIEW candles AS
SELECT window_start, first_value(price ORDER BY at, id) AS open, last_value(price ORDER BY at, id) AS close, max(price)
FROM TUMBLE(trades, at, INTERVAL '10 MINUTES') WHERE symbol = 'A' GROUP BY window_start EMIT IMMEDIATELY;
CREATE MATERIALIZED VIEW moves AS
SELECT id, lead(price) OVER (PARTITION BY symbol ORDER BY at, id) - price AS move FROM trades EMIT ON WINDOW CLOSE

-- RisingWave: a filter by time with an alternative, and a lookup from a table that changes.
CREATE MATERIALIZED VIEW listed AS SELECT symbol FROM symbols WHERE delisted IS NULL OR delisted > now();
CREATE MATERIALIZED VIEW named AS SELECT s.symbol, t.name FROM symbols s JOIN symbols FOR SYSTEM_TIME AS OF PROCTIME() t USING (symbol)

-- Materialize: a filter by time, and hints.
CREATE MATERIALIZED VIEW delisted AS SELECT symbol FROM symbols WHERE mz_now() >= delisted + INTERVAL '30s';
CREATE MATERIALIZED VIEW cheapest AS SELECT DISTINCT ON (symbol) symbol, price FROM trades OPTIONS (DISTINCT ON INPUT GROUP SIZE = 1000) ORDER BY symbol, price;
CREATE MATERIALIZED VIEW once AS
SELECT id FROM trades QUALIFY coalesce(at - lag(at) OVER (PARTITION BY id ORDER BY at) > INTERVAL '1 hour', true)

INSERT INTO rates VALUES ('USD', 2, '2024-01-01 08:00'), ('USD', 3, '2024-01-01 08:06');
INSERT INTO trades VALUES (2, 'A', 'USD', 6, '2024-01-01 08:07'), (1, 'A', 'USD', 4, '2024-01-01 08:04'), (3, 'B', 'YEN', 1, '2024-01-01 08:09'),
    (4, 'A', 'USD', 5, '2024-01-01 08:11'), (4, 'A', 'USD', 5, '2024-01-01 08:11')

-- restart
INSERT INTO trades VALUES (5, 'B', 'USD', 7, '2024-01-01 09:01')

TABLE by_ten
----
2024-01-01 08:00:00|11.00
2024-01-01 08:10:00|10.00

TABLE hopping
----
2024-01-01 07:50:00|2024-01-01 08:09:59.999|3
2024-01-01 08:00:00|2024-01-01 08:19:59.999|5
2024-01-01 08:10:00|2024-01-01 08:29:59.999|2

TABLE bursts
----
a|2024-01-01 08:04:00|2024-01-01 08:10:00|2
a|2024-01-01 08:11:00|2024-01-01 08:14:00|2
b|2024-01-01 09:01:00|2024-01-01 09:04:00|1

TABLE dearest
----
2024-01-01 08:10:00|2
2024-01-01 08:20:00|4

TABLE hourly
----
2024-01-01 08:00:00|5

TABLE converted
----
1|Acme|8.0000
2|Acme|18.0000
3|Bolt|NULL
4|Acme|15.0000
4|Acme|15.0000
5|Bolt|21.0000

TABLE candles
----
2024-01-01 08:00:00|4.00|6.00|6.00
2024-01-01 08:10:00|5.00|5.00|5.00

TABLE moves
----
1|2.00
2|-1.00
4|0.00

TABLE listed
----
A
C

DELETE FROM symbols WHERE symbol = 'A'

TABLE named
----
B|Bolt
C|Core

TABLE delisted
----
B

TABLE cheapest
----
A|4.00
B|1.00

TABLE once
----
1
2
3
4
5

EXPLAIN CREATE MATERIALIZED VIEW again AS
SELECT id FROM trades QUALIFY coalesce(at - lag(at) OVER (PARTITION BY id ORDER BY at) > INTERVAL '1 hour', true)
----
Project id
-> Filter COALESCE((at - lag(at)) > '01:00:00'::interval, true)
   -> Window lag(at) partition by id order by at
        stores each row and its results, sorted: bounded by the watermark
        a change revisits the frames that hold it
      -> Scan trades (id, at)
Result: changing
