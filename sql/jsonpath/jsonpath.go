// Package jsonpath is PostgreSQL's jsonpath type: the syntax of the SQL/JSON
// path language. Its sub-package eval runs a path over a document.
//
// Read it in this order:
//
//	jsonpath.go  the tree, and how a value is stored
//	scan.go      text to tokens
//	parse.go     tokens to expressions
//	step.go      tokens to accessors and item methods
//	print.go     the tree to its canonical text
//	zone.go      whether a path can depend on the time zone
package jsonpath

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/sql/internal/regex"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/template"
)

// A Path is a parsed jsonpath. Its patterns hold scratch memory, so one goroutine uses it.
type Path struct {
	Strict bool
	*Expr
}

// An Op is the form of an expression.
type Op uint8

// The forms: those that have no operand, then arithmetic, then predicates.
const (
	Literal Op = iota
	Variable
	Root    // $
	Current // @
	Last

	Plus
	Minus
	Add
	Subtract
	Multiply
	Divide
	Modulo

	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	StartsWith
	LikeRegex
	Exists
	IsUnknown
	Not
	And
	Or
)

var opNames = [...]string{
	Root: "$", Current: "@", Last: "last",
	Plus: "+", Minus: "-", Add: "+", Subtract: "-", Multiply: "*", Divide: "/", Modulo: "%",
	Equal: "==", NotEqual: "!=", Less: "<", LessOrEqual: "<=", Greater: ">", GreaterOrEqual: ">=",
	StartsWith: "starts with", And: "&&", Or: "||",
}

// String returns the operator as it is written.
func (op Op) String() string { return opNames[op] }

// IsPredicate reports whether the form gives true, false or unknown.
func (op Op) IsPredicate() bool { return op >= Equal }

// An Expr gives a sequence of items: those of its Op, taken through each of its Steps.
type Expr struct {
	Op Op
	// Left is the only operand of a form that has one.
	Left, Right *Expr
	// Value is a Literal's.
	Value json.Binary
	// Text is a Variable's name, or the pattern of LikeRegex.
	Text  []byte
	Flags string
	Regex *regex.Regex
	Steps []Step

	// height counts the operators on the longest way down from this one.
	height int
}

// A StepKind is an accessor, a filter or an item method.
type StepKind uint8

// The accessors, then the methods.
const (
	Member      StepKind = iota // .key
	AnyMember                   // .*
	Elements                    // [1, 2 to 3]
	AnyElement                  // [*]
	Descendants                 // .**
	Filter                      // ? (predicate)

	Type
	Size
	KeyValue
	Abs
	Floor
	Ceiling
	Double
	Number
	Decimal
	Integer
	Bigint
	Boolean
	String
	Datetime
	Date
	Time
	TimeTZ
	Timestamp
	TimestampTZ
)

var methodNames = [...]string{
	Type: "type", Size: "size", KeyValue: "keyvalue", Abs: "abs", Floor: "floor", Ceiling: "ceiling",
	Double: "double", Number: "number", Decimal: "decimal", Integer: "integer", Bigint: "bigint",
	Boolean: "boolean", String: "string", Datetime: "datetime", Date: "date", Time: "time", TimeTZ: "time_tz",
	Timestamp: "timestamp", TimestampTZ: "timestamp_tz",
}

// String returns a method's name.
func (k StepKind) String() string { return methodNames[k] }

// LastLevel stands for "last" among the levels of Descendants.
const LastLevel = math.MaxInt

// A Step turns each item of a sequence into any number of others.
type Step struct {
	Kind       StepKind
	Key        []byte
	Subscripts []Subscript
	// From and To are the levels of Descendants.
	From, To  int
	Predicate *Expr
	// Args are a method's: numbers, or the string that Template was compiled from.
	Args     []json.Binary
	Template *template.Standard
}

// A Subscript is one position in an array, or a range of them. To may be nil.
type Subscript struct{ From, To *Expr }

// A stored value is the path's canonical text. But PostgreSQL prints no
// parentheses between some operators and the steps after them: (1 * 2).abs() + 3
// becomes (1 * 2.abs() + 3). If a path has steps after an operator, then a zero
// byte and the text as it was written follow.

// AppendValue appends the stored form of the path that text, which must be UTF-8 with no zero byte, spells.
func AppendValue(dst, text []byte) ([]byte, error) {
	if len(text) > maxBytes {
		return dst, errTooLarge
	}
	path, err := parse(text, new(meter.Meter))
	if err != nil {
		return dst, err
	}
	p := printer{dst: dst, start: len(dst)}
	p.path(path)
	if p.isTooLarge() {
		return dst, errTooLarge
	}
	if p.ambiguous {
		return append(append(p.dst, 0), text...), nil
	}
	return p.dst, nil
}

// Text returns the canonical text of a stored value, whose memory it shares.
func Text(value []byte) []byte {
	text, _, _ := bytes.Cut(value, []byte{0})
	return text
}

// Compile parses a stored value. The meter counts that work, and that of the path's patterns when they are matched.
func Compile(value []byte, m *meter.Meter) (*Path, error) {
	return parse(value[bytes.IndexByte(value, 0)+1:], m)
}
