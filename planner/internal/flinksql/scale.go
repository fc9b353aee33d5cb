package flinksql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A DECIMAL of Flink's has one scale, while each of Weir's numerics has its own: the
// CASE of a price or 0 gives 1.50 and 0. Where scales differ, an integer travels beside the value.

func digitsName(id int) string { return fmt.Sprintf("`s%d`", id) }

// shown returns an expression for how many digits Weir would show after the point.
func (t flinkType) shown() string { return cmp.Or(t.digits, strconv.Itoa(t.scale)) }

// showing returns v with that many digits shown.
func (v value) showing(digits string) value {
	checkSize(len(digits))
	v.digits = digits
	if digits == strconv.Itoa(v.scale) {
		v.digits = ""
	}
	return v
}

// chosenDigits returns the digits of the first result whose condition is true. The last result has no condition.
func chosenDigits(conds []string, results []value) string {
	var arms strings.Builder
	var distinct []string
	for i, v := range results {
		if !strings.HasPrefix(v.sql, "CAST(NULL ") && !slices.Contains(distinct, v.shown()) {
			distinct = append(distinct, v.shown())
		}
		if i < len(conds) {
			arms.WriteString(" WHEN " + conds[i] + " THEN " + v.shown())
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	if len(distinct) == 0 {
		return results[0].shown()
	}
	return "CASE" + arms.String() + " ELSE " + results[len(results)-1].shown() + " END"
}

// combinedDigits returns the digits of the result of an operation, given as a format, whose operands may vary in theirs.
func combinedDigits(format string, a, b value) string {
	if a.digits == "" && b.digits == "" {
		return ""
	}
	return fmt.Sprintf(format, a.shown(), b.shown())
}

// extremeDigits returns the digits of a min or max. aggregate applies it to an argument.
func extremeDigits(arg value, aggregate func(value) value) string {
	if arg.digits == "" {
		return ""
	}
	var arms strings.Builder
	for digits := range arg.scale {
		among := aggregate(when(boolType.of("(%s = %d)", arg.digits, digits), arg))
		fmt.Fprintf(&arms, " WHEN %s = %s THEN %d", among.sql, aggregate(arg).sql, digits)
	}
	return fmt.Sprintf("CASE%s ELSE %d END", arms.String(), arg.scale)
}

// numericText returns a numeric as Weir would write it, but that a whole number may end in a point.
func numericText(v value) value {
	text := v.cast(textType)
	if v.digits == "" {
		return text
	}
	return textType.of("LEFT(%s, CHAR_LENGTH(%[1]s) - %d + %s)", text, v.scale, v.digits)
}
