package function

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A valueSet holds the items of an IN list.
type valueSet struct {
	t       sql.Type
	items   []sql.Value // as given, to notice when a parameter changes them
	hasNull bool

	words []int64             // sorted; for the word types but the floats
	few   [][]byte            // the keys of a short list
	many  map[string]struct{} // those of a long one
	key   []byte
}

// shortList is the length up to which a scan beats a hash table.
const shortList = 8

// inList tests the first argument against items that are the same in every row.
func inList(c *Call) {
	s, x := stateOf[valueSet](c), c.Args[0]
	if !c.Repeated || s.items == nil {
		s.load(c.Types[0], c.Args[1:], c.Rows[0])
	}
	for _, i := range c.Rows {
		v := x.At(i)
		found := !v.Null && s.contains(v)
		if c.Out.Words[i] = boolWord(found); !found && (v.Null || s.hasNull) {
			c.Out.MarkNull(int(i))
		}
	}
}

// keyOf returns bytes that are equal for equal values. Text is its own key.
func (s *valueSet) keyOf(v sql.Value) []byte {
	if s.t.Is(sql.Text) {
		return v.Bytes
	}
	s.key = codec.AppendKey(s.key[:0], s.t, v)
	return s.key
}

func (s *valueSet) contains(v sql.Value) (found bool) {
	if s.words != nil {
		_, found = slices.BinarySearch(s.words, v.Word)
		return found
	}
	key := s.keyOf(v)
	for _, item := range s.few {
		if bytes.Equal(item, key) {
			return true
		}
	}
	if s.many != nil {
		_, found = s.many[string(key)]
	}
	return found
}

func (s *valueSet) load(t sql.Type, items []Arg, row int32) {
	if slices.EqualFunc(s.items, items, func(v sql.Value, a Arg) bool {
		w := a.At(row)
		return v.Null == w.Null && v.Word == w.Word && bytes.Equal(v.Bytes, w.Bytes)
	}) {
		return
	}
	if *s = (valueSet{t: t}); len(items) > shortList {
		s.many = map[string]struct{}{}
	}
	for _, item := range items {
		v := item.At(row)
		v.Bytes = slices.Clone(v.Bytes)
		switch s.items = append(s.items, v); {
		case v.Null:
			s.hasNull = true
		case t.IsWord() && t.Kind != sql.Float4 && t.Kind != sql.Float8:
			s.words = append(s.words, v.Word)
		case s.many != nil:
			s.many[string(s.keyOf(v))] = struct{}{}
		default:
			s.few = append(s.few, slices.Clone(s.keyOf(v)))
		}
	}
	slices.Sort(s.words)
}
