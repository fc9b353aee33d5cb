BEGIN;
UPDATE customers SET name = 'Bruno B.' WHERE id = 2;
INSERT INTO orders (customer_id, amount) VALUES (2, 100);
COMMIT;
