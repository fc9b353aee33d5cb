package definition

import (
	"math"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// integers describes the types that a sequence may have.
var integers = map[sql.Type]struct {
	serial   string
	greatest int64
}{
	sql.Int2.Type(): {"smallserial", math.MaxInt16},
	sql.Int4.Type(): {"serial", math.MaxInt32},
	sql.Int8.Type(): {"bigserial", math.MaxInt64},
}

func sequence(o *catalog.Object) string {
	words := []string{head(o)}
	if o.Counter.Type != sql.Int8.Type() {
		words = append(words, "AS "+o.Counter.Type.String())
	}
	return strings.Join(append(words, counterOptions(o.Counter)...), " ")
}

// counterOptions returns the parameters of a sequence that it would not have by default.
func counterOptions(c *catalog.Counter) []string {
	least, greatest, start := int64(1), integers[c.Type].greatest, c.Min
	if c.Increment < 0 {
		least, greatest, start = -greatest-1, -1, c.Max
	}
	var options []string
	add := func(name string, value, usual int64) {
		if value != usual {
			options = append(options, name+" "+strconv.FormatInt(value, 10))
		}
	}
	add("INCREMENT BY", c.Increment, 1)
	add("MINVALUE", c.Min, least)
	add("MAXVALUE", c.Max, greatest)
	add("START WITH", c.Start, start)
	if c.Cycle {
		options = append(options, "CYCLE")
	}
	return options
}

// CounterParameters returns all the parameters of a sequence but its type, as the parser gives them.
func CounterParameters(c *catalog.Counter) []parser.Option {
	number := func(name string, value int64) parser.Option {
		return parser.Option{Name: name, Value: strconv.FormatInt(value, 10), Pos: -1}
	}
	cycle := parser.Option{Name: "cycle", Value: strconv.FormatBool(c.Cycle), Pos: -1}
	return []parser.Option{number("start", c.Start), number("increment", c.Increment), number("minvalue", c.Min), number("maxvalue", c.Max), cycle}
}

// OwnSequence returns the sequence of a column that can be declared as serial or as an identity, or nil.
// A serial column that has since been altered into something else leaves a sequence that is written on its own.
func OwnSequence(c *catalog.Catalog, t *catalog.Object, column int) *catalog.Object {
	declared := t.Columns[column]
	if declared.Default == nil || !declared.NotNull || integers[declared.Type].serial == "" {
		return nil
	}
	call := withoutCasts(declared.Default)
	if call.Op != expr.OpCall || call.Name() != "nextval" || call.Args[0].Op != expr.OpConst {
		return nil
	}
	o := c.Get(catalog.ID(call.Args[0].Value.Word))
	if o == nil || o.Kind != catalog.Sequence || o.On != t.ID || o.Counter.Column != column {
		return nil
	}
	if declared.Identity == "" && len(counterOptions(o.Counter)) > 0 {
		return nil
	}
	return o
}

// numbered returns what follows the name of a serial or identity column.
func numbered(c catalog.Column, own *catalog.Object) string {
	if c.Identity == "" {
		return integers[c.Type].serial
	}
	text := c.Type.String() + " GENERATED " + strings.ToUpper(c.Identity) + " AS IDENTITY"
	if options := counterOptions(own.Counter); len(options) > 0 {
		text += " (" + strings.Join(options, " ") + ")"
	}
	return text
}
