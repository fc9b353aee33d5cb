CREATE SECRET app_password AS 'change me';

CREATE CONNECTION app WITH (type = 'postgres', hostname = '127.0.0.1', port = '5432', database.name = 'app',
                            username = 'postgres', password = SECRET app_password);

CREATE SOURCE shop WITH (connector = 'postgres-cdc', connection = app);

IMPORT FOREIGN SCHEMA public LIMIT TO (customers, orders) FROM SERVER shop INTO public;

CREATE MATERIALIZED VIEW spending AS
SELECT c.id, c.name, count(*) AS orders, sum(o.amount) AS total
FROM customers c JOIN orders o ON o.customer_id = c.id
GROUP BY c.id, c.name;

CREATE SINK spending_out FROM spending WITH (connector = 'postgres', connection = app, table = 'spending', primary_key = 'id');
