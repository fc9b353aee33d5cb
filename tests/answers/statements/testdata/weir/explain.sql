CREATE TABLE t (id int PRIMARY KEY, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, 2), (2, 3);
> INSERT 0 2
EXPLAIN (FORMAT JSON, BUFFERS, SETTINGS) SELECT n FROM t WHERE n > 2;
> [
>   {
>     "Plan": {
>       "Node Type": "Filter n > 2",
>       "Plans": [
>         {
>           "Node Type": "Scan t (n)"
>         }
>       ]
>     }
>   }
> ]
> EXPLAIN
EXPLAIN (FORMAT JSON, ANALYSE, TIMING off, SUMMARY off) WITH d AS (DELETE FROM t WHERE id = 1 RETURNING n) INSERT INTO t SELECT 3, n FROM d;
> [
>   {
>     "Plan": {
>       "Node Type": "Insert on t",
>       "Plans": [
>         {
>           "Node Type": "Project 3, n",
>           "Notes": [
>             "rows_in=1 rows_out=1"
>           ],
>           "Plans": [
>             {
>               "Node Type": "Scan d (n)",
>               "Notes": [
>                 "rows_in=1 rows_out=1"
>               ]
>             }
>           ]
>         },
>         {
>           "Node Type": "CTE d",
>           "Plans": [
>             {
>               "Node Type": "Delete on t",
>               "Plans": [
>                 {
>                   "Node Type": "Filter id = 1",
>                   "Notes": [
>                     "rows_in=1 rows_out=1"
>                   ],
>                   "Plans": [
>                     {
>                       "Node Type": "Scan t (id, n) by key id = 1",
>                       "Notes": [
>                         "rows_in=1 rows_out=1"
>                       ]
>                     }
>                   ]
>                 }
>               ]
>             }
>           ]
>         }
>       ]
>     }
>   }
> ]
> EXPLAIN
EXPLAIN (FORMAT JSON) CREATE MATERIALIZED VIEW v AS SELECT n FROM t;
> ERROR 0A000: EXPLAIN (FORMAT JSON) of a view or sink is not supported
EXPLAIN (FORMAT YAML) SELECT 1;
> ERROR 0A000: EXPLAIN (FORMAT YAML) is not supported
EXPLAIN (GENERIC_PLAN) SELECT n FROM t WHERE id = $1;
> Project n
> -> Filter id = $1
>    -> Scan t (id, n) by key id = $1
> EXPLAIN
PREPARE bump(int) AS UPDATE t SET n = n + 1 WHERE id = $1;
> PREPARE
EXPLAIN EXECUTE bump(2);
> Update on t
>   Project id, n, id, n + 1
>   -> Filter id = $1
>      -> Scan t (id, n) by key id = $1
> EXPLAIN
EXPLAIN (ANALYZE, TIMING off, SUMMARY off) EXECUTE bump(2);
> Update on t
>   Project id, n, id, n + 1
>     rows_in=1 rows_out=1
>   -> Filter id = $1
>        rows_in=1 rows_out=1
>      -> Scan t (id, n) by key id = $1
>           rows_in=1 rows_out=1
> EXPLAIN
SELECT * FROM t ORDER BY id;
> 2|4
> 3|2
> SELECT 2
EXPLAIN DECLARE c CURSOR FOR SELECT n FROM t;
> Scan t (n)
> EXPLAIN
EXPLAIN CREATE TABLE u AS SELECT n FROM t;
> Scan t (n)
> EXPLAIN
SELECT * FROM u;
> ERROR 42P01: relation "u" does not exist

-- A plan takes the right to read its relations.
CREATE ROLE guest;
> CREATE ROLE
PREPARE everything AS SELECT * FROM t;
> PREPARE
SET ROLE guest;
> SET
EXPLAIN EXECUTE everything;
> ERROR 42501: permission denied for table t
EXPLAIN (FORMAT JSON) SELECT * FROM t;
> ERROR 42501: permission denied for table t
EXPLAIN CREATE TABLE u AS SELECT * FROM t;
> ERROR 42501: permission denied for table t
