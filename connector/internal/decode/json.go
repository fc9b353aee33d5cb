package decode

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
)

// document fills fields from a record, which must be an object with nothing around it.
func (d *Decoder) document(r *Record) error {
	if !r.scan() || !r.valid {
		return Explain(r.text)
	}
	if d.hidesNames(r.text) {
		return jsonscan.ErrEncoding
	}
	for members := range r.shape.Runs {
		if err := d.fillMembers(r.shape.Text(), members); err != nil {
			return err
		}
	}
	return nil
}

// hidesNames reports whether an object may have a column's name in another encoding, which would pass for an unknown member.
func (s *fieldSet) hidesNames(object []byte) bool {
	return s.hasNonASCIIName && !utf8.Valid(object)
}

// fillMembers gives the fields the values of their members, which lie in b.
func (d *Decoder) fillMembers(b []byte, members []jsonscan.Member) error {
	for i := range members {
		m := &members[i]
		if m.Tag == 0 {
			continue
		}
		f, match := d.fieldOf(m.Tag)
		if f.filled == d.serial && !d.replace(f, match) {
			continue
		}
		f.filled, f.match = d.serial, match
		if f.key {
			f.written = b[m.Start:m.End]
		}
		// Integers and text are most of all values, and are taken here without a call.
		switch {
		case m.Kind == jsonscan.Natural && m.Number < f.naturalBound:
			if f.kept {
				f.out.AppendWord(m.Number)
			}
		case m.Kind == jsonscan.Plain && f.verbatim && !(f.mayBeUnchanged && d.spec.placeholder.mayBe(b[m.Start:m.End])):
			if f.kept {
				f.out.AppendBytes(b[m.Start+1 : m.End-1])
			}
		default:
			if err := d.fill(f, b[m.Start:m.End], &m.Token); err != nil {
				return f.Blame(err)
			}
		}
	}
	return nil
}

// replace makes way for a second member of one column, and reports whether it
// is to be taken. The last wins, but never over one whose name fits more closely.
func (d *Decoder) replace(f *Field, m match) bool {
	if d.overlaying || m < f.match {
		return false
	}
	if f.kept {
		f.out.Truncate(len(d.origins))
	}
	d.Out.Unchanged = slices.DeleteFunc(d.Out.Unchanged, func(c feed.Cell) bool { return int(c.Row) == len(d.origins) && int(c.Column) == f.column })
	return true
}

// fill gives f a scanned value, whose bytes are raw.
func (d *Decoder) fill(f *Field, raw []byte, t *jsonscan.Token) error {
	switch {
	case f.mayBeUnchanged && d.isPlaceholder(raw):
		if f.key {
			f.filled = 0 // The message's key may have it.
		} else {
			d.keepStored(f, feed.Kept)
			d.lastUnsent = d.serial
		}
		return nil
	case t.Kind == jsonscan.Plain && isBlank(raw) && blankIsNull(f.out.Type, d.meaningAt(raw, f.meaning)):
		return f.put(sql.Null)
	case t.Kind == jsonscan.Plain && f.direct:
		return d.fromText(f.vector(), raw[1:len(raw)-1], f.meaning)
	case t.Kind == jsonscan.Natural && f.isInstant && f.direct:
		return d.instant(f.vector(), count{raw, t.Number}, f.meaning)
	case raw[0] == 'n':
		return d.null(f)
	case f.mayBeZeroDate && bytes.HasPrefix(raw, []byte(`"0000-00-00`)):
		return f.put(sql.Null)
	case raw[0] == '[' && f.element != nil:
		return d.array(f, raw, f.meaning)
	default:
		return d.convert(f.vector(), raw, d.meaningAt(raw, f.meaning))
	}
}

// isBlank reports whether a scanned value is a string of nothing but spaces.
func isBlank(raw []byte) bool {
	if raw[0] != '"' {
		return false
	}
	i := 1
	for raw[i] == ' ' {
		i++
	}
	return i == len(raw)-1
}

// blankIsNull reports whether a blank string stands for NULL, because it is no value of the type.
func blankIsNull(t sql.Type, m Meaning) bool {
	return m.sense < decimal && !mayBeBlank(t) && !isJSON(t) && !t.Is(sql.Bytea)
}

// mayBeBlank reports whether a type is a string, a bit string of any length, or an enum that has a blank label.
func mayBeBlank(t sql.Type) bool {
	isBlank := func(l sql.Label) bool { return strings.TrimSpace(l.Name) == "" }
	return isString(t) || t.Is(sql.Varbit) || t.IsEnum() && slices.ContainsFunc(t.Labels(), isBlank)
}
