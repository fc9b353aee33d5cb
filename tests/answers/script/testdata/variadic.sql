-- VARIADIC with an array that is known only for each row.
CREATE TABLE t (id int, words text[], numbers int[]);
INSERT INTO t VALUES (1, '{a,b}', '{{1,2},{3,NULL}}'), (2, '{}', '{}'), (3, NULL, NULL), (4, '{a,NULL}', '{7,8}');
CREATE MATERIALIZED VIEW v AS SELECT id, concat(VARIADIC numbers), concat_ws('-', VARIADIC words), num_nulls(VARIADIC numbers), num_nonnulls(VARIADIC words) FROM t;
SELECT * FROM v
----
1|123|a-b|1|2
2|||0|0
3|NULL|NULL|NULL|NULL
4|78|a|0|1

SELECT id, json_build_array(VARIADIC numbers), jsonb_build_object(VARIADIC words), jsonb_extract_path('{"a": {"b": 1}}', VARIADIC words) FROM t
----
1|[1, 2, 3, null]|{"a": "b"}|1
2|[]|{}|{"a": {"b": 1}}
3|NULL|NULL|NULL
4|[7, 8]|{"a": null}|NULL

SELECT id, format('%s and %L', VARIADIC words) FROM t WHERE id IN (1, 4)
----
1|a and 'b'
4|a and NULL

SELECT format('plain', VARIADIC NULL::text[]), concat_ws(NULL, VARIADIC ARRAY[1]), json_extract_path_text('{"a": 1}', VARIADIC '{a}'), concat(VARIADIC ARRAY[1, 2.50]), cardinality(VARIADIC ARRAY[1, 2])
----
plain|NULL|1|12.50|2

SELECT format('%s', VARIADIC words) FROM t WHERE id = 2
----
ERROR 22023

SELECT json_build_object(VARIADIC ARRAY['a'])
----
ERROR 22023

SELECT concat(VARIADIC 1)
----
ERROR 42804

SELECT concat(VARIADIC '{a}')
----
ERROR 42804
