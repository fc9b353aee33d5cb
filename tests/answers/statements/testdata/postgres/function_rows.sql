CREATE TYPE pair AS (n int, s text);
> CREATE TYPE
CREATE TYPE pair2 AS (n int, s text);
> CREATE TYPE
CREATE TYPE wide AS (z int, s text, n int);
> CREATE TYPE
CREATE TYPE dated AS (n int, d date);
> CREATE TYPE
CREATE TYPE wrapper AS (p pair);
> CREATE TYPE
CREATE TYPE js AS (j json);
> CREATE TYPE
CREATE TYPE nothing AS ();
> CREATE TYPE
CREATE TYPE mood AS ENUM ('sad','ok','happy');
> CREATE TYPE
CREATE DOMAIN dpair AS pair CHECK ((VALUE).n > 0);
> CREATE DOMAIN
CREATE DOMAIN pos AS int CHECK (VALUE > 0);
> CREATE DOMAIN
CREATE DOMAIN pos2 AS pos CHECK (VALUE < 10);
> CREATE DOMAIN
CREATE DOMAIN nn AS int NOT NULL;
> CREATE DOMAIN
CREATE DOMAIN darr AS int[];
> CREATE DOMAIN
CREATE DOMAIN v3 AS varchar(3) DEFAULT 'abc';
> CREATE DOMAIN
CREATE TYPE withdom AS (a nn, b v3, c mood[], d numeric(5,2), e darr);
> CREATE TYPE
CREATE TABLE t (n int, s text);
> CREATE TABLE
CREATE TABLE u (n int, s text);
> CREATE TABLE
INSERT INTO t VALUES (1,'a');
> INSERT 0 1
INSERT INTO u VALUES (2,'b');
> INSERT 0 1
CREATE VIEW v AS SELECT * FROM u;
> CREATE VIEW
CREATE FUNCTION ft(r t) RETURNS int RETURN r.n;
> CREATE FUNCTION
CREATE FUNCTION fp(r pair) RETURNS int RETURN r.n;
> CREATE FUNCTION
CREATE FUNCTION fv(r v) RETURNS int RETURN r.n;
> CREATE FUNCTION
-- A parameter takes the rows of its own type, and anonymous ones whose fields have implicit casts.
SELECT ft(v) FROM v;
> ERROR 42883
SELECT fv(v) FROM v;
> 2
> SELECT 1
SELECT fv(t) FROM t;
> ERROR 42883
SELECT ft(q) FROM (SELECT * FROM u) q;
> 2
> SELECT 1
SELECT ft(q) FROM (SELECT s, n FROM u) q;
> ERROR 42846
SELECT ft(q) FROM (SELECT 1.5, 'x') q;
> ERROR 42846
SELECT ft(q) FROM (SELECT 1::int8, 'x') q;
> ERROR 42846
SELECT ft(q) FROM (SELECT 1::int2, 'x'::varchar) q;
> 1
> SELECT 1
SELECT ft(q) FROM (SELECT 1, 2) q;
> ERROR 42846
SELECT ft(q) FROM (SELECT 1) q;
> ERROR 42846
SELECT ft(q) FROM (SELECT 7 z, 'x' s, 3 n) q;
> ERROR 42846
SELECT ft(q) FROM t LEFT JOIN (SELECT * FROM u) q ON false;
> NULL
> SELECT 1
SELECT ft(q) FROM t LEFT JOIN (SELECT * FROM u) q ON true;
> 2
> SELECT 1
SELECT ft(x) FROM (SELECT u x FROM u) q;
> ERROR 42883
SELECT ft(x) FROM (SELECT t x FROM t) q;
> 1
> SELECT 1
WITH w AS (SELECT u x FROM u) SELECT ft(x) FROM w;
> ERROR 42883
SELECT ft(x) FROM t x(a,b);
> 1
> SELECT 1
SELECT ft(j) FROM (t JOIN t t2 USING (n, s)) j;
> 1
> SELECT 1
SELECT ft(ROW(1.5,'a'));
> ERROR 42846
SELECT ft(ROW('1','a'));
> 1
> SELECT 1
SELECT ft(ROW(NULL,NULL));
> NULL
> SELECT 1
SELECT ft(NULL), ft('(3,x)'), ft(ROW(4,'x')::t);
> NULL|3|4
> SELECT 1
SELECT ft(ROW(1,'a')::pair);
> ERROR 42883
SELECT ft(ROW(1,'a')::u);
> ERROR 42883
SELECT fp(t) FROM t;
> ERROR 42883
SELECT fp(ROW(1.5,'a'));
> ERROR 42846
SELECT fp(ROW(1,2));
> ERROR 42846
SELECT fp(ROW('1','a')), fp(ROW(1,'a')::dpair);
> 1|1
> SELECT 1
SELECT fp(q) FROM (SELECT 1.5, 'x') q;
> ERROR 42846
SELECT fp(q) FROM (SELECT 1, 'x') q;
> 1
> SELECT 1
SELECT fp(ROW(1,'a')::pair2);
> ERROR 42883
CREATE FUNCTION o(r t) RETURNS text RETURN 't';
> CREATE FUNCTION
CREATE FUNCTION o(r anyelement) RETURNS text LANGUAGE sql AS $$SELECT 'any'$$;
> CREATE FUNCTION
CREATE FUNCTION o(r pair) RETURNS text RETURN 'pair';
> CREATE FUNCTION
SELECT o(t), o(u), o(ROW(1,'a')::pair), o(ROW(1,'a')::pair2), o(ROW(1,'a')::t) FROM t, u;
> t|any|pair|any|t
> SELECT 1
SELECT o(ROW(1,'a'));
> ERROR 42725
CREATE FUNCTION gu(r u) RETURNS int RETURN ft(r);
> ERROR 42883
CREATE FUNCTION gt(r t) RETURNS int RETURN ft(r);
> CREATE FUNCTION
SELECT gt(t) FROM t;
> 1
> SELECT 1
CREATE FUNCTION allu() RETURNS SETOF u LANGUAGE sql AS 'SELECT * FROM u';
> CREATE FUNCTION
SELECT ft(a) FROM allu() a;
> ERROR 42883
SELECT ft(allu());
> ERROR 42883
UPDATE u SET n = ft(u) RETURNING n;
> ERROR 42883
UPDATE t SET n = ft(t) RETURNING ft(t);
> 1
> UPDATE 1
-- A result is the query's only column if that can be the whole row, and otherwise all its columns.
CREATE FUNCTION r1() RETURNS dpair LANGUAGE sql AS $$SELECT 1, 'a'$$;
> ERROR 42P13
CREATE FUNCTION r2() RETURNS dpair LANGUAGE sql AS $$SELECT ROW(-1, 'a')$$;
> CREATE FUNCTION
SELECT r2();
> ERROR 23514
CREATE FUNCTION r2b() RETURNS dpair LANGUAGE sql AS $$SELECT ROW(-1, 'a')::pair$$;
> CREATE FUNCTION
SELECT r2b();
> ERROR 23514
CREATE FUNCTION r2c() RETURNS dpair LANGUAGE sql AS $$SELECT ROW(1, 'a')::dpair$$;
> CREATE FUNCTION
SELECT r2c(), * FROM r2c();
> (1,a)|1|a
> SELECT 1
CREATE FUNCTION r2d() RETURNS pair LANGUAGE sql AS $$SELECT ROW(1, 'a')::dpair$$;
> CREATE FUNCTION
SELECT r2d(), pg_typeof(r2d())::text;
> (1,a)|pair
> SELECT 1
CREATE FUNCTION r3() RETURNS pair LANGUAGE sql AS $$SELECT ROW(1, 'a')::pair2$$;
> ERROR 42P13
CREATE FUNCTION r4() RETURNS pair LANGUAGE sql AS $$SELECT ROW(9, 'a', 1)::wide$$;
> ERROR 42P13
CREATE FUNCTION r5() RETURNS t LANGUAGE sql AS $$SELECT u FROM u$$;
> ERROR 42P13
CREATE FUNCTION r5b() RETURNS t LANGUAGE sql AS $$SELECT t FROM t$$;
> CREATE FUNCTION
SELECT * FROM r5b();
> 1|a
> SELECT 1
CREATE FUNCTION r5c() RETURNS pair LANGUAGE sql AS $$SELECT t FROM t$$;
> ERROR 42P13
CREATE FUNCTION r6() RETURNS dated RETURN ROW(NULL, '2020-01-01');
> CREATE FUNCTION
SELECT r6();
> (,2020-01-01)
> SELECT 1
CREATE FUNCTION r6b() RETURNS t RETURN ROW(NULL, NULL);
> CREATE FUNCTION
SELECT r6b()::text;
> (,)
> SELECT 1
CREATE FUNCTION r6c() RETURNS SETOF dated LANGUAGE sql AS $$SELECT ROW(n + 0.6, '2020-01-01') FROM t WHERE n > 0 ORDER BY s LIMIT 3$$;
> CREATE FUNCTION
SELECT * FROM r6c();
> 2|2020-01-01
> SELECT 1
CREATE FUNCTION r7() RETURNS pair RETURN ROW(1);
> ERROR 42846
CREATE FUNCTION r8() RETURNS pair RETURN ROW(true, 'a');
> ERROR 42846
CREATE FUNCTION r9(w wrapper) RETURNS wrapper RETURN w;
> CREATE FUNCTION
SELECT r9(ROW(ROW(1,'a')));
> ("(1,a)")
> SELECT 1
CREATE FUNCTION r10(p pair) RETURNS wrapper RETURN p;
> CREATE FUNCTION
SELECT r10(ROW(1,'a'));
> ("(1,a)")
> SELECT 1
CREATE FUNCTION r11() RETURNS wrapper RETURN ROW(ROW(1,'a')::pair);
> CREATE FUNCTION
SELECT r11();
> ("(1,a)")
> SELECT 1
CREATE FUNCTION r12() RETURNS pair RETURN NULL;
> ERROR 42P13
CREATE FUNCTION r13() RETURNS record LANGUAGE sql AS $$SELECT ROW(1,'a')::pair$$;
> CREATE FUNCTION
SELECT * FROM r13() x(a int, b text);
> 1|a
> SELECT 1
SELECT * FROM r13() x(s text);
> ERROR 42804
SELECT r13()::text;
> (1,a)
> SELECT 1
CREATE FUNCTION r14() RETURNS record LANGUAGE sql AS $$SELECT 1, 'a'$$;
> CREATE FUNCTION
SELECT * FROM r14() x(a int8, b varchar(3));
> 1|a
> SELECT 1
SELECT * FROM r14() x(a int);
> ERROR 42P13
CREATE FUNCTION r15(OUT a int, OUT b text) LANGUAGE sql AS $$SELECT ROW(1,'a'::text)$$;
> CREATE FUNCTION
SELECT * FROM r15();
> 1|a
> SELECT 1
CREATE FUNCTION r16() RETURNS nothing LANGUAGE sql AS $$SELECT$$;
> CREATE FUNCTION
SELECT r16();
> ()
> SELECT 1
CREATE FUNCTION r17() RETURNS int LANGUAGE sql AS $$SELECT '1'$$;
> ERROR 42P13
CREATE FUNCTION r18() RETURNS nn LANGUAGE sql AS $$SELECT 1 WHERE false$$;
> CREATE FUNCTION
SELECT r18();
> NULL
> SELECT 1
CREATE FUNCTION r19() RETURNS text LANGUAGE sql AS $$SELECT t FROM t$$;
> CREATE FUNCTION
SELECT r19();
> (1,a)
> SELECT 1
CREATE FUNCTION r20() RETURNS SETOF int LANGUAGE sql AS $$SELECT DISTINCT x FROM (VALUES (1.1),(1.2)) v(x)$$;
> CREATE FUNCTION
SELECT r20() ORDER BY 1;
> 1
> 1
> SELECT 2
CREATE FUNCTION r21() RETURNS withdom LANGUAGE sql AS $$SELECT 1, 'abcd', NULL::mood[], 1.234, '{1}'::int[]$$;
> CREATE FUNCTION
SELECT r21();
> ERROR 22001
-- A parameter's name can be followed by a field, a star or a function.
CREATE FUNCTION p1(p1 pair, n int) RETURNS text RETURN p1.n || p1.s || p1.p1.n;
> CREATE FUNCTION
SELECT p1(ROW(1,'a'), 5);
> 5a1
> SELECT 1
CREATE FUNCTION p2(r pair) RETURNS pair LANGUAGE sql AS 'SELECT p2.r.*';
> CREATE FUNCTION
SELECT p2(ROW(1,'a'));
> (1,a)
> SELECT 1
CREATE FUNCTION p3(r pair) RETURNS int RETURN r.fp + p3.r.fp;
> CREATE FUNCTION
SELECT p3(ROW(1,'a'));
> 2
> SELECT 1
CREATE FUNCTION p4(x text) RETURNS text RETURN x.upper;
> CREATE FUNCTION
SELECT p4('a');
> A
> SELECT 1
CREATE FUNCTION p5(x text) RETURNS text RETURN $2;
> ERROR 42P02
CREATE FUNCTION p6(x int, OUT y int) RETURN y;
> ERROR 42703
CREATE FUNCTION p7(x int) RETURNS int LANGUAGE sql AS 'SELECT x.*';
> ERROR 42809
CREATE FUNCTION p8(r pair) RETURNS json RETURN row_to_json(r.*);
> CREATE FUNCTION
SELECT p8(ROW(1,'a'));
> {"n":1,"s":"a"}
> SELECT 1
CREATE FUNCTION p9(r anyelement) RETURNS int LANGUAGE sql AS 'SELECT r.fp';
> CREATE FUNCTION
SELECT p9(ROW(1,'a')::pair);
> 1
> SELECT 1
-- A call that is named like a type.
CREATE FUNCTION mood(x int) RETURNS text RETURN 'fn';
> CREATE FUNCTION
SELECT mood('ok'), mood(1), mood('ok'::text);
> ok|fn|ok
> SELECT 1
SELECT public.mood('ok'), public.mood(1), public.pos(3);
> ok|fn|3
> SELECT 1
SELECT public.pos(-3);
> ERROR 23514
SELECT public.nope(1);
> ERROR 42883
SELECT pair('(1,a)');
> ERROR 42883
-- Declarations and calls that are refused.
CREATE FUNCTION vv(a int, VARIADIC b int[]) RETURNS int RETURN a + cardinality(b);
> CREATE FUNCTION
SELECT vv(a => 1, VARIADIC b => ARRAY[1]);
> 2
> SELECT 1
SELECT vv(b => ARRAY[1], VARIADIC a => 1);
> ERROR 42883
SELECT vv(a => 1, b => ARRAY[1]);
> ERROR 42883
SELECT vv(1, VARIADIC NULL);
> NULL
> SELECT 1
SELECT vv(1);
> ERROR 42883
SELECT fp(VARIADIC ROW(1,'a'));
> 1
> SELECT 1
CREATE FUNCTION amb(x int8) RETURNS int RETURN 1;
> CREATE FUNCTION
CREATE FUNCTION amb(x numeric) RETURNS int RETURN 1;
> CREATE FUNCTION
SELECT (1).amb;
> ERROR 42809
CREATE FUNCTION k8(VARIADIC a darr) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION k9(a anyarray DEFAULT 1) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42804
CREATE FUNCTION k10(a anyelement DEFAULT NULL) RETURNS int LANGUAGE sql AS 'SELECT 1';
> CREATE FUNCTION
SELECT k10();
> ERROR 42804
CREATE FUNCTION k11(a t.n%TYPE) RETURNS t.s%TYPE RETURN 'x';
> CREATE FUNCTION
CREATE FUNCTION k12(a pair.n%TYPE) RETURNS int RETURN 1;
> CREATE FUNCTION
CREATE FUNCTION k13(OUT a int, OUT b int) RETURNS pair RETURN 1;
> ERROR 42P13
CREATE FUNCTION k14(a record[]) RETURNS int RETURN 1;
> ERROR 42P13
CREATE FUNCTION k15(a t DEFAULT ROW(1.5, 'a')) RETURNS int RETURN a.n;
> CREATE FUNCTION
SELECT k15();
> 2
> SELECT 1
CREATE FUNCTION k16(a pair DEFAULT ROW(1.5, 'a')) RETURNS int RETURN a.n;
> CREATE FUNCTION
SELECT k16();
> 2
> SELECT 1
CREATE FUNCTION k17(INOUT a int DEFAULT 3, OUT b mood, VARIADIC c pos[] DEFAULT NULL) IMMUTABLE STRICT LANGUAGE sql AS $$SELECT 1, 'ok'::mood$$;
> CREATE FUNCTION
ALTER DOMAIN mood SET NOT NULL;
> ERROR 42809
ALTER DOMAIN int4 SET NOT NULL;
> ERROR 42809
ALTER DOMAIN t SET NOT NULL;
> ERROR 42809
ALTER TYPE pos ADD VALUE 'a';
> ERROR 42809
ALTER TYPE t ADD VALUE 'a';
> ERROR 42809
ALTER TYPE t RENAME TO t9;
> ERROR 42809
DROP TYPE t;
> ERROR 2BP01
DROP TYPE int4;
> ERROR 2BP01
DROP DOMAIN mood;
> ERROR 42809
-- A view can call a function as if it were a field.
CREATE VIEW av AS SELECT t.ft, (t).ft AS b, t.to_jsonb -> 's' AS j, (t.s).upper.length, (ROW(n,s)::pair).p2.n, ((t.s).upper || 'x').upper AS uu FROM t;
> CREATE VIEW
SELECT * FROM av;
> 1|1|"a"|1|1|AX
> SELECT 1
ALTER FUNCTION ft RENAME TO renamed;
> ALTER FUNCTION
ALTER TABLE t ADD ft int;
> ALTER TABLE
SELECT ft, b, length, n, uu FROM av;
> 1|1|1|1|AX
> SELECT 1
-- Records are compared by their images.
SELECT ROW('{}')::js *= ROW('{}')::js, ROW('{ }')::js *<> ROW('{}')::js;
> t|t
> SELECT 1
SELECT ROW(1.0)::record *= ROW(1.00)::record, ROW(1.0)::record = ROW(1.00)::record;
> f|t
> SELECT 1
SELECT ROW(1.0) *= ROW(1.00);
> ERROR 42883
SELECT ROW(1,2) *= ROW(1,2);
> ERROR 42883
SELECT a::text, a *< b, a *<= b, a *> b, a *>= b, a *= b, a *<> b, btrecordimagecmp(a, b), record_image_eq(a, b)
FROM unnest('{"(1,a)","(-1,a)","(1,ab)","(256,)","(0,z)","(,a)",NULL}'::pair[]) WITH ORDINALITY x (n, s, i), LATERAL (SELECT ROW(n, s)::pair, '(1,a)'::pair) y (a, b) ORDER BY i;
> (1,a)|f|t|f|t|t|f|0|t
> (-1,a)|f|f|t|t|f|t|1|f
> (1,ab)|f|f|t|t|f|t|1|f
> (256,)|f|f|t|t|f|t|1|f
> (0,z)|t|t|f|f|f|t|-1|f
> (,a)|f|f|t|t|f|t|1|f
> (,)|f|f|t|t|f|t|1|f
> SELECT 7
SELECT ROW(1,'a')::pair *= ROW(1,'2020-01-01')::dated;
> ERROR 42804
SELECT ROW(1,'a')::pair *= ROW(2,'2020-01-01')::dated;
> f
> SELECT 1
SELECT ROW(1)::record *= ROW(1, 2)::record;
> ERROR 42804
-- The catalogs.
SELECT pg_basetype('pos2'::regtype)::text, pg_basetype('int'::regtype)::text, pg_basetype('pos[]'::regtype)::text, pg_basetype('darr'::regtype)::text, pg_basetype(1)::text, pg_basetype('dpair'::regtype)::text, pg_basetype(NULL)::text, pg_basetype('t'::regtype)::text;
> integer|integer|pos[]|integer[]|NULL|pair|NULL|t
> SELECT 1
SELECT to_jsonb(d) - 'udt_catalog' - 'domain_catalog' - 'domain_default' FROM information_schema.domains d WHERE domain_name IN ('pos2', 'darr', 'v3') ORDER BY domain_name;
> {"udt_name": "_int4", "data_type": "integer[]", "scope_name": null, "udt_schema": "pg_catalog", "domain_name": "darr", "scope_schema": null, "domain_schema": "public", "interval_type": null, "numeric_scale": null, "scope_catalog": null, "collation_name": null, "dtd_identifier": "1", "collation_schema": null, "collation_catalog": null, "numeric_precision": null, "character_set_name": null, "datetime_precision": null, "interval_precision": null, "maximum_cardinality": null, "character_set_schema": null, "character_set_catalog": null, "character_octet_length": null, "numeric_precision_radix": null, "character_maximum_length": null}
> {"udt_name": "pos", "data_type": "USER-DEFINED", "scope_name": null, "udt_schema": "public", "domain_name": "pos2", "scope_schema": null, "domain_schema": "public", "interval_type": null, "numeric_scale": null, "scope_catalog": null, "collation_name": null, "dtd_identifier": "1", "collation_schema": null, "collation_catalog": null, "numeric_precision": null, "character_set_name": null, "datetime_precision": null, "interval_precision": null, "maximum_cardinality": null, "character_set_schema": null, "character_set_catalog": null, "character_octet_length": null, "numeric_precision_radix": null, "character_maximum_length": null}
> {"udt_name": "varchar", "data_type": "character varying", "scope_name": null, "udt_schema": "pg_catalog", "domain_name": "v3", "scope_schema": null, "domain_schema": "public", "interval_type": null, "numeric_scale": null, "scope_catalog": null, "collation_name": null, "dtd_identifier": "1", "collation_schema": null, "collation_catalog": null, "numeric_precision": null, "character_set_name": null, "datetime_precision": null, "interval_precision": null, "maximum_cardinality": null, "character_set_schema": null, "character_set_catalog": null, "character_octet_length": 12, "numeric_precision_radix": null, "character_maximum_length": 3}
> SELECT 3
SELECT attribute_name, is_nullable, data_type, character_maximum_length, numeric_precision, numeric_scale, attribute_udt_schema, attribute_udt_name, dtd_identifier
FROM information_schema.attributes WHERE udt_name = 'withdom' ORDER BY ordinal_position;
> a|NO|USER-DEFINED|NULL|32|0|public|nn|1
> b|YES|USER-DEFINED|3|NULL|NULL|public|v3|2
> c|YES|ARRAY|NULL|NULL|NULL|public|_mood|3
> d|YES|numeric|NULL|5|2|pg_catalog|numeric|4
> e|YES|USER-DEFINED|NULL|NULL|NULL|public|darr|5
> SELECT 5
SELECT routine_name, r.data_type, type_udt_schema, type_udt_name, is_deterministic, is_null_call, external_language,
    ordinal_position, parameter_mode, parameter_name, p.data_type, p.udt_schema, p.udt_name, parameter_default IS NULL
FROM information_schema.routines r JOIN information_schema.parameters p USING (specific_name)
WHERE routine_name IN ('k17', 'o', 'p2') ORDER BY routine_name, ordinal_position, p.udt_name;
> k17|record|pg_catalog|record|YES|YES|SQL|1|INOUT|a|integer|pg_catalog|int4|f
> k17|record|pg_catalog|record|YES|YES|SQL|2|OUT|b|USER-DEFINED|public|mood|t
> k17|record|pg_catalog|record|YES|YES|SQL|3|IN|c|ARRAY|public|_pos|f
> o|text|pg_catalog|text|NO|NO|SQL|1|IN|r|anyelement|pg_catalog|anyelement|t
> o|text|pg_catalog|text|NO|NO|SQL|1|IN|r|USER-DEFINED|public|pair|t
> o|text|pg_catalog|text|NO|NO|SQL|1|IN|r|USER-DEFINED|public|t|t
> p2|USER-DEFINED|public|pair|NO|NO|SQL|1|IN|r|USER-DEFINED|public|pair|t
> SELECT 7
SELECT udt_schema, udt_name, domain_name FROM information_schema.domain_udt_usage WHERE domain_schema = 'public' ORDER BY domain_name;
> pg_catalog|_int4|darr
> public|pair|dpair
> pg_catalog|int4|nn
> pg_catalog|int4|pos
> public|pos|pos2
> pg_catalog|varchar|v3
> SELECT 6
CREATE TABLE typed (a pos2, b mood, c int[]);
> CREATE TABLE
SELECT udt_schema, udt_name, column_name FROM information_schema.column_udt_usage WHERE table_name = 'typed' ORDER BY column_name;
> public|pos|a
> public|mood|b
> pg_catalog|_int4|c
> SELECT 3
SELECT table_name, count(*) FROM information_schema.columns
WHERE table_schema = 'information_schema' AND table_name IN ('attributes', 'domains', 'parameters', 'routines', 'user_defined_types') GROUP BY 1 ORDER BY 1;
> attributes|31
> domains|27
> parameters|32
> routines|82
> user_defined_types|29
> SELECT 5
