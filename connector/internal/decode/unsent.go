package decode

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A placeholder is Debezium's stand-in for a large value that the database did
// not send again. It comes in the shape of the column's type: as text or bytes,
// as an array of one such or of one UUID, as an array of its bytes, or as an hstore.
type placeholder struct {
	text string
	// spellings holds each string that stands for it, and firstBytes what those can begin with in JSON.
	spellings  map[string]bool
	firstBytes [256]bool
	// numbers holds its bytes in decimal.
	numbers []string
	// shortest and longest bound the length of a JSON string that holds it.
	shortest, longest int
}

// PlaceholderForms returns the strings that stand for a relation's placeholder, its own text first, and its bytes in decimal.
func PlaceholderForms(options map[string]string) (spellings, numbers []string) {
	option := cmp.Or(options[OptionPlaceholder], "__debezium_unavailable_value")
	raw := []byte(option)
	if digits, ok := strings.CutPrefix(option, "hex:"); ok {
		if decoded, err := hex.DecodeString(digits); err == nil && len(decoded) > 0 {
			raw = decoded
		}
	}
	id := md5.Sum(raw) // Java's name-based UUID
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	uuid := string(codec.AppendText(nil, sql.UUID.Type(), sql.Value{Bytes: id[:]}, nil))
	for _, b := range raw {
		numbers = append(numbers, strconv.Itoa(int(int8(b))))
	}
	return []string{string(raw), base64.StdEncoding.EncodeToString(raw), base64.URLEncoding.EncodeToString(raw), hex.EncodeToString(raw), uuid}, numbers
}

func newPlaceholder(options map[string]string) *placeholder {
	spellings, numbers := PlaceholderForms(options)
	p := &placeholder{text: spellings[0], spellings: map[string]bool{}, numbers: numbers, longest: 12*len(spellings[0]) + 256}
	p.shortest = p.longest
	for _, s := range spellings {
		p.shortest = min(p.shortest, len(s)+len(`""`))
		p.spellings[s], p.firstBytes[s[0]] = true, true
	}
	p.firstBytes['\\'], p.firstBytes['{'] = true, true
	return p
}

// mayBe is false for most JSON strings that are not the placeholder, and true for all that are.
func (p *placeholder) mayBe(quoted []byte) bool {
	return p.firstBytes[quoted[1]] && len(quoted) >= p.shortest
}

// isPlaceholder reports whether the JSON value that b begins with is the placeholder, however it is spaced or escaped.
func (d *Decoder) isPlaceholder(b []byte) bool {
	p := d.spec.placeholder
	if p == nil || len(b) < 3 {
		return false
	}
	switch b[0] {
	case '"':
		if !p.mayBe(b) {
			return false
		}
		text := p.shortText(b, &d.text)
		return p.spellings[string(text)] || (jsonscan.IsObject(text) && p.isHstore(text, &d.name))
	case '{':
		return p.isHstore(b, &d.text)
	case '[':
		return p.isArray(b, &d.text)
	default:
		return false
	}
}

// shortText returns the text of the JSON string that b begins with, or nil if that cannot be the placeholder.
func (p *placeholder) shortText(b []byte, scratch *[]byte) []byte {
	if len(b) < 3 || b[0] != '"' || !p.mayBe(b) {
		return nil
	}
	end, _ := jsonscan.String(b[:min(len(b), p.longest)], 0)
	if end == jsonscan.Invalid {
		return nil
	}
	text, _ := jsonscan.Text(b[:end], scratch) // Text that is not valid is nil.
	return text
}

func (p *placeholder) isHstore(b []byte, scratch *[]byte) bool {
	w := jsonscan.Walk(b, 0)
	return w.Next() && string(p.shortText(w.Key, scratch)) == p.text && string(p.shortText(w.Take(), scratch)) == p.text && !w.Next()
}

func (p *placeholder) isArray(b []byte, scratch *[]byte) bool {
	w := jsonscan.Walk(b, 0)
	for i, number := range p.numbers {
		if !w.Next() {
			return false
		}
		element := w.Take()
		if i == 0 && p.spellings[string(p.shortText(element, scratch))] {
			break
		}
		if string(jsonscan.Unquoted(element)) != number {
			return false
		}
	}
	return !w.Next()
}

// lacksPlaceholder reports whether a column's values can be large enough for PostgreSQL to leave them
// out of an update, though Debezium has no placeholder for their type, and sends null.
func lacksPlaceholder(t sql.Type) bool {
	withPlaceholder := []sql.Kind{sql.Text, sql.Varchar, sql.Character, sql.JSON, sql.JSONB, sql.Bytea, sql.Int4, sql.Int8, sql.Date, sql.UUID}
	return t.Is(sql.Numeric) || (t.Array && !slices.Contains(withPlaceholder, t.Kind))
}

func (f *Field) mayBeNullIfUnchanged() bool {
	return (f.lacksPlaceholder || f.meaning.sense == structure) && !f.key
}

// doubtNulls marks the nulls that may stand for unchanged values in a row that has a placeholder.
// Whatever else its message shows, such a row is of an update for which the old row was not logged.
func (d *Decoder) doubtNulls() {
	for _, f := range d.fields {
		if f.kept && f.lastNull == d.serial && f.mayBeNullIfUnchanged() {
			d.markCell(f, feed.NullUnlessLarge)
		}
	}
}

// null gives f a null that the message has for it.
func (d *Decoder) null(f *Field) error {
	f.lastNull = d.serial
	if f.mayBeNullIfUnchanged() && d.Writer.isPostgres() {
		d.adviseOfNull(f)
		if d.Writer.NoOldRow {
			d.markCell(f, feed.NullUnlessLarge)
		}
	}
	return f.put(sql.Null)
}

// keepUnsent leaves their stored values to the columns that an update of MySQL's lacks,
// as it does under a binlog_row_image of MINIMAL or NOBLOB.
func (d *Decoder) keepUnsent(old []byte) {
	if !slices.ContainsFunc(d.fields, func(f *Field) bool { return f.filled != d.serial }) {
		return
	}
	// Only a whole image has the old values of other columns than the key. What it lacks may not exist upstream.
	kind := feed.Kept
	if jsonscan.IsObject(old) {
		for w := jsonscan.Walk(old, 0); w.Next(); w.Take() {
			f, _ := d.find(jsonscan.Unquoted(w.Key))
			if f == nil || !f.key {
				kind = feed.KeptIfStored
			}
			// With Maxwell's output_nulls=false, a column that has changed and is not sent has become NULL.
			if f != nil && !f.key && f.filled != d.serial && !f.notNull {
				f.filled = d.serial
				f.out.AppendNull()
			}
		}
	}
	for _, f := range d.fields {
		if f.filled != d.serial && !f.key {
			d.keepStored(f, kind)
		}
	}
}

// keepStored leaves a field with the value that the table has.
func (d *Decoder) keepStored(f *Field, kind feed.CellKind) {
	if f.notNull && f.missing.Null {
		kind = feed.Kept
	}
	f.filled = d.serial
	if f.kept {
		f.out.Append(f.missing)
		d.markCell(f, kind)
	}
}

func (d *Decoder) markCell(f *Field, kind feed.CellKind) {
	d.Out.Unchanged = append(d.Out.Unchanged, feed.Cell{Row: int32(len(d.origins)), Column: int32(f.column), Kind: kind, MessageBytes: int32(d.rowBytes)})
}

// WholeRowsAdvice says what makes the writer of the envelope send every column of an update.
func (e *Envelope) WholeRowsAdvice() string {
	if e.Binlog {
		return "set MySQL's binlog_row_image to FULL"
	}
	return "give the upstream table REPLICA IDENTITY FULL, or with another database than PostgreSQL have it send whole rows"
}
