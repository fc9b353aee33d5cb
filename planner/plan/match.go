package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/pattern"
)

// Match searches each partition's sorted rows for a pattern. It outputs rows of its input, each followed by
// the values of Terms. For one row per match, and for an empty match, that is the row at which the match starts.
type Match struct {
	Partition []int     `json:"partition,omitempty"`
	OrderBy   []SortKey `json:"orderBy,omitempty"`
	pattern.Rule
	// Definitions has an entry for each variable.
	Definitions []MatchDefinition `json:"definitions"`
	Terms       []MatchTerm       `json:"terms,omitempty"`
	// Final, which the Builder sets, says that the first sort column has a frontier. A row is then searched only once that has sealed it.
	Final bool `json:"final,omitempty"`
}

// A MatchDefinition says which rows a variable can take.
type MatchDefinition struct {
	// Condition, unless nil, reads the columns of the tested row, followed by the values of Terms.
	Condition *expr.Expr  `json:"condition,omitempty"`
	Terms     []MatchTerm `json:"terms,omitempty"`
}

// A MatchTerm is a value that is read of a match.
type MatchTerm struct {
	pattern.Term
	Type sql.Type `json:"type"`
	// Column belongs to a term that reads a value, and Call to an aggregate.
	Column int        `json:"column,omitempty"`
	Call   *MatchCall `json:"call,omitempty"`
}

// A MatchCall is an aggregate over rows of a match. Its expressions read the columns of a row, followed by the name of the row's variable.
type MatchCall struct {
	// Func is a signature's stable name in package aggregate.
	Func string `json:"func"`
	// Inputs starts with the arguments, of which there are Args. OrderBy names the others.
	Inputs   []*expr.Expr `json:"inputs,omitempty"`
	Args     int          `json:"args,omitempty"`
	OrderBy  []SortKey    `json:"orderBy,omitempty"`
	Distinct bool         `json:"distinct,omitempty"`
	Filter   *expr.Expr   `json:"filter,omitempty"`
}

func init() { register[Match]() }

// Name implements Operator.
func (*Match) Name() string { return "match" }

func (op *Match) describe(_ *describer, in []names) NodeText {
	title := "Match (" + op.Pattern.Format(op.Variables) + ")" + when(op.Within > 0, " within "+duration(op.Within))
	text := NodeText{Title: title + in[0].partition(op.Partition) + in[0].order(op.OrderBy), Columns: op.withTerms(in[0], op.Terms)}
	text.Notes = []string{capital(string(op.Output)) + ", then skip " + string(op.Skip) + clause(" ", op.SkipName)}
	for variable, d := range op.Definitions {
		if d.Condition != nil {
			text.Notes = append(text.Notes, "Define "+op.Variables[variable]+" as "+op.withTerms(in[0], d.Terms).format(d.Condition))
		}
	}
	return text
}

// withTerms returns the names of a row's columns, followed by those of some terms.
func (op *Match) withTerms(row names, terms []MatchTerm) names {
	var texts []string
	for _, t := range terms {
		texts = append(texts, when(t.Final, "final ")+op.termText(row, t))
	}
	return row.with(shortened(texts)...)
}

func (op *Match) termText(row names, t MatchTerm) string {
	of := when(len(t.Of) > 0, strings.Join(Pick(op.Variables, t.Of), "|")+".")
	text := of + string(t.Reads)
	switch t.Reads {
	case pattern.Number:
		return "match_number()"
	case pattern.Matched:
		return text
	case pattern.Aggregate:
		var qualified names
		for _, name := range row.with("classifier") {
			qualified = append(qualified, of+name)
		}
		inputs := names(qualified.formatAll(t.Call.Inputs))
		args := when(t.Call.Distinct, "distinct ") + when(t.Call.Args == 0, of+"*") + clause("", inputs[:t.Call.Args]...)
		return callText(t.Call.Func, args+inputs.order(t.Call.OrderBy)) + clause(" filter ", qualified.format(t.Call.Filter))
	case pattern.Value:
		text = of + row[t.Column]
	}
	offset := when(t.Offset > 0, fmt.Sprint(", ", t.Offset))
	switch {
	case t.First:
		text = "first(" + text + offset + ")"
	case t.Offset > 0 || of == "" && t.Shift == 0:
		text = "last(" + text + offset + ")"
	}
	switch {
	case t.Shift < 0:
		return fmt.Sprintf("prev(%s, %d)", text, -t.Shift)
	case t.Shift > 0:
		return fmt.Sprintf("next(%s, %d)", text, t.Shift)
	default:
		return text
	}
}

func (op *Match) types(in []*Node) []sql.Type {
	types := slices.Clone(in[0].Types)
	for _, t := range op.Terms {
		types = append(types, t.Type)
	}
	return types
}

func (op *Match) appendOnly([]*Node) bool { return op.Final }
func (*Match) keyWidth([]int) int         { return noKey }

// times gives a frontier to each column that holds the time of a row of the match. An attempt
// is decided once the frontier is Within past its first row, unless it waits to see a later one.
func (op *Match) times(_ *Builder, in []*Node) []Time {
	order := OrderTime(in[0], op.OrderBy)
	op.Final = order != nil
	if !op.Final || op.Within == 0 || op.LooksAhead() {
		return nil
	}
	time := order.from(0, -op.Within)
	time.family, time.end = nil, false
	times := []Time{time}
	for i, t := range op.Terms {
		if t.Reads == pattern.Value && t.Column == order.Column && t.Shift == 0 {
			times = append(times, time.at(len(in[0].Types)+i))
		}
	}
	return times
}

func (op *Match) closesBy(_ *Node, in []*Node) []TimeSource {
	if !op.Final {
		return nil
	}
	return frontierOf(in, 0, op.OrderBy[0].Column)
}

func (*Match) padded(*Plan, *Node, []int) bool { return false }

func (op *Match) storage(*Node, []*Node) []Storage {
	switch {
	case !op.Final && op.Numbers():
		return []Storage{{What: "each row, sorted", Revisits: "the partition's later rows"}}
	case !op.Final:
		return []Storage{{What: "each row, sorted", Revisits: "the attempts to match that reach it"}}
	}
	s := Storage{What: "the rows that are not yet decided", Bound: byWatermark}
	if op.Within == 0 || op.LooksAhead() {
		s.Bound += ", but for each partition's unfinished match"
	} else if op.LooksBehind() > 0 || op.Numbers() {
		s.Bound += ", but for what the next row of each partition needs"
	}
	return []Storage{s}
}

func (*Match) recitable(*Node, []*Node) bool           { return false }
func (*Match) endless(_ Relations, in []string) string { return in[0] }

func (*Match) repeatability() repeatability      { return repeatable }
func (op *Match) traits(*Node) traits            { return traits{waitsForClose: op.Final} }
func (*Match) renumbered(func(int) int) Operator { return nil }

// anyTerm reports whether a term of the measures or of a definition passes a test.
func (op *Match) anyTerm(test func(MatchTerm) bool) bool {
	return slices.ContainsFunc(op.Terms, test) ||
		slices.ContainsFunc(op.Definitions, func(d MatchDefinition) bool { return slices.ContainsFunc(d.Terms, test) })
}

// Numbers reports whether the number of a match is read.
func (op *Match) Numbers() bool {
	return op.anyTerm(func(t MatchTerm) bool { return t.Reads == pattern.Number })
}

// LooksAhead reports whether a match can depend on what follows it, however much later that is.
func (op *Match) LooksAhead() bool {
	return op.Pattern.Has(pattern.End) || op.anyTerm(func(t MatchTerm) bool { return t.Ahead() > 0 })
}

// Ahead returns how many rows beyond the match so far the term can read.
func (t MatchTerm) Ahead() int {
	switch {
	case t.Reads == pattern.Classifier:
		return 0
	case t.First:
		return max(t.Shift, 0)
	default:
		return max(t.Shift-t.Offset, 0)
	}
}

// LooksBehind returns how many rows before its first a match can depend on.
func (op *Match) LooksBehind() (rows int) {
	if op.Pattern.Has(pattern.Start) {
		rows = 1
	}
	depths := op.Pattern.Depths(len(op.Variables))
	note := func(t MatchTerm, depth int) {
		if len(t.Of) > 0 {
			depth = max(depth, slices.Min(Pick(depths, t.Of)))
		}
		if t.Reads != pattern.Classifier {
			rows = max(rows, -t.Shift-depth)
		}
	}
	for _, t := range op.Terms {
		note(t, 0)
	}
	for variable, d := range op.Definitions {
		for _, t := range d.Terms {
			if t.IsPositional(variable) {
				note(t, depths[variable])
			} else {
				note(t, 0)
			}
		}
	}
	return rows
}
