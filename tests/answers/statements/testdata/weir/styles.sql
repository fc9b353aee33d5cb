-- A session's style decides how a view's rows are shown, but not what they are.
CREATE TABLE t (d date, raw text);
> CREATE TABLE
SET datestyle = German;
> SET
SET extra_float_digits = -10;
> SET
CREATE MATERIALIZED VIEW v AS SELECT d, d::text AS text, raw::date AS parsed, date '2003-02-01'::text AS constant, pi()::text AS pi FROM t;
> CREATE MATERIALIZED VIEW
INSERT INTO t VALUES ('01.02.2003', '01/02/2003');
> INSERT 0 1
SELECT * FROM v;
> 01.02.2003|2003-02-01|02.01.2003|2003-02-01|3.141592653589793
> SELECT 1
@2 SELECT * FROM v;
> 2003-02-01|2003-02-01|2003-01-02|2003-02-01|3.141592653589793
> SELECT 1
CREATE MATERIALIZED VIEW w AS SELECT * FROM t WHERE d > '01.02.2003';
> ERROR 0A000: in a definition, a literal such as "01.02.2003", which the session's DateStyle or IntervalStyle gives another meaning, is not supported
CREATE VIEW w AS SELECT timestamptz '13.02.2003';
> ERROR 0A000: in a definition, a literal such as "13.02.2003", which the session's DateStyle or IntervalStyle gives another meaning, is not supported
ALTER TABLE t ADD CHECK (d > '01.02.2003');
> ERROR 0A000: in a definition, a literal such as "01.02.2003", which the session's DateStyle or IntervalStyle gives another meaning, is not supported
@2 CREATE MATERIALIZED VIEW w AS SELECT * FROM t WHERE d > '01/31/2003';
> CREATE MATERIALIZED VIEW
SELECT * FROM w;
> 01.02.2003|01/02/2003
> SELECT 1
-- A refusal names what is lacking.
SELECT pg_log_backend_memory_contexts(1);
> ERROR 0A000: function pg_log_backend_memory_contexts(integer) is not supported
SELECT 'a'::text @@ 'b';
> ERROR 0A000: operator text @@ text is not supported
SELECT * FROM pg_stat_archiver;
> ERROR 0A000: the system relation pg_catalog.pg_stat_archiver is not supported
SELECT 'money'::regtype;
> ERROR 0A000: type money is not supported
SET wal_level = logical;
> ERROR 0A000: the configuration parameter "wal_level" is not supported
CREATE EXTENSION hstore;
> ERROR 0A000: the extension hstore is not supported
SELECT crypt('a', 'b');
> ERROR 0A000: function crypt(text, text) is not supported
-- Nor does it decide what a table stores or an index finds.
CREATE TABLE g (d date, raw text, text text GENERATED ALWAYS AS (d || '') STORED, parsed date GENERATED ALWAYS AS (raw::date) STORED);
> CREATE TABLE
INSERT INTO g VALUES ('01.02.2003', '01/02/2003');
> INSERT 0 1
ALTER TABLE g ADD added text GENERATED ALWAYS AS (ARRAY[d]::text) STORED;
> ALTER TABLE
@2 SELECT * FROM g;
> 2003-02-01|01/02/2003|2003-02-01|2003-01-02|{2003-02-01}
> SELECT 1
CREATE INDEX ON g ((d::text));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON g (d) WHERE raw::date > '2003-01-01';
> ERROR 42P17: functions in index predicate must be marked IMMUTABLE
