package query

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/txn"
)

// AddIntermediate gives the scope a list of rows, which may be nil, for the statement's later plans to scan.
func (s *Scope) AddIntermediate(id catalog.ID, rows *txn.RowList) {
	if s.intermediates == nil {
		s.intermediates = map[catalog.ID]*txn.RowList{}
	}
	s.intermediates[id] = rows
}

// DropIntermediates closes those lists.
func (s *Scope) DropIntermediates() {
	for _, rows := range s.intermediates {
		rows.Close()
	}
	s.intermediates = nil
}
