CREATE ROLE builder;
> CREATE ROLE
CREATE ROLE reader;
> CREATE ROLE
CREATE SCHEMA shop AUTHORIZATION builder;
> CREATE SCHEMA
CREATE TABLE earlier (n int);
> CREATE TABLE
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
> ALTER DEFAULT PRIVILEGES
-- Every kind of relation gets them, and none that was there before.
CREATE TABLE t (n int PRIMARY KEY);
> CREATE TABLE
CREATE TABLE copied AS SELECT 1 AS n;
> SELECT 1
CREATE SOURCE events (n int) WITH (connector = 'file', path = 'events.jsonl') FORMAT PLAIN ENCODE JSON;
> WARNING 01000
> CREATE SOURCE
CREATE VIEW plain AS TABLE t;
> CREATE VIEW
CREATE MATERIALIZED VIEW kept AS TABLE t;
> CREATE MATERIALIZED VIEW
CREATE INDEX by_n ON kept (n);
> CREATE INDEX
CREATE SEQUENCE numbers;
> CREATE SEQUENCE
SELECT relname, relacl FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
> by_n|NULL
> copied|{root=arwdD/root,reader=r/root}
> earlier|NULL
> events|{root=arwdD/root,reader=r/root}
> kept|{root=arwdD/root,reader=r/root}
> numbers|NULL
> plain|{root=arwdD/root,reader=r/root}
> t|{root=arwdD/root,reader=r/root}
> t_pkey|NULL
> SELECT 9
-- A replacement is no new object.
REVOKE SELECT ON plain, kept FROM reader;
> REVOKE
CREATE OR REPLACE VIEW plain AS SELECT n FROM t WHERE n > 0;
> CREATE VIEW
CREATE OR REPLACE MATERIALIZED VIEW kept AS SELECT n FROM t WHERE n > 0;
> CREATE MATERIALIZED VIEW
SELECT has_table_privilege('reader', 'plain', 'SELECT'), has_table_privilege('reader', 'kept', 'SELECT');
> f|f
> SELECT 1
ALTER DEFAULT PRIVILEGES FOR ROLE builder IN SCHEMA shop GRANT USAGE ON SEQUENCES TO reader;
> ALTER DEFAULT PRIVILEGES
\restart
CREATE TABLE later (n int);
> CREATE TABLE
SET ROLE reader;
> SET
TABLE later;
> SELECT 0
TABLE earlier;
> ERROR 42501: permission denied for table earlier
ALTER DEFAULT PRIVILEGES FOR ROLE builder GRANT SELECT ON TABLES TO reader;
> ERROR 42501: permission denied to change default privileges
RESET ROLE;
> RESET
DROP TABLE t, copied, later CASCADE;
> NOTICE 00000: drop cascades to 2 other objects drop cascades to view plain drop cascades to materialized view kept
> DROP TABLE
DROP SOURCE events;
> DROP SOURCE
DROP ROLE reader;
> ERROR 2BP01: role "reader" cannot be dropped because some objects depend on it privileges for default privileges on new tables belonging to role root privileges for default privileges on new sequences belonging to role builder in schema shop
DROP ROLE builder;
> ERROR 2BP01: role "builder" cannot be dropped because some objects depend on it owner of schema shop owner of default privileges on new sequences belonging to role builder in schema shop
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM reader;
> ALTER DEFAULT PRIVILEGES
DROP SCHEMA shop;
> DROP SCHEMA
DROP ROLE reader, builder;
> DROP ROLE
ALTER DEFAULT PRIVILEGES REVOKE INSERT ON TABLES FROM root;
> ERROR 0A000: revoking an owner's own privileges is not supported
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC WITH GRANT OPTION;
> ERROR 0A000: GRANT OPTION is not supported
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO PUBLIC;
> ERROR 0A000: ALTER DEFAULT PRIVILEGES on functions is not supported
ALTER DEFAULT PRIVILEGES IN SCHEMA weir GRANT SELECT ON TABLES TO PUBLIC;
> ERROR 42501: permission denied: "weir" is a system schema
-- They are part of their transaction.
BEGIN;
> BEGIN
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
> ALTER DEFAULT PRIVILEGES
CREATE MATERIALIZED VIEW undone AS SELECT 1 AS n;
> CREATE MATERIALIZED VIEW
SELECT relacl FROM pg_class WHERE relname = 'undone';
> {root=arwdD/root,=r/root}
> SELECT 1
ROLLBACK;
> ROLLBACK
SELECT count(*) FROM pg_default_acl;
> 0
> SELECT 1
BEGIN;
> BEGIN
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC;
> ALTER DEFAULT PRIVILEGES
CREATE MATERIALIZED VIEW done AS SELECT 1 AS n;
> CREATE MATERIALIZED VIEW
@2 ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO PUBLIC;
> ALTER DEFAULT PRIVILEGES
COMMIT;
> COMMIT
SELECT defaclobjtype, defaclacl FROM pg_default_acl UNION ALL SELECT relkind, relacl FROM pg_class WHERE relname = 'done' ORDER BY 1;
> S|{root=rwU/root,=U/root}
> m|{root=arwdD/root,=r/root}
> r|{=r/root}
> SELECT 3
-- They never name a role that has been dropped meanwhile.
CREATE ROLE brief;
> CREATE ROLE
BEGIN;
> BEGIN
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO brief;
> ALTER DEFAULT PRIVILEGES
@2 DROP ROLE brief;
> DROP ROLE
COMMIT;
> ERROR 40001: could not serialize access due to a concurrent change of role brief
