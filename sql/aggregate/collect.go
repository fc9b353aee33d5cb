package aggregate

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/meter"
)

func init() {
	collect("string_agg(text, text) text", joinStrings)
	collect("string_agg(bytea, bytea) bytea", joinStrings)
	collect("array_agg(anynonarray) anyarray", gatherElements)
	collect("array_agg(anyarray) anyarray", stackArrays)
	for _, t := range []string{"json", "jsonb"} {
		collect(t+"_agg(anyelement) "+t, jsonArray(false))
		collect(t+"_agg_strict(anyelement) "+t, jsonArray(true))
		collect(t+"_object_agg(any, any) "+t, jsonObject(false, false))
		collect(t+"_object_agg_strict(any, any) "+t, jsonObject(true, false))
		collect(t+"_object_agg_unique(any, any) "+t, jsonObject(false, true))
		collect(t+"_object_agg_unique_strict(any, any) "+t, jsonObject(true, true))
	}
}

// A group is the input of a Collector, and has at least one row.
type group struct {
	env    *function.Env
	result sql.Type
	args   []*sql.Vector
	counts []int64
	// buffer is the output's spare room, for building a result in place.
	buffer []byte
	meter  *meter.Meter
}

func collect(prototype string, compute func(group) (sql.Value, error)) *Signature {
	s := declare(prototype, Collected)
	s.collector = func(env *function.Env, m *meter.Meter, out *sql.Vector, args []*sql.Vector, counts []int64) *sql.Error {
		if len(counts) == 0 {
			out.AppendNull()
			return nil
		}
		m.Work(rowWork * len(counts))
		v, err := compute(group{env, out.Type, args, counts, out.Data[len(out.Data):], m})
		return appendResult(out, v, err)
	}
	return s
}

// appendResult appends a function's value to out, or returns how it has failed.
func appendResult(out *sql.Vector, v sql.Value, err error) *sql.Error {
	switch {
	case err != nil:
		return function.AsError(err)
	case !function.HasRoom(out, len(v.Bytes)):
		return function.ErrTooLarge
	}
	out.Append(v)
	return nil
}

// rowWork is what a meter counts for a row, besides its bytes.
const rowWork = 16

// rows yields each row as often as it occurs.
func (g group) rows(yield func(int) bool) {
	for i, n := range g.counts {
		work := rowWork + len(g.args[0].Value(i).Bytes)
		for range n {
			g.meter.Work(work)
			if !yield(i) {
				return
			}
		}
	}
}

func joinStrings(g group) (sql.Value, error) {
	values, delimiters, dst, empty := g.args[0], g.args[1], g.buffer, true
	for i := range g.rows {
		if len(dst) > function.MaxValueBytes {
			return sql.Null, function.ErrTooLarge
		}
		if values.IsNull(i) {
			continue
		}
		if !empty {
			dst = append(dst, delimiters.Bytes(i)...)
		}
		dst, empty = append(dst, values.Bytes(i)...), false
	}
	return sql.Value{Null: empty, Bytes: dst}, nil
}

// checkSize refuses a group whose first argument would not fit an array.
func (g group) checkSize() error {
	size := int64(0)
	for i, n := range g.counts {
		if size += min(n, function.MaxValueBytes) * int64(8+len(g.args[0].Value(i).Bytes)); size >= function.MaxValueBytes {
			return function.ErrTooLarge
		}
	}
	return nil
}

func gatherElements(g group) (sql.Value, error) {
	if err := g.checkSize(); err != nil {
		return sql.Null, err
	}
	var b array.Builder
	b.Reset(g.result.Elem())
	for i := range g.rows {
		b.Add(g.args[0].Value(i))
	}
	return sql.Value{Bytes: b.Append(g.buffer)}, nil
}

func stackArrays(g group) (sql.Value, error) {
	if err := g.checkSize(); err != nil {
		return sql.Null, err
	}
	var rows []sql.Value
	for i := range g.rows {
		v := g.args[0].Value(i)
		switch a := array.Of(g.result.Elem(), v.Bytes); {
		case v.Null:
			return v, sql.Errorf(sql.NullValueNotAllowed, "cannot accumulate null arrays")
		case rows == nil && a.Len() == 0:
			return v, sql.Errorf(sql.ArraySubscriptError, "cannot accumulate empty arrays")
		case rows != nil && !slices.Equal(a.Dims(), array.Of(a.Elem(), rows[0].Bytes).Dims()):
			return v, sql.Errorf(sql.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
		}
		rows = append(rows, v)
	}
	data, err := array.Stack(g.buffer, g.result.Elem(), rows...)
	return sql.Value{Bytes: data}, err
}

// document returns JSON text as the group's result type.
func (g group) document(text []byte) (sql.Value, error) {
	if len(text) > function.MaxValueBytes {
		return sql.Null, function.ErrTooLarge
	}
	if g.result.Is(sql.JSON) {
		return sql.Value{Bytes: text}, json.Check(text) // it may now be nested too deeply
	}
	data, err := json.ParseMetered(g.meter, nil, text)
	return sql.Value{Bytes: data}, err
}

func jsonArray(skipNulls bool) func(group) (sql.Value, error) {
	return func(g group) (sql.Value, error) {
		values, dst := g.args[0], append(g.buffer, '[')
		for i := range g.rows {
			if len(dst) > function.MaxValueBytes {
				break
			}
			if skipNulls && values.IsNull(i) {
				continue
			}
			if len(dst) > 1 {
				if dst = append(dst, ", "...); !values.IsNull(i) && (values.Type.Array || values.Type.Is(sql.Record)) {
					dst = append(dst, "\n "...)
				}
			}
			if err := g.env.CheckNameable(values.Type, values.Value(i)); err != nil {
				return sql.Null, err
			}
			dst = g.env.AppendJSON(dst, values.Type, values.Value(i))
		}
		return g.document(append(dst, ']'))
	}
}

// jsonObject also holds the keys of the NULLs that it skips to be unique.
func jsonObject(skipNulls, uniqueKeys bool) func(group) (sql.Value, error) {
	return func(g group) (_ sql.Value, err error) {
		keys, values, dst := g.args[0], g.args[1], append(g.buffer, "{ "...)
		var seen json.KeySet
		var duplicate error
		if uniqueKeys {
			seen = json.KeySet{}
		}
		for i := range g.rows {
			skipped, end := skipNulls && values.IsNull(i), len(dst)
			switch {
			case len(dst) > function.MaxValueBytes:
				return sql.Null, function.ErrTooLarge
			case keys.IsNull(i) && g.result.Is(sql.JSON):
				return sql.Null, sql.Errorf(sql.NullValueNotAllowed, "null value not allowed for object key")
			case keys.IsNull(i):
				return sql.Null, sql.Errorf(sql.InvalidParameterValue, "field name must not be null")
			case skipped && !uniqueKeys:
				continue
			case len(dst) > len("{ "):
				dst = append(dst, ", "...)
			}
			if err := cmp.Or(g.env.CheckNameable(keys.Type, keys.Value(i)), g.env.CheckNameable(values.Type, values.Value(i))); err != nil {
				return sql.Null, err
			}
			keyStart := len(dst)
			if dst, err = g.env.AppendJSONKey(dst, keys.Type, keys.Value(i)); err != nil {
				return sql.Null, err
			}
			// jsonb reports a NULL key before a duplicate, even if it comes later.
			duplicate = cmp.Or(duplicate, seen.Add(dst[keyStart:], g.result.Kind))
			if duplicate != nil && g.result.Is(sql.JSON) {
				break
			}
			if skipped {
				dst = dst[:end]
				continue
			}
			dst = g.env.AppendJSON(append(dst, " : "...), values.Type, values.Value(i))
		}
		if duplicate != nil {
			return sql.Null, duplicate
		}
		return g.document(append(dst, " }"...))
	}
}
