package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// selectEqual returns the rows in which a boolean's word is want; a NULL's is 0.
// It has no branch to mispredict. Here and below, dst may be rows.
func selectEqual(dst []int32, test function.Arg, want int64, rows []int32) []int32 {
	dst = slices.Grow(dst[:0], len(rows))[:len(rows)]
	kept, words := 0, test.Words
	for _, i := range rows {
		dst[kept] = i
		kept += int(words[i&test.Mask] ^ want ^ 1)
	}
	return dst[:kept]
}

// selectUndecided returns the rows in which a boolean is NULL or not decisive.
func selectUndecided(dst []int32, test function.Arg, decisive int64, rows []int32) []int32 {
	dst = dst[:0]
	for _, i := range rows {
		if test.WordAt(i) != decisive || test.NullAt(i) {
			dst = append(dst, i)
		}
	}
	return dst
}

func appendNulls(dst []int32, a function.Arg, rows []int32) []int32 {
	if !a.HasNulls() {
		return dst
	}
	for _, i := range rows {
		if a.NullAt(i) {
			dst = append(dst, i)
		}
	}
	return dst
}

// begin readies v to take n results by position. Unless every row will be
// written, it clears the words.
func begin(v *sql.Vector, n int, everyRow bool) {
	if v.Reset(); v.IsWord() {
		if v.Words = slices.Grow(v.Words, n)[:n]; !everyRow {
			clear(v.Words)
		}
	}
}

func finish(v *sql.Vector, n int) {
	if !v.IsWord() {
		function.PadBytes(v, n)
	}
}

// copyRow writes a row of a to v. Rows must come in ascending order.
func (b *batch) copyRow(v *sql.Vector, a function.Arg, row int32) {
	if a.NullAt(row) {
		v.MarkNull(int(row))
	}
	if v.IsWord() {
		v.Words[row] = a.WordAt(row)
		return
	}
	if !function.HasRoom(v, len(a.BytesAt(row))) {
		v.MarkNull(int(row))
		b.failures = append(b.failures, Failure{Row: row, Err: function.ErrTooLarge})
		return
	}
	b.meter.Keep(len(a.BytesAt(row)))
	function.PadBytes(v, int(row))
	v.AppendBytes(a.BytesAt(row))
}
