-- Some abbreviations have meant several offsets.
SET timezone = 'UTC';
SELECT timestamptz '2012-01-01 10:00 MSK', timestamptz '2024-01-01 10:00 MSK', timestamptz '1985-07-01 10:00 MSK'
----
2012-01-01 06:00:00+00|2024-01-01 07:00:00+00|1985-07-01 07:00:00+00

SELECT timestamptz '1970-01-01 10:00 SGT', timestamptz '2008-01-15 10:00 ART', timestamptz '2010-01-01 10:00 VET'
----
1970-01-01 02:30:00+00|2008-01-15 12:00:00+00|2010-01-01 14:30:00+00

SELECT timestamptz '2012-01-01' AT TIME ZONE 'MSK', date_trunc('day', timestamptz '1985-07-01 10:00', 'MSK'), to_timestamp('2012 MSK', 'YYYY TZ')
----
2012-01-01 04:00:00|1985-06-30 20:00:00+00|2011-12-31 20:00:00+00

-- DST adds an hour to a standard offset, and to nothing else.
SELECT timestamptz '2020-01-01 10:00 MET DST', timestamptz '2020-01-01 10:00 +01 DST', time '10:00 MET DST'
----
2020-01-01 08:00:00+00|2020-01-01 08:00:00+00|10:00:00

SELECT timestamptz '2020-01-01 10:00 DST'
----
ERROR 22007

SELECT timestamptz '2020-01-01 10:00 PDT DST'
----
ERROR 22007

SELECT timestamptz '2020-01-01 10:00 Europe/Paris DST'
----
ERROR 22007

-- A zone's name needs a date, unless the zone has only one offset.
SELECT time '10:00 Europe/Paris'
----
ERROR 22007

SELECT time '10:00 Japan'
----
ERROR 22007

SELECT time '2020-01-01 10:00 Europe/Paris', time '10:00 Etc/GMT+3'
----
10:00:00|10:00:00

-- A literal in a definition is read in the zone of the CREATE.
SET timezone = 'Asia/Tokyo';
CREATE TABLE t (n int, at timestamptz DEFAULT '2020-01-01' CHECK (at >= '2020-01-01'));
CREATE VIEW v AS SELECT timestamptz '2020-01-01' AS a, '{2020-01-01}'::timestamptz[] AS b, (SELECT count(*) FROM t WHERE at > '2020-01-01') AS c;
SET timezone = 'America/Lima';
CREATE VIEW w AS SELECT *, timestamptz '2020-01-01' AS d, timestamp '2020-01-01'::timestamptz AS e FROM v;
SET timezone = 'UTC';
INSERT INTO t VALUES (1, DEFAULT), (2, '2019-12-31 16:00');
SELECT * FROM t
----
1|2019-12-31 15:00:00+00
2|2019-12-31 16:00:00+00

SELECT * FROM w
----
2019-12-31 15:00:00+00|{"2019-12-31 15:00:00+00"}|1|2020-01-01 05:00:00+00|2020-01-01 00:00:00+00

CREATE MATERIALIZED VIEW m AS SELECT a, c FROM v;
SELECT * FROM m
----
2019-12-31 15:00:00+00|1
