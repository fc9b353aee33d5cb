package flinksql

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

const divideNumerics = "/(numeric,numeric)"

func isInteger(t flinkType) bool {
	return t.kind == sql.Int2 || t.kind == sql.Int4 || t.kind == sql.Int8
}

func isFloat(t flinkType) bool { return t.kind == sql.Float4 || t.kind == sql.Float8 }

// plusZero returns a float as a double, with 0 in the place of -0. Flink would leave out an addition of zero.
func plusZero(v value) value { return doubleType.of("(0E0 - (0E0 - %s))", v.widen(doubleType)) }

// narrow converts a whole number to an integer type, or fails the job. Flink's
// own cast and arithmetic wrap round; only its reading of a string checks the range.
func narrow(v value, to flinkType) value { return to.of("CAST(TRIM(%s) AS %s)", v.cast(textType), to) }

// exactly returns an integer in a type in which its sums and products cannot overflow.
func exactly(v value, result flinkType) value {
	if result == bigintType {
		return v.widen(decimal(v.whole(), 0))
	}
	return v.widen(bigintType)
}

func convertNumber(v value, to sql.Type) value {
	t := typeOf(to)
	_, _, declared := to.PrecisionScale()
	exact := isInteger(v.flinkType) || v.kind == sql.Numeric
	switch {
	case isInteger(v.flinkType) && isInteger(t) && t.whole() >= v.whole():
		return v.widen(t)
	case isInteger(v.flinkType) && isInteger(t):
		return narrow(v, t)
	case v.kind == sql.Numeric && isInteger(t):
		return narrow(rounded(v, 0), t)
	case v.kind == sql.Bool && t == intType, v.kind == sql.Float4 && t.kind == sql.Float8, isInteger(v.flinkType) && t.kind == sql.Float8:
		return v.cast(t)
	case v.kind == sql.Numeric && t.kind == sql.Float8:
		// Flink's own cast divides, and so rounds twice.
		return t.of("CAST(TRIM(%s) AS DOUBLE)", v.cast(textType))
	case exact && t.kind == sql.Numeric && !declared:
		return v.widen(decimal(v.whole(), v.scale)).showing(v.digits)
	case exact && t.kind == sql.Numeric && (v.whole() < t.whole() || v.whole() == t.whole() && v.scale <= t.scale):
		return v.widen(t)
	case exact && t.kind == sql.Numeric:
		v = rounded(v.widen(decimal(v.whole(), v.scale)), t.scale)
		tooLarge := boolType.of("(ABS(%s) >= %s)", v, beyond(t))
		return t.of("CASE WHEN %s THEN %s END", failIf(tooLarge, "numeric field overflow", v), v.cast(t))
	default:
		return value{}
	}
}

// rounded rounds a numeric half away from zero, as Flink's cast does.
func rounded(v value, scale int) value {
	if scale >= v.scale {
		return v.widen(decimal(v.whole(), scale))
	}
	return v.cast(decimal(v.whole()+1, scale))
}

func (s scope) arithmetic(e *expr.Expr) value {
	isNumber := func(t sql.Type) bool {
		return t.Is(sql.Int2) || t.Is(sql.Int4) || t.Is(sql.Int8) || t.Is(sql.Numeric) || t.Is(sql.Float8)
	}
	for _, a := range e.Args {
		if !isNumber(a.Type) {
			return value{}
		}
	}
	if len(e.Args) == 0 || !isNumber(e.Type) {
		return value{}
	}
	name := strings.NewReplacer("mod", "%", "@", "abs", "ceiling", "ceil").Replace(e.Name())
	args := s.values(e.Args)
	switch {
	case name == "+" && len(args) == 1:
		return args[0]
	case e.Type.Is(sql.Numeric):
		return numericArithmetic(name, e, args)
	case e.Type.Is(sql.Float8):
		return floatArithmetic(name, e, args)
	default:
		return integerArithmetic(name, e, args)
	}
}

func integerArithmetic(name string, e *expr.Expr, args []value) value {
	t := typeOf(e.Type)
	switch {
	case len(args) == 1 && (name == "-" || name == "abs"):
		return narrow(t.of("%s(%s)", strings.ToUpper(name), exactly(args[0], t)), t)
	case len(args) != 2:
		return value{}
	case name == "+" || name == "-" || name == "*":
		return narrow(t.of("(%s %s %s)", exactly(args[0], t), name, exactly(args[1], t)), t)
	case name == "%":
		return t.of("MOD(%s, %s)", args[0], args[1])
	case name == "/":
		quotient := t.of("(%s / %s)", args[0].widen(t), args[1].widen(t))
		if divisor, fixed := scalar.IntValue(e.Args[1]); fixed && divisor != -1 {
			return quotient
		}
		return t.of("CASE WHEN %s = -1 THEN %s ELSE %s END", args[1], narrow(t.of("-(%s)", exactly(args[0], t)), t), quotient)
	default:
		return value{}
	}
}

func numericArithmetic(name string, e *expr.Expr, args []value) value {
	a, b := args[0], args[len(args)-1]
	switch {
	case name == "/":
		panic(errDivision)
	case len(args) == 1 && (name == "-" || name == "abs"):
		return a.of("(%s(%s))", strings.ToUpper(name), a)
	case name == "+" || name == "-":
		t := decimal(max(a.whole(), b.whole())+1, max(a.scale, b.scale))
		return t.of("(%s %s %s)", a, name, b).cast(t).showing(combinedDigits("GREATEST(%s, %s)", a, b))
	case name == "*":
		// Flink counts one digit more than a product can have, and beyond its limit gives up decimals.
		decimal(a.whole()+b.whole()+min(a.scale+b.scale, 1), a.scale+b.scale)
		t := decimal(a.whole()+b.whole(), a.scale+b.scale)
		return t.of("(%s * %s)", a, b).cast(t).showing(combinedDigits("(%s + %s)", a, b))
	case name == "floor" || name == "ceil":
		t := decimal(a.whole()+1, 0)
		return t.of("%s(%s)", strings.ToUpper(name), a.widen(decimal(a.whole()+1, a.scale))).cast(t)
	case name == "round" && len(args) == 1:
		return rounded(a, 0)
	case name == "round":
		if scale, fixed := scalar.IntValue(e.Args[1]); fixed && scale >= 0 && scale <= maxPrecision {
			return rounded(a, int(scale))
		}
	}
	return value{}
}

// lacksNegativeZero reports whether a float is a constant or the cast of an exact number.
// Those are never -0, and are the operands that Flink may find to be zero as it plans.
func lacksNegativeZero(e *expr.Expr) bool {
	if s := e.Signature(); s != nil && s.IsCast() {
		return !isFloat(typeOf(e.Args[0].Type))
	}
	return e.Op == expr.OpConst
}

// floatArithmetic fails the job where Java would give an infinity or NaN.
func floatArithmetic(name string, e *expr.Expr, args []value) value {
	t := doubleType
	switch {
	case len(args) == 1 && (name == "-" || name == "abs" || name == "floor" || name == "ceil"):
		return t.of("(%s(%s))", strings.ToUpper(name), args[0])
	case len(args) == 2 && len(name) == 1 && strings.Contains("+-*/", name):
		v := t.of("(%s %s %s)", args[0], name, args[1])
		if name == "+" && slices.ContainsFunc(e.Args, lacksNegativeZero) {
			v = plusZero(v) // Only the sum of -0 and -0 is -0.
		}
		bad := matches(v.cast(textType), `[yN]\z`)
		return t.of("CASE WHEN %s THEN %s END", failIf(bad, "overflow or division by zero gives", v), v)
	default:
		return value{}
	}
}
