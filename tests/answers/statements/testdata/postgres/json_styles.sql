-- JSON follows the settings that change text forms.
CREATE TYPE dated AS (d date, ds date[], i interval);
> CREATE TYPE
SET TIME ZONE 'UTC';
> SET
SET DateStyle = 'SQL, DMY';
> SET
SELECT * FROM json_to_record('{"d":"1/2/2020","t":"13/2/2020 04:05"}') x(d date, t timestamptz);
> 01/02/2020|13/02/2020 04:05:00 UTC
> SELECT 1
SELECT * FROM jsonb_to_recordset('[{"d":"13/2/2020"}]') x(d date);
> 13/02/2020
> SELECT 1
SELECT jsonb_populate_record(NULL::dated, '{"d":"1/2/2020","ds":["13/2/2020"]}'), jsonb_populate_record_valid(NULL::dated, '{"d":"2/13/2020"}');
> (01/02/2020,{13/02/2020},)|f
> SELECT 1
SELECT * FROM JSON_TABLE('["1/2/2020"]', '$[*]' COLUMNS (d date PATH '$')) x;
> 01/02/2020
> SELECT 1
SELECT JSON_VALUE('"1/2/2020"', '$' RETURNING date), JSON_QUERY('["1/2/2020"]', '$' RETURNING date[]);
> 01/02/2020|{01/02/2020}
> SELECT 1
SELECT JSON_VALUE('"2020-02-01"', '$.date()'), JSON_VALUE('"2020-02-01"', '$.date()' RETURNING date);
> 01/02/2020|01/02/2020
> SELECT 1
SET IntervalStyle = sql_standard;
> SET
SELECT extract(epoch FROM i) FROM json_populate_record(NULL::dated, '{"i":"-1 2:00:00"}');
> -93600.000000
> SELECT 1
SET extra_float_digits = 0;
> SET
SELECT to_json(f), to_jsonb(ARRAY[f, 'NaN', NULL, '-Infinity']), row_to_json(ROW(f)), json_build_object(f, f) FROM (SELECT 0.1::float8 + 0.2 AS f) x;
> 0.3|[0.3, "NaN", null, "-Infinity"]|{"f1":0.3}|{"0.3" : 0.3}
> SELECT 1
