-- The session that closes a cycle fails at once.
SELECT pg_advisory_lock(1);
> 
> SELECT 1
@2 SELECT pg_advisory_lock(2);
> 
> SELECT 1
@2 SELECT pg_advisory_lock(1) &;
> waits
SELECT pg_advisory_lock(2);
> ERROR 40P01: deadlock detected This session waits for an advisory lock that another has, and that one waits for this.
SELECT pg_advisory_unlock(1), pg_advisory_unlock(2);
> WARNING 01000
> t|f
> SELECT 1
&;
> 
> SELECT 1

-- The server has room for only so many.
SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(3, 300000) n;
> ERROR 53200: the sessions may hold at most 250000 advisory locks
SELECT pg_try_advisory_lock(3);
> t
> SELECT 1
CREATE MATERIALIZED VIEW v AS SELECT pg_try_advisory_lock(4);
> ERROR 0A000: pg_try_advisory_lock() cannot be used in a maintained query, because its result can change
