CREATE TYPE point2 AS (x int, y int);
> CREATE TYPE
CREATE TYPE shape AS (name varchar(5), origin point2, sizes int[], extra jsonb);
> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, s shape DEFAULT ROW('d', NULL, NULL, NULL), path point2[]);
> CREATE TABLE

-- A NULL value gets NULL in its other fields.
INSERT INTO t (id, s.origin.y, path[2].x, s.sizes[2]) VALUES (1, 2, 3, 4), (2, NULL, '5', 6.4) RETURNING *;
> 1|(,"(,2)",[2:2]={4},)|[2:2]={"(3,)"}
> 2|(,"(,)",[2:2]={6},)|[2:2]={"(5,)"}
> INSERT 0 2
UPDATE t SET s.name = 'a', s.origin.x = (s).origin.y + 1, s.extra['k'] = '1' WHERE id = 1 RETURNING s;
> (a,"(3,2)",[2:2]={4},"{""k"": 1}")
> UPDATE 1
UPDATE t SET s.origin = ROW(7, 8), s.sizes[1:2] = '{1,2}', s.sizes[4] = 4 WHERE id = 1 RETURNING s;
> (a,"(7,8)","{1,2,NULL,4}","{""k"": 1}")
> UPDATE 1
UPDATE t SET path[1].y = 1, path[2].y = 2, path[1].x = 0, path[3] = '(9,9)' WHERE id = 1 RETURNING path;
> {"(0,1)","(3,2)","(9,9)"}
> UPDATE 1
UPDATE t SET s.origin.x = 1, s.origin = '(5,6)', s.origin.y = 0 WHERE id = 1 RETURNING s;
> (a,"(5,0)","{1,2,NULL,4}","{""k"": 1}")
> UPDATE 1
UPDATE t SET (s.name, s.origin.x) = (SELECT 'sub', count(*) FROM t) WHERE id = 2 RETURNING s;
> (sub,"(2,)",[2:2]={6},)
> UPDATE 1
INSERT INTO t (id, s.name) VALUES (2, 'new') ON CONFLICT (id) DO UPDATE SET s.name = (excluded.s).name RETURNING s;
> (new,"(2,)",[2:2]={6},)
> INSERT 0 1
MERGE INTO t USING (VALUES (3)) v (i) ON id = i WHEN NOT MATCHED THEN INSERT (id, s.origin.x) VALUES (i, i) RETURNING s;
> (,"(3,)",,)
> MERGE 1
UPDATE t SET s.name = 'too long';
> ERROR 22001
UPDATE t SET s.missing = 1;
> ERROR 42703
UPDATE t SET s.name.x = 1;
> ERROR 42804
UPDATE t SET s.origin = 1;
> ERROR 42804
UPDATE t SET s.name = DEFAULT;
> ERROR 0A000
UPDATE t SET s.name = 'a', s = NULL;
> ERROR 42601
UPDATE t SET path.x = 1;
> ERROR 42804
UPDATE t SET s[1] = 1;
> ERROR 42804
UPDATE t SET s.* = NULL;
> ERROR 0A000

-- A domain is checked once all of a column's parts are assigned.
CREATE DOMAIN ordered AS point2 CHECK ((VALUE).x <= (VALUE).y);
> CREATE DOMAIN
CREATE DOMAIN pair AS int[] NOT NULL CHECK (cardinality(VALUE) = 2);
> CREATE DOMAIN
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
> CREATE DOMAIN
CREATE TABLE d (o ordered, p pair, list positive[], many ordered[]);
> CREATE TABLE
INSERT INTO d (o.x, o.y, p[1], p[2], list[1], many[1].x) VALUES (1, 2, 3, 4, 5, 6) RETURNING *;
> (1,2)|{3,4}|{5}|{"(6,)"}
> INSERT 0 1
INSERT INTO d (p[1]) VALUES (1);
> ERROR 23514
UPDATE d SET o.x = 5;
> ERROR 23514
UPDATE d SET o.x = 5, o.y = 6 RETURNING o;
> (5,6)
> UPDATE 1
UPDATE d SET p[3] = 1;
> ERROR 23514
UPDATE d SET p[2:2] = '{9}' RETURNING p;
> {3,9}
> UPDATE 1
UPDATE d SET list[2] = 0;
> ERROR 23514
UPDATE d SET list[1:2] = '{1,0}';
> ERROR 23514
UPDATE d SET list[3] = 3 RETURNING list;
> {5,NULL,3}
> UPDATE 1
UPDATE d SET many[1].y = 5;
> ERROR 23514
UPDATE d SET many[1].y = 7 RETURNING many;
> {"(6,7)"}
> UPDATE 1
MERGE INTO d USING (SELECT) s ON true WHEN MATCHED THEN UPDATE SET list[1] = 2 WHEN NOT MATCHED THEN INSERT DEFAULT VALUES RETURNING d.*;
> (5,6)|{3,9}|{2,NULL,3}|{"(6,7)"}
> MERGE 1
MERGE INTO d USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;
> ERROR 23502
