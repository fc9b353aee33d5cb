CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(6,2), v varchar(5)); CREATE TABLE u (id bigint, a int, d date); CREATE TABLE e (x int)
INSERT INTO t VALUES (1, 10, 'x', 1.5, 'p'), (2, 20, 'y', NULL, 'q'), (3, NULL, 'x', 3, NULL), (4, 10, NULL, 0, 'p'); INSERT INTO u VALUES (1, 10, '2024-01-01'), (1, 11, NULL), (3, NULL, '2024-03-01'), (5, 0, NULL)

-- Output names and types.
SELECT 1, 2147483648, -2147483648, 1.50, 1e2, 99999999999999999999, 0x10, 1_000, 'a', NULL, true
	?column? integer, ?column? bigint, ?column? integer, ?column? numeric, ?column? numeric, ?column? numeric, ?column? integer, ?column? integer, ?column? text, ?column? text, ?column? boolean
	(1|2147483648|-2147483648|1.50|100|99999999999999999999|16|1000|a|NULL|t)
SELECT id, t.a, c, v, a + 1, -a, a::text, 1::int8, '1'::varchar(3), (a), abs(a), count(*) OVER () FROM t WHERE id = 1
	id integer, a integer, c numeric(6,2), v character varying(5), ?column? integer, ?column? integer, a text, int8 bigint, varchar character varying(3), a integer, abs integer, count bigint
	(1|10|1.50|p|11|-10|10|1|1|10|10|1)
SELECT CASE WHEN true THEN 1 END, CASE WHEN true THEN 1 ELSE a END, CASE 1 WHEN 1 THEN 2 END::text, coalesce(v, v), coalesce(v, b), nullif(a, 1), greatest(a, c), least(1, 2) FROM t WHERE id = 1
	case integer, a integer, text text, coalesce character varying(5), coalesce character varying, nullif integer, greatest numeric, least integer
	(1|1|2|p|p|10|10|1)
SELECT EXISTS (SELECT), (SELECT a FROM t WHERE id = 1), (SELECT 1), (SELECT * FROM e), ARRAY(SELECT 1), 1 IN (SELECT 1), ARRAY[1], ROW(1, 'a'), (ARRAY[1, 2])[2]
	exists boolean, a integer, ?column? integer, x integer, array integer[], ?column? boolean, array integer[], row record, array integer
	(t|10|1|NULL|{1}|t|{1}|(1,a)|2)
SELECT date '2024-01-01', interval '5' minute, interval '1 2' day to hour, timestamp(0) '2024-01-01 00:00:00.6', 'abc'::char(2), date('2024-01-02'), int4('7'), text(5)
	date date, interval interval minute, interval interval day to hour, timestamp timestamp(0) without time zone, bpchar character(2), date date, int4 integer, text text
	(2024-01-01|00:05:00|1 day 02:00:00|2024-01-01 00:00:01|ab|2024-01-02|7|5)
SELECT extract(year FROM d), trim(' a '), substring('abc' FROM 2), position('b' IN 'abc'), overlay('abc' PLACING 'x' FROM 2), d::timestamp AT TIME ZONE 'UTC' FROM u WHERE a = 10
	extract numeric, btrim text, substring text, position integer, overlay text, timezone timestamp with time zone
	(2024|a|bc|2|axc|2024-01-01 00:00:00+00)
SELECT current_date = current_date, pg_typeof(localtimestamp)::text, pg_typeof(1 + 1.0)::text, pg_catalog.length('a'), 1 OPERATOR(pg_catalog.+) 2, 'a' COLLATE "C" < 'b'
	?column? boolean, pg_typeof text, pg_typeof text, length integer, ?column? integer, ?column? boolean
	(t|timestamp without time zone|numeric|1|3|t)
SELECT FROM t
	() () () ()
TABLE e
	x integer
SELECT public.t.a, public.t.* FROM public.t WHERE id = 1
	a integer, id integer, a integer, b text, c numeric(6,2), v character varying(5)
	(10|1|10|x|1.50|p)
SELECT * FROM t AS s (p, q) WHERE p = 1
	p integer, q integer, b text, c numeric(6,2), v character varying(5)
	(1|10|x|1.50|p)
SELECT * FROM (SELECT 1, 2) AS s (p)
	p integer, ?column? integer
	(1|2)
SELECT * FROM (SELECT 'a')
	?column? text
	(a)
VALUES (1, 'a'), (2.5, NULL)
	column1 numeric, column2 text
	(1|a) (2.5|NULL)
VALUES (1), (3), (2) ORDER BY -column1 LIMIT 2
	column1 integer
	(3) (2)

-- Names that do not resolve.
SELECT nope FROM t
	42703 at 8: column "nope" does not exist
SELECT t.nope FROM t
	42703 at 8: column t.nope does not exist
SELECT s.a FROM t
	42P01 at 8: missing FROM-clause entry for table "s"
SELECT t.a FROM t s
	42P01 at 8: invalid reference to FROM-clause entry for table "t"
SELECT a FROM t, u
	42702 at 8: column reference "a" is ambiguous
SELECT * FROM nope
	42P01 at 15: relation "nope" does not exist
SELECT * FROM t, t
	42712 at 0: table name "t" specified more than once
SELECT *
	42601 at 8: SELECT * with no tables specified is not valid
SELECT 'é', nope
	42703 at 13: column "nope" does not exist
SELECT * FROM t s (a, b, c, d, e, f)
	42P10 at 0: table "s" has 5 columns available but 6 columns specified
SELECT * FROM t, (SELECT t.a) s
	42P01 at 26: invalid reference to FROM-clause entry for table "t"
SELECT * FROM t, u JOIN e ON t.a = x
	42P01 at 30: invalid reference to FROM-clause entry for table "t"
SELECT s.a FROM (SELECT a, a FROM t) s
	42702 at 8: column reference "a" is ambiguous
SELECT 1; SELECT 2 +
	42601 at 21: syntax error at end of input
SELECT 1;  SELECT nope
	42703 at 19: column "nope" does not exist
SELECT 1 FROM WHERE
	42601 at 15: syntax error at or near "WHERE"
SELECT 'é' 'unterminated
	42601 at 12: unterminated quoted string at or near "'unterminated"

-- Types that do not fit.
SELECT nope(1, 'a')
	42883 at 8: function nope(integer, unknown) does not exist
SELECT a + b FROM t
	42883 at 10: operator does not exist: integer + text
SELECT a + 'x' FROM t
	22P02 at 12: invalid input syntax for type integer: "x"
SELECT 'x'::int
	22P02 at 8: invalid input syntax for type integer: "x"
SELECT d::int FROM u
	42846 at 9: cannot cast type date to integer
SELECT 1::nope
	42704 at 11: type "nope" does not exist
SELECT 1 FROM t WHERE a
	42804 at 23: argument of WHERE must be type boolean, not type integer
SELECT a AND true FROM t
	42804 at 8: argument of AND must be type boolean, not type integer
SELECT NOT b FROM t
	42804 at 12: argument of NOT must be type boolean, not type text
SELECT CASE WHEN true THEN a ELSE b END FROM t
	42804 at 28: CASE types text and integer cannot be matched
SELECT coalesce(a, b) FROM t
	42804 at 20: COALESCE types integer and text cannot be matched
SELECT a FROM t UNION SELECT b FROM t
	42804 at 30: UNION types integer and text cannot be matched
VALUES (1), (true)
	42804 at 14: VALUES types integer and boolean cannot be matched
VALUES (1), (1, 2)
	42601 at 14: VALUES lists must all be the same length
SELECT a COLLATE "C" FROM t
	42804 at 10: collations are not supported by type integer
SELECT ARRAY[]
	42P18 at 8: cannot determine type of empty array
SELECT '{}'::json ORDER BY 1
	42883 at 28: could not identify an ordering operator for type json
SELECT DISTINCT '{}'::json
	42883 at 17: could not identify an equality operator for type json
SELECT abs(DISTINCT a) FROM t
	42809 at 8: DISTINCT specified, but abs is not an aggregate function
SELECT DEFAULT
	42601 at 8: DEFAULT is not allowed in this context

-- Parameters.
? SELECT $1
	(text) ?column? text
? SELECT $1::int, $2 + 1.5, $3 || 'a'
	(integer, numeric, text) int4 integer, ?column? numeric, ?column? text
? SELECT * FROM t WHERE id = $1 AND b LIKE $2 AND c BETWEEN $3 AND $4 AND v = $5 LIMIT $6 OFFSET $7
	(integer, text, numeric, numeric, text, bigint, bigint) id integer, a integer, b text, c numeric(6,2), v character varying(5)
? SELECT 1 FROM t WHERE a = $1 OR $1 IS NULL
	(integer) ?column? integer
? SELECT 1 FROM t WHERE a IN ($1, $2) AND id = ANY ($3) AND $4
	(integer, integer, integer[], boolean) ?column? integer
? SELECT coalesce($1, a), CASE WHEN $2 THEN $3 ELSE c END FROM t
	(integer, boolean, numeric) coalesce integer, c numeric
? SELECT $1 UNION SELECT 1
	(integer) ?column? integer
? SELECT $2
	42P18 at 0: could not determine data type of parameter $1
? SELECT $1 IS NULL
	42P18 at 0: could not determine data type of parameter $1
? SELECT $1 IN (SELECT d FROM u)
	(date) ?column? boolean
? SELECT lag(a, $1) OVER (ROWS $2 PRECEDING), string_agg(b, $3) OVER () FROM t
	(integer, bigint, text) lag integer, string_agg text
? INSERT INTO t VALUES ($1, $2, $3, $4, $5) RETURNING id, c
	(integer, integer, text, numeric, character varying) id integer, c numeric(6,2)
? INSERT INTO t (id, b) SELECT $1, $2
	(integer, text) 
? UPDATE t SET c = $1 WHERE id = $2
	(numeric, integer) 
? DELETE FROM u WHERE d < $1
	(date) 

-- What Weir lacks is refused.
SELECT B'01', B'1'::bit(3)
	?column? bit, bit bit(3)
	(01|100)
! SELECT 'a' COLLATE "de_DE"
	0A000 at 12: collation "de_DE" is not supported
	Text sorts as in the "C" collation.
! SELECT xmlconcat('<a/>')
	0A000 at 8: this kind of expression (xml expr) is not supported
SELECT ARRAY[[1, 2], [3, 4]], (ARRAY[[1, 2], [3, 4]])[2][1], (ARRAY[[1, 2], [3, 4]])[2][2:], ARRAY[[1], [2]]::text[], ARRAY(SELECT ARRAY[1])
	array integer[], array integer, array integer[], array text[], array integer[]
	({{1,2},{3,4}}|3|{{2},{4}}|{{1},{2}}|{{1}})
? SELECT current_time, current_time(2)
	() current_time time with time zone, current_time time(2) with time zone
! CREATE FUNCTION f() RETURNS int AS 'BEGIN END' LANGUAGE plpgsql
	0A000 at 57: a function in the language plpgsql is not supported
	Write it in LANGUAGE sql.
! CREATE TABLE w (a int REFERENCES t)
	0A000 at 23: a foreign key is not supported
