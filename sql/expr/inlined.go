package expr

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A function that a user has defined leaves no call behind: its body takes the call's place. So that the catalog
// can tell what a stored expression depends on, the expression is wrapped in a mark for each such call. A mark does nothing.

// Calls gives the id of the user's function that each call in an expression's text stands for.
// The key is the call's position among all that the text has, as parser.Calls lists them.
type Calls map[int]uint32

// Marked returns e with a mark for each of the calls.
func Marked(e *Expr, calls Calls) *Expr {
	for _, position := range slices.Sorted(maps.Keys(calls)) {
		e = call(function.InlinedMark, e.Type, e)
		e.Index, e.Value = position, sql.WordValue(int64(calls[position]))
	}
	return e
}

func isMark(e *Expr) bool { return e.Func == function.InlinedMark }

// CallsOf returns the calls that e, which may be nil, is Marked with.
func CallsOf(e *Expr) (calls Calls) {
	Walk(e, func(n *Expr) bool {
		if isMark(n) {
			if calls == nil {
				calls = Calls{}
			}
			calls[n.Index] = uint32(n.Value.Word)
		}
		return true
	})
	return calls
}

// Unmarked returns e, which may be nil, without its marks.
func Unmarked(e *Expr) *Expr {
	return Rewrite(e, func(n *Expr) *Expr {
		if isMark(n) {
			return n.Args[0]
		}
		return n
	})
}
