// Package column turns MySQL's types and values into Weir's.
//
//	column.go    a column's definition, and its type in Weir
//	widen.go     which changes of a definition keep every value
//	logged.go    a column as the binary log describes it
//	writer.go    values, from a query or from the log
//	charsets.go  text in other character sets
package column

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// A Column is a definition, in the terms of information_schema. It is stored.
type Column struct {
	Name string `json:"name"`
	// Kind is the bare name of the type, such as "varchar", and Native is all of it.
	Kind     string `json:"kind"`
	Native   string `json:"native"`
	Unsigned bool   `json:"unsigned,omitempty"`
	// Length counts the characters of a string, the digits of a decimal, or bits.
	Length int64 `json:"length,omitempty"`
	// Scale counts the digits after the point of a decimal or a time.
	Scale int64 `json:"scale,omitempty"`
	// Bytes is the most that a string takes.
	Bytes         int64  `json:"bytes,omitempty"`
	Charset       string `json:"charset,omitempty"`
	Nullable      bool   `json:"nullable,omitempty"`
	AutoIncrement bool   `json:"autoIncrement,omitempty"`
	// Expression is that of a generated column.
	Expression string `json:"expression,omitempty"`
	// Virtual says that a generated column is computed whenever it is read.
	Virtual bool `json:"virtual,omitempty"`
}

var (
	// integerBits has the width of each kind of integer.
	integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	// These two have the kinds whose values are not padded.
	textKinds = strings.Fields("varchar tinytext text mediumtext longtext")
	blobKinds = strings.Fields("varbinary tinyblob blob mediumblob longblob")

	spatialKinds = strings.Fields("geometry point linestring polygon multipoint multilinestring multipolygon geomcollection")
)

// plainTypes has the kinds whose type in Weir does not depend on the rest of the definition.
var plainTypes = map[string]sql.Kind{
	"year": sql.Int4, "float": sql.Float4, "double": sql.Float8, "date": sql.Date, "json": sql.JSONB,
	"char": sql.Text, "enum": sql.Text, "set": sql.Text, "binary": sql.Bytea,
	// MySQL's TIME is a duration of up to 838 hours, either way.
	"time": sql.Interval,
}

// Type returns the type of Weir's that holds the column's values. It is zero if they cannot be read.
func (c *Column) Type() sql.Type {
	switch {
	case integerBits[c.Kind] > 0:
		return integerType(c.signedBits())
	case c.Kind == "decimal":
		return modified(sql.Numeric, int32(c.Length), int32(c.Scale))
	case c.Kind == "datetime":
		return modified(sql.Timestamp, int32(c.Scale))
	case c.Kind == "timestamp":
		return modified(sql.Timestamptz, int32(c.Scale))
	case c.Kind == "bit" && c.Length == 1:
		return sql.Bool.Type()
	case c.Kind == "bit", slices.Contains(blobKinds, c.Kind):
		return sql.Bytea.Type()
	case slices.Contains(textKinds, c.Kind):
		return sql.Text.Type()
	case c.isSpatial():
		return sql.JSONB.Type()
	case plainTypes[c.Kind] != 0:
		return plainTypes[c.Kind].Type()
	}
	return sql.Type{}
}

// Readable reports whether the column's type is one that this package knows.
func (c *Column) Readable() bool { return c.Type() != sql.Type{} }

func (c *Column) isSpatial() bool { return slices.Contains(spatialKinds, c.Kind) }

// signedBits returns the width of a signed integer that holds every value of an integer column.
func (c *Column) signedBits() int {
	if c.Unsigned {
		return integerBits[c.Kind] + 1
	}
	return integerBits[c.Kind]
}

func integerType(bits int) sql.Type {
	switch {
	case bits <= 16:
		return sql.Int2.Type()
	case bits <= 32:
		return sql.Int4.Type()
	case bits <= 64:
		return sql.Int8.Type()
	}
	return modified(sql.Numeric, 20, 0)
}

// modified returns a type with the numbers after its name, or without them if they are beyond its limits.
func modified(kind sql.Kind, modifiers ...int32) sql.Type {
	t, err := kind.Type().WithModifiers(modifiers...)
	if err != nil {
		return kind.Type()
	}
	return t
}
