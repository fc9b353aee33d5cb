package refill

import (
	"slices"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

func TestAKeyIsVisitedOnceInEachRound(t *testing.T) {
	touched := newTouchedKeys([]int{0}, storage.Scratch())
	for _, round := range []struct{ ids, want []int64 }{
		{ids: []int64{3, 1, 3, 2, 1}, want: []int64{3, 1, 2}},
		{},
		{ids: []int64{2, 2, 4}, want: []int64{2, 4}},
	} {
		var got, want []string
		rows := changelog.NewBatch([]sql.Type{sql.Int8.Type()}, 0)
		for _, id := range round.ids {
			rows.AppendValues(1, sql.WordValue(id))
		}
		for _, id := range round.want {
			want = append(want, string(changelog.AppendWordKey(nil, id)))
		}
		if err := touched.add(rows); err != nil {
			t.Fatal(err)
		}
		err := touched.drain(func(key []byte) error {
			got = append(got, string(key))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("the keys %v gave %q, %v", round.ids, got, err)
		}
	}
}
