package json

import (
	"iter"

	"github.com/weirdb/weir/sql/meter"
)

// The values that have keywords. They must not be changed.
var (
	NullValue = Binary{byte(Null)}
	False     = Binary{byte(Bool), 0}
	True      = Binary{byte(Bool), 1}
)

// BoolOf returns True or False.
func BoolOf(b bool) Binary {
	if b {
		return True
	}
	return False
}

// AppendString appends the jsonb string that has the given characters.
func AppendString(dst, s []byte) Binary { return append(append(dst, byte(String)), s...) }

// AppendContainer appends an object of the members, whose keys must be distinct
// and come in jsonb's order, or an array of their values.
func AppendContainer(m *meter.Meter, dst []byte, kind Kind, members iter.Seq2[[]byte, Binary]) (Binary, error) {
	b := newBuilder(m, dst, kind)
	for key, value := range members {
		// Each level of nesting takes more than two bytes.
		if len(value) > 2*MaxDepth && value.depth() >= MaxDepth {
			return dst, errDepth
		}
		size := len(b.dst) - b.start + len(value)
		if size > MaxBytes {
			return dst, errTooLarge
		}
		m.Expect(size)
		m.Work(len(value))
		b.add(key, value)
	}
	return b.finish(), nil
}
