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

// placesAt returns those of some places that have one of the given offsets. Both are in order.
func placesAt(places []WALPlace, offsets []int64) (kept []WALPlace) {
	if len(places) == 0 || len(offsets) == 0 {
		return nil
	}
	first, _ := slices.BinarySearchFunc(places, offsets[0], func(p WALPlace, offset int64) int { return cmp.Compare(p.Offset, offset) })
	kept = make([]WALPlace, 0, min(len(places), len(offsets)))
	for places = places[first:]; len(places) > 0 && len(offsets) > 0; {
		switch order := cmp.Compare(places[0].Offset, offsets[0]); {
		case order > 0:
			offsets = offsets[1:]
		case order == 0:
			kept = append(kept, places[0])
			fallthrough
		default:
			places = places[1:]
		}
	}
	return kept
}
