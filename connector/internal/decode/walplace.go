package decode

import (
	"cmp"
	"slices"
)

// A WALPlace is where the change of a message lies in PostgreSQL's write-ahead log. The rows of a snapshot have none.
type WALPlace struct {
	// Offset is the Kafka record's.
	Offset int64
	// LSN is the change's position, and Committed that of the last commit before its transaction's, or zero.
	LSN, Committed uint64
	// Changed is when its transaction committed, in milliseconds, or zero.
	Changed int64
	// Origin stands for the connector and the upstream table.
	Origin uint32
}

// WALPlaceOf returns the place of a row's message, or nil if it has none.
func (o *Output) WALPlaceOf(row int) *WALPlace {
	if len(o.WALPlaces) == 0 {
		return nil
	}
	i, found := slices.BinarySearchFunc(o.WALPlaces, o.Offsets[row], func(p WALPlace, offset int64) int { return cmp.Compare(p.Offset, offset) })
	if !found {
		return nil
	}
	return &o.WALPlaces[i]
}
