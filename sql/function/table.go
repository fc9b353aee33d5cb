// Package function is the one table of operators, casts and functions, with
// PostgreSQL's rules for choosing among them.
//
// Read it in this order:
//
//	prototype.go  how an entry's types are written
//	table.go      entries and their look-up
//	call.go       what a kernel is given
//	kernel.go     helpers that turn a Go function into a kernel
//	work.go       how a kernel notices a cancel, and stays within memory
//	resolve.go    overload resolution
//	coerce.go     cast contexts and common types
//	postgres.go   the calls that only PostgreSQL resolves
//
// Every other file adds the entries of one subject, like this:
//
//	func init() {
//		register("Strings",
//			def("octet_length(text) int4", pure1(func(s []byte) int64 { return int64(len(s)) })),
//			def("||(text, text) text", append2(concatenate)),
//			cast("int4", "float8", Implicit, pure1(func(i int64) float64 { return float64(i) })),
//		)
//	}
package function

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// Volatility says what a result depends on besides the arguments.
type Volatility uint8

// The levels, from the most predictable. A view may use the first two.
const (
	Immutable Volatility = iota
	Zoned                // Env.Zone
	Stable               // Env.Now, the session or the catalog: fixed within a statement
	Volatile             // may differ at every call
)

// A Signature is one entry of the table.
type Signature struct {
	Prototype
	// Section is the heading under which the reference lists the entry. It is
	// empty for entries that stand for syntax and have no name in SQL.
	Section    string
	Volatility Volatility
	// Strict entries give NULL, or no rows, when any argument is NULL.
	Strict bool

	kernel kernel
	// fills is set for an entry that builds values from JSON. It finds their type, given the call's types.
	fills   func(result sql.Type, args []sql.Type) sql.Type
	context Context // of a cast
}

var table = struct {
	byID   map[string]*Signature
	byName map[string][]*Prototype
	casts  map[[2]sql.Type]*Signature
}{map[string]*Signature{}, map[string][]*Prototype{}, map[[2]sql.Type]*Signature{}}

// def returns a strict, immutable entry. See Parse for the prototype's form.
func def(prototype string, k kernel) *Signature {
	return &Signature{Prototype: Parse(prototype), Strict: true, kernel: k}
}

// cast returns the conversion between two types, allowed from context c up.
// Its kernel need not apply the target's modifier: a later step does.
func cast(from, to string, c Context, k kernel) *Signature {
	s := def("::"+to+"("+from+") "+to, k)
	s.context = c
	return s
}

func (s *Signature) zoned() *Signature    { s.Volatility = Zoned; return s }
func (s *Signature) stable() *Signature   { s.Volatility = Stable; return s }
func (s *Signature) volatile() *Signature { s.Volatility = Volatile; return s }

// lax makes the kernel see rows with NULL arguments too.
func (s *Signature) lax() *Signature { s.Strict = false; return s }

// safe promises that the kernel never fails, so the planner may move it.
func (s *Signature) safe() *Signature { s.kernel.safe = true; return s }

// register adds entries to the table under a heading of the reference.
func register(section string, entries ...*Signature) {
	for _, s := range entries {
		if table.byID[s.ID] != nil {
			panic("function: defined twice: " + s.ID)
		}
		s.Section = section
		table.byID[s.ID] = s
		if s.context != 0 {
			table.casts[[2]sql.Type{s.Params[0].Type, s.Result}] = s
		} else {
			table.byName[s.Name] = append(table.byName[s.Name], &s.Prototype)
		}
	}
}

// Lookup returns the entry with the given stable name, or nil.
func Lookup(id string) *Signature {
	if s := table.byID[id]; s != nil {
		return s
	}
	return unstyledEntries()[id]
}

// Exists reports whether any function or operator has the given name.
func Exists(name string) bool { return len(table.byName[name]) > 0 }

// All returns every entry, sorted by stable name.
func All() []*Signature {
	all := make([]*Signature, 0, len(table.byID))
	for _, s := range table.byID {
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *Signature) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// CanFail reports whether some arguments make the entry raise an error.
func (s *Signature) CanFail() bool { return !s.kernel.safe }

// IsSet reports whether the entry returns a set of rows.
func (s *Signature) IsSet() bool { return s.kernel.expand != nil }

// IsCast reports whether the entry converts its argument to another type.
func (s *Signature) IsCast() bool { return strings.HasPrefix(s.Name, "::") }

// CastContext returns the weakest context in which a cast between two named
// types applies, and zero for every other entry.
func (s *Signature) CastContext() Context { return s.context }

// IsRelabel reports whether the result has the same word or bytes as the
// argument, so that there is nothing to run.
func (s *Signature) IsRelabel() bool { return s.kernel.run == nil && s.kernel.expand == nil }

// Expand yields the rows of a set-returning entry until yield returns false.
// A row is valid only during its call.
func (s *Signature) Expand(c *Call, args []sql.Value, yield func(row []sql.Value) bool) error {
	if s.Strict && slices.ContainsFunc(args, func(v sql.Value) bool { return v.Null }) {
		return nil
	}
	return s.kernel.expand(c, args, func(row ...sql.Value) bool {
		c.row = append(c.row[:0], row...)
		return yield(c.row)
	})
}
