-- A session's lock counts its takings, and outlasts a rollback.
BEGIN;
> BEGIN
SELECT pg_advisory_lock(1), pg_try_advisory_lock(1);
> |t
> SELECT 1
ROLLBACK;
> ROLLBACK
@2 SELECT pg_try_advisory_lock(1), pg_try_advisory_lock_shared(1), pg_try_advisory_lock(0, 1), pg_advisory_unlock(1), pg_try_advisory_lock(NULL);
> f|f|t|f|NULL
> SELECT 1
SELECT pg_advisory_unlock(1);
> t
> SELECT 1
@2 SELECT pg_advisory_lock(1) &;
> waits
SELECT pg_advisory_unlock_shared(1), pg_advisory_unlock(1), pg_advisory_unlock(1);
> f|t|f
> SELECT 1
&;
> 
> SELECT 1
@2 DISCARD ALL;
> DISCARD ALL

-- Shared locks keep out only exclusive ones.
SELECT pg_advisory_lock_shared(-1, -2), pg_try_advisory_lock(0, 1);
> |t
> SELECT 1
@2 SELECT pg_try_advisory_lock_shared(-1, -2), pg_try_advisory_lock(-1, -2), pg_try_advisory_lock(-2, -2);
> t|f|t
> SELECT 1
@2 SET lock_timeout = 1;
> SET
@2 SELECT pg_advisory_lock(-1, -2);
> ERROR 55P03
@2 RESET lock_timeout;
> RESET
@2 SELECT pg_advisory_lock(-1, -2) &;
> waits
SELECT pg_advisory_unlock_all();
> 
> SELECT 1
&;
> 
> SELECT 1
@2 SELECT pg_advisory_unlock_all();
> 
> SELECT 1

-- A transaction's lock ends with it or with its savepoint, and its writes can be seen by then.
CREATE TABLE t (n int);
> CREATE TABLE
BEGIN;
> BEGIN
SELECT pg_advisory_xact_lock(1);
> 
> SELECT 1
SAVEPOINT s;
> SAVEPOINT
SELECT pg_advisory_xact_lock(1), pg_advisory_xact_lock_shared(2), pg_advisory_unlock(1), pg_advisory_unlock_all();
> ||f|
> SELECT 1
@2 SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(2), pg_try_advisory_xact_lock_shared(2);
> f|f|t
> SELECT 1
ROLLBACK TO s;
> ROLLBACK
@2 SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(2);
> f|t
> SELECT 1
INSERT INTO t VALUES (1);
> INSERT 0 1
@2 SELECT pg_advisory_xact_lock(1) &;
> waits
COMMIT;
> COMMIT
&;
> 
> SELECT 1
@2 SELECT * FROM t;
> 1
> SELECT 1
SELECT pg_try_advisory_lock(1);
> t
> SELECT 1
