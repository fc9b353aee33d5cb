package decode

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// includeKinds lists the types that each part of a message can be included as.
// The part "header:" stands for one header, whose name follows.
var includeKinds = map[string][]sql.Kind{
	"partition": {sql.Int4, sql.Int8, sql.Text, sql.Varchar},
	"offset":    {sql.Int8, sql.Text, sql.Varchar},
	"timestamp": {sql.Timestamptz, sql.Timestamp},
	"key":       {sql.Bytea, sql.Text, sql.Varchar, sql.JSONB},
	"file":      {sql.Text, sql.Varchar},
	"header":    {sql.JSONB},
	partPayload: {sql.JSONB, sql.JSON, sql.Text, sql.Varchar, sql.Bytea},
	"header:":   {sql.Bytea, sql.Text, sql.Varchar},
}

func includedPart(c catalog.Column) (part, header string) {
	if name, ok := strings.CutPrefix(c.Include, "header:"); ok {
		return "header:", name
	}
	return c.Include, ""
}

func checkInclude(c catalog.Column) error {
	part, _ := includedPart(c)
	kinds, known := includeKinds[part]
	switch {
	case part == "" || strings.HasPrefix(part, includeFolder) || slices.ContainsFunc(kinds, c.Type.Is):
		return nil
	case !known:
		return sql.Unsupported("INCLUDE %s", part).WithHint("A source can include partition, offset, timestamp, payload, key and header.")
	default:
		return sql.Errorf(sql.DatatypeMismatch, "INCLUDE %s cannot have type %s", c.Include, c.Type).WithHint("Use %s.", kinds[0].Type())
	}
}

// fillIncluded fills the columns that come from beside a message's value, and
// those that were dropped, which are NULL.
func (d *Decoder) fillIncluded() {
	for i, c := range d.spec.columns {
		v := d.Out.Rows.Columns[i]
		if v == nil || c.IsField() || c.Computed != nil {
			continue
		}
		if isOfFile(c) {
			d.fillOfFile(i)
			continue
		}
		part, header := includedPart(c)
		for row, message := range d.origins {
			if err := d.include(v, part, header, message); err != nil {
				d.failRow(row, i, err)
				v.AppendNull()
			} else if c.NotNull && !c.Hidden && v.IsNull(row) {
				d.failRow(row, i, errNull)
			}
		}
	}
}

func (d *Decoder) include(v *sql.Vector, part, header string, message int32) error {
	switch part {
	case "partition":
		return d.includeNumber(v, int64(d.Block.Mark.Partition))
	case "offset":
		return d.includeNumber(v, d.Block.Messages[message].Offset)
	case "timestamp":
		if at := d.Block.Meta[message].Timestamp; at >= 0 {
			return appendFitted(v, sql.WordValue(at))
		}
	case "key":
		return d.includeBytes(v, d.Block.Meta[message].Key)
	case partPayload:
		return d.includePayload(v, d.Block.Messages[message].Value)
	case "header":
		return d.includeHeaders(v, d.Block.Meta[message].Headers)
	case "header:":
		return d.includeBytes(v, d.Header(message, header))
	}
	v.AppendNull()
	return nil
}

func (d *Decoder) includeNumber(v *sql.Vector, n int64) error {
	if v.IsWord() {
		v.AppendWord(n)
		return nil
	}
	d.text = strconv.AppendInt(d.text[:0], n, 10)
	return d.parse(v, d.text)
}

func (d *Decoder) includeBytes(v *sql.Vector, b []byte) error {
	switch {
	case b == nil:
		v.AppendNull()
	case v.Type.Is(sql.Bytea):
		v.AppendBytes(b)
	default:
		// A binary key or header is refused as text, even in a changing format.
		if err := checkText(b); err != nil {
			return err
		}
		return d.parse(v, b)
	}
	return nil
}

// includeHeaders appends an object of all headers. Bytes that are not text become U+FFFD.
func (d *Decoder) includeHeaders(v *sql.Vector, headers []feed.Header) error {
	object := make(map[string]*string, len(headers))
	asText := func(s string) string { return strings.ReplaceAll(s, "\x00", "\ufffd") }
	for _, h := range headers {
		object[asText(h.Key)] = nil
		if h.Value != nil {
			object[asText(h.Key)] = new(asText(string(h.Value)))
		}
	}
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return d.parse(v, text)
}
