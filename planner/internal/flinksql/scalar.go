package flinksql

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A scope is what an expression is translated in.
type scope struct {
	column func(id int) value
	zone   string
}

func (t *translator) scalar(e *expr.Expr, column func(int) value) value {
	return scope{column, t.Zone.String()}.value(e)
}

func (s scope) values(args []*expr.Expr) []value {
	values, size := make([]value, len(args)), 0
	for i, a := range args {
		values[i] = s.value(a)
		size += len(values[i].sql)
		checkSize(size)
	}
	return values
}

func texts(values []value) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = v.sql
	}
	return all
}

// unify gives values one type.
func unify(values ...value) []value {
	t := values[0].flinkType
	for _, v := range values {
		t = common(t, v.flinkType)
	}
	unified := slices.Clone(values)
	for i, v := range values {
		// A literal is a CHAR, which Flink would pad to the longest.
		if unified[i] = v; t.kind == sql.Numeric {
			unified[i] = v.widen(t).showing(v.shown())
		} else if t == textType && strings.HasSuffix(v.sql, "'") {
			unified[i] = v.cast(t)
		}
	}
	return unified
}

func (s scope) value(e *expr.Expr) value {
	switch e.Op {
	case expr.OpColumn:
		return s.column(e.Index)
	case expr.OpConst:
		return constant(e)
	case expr.OpAnd, expr.OpOr:
		return boolType.of("(%s)", strings.Join(texts(s.values(e.Args)), " "+strings.ToUpper(string(e.Op))+" "))
	case expr.OpCoalesce:
		return firstNotNull(s.values(e.Args))
	case expr.OpCase:
		return choice(s.values(e.Args))
	case expr.OpCall:
		return s.call(e)
	default:
		panic(refusal("a parameter"))
	}
}

func firstNotNull(args []value) value {
	var conds []string
	for _, v := range args[:len(args)-1] {
		conds = append(conds, v.sql+" IS NOT NULL")
	}
	unified := unify(args...)
	return unified[0].of("COALESCE(%s)", list(texts(unified))).showing(chosenDigits(conds, args))
}

func choice(args []value) value {
	var conds []string
	var results []value
	for i := 1; i < len(args); i += 2 {
		conds, results = append(conds, args[i-1].sql), append(results, args[i])
	}
	results = append(results, args[len(args)-1])
	unified := unify(results...)
	var arms strings.Builder
	for i, cond := range conds {
		arms.WriteString(" WHEN " + cond + " THEN " + unified[i].sql)
	}
	return unified[0].of("CASE%s ELSE %s END", arms.String(), unified[len(conds)]).showing(chosenDigits(conds, results))
}

// A translation returns a call's value, or none if it does not know the call.
type translation func(s scope, e *expr.Expr) value

func (s scope) call(e *expr.Expr) value {
	for _, translate := range []translation{scope.logic, scope.conversion, scope.arithmetic, scope.text, scope.pattern, scope.time} {
		if v := translate(s, e); v.sql != "" {
			return v
		}
	}
	var types []string
	for _, a := range e.Args {
		types = append(types, a.Type.Base().String())
	}
	switch signature := function.Lookup(e.Func); {
	case signature.IsCast():
		panic(refusal("the cast from %s to %s", types[0], e.Type))
	case signature.IsOperator():
		panic(refusal("the operator %s on %s", e.Name(), strings.Join(types, " and ")))
	default:
		panic(refusal("the function %s(%s)", e.Name(), list(types)))
	}
}

func (s scope) logic(e *expr.Expr) value {
	switch name := e.Name(); name {
	case "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from":
		args := s.comparands(e.Args)
		if args[0].kind == sql.Bool && name[0] != 'i' {
			args = []value{args[0].cast(intType), args[1].cast(intType)}
		}
		if name != "<>" && (name[0] == '<' || name[0] == '>') {
			args = []value{byBytes(boundedBy(args[0], e.Args[1])), byBytes(boundedBy(args[1], e.Args[0]))}
		}
		return boolType.of("(%s %s %s)", args[0], strings.ToUpper(name), args[1])
	case "not":
		return boolType.of("(NOT %s)", s.value(e.Args[0]))
	case "is null", "is not null", "is true", "is false":
		return boolType.of("(%s %s)", s.value(e.Args[0]), strings.ToUpper(name))
	case "in list":
		// Flink makes a join of a long IN, and mistakes a NULL in a short one.
		args := s.comparands(e.Args)
		terms := make([]string, len(args)-1)
		for i := range terms {
			terms[i] = args[0].sql + " = " + args[i+1].sql
			checkSize(len(args[0].sql) * i)
		}
		return boolType.of("(%s)", strings.Join(terms, " OR "))
	case "null if":
		args := unify(s.values(e.Args)...)
		if isFloat(args[0].flinkType) {
			compared := s.comparands(e.Args)
			return args[0].of("CASE WHEN %s = %s THEN %s ELSE %s END", compared[0], compared[1], null(args[0].flinkType), args[0])
		}
		return args[0].of("NULLIF(%s, %s)", args[0], args[1])
	case "greatest of", "least of":
		// Flink's are NULL if any argument is.
		args := unify(s.values(e.Args)...)
		best, op := args[0], map[string]string{"greatest of": ">", "least of": "<"}[name]
		for _, v := range args[1:] {
			better := boolType.of("%s IS NULL OR %s %s %s", best, byBytes(v), op, byBytes(best))
			best = best.of("CASE WHEN %s THEN %s ELSE %s END", better, v, best).showing(chosenDigits([]string{better.sql}, []value{v, best}))
		}
		return best
	default:
		return value{}
	}
}

// comparands returns the operands of a comparison. Floats become doubles without -0, since Flink
// would narrow a double to a real, look -0 up by its bits, and put a constant in the place of an equal column.
func (s scope) comparands(args []*expr.Expr) []value {
	values := unify(s.values(args)...)
	for i, v := range values {
		if isFloat(v.flinkType) {
			values[i] = plusZero(v)
		}
	}
	return values
}

// byBytes returns an operand that is ordered by its UTF-8, if it is text. Flink orders
// two strings by their UTF-16 when it holds both as Java's, and CONCAT gives only bytes.
func byBytes(v value) value {
	if v.kind != sql.Text {
		return v
	}
	return v.of("CONCAT(%s, '')", v)
}

// boundedBy returns an operand that is compared with bound. Flink merges the constant bounds of one expression
// in the order of UTF-16. So for text beyond U+FFFF, the operand becomes an equal expression that no other bound has.
func boundedBy(v value, bound *expr.Expr) value {
	text, fixed := constantText(bound)
	if v.kind != sql.Text || !fixed || !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF }) {
		return v
	}
	return v.of("REPLACE(%s, %s, %[2]s)", v, Quote(text))
}

// conversion translates a cast.
func (s scope) conversion(e *expr.Expr) value {
	if !function.Lookup(e.Func).IsCast() {
		return value{}
	}
	source := e.Args[0]
	v, to := s.value(source), typeOf(e.Type)
	_, limited := e.Type.Length()
	switch from := v.flinkType; {
	case to.kind == sql.Date || to.kind == sql.Timestamp:
		return s.convertTime(v, source.Type, e.Type)
	case to == textType && !limited && (from == textType || from.kind == sql.UUID || isInteger(from)):
		return v.widen(to)
	case to == textType && !limited && from == boolType && e.Name() != "::text_form":
		return to.of("LOWER(%s)", v.cast(to))
	case to == textType && !limited && from == dateType:
		return to.of("DATE_FORMAT(%s, 'yyyy-MM-dd')", toInstant(midnight(v)))
	case from == to && to.kind != sql.Numeric && to != textType:
		return v
	default:
		return convertNumber(v, e.Type)
	}
}

// constantText returns the value of a string that is the same in every row.
func constantText(e *expr.Expr) (string, bool) {
	return string(e.Value.Bytes), e.Op == expr.OpConst && !e.Value.Null
}
