CREATE ROLE "Read Only";
CREATE ROLE ann LOGIN;
GRANT "Read Only" TO ann;
CREATE SCHEMA shop;
COMMENT ON SCHEMA shop IS 'it''s ours';
CREATE SECRET "The Password" AS :'the_password_b216661c_value';
CREATE CONNECTION inline WITH (
    type = 'kafka',
    properties.bootstrap.server = '127.0.0.1:1',
    properties.client.id = 'x',
    properties.sasl.password = :'inline_properties_sasl_password'
);
CREATE CONNECTION shop.broker WITH (
    type = 'kafka',
    properties.bootstrap.server = '127.0.0.1:1',
    properties.sasl.mechanism = 'PLAIN',
    properties.sasl.password = SECRET "The Password",
    properties.sasl.username = 'ann',
    properties.security.protocol = 'SASL_PLAINTEXT'
);
CREATE SEQUENCE "Tickets" AS integer INCREMENT BY -2 MINVALUE -100 START WITH -3 CYCLE;
CREATE SEQUENCE borrowed_m_seq AS integer;
CREATE TABLE shop.customers (
    id serial,
    full_name character varying(20) NOT NULL,
    ticket integer DEFAULT nextval('"Tickets"'),
    born date DEFAULT '2000-01-01',
    adult boolean DEFAULT (1 < 2 AND true),
    gone integer,
    shout text GENERATED ALWAYS AS (upper(full_name) || '!') STORED,
    amount integer,
    CONSTRAINT people_pkey PRIMARY KEY (id),
    CONSTRAINT people_name_key UNIQUE (full_name),
    CONSTRAINT people_name_check CHECK (full_name <> ''),
    CONSTRAINT sane CHECK (ticket < id AND extract ('year' FROM born) BETWEEN 1900 AND 2100)
);
ALTER SEQUENCE shop.customers_id_seq RENAME TO people_id_seq;
CREATE UNIQUE INDEX "people_ticket_Born On_idx" ON shop.customers (ticket, born);
CREATE TABLE borrowed (
    n bigint DEFAULT nextval('shop.people_id_seq'),
    m integer NOT NULL,
    since timestamp with time zone DEFAULT '2023-12-31 23:00:00+00'::timestamp with time zone
);
CREATE TABLE clicks (
    person integer,
    happened timestamp with time zone,
    seen timestamp with time zone AS proctime(),
    WATERMARK FOR happened AS happened - INTERVAL '90 seconds' ALLOWED LATENESS INTERVAL '1 hour'
) APPEND ONLY WITH (
    ttl = '36500 days',
    ttl_column = 'happened'
);
CREATE TABLE copied (
    one integer,
    "select" character(3)
);
CREATE TABLE derived (
    a integer,
    twice integer GENERATED ALWAYS AS (a * 2) STORED,
    c integer GENERATED ALWAYS AS (twice + 1) STORED,
    d text DEFAULT 'x',
    CHECK (c > twice AND d LIKE 'x%' AND a = ANY('{1, 2}'))
);
CREATE FUNCTION shop."Half"(n numeric)
 RETURNS numeric
 LANGUAGE sql
 IMMUTABLE STRICT
RETURN "Half".n / 2;
CREATE TABLE halves (
    low numeric DEFAULT shop."Half"(3),
    b numeric GENERATED ALWAYS AS (shop."Half"(low)) STORED,
    CONSTRAINT halves_a_check CHECK (shop."Half"(low) > 0)
);
CREATE TABLE nothing ();
CREATE TABLE odd_types (
    a bpchar DEFAULT 'long',
    b bpchar[],
    c "char",
    d interval(3),
    e interval day to second,
    f numeric(5,-2),
    g time(9) without time zone[]
);
CREATE TABLE sheet (
    a integer,
    b text
) WITH (
    connector = 'file',
    path = '*.csv'
) FORMAT PLAIN ENCODE CSV (
    delimiter = ';'
);
CREATE TABLE states (
    k integer,
    v text,
    PRIMARY KEY (k)
) WITH (
    connector = 'file',
    path = '*.changes'
) FORMAT DEBEZIUM ENCODE JSON;
CREATE TABLE shop.orders (
    id bigint GENERATED ALWAYS AS IDENTITY (INCREMENT BY 5 START WITH 100),
    person integer,
    amount numeric(10,2) DEFAULT 1.5,
    fine timestamp(9) without time zone,
    PRIMARY KEY (id)
) WITH (
    retain_history = '2 hours'
);
CREATE INDEX by_person ON shop.orders (person) WITH (fillfactor = '70');
CREATE SOURCE events (
    kind integer FIELD 'k',
    ms bigint,
    at timestamp with time zone AS to_timestamp(ms / 1000.0),
    extra text,
    WATERMARK FOR at AS at
)
INCLUDE file text AS file
INCLUDE offset bigint AS line
WITH (
    connector = 'file',
    path = '*.jsonl'
) FORMAT PLAIN ENCODE JSON;
CREATE FUNCTION over_(low numeric DEFAULT shop."Half"(1))
 RETURNS TABLE(a numeric, b numeric)
 LANGUAGE sql
BEGIN ATOMIC
 SELECT * FROM (SELECT low AS a, b FROM halves) AS halves WHERE a > low;
END;
CREATE FUNCTION tagged(VARIADIC xs anyarray, OUT first anyelement, OUT n bigint)
 RETURNS record
 LANGUAGE sql
AS $function$SELECT xs[1], count(low) FROM halves$function$;
CREATE FUNCTION shop.half(n text)
 RETURNS text
 LANGUAGE sql
 SET search_path TO 'shop'
AS $functionx$ SELECT left(n, "Half"(length(n))::int); -- $function$ $functionx$;
CREATE VIEW all_events AS
SELECT kind, ms, at, file, line, extra FROM events;
CREATE VIEW counter AS
SELECT '"Tickets"'::regclass::text AS name;
CREATE VIEW described AS
SELECT count(*) > 0 AS any_class FROM pg_class, weir.views v WHERE false;
CREATE VIEW everyone AS
SELECT id, full_name AS name, ticket, born AS "Born On", adult, gone, shout FROM shop.customers;
CREATE VIEW late AS
SELECT count(*)::int AS n FROM everyone;
CREATE VIEW early AS
TABLE late;
CREATE VIEW halved AS
SELECT above.a, shop."Half"(b) AS half, (tagged(1, 2)).n FROM over_() AS above;
CREATE VIEW pairs AS
SELECT * FROM (VALUES (1, 2), (3, 4) ORDER BY column2 DESC) AS q (x, y);
CREATE VIEW sequence_name AS
SELECT 'shop.people_id_seq'::regclass::text AS name;
SET TIME ZONE 'Europe/Berlin';
CREATE MATERIALIZED VIEW daily AS
SELECT window_start, count(*) FROM tumble(clicks, happened, INTERVAL '1 day') GROUP BY 1;
SET TIME ZONE 'UTC';
CREATE MATERIALIZED VIEW shop.spent WITH (
    on_error = 'skip'
) AS
SELECT customers.full_name AS name, sum(orders.amount) AS "Total"   -- for each person
    FROM shop.orders JOIN shop.customers ON customers.id = person
    GROUP BY customers.full_name;
CREATE INDEX spent_total_idx ON shop.spent ("Total");
CREATE SINK "out" AS
SELECT name, "Total" AS total FROM shop.spent
WITH (
    connector = 'file',
    path = 'out'
) FORMAT DEBEZIUM ENCODE JSON;
CREATE SINK void AS
SELECT person, happened AS at FROM clicks
WITH (
    connector = 'blackhole'
);
COMMENT ON SECRET "The Password" IS 'rotated';
COMMENT ON TABLE shop.customers IS E'two
lines \\ here';
COMMENT ON COLUMN shop.customers.born IS 'when';
COMMENT ON INDEX shop.people_name_key IS 'no twins';
COMMENT ON SOURCE events IS 'raw';
COMMENT ON FUNCTION shop.half(text) IS 'the front';
COMMENT ON SINK "out" IS 'files';
GRANT CREATE ON DATABASE dev TO ann;
GRANT CREATE ON SCHEMA public TO ann;
ALTER SCHEMA shop OWNER TO ann;
GRANT USAGE ON SCHEMA shop TO "Read Only";
GRANT INSERT, SELECT ON TABLE shop.customers TO "Read Only";
GRANT INSERT, SELECT ON TABLE shop.customers TO PUBLIC;
GRANT USAGE ON SEQUENCE shop.people_id_seq TO ann;
GRANT SELECT ON TABLE clicks TO ann;
GRANT SELECT, UPDATE ON TABLE derived TO ann;
GRANT SELECT, UPDATE ON TABLE halves TO ann;
GRANT SELECT, UPDATE ON TABLE odd_types TO ann;
ALTER TABLE shop.orders OWNER TO ann;
GRANT SELECT ON TABLE events TO "Read Only";
REVOKE EXECUTE ON FUNCTION over_(numeric) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION over_(numeric) TO ann;
ALTER FUNCTION tagged(anyarray) OWNER TO ann;
GRANT SELECT, UPDATE ON TABLE halved TO ann;
GRANT SELECT, UPDATE ON TABLE sequence_name TO ann;
ALTER MATERIALIZED VIEW daily OWNER TO ann;
GRANT SELECT ON TABLE shop.spent TO "Read Only";
ALTER SEQUENCE borrowed_m_seq OWNED BY borrowed.m;
ALTER DEFAULT PRIVILEGES FOR ROLE ann IN SCHEMA shop GRANT USAGE ON SEQUENCES TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE root GRANT SELECT, UPDATE ON TABLES TO ann;
