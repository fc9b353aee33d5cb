CREATE TABLE everything (
    c_bool boolean, c_int2 smallint, c_int4 integer, c_int8 bigint, c_float4 real, c_float8 double precision,
    c_numeric numeric(30,4), c_text text, c_varchar varchar(10), c_char char(3), c_bytea bytea, c_uuid uuid,
    c_date date, c_time time, c_timestamp timestamp, c_timestamptz timestamptz, c_interval interval,
    c_json json, c_jsonb jsonb, c_ints integer[], c_texts text[]
);
CREATE TABLE orders (
    id serial PRIMARY KEY,
    customer text NOT NULL,
    amount integer NOT NULL DEFAULT 1 CHECK (amount > 0),
    code varchar(8) UNIQUE
);
COMMENT ON TABLE orders IS 'What was bought';
COMMENT ON COLUMN orders.amount IS 'In cents';
CREATE INDEX orders_by_customer ON orders (customer);
CREATE MATERIALIZED VIEW totals AS SELECT customer, sum(amount) AS total FROM orders GROUP BY customer;
CREATE VIEW large AS SELECT id, amount FROM orders WHERE amount > 100;
INSERT INTO orders (customer, amount) VALUES ('ann', 5);
