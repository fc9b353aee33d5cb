package functions_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

const groupsPerAggregate = 25

func TestEveryAggregateAgreesWithPostgreSQL(t *testing.T) {
	conn := connect(t)
	for _, s := range aggregate.All() {
		if s.Synopsis {
			continue // PostgreSQL has none.
		}
		t.Run(s.ID, func(t *testing.T) {
			for _, types := range instances(&s.Prototype) {
				compareAggregate(t, conn, s, types)
			}
		})
	}
}

func aggregateSQL(s *aggregate.Signature, args []string) string {
	last := len(args) - 1
	switch {
	case s.Class == aggregate.Window:
		return fmt.Sprintf("%s(%s) OVER ()", s.Name, strings.Join(args, ", "))
	case s.OrderedSet:
		return fmt.Sprintf("%s(%s) WITHIN GROUP (ORDER BY %s)", s.Name, strings.Join(args[:last], ", "), args[last])
	case last < 0:
		return s.Name + "(*)"
	default:
		return fmt.Sprintf("%s(%s)", s.Name, strings.Join(args, ", "))
	}
}

func compareAggregate(t *testing.T, conn *pgx.Conn, declared *aggregate.Signature, types []sql.Type) {
	s, match, err := aggregate.Resolve(declared.Name, types)
	if err != nil {
		t.Fatal(err)
	}
	call := aggregateSQL(s, placeholders(len(types)))
	checkType(t, conn, "SELECT "+withArguments(call, types, func(int) string { return "NULL" }), match.Type)
	if s.Class != aggregate.Accumulated && s.Class != aggregate.Collected {
		return
	}
	pool, random := sample(s.Name, types), rand.New(rand.NewPCG(2, 3))
	for g := range groupsPerAggregate {
		var rows [][]*string
		for range g % 5 {
			row := slices.Clone(pool[random.IntN(len(pool))])
			if s.OrderedSet && len(rows) > 0 {
				copy(row, rows[0][:len(row)-1])
			}
			rows = append(rows, slices.Repeat([][]*string{row}, 1+random.IntN(2))...)
		}
		got, want := weirAggregate(t, s, match, rows, pool), postgresAggregate(t, conn, s, types, rows)
		if got != want && !(s.Class == aggregate.Accumulated && floatsDiffer(match.Type, rows, got, want)) {
			t.Errorf("%s on %v over %s: got %s, want %s", call, types, describe(slices.Concat(rows...)), got, want)
		}
	}
}

// floatsDiffer excuses PostgreSQL's rounding at each row, and what it makes of
// intermediate results at the ends of the range. Weir rounds once.
func floatsDiffer(t sql.Type, rows [][]*string, got, want string) bool {
	if !t.Is(sql.Float4) && !t.Is(sql.Float8) {
		return false
	}
	all := describe(slices.Concat(rows...))
	extreme := slices.ContainsFunc(list("e308 | e38 | e-320 | e-40 | 92233"), func(s string) bool { return strings.Contains(all, s) })
	return extreme || near(got, want, 1e-6)
}

func weirAggregate(t *testing.T, s *aggregate.Signature, m function.Match, rows, pool [][]*string) string {
	out := sql.NewVector(m.Type, 1)
	var failure *sql.Error
	if s.Class == aggregate.Accumulated {
		// Every value comes and goes around the rows, and must leave no trace.
		a := s.NewAccumulator()
		states := [][]byte{make([]byte, a.Size())}
		a.Update(states, input(vectors(t, m.Args, pool), len(pool), 3))
		a.Update(states, input(vectors(t, m.Args, rows), len(rows), 1))
		a.Update(states, input(vectors(t, m.Args, pool), len(pool), -3))
		failure = a.Result(out, states[0])
	} else {
		args, counts := counted(t, s, m.Args, rows)
		failure = s.Collector()(&function.Env{Zone: zone}, new(meter.Meter), out, args, counts)
	}
	if failure != nil {
		return "error " + string(failure.Code)
	}
	return quoted(m.Type, out.Value(0))
}

func input(args []*sql.Vector, n int, weight int64) aggregate.Input {
	in := aggregate.Input{Args: args, Weights: slices.Repeat([]int64{weight}, n), Groups: make([]int32, n)}
	for i := range n {
		in.Rows = append(in.Rows, int32(i))
	}
	return in
}

// counted returns the rows as a collector takes them.
func counted(t *testing.T, s *aggregate.Signature, types []sql.Type, rows [][]*string) ([]*sql.Vector, []int64) {
	if last := len(types) - 1; s.OrderedSet {
		rows = slices.Clone(rows)
		slices.SortStableFunc(rows, func(a, b []*string) int {
			v := vectors(t, types, [][]*string{a, b})[last]
			if v.HasNulls() {
				return strings.Compare(fmt.Sprint(v.IsNull(0)), fmt.Sprint(v.IsNull(1)))
			}
			return codec.Compare(v.Type, v.Value(0), v.Value(1))
		})
	}
	var distinct [][]*string
	var counts []int64
	for i, row := range rows {
		if i == 0 || !slices.Equal(row, rows[i-1]) {
			distinct, counts = append(distinct, row), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return vectors(t, types, distinct), counts
}

func postgresAggregate(t *testing.T, conn *pgx.Conn, s *aggregate.Signature, types []sql.Type, rows [][]*string) string {
	call := withArguments(aggregateSQL(s, placeholders(len(types))), types, func(j int) string {
		if s.OrderedSet && j < len(types)-1 {
			return fmt.Sprintf("(@1::text[])[%d]", j+1)
		}
		return fmt.Sprintf("(@1::text[])[i * %d + %d]", len(types), j+1)
	})
	query := "SELECT format('%L', " + strings.ReplaceAll(call, "@", "$") + ") FROM generate_series(0, $2 - 1) i WHERE $1::text[] IS NOT NULL"
	var outcome string
	err := conn.QueryRow(t.Context(), query, append([]*string{}, slices.Concat(rows...)...), len(rows)).Scan(&outcome)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "error " + failure.Code
	}
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
