package sql

import (
	"bytes"
	"slices"
)

// An enum value is its label's rank, a space, and the label. So values sort as bytes do and print without
// their type, and a label that is added changes no value that has been stored.
//
// A rank is the digits of a fraction. It never ends in the lowest digit, so there is another between any two.
const (
	rankEnd   = ' '
	lowDigit  = '!'
	highDigit = '~'
)

// A Label is one value of an enum type.
type Label struct {
	Name string `json:"name"`
	// Rank orders the label among those of its type. It never changes.
	Rank string `json:"rank"`
	// Order is pg_enum.enumsortorder.
	Order float32 `json:"order"`
}

// NewEnum returns an enum type in the schema public.
func NewEnum(oid uint32, name string, labels ...string) Type {
	d := Definition{Form: EnumForm, OID: oid, Schema: publicSchema, Name: name}
	for i, label := range labels {
		d.InsertLabel(i, label)
	}
	return Define(d)
}

// IsEnum reports whether t is an enum type, or a domain over one.
func (t Type) IsEnum() bool { return t.Is(Enum) }

// Labels returns those of a type that IsEnum, in order, and nil for any other. They must not be changed.
func (t Type) Labels() []Label {
	if !t.IsEnum() || t.Defined.entry == nil {
		return nil
	}
	return t.Underlying().Definition().Labels
}

// Append appends the label's value.
func (l Label) Append(dst []byte) []byte {
	return append(append(append(dst, l.Rank...), rankEnd), l.Name...)
}

// Value returns the label's value.
func (l Label) Value() Value { return Value{Bytes: l.Append(nil)} }

// AppendEnum appends the value of enum type t that has the given label, or fails with 22P02.
func AppendEnum(dst []byte, t Type, label []byte) ([]byte, error) {
	if entry := t.Underlying().Defined.entry; entry != nil {
		if i, found := entry.labels[string(label)]; found {
			return entry.Labels[i].Append(dst), nil
		}
	}
	return dst, Errorf(InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, t.Base(), string(label))
}

// EnumValue is AppendEnum for a single value.
func EnumValue(t Type, label string) (Value, error) {
	data, err := AppendEnum(nil, t, []byte(label))
	return Value{Bytes: data}, err
}

// EnumLabel returns the label of an enum value, whose bytes it shares.
func EnumLabel(value []byte) []byte { return value[bytes.IndexByte(value, rankEnd)+1:] }

// EnumRank returns the rank of an enum value, whose bytes it shares.
func EnumRank(value []byte) []byte { return value[:bytes.IndexByte(value, rankEnd)] }

// InsertLabel gives an enum one more label, which comes to stand at the given position.
func (d *Definition) InsertLabel(at int, name string) {
	var below, above string
	if at > 0 {
		below = d.Labels[at-1].Rank
	}
	if at < len(d.Labels) {
		above = d.Labels[at].Rank
	}
	d.Labels = slices.Insert(d.Labels, at, Label{Name: name, Rank: rankBetween(below, above)})
	numberLabel(d.Labels, at)
}

// numberLabel gives a new label its Order. If there is no room between its neighbours', all the others are numbered again first.
func numberLabel(labels []Label, at int) {
	switch {
	case len(labels) == 1:
		labels[at].Order = 1
	case at == 0:
		labels[at].Order = labels[1].Order - 1
	case at == len(labels)-1:
		labels[at].Order = labels[at-1].Order + 1
	default:
		below, above := labels[at-1].Order, labels[at+1].Order
		labels[at].Order = (below + above) / 2
		if labels[at].Order != below && labels[at].Order != above {
			return
		}
		for i := range labels {
			labels[i].Order = float32(i + 1)
			if i > at {
				labels[i].Order--
			}
		}
		labels[at].Order -= 0.5
	}
}

// rankBetween returns a rank that lies between two others. An empty one is no bound.
func rankBetween(below, above string) string {
	var rank []byte
	for i := 0; ; i++ {
		low, high := byte(lowDigit), byte(highDigit+1)
		if i < len(below) {
			low = below[i]
		}
		if i < len(above) {
			high = above[i]
		}
		if high-low > 1 {
			// Labels are mostly added at the end, so the nearest rank leaves the most room.
			return string(append(rank, low+1))
		}
		rank = append(rank, low)
		if high > low {
			above = ""
		}
	}
}
