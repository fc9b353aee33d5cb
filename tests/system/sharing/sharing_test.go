package sharing

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	byRegion = "SELECT region, sum(amount) FROM orders JOIN customers ON customers.id = customer GROUP BY 1"
	byStatus = "SELECT status, count(*) FROM customers c, orders o WHERE o.customer = c.id AND c.region > 1 GROUP BY 1"
	padded   = "SELECT count(region) FROM orders LEFT JOIN customers ON customers.id = customer"
)

type shop struct {
	*server.Server
	t *testing.T
}

func openShop(t *testing.T, tuning engine.Tuning) shop {
	s := shop{server.Start(t, engine.Options{Tuning: tuning}), t}
	s.Exec(`CREATE TABLE customers (id int PRIMARY KEY, region int, name text);
		CREATE TABLE orders (id int PRIMARY KEY, customer int, status text, amount int);
		INSERT INTO customers SELECT id, id % 4 FROM generate_series(1, 20) id;
		INSERT INTO orders SELECT id, id % 25, 's' || id % 3, id FROM generate_series(1, 500) id`)
	return s
}

func (s shop) create(name, query string) { s.Exec("CREATE MATERIALIZED VIEW " + name + " AS " + query) }

func (s shop) want(query string, rows ...string) {
	s.t.Helper()
	if got := s.Rows(query); !slices.Equal(got, rows) {
		s.t.Errorf("%s\ngave %q\nwant %q", query, got, rows)
	}
}

// current checks that a view equals its query.
func (s shop) current(view, query string) {
	s.t.Helper()
	if got, want := oracle.Ask(s.t, s.Conn, "TABLE "+view), oracle.Ask(s.t, s.Conn, query); !got.Equal(want) {
		s.t.Errorf("%s has\n%s\nand not\n%s", view, got, want)
	}
}

const listArrangements = `SELECT "table", key, rows, users FROM weir.arrangements ORDER BY 1, 2`

func TestAnArrangementIsMadeForItsFirstUserAndGoesWithItsLast(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.create("a", byRegion)
	s.create("b", padded)
	s.Exec("CREATE SINK c AS " + byStatus + " WITH (connector = 'blackhole')")
	s.want(listArrangements, "orders|(customer)|500|3")
	s.want("SELECT sum(state_rows) FROM weir.operators WHERE operator LIKE '%join'", "0")
	s.want("SELECT relname FROM pg_class WHERE oid >= 16384 AND relkind <> 'i' ORDER BY 1", "a", "b", "customers", "orders")

	s.Exec("DROP MATERIALIZED VIEW a; DROP SINK c")
	s.Restart()
	s.want(listArrangements, "orders|(customer)|500|1")
	s.Exec("UPDATE customers SET id = id + 20 WHERE id < 5")
	s.current("b", padded)
	s.Exec("CREATE OR REPLACE MATERIALIZED VIEW b AS SELECT count(*) FROM orders")
	s.want(listArrangements)
	s.create("a", byRegion)
	s.Exec("DROP TABLE orders CASCADE")
	s.want(listArrangements)
}

// startEndless begins to make a view that is never filled, and returns once that reads its arrangement.
func (s shop) startEndless() (pid uint32, ended <-chan error) {
	conn, result := s.Connect(), make(chan error, 1)
	go func() {
		_, err := server.Query(context.Background(), conn, `CREATE MATERIALIZED VIEW v AS
			SELECT count(*) FROM (SELECT amount FROM orders JOIN customers ON customers.id = customer) o, generate_series(1, amount * 1000000000::bigint)`)
		result <- err
	}()
	for len(s.Rows("SELECT FROM weir.arrangements WHERE users = 1")) == 0 && len(result) == 0 {
		time.Sleep(time.Millisecond)
	}
	return conn.PgConn().PID(), result
}

func TestAViewThatIsNeverMadeLeavesNoArrangement(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	pid, ended := s.startEndless()
	s.Exec(fmt.Sprintf("SELECT pg_cancel_backend(%d)", pid))
	if err := <-ended; server.Code(err) != "57014" {
		t.Fatalf("got %v", err)
	}
	s.want(listArrangements)

	_, ended = s.startEndless()
	s.Exec("BACKUP TO 'copy'")
	s.Restart()
	<-ended
	s.want(listArrangements)
	// The backup has the arrangement and not the view, as a crash would leave them.
	dir := filepath.Join(t.TempDir(), "data")
	if err := engine.Restore(filepath.Join(s.Options.Files, "copy"), dir, nil); err != nil {
		t.Fatal(err)
	}
	shop{server.Start(t, engine.Options{Dir: dir}), t}.want(listArrangements)
}

func TestAnArrangementListsOnlyTheRowsWithTheValuesAskedFor(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	query := strings.Replace(byRegion, "GROUP BY", "WHERE status = 's0' AND amount > 100 GROUP BY", 1)
	s.create("v", query)
	s.want(listArrangements, "orders|(customer) where status = 's0'|166|1")
	s.Exec("UPDATE orders SET status = 's0' WHERE id % 7 = 0")
	s.Exec("UPDATE customers SET region = region + 1")
	s.current("v", query)
}

func TestExplainAndOperatorsSayWhatIsShared(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.create("a", byRegion)
	s.create("b", byStatus)
	s.create("c", padded)
	s.want("SELECT view, shared FROM weir.operators WHERE shared IS NOT NULL ORDER BY 1",
		"a|computed once with b; shares arrangements with c", "b|computed once with a; shares arrangements with c", "c|shares arrangements with a, b")
	s.want("EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT name, amount FROM orders JOIN customers ON customers.id = customer",
		"Delta join of customers, orders on customers.id = orders.customer",
		"  computed once with a, b; shares arrangements with c",
		"  a change of customers reads orders by the shared arrangement (customer)",
		"  a change of orders reads customers by its key (id)",
		"Result: changing")
	s.Exec("CREATE ROLE analyst; GRANT SELECT ON a TO analyst; SET ROLE analyst")
	s.want("SELECT shared FROM weir.operators WHERE shared IS NOT NULL", "computed once with 1 other; shares arrangements with 1 other")
	s.want(listArrangements)
}

func TestAViewMayKeepItsOwnRows(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.Exec("CREATE MATERIALIZED VIEW v WITH (share_joins = false) AS " + byRegion)
	s.want("SELECT operator, state_rows FROM weir.operators WHERE operator LIKE '%join'", "join|520")
	s.want(listArrangements)
	s.Exec("CREATE OR REPLACE MATERIALIZED VIEW v AS " + byRegion)
	s.want(listArrangements, "orders|(customer)|500|1")
	s.current("v", byRegion)
}

func TestAnUpdateOfOtherColumnsReachesNoOperator(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.create("joined", byRegion)
	s.create("alone", "SELECT customer, max(amount) FROM orders GROUP BY 1")
	const work = "SELECT sum(rows_in) FROM weir.operators"
	before := s.Rows(work)
	s.Exec("UPDATE orders SET status = 'paid'; UPDATE customers SET name = 'x'")
	s.want(work, before...)
	s.Exec("UPDATE orders SET status = 'sent', amount = CASE WHEN id % 2 = 0 THEN amount ELSE -amount END")
	s.current("joined", byRegion)
}

func TestSharedJoinsFollowAlteredTables(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.create("v", byRegion)
	s.Exec("ALTER MATERIALIZED VIEW v PAUSE")
	for _, statement := range []string{
		"UPDATE orders SET amount = amount + 1 WHERE id % 3 = 0",
		"ALTER TABLE orders ALTER id TYPE bigint",
		"INSERT INTO orders VALUES (5000000000, 3, 'new', 7)",
		"ALTER TABLE orders ADD COLUMN paid boolean DEFAULT true",
		"ALTER TABLE orders DROP COLUMN status",
		"ALTER TABLE orders RENAME TO sales",
		"UPDATE customers SET region = region + 1",
		"ALTER TABLE sales RENAME TO orders",
		"ALTER MATERIALIZED VIEW v RESUME",
		"UPDATE customers SET region = region + 1 WHERE id = 3",
	} {
		s.Exec(statement)
	}
	s.current("v", byRegion)
}

// The arrangement still has the narrow type, and its large change is read back from the disk.
func TestAnArrangementListsNumericKeysThatHaveBeenWidened(t *testing.T) {
	s := shop{server.Start(t, engine.Options{Tuning: engine.Tuning{SpillBytes: 64 << 10, DirtyBytes: 256 << 10}}), t}
	s.Exec(`CREATE TABLE customers (id int PRIMARY KEY, region int);
		CREATE TABLE orders (id numeric(3,0) PRIMARY KEY, customer int);
		INSERT INTO customers SELECT n, n % 3 FROM generate_series(0, 9) n`)
	const query = "SELECT region, count(*) FROM orders JOIN customers ON customers.id = customer GROUP BY region"
	s.create("v", query)
	s.Exec("ALTER TABLE orders ALTER id TYPE numeric")
	s.Exec("ALTER MATERIALIZED VIEW v PAUSE")
	s.Exec("UPDATE customers SET region = region + 1")
	s.Exec("CHECKPOINT")
	s.Exec("INSERT INTO orders SELECT n / 4.0, n % 10 FROM generate_series(1, 40000) n; UPDATE customers SET region = region + 1")
	s.Exec("ALTER MATERIALIZED VIEW v RESUME")
	s.current("v", query)
}

// Such changes are sorted on disk, and make the table, its arrangement and the views lag, each by itself.
func TestSharedJoinsFollowTransactionsThatSpill(t *testing.T) {
	s := openShop(t, engine.Tuning{SpillBytes: 64 << 10, DirtyBytes: 256 << 10})
	s.create("a", byRegion)
	s.create("b", byStatus)
	s.Exec("ALTER MATERIALIZED VIEW b PAUSE")
	for _, statements := range []string{
		"INSERT INTO orders SELECT id, id % 3000, 's' || id % 5, id FROM generate_series(501, 20000) id",
		"INSERT INTO customers SELECT id, id % 7 FROM generate_series(21, 2500) id; UPDATE orders SET customer = customer / 2",
		"UPDATE customers SET region = region + 1; DELETE FROM orders WHERE id % 5 = 0",
	} {
		s.Exec(statements)
		s.current("a", byRegion)
	}
	s.Restart()
	s.Exec("ALTER MATERIALIZED VIEW b RESUME")
	s.Exec("UPDATE orders SET customer = customer + 1; UPDATE customers SET region = region - 2")
	s.current("a", byRegion)
	s.current("b", byStatus)
}

func TestAnArrangementIsNoRelationToThoseWhoGuessItsOID(t *testing.T) {
	s := openShop(t, engine.Tuning{})
	s.create("v", byRegion)
	s.want(`SELECT id::oid::regclass FROM generate_series(16384, 16400) id
		WHERE id::oid::regclass::text <> id::text OR pg_relation_size(id::oid) IS NOT NULL ORDER BY id`, "customers", "orders", "v")
}
