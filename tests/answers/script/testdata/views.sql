CREATE TABLE shop (id int PRIMARY KEY, town text);
CREATE TABLE sale (shop int, amount numeric(8,2));
INSERT INTO shop VALUES (1, 'ely'), (2, 'ely'), (3, 'rye');
INSERT INTO sale VALUES (1, 10), (2, 2.50), (2, NULL);

-- A view starts from the rows that are there.
CREATE MATERIALIZED VIEW takings AS
SELECT town, count(amount) AS sales, sum(amount) AS total, avg(amount) AS mean, max(amount) AS best
FROM shop LEFT JOIN sale ON sale.shop = shop.id GROUP BY town;
CREATE MATERIALIZED VIEW busy AS SELECT count(*) AS towns, min(total) AS least FROM takings WHERE sales > 0;
SELECT * FROM takings
----
ely|2|12.50|6.2500000000000000|10.00
rye|0|NULL|NULL|NULL

INSERT INTO sale VALUES (3, 7);
DELETE FROM sale WHERE amount = 10;
SELECT * FROM takings, busy
----
ely|1|2.50|2.5000000000000000|2.50|2|2.50
rye|1|7.00|7.0000000000000000|7.00|2|2.50

-- restart
UPDATE shop SET town = 'rye' WHERE id = 2;
SELECT * FROM takings, busy
----
ely|0|NULL|NULL|NULL|1|9.50
rye|2|9.50|4.7500000000000000|7.00|1|9.50

DELETE FROM shop;
SELECT * FROM busy
----
0|NULL

DROP TABLE sale
----
ERROR 2BP01

DROP TABLE sale CASCADE

SELECT * FROM busy
----
ERROR 42P01
