package sinks_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// keyedBy returns the statement that makes the sink from a query, with more options.
func (s *site) keyedBy(query, options string) string {
	return strings.Replace(s.create, "FROM t WITH (", "AS "+query+" WITH ("+options+", ", 1)
}

func TestASinkWaitsWhileTwoRowsShareItsKey(t *testing.T) {
	eachSink(t, "upsert debezium", func(t *testing.T, s *site) {
		s.Exec("CREATE TABLE loose (id int, k int, v int); INSERT INTO loose VALUES (1, 1, 10), (2, 2, 20)")
		s.Exec(s.keyedBy("SELECT k, v FROM loose", "primary_key = 'k'") + "; FLUSH")
		// The new row is greater than the old one, less, and equal to it.
		for i, v := range []int{11, 9, 9} {
			s.Exec(fmt.Sprintf("INSERT INTO loose VALUES (%d, 1, %d)", 10+i, v))
			refuses(t, s.Server, "FLUSH", "23505")
			s.Restart()
			refuses(t, s.Server, "FLUSH", "23505")
			awaitStatus(t, s.Conn, "failed", "primary_key (k)")
			s.Exec(fmt.Sprintf("DELETE FROM loose WHERE k = 1 AND id < %d; FLUSH", 10+i))
			s.expect(fmt.Sprint("1|", v), "2|20")
		}
		for _, m := range s.messages() {
			if m.value == "" {
				t.Errorf("the key %s was deleted, though it always had a row", m.key)
			}
		}
	})
}

func TestASinkIsExactWheneverItsKeyIsUnique(t *testing.T) {
	for _, onError := range []string{"", ", on_error = 'skip'"} {
		s := newSite(t, kafka.Fake(t), "debezium")
		s.Exec("INSERT INTO t VALUES (0, 0), (4, 0)")
		const query = "SELECT k % 4 AS k, v FROM t"
		s.Exec(s.keyedBy(query, "primary_key = 'k'"+onError))
		random := rand.New(rand.NewPCG(1, 2))
		for range 40 {
			s.Exec(fmt.Sprintf("DELETE FROM t WHERE k IN (%d, %d, %[3]d); INSERT INTO t VALUES (%[3]d, %d)",
				random.IntN(8), random.IntN(8), random.IntN(8), random.IntN(3)))
			shared, err := server.Query(t.Context(), s.Conn, "SELECT k % 4 FROM t GROUP BY 1 HAVING count(*) > 1")
			must(t, err)
			if len(shared) > 0 && onError == "" {
				refuses(t, s.Server, "FLUSH", "23505")
				continue
			}
			s.Exec("FLUSH")
			want, err := server.Query(t.Context(), s.Conn, "SELECT k % 4, min(v) FROM t GROUP BY 1")
			must(t, err)
			s.expect(want...)
		}
	}
}

func TestOnlyAKeyThatIsNotProvedIsChecked(t *testing.T) {
	s := newSite(t, nil, "debezium")
	s.Exec("CREATE TABLE events (k int, v int) APPEND ONLY")
	for query, checked := range map[string]bool{
		"SELECT k, v FROM t":                        false,
		"SELECT v AS k, count(*) FROM t GROUP BY v": false,
		"SELECT k, v FROM events":                   false,
		"SELECT v AS k, k AS v FROM t":              true,
	} {
		lines, err := server.Query(t.Context(), s.Conn, "EXPLAIN "+s.keyedBy(query, "primary_key = 'k'"))
		must(t, err)
		if plan := strings.Join(lines, "\n"); strings.Contains(plan, "Check that the key is unique") != checked {
			t.Errorf("%s has the plan\n%s", query, plan)
		}
	}
}

func TestAKeyIsCheckedWhateverTheSinksInput(t *testing.T) {
	for _, c := range []struct{ query, options string }{
		{"SELECT k, v, to_json(k) AS doc FROM loose", "primary_key = 'doc'"},
		{"SELECT k, v FROM loose", "primary_key = 'k', snapshot = false"},
		{"SELECT k, v FROM loose EMIT EVERY INTERVAL '1 hour'", "primary_key = 'K'"},
		{"SELECT k, v, at FROM loose JOIN timed USING (k)", "primary_key = 'k, at'"},
	} {
		s := newSite(t, nil, "debezium")
		s.Exec(`CREATE TABLE loose (k int, v int);
			CREATE TABLE timed (k int, at timestamptz, WATERMARK FOR at AS at - INTERVAL '1 second') APPEND ONLY;
			INSERT INTO timed VALUES (0, '2020-06-01'); ` + s.keyedBy(c.query, c.options))
		s.Exec("INSERT INTO timed VALUES (1, '2020-01-01'); INSERT INTO loose VALUES (1, 1), (1, 2)")
		refuses(t, s.Server, "FLUSH", "23505")
		s.Exec("DELETE FROM loose WHERE v = 1; FLUSH")
		s.expect("1|2")
		s.Exec("INSERT INTO loose VALUES (1, 3); ALTER SINK out RESYNC")
		refuses(t, s.Server, "FLUSH", "23505")
		s.Exec("DELETE FROM loose WHERE v = 2; FLUSH")
		s.expect("1|3")
	}
}
