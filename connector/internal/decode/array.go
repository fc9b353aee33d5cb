package decode

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// An arrayBuilder gathers the elements of JSON arrays within arrays, and checks that they make a box.
type arrayBuilder struct {
	array.Builder
	// dims has the length of the first array at each depth. rank is the depth of the elements, or zero before the first.
	dims []array.Dim
	rank int
}

var errRagged = errors.New("the arrays within an array must have matching dimensions")

// array gives f a scanned JSON array.
func (d *Decoder) array(f *Field, raw []byte, m Meaning) error {
	b := &f.elements
	b.Reset(f.element.Type)
	b.dims, b.rank = b.dims[:0], 0
	if err := d.addElements(f, raw, d.meaningAt(raw, m), 0); err != nil {
		return err
	}
	if b.Len() > 0 && b.rank != len(b.dims) {
		return errRagged
	}
	v := f.vector()
	v.Data = b.AppendShaped(v.Data, b.dims)
	v.EndBytes()
	return nil
}

// spelledArray appends an array that a string holds, as JSON or as PostgreSQL writes it.
func (d *Decoder) spelledArray(v *sql.Vector, text []byte) error {
	raw := bytes.TrimSpace(text)
	if !bytes.HasPrefix(raw, []byte("[")) || jsonscan.Value(raw, 0) != len(raw) {
		return d.fromLiteral(v, text)
	}
	f := &Field{out: v, kept: true, element: sql.NewVector(v.Type.Elem(), 1)}
	// The text may lie in the decoder's scratch memory.
	return d.withoutWriter(func() error { return d.array(f, bytes.Clone(raw), Meaning{}) })
}

// addElements adds the elements of an array that lies within depth others.
func (d *Decoder) addElements(f *Field, raw []byte, m Meaning, depth int) (err error) {
	if depth == array.MaxRank {
		return fmt.Errorf("an array has at most %d dimensions", array.MaxRank)
	}
	b, t := &f.elements, f.element.Type
	isFirst, length := depth == len(b.dims), 0
	if isFirst {
		b.dims = append(b.dims, array.Dim{Lower: 1})
	}
	for w := jsonscan.Walk(raw, 0); err == nil && w.Next(); length++ {
		value := w.Take()
		if value[0] == '[' && !isJSON(t) && !(isInstant(t) && !d.Writer.Debezium && isJacksonDate(value)) {
			err = d.addElements(f, value, d.meaningAt(value, m), depth+1)
		} else {
			err = d.addElement(f, value, d.meaningAt(value, m), depth+1)
		}
	}
	if isFirst {
		b.dims[depth].Len = length
	}
	if err == nil && b.dims[depth].Len != length {
		return errRagged
	}
	return err
}

func (d *Decoder) addElement(f *Field, raw []byte, m Meaning, depth int) error {
	b := &f.elements
	if b.rank != 0 && b.rank != depth {
		return errRagged
	}
	b.rank = depth
	if raw[0] == 'n' || isBlank(raw) && blankIsNull(f.element.Type, m) {
		b.Add(sql.Null)
		return nil
	}
	f.element.Reset()
	if err := d.convert(f.element, raw, m); err != nil {
		return err
	}
	b.Add(f.element.Value(0))
	return checkSize(b.Size())
}
