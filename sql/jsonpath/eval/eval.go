// Package eval runs a jsonpath over a jsonb document, as PostgreSQL does.
//
// An expression gives a sequence of items, and each of its steps is applied to
// one item at a time, depth first. What comes out of the last step is pushed on
// a stack, which also holds the operands of the operators that are open.
//
// Read it in this order:
//
//	eval.go       the entry points, and expressions
//	item.go       what a sequence holds
//	access.go     accessors and filters
//	predicate.go  comparisons and logic
//	method.go     the item methods, but for those in keyvalue.go and datetime.go
package eval

import (
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

// Variables finds what $name stands for.
type Variables interface {
	// Variable returns the item, and the document that it is part of, with that document's number from 1.
	// An item with no Value says that there is no such variable.
	Variable(name []byte) (item Item, document json.Binary, number int, err error)
	// Documents returns the highest of those numbers.
	Documents() int
}

// An Evaluator runs paths on one goroutine, and keeps its memory from one run to the next.
type Evaluator struct {
	Meter *meter.Meter
	// Variables may be nil.
	Variables Variables
	Zone      *time.Location
	// UseZone allows conversions and comparisons between values that have a time zone and values that have none.
	UseZone bool
	// Now, unless zero, is the instant on whose date a time of day is given Zone's offset.
	Now int64

	run
	// items is the stack.
	items []Item
	// scratch holds the values that were computed. A predicate gives back what it has taken.
	scratch []byte
}

// A run is the state of one evaluation.
type run struct {
	root, current Item
	lax           bool
	// lenient says that an accessor which does not fit its item gives nothing, and no error.
	lenient bool
	// quiet says that an error of the data is errSuppressed.
	quiet bool
	// probing says that it is enough to know whether there is an item. None is pushed, and the first ends the search.
	probing bool
	// last is the last position of the innermost array that is being subscripted.
	last  int
	depth int
	identities
}

// errSuppressed is an error of the data, in a predicate or a silent run. Other errors, such as a missing variable, are never suppressed.
var errSuppressed = errors.New("a jsonpath error was suppressed")

const (
	// maxItems bounds the stack. An Item takes itemBytes.
	maxItems  = 8 << 20
	itemBytes = 32
	// maxDepth bounds the steps that are under way at once.
	maxDepth = 10_000
	// stepWork is what a meter counts for applying a step to an item.
	stepWork = 16
)

var (
	errTooMany = sql.Errorf(sql.ProgramLimitExceeded, "a jsonpath may find at most %d items, of %d MiB in all", maxItems, json.MaxBytes>>20)
	errDepth   = sql.Errorf(sql.StatementTooComplex, "a jsonpath may take at most %d steps to reach an item", maxDepth)
)

// Query returns the items that a path finds. They are valid until the next run.
// If silent, an error of the data only sets failed, and the items are those found before it.
func (e *Evaluator) Query(path *jsonpath.Path, document json.Binary, silent bool) (items []Item, failed bool, err error) {
	e.begin(path, document, silent)
	_, err = e.expr(path.Expr, e.root)
	if err == errSuppressed {
		return e.items, true, nil
	}
	return e.items, false, err
}

// Exists reports whether a path finds any item. silent and failed are as for Query.
func (e *Evaluator) Exists(path *jsonpath.Path, document json.Binary, silent bool) (found, failed bool, err error) {
	e.begin(path, document, silent)
	found, err = e.exists(path.Expr, e.root)
	if err == errSuppressed {
		return false, true, nil
	}
	return found, false, err
}

func (e *Evaluator) begin(path *jsonpath.Path, document json.Binary, silent bool) {
	root := Item{Value: document}
	e.run = run{root: root, current: root, lax: !path.Strict, lenient: !path.Strict, quiet: silent}
	e.nextNumber = 1
	if e.Variables != nil {
		e.nextNumber += e.Variables.Documents()
	}
	e.items, e.scratch = e.items[:0], e.scratch[:0]
}

// failf returns an error of the data.
func (e *Evaluator) failf(code sql.Code, format string, args ...any) error {
	if e.quiet {
		return errSuppressed
	}
	return sql.Errorf(code, format, args...)
}

// fail is failf for an error that is made already.
func (e *Evaluator) fail(err error) error {
	if e.quiet {
		return errSuppressed
	}
	return err
}

// done reports whether a loop over items must end with the outcome of one of them.
func (e *Evaluator) done(found bool, err error) bool { return err != nil || found && e.probing }

func (e *Evaluator) push(it Item) error {
	if len(e.items) == maxItems || len(e.scratch) > json.MaxBytes {
		return errTooMany
	}
	e.Meter.Expect(len(e.items)*itemBytes + len(e.scratch))
	e.items = append(e.items, it)
	return nil
}

// exists looks for any item of x. A strict path looks at them all, since an error must not be missed.
func (e *Evaluator) exists(x *jsonpath.Expr, subject Item) (found bool, err error) {
	start, probing := len(e.items), e.probing
	e.probing = e.lax
	found, err = e.expr(x, subject)
	found = found && e.lax || len(e.items) > start
	e.items, e.probing = e.items[:start], probing
	return found, err
}

// sequence pushes all the items of an operand, or none if it fails. If unwrap, a lax path has each array's elements in its place.
func (e *Evaluator) sequence(x *jsonpath.Expr, subject Item, unwrap bool) error {
	start, probing := len(e.items), e.probing
	e.probing = false
	_, err := e.expr(x, subject)
	e.probing = probing
	if err == nil && unwrap && e.lax && slices.ContainsFunc(e.items[start:], Item.isArray) {
		err = e.unwrap(start)
	}
	if err != nil {
		e.items = e.items[:start]
	}
	return err
}

// unwrap replaces each array from a position of the stack on with its elements.
func (e *Evaluator) unwrap(start int) error {
	end := len(e.items)
	for _, it := range e.items[start:end] {
		if !it.isArray() {
			if err := e.push(it); err != nil {
				return err
			}
			continue
		}
		for _, element := range it.Value.All() {
			e.Meter.Work(stepWork)
			if err := e.push(Item{Value: element}); err != nil {
				return err
			}
		}
	}
	e.items = slices.Delete(e.items, start, end)
	return nil
}

// expr pushes the items of x. Here and below, found matters only while probing.
func (e *Evaluator) expr(x *jsonpath.Expr, subject Item) (found bool, err error) {
	e.Meter.Work(stepWork)
	switch x.Op {
	case jsonpath.Literal:
		return e.next(x.Steps, Item{Value: x.Value})
	case jsonpath.Root:
		return e.within(origin{e.root.Value, 0}, x.Steps, e.root)
	case jsonpath.Current:
		return e.next(x.Steps, e.current)
	case jsonpath.Last:
		return e.next(x.Steps, e.integer(int64(e.last)))
	case jsonpath.Variable:
		return e.variable(x)
	case jsonpath.Plus, jsonpath.Minus:
		return e.sign(x, subject)
	case jsonpath.Add, jsonpath.Subtract, jsonpath.Multiply, jsonpath.Divide, jsonpath.Modulo:
		return e.arithmetic(x, subject)
	default:
		t, err := e.test(x, subject)
		if err != nil {
			return false, err
		}
		return e.next(x.Steps, t.item())
	}
}

func (e *Evaluator) variable(x *jsonpath.Expr) (bool, error) {
	if e.Variables != nil {
		it, document, number, err := e.Variables.Variable(x.Text)
		if err != nil {
			return false, err
		}
		if it.Value != nil {
			return e.within(origin{document, number}, x.Steps, it)
		}
	}
	return false, sql.Errorf(sql.UndefinedObject, `could not find jsonpath variable "%s"`, x.Text)
}

// sign applies + or - to each item of its operand.
func (e *Evaluator) sign(x *jsonpath.Expr, subject Item) (found bool, err error) {
	start := len(e.items)
	if err := e.sequence(x.Left, subject, true); err != nil {
		return false, err
	}
	end := len(e.items)
	for i := start; i < end && !e.done(found, err); i++ {
		switch it := e.items[i]; {
		case it.Kind() == json.Number && x.Op == jsonpath.Minus:
			found, err = e.next(x.Steps, e.keep(numeric.Neg(e.startNumber(), it.Value.Scalar())))
		case it.Kind() == json.Number:
			found, err = e.next(x.Steps, it)
		case !e.probing || len(x.Steps) > 0:
			err = e.failf(sql.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", x.Op)
		}
	}
	e.items = slices.Delete(e.items, start, end)
	return found, err
}

var operators = [...]func(dst, a, b []byte) ([]byte, error){
	jsonpath.Add: numeric.Add, jsonpath.Subtract: numeric.Sub, jsonpath.Multiply: numeric.Mul,
	jsonpath.Divide: numeric.Div, jsonpath.Modulo: numeric.Mod,
}

func (e *Evaluator) arithmetic(x *jsonpath.Expr, subject Item) (bool, error) {
	left, err := e.singleNumber(x.Left, subject, true)
	if err != nil {
		return false, err
	}
	right, err := e.singleNumber(x.Right, subject, true)
	switch {
	case err != nil:
		return false, err
	case left == nil:
		return false, e.failf(sql.SingletonJSONItemRequired, "left operand of jsonpath operator %s is not a single numeric value", x.Op)
	case right == nil:
		return false, e.failf(sql.SingletonJSONItemRequired, "right operand of jsonpath operator %s is not a single numeric value", x.Op)
	}
	e.Meter.Work(len(left.Scalar()) * len(right.Scalar()))
	result, err := operators[x.Op](e.startNumber(), left.Scalar(), right.Scalar())
	if err != nil {
		return false, e.fail(err)
	}
	return e.next(x.Steps, e.keep(result))
}

// singleNumber returns the one item of x if that is a number, and otherwise nil.
func (e *Evaluator) singleNumber(x *jsonpath.Expr, subject Item, unwrap bool) (json.Binary, error) {
	start := len(e.items)
	err := e.sequence(x, subject, unwrap)
	items := e.items[start:]
	e.items = e.items[:start]
	if len(items) != 1 || items[0].Kind() != json.Number {
		return nil, err
	}
	return items[0].Value, nil
}
