-- A check that is NOT VALID holds for new rows only.
CREATE TABLE t (id int, n int);
> CREATE TABLE
INSERT INTO t VALUES (1, -1), (2, 2);
> INSERT 0 2
ALTER TABLE t ADD CONSTRAINT positive CHECK (n > 0);
> ERROR 23514
ALTER TABLE t ADD CONSTRAINT positive CHECK (n > 0) NOT VALID;
> ALTER TABLE
INSERT INTO t VALUES (3, 0);
> ERROR 23514
UPDATE t SET id = id;
> ERROR 23514
PREPARE state AS SELECT conname, convalidated, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint
WHERE contype = 'c' AND conname IN ('positive', 'above') AND connamespace = current_schema()::regnamespace ORDER BY 1, 2;
> PREPARE
EXECUTE state;
> positive|f|CHECK ((n > 0)) NOT VALID|CHECK (n > 0) NOT VALID
> SELECT 1

-- Other changes of the table leave the old rows alone.
ALTER TABLE t ADD CHECK (id > 0), ADD extra int DEFAULT 1, ALTER id SET NOT NULL;
> ALTER TABLE
ALTER TABLE t ALTER n TYPE numeric;
> ALTER TABLE
ALTER TABLE t ALTER n TYPE int;
> ALTER TABLE
ALTER TABLE t ADD PRIMARY KEY (id);
> ALTER TABLE
ALTER TABLE t RENAME CONSTRAINT positive TO above;
> ALTER TABLE
SELECT convalidated FROM pg_constraint WHERE conrelid = 't'::regclass AND conname = 'above';
> f
> SELECT 1
\restart

ALTER TABLE t VALIDATE CONSTRAINT above;
> ERROR 23514
ALTER TABLE t VALIDATE CONSTRAINT missing;
> ERROR 42704
ALTER TABLE t VALIDATE CONSTRAINT t_pkey;
> ERROR 42809
ALTER TABLE t ADD UNIQUE (n) NOT VALID;
> ERROR 0A000
ALTER TABLE t ADD CONSTRAINT small CHECK (n < 2) NOT VALID, VALIDATE CONSTRAINT small;
> ERROR 23514

-- A new table has no rows, and so its checks are valid.
CREATE TABLE copied (LIKE t INCLUDING CONSTRAINTS, CHECK (extra > 0) NOT VALID);
> CREATE TABLE
SELECT conname, convalidated FROM pg_constraint WHERE conrelid = 'copied'::regclass ORDER BY 1;
> above|t
> copied_extra_check|t
> t_id_check|t
> SELECT 3

-- Validation sees the transaction's own writes, and is undone with it.
BEGIN;
> BEGIN
DELETE FROM t WHERE n < 0;
> DELETE 1
ALTER TABLE t VALIDATE CONSTRAINT above;
> ALTER TABLE
ROLLBACK;
> ROLLBACK
SELECT convalidated FROM pg_constraint WHERE conrelid = 't'::regclass AND conname = 'above';
> f
> SELECT 1
UPDATE t SET n = 1 WHERE n < 0;
> UPDATE 1
ALTER TABLE t VALIDATE CONSTRAINT above;
> ALTER TABLE
ALTER TABLE t VALIDATE CONSTRAINT above;
> ALTER TABLE
SELECT convalidated FROM pg_constraint WHERE conrelid = 't'::regclass AND conname = 'above';
> t
> SELECT 1
