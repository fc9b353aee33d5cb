package schema

import (
	"strconv"
	"strings"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
)

// Meaning tells how a type's values are written.
func (t Type) Meaning() decode.Meaning {
	kind, logical := t.kind, t.title
	switch {
	case t.kind == "":
		return t.withMembers(decode.Meaning{})
	case t.isBase64():
		kind = "bytes"
	case t.format == "utc-millisec":
		logical = "timestamp-millis" // Jackson's name for a java.util.Date
	}
	if logical == t.title && !t.hasLogicalType() {
		logical = ""
	}
	return t.withMembers(decode.MeaningOf(kind, logical, map[string]string{"scale": t.scale, "length": t.length}))
}

// withMembers adds to a meaning what the type says of an object's members.
func (t Type) withMembers(m decode.Meaning) decode.Meaning {
	return m.WithMembers(t.members).WithValues(func() decode.Meaning { return t.additional().Meaning() })
}

func (t Type) members() (members []decode.Member) {
	for _, p := range t.properties() {
		members = append(members, decode.Member{Name: p.Name, Meaning: p.Type.Meaning()})
	}
	return members
}

// hasLogicalType reports whether the title may be one of Kafka Connect's names, and not prose such as "date".
func (t Type) hasLogicalType() bool {
	return strings.HasPrefix(t.title, "io.debezium.") || strings.HasPrefix(t.title, "org.apache.kafka.")
}

func (t Type) isBase64() bool {
	return t.connectType == "bytes" || (t.kind == "string" && (t.encoding == "base64" || t.format == "byte"))
}

// These give a column's type by the narrowest thing that a schema says of it.
var (
	connectKinds = map[string]sql.Kind{
		"int8": sql.Int2, "int16": sql.Int2, "int32": sql.Int4, "float32": sql.Float4, "float64": sql.Float8,
	}
	formatKinds = map[[2]string]sql.Kind{
		{"string", "date-time"}: sql.Timestamptz, {"string", "date"}: sql.Date, {"string", "time"}: sql.Time,
		{"string", "duration"}: sql.Interval, {"string", "uuid"}: sql.UUID,
		{"integer", "utc-millisec"}: sql.Timestamptz, {"integer", "int32"}: sql.Int4,
		{"number", "float"}: sql.Float4, {"number", "double"}: sql.Float8,
	}
	plainKinds = map[string]sql.Kind{"boolean": sql.Bool, "integer": sql.Int8, "number": sql.Numeric, "string": sql.Text}
)

// Column returns the type of a column that holds a type's values.
func (t Type) Column() sql.Type {
	element := t.element()
	switch {
	case t.dimensions == 0:
		return element
	case t.dimensions > 1 || element.Is(sql.JSONB):
		return sql.JSONB.Type()
	default:
		return element.ArrayOf()
	}
}

func (t Type) element() sql.Type {
	if kind, ok := decode.KindOfLogicalType(t.title); ok {
		return t.withPrecision(kind.Type())
	}
	if kind, ok := formatKinds[[2]string{t.kind, t.format}]; ok {
		return kind.Type()
	}
	if kind, ok := t.Meaning().TimeKind(); ok {
		return kind.Type()
	}
	if t.isBase64() {
		return sql.Bytea.Type()
	}
	if kind, ok := connectKinds[t.connectType]; ok {
		return kind.Type()
	}
	if kind, ok := plainKinds[t.kind]; ok {
		return kind.Type()
	}
	return sql.JSONB.Type()
}

// withPrecision gives a numeric the precision and scale of a decimal of Kafka Connect's, if it has both.
func (t Type) withPrecision(column sql.Type) sql.Type {
	precision, errPrecision := strconv.ParseInt(t.precision, 10, 32)
	scale, errScale := strconv.ParseInt(t.scale, 10, 32)
	if !column.Is(sql.Numeric) || errPrecision != nil || errScale != nil {
		return column
	}
	declared, err := column.WithModifiers(int32(precision), int32(scale))
	if err != nil {
		return column
	}
	return declared
}
