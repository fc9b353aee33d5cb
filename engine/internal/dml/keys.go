package dml

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/indexing"
)

// mappersOf returns a mapper for each partial or expression index among some.
func mappersOf(indexes []*catalog.Object) (mappers []indexMapper) {
	for _, index := range indexes {
		if index.IsComputed() {
			mappers = append(mappers, indexMapper{index.ID, indexing.NewMapper(index)})
		}
	}
	return mappers
}

type indexMapper struct {
	index catalog.ID
	*indexing.Mapper
}

// add logs some of b's rows as inserted, unless an expression of an index fails for one.
func (w *Writer) add(b *changelog.Batch, from, to int) error {
	for _, mapper := range w.mappers {
		if _, err := mapper.Entries(b.Slice(from, to), indexing.Refuse); err != nil {
			return err
		}
	}
	return w.log.Append(b, from, to, 1)
}

// entry returns the entry that a row has under a unique key, as a batch and a position in that. The batch is nil if it has none.
func (w *Writer) entry(key *catalog.Object, b *changelog.Batch, row int) (*changelog.Batch, int, error) {
	for _, mapper := range w.mappers {
		if mapper.index != key.ID {
			continue
		}
		entries, err := mapper.Entries(b.Slice(row, row+1), indexing.Refuse)
		if err != nil || entries.Len() == 0 {
			return nil, 0, err
		}
		return entries, 0, nil
	}
	return b, row, nil
}
