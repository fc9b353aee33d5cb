// Package sql holds what every layer shares: PostgreSQL's types, single
// values, column vectors and errors that carry a SQLSTATE.
// The file usertype.go introduces composite types, enums and domains.
//
// Its sub-packages read bottom-up:
//
//	numeric, datetime  arithmetic on the types that need their own
//	network            IP and MAC addresses
//	json, array, record  the layouts of values that hold other values
//	jsonpath           the path language over jsonb
//	codec              text, binary and key forms of a value
//	function           the table of operators, casts and functions
//	expr               expression trees and their evaluation over vectors
//	parser             statements, PostgreSQL's and the streaming ones
//	inventory          the names of all that PostgreSQL has built in
package sql

// A Kind is a type without its modifier. It equals PostgreSQL's type OID, so
// it is stable on disk and on the wire.
type Kind uint32

// Kinds held in one word. Floats are the bits of a float64 (Float4 too), dates
// count days and timestamps microseconds from 1970-01-01 UTC, Time counts
// microseconds from midnight, and the extremes of int64 are the infinities.
const (
	Bool         Kind = 16
	Int8         Kind = 20
	Int2         Kind = 21
	Int4         Kind = 23
	RegProc      Kind = 24
	OID          Kind = 26
	Float4       Kind = 700
	Float8       Kind = 701
	Date         Kind = 1082
	Time         Kind = 1083
	Timestamp    Kind = 1114
	Timestamptz  Kind = 1184
	RegProcedure Kind = 2202
	RegClass     Kind = 2205
	RegType      Kind = 2206
	RegNamespace Kind = 4089
	RegRole      Kind = 4096
)

// Kinds held as bytes. Strings are UTF-8; the packages numeric, datetime, network,
// json, array and record define the other layouts.
const (
	Bytea      Kind = 17
	CharByte   Kind = 18 // the one-byte "char" of the system catalogs
	Name       Kind = 19
	Int2Vector Kind = 22 // a catalog's list of numbers, held as text: "1 2"
	Text       Kind = 25
	OIDVector  Kind = 30 // likewise
	JSON       Kind = 114
	CIDR       Kind = 650
	Unknown    Kind = 705 // a literal or parameter that has no type yet
	MACAddr8   Kind = 774
	MACAddr    Kind = 829
	Inet       Kind = 869
	Character  Kind = 1042
	Varchar    Kind = 1043
	Interval   Kind = 1186
	Timetz     Kind = 1266
	Bit        Kind = 1560 // held as text: "0110"
	Varbit     Kind = 1562 // likewise
	Numeric    Kind = 1700
	Record     Kind = 2249
	Void       Kind = 2278
	UUID       Kind = 2950
	Enum       Kind = 3500 // any enum type; the OID is that of anyenum
	JSONB      Kind = 3802
	JSONPath   Kind = 4072
)

// A Type is a SQL type. It is comparable with ==.
type Type struct {
	Kind Kind `json:"kind"`
	// Array makes this an array of Kind, held as bytes.
	Array bool `json:"array,omitempty"`
	// Mod is PostgreSQL's type modifier plus one, so that zero means none.
	Mod int32 `json:"mod,omitempty"`
	// Defined is zero but in a user-defined type, and in an array of one.
	Defined Handle `json:"defined,omitzero"`
}

// Type returns the kind's type with no modifier.
func (k Kind) Type() Type { return Type{Kind: k} }

// Is reports whether t is a scalar of kind k.
func (t Type) Is(k Kind) bool { return t.Kind == k && !t.Array }

// Typmod returns PostgreSQL's type modifier, -1 for none.
func (t Type) Typmod() int32 { return t.Mod - 1 }

// WithTypmod returns t with PostgreSQL's type modifier m.
func (t Type) WithTypmod(m int32) Type {
	t.Mod = m + 1
	return t
}

// Elem returns the element type of an array type.
func (t Type) Elem() Type {
	if t.Array && t.Defined.entry != nil {
		t = t.Unwrapped()
	}
	t.Array = false
	return t
}

// ArrayOf returns the type of an array of t.
func (t Type) ArrayOf() Type {
	t.Array = true
	return t
}

// AsArray returns the array type that a vector type stands for, and any other t as it is.
func (t Type) AsArray() Type {
	switch {
	case t.Is(Int2Vector):
		return Int2.Type().ArrayOf()
	case t.Is(OIDVector):
		return OID.Type().ArrayOf()
	default:
		return t
	}
}

// IsWord reports whether values of t are held in one word and not as bytes.
func (t Type) IsWord() bool {
	if t.Array {
		return false
	}
	switch t.Kind {
	case Bool, Int2, Int4, Int8, Float4, Float8, Date, Time, Timestamp, Timestamptz,
		OID, RegProc, RegProcedure, RegClass, RegType, RegNamespace, RegRole:
		return true
	default:
		return false
	}
}
