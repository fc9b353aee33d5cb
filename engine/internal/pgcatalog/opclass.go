package pgcatalog

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

const operatorClassColumns = `oid oid; opcmethod oid=403; opcname name; opcnamespace oid=11; opcowner oid=10; opcfamily, opcintype oid;
	opcdefault bool=t; opckeytype oid`

// orderedKinds lists the types that have an operator class. One has the OID of its type.
var orderedKinds = []sql.Kind{
	function.AnyArray, sql.Bool, sql.Bytea, sql.CharByte, sql.Character, sql.Date, sql.Float4, sql.Float8, sql.Int2, sql.Int4, sql.Int8,
	sql.Interval, sql.JSONB, sql.Name, sql.Numeric, sql.OID, sql.Text, sql.Time, sql.Timestamp, sql.Timestamptz, sql.UUID,
	sql.Enum, sql.Record,
	sql.Timetz, sql.Inet, sql.MACAddr, sql.MACAddr8, sql.Bit, sql.Varbit,
}

func operatorClasses(s scan) {
	for _, kind := range orderedKinds {
		name := cmp.Or(map[sql.Kind]string{function.AnyArray: "array", sql.Enum: "enum"}[kind], kind.Type().Name())
		s.add(row{"oid": int(kind), "opcname": name + "_ops", "opcintype": int(kind)})
	}
}

// operatorClassOf returns the class by which an index orders a type.
func operatorClassOf(t sql.Type) int {
	switch {
	case t.AsArray().Array:
		return int(function.AnyArray)
	case slices.Contains(orderedKinds, t.Kind):
		return int(t.Kind)
	case t.Kind == sql.Varchar:
		return int(sql.Text)
	case t.Kind == sql.CIDR:
		return int(sql.Inet)
	default:
		return int(sql.OID) // regclass and its kin
	}
}
