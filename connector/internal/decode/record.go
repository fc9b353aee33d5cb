package decode

import (
	"bytes"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// A Record is a place in a relation's messages where an object of columns comes, such as the "after" of an event.
// It holds the present message's object, and remembers the names of earlier ones, so each such place has its own.
type Record struct {
	shape *jsonscan.Shape
	text  []byte
	// scanned says that shape has the members of text, and valid that text is one object.
	scanned, valid bool
}

// NewRecord returns a record that holds nothing.
func (d *Decoder) NewRecord() *Record {
	r := &Record{shape: jsonscan.NewShape(d.resolve)}
	d.allRecords = append(d.allRecords, r)
	return r
}

// releaseRecords keeps an idle decoder's records from holding on to the memory of the last block.
func (d *Decoder) releaseRecords() {
	for _, r := range d.allRecords {
		r.Set(nil).shape.Release()
	}
	for _, c := range d.composites {
		c.shape.Release()
	}
}

// Set makes the record hold text, which is nil if the message has none. It returns r.
func (r *Record) Set(text []byte) *Record {
	r.text, r.scanned = text, false
	return r
}

// Text returns what the record holds.
func (r *Record) Text() []byte { return r.text }

// Shape is for scanning the record together with the object around it. SetScanned is to follow.
func (r *Record) Shape() *jsonscan.Shape { return r.shape }

// SetScanned is Set for a valid value which, if it is an object, is the last that the record's Shape has scanned.
func (r *Record) SetScanned(text []byte) *Record {
	r.text, r.scanned, r.valid = text, jsonscan.IsObject(text), true
	return r
}

// scan finds the record's members, if that has not been done. It reports whether the record begins as an object.
func (r *Record) scan() bool {
	if r.scanned {
		return true
	}
	start := 0
	if !jsonscan.IsObject(r.text) {
		r.text = bytes.TrimPrefix(r.text, []byte("\ufeff"))
		start = jsonscan.Space(r.text, 0)
		if !jsonscan.IsObject(r.text[start:]) {
			return false
		}
	}
	end := r.shape.Scan(r.text, start)
	r.scanned, r.valid = true, end != jsonscan.Invalid && jsonscan.Space(r.text, end) == len(r.text)
	return true
}

// A member's tag is zero if its name is no column's. Otherwise it is the field's index, and in the low bits the match.
const matchBits = 2

func (s *fieldSet) resolve(key []byte) (tag int, _ *jsonscan.Shape) {
	name, err := jsonscan.Text(key, &s.unquoted)
	if err != nil {
		return 0, nil
	}
	f, match := s.find(name)
	if f == nil {
		return 0, nil
	}
	return f.index<<matchBits | int(match), nil
}

// fieldOf returns the field of a tag that is not zero, and how well the member's name fits it.
func (s *fieldSet) fieldOf(tag int) (*Field, match) {
	return s.fields[tag>>matchBits], match(tag & (1<<matchBits - 1))
}
