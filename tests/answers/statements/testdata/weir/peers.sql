CREATE TYPE mood AS ENUM ('low', 'high');
> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, k STRING, m mood, day date, at timestamp,
  waited bigint GENERATED ALWAYS AS (TIMESTAMPDIFF(DAY, day, at)) STORED, CHECK (IF(k = 'a', m IS NOT NULL, true)));
> CREATE TABLE
CREATE INDEX ON t (TIMESTAMPADD(HOUR, 1, at));
> CREATE INDEX
CREATE MATERIALIZED VIEW ends AS SELECT k, arg_max(m, at) AS newest, arg_min(id, m) AS lowest FROM t GROUP BY k;
> CREATE MATERIALIZED VIEW
CREATE VIEW labels AS SELECT id, IF(waited > 1, 'slow', 'quick'), 1::STRING, TIMESTAMPDIFF(DAY, day, at) FROM t;
> CREATE VIEW
CREATE FUNCTION shout(x STRING DEFAULT 'a'::STRING) RETURNS STRING RETURN upper(x::STRING);
> CREATE FUNCTION
INSERT INTO t VALUES (1, 'a', 'high', '2024-01-01', '2024-01-03'), (2, 'a', 'low', '2024-01-01', '2024-01-02'),
  (3, 'a', 'low', '2024-01-01', '2024-01-03'), (4, 'b', NULL, NULL, '2024-01-09');
> INSERT 0 4
SELECT * FROM ends ORDER BY k;
> a|high|2
> b|NULL|NULL
> SELECT 2
SET portable_catalog = on;
> SET
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'c'
  UNION ALL SELECT pg_get_indexdef('t_timestampadd_idx'::regclass) ORDER BY 1;
> CHECK ((CASE WHEN k = 'a' THEN m IS NOT NULL ELSE true END))
> CREATE INDEX t_timestampadd_idx ON public.t USING btree (((at + ('01:00:00'::interval * 1::bigint::double precision))))
> div(EXTRACT('epoch' FROM at - day::timestamp without time zone) * 1000000::numeric, 86400000000::numeric)::bigint
> SELECT 3
CREATE VIEW texts AS SELECT id::STRING FROM t;
> CREATE VIEW
SELECT relname, relkind FROM pg_class WHERE relname IN ('labels', 'texts') ORDER BY 1;
> labels|f
> texts|f
> SELECT 2
RESET portable_catalog;
> RESET
\restart
DELETE FROM t WHERE id IN (1, 2); UPDATE t SET m = 'high' WHERE id = 4;
> DELETE 2
> UPDATE 1
SELECT * FROM ends ORDER BY k;
> a|low|3
> b|high|4
> SELECT 2
ALTER TABLE t RENAME day TO since;
> ALTER TABLE
ALTER TYPE mood RENAME VALUE 'low' TO 'calm';
> ALTER TYPE
CREATE DOMAIN string AS varchar(2);
> CREATE DOMAIN
CREATE FUNCTION if(c boolean, a text, b text) RETURNS text RETURN 'mine';
> CREATE FUNCTION
CREATE FUNCTION arg_max(a mood, b timestamp) RETURNS text RETURN 'mine';
> CREATE FUNCTION
CREATE FUNCTION timestampdiff(a date, b date, c timestamp) RETURNS text RETURN 'mine';
> CREATE FUNCTION
SELECT 'abc'::string, pg_typeof(''::string), if(true, 'a', 'b'), arg_max(m, at), timestampdiff(since, since, at), shout('abc') FROM t WHERE id = 3;
> ab|string|mine|mine|mine|ABC
> SELECT 1
SELECT * FROM labels ORDER BY id;
> 3|slow|1|2
> 4|quick|1|NULL
> SELECT 2
ALTER MATERIALIZED VIEW ends REBUILD;
> ALTER MATERIALIZED VIEW
SELECT * FROM ends ORDER BY k;
> a|calm|3
> b|high|4
> SELECT 2
SHOW CREATE ALL;
> public.mood|CREATE TYPE mood AS ENUM (
>     'calm',
>     'high'
> )
> public.string|CREATE DOMAIN string AS character varying(2)
> public.t|CREATE TABLE t (
>     id integer,
>     k text,
>     m mood,
>     since date,
>     at timestamp without time zone,
>     waited bigint GENERATED ALWAYS AS (div(extract ('epoch' FROM at - since::timestamp) * 1000000::numeric, (86400000000)::numeric)::bigint) STORED,
>     PRIMARY KEY (id),
>     CHECK (if(k = 'a', m IS NOT NULL, true))
> )
> public.t_timestampadd_idx|CREATE INDEX t_timestampadd_idx ON t (timestampadd(hour, 1, at))
> public.arg_max|CREATE FUNCTION arg_max(a mood, b timestamp without time zone)
>  RETURNS text
>  LANGUAGE sql
> RETURN 'mine'
> public.if|CREATE FUNCTION if(c boolean, a text, b text)
>  RETURNS text
>  LANGUAGE sql
> RETURN 'mine'
> public.shout|CREATE FUNCTION shout(x text DEFAULT 'a'::text)
>  RETURNS text
>  LANGUAGE sql
> RETURN upper(x::text)
> public.timestampdiff|CREATE FUNCTION timestampdiff(a date, b date, c timestamp without time zone)
>  RETURNS text
>  LANGUAGE sql
> RETURN 'mine'
> public.labels|CREATE VIEW labels AS
> SELECT id, pg_catalog.IF(waited > 1, 'slow', 'quick'), 1::text, pg_catalog.TIMESTAMPDIFF(DAY, t.since, at) FROM t
> public.texts|CREATE VIEW texts AS
> SELECT id::text FROM t
> public.ends|CREATE MATERIALIZED VIEW ends AS
> SELECT k, pg_catalog.arg_max(m, at) AS newest, arg_min(id, m) AS lowest FROM t GROUP BY k
> SHOW
