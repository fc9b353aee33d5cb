-- weir only
-- What the optimizer makes of queries. A change here is a change of plan, to be judged and not just recorded.
CREATE TABLE customer (id int PRIMARY KEY, name varchar(20), town text);
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, amount int, day date);
CREATE TABLE line (orders bigint, number int, units int, PRIMARY KEY (orders, number));
CREATE INDEX by_customer ON orders (customer);

-- Keys, ranges and indexes.
EXPLAIN SELECT name FROM customer WHERE id = 1 + 1
----
Project name
-> Filter id = 2
   -> Scan customer (id, name) by key id = 2

EXPLAIN SELECT units FROM line WHERE orders IN (7, 3) AND number > 2
----
Project units
-> Filter orders IN (7, 3) AND number > 2
   -> Scan line (orders, number, units) by key orders = 7 and 2 < number or orders = 3 and 2 < number

EXPLAIN SELECT amount FROM orders WHERE customer = 4
----
Project amount
-> Filter customer = 4
   -> Scan index by_customer (customer, amount) by key customer = 4

-- Key order serves ORDER BY, but not in reverse.
EXPLAIN SELECT units FROM line WHERE orders = 7 ORDER BY number LIMIT 3
----
Project units
-> Slice limit 3
   -> Project number, units
      -> Filter orders = 7
         -> Scan line (orders, number, units) by key orders = 7

EXPLAIN SELECT id FROM orders ORDER BY customer LIMIT 3
----
Project id
-> Slice limit 3
   -> Scan index by_customer (id, customer)

EXPLAIN SELECT id FROM orders ORDER BY id DESC LIMIT 3
----
Slice limit 3
-> Scan orders (id) backwards

-- A small side's keys are sought in the other.
EXPLAIN SELECT c.name, l.units FROM line l, customer c, orders o WHERE c.id = o.customer AND l.orders = o.id AND o.id = 7
----
Project customer.name, line.units
-> Inner join on line.orders = orders.id
   -> Filter line.orders = 7
      -> Scan line (orders, units) by key orders = 7
   -> Project customer.name, orders.id
      -> Inner join on customer.id = orders.customer
         -> Scan customer (id, name) seeking id = orders.customer
            -> Project orders.customer
               -> [1] Filter orders.id = 7
                  -> Scan orders (id, customer) by key id = 7
         -> Same as [1]

EXPLAIN SELECT name, (SELECT count(*) FROM orders WHERE customer = c.id) FROM customer c WHERE town = 'ely'
----
Project customer.name, COALESCE(count(*), 0)
-> Left join on customer.id is not distinct from by_customer.customer
   -> Project customer.id, customer.name
      -> [1] Filter customer.town = 'ely'
         -> Scan customer (id, name, town)
   -> Aggregate count(*) group by by_customer.customer
      -> Filter by_customer.customer IS NOT NULL
         -> Scan index by_customer (customer) seeking customer = customer.id
            -> Project customer.id
               -> Same as [1]

-- A condition goes below a join, unless it can fail.
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT c.name FROM customer c JOIN orders o ON o.customer = c.id WHERE c.town = 'ely' AND 100 / o.amount > 2
----
Project customer.name
-> Inner join on customer.id = orders.customer where (100 / orders.amount) > 2
     stores left rows: unbounded
     stores right rows: unbounded
     a change revisits the other side's rows of the key
   -> Project customer.id, customer.name
      -> Filter customer.town = 'ely'
         -> Scan customer (id, name, town)
   -> Filter (100 / orders.amount) > 2, or it fails
      -> Scan orders (customer, amount)
Result: changing

-- An outer join whose padding is filtered away is an inner one, and one that adds nothing goes.
EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT c.name FROM customer c FULL JOIN orders o ON o.customer = c.id WHERE o.amount > c.id
----
Delta join of customer, orders on customer.id = orders.customer where orders.amount > customer.id
  a change of customer reads orders by the shared arrangement (customer)
  a change of orders reads customer by its key (id)
Result: changing

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT DISTINCT o.id, o.amount FROM orders o LEFT JOIN customer c ON o.customer = c.id
----
Scan orders (id, amount)
Result: changing

-- A key that every arm of an OR has is still a key.
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT c.name FROM customer c, orders o WHERE o.customer = c.id AND o.amount > 5 OR o.customer = c.id AND c.town = 'ely'
----
Delta join of customer, orders on customer.id = orders.customer where orders.amount > 5 OR customer.town = 'ely'
  a change of customer reads orders by the shared arrangement (customer)
  a change of orders reads customer by its key (id)
Result: changing

-- Subqueries.
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT name FROM customer c WHERE EXISTS (SELECT FROM orders o WHERE o.customer = c.id AND o.id NOT IN (SELECT orders FROM line))
----
Project customer.name
-> Semi join on customer.id = orders.customer
     stores left rows: unbounded
     stores a count per right key: unbounded
   -> Scan customer (id, name)
   -> Project orders.customer
      -> Anti join on orders.id = line.orders
           stores left rows: unbounded
           stores a count per right key: unbounded
         -> Scan orders (id, customer)
         -> Scan line (orders)
Result: changing

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT name FROM customer WHERE id NOT IN (SELECT customer FROM orders)
----
Anti join of all pairs
  stores left rows: unbounded
  stores a count per right key: unbounded
-> Project customer.name
   -> Anti join on customer.id = orders.customer
        stores left rows: unbounded
        stores a count per right key: unbounded
      -> Scan customer (id, name)
      -> Scan orders (customer)
-> Project
   -> Filter orders.customer IS NULL
      -> Scan orders (customer)
Result: changing

EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT id, (SELECT count(*) FROM orders o WHERE o.amount > p.amount) FROM orders p
----
Project id, COALESCE(count(*), 0)
-> Left join on amount is not distinct from amount'
     stores left rows: unbounded
     stores right rows: unbounded
   -> Scan orders (id, amount)
   -> Aggregate count(*) group by amount'
        stores one row per group: unbounded
      -> Project amount'
         -> Inner join of all pairs where amount > amount'
              stores left rows: unbounded
              stores right rows, sorted by the compared value: unbounded
            -> Scan orders (amount)
            -> Distinct amount
                 stores one row per group: unbounded
               -> Scan orders (amount)
Result: changing

EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT c.name, o.day FROM customer c, LATERAL (SELECT day FROM orders WHERE customer = c.id ORDER BY day DESC LIMIT 2) o
----
Project customer.name, orders.day
-> Inner join on customer.id is not distinct from orders.customer
     stores left rows: unbounded
     stores right rows: unbounded
   -> Scan customer (id, name)
   -> Top 2 partition by orders.customer order by orders.day desc
        stores each row, sorted: unbounded
        a change revisits the partition's top rows
      -> Filter orders.customer IS NOT NULL
         -> Scan orders (customer, day)
Result: changing

-- A bound on a ranking is a top-N.
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY customer ORDER BY amount DESC) AS place FROM orders) ranked WHERE place <= 3
----
Project id
-> Top 3 partition by customer order by amount desc
     stores each row, sorted: unbounded
     a change revisits the partition's top rows
   -> Scan orders (id, customer, amount)
Result: changing

-- Equal subplans are computed once.
EXPLAIN CREATE MATERIALIZED VIEW v AS
SELECT a.day, b.day AS other FROM (SELECT day, sum(amount) FROM orders GROUP BY day) a JOIN (SELECT day, sum(amount) FROM orders GROUP BY day) b USING (sum)
----
Project day, day'
-> Inner join on sum(amount) = sum(amount)'
     stores left rows: unbounded
     stores right rows: unbounded
   -> [1] Aggregate sum(amount) group by day
        stores one row per group: unbounded
      -> Project day, amount
         -> Scan orders (amount, day)
   -> Same as [1]
Result: changing

EXPLAIN CREATE MATERIALIZED VIEW v AS
WITH RECURSIVE reach AS (SELECT 1 AS id UNION SELECT amount FROM reach JOIN orders ON customer = reach.id) SELECT * FROM reach
----
Recursive union
  stores each row and its number of derivations: unbounded
  a change revisits what a deleted row led to
  stores left rows: unbounded
  stores right rows: unbounded
-> Project 1
   -> Values, 1 row
-> Scan orders (customer, amount)
-> Step: Project amount
   -> Inner join on column1 = customer
      -> Working table
      -> Input 2 of the recursion
Result: changing
