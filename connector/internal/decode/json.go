package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
)

// errSyntax stands for any fault in a message's JSON until explain words it.
var errSyntax = errors.New("invalid JSON")

// maxShape bounds the members of an object that are remembered.
const maxShape = 2048

// A member is a name in an object, resolved.
//
// Messages mostly repeat the names of the one before, in order. So the bytes
// from the end of one value to the start of the next are kept, and one
// comparison takes the place of scanning a name and looking it up.
type member struct {
	// lead is the comma, if any, the name and the colon, with their white space.
	lead []byte
	// field is nil for a name that is no column's.
	field *Field
	match match
}

// document fills fields from an object with nothing around it.
func (d *Decoder) document(b []byte) error {
	i := 0
	if len(b) == 0 || b[0] != '{' {
		b = bytes.TrimPrefix(b, []byte("\ufeff"))
		if i = jsonscan.Space(b, 0); i == len(b) || b[i] != '{' {
			return Explain(b)
		}
	}
	end, err := d.object(b, i)
	if err == nil && jsonscan.Space(b, end) == len(b) {
		return nil
	}
	if err == nil || errors.Is(err, errSyntax) {
		return Explain(b)
	}
	return err
}

// Explain says why b is not one JSON object.
func Explain(b []byte) error {
	var value json.RawMessage
	if err := json.Unmarshal(b, &value); err != nil {
		return fmt.Errorf("%w: %w; a message or line must be one whole object", errSyntax, err)
	}
	if value[0] == '{' {
		return errors.New("the JSON is nested too deeply")
	}
	return fmt.Errorf("expected a JSON object, one to a message or line, but found %s", describe(value))
}

// object fills fields from the object whose brace is at i, and returns the index after it.
func (d *Decoder) object(b []byte, i int) (end int, err error) {
	i++
	for n := 0; ; n++ {
		var m *member
		if n < len(d.shape) && bytes.HasPrefix(b[i:], d.shape[n].lead) {
			m = &d.shape[n]
			i = jsonscan.Space(b, i+len(m.lead))
		} else if j := jsonscan.Space(b, i); j < len(b) && b[j] == '}' {
			return j + 1, nil
		} else if m, i = d.learn(b, i, n); m == nil {
			return 0, errSyntax
		}
		if i == len(b) {
			return 0, errSyntax
		}
		if f := m.field; f == nil || (f.filled == d.serial && !d.replace(m)) {
			i = jsonscan.Value(b, i)
		} else {
			f.filled, f.match = d.serial, m.match
			start := i
			if i, err = d.fill(f, b, i); err != nil {
				return 0, f.Blame(err)
			}
			if f.key && i != jsonscan.Invalid {
				f.written = b[start:i]
			}
		}
		if i == jsonscan.Invalid {
			return 0, errSyntax
		}
	}
}

// learn scans the lead of member n at i, and returns the member and where its value starts.
func (d *Decoder) learn(b []byte, i, n int) (*member, int) {
	at := jsonscan.Space(b, i)
	if n > 0 {
		if at == len(b) || b[at] != ',' {
			return nil, 0
		}
		at = jsonscan.Space(b, at+1)
	}
	key, at := jsonscan.Member(b, at)
	if at == jsonscan.Invalid {
		return nil, 0
	}
	if n = min(n, maxShape); n == len(d.shape) {
		d.shape = append(d.shape, member{})
	}
	m := &d.shape[n]
	*m = member{lead: append(m.lead[:0], b[i:at]...)}
	if name, err := jsonscan.Text(key, &d.text); err == nil {
		m.field, m.match = d.find(name)
	}
	return m, at
}

// replace makes way for a second member of one column, and reports whether it
// is to be taken. The last wins, but never over one whose name fits more closely.
func (d *Decoder) replace(m *member) bool {
	f := m.field
	if d.overlaying || m.match < f.match {
		return false
	}
	if f.kept {
		f.out.Truncate(len(d.origins))
	}
	d.Out.Unchanged = slices.DeleteFunc(d.Out.Unchanged, func(c feed.Cell) bool { return int(c.Row) == len(d.origins) && int(c.Column) == f.column })
	return true
}

// fill gives f the value at i, and returns the index after it.
func (d *Decoder) fill(f *Field, b []byte, i int) (end int, err error) {
	if f.mayBeUnchanged && d.isPlaceholder(b[i:]) {
		if f.key {
			f.filled = 0 // The message's key may have it.
		} else {
			d.keepStored(f, feed.Kept)
			d.lastUnsent = d.serial
		}
		return jsonscan.Value(b, i), nil
	}
	if b[i] == '"' {
		end, plain := jsonscan.String(b, i)
		switch {
		case plain && f.verbatim:
			if f.kept {
				f.out.AppendBytes(b[i+1 : end-1])
			}
			return end, nil
		case plain && f.direct:
			return end, d.fromText(f.vector(), b[i+1:end-1], f.meaning)
		}
	} else if f.largest > 0 {
		if n, end := jsonscan.Natural(b, i); end != jsonscan.Invalid && n <= f.largest {
			if f.kept {
				f.out.AppendWord(n)
			}
			return end, nil
		}
	}
	switch end = jsonscan.Value(b, i); {
	case end == jsonscan.Invalid:
		return end, nil
	case b[i] == 'n':
		return end, d.null(f)
	case f.mayBeZeroDate && bytes.HasPrefix(b[i:], []byte(`"0000-00-00`)):
		return end, f.put(sql.Null)
	case b[i] == '[' && f.element != nil:
		return end, d.array(f, b[i:end])
	default:
		return end, d.convert(f.vector(), b[i:end], d.meaningAt(b[i:end], f.meaning))
	}
}
