SET TIME ZONE 'Asia/Tokyo';
> SET
SELECT '2024-01-01 00:00+00'::timestamptz;
> 2024-01-01 09:00:00+09
> SELECT 1
SELECT '2024-01-01 00:00'::timestamptz = '2024-01-01 00:00+09';
> t
> SELECT 1
BEGIN;
> BEGIN
SET timezone = 'America/New_York';
> SET
SHOW timezone;
> America/New_York
> SHOW
ROLLBACK;
> ROLLBACK
SHOW TIME ZONE;
> Asia/Tokyo
> SHOW
BEGIN;
> BEGIN
SET LOCAL timezone = 'UTC';
> SET
SET application_name = 'kept';
> SET
SELECT '2024-01-01 00:00'::timestamptz = '2024-01-01 00:00+09';
> f
> SELECT 1
COMMIT;
> COMMIT
SELECT current_setting('TimeZone'), current_setting('application_name');
> Asia/Tokyo|kept
> SELECT 1
SET timezone = 'Mars/Olympus';
> ERROR 22023
SET statement_timeout = 90000;
> SET
SHOW statement_timeout;
> 90s
> SHOW
SET statement_timeout = '2min';
> SET
SHOW statement_timeout;
> 2min
> SHOW
SET statement_timeout = -1;
> ERROR 22023
SET statement_timeout TO DEFAULT;
> SET
SHOW statement_timeout;
> 0
> SHOW
SET search_path = 'Odd name', public, "$user";
> SET
SHOW search_path;
> "Odd name", public, "$user"
> SHOW
SET my.own = 'x';
> SET
SELECT set_config('my.own', 'y', true), current_setting('my.own');
> y|y
> SELECT 1
SHOW my.own;
> x
> SHOW
RESET ALL;
> RESET
SHOW search_path;
> "$user", public
> SHOW
SET nosuch = 1;
> ERROR 42704
SHOW nosuch;
> ERROR 42704
SET server_version = '1';
> ERROR 55P02
SET datestyle = iso, mdy;
> SET
SHOW datestyle;
> ISO, MDY
> SHOW
