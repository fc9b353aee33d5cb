CREATE TABLE t (id int PRIMARY KEY, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, 0), (2, 0);
> INSERT 0 2
CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t;
> CREATE MATERIALIZED VIEW
CREATE TABLE log (id int, seen timestamptz AS proctime()) APPEND ONLY;
> CREATE TABLE
CREATE TABLE fed (id int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE TABLE

-- Which tables take which actions.
MERGE INTO log USING (SELECT 1) s (id) ON log.id = s.id WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT VALUES (id) RETURNING seen = statement_timestamp();
> t
> MERGE 1
MERGE INTO log USING t ON log.id = t.id WHEN MATCHED THEN DELETE;
> ERROR 42809: cannot delete rows of table "log", which is append-only
MERGE INTO fed USING t ON false WHEN NOT MATCHED THEN INSERT VALUES (id);
> ERROR 42809: cannot change table "fed", whose rows come from its connector
MERGE INTO total USING t ON false WHEN MATCHED THEN DELETE;
> ERROR 0A000: MERGE into the materialized view "total" is not supported
WITH d AS (DELETE FROM log) SELECT 1;
> ERROR 42809: cannot delete rows of table "log", which is append-only
SUBSCRIBE (WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d);
> ERROR 0A000: materialized views, sinks and subscriptions must not use data-modifying statements in WITH

-- EXPLAIN runs nothing, and EXPLAIN ANALYZE runs all.
EXPLAIN MERGE INTO t USING (VALUES (1), (3)) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 0);
> Merge on t
>   Project id, n, CASE WHEN CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END = 1 THEN column1 ELSE id END, CASE WHEN CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END = 0 THEN n + 1 WHEN CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END = 1 THEN 0 ELSE n END, CASE WHEN CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END = 0 THEN 'UPDATE' WHEN CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END = 1 THEN 'INSERT' ELSE NULL END
>   -> Project column1, id, n, CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END
>      -> Filter CASE WHEN NOT (id IS NOT NULL) THEN 1 ELSE 0 END IS NOT NULL
>         -> Left join on column1 = id
>            -> Values, 2 rows
>            -> Scan t (id, n) seeking id = column1
>               -> Values, 2 rows
> EXPLAIN
EXPLAIN WITH u AS (UPDATE t SET n = 5 WHERE id = 1 RETURNING id) SELECT * FROM u;
> Scan u (id)
> CTE u
>   Update on t
>     Project id, n, id, 5
>     -> Filter id = 1
>        -> Scan t (id, n) by key id = 1
> EXPLAIN
SELECT * FROM total;
> 0
> SELECT 1
EXPLAIN (ANALYZE, TIMING off, SUMMARY off) WITH u AS (UPDATE t SET n = 5 WHERE id = 1 RETURNING id) DELETE FROM t WHERE id > 1;
> Delete on t
>   Filter id > 1
>     rows_in=1 rows_out=1
>   -> Scan t (id, n) by key 1 < id
>        rows_in=1 rows_out=1
> CTE u
>   Update on t
>     Project id, n, id, 5
>       rows_in=1 rows_out=1
>     -> Filter id = 1
>          rows_in=1 rows_out=1
>        -> Scan t (id, n) by key id = 1
>             rows_in=1 rows_out=1
> EXPLAIN
SELECT * FROM total;
> 5
> SELECT 1
EXPLAIN SELECT n FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
> Project n
> -> Sort order by id
>    -> Filter lock row(0, id)
>       -> Slice limit 1
>          -> Filter row is free(0, id)
>             -> Scan t (id, n)
> EXPLAIN

-- An assignment cannot make a value of any size.
CREATE TABLE parts (a int[], j jsonb);
> CREATE TABLE
INSERT INTO parts (a[1], a[100000000]) VALUES (1, 2);
> ERROR 54000: requested length too large A computed value may have 256 MiB, and those of one batch of rows 2 GiB.
INSERT INTO parts (j[2000000000]) VALUES ('1');
> ERROR 54000: a jsonb value may have at most 256 MiB

-- Each action takes its own privilege, and each part of a statement its own.
CREATE ROLE clerk;
> CREATE ROLE
GRANT INSERT ON t TO clerk;
> GRANT
@2 SET ROLE clerk;
> SET
@2 MERGE INTO t USING (SELECT 7) s (id) ON false WHEN NOT MATCHED THEN INSERT VALUES (id);
> MERGE 1
@2 MERGE INTO t USING (SELECT 8) s (id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (id);
> ERROR 42501: permission denied for table t
@2 MERGE INTO t USING (SELECT 8) s (id) ON false WHEN MATCHED THEN DO NOTHING;
> ERROR 42501: permission denied for table t
@2 WITH c AS (SELECT count(*) FROM t), i AS (INSERT INTO t VALUES (8)) SELECT * FROM c;
> ERROR 42501: permission denied for table t
@2 WITH i AS (INSERT INTO t VALUES (8) RETURNING id) INSERT INTO t VALUES (9);
> ERROR 42501: permission denied for table t
GRANT SELECT, UPDATE ON t TO clerk;
> GRANT
@2 MERGE INTO t USING (SELECT 7) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 1;
> MERGE 1
@2 MERGE INTO t USING (SELECT 7) s (id) ON t.id = s.id WHEN MATCHED AND false THEN DELETE;
> ERROR 42501: permission denied for table t
@2 MERGE INTO t USING log ON t.id = log.id WHEN MATCHED THEN UPDATE SET n = 1;
> ERROR 42501: permission denied for table log
@2 WITH d AS (DELETE FROM t) SELECT 1;
> ERROR 42501: permission denied for table t

-- Through a view it takes the privilege on the view, and its owner's on the table.
CREATE VIEW recent AS SELECT id FROM log WHERE id > 0 WITH LOCAL CHECK OPTION;
> CREATE VIEW
SHOW CREATE VIEW recent;
> public.recent|CREATE VIEW recent WITH (
>     check_option = 'local'
> ) AS
> SELECT id FROM log WHERE id > 0
> SHOW
@2 INSERT INTO recent VALUES (2);
> ERROR 42501: permission denied for view recent
GRANT INSERT, DELETE ON recent TO clerk;
> GRANT
@2 INSERT INTO recent VALUES (2);
> INSERT 0 1
@2 INSERT INTO recent VALUES (2) RETURNING id;
> ERROR 42501: permission denied for view recent
@2 INSERT INTO recent VALUES (0);
> ERROR 44000: new row violates check option for view "recent"
@2 DELETE FROM recent;
> ERROR 42809: cannot delete rows of table "log", which is append-only
ALTER VIEW recent OWNER TO clerk;
> ALTER VIEW
@2 INSERT INTO recent VALUES (3);
> ERROR 42501: permission denied for table log
