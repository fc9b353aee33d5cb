package group

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/rowwise"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// maxFilters is the number of filters that firsts can tell apart.
const maxFilters = 63

// firsts is a view's DISTINCT over an input that only inserts, and whose equal values
// are identical. It needs no counts, and so emits at once.
//
// Law:   a key is output when it first occurs, and again whenever it first
// passes one of the filters, with a boolean per filter that says which.
// State: key -> a bit per filter passed, until the frontier seals the key's time.
// Cost:  one lookup per row.
type firsts struct {
	keyOrder []int
	width    int   // of the key; the filters' columns follow
	filters  []int // a column each, or -1 for the filter that all rows pass
	seen     *storage.Map
	clock    *flow.Clock

	keys   changelog.Keys
	rows   []int32
	value  []byte
	result *changelog.Batch
	limit  int
}

// buildFirsts adds the stages of firsts over some columns of the node's input. A nil filter passes every row.
func buildFirsts(site *flow.Site, key []int, timeKey *int, filters []*int) *flow.Stage {
	picked, types := slices.Clone(key), plan.Pick(site.InputTypes(0), key)
	columns := make([]int, len(filters))
	for i, filter := range filters {
		if columns[i], types = -1, append(types, sql.Bool.Type()); filter != nil {
			columns[i], picked = len(picked), append(picked, *filter)
		}
	}
	keyOrder := plan.KeyOrder(leading(len(key)), timeKey)
	// Any part of the key brings equal keys together, and its words are the cheapest to hash.
	route := slices.DeleteFunc(leading(len(key)), func(i int) bool { return !types[i].IsWord() })
	if !slices.Contains(route, len(key)-1) {
		route = keyOrder
	}
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		f := &firsts{keyOrder: keyOrder, width: len(key), filters: columns, seen: in.Map(0), result: changelog.NewBatch(types, 0), limit: in.BatchRows}
		if timeKey != nil {
			f.clock = in.Clock(flow.Own, *timeKey)
		}
		return f, nil
	}, flow.Edge{From: rowwise.Pick(site, picked, site.From[0]), Key: route})
}

func (f *firsts) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	f.keys.Encode(b, f.keyOrder)
	if err := f.seen.Prefetch(b.Len(), f.keys.At); err != nil {
		return err
	}
	f.rows = f.rows[:0]
	f.result.Reset()
	for row := range b.Len() {
		var passes uint64
		for i, column := range f.filters {
			if column < 0 || b.Columns[column].Words[row] != 0 {
				passes |= 1 << i
			}
		}
		value, found, err := f.seen.Get(f.keys.At(row))
		if err != nil {
			return err
		}
		passed, _ := binary.Uvarint(value)
		if found && passes&^passed == 0 {
			continue
		}
		f.value = binary.AppendUvarint(f.value[:0], passed|passes)
		if err := f.seen.Put(f.keys.At(row), f.value); err != nil {
			return err
		}
		for i, flag := range f.result.Columns[f.width:] {
			flag.AppendWord(int64(passes &^ passed >> i & 1))
		}
		f.rows, f.result.Weights = append(f.rows, int32(row)), append(f.result.Weights, 1)
	}
	for i, column := range f.result.Columns[:f.width] {
		column.AppendRows(b.Columns[i], f.rows)
	}
	return out.Emit(f.result)
}

func (f *firsts) Seal(*flow.Output) error {
	if bound := f.clock.Sealed(); bound != nil {
		f.seen.Expire(bound)
	}
	return nil
}
