package json

import (
	"bytes"

	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

// Contains is the operator @>. At the top, and only there, an array contains
// a scalar that is one of its elements.
func (b Binary) Contains(m *meter.Meter, part Binary) bool {
	if b.Kind() == Array && part.Kind().IsScalar() {
		return b.anyContains(m, part)
	}
	return b.contains(m, part)
}

func (b Binary) contains(m *meter.Meter, part Binary) bool {
	m.Work(itemWork + min(len(b), len(part)))
	switch kind := b.Kind(); {
	case kind != part.Kind():
		return false
	case kind == Number:
		return numeric.Compare(b.Scalar(), part.Scalar()) == 0
	case kind.IsScalar():
		return bytes.Equal(b, part)
	}
	for key, wanted := range part.All() {
		if b.Kind() == Array {
			if !b.anyContains(m, wanted) {
				return false
			}
		} else if value := b.Field(key); value == nil || !value.contains(m, wanted) {
			return false
		}
	}
	return true
}

func (b Binary) anyContains(m *meter.Meter, part Binary) bool {
	for _, element := range b.All() {
		if element.contains(m, part) {
			return true
		}
	}
	return false
}

// Has is the operator ?: whether s is an object's key, an array's element or the value itself.
func (b Binary) Has(m *meter.Meter, s []byte) bool {
	if b.Kind() == Object {
		return b.Field(s) != nil
	}
	for _, element := range b.All() {
		m.Work(itemWork)
		if element.isString(s) {
			return true
		}
	}
	return b.isString(s)
}

func (b Binary) isString(s []byte) bool { return b.Kind() == String && bytes.Equal(b.Scalar(), s) }
