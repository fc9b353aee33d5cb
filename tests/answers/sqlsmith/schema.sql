CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, code varchar(8), vip boolean, born date, tags text[], profile jsonb, token uuid);
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, items smallint, price numeric(10, 2), weight real, score double precision,
    placed timestamptz, shipped timestamp, wait interval, slot time, label bytea);
CREATE TABLE notes (n int, body text);
CREATE INDEX orders_customer ON orders (customer);
CREATE VIEW vips AS SELECT id, name, born FROM customers WHERE vip;
CREATE MATERIALIZED VIEW totals AS SELECT customer, count(*) AS n, sum(price) AS total, max(placed) AS latest FROM orders GROUP BY customer;
CREATE MATERIALIZED VIEW named AS SELECT c.name, o.id, o.score FROM customers c LEFT JOIN orders o ON o.customer = c.id;

INSERT INTO customers VALUES
    (1, 'Ada', 'a', true, '1990-02-28', '{x,y}', '{"a": [1, null]}', '00000000-0000-0000-0000-000000000001'),
    (2, '', 'é', false, '2000-01-01', '{}', '3', NULL),
    (3, 'Cy', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO orders VALUES
    (1, 1, 2, 9.99, 0.5, 1e10, '2024-03-01 12:00+00', '2024-03-02', '1 day', '12:00', '\x00ff'),
    (2, 1, -1, 0, 0, 'NaN', '1969-12-31 23:59+00', '2024-12-31', '-1 month', '00:00', ''),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO notes VALUES (1, 'same'), (1, 'same'), (NULL, NULL);
