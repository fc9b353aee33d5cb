package changelog

import (
	"encoding/binary"
	"math/bits"

	"github.com/weirdb/weir/sql"
)

// A row is its fields end to end. A field is a uvarint, zero for NULL and
// otherwise one more than the length of the bytes that follow. A word is
// zigzagged and written little-endian without its high zero bytes.
//
// Trailing NULLs are left out, so a row keeps its bytes when its relation gains
// a column. Two rows are identical exactly when their bytes are. A row does not
// mark its own end. Rows are stored, so the format is fixed.

// AppendRow appends one row of the given vectors. A nil vector counts as NULL.
func AppendRow(dst []byte, columns []*sql.Vector, row int) []byte {
	end := len(dst)
	for _, v := range columns {
		switch {
		case v == nil || v.IsNull(row):
			dst = append(dst, 0)
			continue
		case v.IsWord():
			dst = appendWord(dst, v.Words[row])
		default:
			field := v.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(field))+1), field...)
		}
		end = len(dst)
	}
	return dst[:end]
}

func appendWord(dst []byte, w int64) []byte {
	u := uint64(w<<1) ^ uint64(w>>63)
	size := (bits.Len64(u) + 7) >> 3
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(size+1)), u)
	return dst[:len(dst)-8+size]
}

// DecodeRow appends a row's fields to the given vectors. The field of a nil
// vector is skipped, as are fields past the last vector.
func DecodeRow(columns []*sql.Vector, row []byte) {
	at := 0
	for _, v := range columns {
		header := 0
		if at < len(row) {
			header = int(row[at])
			at++
		}
		if header >= 0x80 {
			long, size := binary.Uvarint(row[at-1:])
			header, at = int(long), at-1+size
		}
		if header == 0 {
			if v != nil {
				v.AppendNull()
			}
			continue
		}
		// Where the row goes on for long enough, a short field is read by one load of a fixed width.
		start, size := at, header-1
		at += size
		switch {
		case v == nil:
		case v.IsWord() && start+8 <= len(row):
			u := binary.LittleEndian.Uint64(row[start:]) & (1<<(8*uint(size)) - 1)
			v.AppendWord(unzigzag(u))
		case v.IsWord():
			v.AppendWord(decodeWord(row[start:at]))
		case size <= shortField && start+shortField <= len(row) && len(v.Data)+shortField <= cap(v.Data):
			end := len(v.Data)
			field := [shortField]byte(row[start:])
			*(*[shortField]byte)(v.Data[end : end+shortField]) = field
			v.Data = v.Data[:end+size]
			v.EndBytes()
		default:
			v.AppendBytes(row[start:at])
		}
	}
}

// shortField is the most bytes that are copied without a call.
const shortField = 16

// RowValue returns one field of a row. Its bytes belong to the row.
func RowValue(row []byte, column int, t sql.Type) sql.Value {
	for range column {
		_, _, row = nextField(row)
	}
	field, null, _ := nextField(row)
	switch {
	case null:
		return sql.Null
	case t.IsWord():
		return sql.WordValue(decodeWord(field))
	default:
		return sql.Value{Bytes: field}
	}
}

// AppendEncoded adds a row that AppendRow wrote.
func (b *Batch) AppendEncoded(row []byte, weight int64) {
	DecodeRow(b.Columns, row)
	b.Weights = append(b.Weights, weight)
}

func nextField(row []byte) (field []byte, null bool, rest []byte) {
	if len(row) == 0 {
		return nil, true, nil
	}
	size, skip := uint64(row[0]), 1
	if size >= 0x80 {
		size, skip = binary.Uvarint(row)
	}
	if size == 0 {
		return nil, true, row[skip:]
	}
	end := skip + int(size) - 1
	return row[skip:end], false, row[end:]
}

func decodeWord(field []byte) int64 {
	var u uint64
	if n := len(field); n >= 4 {
		// Two loads that overlap cover four to eight bytes.
		u = uint64(binary.LittleEndian.Uint32(field)) | uint64(binary.LittleEndian.Uint32(field[n-4:]))<<(8*uint(n-4))
	} else {
		for i, b := range field {
			u |= uint64(b) << (8 * uint(i))
		}
	}
	return unzigzag(u)
}

func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
