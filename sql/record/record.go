// Package record is the layout of values of composite types and of the anonymous record type.
//
// The latter says nothing about the fields, so a value describes itself. It is
// its fields one after another, each of them
//
//	flags: 1 byte | kind | modifier | OIDs, if the type is user-defined | name | value, unless NULL
//
// Numbers are varints, and a name or bytes follow their length.
//
// To build a value of a composite type t, call Build, or AppendField for each of t.Fields() in order.
// To read one, call Values, or Fields beside t.Fields().
package record

import (
	"encoding/binary"
	"iter"

	"github.com/weirdb/weir/sql"
)

const (
	nullFlag = 1 << iota
	arrayFlag
	definedFlag
)

// A Field is one field of a record, whose bytes it shares.
type Field struct {
	Name []byte
	// Type has no definition. It is enough to print and compare the value.
	Type  sql.Type
	Value sql.Value
	// OID and ElemOID are those of the field's type and of that type's elements. They are zero for a built-in type.
	OID, ElemOID uint32
}

// AppendField appends one more field to a record.
func AppendField(dst, name []byte, t sql.Type, v sql.Value) []byte {
	var flags byte
	if v.Null {
		flags |= nullFlag
	}
	if t.Array {
		flags |= arrayFlag
	}
	if t.Definition() != nil {
		flags |= definedFlag
	}
	dst = binary.AppendVarint(append(dst, flags), int64(t.Kind))
	dst = binary.AppendVarint(dst, int64(t.Mod))
	if t.Definition() != nil {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(t.OID())), int64(t.Elem().OID()))
	}
	dst = appendBytes(dst, name)
	switch {
	case v.Null:
		return dst
	case t.IsWord():
		return binary.AppendVarint(dst, v.Word)
	}
	return appendBytes(dst, v.Bytes)
}

// Build appends the value of composite type t that has the given fields, one for each of t.Fields().
func Build(dst []byte, t sql.Type, values ...sql.Value) []byte {
	for i, f := range t.Fields() {
		dst = AppendField(dst, []byte(f.Name), f.Type, values[i])
	}
	return dst
}

// Values appends the value of each of a record's fields to dst. They share the record's bytes.
func Values(dst []sql.Value, data []byte) []sql.Value {
	for f := range Fields(data) {
		dst = append(dst, f.Value)
	}
	return dst
}

// Cut returns the first field of a record that has one, and the record of the others.
func Cut(data []byte) (f Field, rest []byte) {
	kind, rest := cutNumber(data[1:])
	mod, rest := cutNumber(rest)
	f.Type = sql.Type{Kind: sql.Kind(kind), Array: data[0]&arrayFlag != 0, Mod: int32(mod)}
	if data[0]&definedFlag != 0 {
		var oid, elemOID int64
		oid, rest = cutNumber(rest)
		elemOID, rest = cutNumber(rest)
		f.OID, f.ElemOID = uint32(oid), uint32(elemOID)
	}
	f.Name, rest = cutBytes(rest)
	switch {
	case data[0]&nullFlag != 0:
		f.Value = sql.Null
	case f.Type.IsWord():
		f.Value.Word, rest = cutNumber(rest)
	default:
		f.Value.Bytes, rest = cutBytes(rest)
	}
	return f, rest
}

// Fields yields a record's fields in order.
func Fields(data []byte) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for rest := data; len(rest) > 0; {
			var f Field
			if f, rest = Cut(rest); !yield(f) {
				return
			}
		}
	}
}

func appendBytes(dst, b []byte) []byte { return append(binary.AppendVarint(dst, int64(len(b))), b...) }

func cutNumber(data []byte) (int64, []byte) {
	n, size := binary.Varint(data)
	return n, data[size:]
}

func cutBytes(data []byte) (b, rest []byte) {
	n, data := cutNumber(data)
	return data[:n:n], data[n:]
}
