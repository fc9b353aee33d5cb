package deploy_test

import (
	"strings"
	"testing"
)

// The objects come before what they need, and a body has semicolons in it.
const withFunctions = `
CREATE MATERIALIZED VIEW dues AS SELECT id, taxed(amount) AS due, taxed(id) AS whole FROM big(5);
CREATE FUNCTION big(low int) RETURNS SETOF orders BEGIN ATOMIC SELECT * FROM orders WHERE amount > low; END;
CREATE FUNCTION taxed(x numeric) RETURNS numeric LANGUAGE sql AS $$ SELECT x * rate(); $$;
CREATE FUNCTION taxed(x int) RETURNS int RETURN x;
CREATE TABLE orders (id int PRIMARY KEY, amount numeric DEFAULT rate() * 10, gross numeric AS taxed(amount));
CREATE FUNCTION rate() RETURNS int RETURN 2;
CREATE INDEX by_due ON orders (taxed(amount));
COMMENT ON FUNCTION taxed(int) IS 'untaxed';
REVOKE EXECUTE ON FUNCTION big FROM PUBLIC;
`

func TestFunctionsAreDeployed(t *testing.T) {
	s := start(t)
	s.apply(file(withFunctions))
	s.Exec("INSERT INTO orders (id) VALUES (1)")
	s.expect("SELECT * FROM dues", "1|40|1")
	s.expectActions(s.plan(file(strings.Replace(withFunctions, " SELECT x * rate(); ", "select x*rate();", 1))), "")
	s.expectActions(s.plan(file(strings.Join(s.Dump(), ";\n"))), "")

	// A stored column or an index that a replacement changes is computed again.
	edited := strings.Replace(withFunctions, "RETURN 2", "RETURN 3", 1)
	s.apply(file(edited))
	s.Exec("INSERT INTO orders (id) VALUES (2)")
	s.expect("SELECT * FROM dues ORDER BY id", "1|60|1 2|90|2")
	s.expect("SELECT gross FROM orders ORDER BY id", "60 90")
	s.expect("SELECT id FROM orders WHERE taxed(amount) = 60", "1")

	// No replacement can change the type of a result, so the function is made anew under its callers.
	edited = strings.Replace(edited, "RETURNS int RETURN 3", "RETURNS numeric RETURN 0.5", 1)
	s.apply(file(edited))
	s.expect("SELECT * FROM dues ORDER BY id", "1|10.0|1 2|15.0|2")
	s.expect("SHOW FUNCTIONS", "big(integer) rate() taxed(integer) taxed(numeric)")

	// Its rows follow the table that a function returns.
	edited = strings.Replace(edited, "AS taxed(amount))", "AS taxed(amount), note text DEFAULT 'new')", 1)
	s.apply(file(edited))
	s.expect("SELECT note FROM big(25)", "new")

	// A call goes over to another overload when its own is taken away.
	edited = strings.NewReplacer("CREATE FUNCTION taxed(x int) RETURNS int RETURN x;", "", "taxed(int)", "taxed").Replace(edited)
	s.apply(file(edited))
	s.expect("SELECT whole FROM dues ORDER BY id", "0.5 1.0")
}

func TestFunctionsThatCannotBeDeployed(t *testing.T) {
	s := start(t)
	s.fails("APPLY "+file("CREATE FUNCTION f() RETURNS int RETURN g();\nCREATE FUNCTION g() RETURNS int RETURN f();"), "42P17", "cycle")
	s.fails("APPLY "+file("CREATE FUNCTION f() RETURNS int RETURN 1;\nCREATE FUNCTION f() RETURNS int RETURN 2;"), "42723", "already exists")
	s.fails("APPLY "+file("CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$\n\nSELECT nothing$$;"), "42703", "f.sql:3")

	s.apply(file("CREATE FUNCTION f() RETURNS int RETURN 1"))
	s.Exec("CREATE SCHEMA other; CREATE TABLE other.t (a int, b int AS a + f())")
	s.fails("APPLY "+file("CREATE FUNCTION f() RETURNS int RETURN 2"), "2BP01", "column b of table t depends on it")
}

func TestDomainsFollowDeployedFunctions(t *testing.T) {
	const text = `
CREATE TABLE t (n small);
CREATE DOMAIN small AS int CHECK (is_small(VALUE));
CREATE FUNCTION is_small(n int) RETURNS bool RETURN n < 5;`
	s := start(t)
	s.apply(file(text))
	s.fails("INSERT INTO t VALUES (7)", "23514", "small")
	s.apply(file(strings.Replace(text, "< 5", "< 9", 1)))
	s.Exec("INSERT INTO t VALUES (7)")
	s.fails("APPLY "+file(text), "23514", "violate")
}

// Each change leaves a call that must be written otherwise than it was.
func TestCallsSurviveADump(t *testing.T) {
	s := start(t)
	s.Exec(`CREATE SCHEMA crm;
		CREATE TYPE crm.mood AS ENUM ('ok');
		CREATE TABLE people (id int, name text);
		CREATE FUNCTION title(p people) RETURNS text RETURN 'Dr ' || p.name;
		CREATE FUNCTION crm.shout(x text) RETURNS text RETURN upper(x);
		CREATE FUNCTION half(x numeric) RETURNS numeric RETURN x / 2;
		CREATE FUNCTION shifted(x numeric DEFAULT half(2) + length('ab'::varchar)) RETURNS numeric RETURN x;
		CREATE TABLE sums (n int CHECK (half(n) > 0), d numeric DEFAULT half(x => 4));
		SET search_path = public, crm;
		CREATE FUNCTION greeting(p people) RETURNS text RETURN (p.title).shout;
		CREATE VIEW shown AS SELECT people.title, title(people) AS called, (name).shout.length, people.greeting, (id).half, mood('ok') FROM people;
		RESET search_path`)
	s.Exec(`ALTER FUNCTION crm.shout RENAME TO yell;
		CREATE FUNCTION half(x int) RETURNS numeric RETURN 0;
		CREATE FUNCTION length(x varchar) RETURNS int RETURN 0;
		ALTER TABLE people ADD title int;
		ALTER TABLE people RENAME TO staff`)
	restored := start(t)
	s.CheckDump(restored.Server, nil, nil)
	for _, each := range []site{s, restored} {
		each.Exec("INSERT INTO staff VALUES (1, 'Ann', 7)")
		each.expect("SELECT title, called, length, greeting, round(half, 1), mood FROM shown", "Dr Ann|Dr Ann|3|DR ANN|0.5|ok")
		each.expect("INSERT INTO sums (n) VALUES (1) RETURNING round(d), round(shifted())", "2|3")
	}
}

func TestAnAmbiguousOverloadNeedsItsCallersChanged(t *testing.T) {
	const first, second = "CREATE FUNCTION g(x int) RETURNS int RETURN x;", "CREATE FUNCTION g(x int, y int DEFAULT 1) RETURNS int RETURN y;"
	s := start(t)
	s.apply(file(first + "CREATE VIEW one AS SELECT g(1)"))
	s.apply(file(first + second + "CREATE VIEW one AS SELECT g(1, 2)"))
	s.expect("SELECT g FROM one", "2")

	s.apply(file(first))
	s.Exec("CREATE SCHEMA other; CREATE VIEW other.one AS SELECT g(1)")
	s.fails("APPLY "+file(first+second), "2BP01", "ambiguous")
}
