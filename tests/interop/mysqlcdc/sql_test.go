package mysqlcdc

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

// A pair is a Weir with the source shop, and the MySQL database of that name.
type pair struct {
	*testing.T
	mysql *database.MySQL
	weir  *server.Server
}

func (p pair) up(script string) []string {
	p.Helper()
	return p.mysql.Rows("USE shop; " + script)
}

// agree flushes, and compares what queries give on both sides.
func (p pair) agree(queries ...string) {
	p.Helper()
	p.weir.Exec("FLUSH")
	for _, query := range queries {
		sameRows(p.T, query, p.weir.Rows(query), p.up(query))
	}
}

func (p pair) refused(statement, code, words string) {
	p.Helper()
	_, err := server.Query(p.Context(), p.weir.Conn, statement)
	if server.Code(err) != code || !strings.Contains(fmt.Sprint(err), words) {
		p.Fatalf("%s: got %v, want %s with %q", statement, err, code, words)
	}
}

// TestThroughSQL uses a server that ignores case in the names of tables, as the driver's own tests do not.
func TestThroughSQL(t *testing.T) {
	mysql := startMySQL(t, "--lower-case-table-names=1")
	for _, c := range []struct {
		name string
		run  func(pair)
	}{
		{"a commit is in every view after FLUSH", testFlush},
		{"DDL is followed", testDefinitions},
		{"steady cascades are followed", testCascades},
		{"RESYNC heals a lost log", testLostLog},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := pair{T: t, mysql: mysql, weir: server.Start(t, engine.Options{})}
			mysql.Rows(`DROP DATABASE shop; CREATE DATABASE shop CHARSET utf8mb4; USE shop;
				CREATE TABLE customers (id int PRIMARY KEY, name varchar(20));
				CREATE TABLE orders (id int PRIMARY KEY, customer int, amount decimal(8, 2));
				INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
				INSERT INTO orders VALUES (1, 1, 9.5), (2, 2, 1)`)
			p.weir.Exec(createSource(mysql))
			c.run(p)
		})
	}
}

func testFlush(p pair) {
	p.weir.Exec("IMPORT FOREIGN SCHEMA shop FROM SERVER shop INTO public")
	p.weir.Exec("CREATE MATERIALIZED VIEW spent AS SELECT name, sum(amount) AS amount FROM orders JOIN customers c ON c.id = customer GROUP BY name")
	p.weir.Exec("CREATE MATERIALIZED VIEW latest AS SELECT max(id) AS id, count(*) AS n FROM orders")
	p.weir.Exec("CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM spent")
	session := p.mysql.Session(p.T, "shop")
	for id := 3; id < 100; id++ {
		if err := session.Exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 1, 1)", id)); err != nil {
			p.Fatal(err)
		}
		p.weir.Exec("FLUSH")
		got := p.weir.Rows("SELECT * FROM latest, total, spent WHERE name = 'Ada'")
		sameRows(p.T, "the views", got, []string{fmt.Sprintf("%d|%d|%d.50|Ada|%d.50", id, id, id+8, id+7)})
	}
}

func testDefinitions(p pair) {
	const all = "SELECT * FROM orders ORDER BY id"
	p.weir.Exec("CREATE TABLE orders (*) FROM shop TABLE 'Orders'")
	p.weir.Exec("CREATE TABLE customers (id bigint, name text) FROM shop TABLE 'SHOP.customers'")
	p.weir.Exec("CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM orders")
	for _, script := range []string{
		"ALTER TABLE ORDERS ADD note text AFTER id; UPDATE orders SET note = 'rush' WHERE id = 1",
		"ALTER TABLE orders ADD state enum('new', 'paid') NOT NULL FIRST; INSERT INTO orders VALUES ('paid', 3, NULL, 1, 2)",
		"ALTER TABLE orders MODIFY customer bigint, DROP note; UPDATE orders SET customer = 5000000000 WHERE id = 2",
		`CREATE TABLE _orders_new LIKE orders; ALTER TABLE _orders_new ADD rank_ int DEFAULT 4;
			INSERT INTO _orders_new (id, amount) SELECT id, amount FROM orders;
			RENAME TABLE orders TO _orders_old, _orders_new TO Orders; DROP TABLE _orders_old`,
		"TRUNCATE Shop.ORDERS; INSERT INTO orders (id, amount) VALUES (7, 7)",
	} {
		p.up(script)
		p.agree(all)
	}

	if err := p.weir.Stop(); err != nil {
		p.Fatal(err)
	}
	p.up(`ALTER TABLE orders ADD a int; INSERT INTO orders (id, a) VALUES (8, 8); ALTER TABLE orders DROP rank_;
		UPDATE orders SET amount = 3; ALTER TABLE orders ADD b varchar(3) DEFAULT 'b' AFTER id; INSERT INTO orders (id, b) VALUES (9, 'c')`)
	p.weir.Restart()
	p.agree(all)
	sameRows(p.T, "total", p.weir.Rows("TABLE total"), []string{"6.00"})

	p.up("ALTER TABLE orders RENAME COLUMN a TO c; INSERT INTO customers VALUES (3, 'Cy')")
	p.refused("FLUSH", "0A000", `renamed to "c"`)
	p.refused("TABLE total", "0A000", "orders")
	sameRows(p.T, "customers", p.weir.Rows("SELECT count(*) FROM customers"), []string{"3"})
	p.weir.Exec("ALTER TABLE orders RESYNC")
	p.agree(all, "SELECT * FROM customers ORDER BY id")
}

// testCascades deletes parents faster than their children can be copied.
func testCascades(p pair) {
	p.up(`CREATE TABLE n (n int); INSERT INTO n WITH RECURSIVE c (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM c WHERE n < 900) TABLE c;
		INSERT INTO customers SELECT n, '' FROM n;
		INSERT INTO orders SELECT 1000 * a.n + b.n, a.n, 1 FROM n a, n b WHERE b.n < 30;
		ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE`)
	session := p.mysql.Session(p.T, "shop")
	stop := keepDoing(p.T, func(context.Context) {
		err := session.Exec("BEGIN", "SELECT max(id), min(id) INTO @newest, @oldest FROM customers", "DELETE FROM customers WHERE id = @oldest",
			"INSERT INTO customers VALUES (@newest + 1, '')", "INSERT INTO orders SELECT 1000 * (@newest + 1) + n, @newest + 1, 1 FROM n WHERE n < 30", "COMMIT")
		if err != nil {
			p.Error(err)
		}
	})
	p.weir.Exec("IMPORT FOREIGN SCHEMA shop LIMIT TO (customers, orders) FROM SERVER shop INTO public")
	p.weir.Exec("CREATE MATERIALIZED VIEW orphans AS SELECT o.id FROM orders o LEFT JOIN customers c ON c.id = customer WHERE c.id IS NULL")
	seen := map[string]bool{}
	eventually(p.T, "the tables go on changing", func() bool {
		sameRows(p.T, "orphans", p.weir.Rows("TABLE orphans"), nil)
		seen[p.weir.Rows("SELECT min(customer) FROM orders")[0]] = true
		return len(seen) > 5
	})
	p.weir.Exec("FLUSH")
	stop()
	p.agree("SELECT count(*), sum(id) FROM orders", "SELECT * FROM customers ORDER BY id")
}

func testLostLog(p pair) {
	p.weir.Exec("CREATE TABLE orders (*) FROM shop TABLE 'orders'")
	p.weir.Exec("CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM orders")
	p.up("RESET BINARY LOGS AND GTIDS; UPDATE orders SET amount = 2")
	// The source has already read every GTID that the server has now, so only the driver can tell.
	p.refused("FLUSH", "72000", "reset")
	p.weir.Exec("ALTER SOURCE shop RESYNC")
	p.up("INSERT INTO orders VALUES (3, 1, 1)")
	p.agree("SELECT * FROM orders ORDER BY id")
	sameRows(p.T, "total", p.weir.Rows("TABLE total"), []string{"5.00"})
}
