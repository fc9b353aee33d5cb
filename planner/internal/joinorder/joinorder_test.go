package joinorder_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/planner/internal/joinorder"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/plantest"
	"github.com/weirdb/weir/planner/internal/rewrite"
)

func ordered(t testing.TB, text string) *logical.Query {
	t.Helper()
	q := plantest.Bind(t, text)
	rewrite.Inline(q)
	rewrite.PushFilters(q)
	joinorder.Query(q, false, nil)
	return q
}

// scrambled returns a join of n tables, whose conditions form a random tree, in random order.
func scrambled(r *rand.Rand, n int) string {
	var from, where []string
	for _, i := range r.Perm(n) {
		from = append(from, fmt.Sprint("keyed t", i))
		if i > 0 {
			where = append(where, fmt.Sprintf("t%d.id = t%d.a%s", i, r.IntN(i), []string{"", " + 1"}[r.IntN(2)]))
		}
	}
	return "SELECT 1 FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(where, " AND ")
}

func TestConnectedTablesNeedNoCrossProduct(t *testing.T) {
	const tables = 64
	for seed := range uint64(20) {
		joins := plantest.All[*logical.Join](ordered(t, scrambled(rand.New(rand.NewPCG(seed, 0)), tables)))
		for _, j := range joins {
			if len(j.On) != 1 || len(joins) != tables-1 {
				t.Fatalf("seed %d: one of %d joins has %d conditions", seed, len(joins), len(j.On))
			}
		}
	}
}

func TestConditionThatCanFailWaitsForTheLastJoin(t *testing.T) {
	q := ordered(t, "SELECT 1 FROM bag x JOIN bag y ON x.a = y.a AND x.b / y.b = 1 JOIN bag z ON z.id = y.id")
	if got := plantest.Format(q, plantest.All[*logical.Join](q)[0].On...); !strings.Contains(got, "/") {
		t.Errorf("the last join has only %s", got)
	}
}

func TestKeysAreJoinedBeforeManyToMany(t *testing.T) {
	q := ordered(t, "SELECT 1 FROM bag x, bag y, keyed z WHERE x.a = y.a AND y.b = z.id")
	if got := plantest.Format(q, plantest.All[*logical.Join](q)[1].On...); got != "b = id" {
		t.Errorf("the first join is on %s", got)
	}
}
