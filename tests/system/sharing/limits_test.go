package sharing

import (
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A view may stop for want of memory. Its arrangement may not, since the server would stop with it, and again at each start.
func TestARowThatIsTooLargeToComputeWithStopsOnlyItsView(t *testing.T) {
	s := shop{server.Start(t, engine.Options{Memory: 64 << 20}), t}
	s.Exec(`CREATE TABLE customers (id int PRIMARY KEY);
		CREATE TABLE orders (id int PRIMARY KEY, customer int, status text);
		INSERT INTO customers VALUES (1)`)
	s.create("v", "SELECT count(*) FROM orders JOIN customers ON customers.id = customer WHERE upper(status || status || status || status) = 'AAAA'")
	s.want(listArrangements, "orders|(customer)|0|1")
	s.Exec("INSERT INTO orders VALUES (1, 1, repeat('x', 6000000))")
	if _, err := server.Query(t.Context(), s.Conn, "TABLE v"); server.Code(err) != "53200" {
		t.Fatalf("got %v", err)
	}
	s.Restart()
	s.Exec("UPDATE orders SET status = 'a'")
	s.Exec("ALTER MATERIALIZED VIEW v REBUILD")
	s.want("TABLE v", "1")
}
