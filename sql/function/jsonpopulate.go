package function

import (
	"fmt"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/record"
)

// A populator turns parts of JSON documents into SQL values of given types.
type populator struct {
	// parsed holds the last value of each type that was read from text.
	parsed map[sql.Type]*sql.Vector
	text   []byte
	// checked holds the value whose domains are being checked.
	checked *sql.Vector
}

// filling marks an entry that builds values of its result's type from JSON.
func (s *Signature) filling() *Signature {
	s.fills = func(result sql.Type, _ []sql.Type) sql.Type { return result }
	return s
}

// fillingTypeOf marks an entry that builds values of an argument's type from JSON.
func (s *Signature) fillingTypeOf(arg int) *Signature {
	s.fills = func(_ sql.Type, args []sql.Type) sql.Type { return args[arg] }
	return s
}

// Fills reports whether the entry builds values from JSON. It holds them to their domains by itself,
// through Call.Domains, since a value that fails may be no error.
func (s *Signature) Fills() bool { return s.fills != nil }

// FilledType returns the type of those values.
func (s *Signature) FilledType(result sql.Type, args []sql.Type) sql.Type {
	return s.fills(result, args)
}

// checkDomains holds a value of the type that the call fills to its domains.
func (p *populator) checkDomains(c *Call, t sql.Type, v sql.Value) error {
	if c.Domains == nil {
		return nil
	}
	if p.checked == nil {
		p.checked = sql.NewVector(t, 1)
	}
	p.checked.Reset()
	p.checked.Append(v)
	if failures := c.Domains.Check(c.Env, Arg{Vector: p.checked, Mask: -1}, []int32{0}); len(failures) > 0 {
		return failures[0].Err
	}
	return nil
}

// parse is type t's input function. The result is valid until the next call.
func (p *populator) parse(c *Call, t sql.Type, text []byte) (sql.Value, error) {
	c.Meter.Work(rowWork + len(text))
	if t == sql.Text.Type() {
		return sql.Value{Bytes: text}, nil
	}
	if IsCatalogName(t) {
		return sql.Null, sql.Unsupported("reading type %s from JSON", t)
	}
	if p.parsed == nil {
		p.parsed = map[sql.Type]*sql.Vector{}
	}
	v := p.parsed[t]
	if v == nil {
		v = sql.NewVector(t, 1)
		p.parsed[t] = v
	}
	v.Reset()
	if err := codec.ParseIntoBy(v, text, c.Env.DataClock()); err != nil {
		return sql.Null, err
	}
	return v.Value(0), nil
}

// A populating is a populator at work on a call's documents, which are D.
type populating[D json.Document[D]] struct {
	*populator
	call *Call
}

// value converts the value of a key, or an element of it. The fields that a record lacks are taken from base.
func (p populating[D]) value(t sql.Type, d D, key string, base sql.Value) (sql.Value, error) {
	switch {
	case d.Kind() == json.Null:
		return sql.Null, nil
	case t.Is(sql.JSON), t.Is(sql.JSONB):
		return p.document(t, d)
	case t.Array && d.Kind() != json.String:
		return p.array(t, d, key)
	case t.Is(sql.Record) && d.Kind() != json.String:
		return p.record(t, d, base)
	}
	text, err := d.Unquoted(nil)
	if err != nil {
		return sql.Null, err
	}
	return p.parse(p.call, t, text)
}

// document converts d to json or jsonb.
func (p populating[D]) document(t sql.Type, d D) (sql.Value, error) {
	b, isBinary := any(d).(json.Binary)
	switch {
	case isBinary && t.Is(sql.JSON):
		return sql.Value{Bytes: b.AppendMetered(p.call.Meter, nil)}, nil
	case isBinary:
		return sql.Value{Bytes: d}, nil
	case t.Is(sql.JSONB):
		parsed, err := json.ParseMetered(p.call.Meter, nil, d)
		return sql.Value{Bytes: parsed}, err
	case d.Kind() == json.String:
		text, err := d.Unquoted(nil)
		return sql.Value{Bytes: json.AppendQuoted(nil, text)}, err
	default:
		return sql.Value{Bytes: d}, nil
	}
}

// An arrayFilling is an array that is being read from nested JSON arrays.
type arrayFilling struct {
	array.Builder
	elem sql.Type
	key  string
	dims []array.Dim
	// at holds the position in each array that is open.
	at []int
}

// array converts a JSON array. Its first elements say how many dimensions it has.
func (p populating[D]) array(t sql.Type, d D, key string) (sql.Value, error) {
	f := arrayFilling{elem: t.Elem(), key: key}
	for first := d; len(first) > 0 && first.Kind() == json.Array && len(f.dims) <= array.MaxRank; first = first.Index(0) {
		f.dims = append(f.dims, array.Dim{Len: first.Len(), Lower: 1})
	}
	switch {
	case len(f.dims) == 0:
		return sql.Null, f.notAnArray()
	case len(f.dims) > array.MaxRank:
		return sql.Null, sql.Errorf(sql.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", len(f.dims), array.MaxRank)
	}
	f.Reset(f.elem)
	if err := p.fill(&f, d); err != nil {
		return sql.Null, err
	}
	return sql.Value{Bytes: f.AppendShaped(nil, f.dims)}, nil
}

func (f *arrayFilling) notAnArray() error {
	err := sql.Errorf(sql.InvalidTextRepresentation, "expected JSON array")
	place := "the value"
	if len(f.at) > 0 {
		place = "the array element "
	}
	for _, i := range f.at {
		place += fmt.Sprintf("[%d]", i)
	}
	switch {
	case f.key != "":
		return err.WithHint(`See %s of key "%s".`, place, f.key)
	case len(f.at) > 0:
		return err.WithHint("See %s.", place)
	default:
		return err
	}
}

func (p populating[D]) fill(f *arrayFilling, d D) error {
	level := len(f.at)
	if level == len(f.dims) {
		v, err := p.value(f.elem, d, "", sql.Null)
		if err != nil {
			return err
		}
		f.Add(v)
		if !p.call.added(&f.Builder) {
			return ErrTooLarge
		}
		return nil
	}
	if d.Kind() != json.Array {
		return f.notAnArray()
	}
	f.at = append(f.at, 0)
	for _, element := range d.All() {
		if err := p.fill(f, element); err != nil {
			return err
		}
		f.at[level]++
	}
	if f.at[level] != f.dims[level].Len {
		return sql.Errorf(sql.InvalidTextRepresentation, "malformed JSON array").
			WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
	}
	f.at = f.at[:level]
	return nil
}

// errNoRowType refuses to fill a record whose fields nothing describes.
func errNoRowType(function string) *sql.Error {
	return sql.Errorf(sql.FeatureNotSupported, "could not determine row type for result of %s", function).
		WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
}

// record converts an object to a composite type, or to an anonymous record that has the fields of base.
func (p populating[D]) record(t sql.Type, d D, base sql.Value) (sql.Value, error) {
	if t.IsComposite() {
		return p.fields(t.Fields(), d, base)
	}
	if base.Null {
		return sql.Null, errNoRowType("json_populate_record")
	}
	fields, err := fieldsOfAnonymous(base.Bytes, t)
	if err != nil {
		return sql.Null, err
	}
	return p.fields(fields, d, base)
}

// fields returns the record that has an object's value for each field, or else that of base.
func (p populating[D]) fields(fields []sql.Field, d D, base sql.Value) (sql.Value, error) {
	switch {
	case d.Kind() == json.Array:
		return sql.Null, sql.Errorf(sql.InvalidParameterValue, "cannot call populate_composite on an array")
	case d.Kind() != json.Object:
		return sql.Null, sql.Errorf(sql.InvalidParameterValue, "cannot call populate_composite on a scalar")
	}
	olds := record.Values(nil, base.Bytes)
	var dst []byte
	for i, f := range fields {
		v, name := sql.Null, []byte(f.Name)
		if !base.Null {
			v = olds[i]
		}
		if member := p.member(d, name); len(member) > 0 {
			var err error
			if v, err = p.value(f.Type, member, f.Name, v); err != nil {
				return v, err
			}
		}
		dst = record.AppendField(dst, name, f.Type, v)
		if !p.call.fits(len(dst)) {
			return sql.Null, ErrTooLarge
		}
	}
	return sql.Value{Bytes: dst}, nil
}

// member finds a key's value. In json that reads the whole object.
func (p populating[D]) member(object D, key []byte) D {
	if _, isText := any(object).(json.Text); isText {
		p.call.Meter.Work(len(object))
	}
	return object.Field(key)
}
