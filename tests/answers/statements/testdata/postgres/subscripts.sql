CREATE TABLE t (id int PRIMARY KEY, a int[], s varchar(3)[] DEFAULT '{d}', j jsonb);
> CREATE TABLE
INSERT INTO t (id) VALUES (1);
> INSERT 0 1

-- Elements. An array of one dimension grows at both ends.
UPDATE t SET a[3] = 30 RETURNING a;
> [3:3]={30}
> UPDATE 1
UPDATE t SET a[6] = 60 RETURNING a;
> [3:6]={30,NULL,NULL,60}
> UPDATE 1
UPDATE t SET a[-1] = '-10', a[4] = 40.4, a[3] = a[6] + 1, a[6] = NULL RETURNING a;
> [-1:6]={-10,NULL,NULL,NULL,61,40,NULL,NULL}
> UPDATE 1
UPDATE t SET a[id + 0.6] = a[4], s[3] = 'abc  ' RETURNING a, s;
> [-1:6]={-10,NULL,NULL,40,61,40,NULL,NULL}|{d,NULL,abc}
> UPDATE 1
UPDATE t SET (a[0], a[1]) = (SELECT 0, 1), a[(SELECT max(id) + 4 FROM t)] = 5 RETURNING a;
> [-1:6]={-10,0,1,40,61,40,5,NULL}
> UPDATE 1
UPDATE t SET s[1] = 'abcd';
> ERROR 22001
UPDATE t SET a[NULL] = 1;
> ERROR 22004
UPDATE t SET a[1][1] = 1;
> ERROR 2202E
UPDATE t SET a[2147483647] = 1;
> ERROR 54000
UPDATE t SET a[-2147483648] = 1;
> ERROR 54000
UPDATE t SET a[200000000] = 1;
> ERROR 54000

-- Slices.
UPDATE t SET a = '{1,2,3}' RETURNING a;
> {1,2,3}
> UPDATE 1
UPDATE t SET a[2:3] = '{20,30,40}' RETURNING a;
> {1,20,30}
> UPDATE 1
UPDATE t SET a[6:7] = ARRAY[6, 7], a[-1:0] = '[5:6]={-1,0}' RETURNING a;
> [-1:7]={-1,0,1,20,30,NULL,NULL,6,7}
> UPDATE 1
UPDATE t SET a[:0] = '{{8},{9}}', a[7:] = '{70}' RETURNING a;
> [-1:7]={8,9,1,20,30,NULL,NULL,6,70}
> UPDATE 1
UPDATE t SET a[:] = a || a, a[1:2] = NULL RETURNING a;
> [-1:7]={8,9,1,20,30,NULL,NULL,6,70}
> UPDATE 1
UPDATE t SET a[1:3] = '{1,2}';
> ERROR 2202E
UPDATE t SET a[1:1] = '{}';
> ERROR 2202E
UPDATE t SET a[3:2] = '{1}';
> ERROR 2202E
UPDATE t SET a[9:] = '{1}';
> ERROR 2202E
UPDATE t SET a[1:NULL] = '{1}';
> ERROR 22004
UPDATE t SET a[1:1][1:1] = '{1}';
> ERROR 2202E
UPDATE t SET a[1:2] = 1;
> ERROR 42804
UPDATE t SET a[-2147483648:2147483647] = '{1}';
> ERROR 54000
UPDATE t SET s[2:3] = '{a,abcd}';
> ERROR 22001

-- Several dimensions, which do not grow.
UPDATE t SET a = '{{1,2,3},{4,5,6},{7,8,9}}';
> UPDATE 1
UPDATE t SET a[2][3] = 0 RETURNING a;
> {{1,2,3},{4,5,0},{7,8,9}}
> UPDATE 1
UPDATE t SET a[2:3][1:2] = '{10,11,12,13}' RETURNING a;
> {{1,2,3},{10,11,0},{12,13,9}}
> UPDATE 1
UPDATE t SET a[1:1] = '{{-1,-2,-3}}' RETURNING a;
> {{-1,-2,-3},{10,11,0},{12,13,9}}
> UPDATE 1
UPDATE t SET a[2][3:] = '{{20},{21}}' RETURNING a;
> {{-1,-2,20},{10,11,21},{12,13,9}}
> UPDATE 1
UPDATE t SET a[4][1] = 0;
> ERROR 2202E
UPDATE t SET a[1:1][0:1] = '{1,2}';
> ERROR 2202E
UPDATE t SET a[1] = 0;
> ERROR 2202E
UPDATE t SET a[1][1][1][1][1][1][1] = 0;
> ERROR 54000

-- INSERT starts from NULL, and not from the default.
INSERT INTO t (id, a[2], a[4], s[2]) VALUES (2, 2, '4', 'x'), (3, NULL, 5, NULL) RETURNING *;
> 2|[2:4]={2,NULL,4}|[2:2]={x}|NULL
> 3|[2:4]={NULL,NULL,5}|[2:2]={NULL}|NULL
> INSERT 0 2
INSERT INTO t (id, a[0:1][3:4]) VALUES (4, '{1,2,3,4,5}') RETURNING a;
> [0:1][3:4]={{1,2},{3,4}}
> INSERT 0 1
INSERT INTO t (id, a[2][3], j['k']) SELECT 5, 1.5, '1' RETURNING a, j;
> [2:2][3:3]={{2}}|{"k": 1}
> INSERT 0 1
INSERT INTO t (id, a[1:2]) VALUES (6, NULL) RETURNING a;
> {}
> INSERT 0 1
INSERT INTO t (id, a[2:1]) VALUES (7, '{}') RETURNING a;
> {}
> INSERT 0 1
INSERT INTO t (id, a[(SELECT 7)]) VALUES (8, 1) RETURNING a;
> [7:7]={1}
> INSERT 0 1
INSERT INTO t (id, a[3:1]) VALUES (9, '{}');
> ERROR 54000
INSERT INTO t (id, a[:2]) VALUES (9, '{1,2}');
> ERROR 2202E
INSERT INTO t (id, a[1:2]) VALUES (9, '{1}');
> ERROR 2202E
INSERT INTO t (id, a[2147483647]) VALUES (9, 1);
> ERROR 54000
INSERT INTO t (id, a[id]) VALUES (9, 1);
> ERROR 42703
INSERT INTO t (id, a[1], a) VALUES (9, 1, '{}');
> ERROR 42701
INSERT INTO t (id, a[1]) VALUES (9, DEFAULT);
> ERROR 0A000
INSERT INTO t (id, a[1]) VALUES (2, 9) ON CONFLICT (id) DO UPDATE SET a[1] = excluded.a[1], a[t.id + 1] = 3 RETURNING a;
> {9,2,3,4}
> INSERT 0 1
MERGE INTO t USING (VALUES (2)) v (i) ON id = i WHEN MATCHED THEN UPDATE SET a[i] = 0, s[1:1] = '{m}' RETURNING a, s;
> {9,0,3,4}|{m,x}
> MERGE 1
MERGE INTO t USING (VALUES (9)) v (i) ON id = i WHEN NOT MATCHED THEN INSERT (id, a[i], a[10]) VALUES (i, 1, 2) RETURNING a;
> [9:10]={1,2}
> MERGE 1
PREPARE put AS UPDATE t SET a[$1] = $2, s[$3:] = $4, j[$5] = $6 WHERE id = 2 RETURNING a, s, j;
> PREPARE
SELECT parameter_types FROM pg_prepared_statements WHERE name = 'put';
> {integer,integer,integer,"character varying[]",text,jsonb}
> SELECT 1
EXECUTE put (5, 5, 2, '{p}', 'key', '[]');
> {9,0,3,4,5}|{m,p}|{"key": []}
> UPDATE 1

-- Mistakes.
UPDATE t SET a[1] = DEFAULT;
> ERROR 0A000
UPDATE t SET a[1] = 1, a = '{}';
> ERROR 42601
UPDATE t SET a = '{}', a[1] = 1;
> ERROR 42601
UPDATE t SET a[1] = true;
> ERROR 42804
UPDATE t SET a[1] = 'x';
> ERROR 22P02
UPDATE t SET a[true] = 1;
> ERROR 42804
UPDATE t SET id[1] = 1;
> ERROR 42804
UPDATE t SET a[1].x = 1;
> ERROR 42804
UPDATE t SET id.x = 1;
> ERROR 42804
UPDATE t SET a[count(*)] = 1;
> ERROR 42803

-- jsonb makes what is missing on the way.
DELETE FROM t WHERE id > 1;
> DELETE 8
UPDATE t SET j['a'] = '1' RETURNING j;
> {"a": 1}
> UPDATE 1
UPDATE t SET j['b']['c'][2]['d'] = '"x"', j['a'] = NULL RETURNING j;
> {"a": null, "b": {"c": [null, null, {"d": "x"}]}}
> UPDATE 1
UPDATE t SET j['b']['c'][-3] = 'true', j['b']['c']['4'] = '4', j[1] = j['b']['c'][2] RETURNING j;
> {"1": {"d": "x"}, "a": null, "b": {"c": [true, null, {"d": "x"}, null, 4]}}
> UPDATE 1
UPDATE t SET j['e'][-2][1] = '0' RETURNING j;
> {"1": {"d": "x"}, "a": null, "b": {"c": [true, null, {"d": "x"}, null, 4]}, "e": [[null, 0]]}
> UPDATE 1
UPDATE t SET j['b']['c'][-6] = '0';
> ERROR 22023
UPDATE t SET j['b']['c']['x'] = '0';
> ERROR 22P02
UPDATE t SET j['a']['x'] = '0';
> ERROR 22023
UPDATE t SET j['b']['c'][1][0] = '0';
> ERROR 22023
UPDATE t SET j[NULL] = '0';
> ERROR 22004
UPDATE t SET j['a':'b'] = '0';
> ERROR 42804
UPDATE t SET j[1.5] = '0';
> ERROR 42804
UPDATE t SET j['a'] = 1;
> ERROR 42804
UPDATE t SET j['a'] = 'x';
> ERROR 22P02
INSERT INTO t (id, j[2]) VALUES (2, '1') RETURNING j;
> [null, null, 1]
> INSERT 0 1
INSERT INTO t (id, j['2']) VALUES (3, '1') RETURNING j;
> {"2": 1}
> INSERT 0 1
INSERT INTO t (id, j[0][0], j[1]['k']) VALUES (4, '1', '2') RETURNING j;
> [[1], {"k": 2}]
> INSERT 0 1
INSERT INTO t (id, j[-1]) VALUES (5, '1') RETURNING j;
> ERROR 22023
UPDATE t SET j = '5';
> UPDATE 4
UPDATE t SET j[0] = '1';
> ERROR 22023
