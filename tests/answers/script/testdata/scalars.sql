-- Addresses, times with a zone and bit strings, as keys and in views.
CREATE TABLE visits (id int PRIMARY KEY, ip inet, at timetz(1), flags bit(4), mac macaddr, raw text)

CREATE TABLE nets (net cidr PRIMARY KEY, name text)

CREATE INDEX ON visits (ip)

CREATE MATERIALIZED VIEW by_net AS
SELECT n.net, count(*) AS visits, min(v.ip) AS first, max(v.at) AS last, bit_or(v.flags) AS flags, array_agg(DISTINCT v.ip) AS ips
FROM visits v JOIN nets n ON v.ip <<= n.net GROUP BY n.net

CREATE MATERIALIZED VIEW same_net AS SELECT v.id, n.name FROM visits v JOIN nets n ON v.ip = n.net

CREATE MATERIALIZED VIEW near AS
SELECT id, at AT TIME ZONE 'UTC' AS utc, at AT LOCAL AS here, at > '12:00' AS late,
    count(*) OVER (ORDER BY at RANGE BETWEEN '1 hour' PRECEDING AND '90 minutes' FOLLOWING) AS around,
    count(*) OVER (ORDER BY at DESC RANGE BETWEEN 'infinity' PRECEDING AND CURRENT ROW) AS later
FROM visits

CREATE MATERIALIZED VIEW guarded AS
SELECT id, CASE WHEN pg_input_is_valid(raw, 'numeric(3,1)') THEN raw::numeric(3,1) END AS amount,
    CASE WHEN NOT pg_input_is_valid(raw, 'inet') THEN (pg_input_error_info(raw, 'inet')).message END AS problem
FROM visits

CREATE MATERIALIZED VIEW makers AS SELECT trunc(mac) AS maker, flags & B'0011' AS low, count(*) FROM visits GROUP BY 1, 2

INSERT INTO nets VALUES ('10/8', 'ten'), ('10.1/16', 'office'), ('::/0', 'six'), ('10.1.2.3', 'host')

INSERT INTO visits VALUES (1, '10.1.2.3', '12:00+00', B'0001', '08:00:2b:01:02:03', '12.34'), (2, '10.0.0.0/8', '13:00+01', X'A', '08002b-0a0b0c', '100'),
    (3, '10.1.2.3/16', '23:30:00.26-08', '0100', NULL, '10.0.0.1'), (4, '::1', '00:15+05', NULL, '00:00:00:00:00:01', NULL), (5, NULL, '11:00+00', '1111', NULL, 'x')

SELECT * FROM by_net
----
10.0.0.0/8|3|10.0.0.0/8|23:30:00.3-08|1111|{10.0.0.0/8,10.1.2.3/16,10.1.2.3}
10.1.0.0/16|2|10.1.2.3/16|23:30:00.3-08|0101|{10.1.2.3/16,10.1.2.3}
10.1.2.3/32|1|10.1.2.3|12:00:00+00|0001|{10.1.2.3}
::/0|1|::1|00:15:00+05|NULL|{::1}

SELECT * FROM same_net
----
1|host
2|ten

SELECT * FROM near
----
1|12:00:00+00|12:00:00+00|f|3|2
2|12:00:00+00|12:00:00+00|f|3|3
3|07:30:00.3+00|07:30:00.3+00|t|1|1
4|19:15:00+00|19:15:00+00|f|1|5
5|11:00:00+00|11:00:00+00|f|3|4

SELECT * FROM guarded
----
1|12.3|invalid input syntax for type inet: "12.34"
2|NULL|invalid input syntax for type inet: "100"
3|NULL|NULL
4|NULL|NULL
5|NULL|invalid input syntax for type inet: "x"

SELECT * FROM makers
----
00:00:00:00:00:00|NULL|1
08:00:2b:00:00:00|0001|1
08:00:2b:00:00:00|0010|1
NULL|0000|1
NULL|0011|1

-- restart
UPDATE visits SET ip = ip + 1, at = at + interval '30 minutes', flags = ~flags, raw = '1' WHERE id IN (1, 4)

DELETE FROM visits WHERE id = 2

SELECT * FROM by_net
----
10.0.0.0/8|2|10.1.2.3/16|23:30:00.3-08|1110|{10.1.2.3/16,10.1.2.4}
10.1.0.0/16|2|10.1.2.3/16|23:30:00.3-08|1110|{10.1.2.3/16,10.1.2.4}
::/0|1|::2|00:45:00+05|NULL|{::2}

SELECT * FROM same_net

SELECT * FROM near
----
1|12:30:00+00|12:30:00+00|t|1|2
3|07:30:00.3+00|07:30:00.3+00|t|1|1
4|19:45:00+00|19:45:00+00|f|1|4
5|11:00:00+00|11:00:00+00|f|2|3

SELECT * FROM guarded
----
1|1.0|invalid input syntax for type inet: "1"
3|NULL|NULL
4|1.0|invalid input syntax for type inet: "1"
5|NULL|invalid input syntax for type inet: "x"

SELECT id, ip FROM visits WHERE ip > '10.1.0.0/16' ORDER BY ip DESC
----
4|::2
1|10.1.2.4
3|10.1.2.3/16

INSERT INTO nets VALUES ('10.0.0.0/8', 'again')
----
ERROR 23505

INSERT INTO visits (id, flags) VALUES (6, B'101')
----
ERROR 22026

SELECT '1010'::bit, 44::bit(3), (-2)::bit(40), B'101'::bit(5), B'10111'::varbit(2), ARRAY[5, 6]::bit(2)[], B'1' || B'0', X'1F'::int, "bit"(B'10')
----
1|100|1111111111111111111111111111111111111110|10100|10|{01,10}|10|31|10

SELECT 'at ' || inet '10.0.0.1', concat(inet '10.0.0.1'), text(inet '10.0.0.1'), to_jsonb(ROW(inet '::1', timetz '1:00+02', B'10'))
----
at 10.0.0.1/32|10.0.0.1|10.0.0.1/32|{"f1": "::1", "f2": "01:00:00+02", "f3": "10"}

SELECT pg_typeof(current_time), current_time(0) = now()::timetz(0), (timetz '10:00+00', timetz '12:00+00') OVERLAPS ('11:00+00', '13:00+00')
----
time with time zone|t|t

-- A zone whose offset changes needs today's date, which a view does not have.
SELECT extract(timezone FROM timetz '12:00+00' AT TIME ZONE 'Europe/Paris') = extract(epoch FROM (now() AT TIME ZONE 'Europe/Paris') - (now() AT TIME ZONE 'UTC'))
----
t

-- weir
CREATE MATERIALIZED VIEW paris AS SELECT at AT TIME ZONE 'Europe/Paris' FROM visits
----
ERROR 0A000

SELECT t, x, pg_input_is_valid(x, t), (pg_input_error_info(x, t)).* FROM (VALUES ('varchar(2)', 'abc'), ('character varying (2)', 'ab  '), ('int[]', '{1,x}'),
    ('pg_catalog.int2', '40000'), ('bit(2)', '1'), ('interval year', '1'), ('regclass', 'visits'), ('regclass', 'nothing'), ('cidr', '10.0.0.1/8'), ('date', NULL)) v (t, x)
----
bit(2)|1|f|bit string length 1 does not match type bit(2)|NULL|NULL|22026
character varying (2)|ab  |t|NULL|NULL|NULL|NULL
cidr|10.0.0.1/8|f|invalid cidr value: "10.0.0.1/8"|Value has bits set to right of mask.|NULL|22P02
date|NULL|NULL|NULL|NULL|NULL|NULL
int[]|{1,x}|f|invalid input syntax for type integer: "x"|NULL|NULL|22P02
interval year|1|t|NULL|NULL|NULL|NULL
pg_catalog.int2|40000|f|value "40000" is out of range for type smallint|NULL|NULL|22003
regclass|nothing|f|relation "nothing" does not exist|NULL|NULL|42P01
regclass|visits|t|NULL|NULL|NULL|NULL
varchar(2)|abc|f|value too long for type character varying(2)|NULL|NULL|22001

SELECT * FROM pg_input_error_info('1e400', 'double precision')
----
"1e400" is out of range for type double precision|NULL|NULL|22003

SELECT * FROM pg_input_error_info('1', 'int')
----
NULL|NULL|NULL|NULL

SELECT pg_input_is_valid('1', 'nothing')
----
ERROR 42704

SELECT pg_input_is_valid('1', 'int) + CAST(1 AS int')
----
ERROR 42601

SELECT to_regtypemod('numeric(10,2)'), to_regtypemod('text'), to_regtypemod('nothing')
----
655366|-1|NULL

CREATE EXTENSION IF NOT EXISTS pgcrypto

SELECT encode(hmac('what do ya want for nothing?', 'Jefe', 'sha256'), 'hex'), digest('abc', 'sha1'), length(gen_random_bytes(7))
----
5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843|\xa9993e364706816aba3e25717850c26c9cd0d89d|7

SELECT name, abbrev, utc_offset, is_dst FROM pg_timezone_names WHERE name IN ('UTC', 'Asia/Kolkata', 'Etc/GMT+3')
----
Asia/Kolkata|IST|05:30:00|f
Etc/GMT+3|-03|-03:00:00|f
UTC|UTC|00:00:00|f

SELECT count(*) > 590, count(DISTINCT utc_offset) >= 24 FROM pg_timezone_names
----
t|t

SELECT md5(string_agg(concat_ws(' ', abbrev, utc_offset, is_dst), ',' ORDER BY abbrev)), count(*) FROM pg_timezone_abbrevs WHERE abbrev !~ '^(CLT|EAS|PYT|LHDT)'
----
b8367b89f7cfe14d999f5fe52d1abb90|190

SELECT int4pl(1, 2), booleq(true, 't'), float8send(1.5), int8larger(1, 2), btint4cmp(1, 2), textcat('a', 'b'), dexp(0), "timestamp"(date '2020-01-01', time '10:00')
----
3|t|\x3ff8000000000000|2|-1|ab|1|2020-01-01 10:00:00

SELECT 'a' IS NFC NORMALIZED, normalize(U&'a\0308'), normalize(U&'\2460', NFKC), timestamptz(date '2020-01-01', time '10:00')
----
t|ä|1|2020-01-01 10:00:00+00

SELECT setseed(0.5) IS NULL
----
f

SELECT random(), random(1, 1000), random(min => -5, max => 5000000000), round(random_normal()::numeric, 10), random(1.5, 1.5)
----
0.9851677175347999|846|1114510508|0.4782138573|1.5

SELECT bool_and(r BETWEEN -0.5 AND 0.25 AND scale(r) = 2), count(DISTINCT r) FROM (SELECT random(-0.5, 0.25) r FROM generate_series(1, 5000)) s
----
t|76

SELECT array_dims(array_sample('[0:2][3:4]={{1,2},{3,4},{5,6}}'::int[], 2)), array_dims(array_shuffle('[0:2]={1,2,3}'::int[])),
    array_shuffle('{{1,2},{3,4}}'::int[])::text IN ('{{1,2},{3,4}}', '{{3,4},{1,2}}'), array_shuffle('{}'::int[]), array_sample('{1}'::int[], 0)
----
[1:2][3:4]|[0:2]|t|{}|{}

SELECT array_sample('{1}'::int[], 2)
----
ERROR 22023

SELECT pg_sleep_for('1 ms'), pg_sleep_until('yesterday'), timeofday()::timestamptz <= clock_timestamp(), inet_client_port() > 0, inet_server_addr()
----
||t|t|127.0.0.1

SELECT getdatabaseencoding(), pg_char_to_encoding('utf-8'), string_agg(pg_encoding_to_char(n), ' ' ORDER BY n) FROM generate_series(-1, 42) n
----
UTF8|6| SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004 

-- What PostgreSQL has and Weir lacks is refused as such. What both lack is a mistake.
-- weir
SELECT to_tsvector('english', 'a')
----
ERROR 0A000

SELECT to_tsvector(1)
----
ERROR 42883

-- weir
SELECT pg_switch_wal()
----
ERROR 0A000

SELECT pg_advisory_lock(1, 2, 3)
----
ERROR 42883

-- weir
SELECT xmlagg('<a/>')
----
ERROR 0A000

-- weir
SELECT 'a'::text @@ 'b'::text
----
ERROR 0A000

SELECT 1 @@ 2
----
ERROR 42883

-- weir
SELECT '1'::xid8
----
ERROR 0A000

-- weir
SELECT point('1,2')
----
ERROR 0A000

-- weir
SELECT * FROM pg_stat_archiver
----
ERROR 0A000

SELECT * FROM public.pg_stat_archiver
----
ERROR 42P01

-- weir
SELECT * FROM information_schema.sql_features
----
ERROR 0A000

-- weir
SHOW wal_level
----
ERROR 0A000

-- weir
SELECT current_setting('wal_level')
----
ERROR 0A000

-- weir
SET transform_null_equals = on
----
ERROR 0A000

SHOW nothing
----
ERROR 42704

-- weir
CREATE EXTENSION hstore
----
ERROR 0A000

-- The guard of a cast to a user-defined type follows that type's changes.
CREATE TYPE mood AS ENUM ('sad', 'ok')

CREATE DOMAIN small AS int CHECK (VALUE < 10)

CREATE TABLE inputs (x text)

CREATE MATERIALIZED VIEW checked AS
SELECT x, pg_input_is_valid(x, 'mood') AS is_mood, CASE WHEN pg_input_is_valid(x, 'small') THEN x::small END AS n,
    (pg_input_error_info('{' || x || '}', 'public.small[]')).sql_error_code
FROM inputs

INSERT INTO inputs VALUES ('ok'), ('glad'), ('3'), ('30'), (NULL)

SELECT * FROM checked
----
30|f|NULL|23514
3|f|3|NULL
NULL|NULL|NULL|NULL
glad|f|NULL|22P02
ok|t|NULL|22P02

ALTER TYPE mood ADD VALUE 'glad'

-- restart
SELECT * FROM checked
----
30|f|NULL|23514
3|f|3|NULL
NULL|NULL|NULL|NULL
glad|t|NULL|22P02
ok|t|NULL|22P02

SELECT t, (pg_input_error_info('30', t)).message FROM unnest('{small,mood,int2}'::text[]) t
----
int2|NULL
mood|invalid input value for enum mood: "30"
small|value for domain small violates check constraint "small_check"

SELECT oidvectortypes('23 1043 1009'), inet_merge('10.0.0.1', '10.0.1.1'), has_column_privilege(10::oid, 'inputs', 'x', 'select')
----
integer, character varying, text[]|10.0.0.0/23|t

SELECT client_addr = inet_client_addr() FROM pg_stat_activity WHERE pid = pg_backend_pid()
----
t
