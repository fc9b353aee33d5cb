package eval

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
)

// .keyvalue() gives each object an id, which tells apart the members of equal
// objects. As in PostgreSQL, it is the number of the object's document times
// idsPerDocument, plus the object's offset in PostgreSQL's own layout of that document.
const idsPerDocument = 10_000_000_000

// An origin is the document that items are part of: the path's own, a variable's, or one that .keyvalue() has made.
type origin struct {
	document json.Binary
	number   int
}

// identities is what a run needs to work out ids.
type identities struct {
	origin     origin
	nextNumber int
	// offsets holds, for each document that has been measured, the offsets of its objects by their first bytes.
	offsets map[int]map[*byte]int
}

// within is next for an item of another document.
func (e *Evaluator) within(o origin, steps []jsonpath.Step, it Item) (bool, error) {
	outer := e.origin
	e.origin = o
	found, err := e.next(steps, it)
	e.origin = outer
	return found, err
}

func (e *Evaluator) keyValue(rest []jsonpath.Step, it Item) (found bool, err error) {
	if it.Kind() != json.Object {
		return false, e.failf(sql.JSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id := e.integer(e.idOf(it.Value))
	for key, value := range it.Value.All() {
		name := e.keep(json.AppendString(e.scratch, key))
		pair, failure := json.AppendContainer(e.Meter, e.scratch, json.Object, func(yield func([]byte, json.Binary) bool) {
			_ = yield([]byte("id"), id.Value) && yield([]byte("key"), name.Value) && yield([]byte("value"), value)
		})
		if failure != nil {
			return false, failure
		}
		made, number := e.keep(pair), e.nextNumber
		e.nextNumber++
		found, err = e.within(origin{made.Value, number}, rest, made)
		delete(e.offsets, number)
		if e.done(found, err) {
			break
		}
	}
	return found, err
}

func (e *Evaluator) idOf(object json.Binary) int64 {
	o := e.origin
	id := int64(o.number) * idsPerDocument
	if o.document == nil || &object[0] == &o.document[0] {
		return id
	}
	if e.offsets == nil {
		e.offsets = map[int]map[*byte]int{}
	}
	if e.offsets[o.number] == nil {
		e.offsets[o.number] = map[*byte]int{}
		e.measure(o.document, 0, e.offsets[o.number])
	}
	return id + int64(e.offsets[o.number][&object[0]])
}

// measure notes the offsets of the objects in a value that PostgreSQL would store at an offset, and returns where it would end.
// A container there has a word for itself, one for each key and value, then the keys, then the values.
func (e *Evaluator) measure(value json.Binary, offset int, objects map[*byte]int) (end int) {
	const word = 4
	e.Meter.Work(stepWork)
	aligned := (offset + word - 1) / word * word
	switch value.Kind() {
	case json.Null, json.Bool:
		return offset
	case json.String:
		return offset + len(value.Scalar())
	case json.Number:
		return aligned + word + storedSize(value.Scalar())
	case json.Object:
		objects[&value[0]] = aligned
		end = aligned + word + 2*word*value.Len()
	default:
		end = aligned + word + word*value.Len()
	}
	for key := range value.All() {
		end += len(key)
	}
	for _, child := range value.All() {
		end = e.measure(child, end, objects)
	}
	return end
}

// storedSize returns the bytes of PostgreSQL's numeric: its digits as on the wire, after a header that is short if the weight and scale are small.
func storedSize(number []byte) int {
	const wireHeader, shortLimit = 8, 63
	wire := numeric.AppendBinary(make([]byte, 0, 32), number)
	digits := len(wire) - wireHeader
	weight := int16(wire[2])<<8 | int16(wire[3])
	if numeric.Scale(number) <= shortLimit && weight <= shortLimit && weight >= -shortLimit-1 {
		return 2 + digits
	}
	return 4 + digits
}
