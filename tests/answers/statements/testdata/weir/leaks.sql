CREATE ROLE ann; GRANT CREATE ON SCHEMA public TO ann;
> CREATE ROLE
> GRANT
CREATE TABLE secrets (id int, word text, UNIQUE (id, word));
> CREATE TABLE
INSERT INTO secrets VALUES (1, 'hush'), (2, 'hush');
> INSERT 0 2

-- A role that may not read a table is not shown its keys.
GRANT UPDATE ON secrets TO ann;
> GRANT
@2 SET ROLE ann;
> SET
@2 UPDATE secrets SET id = 1;
> ERROR 23505: duplicate key value violates unique constraint "secrets_id_word_key"
@2 BEGIN; UPDATE secrets SET id = 1;
> BEGIN
> ERROR 23505: duplicate key value violates unique constraint "secrets_id_word_key"
@2 ROLLBACK;
> ROLLBACK

-- A materialized view does not outlast its owner's right to its inputs.
GRANT SELECT ON secrets TO ann;
> GRANT
@2 UPDATE secrets SET id = 1;
> ERROR 23505: duplicate key value violates unique constraint "secrets_id_word_key" Key (id, word)=(1, hush) already exists.
@2 CREATE MATERIALIZED VIEW copied AS SELECT word FROM secrets;
> CREATE MATERIALIZED VIEW
@2 CREATE MATERIALIZED VIEW again AS SELECT word FROM copied;
> CREATE MATERIALIZED VIEW
@2 CREATE MATERIALIZED VIEW failing WITH (on_error = 'skip') AS SELECT word::int FROM secrets;
> CREATE MATERIALIZED VIEW
@2 SELECT message FROM weir.view_errors;
> invalid input syntax for type integer: "hush"
> SELECT 1
REVOKE SELECT ON secrets FROM ann;
> REVOKE
INSERT INTO secrets VALUES (3, 'new');
> INSERT 0 1
@2 SELECT * FROM copied;
> ERROR 42501: permission denied for table secrets
@2 SELECT * FROM again;
> ERROR 42501: permission denied for table secrets
@2 SUBSCRIBE copied;
> ERROR 42501: permission denied for table secrets
@2 SELECT message FROM weir.view_errors;
> SELECT 0
GRANT SELECT ON secrets TO ann;
> GRANT
@2 SELECT DISTINCT word FROM again ORDER BY 1;
> hush
> new
> SELECT 2
