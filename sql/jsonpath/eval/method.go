package eval

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
)

// method applies an item method that gives one item.
func (e *Evaluator) method(s *jsonpath.Step, it Item) (Item, error) {
	if it.Value.Kind().IsScalar() {
		e.Meter.Work(len(it.Value))
	}
	switch s.Kind {
	case jsonpath.Type:
		return e.keep(append(e.startString(), it.typeName()...)), nil
	case jsonpath.Abs, jsonpath.Floor, jsonpath.Ceiling:
		return e.round(s.Kind, it)
	case jsonpath.Boolean:
		return e.boolean(it)
	case jsonpath.String:
		return e.text(it)
	case jsonpath.Double, jsonpath.Number, jsonpath.Decimal, jsonpath.Integer, jsonpath.Bigint:
		return e.convertNumber(s, it)
	default:
		return e.datetime(s, it)
	}
}

func (e *Evaluator) notApplicable(method jsonpath.StepKind, kinds string) error {
	return e.failf(sql.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to a %s value", method, kinds)
}

func (e *Evaluator) invalid(method jsonpath.StepKind, it Item, t sql.Kind) error {
	return e.failf(sql.NonNumericJSONItem, `argument "%s" of jsonpath item method .%s() is invalid for type %s`, unquoted(it), method, t)
}

func (e *Evaluator) notFinite(method jsonpath.StepKind) error {
	return e.failf(sql.NonNumericJSONItem, "NaN or Infinity is not allowed for jsonpath item method .%s()", method)
}

func unquoted(it Item) []byte {
	text, _ := it.Value.Unquoted(nil) // Only json can fail.
	return text
}

func (e *Evaluator) round(method jsonpath.StepKind, it Item) (Item, error) {
	if it.Kind() != json.Number {
		return it, e.notApplicable(method, "numeric")
	}
	if method == jsonpath.Abs {
		return e.keep(numeric.Abs(e.startNumber(), it.Value.Scalar())), nil
	}
	round := numeric.Floor
	if method == jsonpath.Ceiling {
		round = numeric.Ceil
	}
	result, err := round(e.startNumber(), it.Value.Scalar())
	if err != nil {
		return it, err
	}
	return e.keep(result), nil
}

func (e *Evaluator) boolean(it Item) (Item, error) {
	t := sql.Bool
	switch it.Kind() {
	case json.Bool:
		return it, nil
	case json.Number:
		t = sql.Int4
	case json.String:
	default:
		return it, e.notApplicable(jsonpath.Boolean, "boolean, string, or numeric")
	}
	text := unquoted(it)
	v, err := codec.ParseText(t.Type(), text, nil)
	if err != nil || len(bytes.TrimSpace(text)) < len(text) {
		return it, e.invalid(jsonpath.Boolean, it, sql.Bool)
	}
	return Item{Value: json.BoolOf(v.Word != 0)}, nil
}

func (e *Evaluator) text(it Item) (Item, error) {
	switch it.Value.Kind() {
	case json.String:
		return Item{Value: it.Value}, nil
	case json.Number, json.Bool:
		return e.keep(it.Value.AppendText(e.startString())), nil
	default:
		return it, e.notApplicable(jsonpath.String, "boolean, string, numeric, or datetime")
	}
}

func (e *Evaluator) convertNumber(s *jsonpath.Step, it Item) (Item, error) {
	switch {
	case it.Kind() != json.Number && it.Kind() != json.String:
		return it, e.notApplicable(s.Kind, "string or numeric")
	case s.Kind == jsonpath.Double:
		return e.double(it)
	case s.Kind == jsonpath.Integer:
		return e.whole(s.Kind, it, sql.Int4)
	case s.Kind == jsonpath.Bigint:
		return e.whole(s.Kind, it, sql.Int8)
	default:
		return e.decimal(s, it)
	}
}

// double leaves a number as it is, if it is within the range of a float.
func (e *Evaluator) double(it Item) (Item, error) {
	f, err := codec.ParseFloat(sql.Float8, unquoted(it))
	switch {
	case err != nil:
		return it, e.invalid(jsonpath.Double, it, sql.Float8)
	case math.IsInf(f, 0), math.IsNaN(f):
		return it, e.notFinite(jsonpath.Double)
	case it.Kind() == json.Number:
		return it, nil
	default:
		return e.keep(numeric.AppendFloat(e.startNumber(), f, sql.Float8)), nil
	}
}

func (e *Evaluator) whole(method jsonpath.StepKind, it Item, t sql.Kind) (Item, error) {
	var n int64
	var err error
	if it.Kind() == json.Number {
		n, err = numeric.Int(it.Value.Scalar(), t)
	} else {
		n, err = codec.ParseInt(t, it.Value.Scalar())
	}
	if err != nil {
		return it, e.invalid(method, it, t)
	}
	return e.integer(n), nil
}

func (e *Evaluator) decimal(s *jsonpath.Step, it Item) (Item, error) {
	number := it
	if it.Kind() == json.String {
		parsed, err := numeric.Parse(e.startNumber(), it.Value.Scalar())
		if err != nil {
			return it, e.invalid(s.Kind, it, sql.Numeric)
		}
		number = e.keep(parsed)
	}
	if numeric.ClassOf(number.Value.Scalar()) != numeric.Finite {
		return it, e.notFinite(s.Kind)
	}
	if len(s.Args) == 0 {
		return number, nil
	}
	t, err := e.decimalType(s.Args)
	if err != nil {
		return it, err
	}
	fitted, err := numeric.Fit(e.startNumber(), number.Value.Scalar(), t)
	if err != nil {
		return it, e.invalid(s.Kind, it, sql.Numeric)
	}
	return e.keep(fitted), nil
}

func (e *Evaluator) decimalType(args []json.Binary) (sql.Type, error) {
	var modifiers [2]int32
	for i, arg := range args {
		n, err := numeric.Int(arg.Scalar(), sql.Int4)
		if err != nil {
			name := [...]string{"precision", "scale"}[i]
			return sql.Type{}, e.failf(sql.NonNumericJSONItem, "%s of jsonpath item method .decimal() is out of range for type integer", name)
		}
		modifiers[i] = int32(n)
	}
	return sql.Numeric.Type().WithModifiers(modifiers[:]...)
}
