CREATE TABLE events (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE
FLUSH;
> FLUSH
ALTER TABLE events ADD kind text;
> WARNING 01000
> ALTER TABLE
ALTER TABLE events ADD amount int DEFAULT 1;
> WARNING 01000
> ALTER TABLE
ALTER TABLE events SET (path = 'other.jsonl');
> WARNING 01000
> ALTER TABLE
ALTER TABLE events PAUSE;
> ALTER TABLE
SELECT name, status FROM weir.sources;
> events|paused
> SELECT 1
ALTER TABLE events RESUME;
> ALTER TABLE
SELECT * FROM events ORDER BY id;
> 1|NULL|1
> 2|NULL|1
> 4|NULL|1
> SELECT 3
SHOW CREATE TABLE events;
> public.events|CREATE TABLE events (
>     id integer,
>     kind text,
>     amount integer DEFAULT 1
> ) WITH (
>     connector = 'file',
>     path = 'other.jsonl'
> ) FORMAT PLAIN ENCODE JSON
> SHOW
SHOW SOURCES;
> events
> SHOW

CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL, w int);
> CREATE TABLE
INSERT INTO t VALUES (1, 10);
> INSERT 0 1
CREATE VIEW plain AS SELECT id, v FROM t;
> CREATE VIEW
CREATE MATERIALIZED VIEW a AS SELECT sum(v) FROM plain;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW b AS SELECT count(*) FROM t;
> CREATE MATERIALIZED VIEW
ALTER MATERIALIZED VIEW a SWAP WITH b;
> ALTER MATERIALIZED VIEW
SELECT * FROM a, b;
> 1|10
> SELECT 1
ALTER TABLE t ADD n serial;
> ALTER TABLE
ALTER TABLE t ALTER w TYPE bigint;
> ALTER TABLE
SELECT * FROM t, a, b;
> 1|10|NULL|1|1|10
> SELECT 1
ALTER TABLE t ALTER w TYPE text;
> ALTER TABLE
ALTER TABLE t DROP CONSTRAINT t_pkey;
> ALTER TABLE
ALTER TABLE t ALTER v DROP NOT NULL;
> ALTER TABLE
ALTER TABLE t ADD u int UNIQUE;
> ALTER TABLE
CREATE OR REPLACE VIEW plain AS SELECT id, v + 1 AS v FROM t;
> CREATE VIEW
CREATE UNIQUE INDEX ON a (count);
> ERROR 0A000: a unique index on a relation whose changes cannot be refused is not supported
SELECT nextval('t_n_seq');
> 2
> SELECT 1
DROP TABLE weir.sequence_positions;
> ERROR 42501: permission denied: "sequence_positions" is a system relation
DELETE FROM weir.sequence_positions;
> ERROR 42809: cannot change table "sequence_positions"
SHOW TABLES;
> events
> t
> SHOW
SHOW VIEWS;
> plain
> SHOW

SET query_memory = '64kB';
> SET
INSERT INTO t (id, v) SELECT i, i FROM generate_series(2, 10000) i;
> INSERT 0 9999
CREATE TABLE big AS SELECT generate_series(1, 10000);
> SELECT 10000
