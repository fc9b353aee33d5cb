CREATE TABLE t (id serial, a int); CREATE SEQUENCE s START 50
SELECT lastval()
	55000 at 0: lastval is not yet defined in this session
INSERT INTO t (a) VALUES (1), (2); SELECT lastval()
	lastval bigint
	(2)
SELECT nextval('s'); SELECT setval('t_id_seq', 9); SELECT lastval()
	lastval bigint
	(50)
DROP SEQUENCE s
SELECT lastval()
	55000 at 0: lastval is not yet defined in this session
INSERT INTO t (a) VALUES (3)
DISCARD SEQUENCES
SELECT lastval()
	55000 at 0: lastval is not yet defined in this session

SELECT has_database_privilege(current_database(), 'CONNECT'), has_database_privilege(oid, 'create'), has_database_privilege('public', oid, 'create'), has_database_privilege('public', 0::oid, 'connect') FROM pg_database WHERE datname = current_database()
	has_database_privilege boolean, has_database_privilege boolean, has_database_privilege boolean, has_database_privilege boolean
	(t|t|f|NULL)
SELECT has_database_privilege('absent', 'connect')
	3D000 at 0: database "absent" does not exist
SELECT has_database_privilege(current_database(), 'select')
	22023 at 0: unrecognized privilege type: "select"
SELECT pg_database_size(current_database()) >= pg_total_relation_size('t')
	?column? boolean
	(t)
SELECT pg_size_pretty(sum(n)), pg_size_pretty(-sum(n) * 1e12) FROM (VALUES (10239::bigint), (10485248)) v (n)
	pg_size_pretty text, pg_size_pretty text
	(10 MB|-9322 PB)

PREPARE p (int) AS SELECT $1, $2 || 'x'; SELECT parameter_types::text FROM pg_prepared_statements WHERE name = 'p'
	parameter_types text
	({integer,text})
SET application_name = 'shop'; SELECT setting, source, boot_val FROM pg_settings WHERE name = 'application_name'
	setting text, source text, boot_val text
	(shop|session|)
