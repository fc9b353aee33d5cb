package aggregate

import "github.com/weirdb/weir/sql/function"

// The stable names that planners use by themselves.
const (
	CountRows = "count()"
	Count     = "count(any)"
)

// The stable names of the aggregates that arg_min and arg_max read, which have no names in SQL.
// Their argument is a record of a key and a value.
const (
	LeastPair    = "arg_min(record)"
	GreatestPair = "arg_max(record)"
)

func init() {
	for _, t := range []string{
		"int2", "int4", "int8", "float4", "float8", "numeric", "oid", "text", "bpchar",
		"date", "time", "timestamp", "timestamptz", "interval", "anyarray", "anyenum", "timetz", "inet",
	} {
		declare("min("+t+") "+t, Minimum)
		declare("max("+t+") "+t, Maximum)
	}
	declare("any_value(anyelement) anyelement", Minimum)
	byID[LeastPair] = &Signature{Prototype: function.Parse(LeastPair + " record"), Class: Minimum}
	byID[GreatestPair] = &Signature{Prototype: function.Parse(GreatestPair + " record"), Class: Maximum}

	for _, prototype := range []string{
		"row_number() int8", "rank() int8", "dense_rank() int8",
		"percent_rank() float8", "cume_dist() float8", "ntile(int4) int4",
		"first_value(anyelement) anyelement", "last_value(anyelement) anyelement",
		"nth_value(anyelement, int4) anyelement",
	} {
		declare(prototype, Window)
	}
	for _, name := range []string{"lag", "lead"} {
		declare(name+"(anyelement) anyelement", Window)
		declare(name+"(anyelement, int4) anyelement", Window)
		declare(name+"(anycompatible, int4, anycompatible) anycompatible", Window)
	}
}

func accumulate(prototype string, create func() Accumulator) {
	declare(prototype, Accumulated).accumulator = create
}
