CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (id serial PRIMARY KEY, customer_id int REFERENCES customers, amount numeric(10,2));

INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bruno');
INSERT INTO orders (customer_id, amount) VALUES (1, 30), (1, 12.50), (2, 8);
