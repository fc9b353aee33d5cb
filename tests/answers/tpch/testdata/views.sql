-- The shapes of TPC-H's 22 queries, with constants that fit the generated data.
-- Each LIMIT has a total order, so that there is one right answer.
CREATE MATERIALIZED VIEW q1 AS
SELECT returned, status, sum(quantity) AS units, sum(price) AS gross, sum(price * (1 - discount)) AS net,
  sum(price * (1 - discount) * (1 + tax)) AS charged, avg(quantity) AS mean_units, avg(price) AS mean_price,
  avg(discount) AS mean_discount, count(*) AS lines
FROM line WHERE shipped <= date '1996-12-01' - interval '90 days' GROUP BY returned, status ORDER BY returned, status;

CREATE MATERIALIZED VIEW q2 AS
SELECT s.balance, s.name AS supplier, n.name AS nation, p.id, p.brand
FROM part p, supplier s, stock k, nation n, region r
WHERE p.id = k.part AND s.id = k.supplier AND p.size < 8 AND p.kind LIKE '%tin' AND s.nation = n.id AND n.region = r.id AND r.name = 'region 1'
  AND k.cost = (SELECT min(k.cost) FROM stock k, supplier s, nation n, region r
    WHERE p.id = k.part AND s.id = k.supplier AND s.nation = n.id AND n.region = r.id AND r.name = 'region 1')
ORDER BY s.balance DESC, n.name, s.name, p.id LIMIT 5;

CREATE MATERIALIZED VIEW q3 AS
SELECT l.orders, sum(l.price * (1 - l.discount)) AS revenue, o.placed, o.priority
FROM customer c, orders o, line l
WHERE c.segment = 'homes' AND c.id = o.customer AND l.orders = o.id AND o.placed < date '1996-03-15' AND l.shipped > date '1995-09-15'
GROUP BY l.orders, o.placed, o.priority ORDER BY revenue DESC, o.placed, l.orders LIMIT 10;

CREATE MATERIALIZED VIEW q4 AS
SELECT priority, count(*) AS late FROM orders o
WHERE placed >= date '1995-07-01' AND placed < date '1995-07-01' + interval '6 months'
  AND EXISTS (SELECT * FROM line l WHERE l.orders = o.id AND l.promised < l.received)
GROUP BY priority;

CREATE MATERIALIZED VIEW q5 AS
SELECT n.name, sum(l.price * (1 - l.discount)) AS revenue
FROM customer c, orders o, line l, supplier s, nation n, region r
WHERE c.id = o.customer AND l.orders = o.id AND l.supplier = s.id AND c.nation = s.nation AND s.nation = n.id AND n.region = r.id
  AND r.name = 'region 0' AND o.placed >= date '1995-01-01' AND o.placed < date '1995-01-01' + interval '1 year'
GROUP BY n.name;

CREATE MATERIALIZED VIEW q6 AS
SELECT sum(price * discount) AS revenue FROM line
WHERE shipped >= date '1995-01-01' AND shipped < date '1995-01-01' + interval '1 year'
  AND discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND quantity < 24;

CREATE MATERIALIZED VIEW q7 AS
SELECT origin, destination, year, sum(volume) AS revenue FROM (
  SELECT a.name AS origin, b.name AS destination, extract(year FROM l.shipped) AS year, l.price * (1 - l.discount) AS volume
  FROM supplier s, line l, orders o, customer c, nation a, nation b
  WHERE s.id = l.supplier AND o.id = l.orders AND c.id = o.customer AND s.nation = a.id AND c.nation = b.id
    AND (a.name = 'nation 1' AND b.name = 'nation 2' OR a.name = 'nation 2' AND b.name = 'nation 1')
    AND l.shipped BETWEEN date '1995-01-01' AND date '1996-12-31') shipments
GROUP BY origin, destination, year;

CREATE MATERIALIZED VIEW q8 AS
SELECT year, sum(CASE WHEN nation = 'nation 1' THEN volume ELSE 0 END) / sum(volume) AS share FROM (
  SELECT extract(year FROM o.placed) AS year, l.price * (1 - l.discount) AS volume, b.name AS nation
  FROM part p, supplier s, line l, orders o, customer c, nation a, nation b, region r
  WHERE p.id = l.part AND s.id = l.supplier AND l.orders = o.id AND o.customer = c.id AND c.nation = a.id AND a.region = r.id
    AND r.name = 'region 1' AND s.nation = b.id AND o.placed BETWEEN date '1995-01-01' AND date '1996-12-31' AND p.kind = 'plain tin') sales
GROUP BY year;

CREATE MATERIALIZED VIEW q9 AS
SELECT nation, year, sum(amount) AS profit FROM (
  SELECT n.name AS nation, extract(year FROM o.placed) AS year, l.price * (1 - l.discount) - k.cost * l.quantity AS amount
  FROM part p, supplier s, line l, stock k, orders o, nation n
  WHERE s.id = l.supplier AND k.supplier = l.supplier AND k.part = l.part AND p.id = l.part AND o.id = l.orders AND s.nation = n.id
    AND p.name LIKE '%green%') margins
GROUP BY nation, year;

CREATE MATERIALIZED VIEW q10 AS
SELECT c.id, c.name, sum(l.price * (1 - l.discount)) AS revenue, c.balance, n.name AS nation, c.phone
FROM customer c, orders o, line l, nation n
WHERE c.id = o.customer AND l.orders = o.id AND o.placed >= date '1995-10-01' AND o.placed < date '1995-10-01' + interval '9 months'
  AND l.returned = 'R' AND c.nation = n.id
GROUP BY c.id, c.name, c.balance, c.phone, n.name ORDER BY revenue DESC, c.id LIMIT 8;

CREATE MATERIALIZED VIEW q11 AS
SELECT k.part, sum(k.cost * k.available) AS worth FROM stock k, supplier s, nation n
WHERE k.supplier = s.id AND s.nation = n.id AND n.name = 'nation 2'
GROUP BY k.part HAVING sum(k.cost * k.available) > (
  SELECT sum(k.cost * k.available) * 0.04 FROM stock k, supplier s, nation n WHERE k.supplier = s.id AND s.nation = n.id AND n.name = 'nation 2');

CREATE MATERIALIZED VIEW q12 AS
SELECT l.mode, sum(CASE WHEN o.priority = 'urgent' OR o.priority = 'high' THEN 1 ELSE 0 END) AS pressing,
  sum(CASE WHEN o.priority <> 'urgent' AND o.priority <> 'high' THEN 1 ELSE 0 END) AS others
FROM orders o, line l
WHERE o.id = l.orders AND l.mode IN ('mail', 'ship') AND l.promised < l.received AND l.shipped < l.promised
  AND l.received >= date '1995-01-01' AND l.received < date '1995-01-01' + interval '2 years'
GROUP BY l.mode;

CREATE MATERIALIZED VIEW q13 AS
SELECT placed, count(*) AS customers FROM (
  SELECT c.id, count(o.id) FROM customer c LEFT JOIN orders o ON c.id = o.customer AND o.note NOT LIKE '%special%requests%'
  GROUP BY c.id) per_customer (id, placed)
GROUP BY placed;

CREATE MATERIALIZED VIEW q14 AS
SELECT 100.00 * sum(CASE WHEN p.kind LIKE 'promo%' THEN l.price * (1 - l.discount) ELSE 0 END) / sum(l.price * (1 - l.discount)) AS share
FROM line l, part p WHERE l.part = p.id AND l.shipped >= date '1995-09-01' AND l.shipped < date '1995-09-01' + interval '4 months';

CREATE VIEW takings (supplier, revenue) AS
SELECT supplier, sum(price * (1 - discount)) FROM line
WHERE shipped >= date '1996-01-01' AND shipped < date '1996-01-01' + interval '3 months' GROUP BY supplier;

CREATE MATERIALIZED VIEW q15 AS
SELECT s.id, s.name, t.revenue FROM supplier s, takings t WHERE s.id = t.supplier AND t.revenue = (SELECT max(revenue) FROM takings);

CREATE MATERIALIZED VIEW q16 AS
SELECT p.brand, p.kind, p.size, count(DISTINCT k.supplier) AS suppliers FROM stock k, part p
WHERE p.id = k.part AND p.brand <> 'brand 1' AND p.kind NOT LIKE 'promo%' AND p.size IN (1, 2, 3, 5, 8, 9)
  AND k.supplier NOT IN (SELECT id FROM supplier WHERE note LIKE '%customer%complaints%')
GROUP BY p.brand, p.kind, p.size;

CREATE MATERIALIZED VIEW q17 AS
SELECT sum(l.price) / 7.0 AS yearly FROM line l, part p
WHERE p.id = l.part AND p.brand = 'brand 2' AND p.box <> 'crate'
  AND l.quantity < (SELECT 0.5 * avg(quantity) FROM line WHERE part = p.id);

CREATE MATERIALIZED VIEW q18 AS
SELECT c.name, c.id AS customer, o.id, o.placed, o.total, sum(l.quantity) AS units FROM customer c, orders o, line l
WHERE o.id IN (SELECT orders FROM line GROUP BY orders HAVING sum(quantity) > 110) AND c.id = o.customer AND o.id = l.orders
GROUP BY c.name, c.id, o.id, o.placed, o.total ORDER BY o.total DESC, o.placed, o.id LIMIT 10;

CREATE MATERIALIZED VIEW q19 AS
SELECT sum(l.price * (1 - l.discount)) AS revenue FROM line l, part p
WHERE p.id = l.part AND p.brand = 'brand 0' AND p.box IN ('bag', 'case') AND l.quantity BETWEEN 1 AND 1 + 20 AND p.size BETWEEN 1 AND 5 AND l.mode IN ('air', 'mail')
  OR p.id = l.part AND p.brand = 'brand 1' AND p.box IN ('bag', 'crate') AND l.quantity BETWEEN 10 AND 10 + 20 AND p.size BETWEEN 1 AND 8 AND l.mode IN ('air', 'mail')
  OR p.id = l.part AND p.brand = 'brand 2' AND p.box IN ('case', 'crate') AND l.quantity BETWEEN 20 AND 20 + 20 AND p.size BETWEEN 1 AND 10 AND l.mode IN ('air', 'mail');

CREATE MATERIALIZED VIEW q20 AS
SELECT s.name FROM supplier s, nation n
WHERE s.id IN (
  SELECT k.supplier FROM stock k
  WHERE k.part IN (SELECT id FROM part WHERE name LIKE 'green%')
    AND k.available > (SELECT 2 * sum(l.quantity) FROM line l WHERE l.part = k.part AND l.supplier = k.supplier
      AND l.shipped >= date '1995-01-01' AND l.shipped < date '1995-01-01' + interval '1 year'))
  AND s.nation = n.id AND n.name <> 'nation 3';

CREATE MATERIALIZED VIEW q21 AS
SELECT s.name, count(*) AS waits FROM supplier s, line l, orders o, nation n
WHERE s.id = l.supplier AND o.id = l.orders AND o.status = 'F' AND l.received > l.promised
  AND EXISTS (SELECT * FROM line x WHERE x.orders = l.orders AND x.supplier <> l.supplier)
  AND NOT EXISTS (SELECT * FROM line y WHERE y.orders = l.orders AND y.supplier <> l.supplier AND y.received > y.promised)
  AND s.nation = n.id AND n.name <> 'nation 0'
GROUP BY s.name ORDER BY waits DESC, s.name LIMIT 5;

CREATE MATERIALIZED VIEW q22 AS
SELECT code, count(*) AS customers, sum(balance) AS total FROM (
  SELECT substring(c.phone FROM 1 FOR 2) AS code, c.balance FROM customer c
  WHERE substring(c.phone FROM 1 FOR 2) IN ('10', '11', '13')
    AND c.balance > (SELECT avg(balance) FROM customer WHERE balance > 0.00 AND substring(phone FROM 1 FOR 2) IN ('10', '11', '13'))
    AND NOT EXISTS (SELECT * FROM orders o WHERE o.customer = c.id)) idle
GROUP BY code;
