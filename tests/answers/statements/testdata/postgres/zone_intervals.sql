-- A time zone that is given as an interval lies east of Greenwich.
SET TIME ZONE INTERVAL '-08:00' HOUR TO MINUTE;
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <-08>+08|2019-12-31 16:00:00-08
> SELECT 1
SET TIME ZONE INTERVAL '1 hour';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+01>-01|2020-01-01 01:00:00+01
> SELECT 1
SET TIME ZONE INTERVAL '5:30' HOUR;
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+05>-05|2020-01-01 05:00:00+05
> SELECT 1
SET TIME ZONE INTERVAL '3' HOUR;
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+03>-03|2020-01-01 03:00:00+03
> SELECT 1
SET TIME ZONE INTERVAL '-00:30';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <-00:30>+00:30|2019-12-31 23:30:00-00:30
> SELECT 1
SET TIME ZONE INTERVAL(0) '1:02:03.6';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+01:02:04>-01:02:04|2020-01-01 01:02:04+01:02:04
> SELECT 1
SET TIME ZONE INTERVAL '0';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+00>-00|2020-01-01 00:00:00+00
> SELECT 1
SET timezone = 'interval ''2 hours''';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> <+02>-02|2020-01-01 02:00:00+02
> SELECT 1
SET TIME ZONE '-08:00';
> SET
SELECT current_setting('TimeZone'), timestamptz '2020-01-01 00:00Z';
> -08:00|2020-01-01 08:00:00+08
> SELECT 1
SET TIME ZONE INTERVAL '1 day';
> ERROR 22023
SET TIME ZONE INTERVAL '1 month';
> ERROR 22023
SET TIME ZONE INTERVAL '168 hours';
> ERROR 22023
SET TIME ZONE INTERVAL 'infinity';
> ERROR 22023
SET TIME ZONE INTERVAL 'soon';
> ERROR 22007
