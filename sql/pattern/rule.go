package pattern

import "slices"

// A Rule says what is searched for, what a match gives, and where the search goes on. It is immutable, and is stored in plans.
type Rule struct {
	Pattern *Node `json:"pattern"`
	// Variables has the names of those in the pattern.
	Variables []string `json:"variables"`
	// Within, if positive, is a number of microseconds. A match's last row is less than that after its first.
	Within int64  `json:"within,omitempty"`
	Output Output `json:"output"`
	Skip   Skip   `json:"skip"`
	// SkipTo holds the variables of a skip to the first or last row of some, and SkipName what the query calls them.
	SkipTo   Set    `json:"skipTo,omitempty"`
	SkipName string `json:"skipName,omitempty"`
}

// An Output says which rows a match gives. The values are stored in plans.
type Output string

// The choices of output. A match of no rows is called empty.
const (
	OneRow        Output = "one row per match"
	AllRows       Output = "all rows per match"
	OmitEmpty     Output = "all rows per match omit empty matches"
	WithUnmatched Output = "all rows per match with unmatched rows"
)

// A Skip says where the search goes on after a match. The values are stored in plans.
type Skip string

// The choices of AFTER MATCH SKIP.
const (
	PastLastRow Skip = "past last row"
	ToNextRow   Skip = "to next row"
	ToFirst     Skip = "to first"
	ToLast      Skip = "to last"
)

// A Set lists variables in ascending order. The empty one stands for them all.
type Set []int

// Has reports whether a variable is in the set.
func (s Set) Has(variable int) bool { return len(s) == 0 || slices.Contains(s, variable) }

// A Reading is what a Term gives. The values are stored in plans.
type Reading string

// The readings. The first three are of one row, and are NULL if there is no such row.
const (
	Value      Reading = "value"      // one of its columns
	Classifier Reading = "classifier" // the name of its variable
	Exists     Reading = "exists"     // true
	Aggregate  Reading = "aggregate"  // a function of all the rows
	Number     Reading = "number"     // the number of the match in its partition, from one
	Matched    Reading = "matched"    // true
)

// A Term is something that an expression in MEASURES or DEFINE reads of a match. For an unmatched row every term is NULL.
//
// A term of one row finds it in two moves. PREV(LAST(a.price, 2), 3) takes the third from last
// among the rows of a, and then goes three rows back in the partition.
type Term struct {
	Reads Reading `json:"reads"`
	// Of holds the variables whose rows are counted.
	Of Set `json:"of,omitempty"`
	// Offset counts from the last of those rows, or with First from the first.
	First  bool `json:"first,omitempty"`
	Offset int  `json:"offset,omitempty"`
	// Shift is the second move, which is negative for PREV.
	Shift int `json:"shift,omitempty"`
	// Final counts the rows of the whole match, and not only those up to the current one.
	Final bool `json:"final,omitempty"`
}

// Equal reports whether two terms are the same.
func (t Term) Equal(u Term) bool {
	return t.Reads == u.Reads && slices.Equal(t.Of, u.Of) && t.First == u.First && t.Offset == u.Offset && t.Shift == u.Shift && t.Final == u.Final
}

// IsPositional reports whether t, in the definition of a variable, reads a row at a fixed distance from the one that is tested.
// Its value then does not depend on the match so far.
func (t Term) IsPositional(variable int) bool {
	return (t.Reads == Value || t.Reads == Exists) && !t.First && t.Offset == 0 && t.Of.Has(variable)
}
