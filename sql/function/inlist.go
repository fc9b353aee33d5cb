package function

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A valueSet holds the items of an IN list, or the elements of an array.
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
	s := stateOf[valueSet](c)
	if !c.Repeated || s.items == nil {
		s.load(c.Types[0], c.Args[1:], c.Rows[0])
	}
	s.test(c, c.Args[0], true)
}

// test outputs whether each row's x is in a set that is not empty, or if in is false, whether it is not.
func (s *valueSet) test(c *Call, x Arg, in bool) {
	for _, i := range c.Rows {
		v := x.At(i)
		found := !v.Null && s.contains(v)
		unknown := !found && (v.Null || s.hasNull)
		c.Out.Words[i] = boolWord(found == in && !unknown)
		if unknown {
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
	values := make([]sql.Value, len(items))
	for i, item := range items {
		values[i] = item.At(row)
		values[i].Bytes = slices.Clone(values[i].Bytes)
	}
	s.fill(t, values)
}

// fill makes s the set of some items, which it keeps.
func (s *valueSet) fill(t sql.Type, items []sql.Value) {
	*s = valueSet{t: t, items: items}
	if len(items) > shortList {
		s.many = map[string]struct{}{}
	}
	for _, v := range items {
		switch {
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
