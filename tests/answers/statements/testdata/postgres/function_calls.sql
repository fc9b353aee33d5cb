-- A function that takes a table's row reads the same column after the table has changed.
CREATE TABLE t (id int, k int, v int);
> CREATE TABLE
INSERT INTO t VALUES (1, 2, 3);
> INSERT 0 1
CREATE FUNCTION v_of(r t) RETURNS int LANGUAGE sql AS 'SELECT r.v';
> CREATE FUNCTION
CREATE FUNCTION json_of(r t) RETURNS text LANGUAGE sql AS 'SELECT row_to_json(r)::text';
> CREATE FUNCTION
ALTER TABLE t DROP k, ADD z int DEFAULT 99;
> ALTER TABLE
SELECT v, v_of(t), json_of(t) FROM t;
> 3|3|{"id":1,"v":3,"z":99}
> SELECT 1
ALTER TABLE t RENAME z TO y;
> ALTER TABLE
SELECT v_of(t), json_of(t) FROM t;
> 3|{"id":1,"v":3,"y":99}
> SELECT 1
ALTER TABLE t DROP id;
> ALTER TABLE
SELECT v_of(t), json_of(t), v_of(ROW(5, 6)) FROM t;
> 3|{"v":3,"y":99}|5
> SELECT 1
CREATE TABLE other (y int, v int);
> CREATE TABLE
SELECT v_of(other) FROM other;
> ERROR 42883
CREATE FUNCTION first_other() RETURNS other LANGUAGE sql AS 'SELECT * FROM other';
> CREATE FUNCTION
SELECT v_of(first_other());
> ERROR 42883
-- Grouping sets tell a call from its body.
CREATE TABLE words (id int, x text);
> CREATE TABLE
INSERT INTO words VALUES (1, 'A'), (2, 'a'), (3, 'B');
> INSERT 0 3
CREATE FUNCTION low(x text) RETURNS text RETURN lower(x);
> CREATE FUNCTION
CREATE FUNCTION same(x text) RETURNS text STRICT RETURN x;
> CREATE FUNCTION
CREATE FUNCTION five(x int) RETURNS int RETURN 5;
> CREATE FUNCTION
CREATE FUNCTION word(n int) RETURNS text LANGUAGE sql AS 'SELECT lower(x) FROM words WHERE id = n';
> CREATE FUNCTION
SELECT low(x), lower(x), count(*) FROM words GROUP BY GROUPING SETS ((low(x)), (lower(x))) ORDER BY 1, 2;
> a|NULL|2
> b|NULL|1
> NULL|a|2
> NULL|b|1
> SELECT 4
SELECT five(id), count(*) FROM words GROUP BY ROLLUP (five(id)) ORDER BY 1;
> 5|3
> NULL|3
> SELECT 2
SELECT same(x), x FROM words WHERE id = 1 GROUP BY GROUPING SETS ((same(x)), (x)) ORDER BY 1;
> A|NULL
> NULL|A
> SELECT 2
SELECT low(x), GROUPING(low(x)), string_agg(DISTINCT low(x), ',' ORDER BY low(x)) FROM words GROUP BY CUBE (low(x)) HAVING low(x) IS DISTINCT FROM 'b' ORDER BY low(x);
> a|0|a
> NULL|1|a,b
> SELECT 2
SELECT DISTINCT low(x || '!'), low(max(x)) FROM words WHERE low(x) = 'b' GROUP BY ROLLUP (1) ORDER BY low(x || '!');
> b!|b
> NULL|b
> SELECT 2
SELECT low(same(x)), lag(low(same(x))) OVER (ORDER BY low(same(x))) FROM words GROUP BY ROLLUP (low(same(x))) ORDER BY 1;
> a|NULL
> b|a
> NULL|b
> SELECT 3
SELECT word(id), id, GROUPING(word(id)) FROM words GROUP BY GROUPING SETS ((word(id)), (word(id), id)) ORDER BY 1, 2;
> a|1|0
> a|2|0
> a|NULL|0
> b|3|0
> b|NULL|0
> SELECT 5
SELECT DISTINCT ON (word(id)) id FROM words ORDER BY word(id), id;
> 1
> 3
> SELECT 2
-- A field can be written as a call, and a call as a field.
CREATE TABLE emp (id int, name text);
> CREATE TABLE
INSERT INTO emp VALUES (1, 'Ann');
> INSERT 0 1
CREATE FUNCTION title(e emp) RETURNS text RETURN 'Dr ' || e.name;
> CREATE FUNCTION
SELECT name(emp), id(emp) FROM emp;
> Ann|1
> SELECT 1
SELECT text(emp) FROM emp;
> ERROR 42883
SELECT e.title, (e).title, e.row_to_json, (e).to_jsonb, (e.name).upper.length FROM emp e;
> Dr Ann|Dr Ann|{"id":1,"name":"Ann"}|{"id": 1, "name": "Ann"}|3
> SELECT 1
SELECT ('a'::text).upper;
> A
> SELECT 1
SELECT e.upper FROM emp e;
> ERROR 42703
SELECT e.text FROM emp e;
> ERROR 42703
SELECT (e).low FROM emp e;
> ERROR 42703
SELECT (1).missing;
> ERROR 42809
