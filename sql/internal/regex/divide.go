package regex

import (
	"slices"
	"unicode/utf8"
)

// A divider shares a match out among a pattern's parts by PostgreSQL's rule: an
// earlier or outer part chooses its text first, by its own preference.
//
// Each method is given text that the machine has matched with the part's code. So only a
// back reference can make one fail, and one that fails leaves the part's groups unset.
type divider struct {
	*machine
	// checks says that the pattern has back references.
	checks bool
	text   []byte
	spans  []int32
}

// match divides text[from:to] among the parts of the whole pattern.
func (d *divider) match(text []byte, whole *part, from, to int) bool {
	for i := range d.spans {
		d.spans[i] = -1
	}
	d.text, d.spans[0], d.spans[1] = text, int32(from), int32(to)
	ok := d.divide(whole, from, to)
	d.text = nil
	return ok
}

func (d *divider) divide(p *part, from, to int) bool {
	if p == nil {
		return true
	}
	if *d.budget--; *d.budget < 0 {
		return false
	}
	switch p.kind {
	case capturePart:
		ok := d.divide(p.pieces[0].part, from, to)
		if ok {
			d.spans[2*p.node.index], d.spans[2*p.node.index+1] = int32(from), int32(to)
		}
		return ok
	case sequencePart:
		return d.sequence(p.pieces, from, to)
	case choicePart:
		return d.choice(p.pieces, from, to)
	case roundsPart:
		return d.rounds(p, from, to)
	default:
		return d.reference(p, from, to)
	}
}

func (d *divider) unset(p *part) {
	if p == nil {
		return
	}
	for _, g := range p.groups {
		d.spans[2*g], d.spans[2*g+1] = -1, -1
	}
}

// allowPass adds to the budget a few passes over some text. With no back reference a part is divided only once, so that is bounded.
func (d *divider) allowPass(from, to int) {
	if !d.checks {
		*d.budget += 4 * len(d.program) * (to - from + 1)
	}
}

func (d *divider) fits(c code, from, to int) bool {
	return d.run(d.text, c, from, to, to, anyMatch) >= 0
}

func (d *divider) sequence(pieces []piece, from, to int) bool {
	first, rest := &pieces[0], pieces[1:]
	if len(rest) == 0 {
		return d.divide(first.part, from, to)
	}
	if first.width == varies {
		d.allowPass(from, to)
		first.ends = d.allEnds(first.ends, d.text, first.code, from, to, first.prefers == fewest)
	} else {
		first.ends = append(first.ends[:0], int32(from+first.width))
	}
	restCode := code{first.code.end, rest[len(rest)-1].code.end}
	// What has failed to reach the end from one middle would fail from another, so the tries share their memory.
	d.forget(from)
	for _, end := range first.ends {
		middle := int(end)
		if len(first.ends) > 1 && !d.fits(restCode, middle, to) {
			continue
		}
		if d.divide(first.part, from, middle) && d.sequence(rest, middle, to) {
			return true
		}
		d.unset(first.part)
		d.forget(from)
	}
	return false
}

func (d *divider) choice(branches []piece, from, to int) bool {
	d.allowPass(from, to)
	for i := range branches {
		d.forget(from)
		if d.fits(branches[i].code, from, to) && d.divide(branches[i].part, from, to) {
			return true
		}
	}
	return false
}

// rounds divides text among the rounds of a repeat. The groups are those of the last.
func (d *divider) rounds(p *part, from, to int) bool {
	body := &p.pieces[0]
	if from == to {
		// A greedy body takes one empty round if it can, which sets its groups.
		d.forget(from)
		return p.min == 0 && body.prefers == fewest || p.min <= 1 && d.fits(body.code, from, to) && d.divide(body.part, from, to) || p.min == 0
	}
	d.allowPass(from, to)
	*d.budget -= (to - from) / 64
	d.meter.Work((to - from) / 16)
	// ends holds from, and then the end of each round so far. failed marks the starts from which no rounds lead to the end.
	body.ends, body.failed = append(body.ends[:0], int32(from)), append(body.failed[:0], make([]bool, to-from+1)...)
	for rejected := -1; len(body.ends) > 0 && *d.budget >= 0; {
		round := len(body.ends)
		start := int(body.ends[round-1])
		end := d.nextRound(p, round, start, to, rejected)
		countless := round >= p.min && p.max == unbounded
		d.unset(body.part)
		switch {
		case end < 0:
			body.failed[start-from] = body.failed[start-from] || countless
			body.ends, rejected = body.ends[:round-1], start
		case end == to && round >= p.min && d.divide(body.part, start, end):
			return true
		case end == to || countless && body.failed[end-from] || d.checks && !d.divide(body.part, start, end):
			rejected = end
		default:
			body.ends, rejected = append(body.ends, int32(end)), -1
		}
	}
	return false
}

// nextRound returns the best end for a round that begins at start, or -1. Unless rejected is -1, it must be a worse one than that.
func (d *divider) nextRound(p *part, round, start, to, rejected int) int {
	least, limit, g := start+1, to, longest
	if round == p.max {
		least = to
	} else if owed := p.min - round; owed > 0 && owed*utf8.UTFMax >= to-start && owed >= utf8.RuneCount(d.text[start:to]) {
		least = start // A round may be empty only if there are too few characters for the rounds that must follow.
	}
	body := &p.pieces[0]
	if body.prefers == fewest {
		least, g = max(least, rejected+1), shortest
	} else if rejected >= 0 {
		limit = rejected - 1
	}
	d.forget(start)
	return d.run(d.text, body.code, start, least, limit, g)
}

// reference reports whether some text is a group's, repeated as often as p allows.
func (d *divider) reference(p *part, from, to int) bool {
	start, end := d.spans[2*p.node.index], d.spans[2*p.node.index+1]
	if start < 0 {
		return false
	}
	group := d.text[start:end]
	if len(group) == 0 {
		return from == to
	}
	if rounds := (to - from) / len(group); rounds < p.min || rounds > p.max || rounds*len(group) != to-from {
		return false
	}
	*d.budget -= (to - from) / 16
	d.meter.Work(to - from)
	for round := range slices.Chunk(d.text[from:to], len(group)) {
		if !sameText(group, round, p.node.ignoreCase) {
			return false
		}
	}
	return true
}

func sameText(a, b []byte, ignoreCase bool) bool {
	for i := range a {
		if a[i] != b[i] && !(ignoreCase && a[i]^b[i] == 0x20 && a[i]|0x20-'a' < 26) {
			return false
		}
	}
	return true
}
