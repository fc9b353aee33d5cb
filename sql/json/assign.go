package json

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

// Empty returns an array or object with nothing in it.
func Empty(kind Kind) Binary { return seal([]byte{byte(kind)}, 0, nil) }

// An Assignment sets the value at a path, as document[a][b] = value does. Unlike an Edit, it
// makes the containers that are missing on the way, and pads an array with nulls up to a position.
type Assignment struct {
	// Path holds texts, none of them NULL: keys, or positions in arrays.
	Path  []sql.Value
	Value Binary
}

// Apply appends b after the assignment.
func (a Assignment) Apply(m *meter.Meter, dst []byte, b Binary) (Binary, error) {
	if len(a.Path)+a.Value.depth() > MaxDepth {
		return dst, errDepth
	}
	return a.descend(m, dst, b, 0)
}

// descend appends what becomes of b, which some steps of the path have led to. It is nil if they found nothing.
func (a Assignment) descend(m *meter.Meter, dst []byte, b Binary, level int) (Binary, error) {
	if level == len(a.Path) {
		return append(dst, a.Value...), nil
	}
	step, made := a.Path[level].Bytes, b == nil
	if made {
		b = containerFor(step)
	}
	if b.Kind().IsScalar() {
		return dst, sql.Errorf(sql.InvalidParameterValue, "cannot replace existing key").
			WithDetail("The path goes on into a value that is neither an object nor an array.")
	}
	i, found, err := b.locate(step, level)
	switch {
	case err != nil:
		return dst, err
	case i < 0 && !made:
		return dst, sql.Errorf(sql.InvalidParameterValue, "path element at position %d is out of range: %d", level+1, i-b.Len())
	}
	edited := newBuilder(m, dst, b.Kind(), b)
	edited.addRange(b, 0, min(i, b.Len()))
	if err := edited.pad(i - b.Len()); err != nil {
		return dst, err
	}
	var old Binary
	rest := max(i, 0)
	if found {
		it := b.items()
		_, old = it.member(b.Kind(), i)
		rest++
	}
	edited.addKey(step)
	if edited.dst, err = a.descend(m, edited.dst, old, level+1); err != nil {
		return dst, err
	}
	edited.endItem()
	edited.addRange(b, rest, b.Len())
	return edited.finish(), nil
}

// containerFor returns the empty container that a step of a path leads into.
func containerFor(step []byte) Binary {
	if _, numeric := position(step); numeric {
		return Empty(Array)
	}
	return Empty(Object)
}

// pad adds nulls to an array, if count is positive.
func (b *builder) pad(count int) error {
	const nullBytes = 5 // the value, and at most four for its end
	if count <= 0 {
		return nil
	}
	size := len(b.dst) + count*nullBytes
	if size > MaxBytes {
		return errTooLarge
	}
	b.meter.Expect(size)
	for range count {
		b.add(nil, Binary{byte(Null)})
	}
	return nil
}
