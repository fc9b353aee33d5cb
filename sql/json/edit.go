package json

import (
	"bytes"
	"iter"
	"sort"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

func refusal(message string) error { return sql.Errorf(sql.InvalidParameterValue, "%s", message) }

// Concat appends a || b: two objects merge, and anything else makes an array.
func Concat(m *meter.Meter, dst []byte, a, b Binary) Binary {
	if a.Kind() == Object && b.Kind() == Object {
		return mergeObjects(m, dst, a, b)
	}
	array := newBuilder(m, dst, Array, a, b)
	for _, side := range [...]Binary{a, b} {
		if side.Kind() == Array {
			array.addRange(side, 0, side.Len())
		} else {
			array.add(nil, side)
		}
	}
	return array.finish()
}

// mergeObjects appends the members of both objects. Of equal keys, b's stays.
func mergeObjects(m *meter.Meter, dst []byte, a, b Binary) Binary {
	object := newBuilder(m, dst, Object, a, b)
	left, next := a.items(), 0
	for key, value := range b.All() {
		for ; 2*next < left.count && compareKeys(left.at(2*next), key) <= 0; next++ {
			if !bytes.Equal(left.at(2*next), key) {
				object.add(left.member(Object, next))
			}
		}
		object.add(key, value)
	}
	object.addRange(a, next, a.Len())
	return object.finish()
}

// DeleteKeys appends b without the given keys or, in an array, strings.
func (b Binary) DeleteKeys(m *meter.Meter, dst []byte, keys iter.Seq[[]byte]) (Binary, error) {
	if b.Kind().IsScalar() {
		return dst, refusal("cannot delete from scalar")
	}
	kept := newBuilder(m, dst, b.Kind(), b)
members:
	for key, value := range b.All() {
		for unwanted := range keys {
			m.Work(itemWork + len(unwanted))
			if b.Kind() == Object && bytes.Equal(key, unwanted) || b.Kind() == Array && value.isString(unwanted) {
				continue members
			}
		}
		kept.add(key, value)
	}
	return kept.finish(), nil
}

// DeleteIndex appends an array without element i, which counts from the end if negative.
func (b Binary) DeleteIndex(m *meter.Meter, dst []byte, i int) (Binary, error) {
	switch {
	case b.Kind().IsScalar():
		return dst, refusal("cannot delete from scalar")
	case b.Kind() == Object:
		return dst, refusal("cannot delete from object using integer index")
	}
	if i < 0 {
		i += b.Len()
	}
	return Edit{Action: Delete}.onElement(m, dst, b, i), nil
}

// StripNulls appends b without the members, at any depth, whose value is null.
func (b Binary) StripNulls(m *meter.Meter, dst []byte) Binary {
	if b.Kind().IsScalar() {
		return append(dst, b...)
	}
	kept := newBuilder(m, dst, b.Kind(), b)
	for key, value := range b.All() {
		if b.Kind() == Array || value.Kind() != Null {
			kept.addKey(key)
			kept.dst = value.StripNulls(m, kept.dst)
			kept.endItem()
		}
	}
	return kept.finish()
}

// An Action is what an Edit does at the end of its path.
type Action int

// The actions. Those from Set on add a value that is missing.
const (
	Delete Action = iota
	Replace
	Set
	InsertBefore
	InsertAfter
)

// An Edit changes one value inside a document. Nothing happens if a step of
// its path, other than the last, finds nothing.
type Edit struct {
	Action Action
	// Path holds texts: keys, or positions in arrays.
	Path  []sql.Value
	Value Binary
}

// Apply appends b as edited.
func (e Edit) Apply(m *meter.Meter, dst []byte, b Binary) (Binary, error) {
	switch {
	case b.Kind().IsScalar() && e.Action == Delete:
		return dst, refusal("cannot delete path in scalar")
	case b.Kind().IsScalar():
		return dst, refusal("cannot set path in scalar")
	case len(e.Path) == 0 || (b.Len() == 0 && e.Action < Set):
		return append(dst, b...), nil
	case e.Action != Delete && len(e.Path)+e.Value.depth() > MaxDepth:
		return dst, errDepth
	}
	return e.descend(m, dst, b, 0)
}

func (b Binary) depth() (deepest int) {
	for _, value := range b.All() {
		deepest = max(deepest, value.depth())
	}
	if b.Kind().IsScalar() {
		return 0
	}
	return deepest + 1
}

func (e Edit) descend(m *meter.Meter, dst []byte, b Binary, level int) (Binary, error) {
	step := e.Path[level]
	switch {
	case step.Null:
		return dst, sql.Errorf(sql.NullValueNotAllowed, "path element at position %d is null", level+1)
	case b.Kind().IsScalar():
		return append(dst, b...), nil
	}
	i, found, err := b.locate(step.Bytes, level)
	switch last := level == len(e.Path)-1; {
	case err != nil:
		return dst, err
	case last && b.Kind() == Array:
		return e.onElement(m, dst, b, i), nil
	case last && found && e.Action > Set:
		return dst, sql.Errorf(sql.InvalidParameterValue, "cannot replace existing key").
			WithHint("Try using the function jsonb_set to replace key value.")
	case last:
		return e.splice(m, dst, b, i, found, step.Bytes), nil
	case !found:
		return append(dst, b...), nil
	}
	it := b.items()
	key, value := it.member(b.Kind(), i)
	edited := newBuilder(m, dst, b.Kind(), b)
	edited.addRange(b, 0, i)
	edited.addKey(key)
	edited.dst, err = e.descend(m, edited.dst, value, level+1)
	if err != nil {
		return dst, err
	}
	edited.endItem()
	edited.addRange(b, i+1, b.Len())
	return edited.finish(), nil
}

// locate returns the position in a container that a step of a path names, or where it would be.
func (b Binary) locate(step []byte, level int) (i int, found bool, err error) {
	if b.Kind() == Object {
		it := b.items()
		i, found = sort.Find(b.Len(), func(i int) int { return compareKeys(step, it.at(2*i)) })
		return i, found, nil
	}
	i, numeric := position(step)
	if !numeric {
		return 0, false, sql.Errorf(sql.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
	}
	if i < 0 {
		i += b.Len()
	}
	return i, i >= 0 && i < b.Len(), nil
}

// onElement acts on position i of an array, which may be outside it.
func (e Edit) onElement(m *meter.Meter, dst []byte, b Binary, i int) Binary {
	found := i >= 0 && i < b.Len()
	if e.Action == InsertAfter {
		i++
	}
	return e.splice(m, dst, b, min(max(i, 0), b.Len()), found, nil)
}

// splice acts at position i of a container. found says whether the path's value is there.
func (e Edit) splice(m *meter.Meter, dst []byte, b Binary, i int, found bool, key []byte) Binary {
	if !found && e.Action < Set {
		return append(dst, b...)
	}
	edited := newBuilder(m, dst, b.Kind(), b)
	edited.addRange(b, 0, i)
	if e.Action != Delete {
		edited.add(key, e.Value)
	}
	if found && e.Action <= Set {
		i++
	}
	edited.addRange(b, i, b.Len())
	return edited.finish()
}
