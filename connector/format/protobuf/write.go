package protobuf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// A rowWriter writes columns into the fields of one message. It writes them in the order of their numbers and leaves
// out defaults, as Protobuf's libraries do, so that a key has the same bytes and the same partition as theirs.
type rowWriter struct {
	// frame is empty without a registry.
	frame   []byte
	columns []columnWriter
	// oneofs holds the field that is set in each oneof of the row being written.
	oneofs []*field
}

// A columnWriter writes one column into its field.
type columnWriter struct {
	encode.Column
	field *field
	// write appends a value that is not NULL, with its tag.
	write writeFunc
}

// A writeFunc appends a value that is not NULL.
type writeFunc func(dst []byte, v sql.Value) ([]byte, error)

// newRowWriter refuses a column that has no field of its own in m, or one whose type would lose its values.
func (w *valueWriter) newRowWriter(m *message, columns []encode.Column) (*rowWriter, error) {
	row := &rowWriter{oneofs: make([]*field, m.oneofs)}
	taken := map[*field]bool{}
	for _, c := range columns {
		f := closestField(m, c.Name)
		if f == nil || taken[f] {
			return nil, sql.Errorf(sql.UndefinedColumn, "the message %s has no field for column %q", m.name(), c.Name).
				WithHint("Rename the column with AS, or leave it out.")
		}
		taken[f] = true
		write := w.fieldWriter(f, c.Type)
		if write == nil {
			return nil, w.errMismatch(m, f, c)
		}
		row.columns = append(row.columns, columnWriter{c, f, write})
	}
	for i := range m.fields {
		if f := &m.fields[i]; f.required && !taken[f] {
			return nil, sql.Errorf(sql.UndefinedColumn, "no column fills the required field %q of %s", f.name, m.name())
		}
	}
	slices.SortFunc(row.columns, func(a, b columnWriter) int { return cmp.Compare(a.field.number, b.field.number) })
	return row, nil
}

func (w *valueWriter) errMismatch(m *message, f *field, c encode.Column) error {
	err := sql.Errorf(sql.DatatypeMismatch, "column %q of type %s does not fit the field %q of %s", c.Name, c.Type, f.name, m.name())
	inner, nested := errors.AsType[*sql.Error](w.refusal)
	switch {
	case nested:
		return err.WithDetail("%s", cmp.Or(inner.Detail, "Its fields are written as columns are, and "+inner.Message+"."))
	case columnType(f).Is(sql.JSONB):
		return err.WithHint("Make it a composite that fits, or convert it with to_jsonb.")
	default:
		return err.WithHint("Cast the column to %s.", columnType(f))
	}
}

// closestField returns the field whose name fits another most closely, or nil if none fits.
func closestField(m *message, name string) (closest *field) {
	best := 0
	for i := range m.fields {
		if closeness := decode.Closeness(name, m.fields[i].name); closeness > best {
			closest, best = &m.fields[i], closeness
		}
	}
	return closest
}

// AppendKey implements keyWriter.
func (w *rowWriter) AppendKey(dst []byte, r encode.Row) ([]byte, error) {
	return w.appendFields(append(dst, w.frame...), r)
}

func (w *rowWriter) appendFields(dst []byte, r encode.Row) ([]byte, error) {
	dst, failed, err := w.appendValues(dst, r.Value)
	if err != nil {
		return dst, unwritable(failed.Column, err)
	}
	return dst, nil
}

// appendValues appends the value that a function gives for each column. With an error it returns the column at fault.
func (w *rowWriter) appendValues(dst []byte, valueOf func(encode.Column) sql.Value) (_ []byte, _ *columnWriter, err error) {
	clear(w.oneofs)
	for i := range w.columns {
		c := &w.columns[i]
		start := len(dst)
		if v := valueOf(c.Column); v.Null {
			err = c.field.checkNull()
		} else {
			dst, err = c.write(dst, v)
		}
		if err == nil && len(dst) > start {
			err = c.field.claim(w.oneofs)
		}
		if err != nil {
			return dst, c, err
		}
	}
	return dst, nil, nil
}

func unwritable(c encode.Column, cause error) error {
	err := sql.Errorf(sql.DataException, "column %q cannot be written as Protobuf: %v", c.Name, cause)
	if errors.Is(cause, errNull) {
		return err.WithHint("Replace the NULL with coalesce, or write it into a field that is optional.")
	}
	return err.WithHint("Change the value in the sink's query, or write it into a field that is a string.")
}

var errNull = errors.New("it has no way to hold NULL")

// checkNull refuses NULL for a field that would be read as a default, or an empty list, if it were left out.
func (f *field) checkNull() error {
	if !f.hasPresence || f.required {
		return fmt.Errorf("the field %q is not optional, so %w", f.name, errNull)
	}
	return nil
}

// claim notes that a field is set, among those that are set in its message's oneofs.
func (f *field) claim(oneofs []*field) error {
	if f.oneof < 0 {
		return nil
	}
	if other := oneofs[f.oneof]; other != nil {
		return fmt.Errorf("the fields %q and %q are in one oneof, and both have a value", other.name, f.name)
	}
	oneofs[f.oneof] = f
	return nil
}

// fieldWriter returns what writes the values of a type as a whole field, with its tags. It is nil if they do not fit.
func (w *valueWriter) fieldWriter(f *field, t sql.Type) writeFunc {
	fillsMap := t.IsComposite() && f.isMap
	if isDocument(t) && (f.repeated || valueKind(f) != sql.Text) || fillsMap && f.message.fields[1].known() == anyValue {
		var text []byte
		return func(dst []byte, v sql.Value) ([]byte, error) {
			text = encode.AppendText(text[:0], t, v, w.zone)
			return w.appendMember(dst, f, bytes.TrimSpace(text), 0)
		}
	}
	if fillsMap {
		return w.mapWriter(f, t)
	}
	if !f.repeated {
		write := w.writerOf(f, t)
		if write == nil {
			return nil
		}
		return func(dst []byte, v sql.Value) ([]byte, error) { return f.appendSingle(dst, write, v) }
	}
	if !t.Array || f.isMap {
		return nil
	}
	write := w.writerOf(f, t.Elem())
	if write == nil {
		return nil
	}
	return func(dst []byte, v sql.Value) ([]byte, error) {
		return f.appendArray(dst, write, array.Of(t.Elem(), v.Bytes))
	}
}

func isDocument(t sql.Type) bool { return t.Is(sql.JSON) || t.Is(sql.JSONB) }

// appendSingle appends a field that is not repeated, unless it has its type's zero and that need not be written.
func (f *field) appendSingle(dst []byte, write writeFunc, v sql.Value) ([]byte, error) {
	start := len(dst)
	dst = protowire.AppendTag(dst, f.number, f.wire)
	valueAt := len(dst)
	dst, err := write(dst, v)
	if !f.hasPresence && !slices.ContainsFunc(dst[valueAt:], func(b byte) bool { return b != 0 }) {
		return dst[:start], err
	}
	return dst, err
}

func (f *field) appendArray(dst []byte, write writeFunc, a array.Array) (_ []byte, err error) {
	switch {
	case a.Len() == 0:
		return dst, nil
	case a.Rank() > 1:
		return dst, fmt.Errorf("an array has %d dimensions", a.Rank())
	case a.HasNulls() && (f.message == nil || !isOwnElement(f.message.descriptor)):
		return dst, fmt.Errorf("an element of the field %q is not optional, so %w", f.name, errNull)
	}
	return f.appendList(dst, a.Len(), func(dst []byte, i int) ([]byte, error) {
		v := a.At(i)
		if v.Null {
			return f.endMessage(dst, len(dst)), nil
		}
		return write(dst, v)
	})
}

// appendList appends a repeated field that has some elements, each of which a function appends without a tag.
func (f *field) appendList(dst []byte, count int, element func(dst []byte, i int) ([]byte, error)) (_ []byte, err error) {
	if f.packed {
		dst = protowire.AppendTag(dst, f.number, protowire.BytesType)
	}
	start := len(dst)
	for i := 0; i < count && err == nil; i++ {
		if !f.packed {
			dst = protowire.AppendTag(dst, f.number, f.wire)
		}
		dst, err = element(dst, i)
	}
	if f.packed {
		dst = insertLength(dst, start)
	}
	return dst, err
}

// insertLength puts the length of the bytes from an index on before them.
func insertLength(dst []byte, start int) []byte {
	var room [10]byte
	return slices.Insert(dst, start, protowire.AppendVarint(room[:0], uint64(len(dst)-start))...)
}

// endMessage completes a value of the field that is a message, whose fields begin at an index.
func (f *field) endMessage(dst []byte, start int) []byte {
	if f.wire == protowire.StartGroupType {
		return protowire.AppendTag(dst, f.number, protowire.EndGroupType)
	}
	return insertLength(dst, start)
}
