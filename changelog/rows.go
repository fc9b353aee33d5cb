package changelog

import "github.com/weirdb/weir/sql"

// DecodeRows returns a batch of rows that AppendRow wrote, which takes the given weights as its own.
// It works a column at a time, so each vector is made once and at its size.
func DecodeRows(types []sql.Type, rows [][]byte, weights []int64) *Batch {
	b := &Batch{Columns: make([]*sql.Vector, len(types)), Weights: weights}
	// Moving an offset, unlike slicing a row anew, writes no pointer.
	next := make([]int, len(rows))
	for i, t := range types {
		if t.IsWord() {
			b.Columns[i] = decodeWords(t, rows, next)
		} else {
			b.Columns[i] = decodeStrings(t, rows, next)
		}
	}
	return b
}

// fieldAt returns where the bytes of the field at an offset of a row start and end.
func fieldAt(row []byte, at int) (start, end int, null bool) {
	if at < len(row) && row[at]-1 < 0x7f {
		return at + 1, at + int(row[at]), false
	}
	return longOrNullFieldAt(row, at)
}

func longOrNullFieldAt(row []byte, at int) (start, end int, null bool) {
	field, null, rest := nextField(row[at:])
	end = len(row) - len(rest)
	return end - len(field), end, null
}

func decodeWords(t sql.Type, rows [][]byte, next []int) *sql.Vector {
	v := &sql.Vector{Type: t, Words: make([]int64, len(rows))}
	for i, row := range rows {
		start, end, null := fieldAt(row, next[i])
		v.Words[i], next[i] = decodeWord(row[start:end]), end
		if null {
			v.MarkNull(i)
		}
	}
	return v
}

func decodeStrings(t sql.Type, rows [][]byte, next []int) *sql.Vector {
	v := &sql.Vector{Type: t, Offsets: make([]uint32, len(rows)+1)}
	for i, row := range rows {
		start, end, null := fieldAt(row, next[i])
		v.Offsets[i+1], next[i] = v.Offsets[i]+uint32(end-start), end
		if null {
			v.MarkNull(i)
		}
	}
	v.Data = make([]byte, v.Offsets[len(rows)])
	for i, row := range rows {
		field := v.Data[v.Offsets[i]:v.Offsets[i+1]]
		copy(field, row[next[i]-len(field):])
	}
	return v
}
