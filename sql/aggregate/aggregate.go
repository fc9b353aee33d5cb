// Package aggregate declares the aggregate and window functions, and computes
// the part of them that needs no storage.
//
// A function's Class says who does what. The operators own the groups, DISTINCT,
// FILTER and every ordered multiset; this package owns the arithmetic.
package aggregate

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// A Class says what an operator must keep for a function.
type Class uint8

// The classes.
const (
	// Accumulated functions keep an Accumulator's state, whatever the order.
	Accumulated Class = iota + 1
	// Minimum and Maximum functions give the first or last of the group's
	// non-NULL arguments in key order, and NULL if there is none.
	Minimum
	Maximum
	// Collected functions need all the group's arguments, sorted, for a Collector.
	Collected
	// Window functions need OVER, and the window operator computes them by Name.
	Window
	// Derived functions are in no plan, since the planner computes them from another aggregate.
	Derived
)

// A Signature is one aggregate or window function. Its ID is stored in plans.
type Signature struct {
	function.Prototype
	Class Class
	// OrderedSet functions take WITHIN GROUP. Their last argument is the sorted
	// one; those before it are direct, and the same in all rows of a group.
	OrderedSet bool
	// Synopsis functions give an estimate, from a state that is bounded but may have hundreds of kilobytes.
	Synopsis bool

	accumulator func() Accumulator
	collector   Collector
	percentile  percentile
}

// An Input is some rows of a batch, each assigned to a group.
type Input struct {
	// Args and Weights are the batch's own, indexed by row.
	Args    []*sql.Vector
	Weights []int64
	// Row Rows[k] goes to the state numbered Groups[k].
	Rows   []int32
	Groups []int32
	// Shared, unless nil, lets the calls that are given the very same input, such as sum(x) and avg(x), share their work on it.
	Shared *Shared
}

// An Accumulator folds weighted rows into a state of plain bytes. Rows may come
// in any order, retractions first too, and the result is exact.
//
// It owns scratch memory, so each goroutine needs its own.
type Accumulator interface {
	// Size returns the length of every state, or zero if it varies. The state
	// of no rows is Size zero bytes.
	Size() int
	// Update adds the input to the states, skipping NULLs as the function does.
	// A state of fixed size changes in place. Any other may be replaced in
	// states, and its spare capacity is used, so that must be its own.
	Update(states [][]byte, in Input)
	// Merge adds src's rows to dst, or takes them out if sign is -1 and not 1.
	// It treats dst as Update treats a state, and returns it.
	Merge(dst, src []byte, sign int64) []byte
	// Result appends the function's value to out, or leaves out as it was and fails.
	Result(out *sql.Vector, state []byte) *sql.Error
}

// A Collector appends to out the value of a whole group, or leaves out as it
// was and fails. args holds the rows in the aggregate's order, NULLs included,
// and counts says how often each occurs. There may be no rows. The meter may stop it.
type Collector func(env *function.Env, m *meter.Meter, out *sql.Vector, args []*sql.Vector, counts []int64) *sql.Error

var (
	byID   = map[string]*Signature{}
	byName = map[string][]*function.Prototype{}
)

func declare(prototype string, class Class) *Signature {
	s := &Signature{Prototype: function.Parse(prototype), Class: class}
	if byID[s.ID] != nil {
		panic("aggregate: defined twice: " + s.ID)
	}
	byID[s.ID], byName[s.Name] = s, append(byName[s.Name], &s.Prototype)
	return s
}

// Exists reports whether name is an aggregate or window function.
func Exists(name string) bool { return len(byName[name]) > 0 }

// Lookup returns the function with the given stable name, or nil.
func Lookup(id string) *Signature { return byID[id] }

// All returns every function that has a name in SQL, sorted by stable name.
func All() []*Signature {
	var all []*Signature
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if s := byID[id]; Exists(s.Name) {
			all = append(all, s)
		}
	}
	return all
}

// Prototypes returns those of the functions that have a name. They must not be changed.
func Prototypes(name string) []*function.Prototype { return byName[name] }

// Resolve picks an overload; expr.Arguments then coerces the arguments.
// count(*) has none. Those of WITHIN GROUP follow the direct ones.
func Resolve(name string, args []sql.Type) (*Signature, function.Match, error) {
	m, err := function.Choose(name, byName[name], args, nil)
	if err != nil {
		return nil, m, err
	}
	return byID[m.ID], m, nil
}

// NewAccumulator returns an Accumulated function's accumulator.
func (s *Signature) NewAccumulator() Accumulator {
	return s.accumulator()
}

// Collector returns a Collected function's collector.
func (s *Signature) Collector() Collector { return s.collector }
