-- A constraint can take the place of a unique index.
CREATE TABLE t (id int, code int, note text);
> CREATE TABLE
INSERT INTO t VALUES (1, NULL, 'a'), (2, 5, 'b');
> INSERT 0 2
CREATE TABLE other (id int);
> CREATE TABLE
CREATE UNIQUE INDEX of_other ON other (id);
> CREATE INDEX
CREATE INDEX plain ON t (id);
> CREATE INDEX
CREATE UNIQUE INDEX partial ON t (id) WHERE id > 1;
> CREATE INDEX
CREATE UNIQUE INDEX by_id ON t (id);
> CREATE INDEX
CREATE UNIQUE INDEX by_code ON t (code) NULLS NOT DISTINCT;
> CREATE INDEX
CREATE UNIQUE INDEX by_both ON t (note, code);
> CREATE INDEX
ALTER TABLE t ADD UNIQUE USING INDEX missing;
> ERROR 42704
ALTER TABLE t ADD UNIQUE USING INDEX of_other;
> ERROR 55000
ALTER TABLE t ADD UNIQUE USING INDEX plain;
> ERROR 42809
ALTER TABLE t ADD UNIQUE USING INDEX partial;
> ERROR 42809
ALTER TABLE t ADD PRIMARY KEY USING INDEX by_both;
> ERROR 23502
ALTER TABLE t ADD UNIQUE USING INDEX by_code;
> ALTER TABLE
ALTER TABLE t ADD UNIQUE USING INDEX by_code;
> ERROR 55000
BEGIN;
> BEGIN
ALTER TABLE t ADD CONSTRAINT t_key PRIMARY KEY USING INDEX by_id;
> ALTER TABLE
INSERT INTO t VALUES (1, 7, 'c') ON CONFLICT ON CONSTRAINT t_key DO NOTHING;
> INSERT 0 0
COMMIT;
> COMMIT
\restart
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1;
> by_code|UNIQUE NULLS NOT DISTINCT (code)
> t_key|PRIMARY KEY (id)
> SELECT 2
SELECT indexname FROM pg_indexes WHERE tablename = 't' ORDER BY 1;
> by_both
> by_code
> partial
> plain
> t_key
> SELECT 5
INSERT INTO t VALUES (3, NULL, 'c');
> ERROR 23505
INSERT INTO t VALUES (NULL, 8, 'c');
> ERROR 23502
DROP INDEX by_code;
> ERROR 2BP01
CREATE TABLE u (id int, UNIQUE USING INDEX plain);
> ERROR 0A000

-- The columns of INCLUDE are no part of the key.
CREATE TABLE u (id int, a int, b int, PRIMARY KEY (id) INCLUDE (missing));
> ERROR 42703
CREATE TABLE u (id int, a int, b int, UNIQUE (a) INCLUDE (missing));
> ERROR 42703
CREATE TABLE u (id int, a int, b int, PRIMARY KEY (id) INCLUDE (b), UNIQUE (a) INCLUDE (b));
> CREATE TABLE
SELECT conname FROM pg_constraint WHERE conrelid = 'u'::regclass ORDER BY 1;
> u_a_b_key
> u_pkey
> SELECT 2
INSERT INTO u VALUES (1, 1, NULL), (2, 1, 2);
> ERROR 23505
INSERT INTO u VALUES (1, 1, NULL);
> INSERT 0 1
