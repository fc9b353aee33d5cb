package plan

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Scan reads some columns of a relation or index. An ad-hoc one may have an
// input, whose rows are values of the leading key columns. It may then leave out
// the rows with other keys.
type Scan struct {
	Relation changelog.RelationID `json:"relation"`
	// Columns lists the relation's columns to output, and Types their types.
	Columns []int      `json:"columns"`
	Types   []sql.Type `json:"types"`
	// AppendOnly says that the relation never retracts a row.
	AppendOnly bool `json:"appendOnly,omitempty"`
	// TimeColumns lists the relation's columns that have a frontier, and
	// Lateness is its allowed lateness in microseconds.
	TimeColumns []int `json:"timeColumns,omitempty"`
	Lateness    int64 `json:"lateness,omitempty"`
	// Padding is that of a view's TimeColumns.
	Padding Padding `json:"padding,omitzero"`
	// Ranges limits an ad-hoc scan to the rows in any of them. Empty reads all.
	Ranges []KeyRange `json:"ranges,omitempty"`
}

// A KeyRange is a run of a relation's key. Its expressions read no column, and
// have the key columns' types, though any integer type may stand for another.
// A NULL among them makes the range empty.
type KeyRange struct {
	// Equal gives the leading key columns.
	Equal []*expr.Expr `json:"equal,omitempty"`
	// Lower and Upper bound the next key column. Nil leaves that end open.
	Lower *Bound `json:"lower,omitempty"`
	Upper *Bound `json:"upper,omitempty"`
}

// A Bound is one end of a KeyRange.
type Bound struct {
	Value     *expr.Expr `json:"value"`
	Inclusive bool       `json:"inclusive,omitempty"`
}

// Values yields fixed rows, whose expressions read no column. It has no input.
type Values struct {
	Types []sql.Type     `json:"types"`
	Rows  [][]*expr.Expr `json:"rows"`
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Condition *expr.Expr `json:"condition"`
	// Lenient also keeps the rows for which Condition fails, and reports nothing.
	// It thins out a join's input by a condition that the join evaluates again.
	Lenient bool `json:"lenient,omitempty"`
}

// Project computes one column per expression.
type Project struct {
	Exprs []*expr.Expr `json:"exprs"`
}

// Union adds up any number of inputs of the same types, as UNION ALL does.
type Union struct{}

// A JoinKind says what a Join outputs.
type JoinKind string

// The kinds of join. Unless noted, their columns are the left's, then the right's.
const (
	InnerJoin JoinKind = "inner"
	LeftJoin  JoinKind = "left"
	FullJoin  JoinKind = "full"
	SemiJoin  JoinKind = "semi" // the left rows that have a match; left columns only
	AntiJoin  JoinKind = "anti" // the left rows that have none; left columns only
	// MarkJoin gives each left row and a boolean, never NULL, that says whether
	// it has a match.
	MarkJoin JoinKind = "mark"
	// SingleJoin is a left join in which a left row with two matches fails with 21000.
	SingleJoin JoinKind = "single"
)

// JoinKeys pairs columns of two inputs that must be equal. Paired columns have
// the same key encoding: one type but for its modifier, or two integer types.
type JoinKeys struct {
	LeftKey  []int `json:"leftKey,omitempty"`
	RightKey []int `json:"rightKey,omitempty"`
	// NullsEqual says per pair that NULL matches NULL. Nil says so of none.
	NullsEqual []bool `json:"nullsEqual,omitempty"`
}

// Join combines a left and a right input. With no keys it pairs all rows. An
// ad-hoc query stores the right input and streams the left past it.
type Join struct {
	Kind JoinKind `json:"kind"`
	JoinKeys
	// Condition, if any, must also be true of a match. It reads the left
	// columns, then the right ones. Comparisons of time columns in it bound the state.
	Condition *expr.Expr `json:"condition,omitempty"`

	// TimeKey, which the Builder sets, is the position of a key pair that has a
	// frontier. Each side's state is freed as the other's frontier passes it.
	TimeKey *int `json:"timeKey,omitempty"`
	// Expiry, which the Builder sets, says per side when else a row is freed.
	Expiry [2]*Expiry `json:"expiry,omitzero"`
	// Threshold, which the Builder may set, gives a view a cheaper way to the same rows.
	Threshold *Threshold `json:"threshold,omitempty"`
}

// An Expiry says that a row can match nothing more once the frontier of the
// other input's column Against is above the row's Column plus Shift.
type Expiry struct {
	Column  int   `json:"column"`
	Against int   `json:"against"`
	Shift   int64 `json:"shift,omitempty"`
}

// Aggregate outputs one row per group: the Group columns, then one per call.
// With no calls it is DISTINCT. With no Group it always has one row.
type Aggregate struct {
	Group []int           `json:"group,omitempty"`
	Calls []AggregateCall `json:"calls,omitempty"`
	Timing
	// Windows or Sessions, which the Builder sets, makes the aggregate cut its
	// input into windows itself. Group may then name their start and end, as the
	// two columns after the input's.
	Windows  *Window  `json:"windows,omitempty"`
	Sessions *Session `json:"sessions,omitempty"`
}

// An AggregateCall applies an aggregate function to input columns.
type AggregateCall struct {
	// Func is a signature's stable name in package aggregate.
	Func string `json:"func"`
	// Args lists an ordered-set function's direct arguments, then the sorted one.
	Args     []int    `json:"args,omitempty"`
	Type     sql.Type `json:"type"`
	Distinct bool     `json:"distinct,omitempty"`
	// Filter, if any, is a boolean column that must be true of a row.
	Filter  *int      `json:"filter,omitempty"`
	OrderBy []SortKey `json:"orderBy,omitempty"`
}

// SetOp is the INTERSECT, or else the EXCEPT, of two inputs of the same types.
type SetOp struct {
	Intersect bool `json:"intersect,omitempty"`
	All       bool `json:"all,omitempty"`
}

// Expand joins each row to the rows that set-returning functions give for it.
// Its columns are the input's, each call's, then a bigint if Ordinality. The
// calls run in step, and the shorter ones are padded with NULLs.
type Expand struct {
	Calls      []SetCall `json:"calls"`
	Ordinality bool      `json:"ordinality,omitempty"`
}

// A SetCall applies a set-returning function.
type SetCall struct {
	// Func is a signature's stable name in the function table.
	Func  string       `json:"func"`
	Args  []*expr.Expr `json:"args,omitempty"`
	Types []sql.Type   `json:"types"`
}

// Recursive is WITH RECURSIVE. Input 0 is the non-recursive term. Step is the
// recursive term, and scans nothing: its Argument 0 is the working table, and
// its Argument i is input i.
type Recursive struct {
	Step *Plan `json:"step"`
	All  bool  `json:"all,omitempty"`
}

// Argument is a leaf of a Recursive's Step.
type Argument struct {
	Index int        `json:"index"`
	Types []sql.Type `json:"types"`
}
