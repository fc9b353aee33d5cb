CREATE TABLE salaries (name text, amount int);
> CREATE TABLE
INSERT INTO salaries VALUES ('a', 1), ('b', 0);
> INSERT 0 2
CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM salaries;
> CREATE MATERIALIZED VIEW
CREATE MATERIALIZED VIEW failing AS SELECT 1 / amount FROM salaries;
> WARNING 22012: division by zero An expression of the materialized view "failing" fails for a row of its input; weir.view_errors counts such rows.
> CREATE MATERIALIZED VIEW
CREATE VIEW names AS SELECT name FROM salaries;
> CREATE VIEW
CREATE ROLE readers;
> CREATE ROLE
CREATE USER dashboard PASSWORD 'secret' IN ROLE readers;
> CREATE ROLE
GRANT SELECT ON total, names TO readers;
> GRANT

@2 SET SESSION AUTHORIZATION dashboard;
> SET
@2 SELECT current_user, * FROM total;
> dashboard|1
> SELECT 1
@2 SELECT count(*) FROM names;
> 2
> SELECT 1
@2 SELECT * FROM salaries;
> ERROR 42501: permission denied for table salaries
@2 SELECT (SELECT max(amount) FROM salaries);
> ERROR 42501: permission denied for table salaries
@2 EXPLAIN SELECT * FROM salaries;
> ERROR 42501: permission denied for table salaries
@2 EXPLAIN CREATE MATERIALIZED VIEW x AS SELECT * FROM salaries;
> ERROR 42501: permission denied for table salaries
@2 COPY salaries TO STDOUT;
> ERROR 42501: permission denied for table salaries
@2 SUBSCRIBE salaries;
> ERROR 42501: permission denied for table salaries
@2 SUBSCRIBE (SELECT * FROM salaries);
> ERROR 42501: permission denied for table salaries
@2 SHOW CREATE TABLE salaries;
> ERROR 42501: permission denied for table salaries
@2 SHOW MATERIALIZED VIEWS;
> total
> SHOW
@2 SELECT name FROM weir.views;
> total
> SELECT 1
@2 SELECT count(*) FROM weir.view_errors;
> 0
> SELECT 1
@2 SELECT DISTINCT query FROM pg_stat_activity;
> <insufficient privilege>
> SELECT 1
@2 SELECT pg_terminate_backend(min(pid)) FROM pg_stat_activity;
> ERROR 42501: permission denied to signal another role's session
@2 INSERT INTO salaries VALUES ('c', 3);
> ERROR 42501: permission denied for table salaries
@2 TRUNCATE salaries;
> ERROR 42501: permission denied for table salaries
@2 DROP MATERIALIZED VIEW total;
> ERROR 42501: must be owner of materialized view total
@2 ALTER TABLE salaries OWNER TO dashboard;
> ERROR 42501: must be owner of table salaries
@2 GRANT SELECT ON salaries TO dashboard;
> ERROR 42501: must be owner of table salaries
@2 CREATE TABLE mine (a int);
> ERROR 42501: permission denied for schema public
@2 CREATE SCHEMA mine;
> ERROR 42501: permission denied for database dev
@2 ALTER ROLE dashboard SUPERUSER;
> ERROR 42501: must be superuser to create or alter roles
@2 ALTER ROLE root PASSWORD 'mine';
> ERROR 42501: must be superuser to create or alter roles
@2 ALTER ROLE dashboard PASSWORD 'better';
> ALTER ROLE
@2 GRANT root TO dashboard;
> ERROR 42501: must be superuser to grant or revoke roles
@2 SET ROLE root;
> ERROR 42501: permission denied to set role "root"
@2 SELECT set_config('role', 'root', false);
> ERROR 42501: permission denied to set role "root"
@2 SET query_memory = '1TB';
> ERROR 42501: must be superuser to raise query_memory
@2 CHECKPOINT;
> ERROR 42501: must be superuser to run CHECKPOINT

-- A write that reads needs the right to read.
GRANT INSERT, UPDATE ON salaries TO dashboard;
> GRANT
@2 INSERT INTO salaries VALUES ('c', 3);
> INSERT 0 1
@2 INSERT INTO salaries VALUES ('c', 3) RETURNING name;
> ERROR 42501: permission denied for table salaries
@2 UPDATE salaries SET amount = 1 WHERE amount = 0;
> ERROR 42501: permission denied for table salaries
@2 DELETE FROM salaries;
> ERROR 42501: permission denied for table salaries

-- A view is read with its owner's rights.
CREATE SCHEMA AUTHORIZATION dashboard;
> CREATE SCHEMA
@2 CREATE VIEW peek AS SELECT * FROM salaries;
> CREATE VIEW
@2 SELECT * FROM peek;
> ERROR 42501: permission denied for table salaries
@2 CREATE MATERIALIZED VIEW copied AS SELECT * FROM peek;
> ERROR 42501: permission denied for table salaries
@2 CREATE TABLE copied AS SELECT * FROM salaries;
> ERROR 42501: permission denied for table salaries
@2 CREATE MATERIALIZED VIEW copied AS SELECT * FROM total;
> CREATE MATERIALIZED VIEW
@2 CREATE SOURCE s (a int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> ERROR 42501: must be superuser to use a connector
@2 CREATE SINK s FROM total WITH (connector = 'blackhole');
> ERROR 42501: must be superuser to use a connector

-- A cached plan does not outlive a privilege.
@2 SELECT count(*) FROM names;
> 3
> SELECT 1
REVOKE readers FROM dashboard;
> REVOKE ROLE
@2 SELECT count(*) FROM names;
> ERROR 42501: permission denied for view names
GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC;
> GRANT
@2 SELECT count(*) FROM names;
> 3
> SELECT 1
REVOKE USAGE ON SCHEMA public FROM PUBLIC;
> REVOKE
@2 SELECT count(*) FROM public.names;
> ERROR 42501: permission denied for schema public
@2 RESET SESSION AUTHORIZATION;
> RESET

\restart
DROP ROLE dashboard;
> ERROR 2BP01: role "dashboard" cannot be dropped because some objects depend on it owner of schema dashboard privileges for table salaries owner of view peek owner of materialized view copied
DROP SCHEMA dashboard CASCADE;
> NOTICE 00000: drop cascades to 2 other objects drop cascades to view peek drop cascades to materialized view copied
> DROP SCHEMA
REVOKE ALL ON salaries FROM dashboard;
> REVOKE
DROP ROLE dashboard;
> DROP ROLE
DROP ROLE root;
> ERROR 55006: the current user and "root" cannot be dropped
CREATE ROLE x CREATEDB;
> ERROR 0A000: the role option createdb = true is not supported
