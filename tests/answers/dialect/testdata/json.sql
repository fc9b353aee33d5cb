CREATE TABLE t (id int PRIMARY KEY, j jsonb, s text); INSERT INTO t VALUES (1, '{"a": [1, 2], "b": "x"}', '[1]'), (2, '{"a": 3}', '{'), (3, NULL, NULL)

-- Paths.
SELECT 'lax $.a[*] ? (@ > 0x10 && !(@ like_regex "^a" flag "si")).** {2 to last}'::jsonpath, '{$.a, strict $}'::jsonpath[]
	jsonpath jsonpath, jsonpath jsonpath[]
	($."a"[*]?(@ > 16 && !(@ like_regex "^a" flag "is")).**{2 to last}|{"$.\"a\"","strict $"})
SELECT to_json('$."a b"'::jsonpath), pg_typeof('$'::jsonpath)
	to_json json, pg_typeof regtype
	("$.\"a b\""|jsonpath)
! SELECT '$.a['::jsonpath
	42601 at 14: syntax error at end of jsonpath input
SELECT '$'::jsonpath = '$'
	42883 at 22: operator does not exist: jsonpath = unknown
SELECT DISTINCT '$'::jsonpath
	42883 at 17: could not identify an equality operator for type jsonpath
SELECT j @? '$.b', j @@ '$.a > 2', jsonb_path_query_first(j, '$.a[$i]', vars => '{"i": 1}', silent => true) FROM t ORDER BY id
	?column? boolean, ?column? boolean, jsonb_path_query_first jsonb
	(t|f|2) (f|t|NULL) (NULL|NULL|NULL)
SELECT * FROM jsonb_path_query('{"a": {"b": 1.5, "c": {"d": null}}}', '$.**.keyvalue()') WITH ORDINALITY
	2203C at 0: jsonpath item method .keyvalue() can only be applied to an object
? SELECT jsonb_path_exists($1, $2), JSON_VALUE($3, $4 PASSING $5 AS x), JSON_OBJECT($6::text: $7), $8 IS JSON
	(jsonb, jsonpath, text, jsonpath, text, text, text, text) jsonb_path_exists boolean, json_value text, json_object json, ?column? boolean
SELECT jsonb_path_exists_opr(j, '$.b'), jsonb_delete(j, 'a'), jsonb_delete(j, 'a', 'b'), jsonb_object_field(j, 'a'), jsonb_cmp(j, '[]'), pg_input_is_valid('$.', 'jsonpath') FROM t ORDER BY id
	jsonb_path_exists_opr boolean, jsonb_delete jsonb, jsonb_delete jsonb, jsonb_object_field jsonb, jsonb_cmp integer, pg_input_is_valid boolean
	(t|{"b": "x"}|{}|[1, 2]|1|f) (f|{}|{}|3|1|f) (NULL|NULL|NULL|NULL|NULL|f)
SELECT jsonb_delete('{"a": 1, "b": 2}', VARIADIC '{a,NULL}'::text[]), jsonb_delete('{"a": 1}', NULL::text), jsonb_delete('[1, 2]', 0)
	jsonb_delete jsonb, jsonb_delete jsonb, jsonb_delete jsonb
	({"b": 2}|NULL|[2])

-- Constructors.
SELECT JSON('{"a":  1}'), JSON_SCALAR(1.50), JSON_SCALAR('a'), JSON_SCALAR(NULL), JSON_SERIALIZE('[1, 2]'), JSON_SERIALIZE('"é"' RETURNING bytea), JSON_SERIALIZE('1' RETURNING char(3))
	json json, json_scalar json, json_scalar json, json_scalar json, json_serialize text, json_serialize bytea, json_serialize character(3)
	({"a":  1}|1.50|"a"|NULL|[1, 2]|\x22c3a922|1  )
SELECT JSON('\x7b7d'::bytea FORMAT JSON ENCODING UTF8), JSON('1'::jsonb), JSON('{"a": {"a": 1}, "b": [{"a": 1}, {"a": 2}]}' WITH UNIQUE KEYS)
	json json, json json, json json
	({}|1|{"a": {"a": 1}, "b": [{"a": 1}, {"a": 2}]})
SELECT JSON('[{"a": 1, "\u0061": 2}]' WITH UNIQUE KEYS)
	22030 at 0: duplicate JSON object key value
SELECT JSON(1)
	42846 at 13: cannot cast type integer to json
SELECT JSON('1'::json WITH UNIQUE KEYS)
	42804 at 8: cannot use non-string types with WITH UNIQUE KEYS clause
SELECT JSON('1' FORMAT JSON ENCODING UTF8)
	42804 at 17: JSON ENCODING clause is only allowed for bytea input type
SELECT JSON_SERIALIZE(1)
	42804 at 23: cannot use non-string types with implicit FORMAT JSON clause
SELECT JSON_SERIALIZE('1' RETURNING jsonb)
	42804 at 0: cannot use type jsonb in RETURNING clause of JSON_SERIALIZE()
SELECT JSON_SERIALIZE('[1, 2]' RETURNING varchar(2))
	22001 at 0: value too long for type character varying(2)
! SELECT JSON_SERIALIZE('{"b": 1,   "a": 2}'::jsonb)
	json_serialize text
	({"a": 2, "b": 1})
SELECT JSON_OBJECT(), JSON_OBJECT(RETURNING jsonb), JSON_ARRAY(), JSON_ARRAY(RETURNING text), JSON_OBJECT('a' VALUE 1, 2: NULL, true: '[1]' FORMAT JSON)
	json_object json, json_object jsonb, json_array json, json_array text, json_object json
	({}|{}|[]|[]|{"a" : 1, "2" : null, "true" : [1]})
SELECT JSON_OBJECT('a': j, 'b': s ABSENT ON NULL), JSON_ARRAY(id, s), JSON_ARRAY(id, s NULL ON NULL RETURNING bytea FORMAT JSON) FROM t ORDER BY id
	json_object jsonb, json_array json, json_array bytea
	({"a": {"a": [1, 2], "b": "x"}, "b": "[1]"}|[1, "[1]"]|\x5b312c20225b315d225d) ({"a": {"a": 3}, "b": "{"}|[2, "{"]|\x5b322c20227b225d) ({}|[3]|\x5b332c206e756c6c5d)
SELECT JSON_OBJECT('a': 1, 'a': NULL ABSENT ON NULL WITH UNIQUE KEYS)
	22030 at 0: duplicate JSON object key value: "a"
SELECT JSON_OBJECT(1: 1, '1': 2 WITH UNIQUE KEYS RETURNING jsonb)
	22030 at 0: duplicate JSON object key value
SELECT JSON_OBJECT(NULL: 1)
	22004 at 0: null value not allowed for object key
SELECT JSON_OBJECT(ARRAY[1]: 1)
	22023 at 0: key value must be scalar, not array, composite, or json
SELECT JSON_OBJECT('a': 1 FORMAT JSON)
	42804 at 27: cannot use non-string types with explicit FORMAT JSON clause
! SELECT JSON_OBJECT(RETURNING int)
	42846 at 8: cannot cast type json to integer
SELECT JSON_OBJECT(RETURNING text FORMAT JSON ENCODING UTF8)
	0A000 at 35: cannot set JSON encoding for non-bytea output types
SELECT JSON_OBJECT(RETURNING bytea FORMAT JSON ENCODING UTF16)
	0A000 at 36: unsupported JSON encoding
SELECT JSON_ARRAY(RETURNING record)
	0A000 at 0: returning pseudo-types is not supported in SQL/JSON functions
SELECT JSON_ARRAY(SELECT s FROM t ORDER BY id DESC), JSON_ARRAY(SELECT j FROM t ORDER BY id), JSON_ARRAY(SELECT 1 WHERE false), JSON_ARRAY(SELECT '[1]' FORMAT JSON RETURNING text)
	json_array json, json_array jsonb, json_array json, json_array text
	(["{", "[1]"]|[{"a": [1, 2], "b": "x"}, {"a": 3}]|NULL|[[1]])
SELECT id, JSON_ARRAY(SELECT u.id FROM t u WHERE u.id < t.id ORDER BY 1) FROM t ORDER BY id
	id integer, json_array json
	(1|NULL) (2|[1]) (3|[1, 2])
SELECT JSON_ARRAY(SELECT 1, 2)
	42601 at 8: subquery must return only one column
SELECT JSON_ARRAYAGG(s ORDER BY id DESC), JSON_ARRAYAGG(j ORDER BY id NULL ON NULL), JSON_ARRAYAGG(s FORMAT JSON RETURNING jsonb) FILTER (WHERE id = 1), JSON_OBJECTAGG(id: s ABSENT ON NULL RETURNING jsonb) FROM t
	json_arrayagg json, json_arrayagg jsonb, json_arrayagg jsonb, json_objectagg jsonb
	(["{", "[1]"]|[{"a": [1, 2], "b": "x"}, {"a": 3}, null]|[[1]]|{"1": "[1]", "2": "{"})
SELECT JSON_ARRAYAGG(id) OVER (ORDER BY id), JSON_OBJECTAGG(id VALUE s RETURNING text) OVER w FROM t WINDOW w AS (ORDER BY id ROWS 1 PRECEDING) ORDER BY id
	json_arrayagg json, json_objectagg text
	([1]|{ "1" : "[1]" }) ([1, 2]|{ "1" : "[1]", "2" : "{" }) ([1, 2, 3]|{ "2" : "{", "3" : null })
SELECT JSON_OBJECTAGG(1: id WITH UNIQUE KEYS) FROM t
	22030 at 0: duplicate JSON object key value: "1"
SELECT id, JSON_ARRAYAGG(s) FROM t
	42803 at 8: column "t.id" must appear in the GROUP BY clause or be used in an aggregate function
SELECT 1 FROM t WHERE JSON_ARRAYAGG(id) IS NULL
	42803 at 23: aggregate functions are not allowed in WHERE
SELECT JSON_ARRAYAGG(JSON_ARRAYAGG(id)) FROM t
	42803 at 22: aggregate function calls cannot be nested
SELECT JSON_ARRAYAGG(id ORDER BY id) OVER () FROM t
	0A000 at 8: aggregate ORDER BY is not implemented for window functions
SELECT JSON_VALUE(j, '$.a'), count(*) FROM t GROUP BY JSON_VALUE(j, '$.a') ORDER BY 1
	json_value text, count bigint
	(3|1) (NULL|2)

-- IS JSON.
SELECT s IS JSON, s IS NOT JSON, s IS JSON ARRAY, s IS JSON OBJECT, s IS JSON SCALAR, j IS JSON OBJECT WITH UNIQUE KEYS FROM t ORDER BY id
	?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(t|f|t|f|f|t) (f|t|f|f|f|t) (NULL|NULL|NULL|NULL|NULL|NULL)
SELECT '' IS JSON, '"\u0000"' IS JSON, '"\u0000"' IS JSON WITH UNIQUE KEYS, '\x31'::bytea IS JSON SCALAR, '{"a": 1, "a": 2}'::json IS JSON WITH UNIQUE KEYS, '1 '::char(3) IS JSON
	?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean, ?column? boolean
	(f|t|f|t|f|t)
SELECT 1 IS JSON
	42804 at 0: cannot use type integer in IS JSON predicate

-- Query functions.
SELECT JSON_EXISTS(j, '$.b'), JSON_VALUE(j, '$.a'), JSON_QUERY(j, '$.a'), JSON_QUERY(j, '$.a[*]' WITH CONDITIONAL WRAPPER), JSON_QUERY(j, '$.b' RETURNING varchar(3) OMIT QUOTES) FROM t ORDER BY id
	json_exists boolean, json_value text, json_query jsonb, json_query jsonb, json_query character varying(3)
	(t|NULL|[1, 2]|[1, 2]|x) (f|3|3|3|NULL) (NULL|NULL|NULL|NULL|NULL)
SELECT JSON_EXISTS('1', 'strict $.a'), JSON_EXISTS('1', 'strict $.a' TRUE ON ERROR), JSON_EXISTS('1', 'strict $.a' UNKNOWN ON ERROR)
	json_exists boolean, json_exists boolean, json_exists boolean
	(f|t|NULL)
SELECT JSON_EXISTS('1', 'strict $.a' ERROR ON ERROR)
	2203A at 0: jsonpath member accessor can only be applied to an object
SELECT JSON_EXISTS('1', '$x')
	42704 at 0: could not find jsonpath variable "x"
SELECT JSON_EXISTS('1', '$' NULL ON ERROR)
	42601 at 29: invalid ON ERROR behavior
SELECT JSON_EXISTS(1, '$')
	42846 at 20: cannot cast type integer to jsonb
SELECT JSON_EXISTS('1', 1)
	42804 at 25: JSON path expression must be of type jsonpath, not of type integer
SELECT JSON_EXISTS('{', '$')
	22P02 at 0: invalid input syntax for type json
SELECT JSON_VALUE('true', '$'), JSON_VALUE('"1.55"', '$' RETURNING numeric(2,1)), JSON_VALUE('"a"', '$' RETURNING jsonb), JSON_VALUE('null', '$' RETURNING jsonb), JSON_VALUE('"abc"', '$' RETURNING char(2))
	json_value text, json_value numeric(2,1), json_value jsonb, json_value jsonb, json_value character(2)
	(t|1.6|"a"|NULL|NULL)
SELECT JSON_VALUE('"2024-03-10 05:00:00+02"', '$.datetime()'), JSON_VALUE('"2024-03-10"', '$.datetime()' RETURNING timestamp), JSON_VALUE('"12:00:00+02"', '$.datetime()')
	json_value text, json_value timestamp without time zone, json_value text
	(2024-03-10 03:00:00+00|2024-03-10 00:00:00|12:00:00+02)
SELECT JSON_VALUE('1', '$.a' RETURNING int DEFAULT 2 + 3 ON EMPTY), JSON_VALUE('[]', '$' DEFAULT 'none' ON ERROR), JSON_VALUE('"x"', '$' RETURNING date DEFAULT '2000-01-01' ON ERROR)
	json_value integer, json_value text, json_value date
	(5|none|2000-01-01)
SELECT JSON_QUERY('1', '$x' PASSING '12:34:56+10'::timetz AS x), JSON_VALUE('1', '$x' PASSING '12:34:56+10'::timetz AS x RETURNING timetz), JSON_EXISTS('"02:34:57Z"', '$ ? (@.datetime() > $x)' PASSING '12:34:56+10'::timetz AS x)
	json_query jsonb, json_value time with time zone, json_exists boolean
	("12:34:56+10:00"|12:34:56+10|t)
SELECT JSON_VALUE('1', '$.a' ERROR ON EMPTY)
	22035 at 0: no SQL/JSON item found for specified path
SELECT JSON_VALUE('[1, 2]', '$[*]' ERROR ON ERROR)
	22034 at 0: JSON path expression in JSON_VALUE must return single scalar item
SELECT JSON_VALUE('[1, 2]', '$' ERROR ON ERROR)
	2203F at 0: JSON path expression in JSON_VALUE must return single scalar item
SELECT JSON_VALUE('"x"', '$' RETURNING int ERROR ON ERROR)
	22P02 at 0: invalid input syntax for type integer: "x"
SELECT JSON_VALUE('1', '$' RETURNING text FORMAT JSON)
	42601 at 43: cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()
SELECT JSON_VALUE('1', '$' EMPTY ON EMPTY)
	42601 at 28: invalid ON EMPTY behavior
SELECT JSON_VALUE(j, '$' DEFAULT s || 'x' ON EMPTY) FROM t
	42804 at 34: DEFAULT expression must not contain column references
SELECT JSON_VALUE('1', '$' DEFAULT (SELECT 1) ON EMPTY)
	42804 at 36: can only specify a constant, non-aggregate function, or operator expression for DEFAULT
SELECT JSON_VALUE('1', '$' DEFAULT generate_series(1, 2) ON EMPTY)
	42804 at 36: DEFAULT expression must not return a set
SELECT JSON_VALUE('1', '$' RETURNING date DEFAULT 1 ON EMPTY)
	42846 at 51: cannot cast behavior expression of type integer to date
SELECT JSON_QUERY('1', '$x' PASSING ARRAY[1] AS x), JSON_QUERY('1', '$x' PASSING '[1]' FORMAT JSON AS x), JSON_QUERY('1', '$"X".type()' PASSING '2024-01-01'::date AS "X"), JSON_QUERY('1', '$x' PASSING NULL AS x)
	json_query jsonb, json_query jsonb, json_query jsonb, json_query jsonb
	([1]|[1]|"date"|null)
! SELECT JSON_QUERY('1', '$x' PASSING 'NaN'::float8 AS x), JSON_EXISTS('1', '$ ? (@ < $x)' PASSING 'Infinity'::numeric AS x)
	json_query jsonb, json_exists boolean
	("NaN"|t)
SELECT JSON_QUERY('"a"', '$' RETURNING text), JSON_QUERY('"[1]"', '$' OMIT QUOTES), JSON_QUERY('[[1], [null]]', '$' RETURNING int[]), JSON_QUERY('"{1}"', '$' RETURNING int[] OMIT QUOTES)
	json_query text, json_query jsonb, json_query integer[], json_query integer[]
	("a"|[1]|{{1},{NULL}}|{1})
SELECT JSON_QUERY('1', '$.a' EMPTY ON EMPTY), JSON_QUERY('[1, 2]', '$[*]' RETURNING text EMPTY OBJECT ON ERROR), JSON_QUERY('1', '$.a' WITH WRAPPER), JSON_QUERY('1', '$' WITH WRAPPER)
	json_query jsonb, json_query text, json_query jsonb, json_query jsonb
	([]|{}|NULL|[1])
SELECT JSON_QUERY('1', '$.a' RETURNING int EMPTY ARRAY ON EMPTY)
	42804 at 0: could not coerce ON EMPTY expression (EMPTY ARRAY) to the RETURNING type
SELECT JSON_QUERY('[1, 2]', '$[*]' ERROR ON ERROR)
	22034 at 0: JSON path expression in JSON_QUERY must return single item when no wrapper is requested
SELECT JSON_QUERY('1', '$' WITH WRAPPER OMIT QUOTES)
	42601 at 8: SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used
SELECT JSON_QUERY('1', '$' RETURNING int FORMAT JSON)
	0A000 at 42: cannot use JSON format with non-string output types
SELECT JSON_QUERY('1', '$' TRUE ON ERROR)
	42601 at 28: invalid ON ERROR behavior

-- JSON_TABLE.
SELECT * FROM JSON_TABLE('[{"a": 1, "B": [2]}, {"a": "x"}]', '$[*]' AS root COLUMNS (n FOR ORDINALITY, a int, "B" int[], c varchar(9) FORMAT JSON PATH '$.a', d jsonb PATH '$.*' WITH WRAPPER, e int EXISTS PATH '$.B', f text EXISTS))
	n integer, a integer, B integer[], c character varying(9), d jsonb, e integer, f text
	(1|1|{2}|1|[[2], 1]|1|false) (2|NULL|NULL|"x"|["x"]|0|false)
SELECT json_table.* FROM JSON_TABLE('[[1, 2], []]', '$[*]' COLUMNS (NESTED '$[*]' COLUMNS (b int PATH '$'), a FOR ORDINALITY, NESTED PATH '$[1]' AS second COLUMNS (c int PATH '$')))
	a integer, b integer, c integer
	(1|1|NULL) (1|2|NULL) (1|NULL|2) (2|NULL|NULL)
SELECT id, x.* FROM t LEFT JOIN LATERAL JSON_TABLE(j, '$.a[*] ? (@ >= $id)' PASSING id AS id COLUMNS (v int PATH '$ * $id')) x(value) ON true ORDER BY 1, 2
	id integer, value integer
	(1|1) (1|2) (2|6) (3|NULL)
! SELECT (SELECT sum(v) FROM JSON_TABLE(j, '$.a[*]' PASSING (SELECT max(id) FROM t) AS m COLUMNS (v int PATH '$ + $m'))) FROM t ORDER BY id
	sum bigint
	(9) (6) (NULL)
SELECT * FROM JSON_TABLE('[{"a": 1}, 2]', 'strict $[*].a' COLUMNS (a int PATH '$'))
	a integer
SELECT * FROM JSON_TABLE('1', 'strict $.a' COLUMNS (a int) ERROR ON ERROR)
	2203A at 0: jsonpath member accessor can only be applied to an object
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int ERROR ON EMPTY))
	22035 at 0: no SQL/JSON item found for specified path of column "a"
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int) NULL ON ERROR)
	42601 at 51: invalid ON ERROR behavior
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int EMPTY ON ERROR))
	42601 at 50: invalid ON ERROR behavior for column "a"
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a char(2) EXISTS))
	42804 at 0: could not coerce ON ERROR expression (FALSE) to the RETURNING type
SELECT * FROM JSON_TABLE('1', '$' AS a COLUMNS (a int))
	42712 at 49: duplicate JSON_TABLE column or path name: a
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int, NESTED '$' AS a COLUMNS (b int)))
	42712 at 65: duplicate JSON_TABLE column or path name: a
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a FOR ORDINALITY, b FOR ORDINALITY))
	42601 at 62: only one FOR ORDINALITY column is allowed
! SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int)) x(a, b)
	42P10 at 0: table "x" has 1 columns available but 2 columns specified
! SELECT * FROM t RIGHT JOIN JSON_TABLE(j, '$' COLUMNS (a int)) ON true
	42P10 at 0: invalid reference to FROM-clause entry on the left of a join
SELECT * FROM t, JSON_TABLE(jsonb_agg(j), '$' COLUMNS (a int))
	42803 at 29: aggregate functions are not allowed in functions in FROM

-- Records.
SELECT * FROM json_to_record('{"a": [[1, 2], [3, null]], "b": "{x}", "c": [1,  2], "d": "\u0061", "e": null}') AS r (a int[], b text[], c text, d json, e jsonb, f varchar(2))
	a integer[], b text[], c text, d json, e jsonb, f character varying(2)
	({{1,2},{3,NULL}}|{x}|[1,  2]|"a"|NULL|NULL)
SELECT * FROM ROWS FROM (jsonb_to_recordset('[{"a": 1}, {"a": "2"}]') AS (a int)) WITH ORDINALITY
	a integer, ordinality bigint
	(1|1) (2|2)
SELECT * FROM jsonb_to_record('{"a": [[1], [2, 3]]}') AS r (a int[])
	22P02 at 0: malformed JSON array
SELECT * FROM jsonb_to_record('{"a": 1}') AS r (a int[])
	22P02 at 0: expected JSON array
SELECT * FROM jsonb_to_record('[]') AS r (a int)
	22023 at 0: cannot call populate_composite on an array
SELECT * FROM jsonb_to_record(NULL) AS r (a int)
	a integer
	(NULL)
SELECT * FROM json_to_recordset('[1]') AS r (a int)
	22023 at 0: argument of json_to_recordset must be an array of objects
SELECT * FROM json_to_record('{}')
	42601 at 15: a column definition list is required for functions returning "record"
SELECT * FROM json_to_record('{}') WITH ORDINALITY AS r (a int)
	42601 at 58: WITH ORDINALITY cannot be used with a column definition list
SELECT json_to_record('{}')
	0A000 at 0: could not determine row type for result of json_to_record
SELECT json_populate_record(ROW(1, 2), '{"f2": 3}'), jsonb_populate_recordset(ROW(1, 'a'::text), '[{"f1": 2}, {"f2": null}]'), jsonb_populate_record_valid(ROW(1), '{"f1": "x"}')
	json_populate_record record, jsonb_populate_recordset record, jsonb_populate_record_valid boolean
	((1,3)|(1,)|f) ((1,3)|(2,a)|f)
SELECT * FROM json_populate_record(ROW(1, 2), '{"a": 3}') AS r (a int, b int)
	a integer, b integer
	(1|2)
SELECT * FROM json_populate_record(ROW(1, 2), '{"a": 3}') AS r (a text, b int)
	42804 at 0: function return row and query-specified return row do not match
SELECT * FROM jsonb_populate_recordset(NULL::record, '[{"a": 3}]') AS r (a text, b int)
	a text, b integer
	(3|NULL)
SELECT json_populate_record(NULL::record, '{}')
	0A000 at 0: could not determine row type for result of json_populate_record
SELECT json_extract_path(from_json => '{"a": {"b": 1}}', VARIADIC path_elems => ARRAY['a', 'b'])
	json_extract_path json
	(1)
SELECT jsonb_extract_path_text('{"a": {"b": 1}}', VARIADIC path_elems => '{a,b}')
	jsonb_extract_path_text text
	(1)
SELECT json_extract_path(from_json => '{"a": 1}', path_elems => 'a')
	42883 at 8: function json_extract_path(from_json => unknown, path_elems => unknown) does not exist
SELECT json_extract_path(path_elems => ARRAY['a'], VARIADIC from_json => '{"a": 1}')
	42883 at 8: function json_extract_path(path_elems => text[], from_json => unknown) does not exist
SELECT '{"a": 1}' @? '$.a', '{"a": 1}' @@ '$.a == 1'::jsonpath
	?column? boolean, ?column? boolean
	(t|t)
! SELECT 'fat cat' @@ 'cat'
	0A000 at 18: operator text @@ text is not supported
SELECT jsonb_delete(from_json => '{"a": 1}'::jsonb, VARIADIC path_elems => ARRAY['a'])
	jsonb_delete jsonb
	({})
SELECT JSON_VALUE('{}', '$.a' RETURNING varbit(3) DEFAULT B'01011' ON EMPTY)
	22001 at 0: bit string too long for type bit varying(3)
SELECT JSON_VALUE('{}', '$.a' RETURNING bit(3) DEFAULT 1 ON EMPTY)
	42846 at 56: cannot cast behavior expression of type integer to bit
SELECT * FROM JSON_TABLE('1', '$' || '' COLUMNS (a int))
	0A000 at 31: only string constants are supported in JSON_TABLE path specification
SELECT * FROM json_to_record('{"a": "x"}') AS (a text COLLATE "C")
	a text
	(x)
SELECT * FROM json_to_record('{"a": 1}') AS (a int COLLATE "C")
	42804 at 52: collations are not supported by type integer
SELECT jsonb_path_query('["0x1F", "-0x.8", "0x1p2"]', '$.double()')
	jsonb_path_query jsonb
	(-0.5) (31) (4)
