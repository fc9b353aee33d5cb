package ddl

import (
	"math"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// greatest gives the largest value of each type that a sequence may have.
var greatest = map[sql.Type]int64{sql.Int2.Type(): math.MaxInt16, sql.Int4.Type(): math.MaxInt32, sql.Int8.Type(): math.MaxInt64}

func createSequence(e *edit.Editor, s *parser.CreateSequence) error {
	o, err := e.NewObject(catalog.Sequence, s.Name, s.IfNotExists)
	if o == nil {
		return err
	}
	o.Definition = s.Text()
	if err := addSequence(e, o, sql.Int8.Type(), s.Options); err != nil || s.Owner == nil {
		return err
	}
	return ownSequence(e, o, *s.Owner)
}

func addSequence(e *edit.Editor, o *catalog.Object, t sql.Type, list []parser.Option) (err error) {
	if o.Counter, err = newCounter(t, list); err != nil {
		return err
	}
	o.ID = e.Catalog.NewID()
	e.Catalog.Put(o)
	return nil
}

// sequenceOf returns the sequence that a column owns, or nil.
func sequenceOf(e *edit.Editor, t *catalog.Object, column int) *catalog.Object {
	for _, o := range e.Catalog.All() {
		if o.Kind == catalog.Sequence && o.On == t.ID && o.Counter.Column == column {
			return o
		}
	}
	return nil
}

// identityColumn returns the name of the column whose identity an object is the sequence of. It is empty for any other object.
func identityColumn(c *catalog.Catalog, o *catalog.Object) string {
	if o.Kind != catalog.Sequence || o.On == 0 {
		return ""
	}
	column := c.Get(o.On).Columns[o.Counter.Column]
	if column.Identity == "" || mentions(column.Default, []*catalog.Object{o}) == nil {
		return ""
	}
	return column.Name
}

// mentions reports whether an expression names any of the given objects, as nextval's argument does.
func mentions(x *expr.Expr, objects []*catalog.Object) (found *catalog.Object) {
	expr.Walk(x, func(n *expr.Expr) bool {
		if n.NamesRelation() {
			if i := slices.IndexFunc(objects, func(o *catalog.Object) bool { return int64(o.ID) == n.Value.Word }); i >= 0 {
				found = objects[i]
			}
		}
		return found == nil
	})
	return found
}

func newCounter(t sql.Type, list []parser.Option) (*catalog.Counter, error) {
	given, err := option.Map(list)
	if err == nil {
		err = connector.CheckOptions(given, "as", "start", "increment", "minvalue", "maxvalue", "cache", "cycle")
	}
	if name, ok := given["as"]; ok && err == nil {
		t, err = sql.LookupType(name)
	}
	if err != nil {
		return nil, err
	}
	limit, ok := greatest[t]
	if !ok {
		return nil, sql.Errorf(sql.InvalidParameterValue, "the type of a sequence or identity column must be smallint, integer, or bigint")
	}
	number := func(name string, fallback int64) int64 {
		if given[name] == "" {
			return fallback
		}
		n, invalid := strconv.ParseInt(given[name], 10, 64)
		if invalid != nil {
			err = option.Invalid(name, given[name], "a bigint")
		}
		return n
	}
	c := &catalog.Counter{Type: t, Increment: number("increment", 1), Cycle: given["cycle"] == "true"}
	if c.Increment > 0 {
		c.Min, c.Max = number("minvalue", 1), number("maxvalue", limit)
		c.Start = number("start", c.Min)
	} else {
		c.Min, c.Max = number("minvalue", -limit-1), number("maxvalue", -1)
		c.Start = number("start", c.Max)
	}
	if cache := number("cache", 1); cache < 1 {
		return nil, sql.Errorf(sql.InvalidParameterValue, "CACHE (%d) must be greater than zero", cache)
	}
	if err != nil {
		return nil, err
	}
	return c, checkCounter(c, limit)
}

func checkCounter(c *catalog.Counter, limit int64) error {
	switch {
	case c.Increment == 0:
		return sql.Errorf(sql.InvalidParameterValue, "INCREMENT must not be zero")
	case c.Max > limit || c.Min < -limit-1:
		return sql.Errorf(sql.InvalidParameterValue, "MINVALUE or MAXVALUE is out of range for sequence data type %s", c.Type)
	case c.Min >= c.Max:
		return sql.Errorf(sql.InvalidParameterValue, "MINVALUE (%d) must be less than MAXVALUE (%d)", c.Min, c.Max)
	case c.Start < c.Min || c.Start > c.Max:
		return sql.Errorf(sql.InvalidParameterValue, "START value (%d) must be between MINVALUE (%d) and MAXVALUE (%d)", c.Start, c.Min, c.Max)
	}
	return nil
}
