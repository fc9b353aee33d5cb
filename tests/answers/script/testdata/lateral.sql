-- Left joins to set-returning functions, and subqueries over them, follow inserts, updates, deletes and a restart.
-- The documents of 1 and 2 are equal, but not identical.
CREATE TABLE orders (id int, doc jsonb, marks int[]);
INSERT INTO orders VALUES
  (1, '{"who": "ann", "lines": [{"price": 1.0, "tags": ["x", "y"]}, {}]}', '{3, 1, 1}'),
  (2, '{"who": "ann", "lines": [{"price": 1.00, "tags": ["x", "y"]}, {}]}', '{NULL}'),
  (3, '{"who": "bob", "lines": []}', '{}'),
  (3, '{"who": "bob", "lines": []}', '{}'),
  (4, NULL, NULL);
CREATE MATERIALIZED VIEW elements AS
  SELECT id, doc->>'who' AS who, e.* FROM orders LEFT JOIN LATERAL jsonb_array_elements(doc->'lines') WITH ORDINALITY e ON true;
CREATE MATERIALIZED VIEW tabled AS
  SELECT id, t.* FROM orders LEFT JOIN JSON_TABLE(doc, '$.lines[*]' PASSING id + 1 AS next COLUMNS (
    line FOR ORDINALITY, price text DEFAULT 'none' ON EMPTY, tagged bool EXISTS PATH '$.tags', next int PATH '$next',
    NESTED '$.tags[*]' COLUMNS (place FOR ORDINALITY, tag text PATH '$'))) t ON true;
CREATE MATERIALIZED VIEW computed AS
  SELECT id, x.* FROM orders LEFT JOIN LATERAL (
    SELECT twice, coalesce(n, -1) AS n, 'yes' AS found FROM (SELECT id * 2 AS twice) s, unnest(marks) n) x ON true;
CREATE MATERIALIZED VIEW unmatched AS
  SELECT id FROM orders LEFT JOIN unnest(marks) WITH ORDINALITY m (mark, n) ON true WHERE n IS NULL;
CREATE MATERIALIZED VIEW conditional AS
  SELECT id, doc->>'who' AS who, e->>'price' AS price FROM orders LEFT JOIN jsonb_array_elements(doc->'lines') e ON e ? 'price';
CREATE MATERIALIZED VIEW subqueries AS
  SELECT id, ARRAY(SELECT e->>'price' FROM jsonb_array_elements(doc->'lines') e) AS prices,
    EXISTS (SELECT FROM unnest(marks) m WHERE m > id) AS above,
    (SELECT m FROM unnest(marks) m ORDER BY m DESC NULLS LAST LIMIT 1) AS top,
    (SELECT count(*) FROM (SELECT DISTINCT m FROM unnest(marks) m) d WHERE m < cardinality(marks)) AS small,
    (SELECT count(*) FROM (SELECT unnest(marks) UNION SELECT 3) u) AS united
  FROM orders;
SELECT * FROM elements
----
1|ann|{"tags": ["x", "y"], "price": 1.0}|1
1|ann|{}|2
2|ann|{"tags": ["x", "y"], "price": 1.00}|1
2|ann|{}|2
3|bob|NULL|NULL
3|bob|NULL|NULL
4|NULL|NULL|NULL

SELECT * FROM tabled
----
1|1|1.0|t|2|1|x
1|1|1.0|t|2|2|y
1|2|none|f|2|NULL|NULL
2|1|1.00|t|3|1|x
2|1|1.00|t|3|2|y
2|2|none|f|3|NULL|NULL
3|NULL|NULL|NULL|NULL|NULL|NULL
3|NULL|NULL|NULL|NULL|NULL|NULL
4|NULL|NULL|NULL|NULL|NULL|NULL

SELECT * FROM computed
----
1|2|1|yes
1|2|1|yes
1|2|3|yes
2|4|-1|yes
3|NULL|NULL|NULL
3|NULL|NULL|NULL
4|NULL|NULL|NULL

SELECT * FROM unmatched
----
3
3
4

SELECT * FROM conditional
----
1|ann|1.0
2|ann|1.00
3|bob|NULL
3|bob|NULL
4|NULL|NULL

SELECT * FROM subqueries
----
1|{1.0,NULL}|t|3|1|2
2|{1.00,NULL}|f|NULL|0|2
3|{}|f|NULL|0|1
3|{}|f|NULL|0|1
4|{}|f|NULL|0|1

-- restart
UPDATE orders SET doc = '{"who": "bob", "lines": [{"price": 7}]}', marks = '{3, 1, 1}' WHERE id = 3;
UPDATE orders SET doc = '{"who": "ann"}', marks = NULL WHERE id = 1;
DELETE FROM orders WHERE id = 4;
SELECT * FROM elements
----
1|ann|NULL|NULL
2|ann|{"tags": ["x", "y"], "price": 1.00}|1
2|ann|{}|2
3|bob|{"price": 7}|1
3|bob|{"price": 7}|1

SELECT * FROM tabled
----
1|NULL|NULL|NULL|NULL|NULL|NULL
2|1|1.00|t|3|1|x
2|1|1.00|t|3|2|y
2|2|none|f|3|NULL|NULL
3|1|7|f|4|NULL|NULL
3|1|7|f|4|NULL|NULL

SELECT * FROM computed
----
1|NULL|NULL|NULL
2|4|-1|yes
3|6|1|yes
3|6|1|yes
3|6|1|yes
3|6|1|yes
3|6|3|yes
3|6|3|yes

SELECT * FROM unmatched
----
1

SELECT * FROM conditional
----
1|ann|NULL
2|ann|1.00
3|bob|7
3|bob|7

SELECT * FROM subqueries
----
1|{}|f|NULL|0|1
2|{1.00,NULL}|f|NULL|0|2
3|{7}|f|3|1|2
3|{7}|f|3|1|2

-- A function that fails does not pad its row.
SELECT id, e FROM orders LEFT JOIN jsonb_array_elements(doc) e ON true
----
ERROR 22023

-- Each function of ROWS FROM may have its own column definition list, and need not return a set.
SELECT id, r.* FROM orders LEFT JOIN ROWS FROM (
  jsonb_to_record(doc) AS (who text), jsonb_to_recordset(doc->'lines') AS (price numeric), abs(-id)) WITH ORDINALITY r ON true
----
1|ann|NULL|1|1
2|NULL|NULL|NULL|2
2|ann|1.00|2|1
3|bob|7|3|1
3|bob|7|3|1

SELECT r.* FROM (SELECT array_agg(ROW(id, doc->>'who')) AS pairs FROM orders) p, unnest(pairs) AS r (id int, who text)
----
1|ann
2|ann
3|bob
3|bob
