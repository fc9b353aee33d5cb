-- What is stored keeps to the default text forms.
CREATE TABLE t (j jsonb, d date GENERATED ALWAYS AS (JSON_VALUE(j, '$.d' RETURNING date)) STORED,
    s text GENERATED ALWAYS AS (JSON_VALUE(j, '$.s.date()')) STORED);
> CREATE TABLE
CREATE MATERIALIZED VIEW v AS SELECT JSON_VALUE(j, '$.d' RETURNING date) AS d FROM t;
> CREATE MATERIALIZED VIEW
SET DateStyle = 'SQL, DMY';
> SET
INSERT INTO t (j) VALUES ('{"d":"1/2/2020","s":"2020-02-01"}');
> INSERT 0 1
RESET DateStyle;
> RESET
SELECT d, s FROM t;
> 2020-01-02|2020-02-01
> SELECT 1
SELECT d FROM v;
> 2020-01-02
> SELECT 1
CREATE INDEX ON t ((JSON_VALUE(j, '$.d')));
> CREATE INDEX
CREATE INDEX ON t ((JSON_VALUE(j, '$.d' RETURNING date)));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON t ((JSON_VALUE(j, '$.s.date()')));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
