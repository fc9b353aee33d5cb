package regex

import "github.com/weirdb/weir/sql/meter"

type opcode uint8

const (
	opNode   opcode = iota // match a literal, class, assertion or look-around
	opBranch               // go to target; failing that, to other
	opJump                 // go to target
)

type instruction struct {
	op            opcode
	target, other int32
	// slot numbers a branch among the branches.
	slot int32
	// repeats is set on the branch of a greedy loop whose body is one class.
	repeats *class
	node    *node
	look    *machine
}

// A code is a range of a program's instructions. It matches where it is left at its end.
type code struct{ start, end int32 }

const maxInstructions = 100_000

type compiler struct {
	*machine
	// copying says that a group is being compiled in place of a back reference to it.
	copying bool
	err     error
}

// compile makes a machine. Machines for look-around share its budget.
//
// A back reference becomes a copy of its group without the assertions, which matches all that the reference can and more.
func compile(tree *node, budget *int, work *meter.Meter) (*machine, error) {
	m := &machine{budget: budget, meter: work}
	c := compiler{machine: m}
	c.node(tree)
	return m, c.err
}

func (c *compiler) here() int32 { return int32(len(c.program)) }

// emit counts instructions in the budget, which is idle until a search.
func (c *compiler) emit(i instruction) int32 {
	if *c.budget++; *c.budget > maxInstructions {
		c.err = errTooComplex
	}
	c.meter.Work(stepWork)
	c.program = append(c.program, i)
	return c.here() - 1
}

func (c *compiler) branch() int32 {
	c.branches++
	return c.emit(instruction{op: opBranch, slot: int32(c.branches - 1)})
}

// link points a branch at a repeat's body and its exit, in the order preferred.
func (c *compiler) link(branch, body, exit int32, p preference) {
	if p == fewest {
		body, exit = exit, body
	}
	c.program[branch].target, c.program[branch].other = body, exit
}

func (c *compiler) node(n *node) {
	if c.err != nil {
		return
	}
	start := c.here()
	switch n.kind {
	case sequenceNode:
		for _, child := range n.children {
			c.node(child)
		}
	case groupNode:
		c.node(n.children[0])
	case choiceNode:
		c.choice(n.children)
	case repeatNode:
		c.repeat(n)
	case referenceNode:
		was := c.copying
		c.copying = true
		c.node(n.group)
		c.copying = was
	case lookNode, assertNode:
		if !c.copying {
			c.constraint(n)
		}
	default:
		c.emit(instruction{node: n})
	}
	if c.here() == start { // so that repeating nothing is counted too
		c.emit(instruction{op: opJump, target: start + 1})
	}
	if !c.copying {
		n.code = code{start, c.here()}
	}
}

func (c *compiler) constraint(n *node) {
	i := instruction{node: n}
	if n.kind == lookNode {
		i.look, c.err = compile(n.children[0], c.budget, c.meter)
		n.max = n.children[0].maxWidth()
	}
	c.emit(i)
}

func (c *compiler) choice(branches []*node) {
	var exits []int32
	for _, b := range branches[:len(branches)-1] {
		at := c.branch()
		c.node(b)
		exits = append(exits, c.emit(instruction{op: opJump}))
		c.link(at, at+1, c.here(), most)
	}
	c.node(branches[len(branches)-1])
	for _, at := range exits {
		c.program[at].target = c.here()
	}
}

func (c *compiler) repeat(n *node) {
	body, prefers := n.children[0], n.preference()
	if !n.lastRoundAlone() {
		c.times(body, n.min, n.max, prefers)
		return
	}
	// The last round gets code of its own, so that the earlier ones can be matched without it.
	earlier := n.max - 1
	if n.max == unbounded {
		earlier = unbounded
	}
	c.times(body, n.min-1, earlier, prefers)
	c.node(body)
}

func (c *compiler) times(body *node, least, limit int, p preference) {
	if limit == unbounded && least > 0 {
		c.times(body, least-1, least-1, p)
		start := c.here()
		c.node(body)
		at := c.branch()
		c.closeLoop(at, start, body, p)
		return
	}
	for range least {
		c.node(body)
	}
	if limit == unbounded {
		c.star(body, p)
		return
	}
	var branches []int32
	for i := least; i < limit && c.err == nil; i++ {
		branches = append(branches, c.branch())
		c.node(body)
	}
	for _, at := range branches {
		c.link(at, at+1, c.here(), p)
	}
}

func (c *compiler) star(body *node, p preference) {
	at := c.branch()
	c.node(body)
	c.emit(instruction{op: opJump, target: at})
	c.closeLoop(at, at+1, body, p)
}

// closeLoop links the branch of a loop that ends here, and whose body begins at start.
func (c *compiler) closeLoop(branch, start int32, body *node, p preference) {
	c.link(branch, start, c.here(), p)
	if body.kind == classNode && p != fewest {
		c.program[branch].repeats = body.class
	}
}
