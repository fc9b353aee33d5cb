package reshape

import "github.com/weirdb/weir/sql"

// integerDigits gives the decimal digits of each integer type's greatest value.
var integerDigits = map[sql.Type]int{sql.Int2.Type(): 5, sql.Int4.Type(): 10, sql.Int8.Type(): 19}

// Widens reports whether every stored value of one type is, as it stands, the same value of another.
func Widens(from, to sql.Type) bool {
	switch {
	case from != from.Underlying():
		return from.Underlying() == to || Widens(from.Underlying(), to)
	case from.Array || to.Array || from.Definition() != nil || to.Definition() != nil:
		return false
	case integerDigits[from] != 0:
		return integerDigits[to] >= integerDigits[from]
	case from.Kind == sql.Float4:
		return to.Kind == sql.Float8
	case from.Kind == sql.Varchar && to.Kind == sql.Text, from.Kind == sql.Text && to == sql.Varchar.Type():
		return true
	case from.Kind != to.Kind || from.Kind == sql.Character || from.Kind == sql.Bit:
		return false
	case to.Mod == 0:
		return true
	case from.Kind == sql.Numeric:
		// The scale is in the low half of the modifier, and the precision above it.
		return from.Mod != 0 && to.Mod >= from.Mod && uint16(to.Mod) == uint16(from.Mod)
	}
	return from.Kind != sql.Interval && from.Mod != 0 && to.Mod >= from.Mod
}

// IsWider reports whether one type has every value of another, though it may store them otherwise.
func IsWider(wide, narrow sql.Type) bool {
	switch {
	case wide == narrow || Widens(narrow, wide):
		return true
	case wide.Definition() != nil || narrow.Definition() != nil:
		return false
	case wide.Array || narrow.Array:
		return wide.Array && narrow.Array && IsWider(wide.Elem(), narrow.Elem())
	case wide.Kind == sql.Numeric:
		whole, fraction, isExact := digitsOf(narrow)
		wideWhole, wideFraction, limited := digitsOf(wide)
		return isExact && (!limited || wideWhole >= whole && wideFraction >= fraction)
	case narrow.Kind == sql.Character:
		length, limited := wide.Length()
		narrowLength, _ := narrow.Length()
		return isString(wide) && (!limited || length >= narrowLength)
	case narrow.Kind == sql.Time || narrow.Kind == sql.Timetz || narrow.Kind == sql.Timestamp || narrow.Kind == sql.Timestamptz:
		digits, _ := wide.TimePrecision()
		return wide.Kind == narrow.Kind && digits == sql.MaxTimePrecision
	default:
		return false
	}
}

// digitsOf returns how many digits an exact type has before and after the point. It reports false for one with no such limits.
func digitsOf(t sql.Type) (whole, fraction int, limited bool) {
	if digits := integerDigits[t]; digits != 0 {
		return digits, 0, true
	}
	if !t.Is(sql.Numeric) {
		return 0, 0, false
	}
	precision, scale, limited := t.PrecisionScale()
	return precision - scale, scale, limited
}

func isString(t sql.Type) bool { return t.Is(sql.Text) || t.Is(sql.Varchar) || t.Is(sql.Character) }

// holds reports whether a column of one type takes every value of an upstream column of another, as it is or as its text.
func holds(column, upstream sql.Type) bool {
	return IsWider(column, upstream) || column == sql.Text.Type() || column == sql.Varchar.Type()
}

// neverRounds reports whether a column of one type either takes a value of an upstream column of another exactly, or refuses it.
func neverRounds(column, upstream sql.Type) bool {
	if holds(column, upstream) || column.Is(sql.Varchar) {
		return true
	}
	_, fraction, limited := digitsOf(column)
	_, upstreamFraction, upstreamLimited := digitsOf(upstream)
	// An integer does not read the zeros that a numeric with a scale has after its point.
	return limited && upstreamLimited && fraction >= upstreamFraction
}
