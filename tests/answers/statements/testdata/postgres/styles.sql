-- The settings that change text forms.
CREATE TABLE t (id int PRIMARY KEY, d date, ts timestamp, tz timestamptz, i interval, f float8, r real, b bytea);
> CREATE TABLE
SET TIME ZONE 'America/Los_Angeles';
> SET
INSERT INTO t VALUES (1, '1997-12-17', '1997-12-17 07:37:16.5', '1997-07-01 07:37:16', '1 year 2 mons', 1.0 / 3, 1.0 / 3, '\x00415c7f20'),
    (2, '0044-03-15 BC', '0044-03-15 12:00 BC', '0044-03-15 12:00 BC', '-3 days -04:05:06.7', 1e15, 1e6, ''),
    (3, 'infinity', '-infinity', 'infinity', '-1 year -2 mons +3 days -04:05:06', 100000, 0.00001, NULL),
    (4, '12345-01-02', '2000-01-02', '2000-01-02', '0', 'NaN', '-Infinity', NULL);
> INSERT 0 4
CREATE TABLE spans AS SELECT n, i::interval FROM unnest('{1 sec,-1 sec,-0.1 sec,1 day -1 sec,-1 day 1 min,1 mon 1 day,-1 mon,25 hours,1 day,infinity,-178956970 years -8 mons -2147483648 days -9223372036854775807 us}'::text[]) WITH ORDINALITY u (i, n);
> SELECT 11
CREATE VIEW plain AS SELECT date '01/02/2003' AS d, interval '-1 2:00' AS i, timestamptz '01/02/2003' AS tz;
> CREATE VIEW
SET datestyle = Postgres, MDY;
> SET
SHOW datestyle;
> Postgres, MDY
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 12-17-1997|Wed Dec 17 07:37:16.5 1997|Tue Jul 01 07:37:16 1997 PDT|12-17-1997|{"Wed Dec 17 07:37:16.5 1997"}|(12-17-1997,"Tue Jul 01 07:37:16 1997 PDT")|"1997-12-17T07:37:16.5"
> 03-15-0044 BC|Fri Mar 15 12:00:00 0044 BC|Fri Mar 15 12:00:00 0044 LMT BC|03-15-0044 BC|{"Fri Mar 15 12:00:00 0044 BC"}|("03-15-0044 BC","Fri Mar 15 12:00:00 0044 LMT BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 01-02-12345|Sun Jan 02 00:00:00 2000|Sun Jan 02 00:00:00 2000 PST|01-02-12345|{"Sun Jan 02 00:00:00 2000"}|(01-02-12345,"Sun Jan 02 00:00:00 2000 PST")|"2000-01-02T00:00:00"
> SELECT 4
SELECT date '01/02/03', timestamptz '01/02/03 04:05', '{01/02/03}'::date[], date '2001-02-03' || '', * FROM plain;
> 01-02-2003|Thu Jan 02 04:05:00 2003 PST|{01-02-2003}|02-03-2001|01-02-2003|-1 days +02:00:00|Thu Jan 02 00:00:00 2003 PST
> SELECT 1
SELECT x, CASE WHEN pg_input_is_valid(x, 'date') THEN x::date END FROM unnest(ARRAY['01/02/03', '13/02/03', '99-01-08', '1999-01-08', '08-Jan-99', '99-Jan-08', 'Jan-08-99', '08 Jan 1999', 'Jan 08 1999', 'January 8, 99 BC', '1/8/1999', '99 08 Jan', '01 02 03', '1999 08 Jan', '990108', '1999.008']) WITH ORDINALITY u (x, n) ORDER BY n;
> 01/02/03|01-02-2003
> 13/02/03|NULL
> 99-01-08|NULL
> 1999-01-08|01-08-1999
> 08-Jan-99|01-08-1999
> 99-Jan-08|NULL
> Jan-08-99|01-08-1999
> 08 Jan 1999|01-08-1999
> Jan 08 1999|01-08-1999
> January 8, 99 BC|01-08-0099 BC
> 1/8/1999|01-08-1999
> 99 08 Jan|NULL
> 01 02 03|01-02-2003
> 1999 08 Jan|01-08-1999
> 990108|01-08-1999
> 1999.008|01-08-1999
> SELECT 16
SELECT date '13/02/2003' WHERE false;
> ERROR 22008
SET datestyle = Postgres, DMY;
> SET
SHOW datestyle;
> Postgres, DMY
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 17-12-1997|Wed 17 Dec 07:37:16.5 1997|Tue 01 Jul 07:37:16 1997 PDT|17-12-1997|{"Wed 17 Dec 07:37:16.5 1997"}|(17-12-1997,"Tue 01 Jul 07:37:16 1997 PDT")|"1997-12-17T07:37:16.5"
> 15-03-0044 BC|Fri 15 Mar 12:00:00 0044 BC|Fri 15 Mar 12:00:00 0044 LMT BC|15-03-0044 BC|{"Fri 15 Mar 12:00:00 0044 BC"}|("15-03-0044 BC","Fri 15 Mar 12:00:00 0044 LMT BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 02-01-12345|Sun 02 Jan 00:00:00 2000|Sun 02 Jan 00:00:00 2000 PST|02-01-12345|{"Sun 02 Jan 00:00:00 2000"}|(02-01-12345,"Sun 02 Jan 00:00:00 2000 PST")|"2000-01-02T00:00:00"
> SELECT 4
SET datestyle = SQL, MDY;
> SET
SHOW datestyle;
> SQL, MDY
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 12/17/1997|12/17/1997 07:37:16.5|07/01/1997 07:37:16 PDT|12/17/1997|{"12/17/1997 07:37:16.5"}|(12/17/1997,"07/01/1997 07:37:16 PDT")|"1997-12-17T07:37:16.5"
> 03/15/0044 BC|03/15/0044 12:00:00 BC|03/15/0044 12:00:00 LMT BC|03/15/0044 BC|{"03/15/0044 12:00:00 BC"}|("03/15/0044 BC","03/15/0044 12:00:00 LMT BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 01/02/12345|01/02/2000 00:00:00|01/02/2000 00:00:00 PST|01/02/12345|{"01/02/2000 00:00:00"}|(01/02/12345,"01/02/2000 00:00:00 PST")|"2000-01-02T00:00:00"
> SELECT 4
SET datestyle = SQL, European;
> SET
SHOW datestyle;
> SQL, DMY
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 17/12/1997|17/12/1997 07:37:16.5|01/07/1997 07:37:16 PDT|17/12/1997|{"17/12/1997 07:37:16.5"}|(17/12/1997,"01/07/1997 07:37:16 PDT")|"1997-12-17T07:37:16.5"
> 15/03/0044 BC|15/03/0044 12:00:00 BC|15/03/0044 12:00:00 LMT BC|15/03/0044 BC|{"15/03/0044 12:00:00 BC"}|("15/03/0044 BC","15/03/0044 12:00:00 LMT BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 02/01/12345|02/01/2000 00:00:00|02/01/2000 00:00:00 PST|02/01/12345|{"02/01/2000 00:00:00"}|(02/01/12345,"02/01/2000 00:00:00 PST")|"2000-01-02T00:00:00"
> SELECT 4
SET datestyle = German;
> SET
SHOW datestyle;
> German, DMY
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 17.12.1997|17.12.1997 07:37:16.5|01.07.1997 07:37:16 PDT|17.12.1997|{"17.12.1997 07:37:16.5"}|(17.12.1997,"01.07.1997 07:37:16 PDT")|"1997-12-17T07:37:16.5"
> 15.03.0044 BC|15.03.0044 12:00:00 BC|15.03.0044 12:00:00 LMT BC|15.03.0044 BC|{"15.03.0044 12:00:00 BC"}|("15.03.0044 BC","15.03.0044 12:00:00 LMT BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 02.01.12345|02.01.2000 00:00:00|02.01.2000 00:00:00 PST|02.01.12345|{"02.01.2000 00:00:00"}|(02.01.12345,"02.01.2000 00:00:00 PST")|"2000-01-02T00:00:00"
> SELECT 4
SELECT date '01/02/03', timestamptz '01/02/03 04:05', '{01/02/03}'::date[], date '2001-02-03' || '', * FROM plain;
> 01.02.2003|01.02.2003 04:05:00 PST|{01.02.2003}|03.02.2001|02.01.2003|-1 days +02:00:00|02.01.2003 00:00:00 PST
> SELECT 1
SELECT x, CASE WHEN pg_input_is_valid(x, 'date') THEN x::date END FROM unnest(ARRAY['01/02/03', '13/02/03', '99-01-08', '1999-01-08', '08-Jan-99', '99-Jan-08', 'Jan-08-99', '08 Jan 1999', 'Jan 08 1999', 'January 8, 99 BC', '1/8/1999', '99 08 Jan', '01 02 03', '1999 08 Jan', '990108', '1999.008']) WITH ORDINALITY u (x, n) ORDER BY n;
> 01/02/03|01.02.2003
> 13/02/03|13.02.2003
> 99-01-08|NULL
> 1999-01-08|08.01.1999
> 08-Jan-99|08.01.1999
> 99-Jan-08|NULL
> Jan-08-99|08.01.1999
> 08 Jan 1999|08.01.1999
> Jan 08 1999|08.01.1999
> January 8, 99 BC|08.01.0099 BC
> 1/8/1999|01.08.1999
> 99 08 Jan|NULL
> 01 02 03|01.02.2003
> 1999 08 Jan|08.01.1999
> 990108|08.01.1999
> 1999.008|08.01.1999
> SELECT 16
SELECT date '13/02/2003' WHERE false;
> SELECT 0
SET datestyle = ISO, YMD;
> SET
SHOW datestyle;
> ISO, YMD
> SHOW
SELECT d, ts, tz, d::text, ARRAY[ts], ROW(d, tz), to_json(ts) FROM t ORDER BY id;
> 1997-12-17|1997-12-17 07:37:16.5|1997-07-01 07:37:16-07|1997-12-17|{"1997-12-17 07:37:16.5"}|(1997-12-17,"1997-07-01 07:37:16-07")|"1997-12-17T07:37:16.5"
> 0044-03-15 BC|0044-03-15 12:00:00 BC|0044-03-15 12:00:00-07:52:58 BC|0044-03-15 BC|{"0044-03-15 12:00:00 BC"}|("0044-03-15 BC","0044-03-15 12:00:00-07:52:58 BC")|"0044-03-15T12:00:00 BC"
> infinity|-infinity|infinity|infinity|{-infinity}|(infinity,infinity)|"-infinity"
> 12345-01-02|2000-01-02 00:00:00|2000-01-02 00:00:00-08|12345-01-02|{"2000-01-02 00:00:00"}|(12345-01-02,"2000-01-02 00:00:00-08")|"2000-01-02T00:00:00"
> SELECT 4
SELECT date '01/02/03', timestamptz '01/02/03 04:05', '{01/02/03}'::date[], date '2001-02-03' || '', * FROM plain;
> 2001-02-03|2001-02-03 04:05:00-08|{2001-02-03}|2001-02-03|2003-01-02|-1 days +02:00:00|2003-01-02 00:00:00-08
> SELECT 1
SELECT x, CASE WHEN pg_input_is_valid(x, 'date') THEN x::date END FROM unnest(ARRAY['01/02/03', '13/02/03', '99-01-08', '1999-01-08', '08-Jan-99', '99-Jan-08', 'Jan-08-99', '08 Jan 1999', 'Jan 08 1999', 'January 8, 99 BC', '1/8/1999', '99 08 Jan', '01 02 03', '1999 08 Jan', '990108', '1999.008']) WITH ORDINALITY u (x, n) ORDER BY n;
> 01/02/03|2001-02-03
> 13/02/03|2013-02-03
> 99-01-08|1999-01-08
> 1999-01-08|1999-01-08
> 08-Jan-99|NULL
> 99-Jan-08|1999-01-08
> Jan-08-99|NULL
> 08 Jan 1999|1999-01-08
> Jan 08 1999|1999-01-08
> January 8, 99 BC|NULL
> 1/8/1999|NULL
> 99 08 Jan|1999-01-08
> 01 02 03|2001-02-03
> 1999 08 Jan|1999-01-08
> 990108|1999-01-08
> 1999.008|1999-01-08
> SELECT 16
SELECT date '13/02/2003' WHERE false;
> ERROR 22008
SET datestyle = 'ISO, SQL';
> ERROR 22023
SET datestyle = 'DMY';
> SET
SHOW datestyle;
> ISO, DMY
> SHOW
RESET datestyle;
> RESET
SET intervalstyle = postgres_verbose;
> SET
SELECT i, to_jsonb(i) FROM (SELECT id, i FROM t UNION ALL SELECT n + 10, i FROM spans) s ORDER BY id;
> @ 1 year 2 mons|"@ 1 year 2 mons"
> @ 3 days 4 hours 5 mins 6.7 secs ago|"@ 3 days 4 hours 5 mins 6.7 secs ago"
> @ 1 year 2 mons -3 days 4 hours 5 mins 6 secs ago|"@ 1 year 2 mons -3 days 4 hours 5 mins 6 secs ago"
> @ 0|"@ 0"
> @ 1 sec|"@ 1 sec"
> @ 1 sec ago|"@ 1 sec ago"
> @ 0.1 secs ago|"@ 0.1 secs ago"
> @ 1 day -1 sec|"@ 1 day -1 sec"
> @ 1 day -1 mins ago|"@ 1 day -1 mins ago"
> @ 1 mon 1 day|"@ 1 mon 1 day"
> @ 1 mon ago|"@ 1 mon ago"
> @ 25 hours|"@ 25 hours"
> @ 1 day|"@ 1 day"
> infinity|"infinity"
> @ 178956970 years 8 mons 2147483648 days 2562047788 hours 54.775807 secs ago|"@ 178956970 years 8 mons 2147483648 days 2562047788 hours 54.775807 secs ago"
> SELECT 15
SET intervalstyle = iso_8601;
> SET
SELECT i, to_jsonb(i) FROM (SELECT id, i FROM t UNION ALL SELECT n + 10, i FROM spans) s ORDER BY id;
> P1Y2M|"P1Y2M"
> P-3DT-4H-5M-6.7S|"P-3DT-4H-5M-6.7S"
> P-1Y-2M3DT-4H-5M-6S|"P-1Y-2M3DT-4H-5M-6S"
> PT0S|"PT0S"
> PT1S|"PT1S"
> PT-1S|"PT-1S"
> PT-0.1S|"PT-0.1S"
> P1DT-1S|"P1DT-1S"
> P-1DT1M|"P-1DT1M"
> P1M1D|"P1M1D"
> P-1M|"P-1M"
> PT25H|"PT25H"
> P1D|"P1D"
> infinity|"infinity"
> P-178956970Y-8M-2147483648DT-2562047788H-54.775807S|"P-178956970Y-8M-2147483648DT-2562047788H-54.775807S"
> SELECT 15
SET intervalstyle = sql_standard;
> SET
SELECT i, to_jsonb(i) FROM (SELECT id, i FROM t UNION ALL SELECT n + 10, i FROM spans) s ORDER BY id;
> 1-2|"1-2"
> -3 4:05:06.7|"-3 4:05:06.7"
> -1-2 +3 -4:05:06|"-1-2 +3 -4:05:06"
> 0|"0"
> 0:00:01|"0:00:01"
> -0:00:01|"-0:00:01"
> -0:00:00.1|"-0:00:00.1"
> +0-0 +1 -0:00:01|"+0-0 +1 -0:00:01"
> +0-0 -1 +0:01:00|"+0-0 -1 +0:01:00"
> +0-1 +1 +0:00:00|"+0-1 +1 +0:00:00"
> -0-1|"-0-1"
> 25:00:00|"25:00:00"
> 1 0:00:00|"1 0:00:00"
> infinity|"infinity"
> -178956970-8 -2147483648 -2562047788:00:54.775807|"-178956970-8 -2147483648 -2562047788:00:54.775807"
> SELECT 15
SELECT interval '-1 2:03:04', interval '-1 +2:03:04', interval '-1-2 3 4:05', interval '-1 2' day to hour, interval '-1 year 2.5 days', i FROM plain;
> -1 2:03:04|+0-0 -1 +2:03:04|-1-2 -3 -4:05:00|-1 2:00:00|-1-0 -2 -12:00:00|+0-0 -1 +2:00:00
> SELECT 1
SET intervalstyle = other;
> ERROR 22023
RESET intervalstyle;
> RESET
SET extra_float_digits = 0;
> SET
SELECT f, r, f::text, ARRAY[r] FROM t ORDER BY id;
> 0.333333333333333|0.333333|0.333333333333333|{0.333333}
> 1e+15|1e+06|1e+15|{1e+06}
> 100000|1e-05|100000|{1e-05}
> NaN|-Infinity|NaN|{-Infinity}
> SELECT 4
SET extra_float_digits = -3;
> SET
SELECT f, r, f::text, ARRAY[r] FROM t ORDER BY id;
> 0.333333333333|0.333|0.333333333333|{0.333}
> 1e+15|1e+06|1e+15|{1e+06}
> 100000|1e-05|100000|{1e-05}
> NaN|-Infinity|NaN|{-Infinity}
> SELECT 4
SET extra_float_digits = -15;
> SET
SELECT f, r, f::text, ARRAY[r] FROM t ORDER BY id;
> 0.3|0.3|0.3|{0.3}
> 1e+15|1e+06|1e+15|{1e+06}
> 1e+05|1e-05|1e+05|{1e-05}
> NaN|-Infinity|NaN|{-Infinity}
> SELECT 4
SET extra_float_digits = 2;
> SET
SELECT f, r, f::text, ARRAY[r] FROM t ORDER BY id;
> 0.3333333333333333|0.33333334|0.3333333333333333|{0.33333334}
> 1e+15|1e+06|1e+15|{1e+06}
> 100000|1e-05|100000|{1e-05}
> NaN|-Infinity|NaN|{-Infinity}
> SELECT 4
SET extra_float_digits = 4;
> ERROR 22023
SET bytea_output = escape;
> SET
SELECT b, b::text, ARRAY[b], to_json(b), 'a'::bytea::text FROM t ORDER BY id;
> \000A\\\177 |\000A\\\177 |{"\\000A\\\\\\177 "}|"\\000A\\\\\\177 "|a
> ||{""}|""|a
> NULL|NULL|{NULL}|NULL|a
> NULL|NULL|{NULL}|NULL|a
> SELECT 4
-- These tune PostgreSQL, and change no answer.
SET enable_seqscan = false;
> SET
SET work_mem = 2048;
> SET
SET effective_cache_size = 16;
> SET
SET min_parallel_table_scan_size = 0;
> SET
SET random_page_cost = 1.10;
> SET
SET debug_parallel_query = true;
> SET
SET maintenance_work_mem = '1.5GB';
> SET
SELECT current_setting(name) FROM unnest('{enable_seqscan,work_mem,effective_cache_size,min_parallel_table_scan_size,random_page_cost,debug_parallel_query,maintenance_work_mem,temp_buffers,jit_above_cost}'::text[]) WITH ORDINALITY u (name, n) ORDER BY n;
> off
> 2MB
> 128kB
> 0
> 1.1
> on
> 1536MB
> 8MB
> 100000
> SELECT 9
SET work_mem = '1kB';
> ERROR 22023
SET enable_sort = maybe;
> ERROR 22023
SET geqo_effort = 11;
> ERROR 22023
SET default_with_oids = false;
> SET
SET datestyle = 'ISO, YMD';
> SET
PREPARE day (date, timestamptz) AS SELECT $1, $2;
> PREPARE
EXECUTE day ('01/02/03', '01/02/03');
> 2001-02-03|2001-02-03 00:00:00-08
> SELECT 1
SELECT pg_input_is_valid('now', 'date'), hint, float8send('NaN') FROM pg_input_error_info('2020-13-01', 'date');
> t|Perhaps you need a different "datestyle" setting.|\177\370\000\000\000\000\000\000
> SELECT 1
