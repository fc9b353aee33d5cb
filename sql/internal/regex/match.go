package regex

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/meter"
)

const (
	// baseBudget is the steps that a search may take beyond its linear bound.
	baseBudget = 1 << 24
	// maxTried bounds the words of machine.tried, and maxPending machine.pending.
	maxTried   = 1 << 23
	maxPending = 1 << 24
	// stepWork is what a meter counts for one instruction.
	stepWork = 4
	// meteredSteps is how many instructions are reported to the meter at once. A run counts a few for itself, since it may take fewer.
	meteredSteps, runSteps = 64, 8
)

// A goal says which of the matches at one position is wanted.
type goal uint8

const (
	anyMatch goal = iota
	longest
	shortest
	// everyMatch adds the end of each to machine.ends.
	everyMatch
)

// A machine is a program and the memory to run it.
type machine struct {
	program  []instruction
	branches int
	budget   *int
	meter    *meter.Meter

	tried   []uint64 // a bit for each position from origin on, and branch
	origin  int
	pending []job
	ends    []int32
}

// A job resumes at an instruction and a position.
type job struct{ pc, at int32 }

// forget begins a search that reads nothing before origin.
func (m *machine) forget(origin int) { m.tried, m.origin = m.tried[:0], origin }

// firstTry reports whether a branch is new at a position.
func (m *machine) firstTry(branch int32, at int) bool {
	bit := (at-m.origin)*m.branches + int(branch)
	if missing := bit>>6 + 1 - len(m.tried); missing > 0 {
		if bit>>6 > maxTried {
			*m.budget = -1
			return false
		}
		m.meter.Work(missing)
		m.tried = append(m.tried, make([]uint64, missing)...)
	}
	word, mask := &m.tried[bit>>6], uint64(1)<<(bit&63)
	first := *word&mask == 0
	*word |= mask
	return first
}

// slide forgets what was tried before start, if no earlier start got that far.
func (m *machine) slide(start int) {
	if len(m.tried)<<6 <= (start-m.origin)*m.branches {
		m.forget(start)
	}
}

func (m *machine) whole() code { return code{0, int32(len(m.program))} }

// run returns the end of a match of c that begins at start and ends from least to limit, or -1.
// It passes over the branches that have been tried since forget.
func (m *machine) run(s []byte, c code, start, least, limit int, g goal) (end int) {
	end = -1
	m.meter.Work(runSteps * stepWork)
	m.pending = append(m.pending[:0], job{c.start, int32(start)})
	for len(m.pending) > 0 && *m.budget >= 0 {
		j := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		at := m.follow(s, code{j.pc, c.end}, int(j.at), limit, g)
		if at < least {
			continue
		}
		end = at
		switch g {
		case anyMatch:
			return end
		case longest:
			least = at + 1
		case shortest:
			limit = at - 1
		case everyMatch:
			m.ends = append(m.ends, int32(at))
		}
		if least > limit {
			break
		}
	}
	return end
}

// allEnds returns, in buffer, where the matches of c end that begin at start. The longest is first, unless the shortest is asked for.
func (m *machine) allEnds(buffer []int32, s []byte, c code, start, limit int, shortestFirst bool) []int32 {
	m.forget(start)
	m.ends = buffer[:0]
	m.run(s, c, start, start, limit, everyMatch)
	slices.Sort(m.ends)
	ends := slices.Compact(m.ends)
	if !shortestFirst {
		slices.Reverse(ends)
	}
	return ends
}

// follow takes the preferred path, and returns where it matches, or -1.
func (m *machine) follow(s []byte, c code, at, limit int, g goal) int {
	for pc := c.start; at >= 0 && at <= limit && *m.budget >= 0; *m.budget-- {
		if pc == c.end {
			return at
		}
		if *m.budget%meteredSteps == 0 {
			m.meter.Work(meteredSteps * stepWork)
		}
		i := &m.program[pc]
		switch pc++; i.op {
		case opNode:
			at = m.step(i, s, at)
		case opBranch:
			if !m.firstTry(i.slot, at) {
				return -1
			}
			supersedes := g <= longest && i.other == c.end
			if supersedes && i.repeats != nil {
				at = m.repeat(i, s[:limit], at)
			}
			m.postpone(job{i.other, int32(at)}, supersedes)
			pc = i.target
		case opJump:
			pc = i.target
		}
	}
	return -1
}

// repeat takes the rounds of a loop that are one byte each, and returns where they end. It notes no way back.
func (m *machine) repeat(loop *instruction, s []byte, at int) int {
	end := at
	for end < len(s) && s[end] < utf8.RuneSelf && loop.repeats.has(rune(s[end])) && m.firstTry(loop.slot, end+1) {
		end++
	}
	m.meter.Work(end - at)
	return end
}

// postpone notes the other path of a branch. supersedes says that it ends the match, and that a shorter match is then of no use.
func (m *machine) postpone(j job, supersedes bool) {
	if last := len(m.pending) - 1; supersedes && last >= 0 && m.pending[last].pc == j.pc && m.pending[last].at <= j.at {
		m.pending[last] = j
		return
	}
	m.pending = append(m.pending, j)
	if len(m.pending) > maxPending {
		*m.budget = -1
	}
}

// step returns the position after one node's match, or -1.
func (m *machine) step(i *instruction, s []byte, at int) int {
	if n := i.node; n.kind == classNode && at < len(s) && s[at] < utf8.RuneSelf {
		if n.class.has(rune(s[at])) {
			return at + 1
		}
		return -1
	}
	ok, width := m.test(i, s, at)
	if !ok {
		return -1
	}
	return at + width
}

// test reports whether one node matches at a position, and how many bytes.
func (m *machine) test(i *instruction, s []byte, at int) (ok bool, width int) {
	switch n := i.node; n.kind {
	case classNode:
		var r rune
		r, width = utf8.DecodeRune(s[at:])
		ok = width > 0 && n.class.has(r)
	case literalNode:
		m.meter.Work(len(n.literal) / 16)
		ok, width = bytes.HasPrefix(s[at:], n.literal), len(n.literal)
	case assertNode:
		ok = n.assertion.holds(s, at)
	default:
		ok = i.look.sees(n, s, at) != n.negated
	}
	return ok, width
}

func (m *machine) sees(look *node, s []byte, at int) bool {
	if !look.behind {
		m.forget(at)
		return m.run(s, m.whole(), at, at, len(s), anyMatch) >= 0
	}
	for start := at; start >= max(at-look.max, 0) && *m.budget >= 0; start-- {
		if m.forget(start); (start == len(s) || utf8.RuneStart(s[start])) && m.run(s, m.whole(), start, at, at, anyMatch) >= 0 {
			return true
		}
	}
	return false
}

var wordClass = named["word"]

func (a assertion) holds(s []byte, at int) bool {
	switch a {
	case textStart, lineStart:
		return at == 0 || a == lineStart && s[at-1] == '\n'
	case textEnd, lineEnd:
		return at == len(s) || a == lineEnd && s[at] == '\n'
	default:
		before, after := at > 0 && wordClass.has(rune(s[at-1])), at < len(s) && wordClass.has(rune(s[at]))
		if before == after {
			return a == notWordEdge
		}
		return a == wordEdge || a == wordStart && after || a == wordEnd && before
	}
}
