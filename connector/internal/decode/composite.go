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

// A Member is a member that a schema gives its objects.
type Member struct {
	Name    string
	Meaning Meaning
}

// members is what a schema says of the members of an object. It is for one decoder.
type members struct {
	// list gives the members that it names, and others the meaning of any other. Either may be nil.
	// They are called only when they are needed, since a schema may hold itself.
	list   func() []Member
	others func() Meaning
	// fitted has the meaning of each field of the composites that such objects have filled.
	fitted map[*composite][]Meaning
}

// WithMembers returns the meaning of an object, given what lists its members.
func (m Meaning) WithMembers(list func() []Member) Meaning {
	m.members = &members{list: list}
	return m
}

// WithValues returns the meaning of a map, given what returns that of its values. Members that m lists keep their own.
func (m Meaning) WithValues(value func() Meaning) Meaning {
	all := &members{others: value}
	if m.members != nil {
		all.list = m.members.list
	}
	m.members = all
	return m
}

// of returns the meaning of each of a composite's fields. m is nil if there is no schema.
func (m *members) of(c *composite) []Meaning {
	if m == nil {
		return c.unstated
	}
	meanings, known := m.fitted[c]
	if known {
		return meanings
	}
	meanings = make([]Meaning, len(c.fields))
	for i := 0; m.others != nil && i < len(meanings); i++ {
		meanings[i] = m.others()
	}
	var named []Member
	if m.list != nil {
		named = m.list()
	}
	matches := make([]match, len(c.fields))
	for _, member := range named {
		if f, match := c.find([]byte(member.Name)); f != nil && match >= matches[f.index] {
			meanings[f.index], matches[f.index] = member.Meaning, match
		}
	}
	if m.fitted == nil {
		m.fitted = map[*composite][]Meaning{}
	}
	m.fitted[c] = meanings
	return meanings
}
