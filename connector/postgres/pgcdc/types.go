package pgcdc

import "github.com/weirdb/weir/sql"

// sharedKinds lists the types whose values, and arrays of them, mean the same in Weir. Those that name an object of the catalog do not.
var sharedKinds = map[sql.Kind]bool{
	sql.Bool: true, sql.Int2: true, sql.Int4: true, sql.Int8: true, sql.OID: true,
	sql.Float4: true, sql.Float8: true, sql.Numeric: true,
	sql.Text: true, sql.Varchar: true, sql.Character: true, sql.Name: true, sql.Bytea: true,
	sql.Date: true, sql.Time: true, sql.Timestamp: true, sql.Timestamptz: true, sql.Interval: true,
	sql.UUID: true, sql.JSON: true, sql.JSONB: true,
	sql.Timetz: true, sql.Inet: true, sql.CIDR: true, sql.MACAddr: true, sql.MACAddr8: true, sql.Bit: true, sql.Varbit: true,
}

// mapped returns the column's type in Weir, and reports whether that is the same type. Otherwise it is text.
func (c *column) mapped() (_ sql.Type, same bool) {
	t, known := sql.TypeByOID(c.Type)
	if !known || !sharedKinds[t.Kind] {
		return sql.Text.Type(), false
	}
	return t.WithTypmod(c.Modifier), true
}
