-- This is valid in both systems. OWNER_ROLE and READER_ROLE stand for the names of two roles.
ALTER SCHEMA public OWNER TO OWNER_ROLE;
COMMENT ON SCHEMA public IS 'Open to all';
REVOKE USAGE ON SCHEMA public FROM PUBLIC;
CREATE SCHEMA "Sales Desk" AUTHORIZATION OWNER_ROLE;
SET ROLE OWNER_ROLE;
SET search_path = "Sales Desk", public;
GRANT USAGE ON SCHEMA "Sales Desk" TO READER_ROLE;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO READER_ROLE;
ALTER DEFAULT PRIVILEGES IN SCHEMA "Sales Desk" GRANT USAGE ON SEQUENCES TO PUBLIC;

CREATE SEQUENCE tickets INCREMENT -2 MINVALUE -100 MAXVALUE 100 START 50 CYCLE;
CREATE SEQUENCE public.unused AS smallint START 7;
CREATE TABLE customers (
    id int GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 10) PRIMARY KEY,
    name text NOT NULL UNIQUE,
    gone int,
    ticket int DEFAULT nextval('tickets'),
    since timestamptz DEFAULT now()
);
CREATE TABLE orders (
    id bigserial,
    customer int NOT NULL,
    cents int NOT NULL DEFAULT 1 CONSTRAINT positive CHECK (cents > 0),
    euros numeric(10,2) GENERATED ALWAYS AS (cents / 100.0) STORED,
    open boolean DEFAULT (1 < 2 AND true) CHECK (orders.open IS NOT NULL),
    PRIMARY KEY (customer, id)
);
CREATE TABLE public."a ""log""" (line text);
SET TIME ZONE 'Asia/Tokyo';
CREATE TABLE offers (until timestamptz DEFAULT '2030-01-01 09:00' CHECK (until > '2020-01-01 09:00'));
RESET TIME ZONE;
CREATE INDEX by_cents ON orders (cents, customer);
CREATE UNIQUE INDEX one_ticket ON customers (ticket);
INSERT INTO customers (name, since) VALUES ('ann', '2025-01-01 10:00Z'), (E'b\to\\b\n', NULL);
INSERT INTO orders (customer, cents) VALUES (10, 250), (10, 100), (20, 1);
INSERT INTO "a ""log""" VALUES ('twice'), ('twice'), (NULL), (''), ('\.');

CREATE VIEW public.all_orders AS SELECT * FROM orders;
CREATE VIEW spending (who, spent) AS SELECT c.name, sum(o.cents) FROM customers c JOIN orders o ON o.customer = c.id GROUP BY c.id;
CREATE MATERIALIZED VIEW totals AS SELECT customer, count(*) AS orders, sum(euros) FROM all_orders GROUP BY customer;
CREATE MATERIALIZED VIEW best AS SELECT customer FROM totals ORDER BY sum DESC LIMIT 1;
CREATE MATERIALIZED VIEW names AS SELECT id, name FROM customers GROUP BY id;
CREATE INDEX totals_by_customer ON totals (customer);

-- A dump must show what these leave, and not the statements above.
ALTER TABLE customers DROP COLUMN gone;
ALTER TABLE "a ""log""" ADD COLUMN level int DEFAULT 3;
ALTER TABLE orders ADD COLUMN note varchar(20);
ALTER TABLE orders RENAME COLUMN cents TO amount;
ALTER TABLE orders RENAME TO purchases;
ALTER SEQUENCE tickets RENAME TO stubs;

COMMENT ON TABLE purchases IS 'What''s bought';
COMMENT ON COLUMN purchases.amount IS 'In cents';
COMMENT ON MATERIALIZED VIEW totals IS 'By customer';
COMMENT ON INDEX by_cents IS 'For ranges';
COMMENT ON SEQUENCE stubs IS 'Counts down';
GRANT INSERT, DELETE ON purchases TO READER_ROLE;
GRANT SELECT ON totals TO PUBLIC;
RESET ALL;
RESET ROLE;
CREATE TABLE members (id int, email text, gone boolean, UNIQUE NULLS NOT DISTINCT (id));
CREATE UNIQUE INDEX ON members (lower(email), (id % 10)) WHERE NOT gone AND email <> '';
ALTER TABLE members OWNER TO OWNER_ROLE;

SET ROLE OWNER_ROLE;
CREATE TYPE "Sales Desk".stage AS ENUM ('open', 'won');
ALTER TYPE "Sales Desk".stage ADD VALUE 'it''s close' BEFORE 'won';
CREATE TYPE draft_mood AS ENUM ('sad', 'ok');
CREATE SEQUENCE tickets;
CREATE DOMAIN ticket AS bigint NOT NULL DEFAULT nextval('tickets') CONSTRAINT counted CHECK (VALUE > 0);
CREATE DOMAIN cheer AS draft_mood DEFAULT 'ok' CHECK (VALUE <> 'sad');
CREATE TYPE a_remark AS (stage "Sales Desk".stage, words varchar(9)[], ticket ticket);
CREATE TABLE deals (id ticket, mood draft_mood DEFAULT 'ok' CHECK (mood >= 'ok'), cheer cheer, remarks a_remark[]);
INSERT INTO deals (remarks) VALUES (ARRAY[ROW('won', '{a b}', 7)::a_remark]);
CREATE VIEW glad_deals AS SELECT id, remarks[1].stage, 'sad'::draft_mood AS worst FROM deals WHERE mood = 'ok';
CREATE INDEX ON deals (id) WHERE mood = 'ok';
ALTER TYPE draft_mood RENAME VALUE 'ok' TO 'fine';
ALTER TYPE draft_mood RENAME TO mood;
ALTER DOMAIN ticket ADD CONSTRAINT few CHECK (VALUE < 1000) NOT VALID;
COMMENT ON TYPE a_remark IS 'what was said';
RESET ROLE;
ALTER TYPE mood OWNER TO READER_ROLE;
