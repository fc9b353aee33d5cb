-- Joins that would pair all rows with all, but for an OR or a LIMIT.
CREATE TABLE big (k int, h int);
INSERT INTO big SELECT g, g % 100 FROM generate_series(1, 300) g;
INSERT INTO big VALUES (NULL, 0);
SELECT count(*) FROM big l JOIN big r ON (l.k = 1 AND r.k = 2) OR (l.k = 3 AND r.h = 4)
----
4

-- weir
EXPLAIN SELECT count(*) FROM big l JOIN big r ON (l.k = 1 AND r.k = 2) OR (l.k = 3 AND r.h = 4)
----
Aggregate count(*)
-> Project
   -> Inner join of all pairs where (k = 1 AND k' = 2) OR (k = 3 AND h = 4)
      -> Filter k = 1 OR k = 3
         -> Scan big (k)
      -> Filter k = 2 OR h = 4
         -> Scan big (k, h)

-- The left rows of an outer join stay, whatever ON implies for them.
SELECT count(*), count(r.k) FROM big l LEFT JOIN big r ON (l.k = 1 AND r.k = 2) OR (l.k = 3 AND r.h = 4)
----
303|4

SELECT count(*) FROM big l WHERE NOT EXISTS (SELECT FROM big r WHERE (l.k = 1 AND r.k = 2) OR (l.k = 3 AND r.h = 4))
----
299

SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.h WHERE (l.k = 100 AND r.k IS NULL) OR (l.k = 103 AND r.h = 3)
----
100|NULL
103|3

-- weir
-- An equality that every arm has is a key, however it is written. A filter reaches each table of a side.
EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT 1 FROM big a JOIN big b ON a.k = b.k
JOIN big c ON (c.k = b.k AND a.h = 1 AND b.h = 2 AND c.h = 3) OR (b.k = c.k AND a.h = 4 AND b.h = 5)
----
Project 1
-> Inner join on k' = k where (h = 1 AND h' = 2 AND h'' = 3) OR (h = 4 AND h' = 5)
     stores left rows: unbounded
     stores right rows: unbounded
     a change revisits the other side's rows of the key
   -> Project h, k', h'
      -> Inner join on k = k' where (h = 1 AND h' = 2) OR (h = 4 AND h' = 5)
           stores left rows: unbounded
           stores right rows: unbounded
           a change revisits the other side's rows of the key
         -> Filter h = 1 OR h = 4
            -> Scan big (k, h)
         -> Filter h = 2 OR h = 5
            -> Scan big (k, h)
   -> Scan big (k, h)
Result: changing

-- weir
-- No filter is derived that would hide an error: an AND goes on after a NULL.
SELECT count(*) FROM big l JOIN big r ON (l.k = 1 AND r.k = 2 AND 1 / l.h > r.h) OR (l.k = 3 AND r.k = 4)
----
ERROR 22012

-- weir
SELECT count(*) FROM big l JOIN big r ON (1 / l.h > r.h AND l.k = 1) OR (l.k = 3 AND r.k = 4)
----
ERROR 22012

SELECT count(*) FROM (SELECT * FROM big l LEFT JOIN LATERAL (SELECT l.k FROM big r UNION ALL VALUES (1)) s ON true LIMIT 400 OFFSET 2) few
----
400

-- weir
EXPLAIN SELECT * FROM big l LEFT JOIN LATERAL (SELECT l.k FROM big r UNION ALL VALUES (1)) s ON true LIMIT 1
----
Slice limit 1
-> Project k, h, k'
   -> Left join on k is not distinct from k'
      -> [1] Slice limit 1
         -> Scan big (k, h)
      -> Union all
         -> Project k, k
            -> Inner join of all pairs
               -> Scan big ()
               -> [2] Project k
                  -> Same as [1]
         -> Inner join of all pairs
            -> Values, 1 row
            -> Same as [2]

-- weir
-- An inner join may drop left rows, so it takes them all, and streams the product.
EXPLAIN SELECT * FROM big l, LATERAL (SELECT l.k FROM big r UNION ALL VALUES (1)) s LIMIT 1
----
Project k', h, k
-> Slice limit 1
   -> Project k, k', h
      -> Inner join on k is not distinct from k'
         -> Union all
            -> Project k, k
               -> Inner join of all pairs
                  -> Scan big ()
                  -> [1] Distinct k
                     -> Scan big (k)
            -> Project column1, k
               -> Inner join of all pairs
                  -> Same as [1]
                  -> Values, 1 row
         -> Scan big (k, h)

SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.h ORDER BY l.k DESC LIMIT 3 OFFSET 1
----
300|NULL
299|99
298|98

SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.h ORDER BY r.k, l.k LIMIT 3
----
1|1
101|1
201|1

SELECT l.k, (SELECT count(*) FROM big r WHERE r.k < l.k) FROM big l ORDER BY l.k LIMIT NULL OFFSET 298
----
299|298
300|299
NULL|0

SELECT l.k FROM big l LEFT JOIN big r ON r.k = l.h WHERE r.k IS NULL ORDER BY l.k LIMIT 2
----
100
200

SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.h ORDER BY l.k LIMIT 9223372036854775807 OFFSET 300
----
NULL|NULL

SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.h LIMIT 0 OFFSET -1
----
ERROR 2201X

-- weir
-- A sort reads every row, so one that fails beyond the LIMIT still does.
SELECT l.k, r.k FROM big l LEFT JOIN big r ON r.k = l.k AND 1 / (r.k - l.h - 200) = 0 ORDER BY l.k LIMIT 1
----
ERROR 22012
