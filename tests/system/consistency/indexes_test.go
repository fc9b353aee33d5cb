package consistency

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// Sessions race to take a few keys, and now and then write a row for which the index fails. Meanwhile the index
// is made and dropped. Whenever it exists, it must hold for every row, and find all that the table has.
func TestAnExpressionIndexHoldsUnderConcurrentWrites(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (id int PRIMARY KEY, n int, live bool); INSERT INTO t SELECT i, 1, false FROM generate_series(100, 5000) i")
	stop := make(chan struct{})
	var writers sync.WaitGroup
	for seed := range uint64(3) {
		conn, r := s.Connect(), rand.New(rand.NewPCG(seed, 0))
		writers.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
				}
				write := fmt.Sprintf("INSERT INTO t VALUES (%d, %d, %t) ON CONFLICT (id) DO UPDATE SET n = excluded.n, live = excluded.live",
					r.IntN(4), r.IntN(8), r.IntN(2) == 0)
				_, err := server.Query(t.Context(), conn, write)
				if code := server.Code(err); err != nil && code != "23505" && code != "22012" {
					t.Errorf("%s: %v", write, err)
					return
				}
			}
		})
	}
	defer writers.Wait()
	defer close(stop)

	const check = `SELECT count(*) FILTER (WHERE n = 0), count(*) - count(DISTINCT 12 / nullif(n, 0)),
		count(*) - (SELECT count(*) FROM t WHERE live AND 12 / n > 0) FROM t WHERE coalesce(live, false)`
	for made := 0; made < 10; {
		_, err := server.Query(t.Context(), s.Conn, "CREATE UNIQUE INDEX i ON t ((12 / n)) WHERE live")
		if code := server.Code(err); code == "23505" || code == "22012" {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		made++
		for range 5 {
			if got := s.Rows(check); got[0] != "0|0|0" {
				t.Fatalf("failing, repeated and lost rows: %s", got[0])
			}
		}
		s.Exec("DROP INDEX i")
	}
}
