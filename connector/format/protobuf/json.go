package protobuf

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql/json"
)

// Bounds on a message. The depth is that of Protobuf's libraries for Java and C++.
// The size matters since two bytes can stand for a message with any number of defaults.
const (
	maxDepth     = 100
	maxJSONBytes = 64 << 20
)

var errLarge = fmt.Errorf("the Protobuf message is nested more than %d deep or expands past %d MiB", maxDepth, maxJSONBytes>>20)

// A printer turns messages into JSON. A field keeps its name, and is null or its default if it is left out.
// Bytes become base64, enums their names, and well-known types the values that they stand for.
type printer struct {
	gatherer
	out []byte
}

// record returns a message as an object, which is valid until the next call.
func (p *printer) record(m *message, b []byte) ([]byte, error) {
	p.out = p.out[:0]
	o, err := p.open(m, p.reset(b), false)
	if err == nil {
		err = p.object(o, 0)
	}
	return p.out, err
}

// member returns one field of a message as record has it.
func (p *printer) member(m *message, b []byte, index int) ([]byte, error) {
	p.out = p.out[:0]
	o, err := p.open(m, p.reset(b), false)
	if err == nil {
		err = p.field(o, index, 0)
	}
	return p.out, err
}

// nested prints the message that open finds at an index.
func (p *printer) nested(m *message, at int32, merge bool, depth int) error {
	if depth > maxDepth || len(p.out) > maxJSONBytes {
		return errLarge
	}
	o, err := p.open(m, at, merge)
	if err != nil {
		return err
	}
	switch {
	case m.descriptor.IsMapEntry():
		err = p.entry(o, depth)
	case m.known == wrapper:
		err = p.field(o, 0, depth)
	case m.known == anyValue:
		err = p.setField(o, depth)
	case !p.wellKnown(o):
		err = p.object(o, depth)
	}
	p.close(o)
	return err
}

func (p *printer) object(o opened, depth int) error {
	p.out = append(p.out, '{')
	start := len(p.out)
	for i := range o.fields {
		if o.fields[i].unused {
			continue
		}
		p.separate(start)
		p.out = append(p.out, o.fields[i].key...)
		if err := p.field(o, i, depth); err != nil {
			return err
		}
	}
	p.out = append(p.out, '}')
	return nil
}

// separate prints a comma, unless nothing has been printed from an index on.
func (p *printer) separate(start int) {
	if len(p.out) > start {
		p.out = append(p.out, ',')
	}
}

// entry prints an entry of a map as a member of an object.
func (p *printer) entry(o opened, depth int) error {
	key := p.last(o, 0)
	name := key.bytes
	if o.fields[0].kind == protoreflect.StringKind {
		p.scalar(&o.fields[0], key)
	} else {
		p.out = append(p.out, '"')
		start := len(p.out)
		p.scalar(&o.fields[0], key)
		name = p.out[start:]
		p.out = append(p.out, '"')
	}
	p.out = append(p.out, ':')
	f := &o.fields[1]
	if at := decode.Closest(o.fills, string(name)); at >= 0 {
		f = &o.fillers[at]
	}
	return p.chain(f, p.chainOf(o, 1).first, depth)
}

// setField prints whichever field of a message's one oneof is set.
func (p *printer) setField(o opened, depth int) error {
	set := p.chainOf(o, len(o.fields)).first
	return p.field(o, max(int(set)-1, 0), depth)
}

func (p *printer) field(o opened, index, depth int) error {
	return p.chain(&o.fields[index], p.chainOf(o, index).first, depth)
}

// chain prints a field from the first value of its chain, which is zero if the field was left out.
func (p *printer) chain(f *field, first int32, depth int) error {
	switch {
	case f.repeated:
		return p.list(f, first, depth)
	case first == 0 && f.fallback == nil:
		p.out = append(p.out, "null"...)
	case f.message != nil:
		return p.nested(f.message, first, true, depth+1)
	case first == 0:
		p.scalar(f, f.fallback)
	default:
		p.scalar(f, &p.values[first])
	}
	return nil
}

// list prints a repeated field or a map, from the first value of its chain.
func (p *printer) list(f *field, at int32, depth int) error {
	brackets := "[]"
	if f.isMap {
		brackets = "{}"
	}
	p.out = append(p.out, brackets[0])
	start := len(p.out)
	for ; at != 0; at = p.values[at].next {
		var err error
		switch {
		case p.values[at].packed:
			err = p.unpack(f, p.values[at].bytes, start)
		case f.message != nil:
			p.separate(start)
			err = p.nested(f.message, at, false, depth+1)
		default:
			p.separate(start)
			p.scalar(f, &p.values[at])
		}
		if err != nil {
			return err
		}
		if len(p.out) > maxJSONBytes {
			return errLarge
		}
	}
	p.out = append(p.out, brackets[1])
	return nil
}

// unpack prints packed numbers as more elements of the array whose first is at start.
func (p *printer) unpack(f *field, b []byte, start int) error {
	for len(b) > 0 && len(p.out) <= maxJSONBytes {
		v, size := consumeValue(b, f.number, f.wire)
		if size < 0 {
			return errMalformed
		}
		p.separate(start)
		p.scalar(f, &v)
		b = b[size:]
	}
	return nil
}

func (p *printer) scalar(f *field, v *value) {
	switch f.kind {
	case protoreflect.BoolKind:
		p.out = strconv.AppendBool(p.out, v.bits != 0)
	case protoreflect.FloatKind:
		p.out = decode.AppendFloat(p.out, float64(math.Float32frombits(uint32(v.bits))), 32)
	case protoreflect.DoubleKind:
		p.out = decode.AppendFloat(p.out, math.Float64frombits(v.bits), 64)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		p.out = strconv.AppendUint(p.out, v.bits, 10)
	case protoreflect.StringKind:
		if f.emptyIsNull && len(v.bytes) == 0 {
			p.out = append(p.out, "null"...)
		} else {
			p.out = json.AppendQuoted(p.out, v.bytes)
		}
	case protoreflect.BytesKind:
		p.out = append(base64.StdEncoding.AppendEncode(append(p.out, '"'), v.bytes), '"')
	case protoreflect.EnumKind:
		p.enum(f, protoreflect.EnumNumber(v.bits))
	default:
		p.out = strconv.AppendInt(p.out, integerOf(f.kind, v.bits), 10)
	}
}

// enum prints the name of a number, or the number if a later schema has added it.
func (p *printer) enum(f *field, number protoreflect.EnumNumber) {
	switch named := f.enum.Values().ByNumber(number); {
	case f.enum.FullName() == nullValue:
		p.out = append(p.out, "null"...)
	case named == nil || f.numbered:
		p.out = strconv.AppendInt(p.out, int64(number), 10)
	default:
		p.out = append(append(append(p.out, '"'), named.Name()...), '"')
	}
}
