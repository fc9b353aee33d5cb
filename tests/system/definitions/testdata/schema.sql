CREATE ROLE ann LOGIN PASSWORD 'hush-ann';
CREATE ROLE "Read Only";
GRANT "Read Only" TO ann;
CREATE SCHEMA sales AUTHORIZATION ann;
COMMENT ON SCHEMA sales IS 'it''s ours';
GRANT USAGE ON SCHEMA sales TO "Read Only";
GRANT CREATE ON SCHEMA public TO ann;
GRANT CREATE ON DATABASE dev TO ann;

CREATE SECRET pw AS 'hush-''secret';
CREATE CONNECTION sales.broker WITH (type = 'kafka', properties.bootstrap.server = '127.0.0.1:1', properties.security.protocol = 'SASL_PLAINTEXT',
    properties.sasl.mechanism = 'PLAIN', properties.sasl.username = 'ann', properties.sasl.password = SECRET pw);
CREATE CONNECTION inline WITH (type = 'kafka', properties.bootstrap.server = '127.0.0.1:1', properties.sasl.password = 'hush-old');
ALTER CONNECTION inline SET (properties.sasl.password = 'hush-new', properties.client.id = 'x');
ALTER SECRET pw RENAME TO "The Password";
COMMENT ON SECRET "The Password" IS 'rotated';

CREATE SEQUENCE tickets AS integer INCREMENT BY -2 MINVALUE -100 START WITH -3 CYCLE;
CREATE TABLE people (
    id serial PRIMARY KEY,
    name varchar(20) NOT NULL UNIQUE CHECK (people.name <> ''),
    ticket int DEFAULT nextval('tickets'),
    "Born On" date DEFAULT '2000-01-01',
    adult bool DEFAULT (1 < 2 AND true),
    gone int,
    shout text GENERATED ALWAYS AS (upper(name) || '!') STORED,
    CONSTRAINT sane CHECK (ticket < id AND extract(year FROM "Born On") BETWEEN 1900 AND 2100)
);
CREATE TABLE sales.orders (
    id bigint GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 5), person int, amount numeric(10, 2) DEFAULT 1.5, tags text[], fine timestamp(7)
) WITH (retain_history = '1 hour');
CREATE TABLE borrowed (n int DEFAULT nextval('people_id_seq'), m serial);
CREATE TABLE clicks (person int, at timestamptz, seen timestamptz AS proctime(),
    WATERMARK FOR at AS at - INTERVAL '90 seconds' ALLOWED LATENESS INTERVAL '1 hour') APPEND ONLY WITH (ttl = '36500 days', ttl_column = 'at');
CREATE TABLE nothing ();
CREATE TABLE copied AS SELECT 1 AS one, 'x'::char(3) AS "select";
CREATE SOURCE events (k int, ms bigint, at timestamptz AS to_timestamp(ms / 1000.0), WATERMARK FOR at AS at) INCLUDE file INCLUDE offset AS line
    WITH (path = '*.jsonl', connector = 'FILE') FORMAT PLAIN ENCODE JSON;
CREATE SOURCE states (k int PRIMARY KEY, v text) WITH (connector = 'file', path = '*.changes') FORMAT DEBEZIUM ENCODE JSON;
CREATE TABLE sheet (a int, b text) WITH (connector = 'file', path = '*.csv') FORMAT PLAIN ENCODE CSV (delimiter = ';');
CREATE INDEX by_person ON sales.orders (person) WITH (fillfactor = 70);
CREATE UNIQUE INDEX ON people (ticket, "Born On");

CREATE VIEW early AS SELECT 1 AS n;
CREATE VIEW everyone AS SELECT * FROM people;
CREATE VIEW late AS SELECT count(*)::int AS n FROM everyone;
CREATE OR REPLACE VIEW early AS TABLE late;
CREATE VIEW pairs (x, y) AS VALUES (1, 2), (3, 4) ORDER BY column2 DESC;
CREATE VIEW counter AS SELECT 'tickets'::regclass::text AS name;
CREATE VIEW described AS SELECT count(*) > 0 AS any_class FROM pg_class, weir.views v WHERE false;
SET search_path = sales, public;
CREATE MATERIALIZED VIEW spent WITH (on_error = 'skip') AS
    SELECT name, sum(amount) AS total   -- for each person
    FROM orders JOIN people ON people.id = person
    GROUP BY name;
RESET search_path;
CREATE INDEX ON sales.spent (total);
SET TIME ZONE 'Europe/Berlin';
CREATE MATERIALIZED VIEW daily AS SELECT window_start, count(*) FROM tumble(clicks, at, INTERVAL '1 day') GROUP BY 1;
ALTER TABLE borrowed ADD COLUMN since timestamptz DEFAULT '2024-01-01 00:00';
RESET TIME ZONE;
CREATE SINK out FROM sales.spent WITH (connector = 'file', path = 'out') FORMAT DEBEZIUM ENCODE JSON;
CREATE SINK void AS SELECT person, at FROM clicks WITH (connector = 'blackhole');

ALTER TABLE people RENAME COLUMN name TO full_name;
ALTER TABLE people RENAME COLUMN "Born On" TO born;
ALTER TABLE people ADD COLUMN amount int;
ALTER TABLE people RENAME TO customers;
ALTER TABLE customers SET SCHEMA sales;
ALTER SEQUENCE tickets RENAME TO "Tickets";
ALTER TABLE sales.orders ADD PRIMARY KEY (id);
ALTER TABLE sales.orders DROP COLUMN tags;
ALTER TABLE sales.orders SET (retain_history = '2 hours');
ALTER TABLE borrowed ALTER COLUMN m DROP DEFAULT;
ALTER TABLE borrowed ALTER COLUMN n TYPE bigint;
ALTER TABLE clicks RENAME COLUMN at TO happened;
ALTER TABLE sales.spent RENAME COLUMN total TO "Total";
ALTER SOURCE events ADD COLUMN extra text;
ALTER TABLE events RENAME COLUMN k TO kind;
CREATE VIEW all_events AS SELECT * FROM events;
ALTER SCHEMA sales RENAME TO shop;
ALTER TABLE shop.orders OWNER TO ann;
ALTER MATERIALIZED VIEW daily OWNER TO ann;
GRANT SELECT ON clicks TO ann;
GRANT SELECT, INSERT ON shop.customers TO "Read Only", PUBLIC;
GRANT SELECT ON events, shop.spent TO "Read Only";
GRANT USAGE ON SEQUENCE shop.people_id_seq TO ann;
COMMENT ON TABLE shop.customers IS E'two\nlines \\ here';
COMMENT ON COLUMN shop.customers.born IS 'when';
COMMENT ON INDEX shop.people_name_key IS 'no twins';
COMMENT ON SOURCE events IS 'raw';
COMMENT ON SINK out IS 'files';
ALTER DEFAULT PRIVILEGES GRANT SELECT, UPDATE ON TABLES TO ann;
ALTER DEFAULT PRIVILEGES FOR ROLE ann IN SCHEMA shop GRANT USAGE ON SEQUENCES TO PUBLIC;
CREATE TABLE odd_types (a bpchar DEFAULT 'long', b bpchar[], c "char", d interval(3), e interval day to second, f numeric(5, -2), g time(9)[]);
CREATE VIEW sequence_name AS SELECT 'shop.people_id_seq'::regclass::text AS name;
CREATE TABLE derived (a int, b int AS A*2, c int AS b+1, d text DEFAULT 'x' COLLATE "C", CHECK (c > b AND d LIKE 'x%' AND a = ANY ('{1, 2}')));
ALTER TABLE derived RENAME b TO twice;
CREATE FUNCTION shop.half(n numeric) RETURNS numeric IMMUTABLE STRICT RETURN half.n / 2;
CREATE FUNCTION shop.half(n text) RETURNS text LANGUAGE sql SET search_path = shop AS ' SELECT left(n, half(length(n))::int); -- $function$ ';
CREATE TABLE halves (a numeric DEFAULT shop.half(3) CHECK (shop.half(a) > 0), b numeric AS shop.half(a));
CREATE FUNCTION above(low numeric DEFAULT shop.half(1)) RETURNS SETOF halves BEGIN ATOMIC SELECT * FROM halves WHERE a > low; END;
CREATE FUNCTION tagged(VARIADIC xs anyarray, OUT first anyelement, OUT n bigint) LANGUAGE sql AS 'SELECT xs[1], count(a) FROM halves';
CREATE VIEW halved AS SELECT above.a, shop.half(b), (tagged(1, 2)).n FROM above();
ALTER FUNCTION shop.half(numeric) RENAME TO "Half";
ALTER FUNCTION above RENAME TO over_;
ALTER TABLE halves RENAME a TO low;
ALTER FUNCTION tagged OWNER TO ann;
REVOKE EXECUTE ON FUNCTION over_ FROM PUBLIC;
GRANT EXECUTE ON FUNCTION over_ TO ann;
COMMENT ON FUNCTION shop.half(text) IS 'the front';
