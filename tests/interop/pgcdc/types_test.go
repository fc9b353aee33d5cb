package pgcdc

import (
	"fmt"
	"testing"
)

// kindsTable has a column of each type that Weir has, and of many that it lacks.
const kindsTable = `
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(8,2);
CREATE DOMAIN dear AS price CHECK (VALUE > 0);
CREATE TABLE kinds (id int PRIMARY KEY, flag bool, small int2, big int8, object oid, single float4, double float8,
	free numeric, fixed numeric(24,4), coarse numeric(5,-2), word text, short varchar(5), padded char(3), label name, bytes bytea,
	day date, clock time, clock3 time(3), stamp timestamp, zoned timestamptz(2), span interval, months interval year to month,
	uid uuid, doc json, docb jsonb, ints int[], words text[], grid numeric(4,1)[][], stamps timestamptz[], cost dear,
	mood mood, moods mood[], pair pair, host inet, net cidr, mac macaddr, cash money, bits varbit, zone timetz, range int4range,
	ranges int4multirange, place point, vector tsvector, markup xml, class regclass, letter "char", lsn pg_lsn, toasted text);`

// kindsRows adds four rows, from an id on.
const kindsRows = `
INSERT INTO kinds VALUES (%d, true, -32768, 9223372036854775807, 4294967295, 1.1, 1e-300,
	-12345678901234567890.123400, 0.0001, 12300, 'é"\ 😀', 'ab ', 'x', 'name', '\x00ff10',
	'1969-12-31', '24:00:00', '01:02:03.004', '1900-01-02 03:04:05.678901', '2024-02-29 12:34:56.78+02', '-1 year 2 days -26:03:04.5', '14 months',
	'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": 1,  "a": [null]}', '{"k": 1.50}', '{1,NULL,-3}', '{"a,b",NULL,""}', '{{1.5,2},{3,NULL}}',
	'{"2020-01-01 00:00+01"}', 9.99, 'ok', '{sad,ok}', (1, 'a b'), '10.0.0.1', '10.0.0.0/8', '08:00:2b:01:02:03', 12.34, B'101', '01:02:03+04',
	'[1,5)', '{[1,2),[4,6)}', '(1,2)', 'a fat cat', '<a>b</a>', 'pg_class', 'x', '1/2A', ` + large + `);
INSERT INTO kinds (id) VALUES (%[1]d + 1);
INSERT INTO kinds (id, single, double, free, fixed, day, stamp, zoned, span, word, bytes, ints, pair, docb)
	VALUES (%[1]d + 2, 'NaN', '-Infinity', 'Infinity', 'NaN', 'infinity', 'infinity', '-infinity', 'infinity', '', '', '{}', (NULL, NULL), 'null');
INSERT INTO kinds (id, single, double, free, fixed, day, stamp, zoned, ints)
	VALUES (%[1]d + 3, '-0', 4.9e-324, 0.000, 10000, '4713-01-01 BC', '294000-01-01', '0044-03-15 12:00+00 BC', '[0:1]={7,8}');`

func TestEveryTypeArrivesBySnapshotAndByLog(t *testing.T) {
	postgres := startPostgres(t)
	p := newPair(t, postgres, kindsTable+fmt.Sprintf(kindsRows, 10)+`
		CREATE TABLE bag (LIKE kinds); ALTER TABLE bag REPLICA IDENTITY FULL; INSERT INTO bag TABLE kinds; INSERT INTO bag TABLE kinds`)
	// The database's own settings must not change how values are spelled.
	for _, setting := range []string{"DateStyle = 'German'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Kolkata'", "bytea_output = escape",
		"extra_float_digits = -5", "statement_timeout = 1", "transaction_timeout = '1s'", "default_transaction_read_only = on"} {
		p.up("ALTER DATABASE " + p.database + " SET " + setting)
	}
	p.weir.Exec(p.source("shop", "postgres", ""))
	p.weir.Exec(`IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public`)
	queries := []string{`SELECT * FROM kinds ORDER BY id`, `SELECT * FROM bag ORDER BY id`}
	p.agree(queries...)
	p.want(`SELECT DISTINCT pg_typeof(cost), pg_typeof(mood), pg_typeof(grid), pg_typeof(class) FROM kinds`, "numeric|text|numeric[]|text")
	p.want(`SELECT DISTINCT pg_typeof(host), pg_typeof(net), pg_typeof(mac), pg_typeof(bits), pg_typeof(zone) FROM kinds`,
		"inet|cidr|macaddr|bit varying|time with time zone")

	p.up(fmt.Sprintf(kindsRows, 20) + `UPDATE kinds SET small = 7 WHERE id IN (10, 20); DELETE FROM kinds WHERE id = 11`)
	p.agree(queries...)
	// A table with no key finds a row by all of its values, so the log must give just what the snapshot did.
	p.up(`UPDATE bag SET small = 1 WHERE ctid IN (SELECT min(ctid) FROM bag GROUP BY id)`)
	p.agree(`SELECT * FROM bag ORDER BY id, small`)
	p.want(`SELECT rows_in FROM weir.pipeline WHERE name = 'bag'`, "16")
}
