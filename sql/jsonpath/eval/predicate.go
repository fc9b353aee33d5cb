package eval

import (
	"bytes"

	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
)

// A truth is the value of a predicate. In this order, && gives the lesser of two and || the greater.
type truth uint8

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

func truthOf(b bool) truth {
	if b {
		return isTrue
	}
	return isFalse
}

func (t truth) item() Item {
	if t == isUnknown {
		return Item{Value: json.NullValue}
	}
	return Item{Value: json.BoolOf(t == isTrue)}
}

// test evaluates a predicate without its steps. An error of the data makes it unknown.
func (e *Evaluator) test(x *jsonpath.Expr, subject Item) (truth, error) {
	quiet, items, scratch := e.quiet, len(e.items), len(e.scratch)
	e.quiet = true
	e.depth++
	t, err := e.decide(x, subject)
	e.depth--
	e.quiet, e.items, e.scratch = quiet, e.items[:items], e.scratch[:scratch]
	if err == errSuppressed {
		return isUnknown, nil
	}
	return t, err
}

func (e *Evaluator) decide(x *jsonpath.Expr, subject Item) (truth, error) {
	switch x.Op {
	case jsonpath.And, jsonpath.Or:
		return e.junction(x, subject)
	case jsonpath.Not:
		t, err := e.test(x.Left, subject)
		return isTrue - t, err
	case jsonpath.IsUnknown:
		t, err := e.test(x.Left, subject)
		return truthOf(t == isUnknown), err
	case jsonpath.Exists:
		found, err := e.exists(x.Left, subject)
		return truthOf(found), err
	default:
		return e.anyPair(x, subject)
	}
}

func (e *Evaluator) junction(x *jsonpath.Expr, subject Item) (truth, error) {
	left, err := e.test(x.Left, subject)
	if err != nil || left == truthOf(x.Op == jsonpath.Or) {
		return left, err
	}
	right, err := e.test(x.Right, subject)
	if x.Op == jsonpath.Or {
		return max(left, right), err
	}
	return min(left, right), err
}

// noOperand stands for the right operand of like_regex.
var noOperand = []Item{{}}

// anyPair is true if any item of the left operand and any of the right pass the predicate.
// A pair that cannot be compared makes it unknown, unless the path is lax and another pair passes.
func (e *Evaluator) anyPair(x *jsonpath.Expr, subject Item) (truth, error) {
	start := len(e.items)
	if err := e.sequence(x.Left, subject, true); err != nil {
		return isUnknown, err
	}
	middle, rights := len(e.items), noOperand
	if x.Right != nil {
		if err := e.sequence(x.Right, subject, x.Op != jsonpath.StartsWith); err != nil {
			return isUnknown, err
		}
		rights = e.items[middle:]
	}
	result, decisive := isFalse, isUnknown
	if e.lax {
		decisive = isTrue
	}
	for _, left := range e.items[start:middle] {
		for _, right := range rights {
			t, err := e.pair(x, left, right)
			if err != nil || t == decisive {
				return t, err
			}
			result = max(result, t)
		}
	}
	return result, nil
}

func (e *Evaluator) pair(x *jsonpath.Expr, left, right Item) (truth, error) {
	e.Meter.Work(stepWork + min(len(left.Value), len(right.Value)))
	switch {
	case x.Op == jsonpath.LikeRegex && left.Kind() == json.String:
		matched, err := x.Regex.Matches(left.Value.Scalar())
		return truthOf(matched), err
	case x.Op == jsonpath.StartsWith && left.Kind() == json.String && right.Kind() == json.String:
		return truthOf(bytes.HasPrefix(left.Value.Scalar(), right.Value.Scalar())), nil
	case x.Op == jsonpath.LikeRegex, x.Op == jsonpath.StartsWith:
		return isUnknown, nil
	default:
		return e.compare(x.Op, left, right)
	}
}

func (e *Evaluator) compare(op jsonpath.Op, left, right Item) (truth, error) {
	switch kind := left.Kind(); {
	case kind != right.Kind() && (kind == json.Null || right.Kind() == json.Null):
		return truthOf(op == jsonpath.NotEqual), nil
	case kind != right.Kind(), kind == json.Array, kind == json.Object:
		return isUnknown, nil
	case kind == json.Number:
		return holds(op, numeric.Compare(left.Value.Scalar(), right.Value.Scalar())), nil
	case kind != datetimeKind:
		return holds(op, bytes.Compare(left.Value, right.Value)), nil
	case left.Datetime.hasDate() != right.Datetime.hasDate():
		return isUnknown, nil
	default:
		order, err := e.compareDatetimes(*left.Datetime, *right.Datetime)
		return holds(op, order), err
	}
}

func holds(op jsonpath.Op, order int) truth {
	switch op {
	case jsonpath.Equal:
		return truthOf(order == 0)
	case jsonpath.NotEqual:
		return truthOf(order != 0)
	case jsonpath.Less:
		return truthOf(order < 0)
	case jsonpath.LessOrEqual:
		return truthOf(order <= 0)
	case jsonpath.Greater:
		return truthOf(order > 0)
	default:
		return truthOf(order >= 0)
	}
}
