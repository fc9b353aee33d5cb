package gtid

import (
	"math/rand/v2"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/google/uuid"
)

func TestSetsAgreeWithMaps(t *testing.T) {
	var ids []ID
	for _, source := range []ID{{Server: uuid.UUID{1}}, {Server: uuid.UUID{1}, Tag: mysql.NewTag("night")}, {Server: uuid.UUID{2}, Tag: mysql.NewTag("a")}} {
		for n := range int64(6) {
			ids = append(ids, ID{Server: source.Server, Tag: source.Tag, Number: n + 1})
		}
	}
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		draw := func() (s Set, members map[ID]bool) {
			members = map[ID]bool{}
			for range r.IntN(30) {
				id := ids[r.IntN(len(ids))]
				s.Add(id)
				members[id] = true
			}
			return s, members
		}
		a, inA := draw()
		b, inB := draw()
		union, rest := a.Union(b), a.Without(b)
		for _, id := range ids {
			if a.Has(id) != inA[id] || union.Has(id) != (inA[id] || inB[id]) || rest.Has(id) != (inA[id] && !inB[id]) {
				t.Fatalf("seed %d: %s, with %s and %s", seed, id, a, b)
			}
		}
		if b.Covers(a) != rest.IsEmpty() || a.Count() != int64(len(inA)) {
			t.Fatalf("seed %d: %s and %s", seed, a, b)
		}
		p := Position{Executed: a, Prepared: b, Last: Landmark{ID: ids[r.IntN(len(ids))], Committed: r.Uint64N(2) * seed}}
		if read, err := ParsePosition(p.Text()); err != nil || p.Text() == "" || read.Text() != p.Text() || !read.Executed.Covers(a) {
			t.Fatalf("seed %d: %s is read as %s: %v", seed, p.Text(), read.Text(), err)
		}
	}
}
