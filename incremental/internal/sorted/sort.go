package sorted

import (
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql/meter"
)

const (
	// CompareWork is what a meter counts for one comparison in a sort.
	CompareWork = 16
	// shortSort is the most items that are sorted with no check for a cancel. They take a few milliseconds.
	shortSort = 1 << 14
)

// Sort calls sort, which is slices.SortFunc or slices.SortStableFunc, and gives up if the step is cancelled.
func Sort[T any](in *flow.Instance, sort func([]T, func(a, b T) int), items []T, compare func(a, b T) int) error {
	if len(items) <= shortSort {
		sort(items, compare)
		return nil
	}
	return sortLong(in.Meter(), sort, items, compare)
}

func sortLong[T any](m meter.Meter, sort func([]T, func(a, b T) int), items []T, compare func(a, b T) int) (err error) {
	defer meter.Catch(&err)
	sort(items, func(a, b T) int {
		m.Work(CompareWork)
		return compare(a, b)
	})
	return nil
}
