CREATE TABLE item (id int PRIMARY KEY, name text, price numeric(6,2));
CREATE TABLE sale (item int, units int);

INSERT INTO item VALUES (1, 'nut', 0.10), (2, 'bolt', 0.25), (3, 'gear', NULL)

INSERT INTO item VALUES (4, 'cog', 1), (1, 'again', 1)
----
ERROR 23505

SELECT * FROM item ORDER BY price DESC, id
----
3|gear|NULL
2|bolt|0.25
1|nut|0.10

-- A table with no key keeps equal rows apart.
INSERT INTO sale VALUES (1, 5), (1, 5), (2, 1), (NULL, 9);
UPDATE sale SET units = units + 1 WHERE item = 1;
SELECT * FROM sale
----
1|6
1|6
2|1
NULL|9

UPDATE item SET id = id + 10 WHERE price < 0.2;
DELETE FROM item WHERE price IS NULL;
SELECT * FROM item
----
11|nut|0.10
2|bolt|0.25

-- restart
SELECT name, units FROM sale LEFT JOIN item ON id = item ORDER BY units, name LIMIT 3 OFFSET 1
----
NULL|6
NULL|6
NULL|9
