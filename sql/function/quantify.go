package function

import (
	"bytes"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// A quantifier is the state of op ANY or op ALL.
type quantifier struct {
	each elementwise
	// set has the elements of the array in loaded.
	set    valueSet
	loaded []byte
}

// quantify runs op ANY or op ALL, which end at the given truth value. The
// arguments are the operator's stable name, the operand and the array.
func quantify(decisive int64) kernel {
	isAny, compare := decisive == 1, compareEach(decisive)
	return kernel{run: func(c *Call) {
		if !isMembership(c, isAny) {
			compare.run(c)
			return
		}
		q := stateOf[quantifier](c)
		q.load(c.Types[1], c.Args[2].BytesAt(0))
		q.set.test(c, c.Args[1], isAny)
	}}
}

// isMembership reports whether a call is = ANY or <> ALL over one long array for all rows, which a set answers faster.
func isMembership(c *Call, isAny bool) bool {
	operator := "<>("
	if isAny {
		operator = "=("
	}
	t, elements := c.Types[1], c.Args[2]
	if !elements.IsConst() || t.Base() != c.Types[2].Elem().Base() || t.Is(sql.Record) {
		return false
	}
	return bytes.HasPrefix(c.Args[0].BytesAt(0), []byte(operator)) && array.Of(t, elements.BytesAt(0)).Len() > shortList
}

// load makes set that of an array's elements, unless it is already.
func (q *quantifier) load(t sql.Type, data []byte) {
	if bytes.Equal(data, q.loaded) {
		return
	}
	q.loaded = bytes.Clone(data)
	var items []sql.Value
	for _, v := range array.Of(t, q.loaded).All() {
		items = append(items, v)
	}
	q.set.fill(t, items)
}

// compareEach is quantify for any operator and array.
func compareEach(decisive int64) kernel {
	return call3(func(c *Call, operator []byte, x, elements sql.Value) (int64, error) {
		e := &stateOf[quantifier](c).each
		if e.entry == nil {
			e.prepare(string(operator), c.Type, c.Types[1], c.Types[2].Elem())
		}
		n := e.load(elements.Bytes).Len()
		if elements.Null || x.Null && n > 0 {
			return 0, errNull
		}
		e.call.Args[0].Reset()
		e.call.Args[0].Append(x)
		out, failures := e.run(c, n), e.call.Failures
		for _, i := range e.call.Rows {
			if len(failures) > 0 && failures[0].Row == i {
				return 0, failures[0].Err
			}
			if out.Words[i] == decisive {
				return decisive, nil
			}
		}
		if e.hasNulls {
			return 0, errNull
		}
		return 1 - decisive, nil
	})
}

func castElements(c *Call, data []byte) ([]byte, error) {
	e, from, to := stateOf[elementwise](c), c.Types[0].Elem(), c.Type.Elem()
	if e.entry == nil {
		id, _ := castID(from.Base(), to.Base(), Explicit)
		e.prepare(id, to, from)
	}
	if e.entry.IsRelabel() {
		return data, nil
	}
	elements := e.load(data)
	out := e.run(c, elements.Len())
	if len(e.call.Failures) > 0 {
		return nil, e.call.Failures[0].Err
	}
	e.builder.Reset(to)
	for i := range elements.Len() {
		if elements.IsNull(i) {
			e.builder.Add(sql.Null)
		} else {
			e.builder.Add(out.Value(i))
		}
	}
	return c.arrayResult(&e.builder, array.Of(from, data).Dims()...)
}
