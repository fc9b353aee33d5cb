package pgsink

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// storedType returns the type of the column that is made for values of a type.
func storedType(t sql.Type) sql.Type {
	t = t.Underlying()
	switch {
	case t.Elem().IsComposite():
		return sql.JSONB.Type()
	case t.Kind == sql.Enum:
		return sql.Type{Kind: sql.Text, Array: t.Array}
	}
	switch t.Kind {
	case sql.RegProc, sql.RegProcedure, sql.RegClass, sql.RegType, sql.RegNamespace, sql.RegRole:
		// These numbers name Weir's objects, and would name others in PostgreSQL.
		t.Kind = sql.OID
	case sql.Unknown:
		t.Kind = sql.Text
	default:
	}
	return t
}

// storedValue returns a value of a type as one of its stored type.
func storedValue(t sql.Type, v sql.Value) (sql.Value, error) {
	if v.Null || t.Kind != sql.Enum && !t.Elem().IsComposite() {
		return v, nil
	}
	return codec.ParseText(storedType(t), encode.AppendText(nil, t, v, time.UTC), time.UTC)
}

// A fit says what a column does with the values of some type.
type fit int

const (
	// keeps means that each value is stored as it is, or refused by a constraint.
	keeps fit = iota
	// mayOverflow means that a large number or a long string is refused, but none is changed.
	mayOverflow
	// alters means that a value may be rounded or cut, or is of another kind.
	alters
)

func keepsIf(condition bool) fit {
	if condition {
		return keeps
	}
	return alters
}

// integerDigits has the most digits that each kind of integer can have.
var integerDigits = map[sql.Kind]int{sql.Int2: 5, sql.Int4: 10, sql.Int8: 19}

// fitOf says how a column of the table takes a column of the sink, whose values are sent as text.
func (t *target) fitOf(c encode.Column, stored *storedColumn) fit {
	from := storedType(c.Type)
	if stored.Enum {
		return keepsIf(isString(from.Kind) && from.Array == stored.Array)
	}
	to, known := sql.TypeByOID(stored.BaseOID)
	if !known {
		return alters
	}
	to = to.WithTypmod(stored.Typmod)
	switch {
	case from == to, isString(to.Kind) && !to.Array && to.Mod == 0:
		return keeps
	case from.Array != to.Array:
		return alters
	}
	found := scalarFit(from.Elem(), to.Elem(), t.Fractions[c.Index])
	// The lengths of an array's elements are not checked.
	if found == mayOverflow && to.Array && to.Kind == sql.Varchar {
		return alters
	}
	return found
}

func isString(k sql.Kind) bool { return k == sql.Text || k == sql.Varchar }

func scalarFit(from, to sql.Type, fraction catalog.Fraction) fit {
	fromDigits, fromInteger := integerDigits[from.Kind]
	switch to.Kind {
	case sql.Int2, sql.Int4, sql.Int8:
		if fromInteger && fromDigits > integerDigits[to.Kind] {
			return mayOverflow
		}
		return keepsIf(fromInteger)
	case sql.Numeric:
		return numericFit(from, to, fraction)
	case sql.Float8:
		return keepsIf(from.Kind == sql.Float4 || from.Kind == sql.Int2 || from.Kind == sql.Int4)
	case sql.Text, sql.Varchar, sql.Character:
		length, limited := from.Length()
		room, hasLimit := to.Length()
		alike := from.Kind == to.Kind || isString(from.Kind) && isString(to.Kind)
		fits := !hasLimit || limited && length <= room
		if alike && !fits && to.Kind == sql.Varchar {
			return mayOverflow
		}
		return keepsIf(alike && fits)
	case sql.Inet:
		return keepsIf(from.Kind == sql.CIDR)
	case sql.Varbit:
		return keepsIf(from.Category() == sql.BitCategory && (to.Mod == 0 || from.Mod != 0 && from.Mod <= to.Mod))
	case sql.Time, sql.Timetz, sql.Timestamp, sql.Timestamptz, sql.Interval:
		digits, _ := from.TimePrecision()
		room, _ := to.TimePrecision()
		hasFields := to.Kind != sql.Interval || to.IntervalFields() == sql.AllFields
		return keepsIf(from.Kind == to.Kind && digits <= room && hasFields)
	case sql.JSON:
		return keepsIf(from.Kind == sql.JSONB)
	default:
		return alters
	}
}

func numericFit(from, to sql.Type, fraction catalog.Fraction) fit {
	precision, fromInteger := integerDigits[from.Kind]
	if !fromInteger && from.Kind != sql.Numeric {
		return alters
	}
	toPrecision, toScale, limited := to.PrecisionScale()
	if !limited {
		return keeps
	}
	scale, declared := 0, true
	if !fromInteger {
		precision, scale, declared = from.PrecisionScale()
	}
	switch {
	case !declared && fraction.Bounded && fraction.Scale <= toScale:
		return mayOverflow
	case !declared || scale > toScale:
		return alters
	case precision-scale > toPrecision-toScale:
		return mayOverflow
	default:
		return keeps
	}
}
