package decode

import (
	"fmt"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/record"
)

// A composite reads objects into one composite type, as a decoder reads messages into rows.
// No type holds itself, so it is never in use at two depths.
type composite struct {
	fieldSet
	shape *jsonscan.Shape
	// unstated has the meaning of each field where there is no schema.
	unstated []Meaning
	// ofTexts is the type with text for every field.
	ofTexts sql.Type
}

func (d *Decoder) compositeOf(t sql.Type) *composite {
	c := d.composites[t]
	if c == nil {
		c = &composite{fieldSet: newFieldSet(), unstated: make([]Meaning, len(t.Fields()))}
		c.shape = jsonscan.NewShape(c.resolve)
		var texts []sql.Field
		for _, f := range t.Fields() {
			c.add(fieldOfType(f.Name, f.Type))
			texts = append(texts, sql.Field{Name: f.Name, Type: sql.Text.Type()})
		}
		c.ofTexts = sql.Struct(texts...)
		d.composites[t] = c
	}
	return c
}

// object appends a JSON object to a vector of a composite type. A field that no member fills is NULL.
func (d *Decoder) object(v *sql.Vector, raw []byte, m Meaning) error {
	c := d.compositeOf(v.Type)
	switch {
	case c.shape.Scan(raw, 0) != len(raw):
		return Explain(raw)
	case c.hidesNames(raw):
		return jsonscan.ErrEncoding
	}
	meanings := m.members.of(c)
	for i, f := range c.fields {
		f.out.Reset()
		f.match = noMatch
		f.setMeaning(meanings[i])
	}
	for members := range c.shape.Runs {
		if err := d.fillFields(c, raw, members); err != nil {
			return err
		}
	}
	data := v.Data
	for _, f := range c.fields {
		value := sql.Null
		if f.out.Len() > 0 {
			value = f.out.Value(0)
		}
		data = record.AppendField(data, []byte(f.name), f.out.Type, value)
	}
	if err := checkSize(len(data) - len(v.Data)); err != nil {
		return err
	}
	v.Data = data
	v.EndBytes()
	return nil
}

// withoutWriter reads JSON that a string spells. The message's writer has only passed that on, so its ways do not apply.
func (d *Decoder) withoutWriter(read func() error) error {
	writer := d.Writer
	d.Writer = Writer{}
	err := read()
	d.Writer = writer
	return err
}

// fillFields gives a composite's fields the values of their members. The last wins, but never over one whose name fits more closely.
func (d *Decoder) fillFields(c *composite, object []byte, members []jsonscan.Member) error {
	for i := range members {
		m := &members[i]
		if m.Tag == 0 {
			continue
		}
		f, match := c.fieldOf(m.Tag)
		if match < f.match {
			continue
		}
		f.match = match
		f.out.Reset()
		if raw := object[m.Start:m.End]; raw[0] != 'n' {
			if err := d.fill(f, raw, &m.Token); err != nil {
				return fmt.Errorf("field %q: %w", f.name, err)
			}
		}
	}
	return nil
}

// checkSize refuses a value that has grown past the limit of all values. An empty object stands for a field of every name.
func checkSize(size int) error {
	if size > function.MaxValueBytes {
		return function.ErrTooLarge
	}
	return nil
}
