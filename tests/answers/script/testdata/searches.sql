-- Joins that search the rows of a key. The keys have enough rows to be indexed.
CREATE TABLE t (id int PRIMARY KEY, device int, seq int, x float8, n numeric, s text, at timestamp);
INSERT INTO t
SELECT g, g % 2, g / 2, (g * 37 % 401 - 200) / 4.0, (g * 53 % 397 - 200) / 8.0, (g * 7 % 300)::text, timestamp '2024-01-28' + g * interval '17 minutes'
FROM generate_series(1, 400) g;
INSERT INTO t VALUES (401, 1, NULL, 'NaN', 'NaN', NULL, 'infinity'), (402, 1, 7, '-Infinity', 0.000, '0', NULL), (403, 1, 7, 'NaN', 'NaN', '', 'infinity');
CREATE VIEW sums AS
SELECT 'successor' AS shape, count(*), sum(a.id * b.id) FROM t a JOIN t b ON a.device = b.device AND b.seq = a.seq + 1
UNION ALL SELECT 'outer', count(*), sum(a.id - b.id) FROM t a FULL JOIN t b ON a.device = b.device AND b.seq = a.seq * 2
UNION ALL SELECT 'hours', count(*), sum(a.id * b.id) FROM t a JOIN t b ON a.device = b.device AND date_trunc('hour', a.at) = date_trunc('hour', b.at)
UNION ALL SELECT 'cast', count(*), sum(a.id * b.id) FROM t a LEFT JOIN t b ON a.device = b.device AND nullif(a.s, '')::int = b.seq
UNION ALL SELECT 'exists', count(*), sum(id) FROM t a WHERE EXISTS (SELECT FROM t b WHERE a.device = b.device AND b.seq = a.seq * 3)
UNION ALL SELECT 'not exists', count(*), sum(id) FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE a.device = b.device AND b.seq = a.seq + 1)
UNION ALL SELECT 'subquery', count(*), sum((SELECT max(b.id) FROM t b WHERE a.device = b.device AND b.seq BETWEEN a.seq - 3 AND a.seq - 1)) FROM t a
UNION ALL SELECT 'chain', count(*), sum(a.id * c.id) FROM t a
  JOIN t b ON a.device = b.device AND b.seq = a.seq + 1 JOIN t c ON b.device = c.device AND c.seq = b.seq + 1
UNION ALL SELECT 'floats', count(*), sum(a.id * b.id) FROM t a JOIN t b ON b.x::float4 BETWEEN a.x - 1.5 AND a.x + 0.25
UNION ALL SELECT 'numerics', count(*), sum(a.id * b.id) FROM t a JOIN t b ON a.device = b.device AND b.n > a.n - 1 AND b.n <= a.n + 0.5
UNION ALL SELECT 'texts', count(*), sum(a.id * b.id) FROM t a JOIN t b ON b.s >= a.s AND b.s < a.s || '5'
UNION ALL SELECT 'long texts', count(*), sum(a.id * b.id) FROM t a
  JOIN t b ON repeat('-', 126) || b.s > repeat('-', 126) || a.s AND repeat('-', 126) || b.s < repeat('-', 126) || a.s || '5'
UNION ALL SELECT 'months', count(*), sum(a.id * b.id) FROM t a
  JOIN t b ON b.at + interval '1 month' BETWEEN a.at + interval '1 month' AND a.at + interval '1 month 1 hour'
UNION ALL SELECT 'overlap', count(*), sum(a.id * b.id) FROM t a JOIN t b ON a.seq < b.seq + b.id % 5 AND b.seq < a.seq + a.id % 9 - 2
UNION ALL SELECT 'far apart', count(*), sum(a.id * b.id) FROM t a JOIN t b ON a.device = b.device AND a.seq + 190 < b.seq;
CREATE MATERIALIZED VIEW kept AS SELECT * FROM sums;
SELECT * FROM sums
----
cast|407|10686334
chain|402|21117202
exists|135|9716
far apart|94|884095
floats|3183|134460330
hours|748|40286772
long texts|861|47905078
months|3352|161510675
not exists|3|1200
numerics|2442|111710874
outer|606|-19253
overlap|2586|136582396
subquery|403|80585
successor|402|21277151
texts|1465|73590391

SELECT * FROM kept
----
cast|407|10686334
chain|402|21117202
exists|135|9716
far apart|94|884095
floats|3183|134460330
hours|748|40286772
long texts|861|47905078
months|3352|161510675
not exists|3|1200
numerics|2442|111710874
outer|606|-19253
overlap|2586|136582396
subquery|403|80585
successor|402|21277151
texts|1465|73590391

DELETE FROM t WHERE id % 7 = 0;
UPDATE t SET seq = seq + 2, x = -x, n = n * 2, s = s || '1' WHERE id % 5 = 0

-- restart
UPDATE t SET device = 1 - device, at = at + interval '1 hour' WHERE id % 11 = 0;
SELECT * FROM kept
----
cast|381|6691749
chain|199|10818440
exists|87|6541
far apart|71|1121956
floats|2607|114572950
hours|635|33988831
long texts|629|35146975
months|2511|120734743
not exists|113|22913
numerics|2139|96046796
outer|591|-15513
overlap|1877|99005972
subquery|346|67772
successor|280|14753694
texts|1128|56916353

-- weir
-- A row that fails counts only while it has a partner that passes the conditions before.
CREATE TABLE readings (device int, seq int);
INSERT INTO readings SELECT 1, g FROM generate_series(1, 200) g;
CREATE TABLE wanted (device int, s text);
INSERT INTO wanted SELECT 1, g::text FROM generate_series(101, 300) g;
INSERT INTO wanted VALUES (2, 'none');
CREATE VIEW matches AS SELECT count(*) FROM readings r JOIN wanted w ON r.device = w.device AND r.seq = w.s::int;
CREATE VIEW twice AS SELECT count(*) FROM readings r JOIN wanted w ON r.device = w.device AND r.seq = w.s::int JOIN t ON t.id = r.seq;
CREATE MATERIALIZED VIEW both_counts AS SELECT * FROM matches UNION ALL SELECT * FROM twice;
SELECT * FROM both_counts UNION ALL SELECT * FROM matches UNION ALL SELECT * FROM twice
----
100
100
86
86

-- weir
-- Its partner does not reach the last join of twice.
INSERT INTO readings VALUES (2, 0)

-- weir
SELECT * FROM twice
----
86

-- weir
SELECT * FROM matches
----
ERROR 22P02

-- weir
DELETE FROM readings WHERE device = 2;
INSERT INTO wanted VALUES (1, 'none')

-- weir
SELECT * FROM twice
----
ERROR 22P02

-- weir
SELECT * FROM both_counts
----
ERROR 22P02

-- weir
DELETE FROM wanted WHERE s = 'none' AND device = 1

-- weir
SELECT * FROM both_counts
----
100
86

-- weir
-- A condition that fails for a pair sees every pair, so what comes after it is not searched by.
SELECT count(*) FROM readings a JOIN readings b ON a.device = b.device AND 1 / (a.seq - b.seq - 150) < 5 AND b.seq = a.seq + 1
----
ERROR 22012

-- weir
-- A replacement is filled from the rows of a join that has indexed them.
CREATE MATERIALIZED VIEW near AS
SELECT count(*) FROM readings a LEFT JOIN readings b ON a.device = b.device AND b.seq BETWEEN a.seq + 1 AND a.seq + 2;
INSERT INTO readings SELECT 1, g FROM generate_series(201, 300) g;
CREATE OR REPLACE MATERIALIZED VIEW near AS
SELECT count(*), sum(b.seq - a.seq) FROM readings a LEFT JOIN readings b ON a.device = b.device AND b.seq BETWEEN a.seq + 1 AND a.seq + 2;
DELETE FROM readings WHERE seq = 1;
SELECT * FROM near
----
596|892

-- weir
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT a.id, c.id AS third FROM t a JOIN t b ON a.device = b.device AND b.seq = a.seq + 1 JOIN t c ON c.x BETWEEN b.x - 5 AND b.x + 5
----
Project id, id'
-> Inner join of all pairs where seq' = (seq + 1) AND x' >= (x - '5'::double precision) AND x' <= (x + '5'::double precision), searching by (x - '5'::double precision, x + '5'::double precision) and (x')
     stores left rows: unbounded
     stores right rows: unbounded
     a change revisits the rows that the search finds
   -> Project id, seq, seq', x
      -> Inner join on device = device', keeping seq' = (seq + 1), or it fails, searching by (seq + 1) and (seq')
           stores left rows: unbounded
           stores right rows: unbounded
           a change revisits the rows that the search finds
         -> Scan t (id, device, seq)
         -> Scan t (device, seq, x)
   -> Scan t (id, x)
Result: changing

-- weir
-- A lookup join searches the right rows as they are when a left row comes.
CREATE TABLE visits (address int) APPEND ONLY;
CREATE TABLE blocks (first int, last int);
INSERT INTO blocks SELECT 10 * g, 10 * g + g % 10 FROM generate_series(1, 200) g;
CREATE MATERIALIZED VIEW located AS
SELECT address, first FROM visits LEFT JOIN blocks FOR SYSTEM_TIME AS OF PROCTIME() ON address BETWEEN first AND last

-- weir
INSERT INTO visits VALUES (15), (53), (1999)

-- weir
UPDATE blocks SET first = first + 1, last = last + 5

-- weir
INSERT INTO visits VALUES (15), (53), (2003)

-- weir
SELECT * FROM located
----
15|11
15|NULL
1999|1990
2003|1991
2003|2001
53|50
53|51

-- EXISTS stops at its first matches, and a scalar subquery at its second.
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM t b WHERE b.seq > a.seq)), count(*) FILTER (WHERE NOT EXISTS (SELECT FROM t b WHERE b.x < a.x)) FROM t a
----
344|1

SELECT (SELECT b.id FROM t b WHERE b.id > a.id) FROM t a
----
ERROR 21000
