package protobuf

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
)

func (d *parser) fitMessage(m *message, isValue bool) *fittedMessage {
	fitted := &fittedMessage{meanings: d.NewSchema()}
	row := eventRow(m)
	if row == nil || !isValue || !d.IsEnvelope(true) {
		fitted.message = d.fitRow(m, fitted.meanings)
		if isValue && !d.Spec().Envelope.Debezium {
			fitted.scanner = newScanner(d.Decoder, fitted.message, fitted.meanings)
		}
		return fitted
	}
	fitted.message = m.clone()
	fittedRow := d.fitRow(row, fitted.meanings)
	for _, name := range []string{"before", "after"} {
		if f := fitted.fieldNamed(name); f != nil && f.message == row {
			f.message = fittedRow
		}
	}
	return fitted
}

func (m *message) clone() *message {
	copied := *m
	copied.fields = slices.Clone(m.fields)
	return &copied
}

// fitRow returns a copy of a row's message whose fields are printed as their columns take them, and defines their meanings.
func (d *parser) fitRow(m *message, meanings *decode.Schema) *message {
	m = m.clone()
	for i := range m.fields {
		f := &m.fields[i]
		column := d.Find([]byte(f.name))
		if column == nil {
			continue
		}
		d.Define(meanings, f.name, f.fit(column.Type()), false)
	}
	return m
}

// fit has f, which is a copy, printed as a column or field of a type takes it. It returns the meaning of what is printed.
func (f *field) fit(t sql.Type) decode.Meaning {
	f.numbered = isInteger(t.Kind)
	f.emptyIsNull = f.kind == protoreflect.StringKind && !f.repeated && isDocument(t)
	meaning := meaningOf(cmp.Or(f.ownElement(), f).unwrapped().kind)
	if !t.Elem().IsComposite() || f.message == nil || f.known() != ordinary {
		return meaning
	}
	f.message = f.message.clone()
	wanted := t.Elem().Fields()
	if f.isMap {
		members := f.message.fitEntry(wanted)
		return meaning.WithMembers(func() []decode.Member { return members })
	}
	var members []decode.Member
	for i := range f.message.fields {
		inner := &f.message.fields[i]
		if at := decode.Closest(wanted, inner.name); at >= 0 {
			members = append(members, decode.Member{Name: inner.name, Meaning: inner.fit(wanted[at].Type)})
		}
	}
	return meaning.WithMembers(func() []decode.Member { return members })
}

// fitEntry has the value of m, which is a copy of a map's entry, printed as the field of a composite that its key names takes it.
// It returns the meaning for each field.
func (m *message) fitEntry(wanted []sql.Field) (members []decode.Member) {
	m.fills = wanted
	m.fillers = make([]field, len(wanted))
	for i, w := range wanted {
		m.fillers[i] = m.fields[1]
		members = append(members, decode.Member{Name: w.Name, Meaning: m.fillers[i].fit(w.Type)})
	}
	return members
}

func meaningOf(kind protoreflect.Kind) decode.Meaning {
	if kind == protoreflect.StringKind {
		// Protobuf has no type for JSON text, so a string for a JSON column holds a document.
		return decode.MeaningOf("string", "io.debezium.data.Json", nil)
	}
	return decode.MeaningOf(kind.String(), "", nil)
}

func isInteger(k sql.Kind) bool { return k == sql.Int2 || k == sql.Int4 || k == sql.Int8 }

func isText(t sql.Type) bool { return t.Is(sql.Text) || t.Is(sql.Varchar) || t.Is(sql.Character) }
