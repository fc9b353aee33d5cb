-- SEARCH and CYCLE, and recursive views.
CREATE TABLE edge (f int, t int, label varchar(8));
INSERT INTO edge VALUES (1, 2, 'a'), (1, 3, 'b'), (2, 3, 'c'), (3, 10, NULL);
WITH RECURSIVE r(f, t) AS (SELECT f, t FROM edge WHERE f = 1 UNION ALL SELECT e.f, e.t FROM edge e, r WHERE e.f = r.t) SEARCH DEPTH FIRST BY f, t SET seq SELECT * FROM r ORDER BY seq
----
1|2|{"(1,2)"}
2|3|{"(1,2)","(2,3)"}
3|10|{"(1,2)","(2,3)","(3,10)"}
1|3|{"(1,3)"}
3|10|{"(1,3)","(3,10)"}

WITH RECURSIVE r AS (SELECT * FROM edge UNION SELECT e.* FROM edge e JOIN r ON e.f = r.t) SEARCH BREADTH FIRST BY t, label SET seq SELECT *, row_to_json(seq) FROM r ORDER BY seq, f
----
1|2|a|(0,2,a)|{"*DEPTH*":0,"t":2,"label":"a"}
1|3|b|(0,3,b)|{"*DEPTH*":0,"t":3,"label":"b"}
2|3|c|(0,3,c)|{"*DEPTH*":0,"t":3,"label":"c"}
3|10|NULL|(0,10,)|{"*DEPTH*":0,"t":10,"label":null}
2|3|c|(1,3,c)|{"*DEPTH*":1,"t":3,"label":"c"}
3|10|NULL|(1,10,)|{"*DEPTH*":1,"t":10,"label":null}
3|10|NULL|(2,10,)|{"*DEPTH*":2,"t":10,"label":null}

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT * FROM r) CYCLE n SET looped USING path SELECT * FROM r
----
1|f|{(1)}
1|t|{(1),(1)}

WITH RECURSIVE r(n) AS (VALUES (0), (NULL) UNION ALL SELECT (n + 1) % 3 FROM r WHERE NOT looped AND cardinality(r.path) < 9) CYCLE n SET looped USING path SELECT * FROM r
----
0|f|{(0)}
0|t|{(0),(1),(2),(0)}
1|f|{(0),(1)}
2|f|{(0),(1),(2)}
NULL|f|{()}
NULL|t|{(),()}

CREATE MATERIALIZED VIEW walks AS WITH RECURSIVE r AS (SELECT f, t FROM edge WHERE f = 1 UNION ALL SELECT e.f, e.t FROM edge e, r WHERE e.f = r.t) SEARCH BREADTH FIRST BY t SET seq CYCLE t SET mark TO 'Y' DEFAULT 'N' USING path SELECT t, seq::text, mark, path::text FROM r;
INSERT INTO edge VALUES (10, 2, 'back');
SELECT * FROM walks
----
10|(1,10)|N|{(3),(10)}
10|(2,10)|N|{(2),(3),(10)}
2|(0,2)|N|{(2)}
2|(2,2)|N|{(3),(10),(2)}
2|(3,2)|Y|{(2),(3),(10),(2)}
3|(0,3)|N|{(3)}
3|(1,3)|N|{(2),(3)}
3|(3,3)|Y|{(3),(10),(2),(3)}

-- restart
DELETE FROM edge WHERE f = 2;
SELECT * FROM walks
----
10|(1,10)|N|{(3),(10)}
2|(0,2)|N|{(2)}
2|(2,2)|N|{(3),(10),(2)}
3|(0,3)|N|{(3)}

SELECT f, (WITH RECURSIVE r(n) AS (SELECT edge.t UNION ALL SELECT e.t FROM edge e, r WHERE e.f = n) CYCLE n SET c USING p SELECT count(*) FROM r) FROM edge
----
10|1
1|1
1|3
3|2

WITH r(n) AS (SELECT 1) SEARCH DEPTH FIRST BY n SET s SELECT * FROM r
----
ERROR 42601

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2) CYCLE n SET c USING p SELECT * FROM r
----
ERROR 42601

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) SEARCH DEPTH FIRST BY x SET s SELECT * FROM r
----
ERROR 42601

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n, n SET c USING p SELECT * FROM r
----
ERROR 42701

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET c USING c SELECT * FROM r
----
ERROR 42601

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET c TO true DEFAULT 5 USING p SELECT * FROM r
----
ERROR 42804

WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 UNION SELECT n FROM r) CYCLE n SET c USING p SELECT * FROM r
----
ERROR 0A000

CREATE RECURSIVE VIEW "Reached" (node) AS SELECT 1 UNION SELECT t FROM edge, "Reached" WHERE f = node;
SELECT * FROM "Reached"
----
1
10
2
3

CREATE OR REPLACE RECURSIVE VIEW "Reached" (node) AS VALUES (10) UNION SELECT t FROM edge, "Reached" WHERE f = node;
SELECT * FROM "Reached"
----
10
2

CREATE RECURSIVE VIEW bare AS SELECT 1
----
ERROR 42601
