package logical

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/expr"
)

// A Node is a relational operator. The optimizer changes nodes in place.
type Node interface {
	// Inputs returns the places that hold the node's inputs. A Ref has none.
	Inputs() []*Node
}

// Scan reads a table, source, materialized view or system relation.
type Scan struct {
	Object *catalog.Object
	// Cols has one column for each of Object.Columns, hidden ones included.
	Cols []Column
	// Changes reads changes(Object): Cols then starts with weir_ordinal, weir_epoch and weir_diff.
	Changes bool
	// Versions, with Changes, says that the reader has no use for a change to columns that it does not read.
	Versions bool
}

// Values is a list of rows. Its expressions may refer to outer columns.
type Values struct {
	Cols []Column
	Rows [][]*expr.Expr
}

// OneRow returns the input of a SELECT with no FROM.
func OneRow() *Values { return &Values{Rows: [][]*expr.Expr{{}}} }

// Filter keeps the rows for which every condition is true. A condition is
// evaluated only for rows that passed those before it.
type Filter struct {
	Input Node
	Conds []*expr.Expr
	// Lenient also keeps the rows for which a condition fails. Only the last passes meet it.
	Lenient bool
}

// Map adds computed columns. A Def may refer to those before it.
type Map struct {
	Input Node
	Defs  []Def
}

// A JoinKind says what a join yields for a left row and the right rows that match it.
type JoinKind int

// The kinds of join.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	// Semi yields the left row if it has a match, and Anti if it has none.
	Semi
	Anti
	// Mark yields the left row and Join.Mark. With no Test that is whether it
	// has a match (EXISTS). With one it is the OR of Test over the matches, by
	// SQL's three-valued logic (IN and ANY; ALL is NOT ANY of the negated test).
	Mark
	// Single is Left, but a second match is an error (a scalar subquery).
	Single
)

// Join pairs rows for which all of On holds. Except in Right and Full joins,
// the right input may refer to the left's columns.
//
// A subquery in a left join's ON that reads both sides belongs in the right
// input: Left{l, Filter{Mark{r, subquery}, condition}}.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []*expr.Expr
	// Mark and Test belong to a Mark join.
	Mark Column
	Test *expr.Expr
	// Guard, on a Mark or Single join, is an optional condition over the left
	// row. Where it is not true the right input is not evaluated, so cannot
	// fail, and the row has no match: a subquery in an arm of CASE.
	Guard *expr.Expr
	// Time makes an Inner or Left join one of the joins in time.
	Time JoinTime
	// At is the left row's time in FOR SYSTEM_TIME AS OF, and Times lists the right input's columns of a time's type.
	At    *expr.Expr
	Times []Column
	// Log holds the weir_ordinal and weir_diff of a Versioned join's right input.
	Log []Column
	// Identity lists the columns that tell apart the left rows of a Lookup, if those may be retracted.
	Identity []Column
	// LeftRows and RightRows estimate the inputs' sizes. They are zero unless those of stored relations are known.
	LeftRows, RightRows float64
}

// A JoinTime says which version of the right input a left row sees.
type JoinTime int

// The joins in time.
const (
	// Current is an ordinary join.
	Current JoinTime = iota
	// AsOf matches the nearest right row. On holds equalities and one
	// inequality between the sides, which the optimizer checks.
	AsOf
	// Lookup is FOR SYSTEM_TIME AS OF PROCTIME(): a left row sees the right
	// input as it is when the row arrives.
	Lookup
	// Temporal is FOR SYSTEM_TIME AS OF At: a left row sees the version of the right
	// row that was valid then. The optimizer first makes it AsOf or Versioned.
	Temporal
	// Versioned is AsOf whose right input is the changes of a keyed table.
	Versioned
)

// Aggregate yields a row for each group: the Groups, then the Calls. With no
// Groups and no Sets it yields exactly one row. DISTINCT is one with no Calls.
type Aggregate struct {
	Input  Node
	Groups []Def
	Calls  []AggregateCall
	// Sets, if not nil, holds the grouping sets, as positions in Groups. A group
	// column outside a row's set is NULL, and SetIndex, an int4, is the position
	// of the row's set in Sets. GROUPING() is a CASE over SetIndex. The Calls may then read group columns.
	Sets     [][]int
	SetIndex Column
}

// An AggregateCall is one aggregate function over a group or a frame.
type AggregateCall struct {
	Col Column
	// Func is the signature's stable name.
	Func     string
	Args     []*expr.Expr
	Distinct bool
	// Filter is optional. Args are evaluated only where it is true.
	Filter *expr.Expr
	// Order is the call's ORDER BY or WITHIN GROUP.
	Order []SortExpr
}

// A SortExpr is one key of an aggregate's sort.
type SortExpr struct {
	Expr       *expr.Expr
	Desc       bool
	NullsFirst bool
}

// Window adds the values of window functions that share a partitioning and an order.
type Window struct {
	Input     Node
	Partition []Column
	Order     []Order
	Calls     []WindowCall
}

// A WindowCall is a window function, or an aggregate over a frame.
type WindowCall struct {
	AggregateCall
	Frame Frame
}

// A FrameUnit is what a frame's offsets count.
type FrameUnit int

// The units of a frame.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// A BoundKind says where one end of a frame is.
type BoundKind int

// The ends of a frame.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// An Exclusion is a frame's EXCLUDE clause.
type Exclusion int

// The rows that a frame may leave out.
const (
	ExcludeNone Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// A Frame is the part of a partition that a window function sees.
type Frame struct {
	Unit       FrameUnit
	Start, End Bound
	Exclude    Exclusion
}

// A Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset, for Preceding and Following, reads no column. It is an int8 but
	// in a Range frame.
	Offset *expr.Expr
}

// Limit keeps, of each partition's rows in order, Count rows after the first
// Offset. DISTINCT ON is a Limit with a Partition and a Count of one.
type Limit struct {
	Input     Node
	Partition []Column
	Order     []Order
	// Count and Offset are optional int8 expressions that read no column of Input.
	Count, Offset *expr.Expr
	// WithTies also keeps the peers of the last row.
	WithTies bool
	// Dense, with WithTies, makes Count a number of sets of peers.
	Dense bool
	// Rank, if set, is an added int8: the row's rank with WithTies, else its row number.
	Rank Column
}

// A SetKind is a set operator.
type SetKind int

// The set operators.
const (
	Union SetKind = iota
	Intersect
	Except
)

// A Branch is an input whose columns are matched by position. They have the
// types of the columns that they feed.
type Branch struct {
	Node Node
	Cols []Column
}

// SetOp combines its branches: two, or any number for Union.
type SetOp struct {
	Kind     SetKind
	All      bool
	Branches []Branch
	Cols     []Column
}

// Shared is a subplan that is bound once and read through Refs: a CTE. It may
// refer to outer columns.
type Shared struct {
	Name string
	Branch
}

// Ref reads a Shared. Cols are fresh, one for each of Shared.Cols.
type Ref struct {
	Shared *Shared
	Cols   []Column
}

// Recursive is the least fixed point of Base UNION [ALL] Step.
type Recursive struct {
	Base, Step Branch
	All        bool
	Cols       []Column
	// ID is any number that no other Recursive of the query has.
	ID int
}

// WorkTable is a Step's reference to the Recursive with the same ID. Cols are fresh.
type WorkTable struct {
	ID   int
	Cols []Column
}

// Unnest extends each input row by the rows of set-returning functions. They
// run in step, and those that end early are padded with NULLs. A function in
// FROM is an Unnest of OneRow.
type Unnest struct {
	Input Node
	Calls []SetCall
	// Ordinality, if set, is an added int8 that counts from one.
	Ordinality Column
	// Outer keeps an input row for which the functions give nothing. All its added columns are NULL.
	Outer bool
}

// A SetCall is a call of a set-returning function.
type SetCall struct {
	// Func is the signature's stable name.
	Func string
	Args []*expr.Expr
	Cols []Column
}

// A WindowKind is a way to cut time into windows.
type WindowKind int

// The kinds of time window.
const (
	Tumble WindowKind = iota
	Hop
	Cumulate
	Session
)

// TimeWindow adds Start and End, of Time's type, to each row, once for each
// window that holds it. Durations are in microseconds.
type TimeWindow struct {
	Input Node
	Kind  WindowKind
	Time  Column
	// Size is positive: the window's length, or a session's gap.
	Size int64
	// Slide is positive for Hop, and for Cumulate, whose step it is.
	Slide int64
	// Offset shifts the windows from 1970-01-01.
	Offset int64
	// Zone, unless nil, is the time zone whose days the windows follow.
	Zone *time.Location
	// Partition belongs to Session.
	Partition  []Column
	Start, End Column
}
