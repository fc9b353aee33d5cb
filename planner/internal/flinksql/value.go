package flinksql

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
)

// A flinkType says how Flink holds values of one of Weir's types.
//
// Dates count days and timestamps microseconds from 1970, as in Weir. Flink's
// own types would truncate where Weir rounds, and follow Java's time zones.
type flinkType struct {
	kind sql.Kind
	// precision and scale belong to a numeric.
	precision, scale int
	// digits, unless empty, is an expression for the scale that each value has in Weir, which is at most scale.
	digits string
}

// maxPrecision is the most digits of Flink's DECIMAL.
const maxPrecision = 38

var (
	boolType   = flinkType{kind: sql.Bool}
	intType    = flinkType{kind: sql.Int4}
	bigintType = flinkType{kind: sql.Int8}
	doubleType = flinkType{kind: sql.Float8}
	textType   = flinkType{kind: sql.Text}
	stampType  = flinkType{kind: sql.Timestamp}
	dateType   = flinkType{kind: sql.Date}
)

var typeNames = map[sql.Kind]string{
	sql.Bool: "BOOLEAN", sql.Int2: "SMALLINT", sql.Int4: "INT", sql.Int8: "BIGINT", sql.Float4: "FLOAT", sql.Float8: "DOUBLE",
	sql.Text: "STRING", sql.UUID: "STRING", sql.Date: "BIGINT", sql.Timestamp: "BIGINT",
}

func (t flinkType) String() string {
	if t.kind == sql.Numeric {
		return fmt.Sprintf("DECIMAL(%d, %d)", t.precision, t.scale)
	}
	return typeNames[t.kind]
}

// typeOf returns how a type is held. A numeric with no modifier gets one digit.
func typeOf(t sql.Type) flinkType {
	switch {
	case t.Definition() != nil:
	case t.Is(sql.Numeric):
		precision, scale, declared := t.PrecisionScale()
		if !declared {
			return decimal(1, 0)
		}
		if scale < 0 || scale > precision {
			break
		}
		return decimal(precision-scale, scale)
	case t.Is(sql.Varchar), t.Is(sql.Unknown):
		return textType
	case t.Is(sql.Timestamptz):
		return stampType
	case !t.Array && typeNames[t.Kind] != "":
		return flinkType{kind: t.Kind}
	}
	panic(refusal("the type %s", t))
}

// isHeld reports whether typeOf accepts a column's type, and holds all its values.
func isHeld(t sql.Type) bool {
	if t.Is(sql.Numeric) {
		precision, scale, declared := t.PrecisionScale()
		return declared && scale >= 0 && scale <= precision && precision <= maxPrecision
	}
	return t.Is(sql.Varchar) || t.Is(sql.Timestamptz) || !t.Array && typeNames[t.Kind] != ""
}

// decimal returns the type with that many digits before and after the point.
func decimal(whole, scale int) flinkType {
	if whole+scale > maxPrecision {
		panic(refusal("a numeric that may have more than %d digits", maxPrecision).WithHint("Cast its operands to a narrower numeric(p, s)."))
	}
	return flinkType{kind: sql.Numeric, precision: max(1, whole+scale), scale: scale}
}

// whole returns the most digits before the point of an integer or numeric.
func (t flinkType) whole() int {
	if digits, ok := map[sql.Kind]int{sql.Int2: 5, sql.Int4: 10, sql.Int8: 19}[t.kind]; ok {
		return digits
	}
	return t.precision - t.scale
}

// common returns a type that holds the values of both, which are of one kind.
func common(a, b flinkType) flinkType {
	if a.kind != sql.Numeric {
		return a
	}
	return decimal(max(a.whole(), b.whole()), max(a.scale, b.scale))
}

// A value is an expression of Flink's that can be an operand as it stands.
type value struct {
	sql string
	flinkType
}

// of returns a value of the type. Values among args stand for their text.
func (t flinkType) of(format string, args ...any) value {
	for i, a := range args {
		if v, ok := a.(value); ok {
			args[i] = v.sql
		}
	}
	v := value{fmt.Sprintf(format, args...), t}
	checkSize(len(v.sql))
	return v
}

// cast is Flink's CAST, which neither checks a range nor rounds to an integer.
func (v value) cast(to flinkType) value { return to.of("CAST(%s AS %s)", v, to) }

// widen converts v to a type that holds all its values.
func (v value) widen(to flinkType) value {
	if v.String() == to.String() {
		return value{v.sql, to}
	}
	return v.cast(to)
}

func bigint(n int64) value { return bigintType.of("CAST(%d AS BIGINT)", n) }

func null(t flinkType) value { return t.of("CAST(NULL AS %s)", t) }

// failIf is TRUE, or fails the job with a message that ends in subject. Flink has no function that raises an error.
func failIf(bad value, message string, subject value) value {
	return boolType.of("CAST(CASE WHEN %s THEN CONCAT(%s, COALESCE(%s, 'NULL')) ELSE 'true' END AS BOOLEAN)",
		bad, Quote(FailurePrefix+message+": "), subject.widen(textType))
}

// FailurePrefix begins the text that a script fails to read as a boolean, in order to stop the job.
const FailurePrefix = "Weir: "

func constant(e *expr.Expr) value {
	t := typeOf(e.Type)
	if e.Value.Null {
		return null(t)
	}
	text := string(codec.AppendText(nil, e.Type, e.Value, time.UTC))
	// Flink holds a constant as a decimal, which has none of these.
	if t != textType && (strings.HasSuffix(text, "nfinity") || text == "NaN" || text == "-0") {
		panic(refusal("the value %s", text))
	}
	switch t.kind {
	case sql.Bool:
		return t.of("%s", strings.ToUpper(strconv.FormatBool(e.Value.Word != 0)))
	case sql.Text, sql.UUID:
		return t.of("%s", Quote(text))
	case sql.Numeric:
		return decimalLiteral(text)
	case sql.Float4:
		// Flink would round the cast of a string to seven digits, and it widens a literal by its digits.
		return t.of("CAST(%s AS %s)", strconv.FormatFloat(math.Float64frombits(uint64(e.Value.Word)), 'E', -1, 64), t)
	case sql.Float8:
		return t.of("CAST('%s' AS %s)", text, t)
	}
	if t.kind == sql.Int4 && e.Value.Word >= 0 && e.Value.Word <= math.MaxInt32 {
		return t.of("%d", e.Value.Word)
	}
	return t.of("CAST(%d AS %s)", e.Value.Word, t)
}

// decimalLiteral returns a number of any length. Flink's literals have at most 18 digits for sure.
func decimalLiteral(text string) value {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	t := decimal(len(whole), len(fraction))
	if t.precision > 18 {
		text = Quote(text)
	}
	return t.of("CAST(%s AS %s)", text, t)
}

// beyond returns the least whole number that a numeric type cannot hold.
func beyond(t flinkType) value { return decimalLiteral("1" + strings.Repeat("0", t.whole())) }

// Quote returns a string literal of Flink's, on one line.
func Quote(s string) string {
	s = strings.ReplaceAll(s, "'", "''")
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' }) {
		return "'" + s + "'"
	}
	var escaped strings.Builder
	for _, r := range s {
		if r < ' ' || r == '\\' {
			fmt.Fprintf(&escaped, `\%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&'" + escaped.String() + "'"
}

func quoteName(name string) string {
	if strings.ContainsAny(name, "\r\n") {
		panic(refusal("the name %q, which has a line break,", name))
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
