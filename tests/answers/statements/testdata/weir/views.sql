CREATE SOURCE events (id int, kind text, amount int, doubled AS amount * 2, more AS doubled + 1)
WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
CREATE TABLE kinds (kind text PRIMARY KEY, label text);
> CREATE TABLE
INSERT INTO kinds VALUES ('a', 'first'), ('b', 'second');
> INSERT 0 2
CREATE MATERIALIZED VIEW totals AS SELECT label, sum(more) AS total FROM events JOIN kinds USING (kind) GROUP BY label;
> NOTICE 00000: this query's state can grow for as long as rows arrive in events The aggregate stores one row per group. The join stores left rows.
> CREATE MATERIALIZED VIEW
CREATE SINK nowhere FROM totals WITH (connector = 'blackhole');
> CREATE SINK
UPDATE kinds SET label = 'first'; FLUSH; SELECT * FROM totals;
> UPDATE 2
> FLUSH
> first|63
> SELECT 1
\restart
SELECT * FROM totals;
> first|63
> SELECT 1
SELECT id FROM events ORDER BY id;
> WARNING 01000
> 1
> 2
> 4
> SELECT 3
SELECT name, partition, lag, status, error FROM weir.sources;
> events|0|0|running|NULL
> SELECT 1
SELECT name, status, rows FROM weir.views;
> totals|running|1
> SELECT 1
SELECT name, status FROM weir.sinks;
> nowhere|running
> SELECT 1
SELECT source, payload FROM weir.dead_letters;
> events|{"id": "three"}
> SELECT 1
INSERT INTO events VALUES (1);
> ERROR 42809: cannot change source "events"
DELETE FROM totals;
> ERROR 42809: cannot change materialized view "totals"

-- A row that fails stops reads of its view only.
CREATE MATERIALIZED VIEW ratios AS SELECT id, 100 / amount AS ratio FROM events;
> WARNING 01000
> WARNING 22012: division by zero An expression of the materialized view "ratios" fails for a row of its input; weir.view_errors counts such rows.
> CREATE MATERIALIZED VIEW
SELECT * FROM ratios;
> ERROR 22012: division by zero An expression of the materialized view "ratios" fails for a row of its input; weir.view_errors counts such rows.
SELECT view, sqlstate, message, rows FROM weir.view_errors;
> ratios|22012|division by zero|1
> SELECT 1
ALTER MATERIALIZED VIEW ratios SET (on_error = 'skip');
> ALTER MATERIALIZED VIEW
SELECT * FROM ratios ORDER BY id;
> 1|10
> 2|5
> SELECT 2
ALTER MATERIALIZED VIEW ratios SET (on_error = 'maybe');
> ERROR 22023: invalid value "maybe" for option "on_error": expected one of fail, skip
ALTER MATERIALIZED VIEW ratios SET (on_eror = 'skip');
> ERROR 22023: unknown option "on_eror"; the nearest known one is "on_error"
REFRESH MATERIALIZED VIEW ratios;
> REFRESH MATERIALIZED VIEW

DROP TABLE kinds;
> ERROR 2BP01: cannot drop table kinds because other objects depend on it materialized view totals depends on table kinds sink nowhere depends on materialized view totals
DROP TABLE events;
> ERROR 42809: "events" is not a table
DROP SOURCE events CASCADE;
> NOTICE 00000: drop cascades to 3 other objects drop cascades to materialized view totals drop cascades to materialized view ratios drop cascades to sink nowhere
> DROP SOURCE
SELECT count(*) FROM weir.views;
> 0
> SELECT 1

CREATE SOURCE s (a int) WITH (connector = 'file', pth = 'x') FORMAT PLAIN ENCODE JSON;
> ERROR 22023: unknown option "pth"; the nearest known one is "path"
CREATE TABLE c (at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds');
> ERROR 42P16: WATERMARK needs a relation that is append-only
CREATE TABLE c (at timestamp, WATERMARK FOR at AS at - INTERVAL '5 seconds') APPEND ONLY;
> CREATE TABLE
DELETE FROM c;
> ERROR 42809: cannot delete rows of table "c", which is append-only

-- A plain view has no defaults and no options of security.
CREATE VIEW bare AS SELECT 1 AS n;
> CREATE VIEW
ALTER VIEW bare ALTER COLUMN n SET DEFAULT 3;
> ERROR 0A000: a default for a column of a view is not supported
ALTER TABLE bare ALTER n SET DEFAULT 3;
> ERROR 0A000: a default for a column of a view is not supported
ALTER VIEW bare SET (security_barrier = true);
> ERROR 0A000: the option "security_barrier" of a plain view is not supported
ALTER VIEW bare SET (security_invoker);
> ERROR 0A000: the option "security_invoker" of a plain view is not supported
