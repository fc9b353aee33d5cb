package column

import (
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// A Logged is a column as a table map has it. That is less than its definition, but enough to read its values.
type Logged struct {
	Column
	// Collation is the number of that of a string, an ENUM or a SET.
	Collation uint64
	// Members has those of an ENUM or a SET, in its character set.
	Members []string
}

// loggedKinds has the kinds that a table map gives by a code alone.
var loggedKinds = map[byte]string{
	mysql.MYSQL_TYPE_TINY: "tinyint", mysql.MYSQL_TYPE_SHORT: "smallint", mysql.MYSQL_TYPE_INT24: "mediumint",
	mysql.MYSQL_TYPE_LONG: "int", mysql.MYSQL_TYPE_LONGLONG: "bigint", mysql.MYSQL_TYPE_YEAR: "year",
	mysql.MYSQL_TYPE_FLOAT: "float", mysql.MYSQL_TYPE_DOUBLE: "double", mysql.MYSQL_TYPE_NEWDECIMAL: "decimal", mysql.MYSQL_TYPE_BIT: "bit",
	mysql.MYSQL_TYPE_DATE: "date", mysql.MYSQL_TYPE_TIME2: "time", mysql.MYSQL_TYPE_DATETIME2: "datetime", mysql.MYSQL_TYPE_TIMESTAMP2: "timestamp",
	mysql.MYSQL_TYPE_STRING: "char", mysql.MYSQL_TYPE_VARCHAR: "varchar", mysql.MYSQL_TYPE_BLOB: "text",
	mysql.MYSQL_TYPE_JSON: "json", mysql.MYSQL_TYPE_GEOMETRY: "geometry",
}

// binaryKinds gives what a kind of string is called if it holds bytes.
var binaryKinds = map[string]string{"char": "binary", "varchar": "varbinary", "text": "blob"}

const binaryCollation = 63

// OfTableMap returns a table's columns, or nil if it was logged without their names.
func OfTableMap(table *replication.TableMapEvent) []Logged {
	var (
		unsigned         = table.UnsignedMap()
		collations       = table.CollationMap()
		memberCollations = table.EnumSetCollationMap()
		enums            = table.EnumStrValueMap()
		sets             = table.SetStrValueMap()
		columns          []Logged
	)
	for i, name := range table.ColumnNameString() {
		c := Logged{Column: Column{Name: name, Kind: loggedKinds[table.ColumnType[i]], Unsigned: unsigned[i]}, Collation: collations[i]}
		high, low := int64(table.ColumnMeta[i]>>8), int64(table.ColumnMeta[i]&0xff)
		switch {
		case table.IsEnumColumn(i):
			c.Kind, c.Members, c.Collation = "enum", enums[i], memberCollations[i]
		case table.IsSetColumn(i):
			c.Kind, c.Members, c.Collation = "set", sets[i], memberCollations[i]
		case c.Kind == "decimal":
			c.Length, c.Scale = high, low
		case c.Kind == "bit":
			c.Length = 8*high + low
		case c.Kind == "time", c.Kind == "datetime", c.Kind == "timestamp":
			c.Scale = low
		case c.Collation == binaryCollation:
			// Only a BINARY needs its length, which is below 256.
			c.Kind, c.Length = binaryKinds[c.Kind], low
		}
		columns = append(columns, c)
	}
	return columns
}

// Fits reports whether the column's values can be given as those of a definition, which it may have been widened to since.
func (l *Logged) Fits(defined *Column) bool {
	if integerBits[l.Kind] > 0 && integerBits[defined.Kind] > 0 {
		return l.signedBits() <= defined.signedBits()
	}
	return l.Type().Kind == defined.Type().Kind && l.isSpatial() == defined.isSpatial()
}
