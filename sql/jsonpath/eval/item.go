package eval

import (
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/numeric"
)

// An Item is a JSON value, or a date or time.
type Item struct {
	// Value is, for a date or time, the string that stands for it in JSON.
	Value json.Binary
	// Datetime is nil for a JSON value.
	Datetime *Datetime
}

// datetimeKind is the Kind of a date or time.
const datetimeKind = json.Object + 1

// Kind returns the kind of a JSON value. That of a date or time is none of JSON's.
func (it Item) Kind() json.Kind {
	if it.Datetime != nil {
		return datetimeKind
	}
	return it.Value.Kind()
}

func (it Item) isArray() bool { return it.Value.Kind() == json.Array }

func (it Item) typeName() string {
	if it.Datetime != nil {
		return it.Datetime.Kind.String()
	}
	return it.Value.Kind().String()
}

// Elements yields the items' values as json.AppendContainer takes those of an array.
func Elements(items []Item) func(yield func([]byte, json.Binary) bool) {
	return func(yield func([]byte, json.Binary) bool) {
		for _, it := range items {
			if !yield(nil, it.Value) {
				return
			}
		}
	}
}

// startNumber and startString return the scratch memory with the start of a value. The caller appends the rest, and calls keep.
func (e *Evaluator) startNumber() []byte { return append(e.scratch, byte(json.Number)) }
func (e *Evaluator) startString() []byte { return append(e.scratch, byte(json.String)) }

// keep makes an item of the value that has been appended to the scratch memory.
func (e *Evaluator) keep(extended []byte) Item {
	value := extended[len(e.scratch):len(extended):len(extended)]
	e.scratch = extended
	e.Meter.Work(len(value))
	e.Meter.Expect(len(extended))
	return Item{Value: value}
}

func (e *Evaluator) integer(n int64) Item { return e.keep(numeric.AppendInt(e.startNumber(), n)) }
