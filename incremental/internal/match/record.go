package match

import (
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/sql"
)

// A record is what a stream keeps of a partition, followed by rows. Those are the ones from the next attempt's
// start on, and the few before it that it can look back on. If the partition is parked they are in chunks
// instead, and only the last few follow the record.
type record struct {
	// The cursor's start counts from the first row.
	cursor
	duty
	// chunks is zero unless the partition is parked.
	chunks int64
}

// A duty says what is arranged for a partition's undecided attempt.
type duty struct {
	// alarm is the frontier at which the partition is to be scanned again, or Never.
	alarm int64
	// listed says that it is among those that are scanned when the input ends.
	listed bool
}

var (
	noDuty      = duty{alarm: flow.Never}
	emptyRecord = record{duty: noDuty}
)

func appendVarints(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// cutVarints reads a number into each place, and returns the rest of data.
func cutVarints(data []byte, places ...*int64) []byte {
	for _, place := range places {
		*place, data = keyed.CutVarint(data)
	}
	return data
}

func (r *record) append(dst []byte) []byte {
	return appendVarints(dst, int64(r.start), r.number, int64(r.covered), r.alarm, sql.BoolValue(r.listed).Word, r.chunks)
}

func cutRecord(data []byte) (r record, rest []byte) {
	var start, covered, listed int64
	rest = cutVarints(data, &start, &r.number, &covered, &r.alarm, &listed, &r.chunks)
	r.start, r.covered, r.listed = int(start), int(covered), listed != 0
	return r, rest
}
