package match

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

// An outcome is how an attempt ends.
type outcome uint8

const (
	noMatch   outcome = iota
	matched           // the path holds the match
	failed            // a condition has raised an error
	undecided         // it depends on rows that follow the span
)

// A searcher makes attempts. It follows the automaton's paths in order of preference, and stops at the first
// that accepts, raises an error or needs a row that is not known. The outlook and the memo only spare it paths
// that would do none of those.
type searcher struct {
	*plan.Match
	*frame
	automaton  *pattern.Automaton
	conditions []*condition
	// ahead is the most rows beyond a tested one that a condition reads.
	ahead int
	// historic says that some condition depends on the match so far.
	historic bool

	path    *path
	choices []choice
	outlook outlook
	memo    memo

	// limit is the position of the first row that comes too late for the attempt. If that is not known it is past the span's end.
	limit int
	// reach is the last position that the attempt has depended on, or a later one. failure is its error.
	reach   int
	failure error
	// steps counts states that were visited. It had the value spanSteps when the span was entered.
	steps, spanSteps, nextReview int
}

// A choice is a way that is yet to be tried.
type choice struct{ state, position int32 }

const (
	// reviewSteps is how often a search looks at its cost, and for a cancel.
	reviewSteps = 256
	// maxSteps bounds an attempt, beyond what is needed to visit each state at each row a few times.
	maxSteps = 4_000_000
)

func newSearcher(in *flow.Instance, op *plan.Match) (*searcher, error) {
	automaton, err := pattern.Compile(op.Pattern)
	if err != nil {
		return nil, err
	}
	types := in.InputTypes(0)
	f := &frame{instance: in, rows: changelog.NewBatch(types, 0), rowBytes: 32 + 8*len(types) + 16*len(op.Variables)}
	s := &searcher{Match: op, frame: f, automaton: automaton, path: newPath(f, op.Variables)}
	for variable, d := range op.Definitions {
		c, err := newCondition(s.path, variable, d)
		if err != nil {
			return nil, err
		}
		s.conditions = append(s.conditions, c)
		s.ahead, s.historic = max(s.ahead, c.ahead), s.historic || c.historic != nil
	}
	return s, nil
}

// enter begins the attempts in a span, which are made in order.
func (s *searcher) enter(rows span) {
	s.path.span, s.limit = rows, rows.from
	s.spanSteps, s.outlook.ready = s.steps, false
}

// timeAt returns the first sort column of a row. NULL is later than any time.
func (s *searcher) timeAt(row int) int64 {
	times := s.rows.Columns[s.OrderBy[0].Column]
	if times.IsNull(row) {
		return flow.Never
	}
	return times.Words[row]
}

// deadline returns the time before which a match that starts at a row must end, or Never.
func (s *searcher) deadline(start int) int64 {
	if s.Within == 0 {
		return flow.Never
	}
	return flow.Shift(s.timeAt(start), s.Within)
}

func (s *searcher) setLimit(start int) {
	rows := &s.path.span
	if s.Within == 0 {
		s.limit = rows.to
		if !rows.closed {
			s.limit++
		}
		return
	}
	deadline := s.deadline(start)
	s.limit = max(s.limit, start)
	for s.limit < rows.to && s.timeAt(s.limit) < deadline {
		s.limit++
	}
	if s.limit == rows.to && !rows.closed && rows.horizon < deadline {
		s.limit++
	}
}

// attempt looks for the preferred match that starts at a position.
func (s *searcher) attempt(start int) (outcome, error) {
	s.setLimit(start)
	s.path.start, s.reach, s.choices = start, start, s.choices[:0]
	s.path.cut(0)
	s.memo.begin(s.steps)
	state, position := s.automaton.Entry, start
	for {
		s.steps++
		if s.steps >= s.nextReview {
			if err := s.review(); err != nil {
				return failed, err
			}
		}
		st := &s.automaton.States[state]
		var result outcome
		switch st.Op {
		case pattern.Accept:
			return matched, nil
		case pattern.Take:
			result = s.take(st, position)
			position++
		case pattern.Choose:
			result = s.choose(state, position)
		default:
			result = s.anchor(st.Op, position)
		}
		switch last := len(s.choices) - 1; {
		case result == matched:
			state = st.Next
		case result != noMatch || last < 0:
			return result, nil
		default:
			state, position = s.choices[last].state, int(s.choices[last].position)
			s.choices = s.choices[:last]
			s.path.cut(position - start)
			s.memo.backtracks++
		}
	}
}

// The three methods below each take one step. They return matched if the path goes on.

func (s *searcher) take(st *pattern.State, position int) outcome {
	if position >= s.limit {
		s.reach = max(s.reach, position)
		return noMatch
	}
	c := s.conditions[st.Variable]
	if position+c.ahead >= s.path.to && !s.path.closed {
		return undecided
	}
	s.reach = max(s.reach, position+c.ahead)
	switch c.positional.verdicts[position] {
	case no:
		return noMatch
	case fails:
		s.failure = c.positional.failure(position)
		return failed
	}
	s.path.labels = append(s.path.labels, label{st.Variable, st.Excluded})
	if c.historic == nil {
		return matched
	}
	holds, err := c.holds(s.path)
	switch {
	case err != nil:
		s.failure = err
		return failed
	case holds:
		return matched
	default:
		return noMatch
	}
}

func (s *searcher) choose(state int32, position int) outcome {
	if s.outlook.ready {
		if viable, reach := s.outlook.at(state, position, s.limit); !viable {
			s.reach = max(s.reach, min(reach, s.limit+s.ahead))
			return noMatch
		}
	}
	if s.historic && s.memo.isDue() && s.hasTried(state, position) {
		return noMatch
	}
	s.choices = append(s.choices, choice{s.automaton.States[state].Other, int32(position)})
	return matched
}

func (s *searcher) anchor(op pattern.Op, position int) outcome {
	edge := s.path.from
	if op == pattern.AtEnd {
		edge, s.reach = s.path.to, max(s.reach, position)
	}
	switch {
	case position != edge:
		return noMatch
	case op == pattern.AtEnd && !s.path.closed:
		return undecided
	default:
		return matched
	}
}

// review ends a search that is cancelled or has exploded. It builds the outlook once the span has cost as much without it.
func (s *searcher) review() error {
	s.nextReview = s.steps + reviewSteps
	if err := s.instance.Interrupted(); err != nil {
		return err
	}
	states, rows := len(s.automaton.States), s.path.to-s.path.start+1
	if s.historic && s.steps-s.memo.firstStep > maxSteps+4*states*(s.reach-s.path.start) {
		return sql.Errorf(sql.ProgramLimitExceeded, "the row pattern (%s) has too many ways to match: over %d steps from one row",
			s.Pattern.Format(s.Variables), maxSteps).
			WithHint("Make the variables' conditions exclude each other, bound the quantifiers, or add WITHIN.")
	}
	held := s.bytes + s.path.size() + s.memo.tried.Size() + 8*cap(s.choices)
	if s.outlook.ready || s.steps-s.spanSteps < states*rows {
		return s.instance.Afford(held + 4*len(s.outlook.cells))
	}
	isChoice := func(st pattern.State) bool { return st.Op == pattern.Choose }
	if !slices.ContainsFunc(s.automaton.States, isChoice) {
		s.spanSteps = s.steps
		return nil
	}
	return s.buildOutlook(held)
}
