package refill

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
)

// An outcome says how far a stored row could be refilled.
type outcome = byte

const (
	refilled outcome = iota
	// kept has no message that is known to be its last.
	kept
	// partlyRefilled has a NULL in a column whose last value is not at hand.
	partlyRefilled

	outcomes
)

// maxKeyChanges bounds the changes of key that a value is followed back through.
const maxKeyChanges = 64

// refill returns the values that a stored row is to have.
func (r *replay) refill(key []byte, stored []sql.Value) ([]sql.Value, outcome, error) {
	versions, err := load(r.versions, key)
	if err != nil {
		return nil, kept, err
	}
	return r.choose(versions, stored)
}

// refillDeleted is the upsert.Reviser of the table.
func (r *replay) refillDeleted(change uint64, row []byte) (_ []byte, err error) {
	var versions []version
	switch {
	case change != 0:
		versions, err = load(r.oldKeys, numberKey(change))
	case r.deleted != nil:
		versions = []version{*r.deleted}
	}
	if err != nil {
		return nil, err
	}
	rows := changelog.NewBatch(r.table.Types(), 2)
	rows.AppendEncoded(row, 1)
	values, _, err := r.choose(versions, rows.Row(0))
	if err != nil {
		return nil, err
	}
	rows.AppendValues(1, values...)
	return changelog.AppendRow(nil, rows.Columns, 1), nil
}

// choose returns a stored row with the values of the version that it is.
//
// A key's only version is its last if no message is missing. Otherwise an older message might pass
// for the last, so a version counts only if it has every value of the stored row that is not NULL.
func (r *replay) choose(versions []version, stored []sql.Value) ([]sql.Value, outcome, error) {
	certain := len(versions) == 1 && !r.incomplete
	for _, v := range slices.Backward(versions) {
		values, result, err := r.over(&v, stored)
		if err != nil || certain || r.onlyFills(stored, values) {
			return values, result, err
		}
	}
	return stored, kept, nil
}

// over returns a stored row with the values that a version has.
func (r *replay) over(v *version, stored []sql.Value) ([]sql.Value, outcome, error) {
	r.scratch.Reset()
	r.scratch.AppendEncoded(v.row, 1)
	values, result := r.scratch.Row(0), refilled
	for i, column := range r.table.Columns {
		state := v.state(i)
		if state == inOldKey {
			var err error
			values[i], state, err = r.valueInOldKey(v.Change, i)
			if err != nil {
				return nil, kept, err
			}
		}
		if state != known || column.Hidden || column.ProcessingTime {
			values[i] = stored[i]
		}
		if state == missing && stored[i].Null {
			result = partlyRefilled
		}
	}
	return values, result, nil
}

// valueInOldKey returns what a column held before a change of key.
func (r *replay) valueInOldKey(change uint64, column int) (sql.Value, cellState, error) {
	for range maxKeyChanges {
		old, err := load(r.oldKeys, numberKey(change))
		if err != nil || len(old) == 0 {
			return sql.Null, missing, err
		}
		if state := old[0].state(column); state != inOldKey {
			return changelog.RowValue(old[0].row, column, r.table.Columns[column].Type), state, nil
		}
		change = old[0].Change
	}
	return sql.Null, missing, nil
}

// onlyFills reports whether some values differ from a stored row's only in its NULLs, and in what is computed.
func (r *replay) onlyFills(stored, values []sql.Value) bool {
	for i, column := range r.table.Columns {
		if column.Computed == nil && !stored[i].Null && !sameValue(stored[i], values[i]) {
			return false
		}
	}
	return true
}

func sameValue(a, b sql.Value) bool {
	return a.Null == b.Null && (a.Null || (a.Word == b.Word && bytes.Equal(a.Bytes, b.Bytes)))
}
