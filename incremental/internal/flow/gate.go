package flow

import (
	"slices"

	"github.com/weirdb/weir/changelog"
)

// Rows that are behind a watermark are pushed apart from all others, on one goroutine, while
// each Clock's Own is the frontier that they are judged by. They pass the operators that
// take each row by itself, and meet a gate before the first that does not.

// PushBehind pushes rows that are behind a watermark, within a step's More. It reports whether a gate left any out.
func (c *Circuit) PushBehind(to []*Stage, b *changelog.Batch) (leftOut bool, err error) {
	c.behind, c.leftOut = true, false
	c.run(len(to), false, func(w *worker, i int) error { return to[i].take(w, 0, b) })
	c.behind = false
	return c.leftOut, c.Err()
}

// Behind reports whether the rows that are being pushed come from PushBehind, and have met no gate.
func (c *Circuit) Behind() bool { return c.behind }

// A Check tells whether the state that a row's time belongs to is still open.
type Check struct {
	Column int
	Open   func(time int64) bool
}

// Gate adds a stage that leaves out those rows from behind a watermark that fail a check.
// The others go on as ordinary rows.
func (s *Site) Gate(from *Stage, checks []Check) *Stage {
	return s.Local(func(*Instance) (Operator, error) { return &gate{checks: checks}, nil }, from)
}

type gate struct {
	Stateless
	checks []Check
	rows   []int32
}

func (g *gate) Push(_ int, b *changelog.Batch, out *Output) error {
	c := out.worker.circuit
	if !c.behind {
		return out.Emit(b)
	}
	g.rows = g.rows[:0]
	for row := range b.Len() {
		closed := func(c Check) bool {
			times := b.Columns[c.Column]
			return !times.IsNull(row) && !c.Open(times.Words[row])
		}
		if !slices.ContainsFunc(g.checks, closed) {
			g.rows = append(g.rows, int32(row))
		}
	}
	if len(g.rows) < b.Len() {
		c.leftOut, b = true, b.Select(g.rows)
	}
	c.behind = false
	err := out.Emit(b)
	c.behind = true
	return err
}

// Split adds two stages: one for a stage's ordinary rows, and one for those from behind a watermark.
func (s *Site) Split(from *Stage) (ordinary, behind *Stage) {
	branch := func(behind bool) *Stage {
		return s.Local(func(*Instance) (Operator, error) { return branch{behind: behind}, nil }, from)
	}
	return branch(false), branch(true)
}

type branch struct {
	Stateless
	behind bool
}

func (br branch) Push(_ int, b *changelog.Batch, out *Output) error {
	if out.worker.circuit.behind != br.behind {
		return nil
	}
	return out.Emit(b)
}
