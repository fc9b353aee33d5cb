package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// Nameable is the stable name of the call that gives its argument, after CheckNameable.
const Nameable = "::nameable(any)"

func init() {
	register("", def(Nameable+" any", call1(func(c *Call, v sql.Value) (sql.Value, error) { return v, c.Env.CheckNameable(c.Type, v) })))
}

var errUnnameable = sql.Unsupported("printing the regtype of a user-defined type in a materialized view, a sink or an index").
	WithHint("Cast it to oid.")

// CheckNameable refuses a regtype, or an array of them, that e cannot print. Without a catalog it knows only the built-in types.
func (e *Env) CheckNameable(t sql.Type, v sql.Value) error {
	switch {
	case t.Kind != sql.RegType || v.Null || e != nil && e.Catalog != nil:
	case t.Array:
		for _, element := range array.Of(t.Elem(), v.Bytes).All() {
			if err := e.CheckNameable(t.Elem(), element); err != nil {
				return err
			}
		}
	case uint32(v.Word) >= sql.FirstUserOID:
		return errUnnameable
	}
	return nil
}

// IsSpelt reports whether values of t can hold the printed forms of others.
func IsSpelt(t sql.Type) bool {
	return t.Elem().Category() == sql.StringCategory || t.Kind == sql.JSON || t.Kind == sql.JSONB
}
