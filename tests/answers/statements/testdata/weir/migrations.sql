CREATE TABLE t (id int PRIMARY KEY, code text, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, '10', 5);
> INSERT 0 1
CREATE MATERIALIZED VIEW codes AS SELECT max(code) AS top, sum(n) AS total FROM t;
> CREATE MATERIALIZED VIEW
-- A view follows the converted values.
ALTER TABLE t ALTER code TYPE text USING code || '!';
> ALTER TABLE
ALTER TABLE t ALTER n TYPE int USING n * 2;
> ALTER TABLE
TABLE codes;
> 10!|10
> SELECT 1
-- A rollback takes all of it back.
BEGIN;
> BEGIN
INSERT INTO t VALUES (2, '20!', 1);
> INSERT 0 1
ALTER TABLE t ALTER code TYPE text USING rtrim(code, '!');
> ALTER TABLE
ALTER TABLE t RENAME CONSTRAINT t_pkey TO main;
> ALTER TABLE
ALTER TABLE t ALTER id ADD GENERATED ALWAYS AS IDENTITY;
> ALTER TABLE
SELECT * FROM t ORDER BY id;
> 1|10|10
> 2|20|1
> SELECT 2
ROLLBACK;
> ROLLBACK
SHOW CREATE TABLE t;
> public.t|CREATE TABLE t (
>     id integer,
>     code text,
>     n integer,
>     PRIMARY KEY (id)
> )
> SHOW
TABLE codes;
> 10!|10
> SELECT 1
ALTER TABLE t ALTER n TYPE bigint, ALTER code TYPE int USING n;
> ERROR 0A000: USING a column that the same statement has changed is not supported
CREATE SOURCE events (n int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
ALTER TABLE events ALTER n TYPE bigint USING n + 1;
> ERROR 0A000: converting the column n on a relation with a connector is not supported
CREATE SEQUENCE s;
> CREATE SEQUENCE
CREATE INDEX ON t (code gin_trgm_ops);
> ERROR 0A000: the operator class gin_trgm_ops is not supported
ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES t DEFERRABLE INITIALLY DEFERRED;
> ERROR 0A000: a foreign key is not supported
