package match

import (
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql/pattern"
)

// A memo holds the choices that an attempt has made, each with all that conditions can still read of the path to it.
// To come to the same again is to fail again. So (a | b)+ c, where c compares with the first row, is not exponential.
type memo struct {
	tried changelog.KeyIndex
	key   []byte
	// firstStep is the searcher's count of steps when the attempt began.
	firstStep, backtracks int
}

func (m *memo) begin(step int) {
	m.firstStep, m.backtracks = step, 0
	if m.tried.Len() > 0 {
		m.tried.Reset()
	}
}

// isDue reports whether the attempt has gone back often enough for a memo to pay.
func (m *memo) isDue() bool { return m.backtracks > 32 }

// hasTried notes a choice, and reports whether the attempt has made one like it.
func (s *searcher) hasTried(state int32, position int) bool {
	s.path.update()
	key := appendNumbers(s.memo.key[:0], state, int32(position))
	for _, c := range s.conditions {
		for _, r := range c.readers {
			if r != nil {
				key = r.appendHistory(key)
			}
		}
	}
	const bytesPerStep = 16
	s.memo.key, s.steps = key, s.steps+len(key)/bytesPerStep
	_, added := s.memo.tried.Add(key)
	return !added
}

func appendNumbers(key []byte, numbers ...int32) []byte {
	key = binary.AppendUvarint(key, uint64(len(numbers)))
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}

// appendHistory appends what of the path so far can matter to the term, however the path goes on.
func (r *reader) appendHistory(key []byte) []byte {
	rows := r.members.rows
	switch {
	case r.Reads == pattern.Number:
		return key
	case r.Reads == pattern.Aggregate && r.aggregator.isIncremental():
		return r.aggregator.appendState(key)
	case r.Reads == pattern.Aggregate:
		return r.path.appendLabels(key, len(r.path.labels))
	case r.Reads == pattern.Classifier && len(r.Of) == 0 && !r.First:
		return r.path.appendLabels(key, r.Offset+1+max(-r.Shift, 0))
	case r.Reads == pattern.Classifier:
		return r.path.appendLabels(key, len(r.path.labels))
	case !r.First:
		return appendNumbers(key, rows[max(len(rows)-r.Offset-1, 0):]...)
	case r.Offset < len(rows):
		return appendNumbers(key, 1, rows[r.Offset])
	default:
		return appendNumbers(key, int32(len(rows)))
	}
}

// appendLabels appends the variables of up to so many of the last rows.
func (p *path) appendLabels(key []byte, rows int) []byte {
	for _, l := range p.labels[max(len(p.labels)-rows, 0):] {
		key = binary.AppendUvarint(key, uint64(l.variable))
	}
	return key
}
