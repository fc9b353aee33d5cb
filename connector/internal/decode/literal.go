package decode

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

// fromLiteral appends an array or a composite value that is spelled as PostgreSQL does it.
// The dates and times in it are read as those of a column are, and not as SQL's casts would.
func (d *Decoder) fromLiteral(v *sql.Vector, text []byte) error {
	switch t := v.Type; {
	case !t.Holds(isDateOrTime):
		return codec.ParseInto(v, text, d.spec.zone)
	case t.Array:
		return d.arrayLiteral(v, text)
	case t.IsComposite():
		return d.recordLiteral(v, text)
	default:
		return d.fromText(v, text, Meaning{})
	}
}

func isDateOrTime(t sql.Type) bool { return isInstant(t) || t.Is(sql.Time) }

func (d *Decoder) arrayLiteral(v *sql.Vector, text []byte) error {
	spelled, err := codec.ParseText(sql.Text.Type().ArrayOf(), text, nil)
	if err != nil {
		return err
	}
	texts := array.Of(sql.Text.Type(), spelled.Bytes)
	var b array.Builder
	b.Reset(v.Type.Elem())
	for _, part := range texts.All() {
		element, err := d.literalPart(v.Type.Elem(), part)
		if err != nil {
			return err
		}
		b.Add(element)
	}
	v.AppendBytes(b.AppendShaped(nil, texts.Dims()))
	return nil
}

func (d *Decoder) recordLiteral(v *sql.Vector, text []byte) error {
	spelled, err := codec.ParseText(d.compositeOf(v.Type).ofTexts, text, nil)
	if err != nil {
		return err
	}
	values := record.Values(nil, spelled.Bytes)
	for i, f := range v.Type.Fields() {
		if values[i], err = d.literalPart(f.Type, values[i]); err != nil {
			return err
		}
	}
	v.AppendBytes(record.Build(nil, v.Type, values...))
	return nil
}

// literalPart returns an element or a field, given its text.
func (d *Decoder) literalPart(t sql.Type, text sql.Value) (sql.Value, error) {
	if text.Null {
		return text, nil
	}
	part := sql.NewVector(t, 1)
	if err := d.fromLiteral(part, text.Bytes); err != nil {
		return sql.Null, err
	}
	return part.Value(0), nil
}
