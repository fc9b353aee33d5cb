package eval

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
)

// next takes an item through the steps that are left.
func (e *Evaluator) next(steps []jsonpath.Step, it Item) (found bool, err error) {
	e.Meter.Work(stepWork)
	switch {
	case len(steps) == 0 && e.probing:
		return true, nil
	case len(steps) == 0:
		return true, e.push(it)
	case e.depth >= maxDepth:
		return false, errDepth
	}
	e.depth++
	found, err = e.unwrapped(steps, it)
	e.depth--
	return found, err
}

// unwrapped applies the first of the steps. In a lax path, most steps are applied to the elements of an array and not to the array.
func (e *Evaluator) unwrapped(steps []jsonpath.Step, it Item) (found bool, err error) {
	if !e.lax || !it.isArray() || takesArrays(steps[0].Kind) {
		return e.apply(steps, it)
	}
	for _, element := range it.Value.All() {
		e.Meter.Work(stepWork)
		found, err = e.apply(steps, Item{Value: element})
		if e.done(found, err) {
			break
		}
	}
	return found, err
}

func takesArrays(k jsonpath.StepKind) bool {
	return k == jsonpath.Elements || k == jsonpath.AnyElement || k == jsonpath.Descendants || k == jsonpath.Type || k == jsonpath.Size
}

// misfit is the outcome of a step that does not fit the structure of its item.
func (e *Evaluator) misfit(code sql.Code, message string) (bool, error) {
	if e.lenient {
		return false, nil
	}
	return false, e.failf(code, "%s", message)
}

func (e *Evaluator) apply(steps []jsonpath.Step, it Item) (bool, error) {
	s, rest := &steps[0], steps[1:]
	switch s.Kind {
	case jsonpath.Member:
		return e.member(s.Key, rest, it)
	case jsonpath.AnyMember:
		if it.Kind() != json.Object {
			return e.misfit(sql.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
		}
		return e.children(rest, it)
	case jsonpath.AnyElement:
		return e.anyElement(rest, it)
	case jsonpath.Elements:
		return e.elements(s.Subscripts, rest, it)
	case jsonpath.Descendants:
		return e.descendants(s, rest, it)
	case jsonpath.Filter:
		return e.filter(s.Predicate, rest, it)
	case jsonpath.KeyValue:
		return e.keyValue(rest, it)
	case jsonpath.Size:
		return e.size(rest, it)
	default:
		result, err := e.method(s, it)
		if err != nil {
			return false, err
		}
		return e.next(rest, result)
	}
}

func (e *Evaluator) member(key []byte, rest []jsonpath.Step, it Item) (bool, error) {
	if it.Kind() != json.Object {
		return e.misfit(sql.JSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	}
	switch value := it.Value.Field(key); {
	case value != nil:
		return e.next(rest, Item{Value: value})
	case e.lenient:
		return false, nil
	default:
		return false, e.failf(sql.JSONMemberNotFound, `JSON object does not contain key "%s"`, key)
	}
}

func (e *Evaluator) children(rest []jsonpath.Step, it Item) (found bool, err error) {
	for _, child := range it.Value.All() {
		found, err = e.next(rest, Item{Value: child})
		if e.done(found, err) {
			break
		}
	}
	return found, err
}

func (e *Evaluator) anyElement(rest []jsonpath.Step, it Item) (bool, error) {
	switch {
	case it.isArray():
		return e.children(rest, it)
	case e.lax:
		return e.next(rest, it)
	default:
		return e.misfit(sql.JSONArrayNotFound, "jsonpath wildcard array accessor can only be applied to an array")
	}
}

// length returns the size of an array. In a lax path any other item is an array of itself.
func (it Item) length() int {
	if it.isArray() {
		return it.Value.Len()
	}
	return 1
}

func (e *Evaluator) size(rest []jsonpath.Step, it Item) (bool, error) {
	if !it.isArray() && !e.lax {
		return e.misfit(sql.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	}
	return e.next(rest, e.integer(int64(it.length())))
}

func (e *Evaluator) elements(subscripts []jsonpath.Subscript, rest []jsonpath.Step, it Item) (found bool, err error) {
	if !it.isArray() && !e.lax {
		return e.misfit(sql.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
	outer := e.last
	e.last = it.length() - 1
	for i := 0; i < len(subscripts) && !e.done(found, err); i++ {
		found, err = e.elementRange(subscripts[i], rest, it)
	}
	e.last = outer
	return found, err
}

func (e *Evaluator) elementRange(s jsonpath.Subscript, rest []jsonpath.Step, it Item) (found bool, err error) {
	from, err := e.position(s.From, it)
	to := from
	if err == nil && s.To != nil {
		to, err = e.position(s.To, it)
	}
	if err != nil {
		return false, err
	}
	if !e.lenient && (from < 0 || from > to || to > e.last) {
		return false, e.failf(sql.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
	}
	for i := max(from, 0); i <= min(to, e.last) && !e.done(found, err); i++ {
		element := it
		if it.isArray() {
			element.Value = it.Value.Index(i)
		}
		found, err = e.next(rest, element)
	}
	return found, err
}

func (e *Evaluator) position(x *jsonpath.Expr, subject Item) (int, error) {
	number, err := e.singleNumber(x, subject, false)
	if err != nil {
		return 0, err
	}
	if number == nil {
		return 0, e.failf(sql.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	whole, err := numeric.Trunc(e.scratch[len(e.scratch):], number.Scalar(), 0)
	if err != nil {
		return 0, err
	}
	position, err := numeric.Int(whole, sql.Int4)
	if err != nil {
		return 0, e.failf(sql.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(position), nil
}

// descendants applies .**, after which no step is an error for not fitting its item.
func (e *Evaluator) descendants(s *jsonpath.Step, rest []jsonpath.Step, it Item) (found bool, err error) {
	lenient := e.lenient
	e.lenient = true
	if s.From == 0 {
		found, err = e.next(rest, it)
	}
	// PostgreSQL forgets a suppressed error of the item itself if it has children to go on with.
	if !it.Value.Kind().IsScalar() && (err == errSuppressed || !e.done(found, err)) {
		found, err = e.descend(s, rest, it.Value, 1)
	}
	e.lenient = lenient
	return found, err
}

// descend visits the children of a container, which are at the given level, and theirs.
func (e *Evaluator) descend(s *jsonpath.Step, rest []jsonpath.Step, container json.Binary, level int) (found bool, err error) {
	if level > s.To {
		return false, nil
	}
	leavesOnly := s.From == jsonpath.LastLevel && s.To == jsonpath.LastLevel
	e.depth++
	for _, child := range container.All() {
		e.Meter.Work(stepWork)
		isLeaf := child.Kind().IsScalar()
		if level >= s.From || leavesOnly && isLeaf {
			found, err = e.next(rest, Item{Value: child})
		}
		if !isLeaf && !e.done(found, err) {
			found, err = e.descend(s, rest, child, level+1)
		}
		if e.done(found, err) {
			break
		}
	}
	e.depth--
	return found, err
}

func (e *Evaluator) filter(predicate *jsonpath.Expr, rest []jsonpath.Step, it Item) (bool, error) {
	outer := e.current
	e.current = it
	t, err := e.test(predicate, it)
	e.current = outer
	if t != isTrue || err != nil {
		return false, err
	}
	return e.next(rest, it)
}
