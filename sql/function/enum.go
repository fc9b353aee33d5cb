package function

import (
	"bytes"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/record"
)

// RelabelEnums is the stable name of the call that does WithPresentLabels.
const RelabelEnums = "::present_labels(any)"

func init() {
	register("Enums",
		def("enum_first(anyenum) anyenum", values(func(c *Call, _ []sql.Value) (sql.Value, error) { return labelAt(c.Type, 0) })).lax(),
		def("enum_last(anyenum) anyenum", values(func(c *Call, _ []sql.Value) (sql.Value, error) {
			return labelAt(c.Type, len(c.Type.Labels())-1)
		})).lax(),
		def("enum_range(anyenum) anyarray", values(func(c *Call, _ []sql.Value) ([]byte, error) { return enumRange(c, sql.Null, sql.Null) })).lax(),
		def("enum_range(anyenum, anyenum) anyarray", values(func(c *Call, args []sql.Value) ([]byte, error) {
			return enumRange(c, args[0], args[1])
		})).lax(),
	)
	register("", def(RelabelEnums+" any", call1(func(c *Call, v sql.Value) (sql.Value, error) { return WithPresentLabels(c.Type, v), nil })))
}

func labelAt(t sql.Type, i int) (sql.Value, error) {
	if len(t.Labels()) == 0 {
		return sql.Null, sql.Errorf(sql.ObjectNotInPrerequisiteState, "enum %s contains no values", t)
	}
	return t.Labels()[i].Value(), nil
}

// enumRange returns the values from low to high. A NULL is no bound.
func enumRange(c *Call, low, high sql.Value) ([]byte, error) {
	b := stateOf[array.Builder](c)
	b.Reset(c.Type.Elem())
	for _, label := range c.Type.Elem().Labels() {
		v := label.Value()
		if (low.Null || bytes.Compare(v.Bytes, low.Bytes) >= 0) && (high.Null || bytes.Compare(v.Bytes, high.Bytes) <= 0) {
			b.Add(v)
		}
	}
	return c.arrayResult(b)
}

// WithPresentLabels returns a value in which each enum value, at any depth, has the label that t now gives its rank.
func WithPresentLabels(t sql.Type, v sql.Value) sql.Value {
	switch {
	case v.Null || !t.HoldsKind(sql.Enum):
		return v
	case t.Array:
		v, _ = mapElements(t.Elem(), t.Elem(), v.Bytes, func(element sql.Value) (sql.Value, error) { return WithPresentLabels(t.Elem(), element), nil })
		return v
	case t.IsComposite():
		fields := record.Values(nil, v.Bytes)
		for i, f := range t.Fields() {
			fields[i] = WithPresentLabels(f.Type, fields[i])
		}
		return sql.Value{Bytes: record.Build(nil, t, fields...)}
	}
	labels := t.Labels()
	i, found := slices.BinarySearchFunc(labels, string(sql.EnumRank(v.Bytes)), func(l sql.Label, rank string) int { return strings.Compare(l.Rank, rank) })
	if !found {
		return v
	}
	return labels[i].Value()
}
