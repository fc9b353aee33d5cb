package match

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/pattern"
)

// A scanner finds the matches in a span, and gives their rows.
type scanner struct {
	*searcher
	measures []*reader
	// skipTo holds the rows among which AFTER MATCH SKIP looks for one, if it does.
	skipTo *members
	// behind is how many rows before an attempt's first can matter, and measuresAhead how many after a match's last.
	behind, measuresAhead int
	numbers               bool
	buffer                flow.Buffer
	// nets says that rows may be given with both signs, and are to cancel before they go on.
	nets bool
}

// A cursor is where a scan has got to. Nothing else of the attempts so far matters to the next.
type cursor struct {
	// start is the position of the next attempt.
	start int
	// number counts the matches so far. It stays zero unless the query reads it.
	number int64
	// covered counts the rows from start on that are in a match. It stays zero unless unmatched rows are shown.
	covered int
}

func newScanner(in *flow.Instance, op *plan.Match) (*scanner, error) {
	search, err := newSearcher(in, op)
	if err != nil {
		return nil, err
	}
	s := &scanner{searcher: search, behind: op.LooksBehind(), numbers: op.Numbers(), buffer: in.NewBuffer(in.Node.Types)}
	s.nets = !in.AdHoc && !op.Final
	for _, t := range op.Terms {
		r, err := s.path.newReader(t, false)
		if err != nil {
			return nil, err
		}
		s.measures, s.measuresAhead = append(s.measures, r), max(s.measuresAhead, t.Ahead())
	}
	if op.SkipTo != nil {
		s.skipTo = s.path.membersOf(op.SkipTo)
	}
	return s, nil
}

// evaluate readies the frame for scans. The spans cover its rows, in order.
func (s *scanner) evaluate(env *function.Env, spans ...span) error {
	s.env = env
	s.serial++
	for _, c := range s.conditions {
		if err := c.evaluate(s.frame, spans); err != nil {
			return err
		}
	}
	return nil
}

// scan makes the attempts that start before stop, as far as they are decided. It gives their rows with a weight.
func (s *scanner) scan(rows span, c cursor, stop int, weight int64, out *flow.Output) (_ cursor, err error) {
	s.enter(rows)
	for decided := true; decided && c.start < stop; {
		decided, err = s.advance(&c, weight, out)
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

// advance makes one attempt. If that is decided, it gives the rows unless the weight is zero, and moves the cursor on.
// An attempt that fails with an error is rejected, and counts as no match.
func (s *scanner) advance(c *cursor, weight int64, out *flow.Output) (decided bool, err error) {
	s.path.number = c.number + 1
	result, err := s.attempt(c.start)
	if err != nil || result == undecided {
		return false, err
	}
	length, distance := len(s.path.labels), 1
	if result == matched && length > 0 {
		last := c.start + length - 1 + s.measuresAhead
		if last >= s.path.to && !s.path.closed {
			return false, nil
		}
		s.reach = max(s.reach, last)
		distance, s.failure = s.skip()
		if s.failure != nil {
			result = failed
		}
	}
	switch {
	case result == failed:
		err = out.Reject(s.failure, weight)
	case result == matched:
		err = s.emitMatch(weight, out)
		s.count(c, length)
	case s.Output == pattern.WithUnmatched && c.covered == 0 && weight != 0:
		err = s.emitUnmatched(c.start, weight, out)
	}
	c.start, c.covered = c.start+distance, max(c.covered-distance, 0)
	return true, err
}

// count notes a match of so many rows in a cursor that is at its start.
func (s *scanner) count(c *cursor, length int) {
	if s.numbers {
		c.number++
	}
	if s.Output == pattern.WithUnmatched {
		c.covered = max(c.covered, length)
	}
}

// skip returns how many rows after the start of a match, which is not empty, the next attempt starts.
func (s *scanner) skip() (int, error) {
	switch s.Skip {
	case pattern.PastLastRow:
		return len(s.path.labels), nil
	case pattern.ToNextRow:
		return 1, nil
	}
	s.path.update()
	rows := s.skipTo.rows
	if len(rows) == 0 {
		return 1, sql.Errorf(sql.SkipToNonExistentRow, `AFTER MATCH SKIP cannot go to "%s", since the match has no such row`, s.SkipName)
	}
	target := rows[0]
	if s.Skip == pattern.ToLast {
		target = rows[len(rows)-1]
	}
	if target == 0 {
		return 1, sql.Errorf(sql.SkipToFirstRowOfMatch, `AFTER MATCH SKIP cannot go to "%s", since that is the first row of the match`, s.SkipName)
	}
	return int(target), nil
}

func (s *scanner) emitMatch(weight int64, out *flow.Output) error {
	labels := s.path.labels
	if weight == 0 || len(labels) == 0 && s.Output == pattern.OmitEmpty {
		return nil
	}
	s.path.update()
	if len(labels) == 0 || s.Output == pattern.OneRow {
		return s.emitRow(s.path.start, len(labels), weight, out)
	}
	for i, l := range labels {
		if l.excluded {
			continue
		}
		if err := s.emitRow(s.path.start+i, i+1, weight, out); err != nil {
			return err
		}
	}
	return nil
}

// emitRow gives a row with the terms of the match, of which the running ones see so many rows.
func (s *scanner) emitRow(row, running int, weight int64, out *flow.Output) error {
	terms := s.beginRow(row)
	for i, r := range s.measures {
		if err := r.read(terms[i], running); err != nil {
			s.buffer.Truncate(s.buffer.Len())
			return out.Reject(err, weight)
		}
	}
	return s.endRow(weight, out)
}

func (s *scanner) emitUnmatched(row int, weight int64, out *flow.Output) error {
	for _, term := range s.beginRow(row) {
		term.AppendNull()
	}
	return s.endRow(weight, out)
}

// beginRow starts an output row with one of the frame's, and returns the columns of the terms.
func (s *scanner) beginRow(row int) []*sql.Vector {
	for i, column := range s.rows.Columns {
		s.buffer.Columns[i].AppendFrom(column, row)
	}
	return s.buffer.Columns[len(s.rows.Columns):]
}

func (s *scanner) endRow(weight int64, out *flow.Output) error {
	if !s.nets {
		return s.buffer.EndRow(weight, out)
	}
	s.buffer.Weights = append(s.buffer.Weights, weight)
	if s.buffer.Full(s.instance.BatchRows) {
		return s.flushNet(out)
	}
	return nil
}

// flushNet emits the net effect of the rows gathered so far.
func (s *scanner) flushNet(out *flow.Output) error {
	defer s.buffer.Reset()
	for _, b := range changelog.Consolidate([]*changelog.Batch{s.buffer.Batch}) {
		if err := out.Emit(b); err != nil {
			return err
		}
	}
	return nil
}
