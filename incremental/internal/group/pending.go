package group

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
)

// A sum is one accumulated call's state for each pending group.
type sum struct {
	*call
	aggregate.Accumulator
	size int
	// states keeps its buffers, past its length, from step to step.
	states [][]byte
	spare  []byte
	// shared is the same for the sums that have the same input.
	shared *aggregate.Shared
}

// pending sums a step's rows by group, in memory. Values that are equal but
// not identical are summed apart, and meet in the stored group.
type pending struct {
	*spec
	exact bool
	index changelog.KeyIndex
	// groups holds each group's columns, and as its weight the net number of rows.
	groups *changelog.Batch
	sums   []sum
	// limit is the most groups to hold; see full.
	limit int
	// stateBytes is the size of the states that vary in length, when they were last
	// measured. unmeasured is that of the values that they have taken in since.
	stateBytes, unmeasured int

	// Scratch for one batch.
	keys             changelog.Keys
	key              []byte
	picked           []*sql.Vector
	all, numbers     []int32
	passed, filtered []int32
}

func newPending(s *spec, batchRows int) *pending {
	p := &pending{spec: s, exact: plan.Exact(s.groupTypes...), groups: changelog.NewBatch(s.groupTypes, 0), limit: 32 * batchRows}
	for i := range s.calls {
		if c := &s.calls[i]; c.accumulator != nil {
			a := c.accumulator()
			p.sums = append(p.sums, sum{call: c, Accumulator: a, size: a.Size(), shared: p.sharedFor(c)})
		}
	}
	return p
}

// sharedFor returns what a call shares with the earlier ones that read the same values of the same rows.
func (p *pending) sharedFor(c *call) *aggregate.Shared {
	for _, s := range p.sums {
		if s.feed == c.feed && s.filter == nil && c.filter == nil && slices.Equal(s.args, c.args) {
			return s.shared
		}
	}
	return new(aggregate.Shared)
}

// pendingBytes bounds the keys of the groups that are held, and also their states.
const pendingBytes = 4 << 20

func (p *pending) full() bool {
	if p.unmeasured >= pendingBytes {
		p.measure()
	}
	return p.groups.Len() >= p.limit || p.index.Size() >= pendingBytes || p.stateBytes >= pendingBytes
}

// measure sets stateBytes. The state of min or max is as wide as a value.
func (p *pending) measure() {
	p.stateBytes, p.unmeasured = 0, 0
	for i := range p.sums {
		if s := &p.sums[i]; s.size == 0 {
			for _, state := range s.states {
				p.stateBytes += cap(state)
			}
		}
	}
}

// footprint estimates the bytes that the groups occupy.
func (p *pending) footprint() int {
	groupBytes := 48
	for i := range p.sums {
		groupBytes += 32 + cmp.Or(p.sums[i].size, varyingRoom)
	}
	return 2*p.index.Size() + groupBytes*p.groups.Len() + p.stateBytes
}

func (p *pending) reset() {
	p.index.Reset()
	p.groups.Reset()
	for i := range p.sums {
		p.sums[i].states = p.sums[i].states[:0]
		if p.stateBytes >= pendingBytes {
			p.sums[i].states = nil
		}
	}
	p.stateBytes = 0
}

// assign sets numbers to the group of each row, and keys to each row's key.
func (p *pending) assign(b *changelog.Batch, group, keyOrder []int) {
	p.keys.Encode(b, keyOrder)
	p.pick(b, group)
	p.numbers, p.passed = slices.Grow(p.numbers[:0], b.Len())[:b.Len()], p.passed[:0]
	next := int32(p.index.Len())
	if p.exact {
		p.index.AddAll(&p.keys, p.numbers)
	} else {
		p.numberSpellings()
	}
	for row, number := range p.numbers {
		if number == next {
			p.passed, next = append(p.passed, int32(row)), next+1
		}
	}
	p.addGroups()
}

// numberSpellings sets numbers, where rows with equal keys may still differ.
func (p *pending) numberSpellings() {
	for row := range p.numbers {
		p.key = changelog.AppendRow(append(p.key[:0], p.keys.At(row)...), p.picked, row)
		number, _ := p.index.Add(p.key)
		p.numbers[row] = int32(number)
	}
}

func (p *pending) pick(b *changelog.Batch, columns []int) {
	p.picked = p.picked[:0]
	for _, c := range columns {
		p.picked = append(p.picked, b.Columns[c])
	}
}

// varyingRoom is what a state of no fixed size starts with. It holds a sum of numerics of one scale.
const varyingRoom = 48

// addGroups adds a group with the sums of no rows for each passed row of the picked columns.
func (p *pending) addGroups() {
	for i, column := range p.picked {
		p.groups.Columns[i].AppendRows(column, p.passed)
	}
	old, n := len(p.groups.Weights), len(p.passed)
	p.groups.Weights = append(p.groups.Weights, make([]int64, n)...)
	for i := range p.sums {
		s := &p.sums[i]
		s.states = slices.Grow(s.states, n)[:old+n]
		for g := old; g < old+n; g++ {
			if s.states[g] == nil {
				room := cmp.Or(s.size, varyingRoom)
				if len(s.spare) < room {
					s.spare = make([]byte, room*(old+n-g))
				}
				s.states[g], s.spare = s.spare[:0:room], s.spare[room:]
			}
			s.states[g] = s.states[g][:s.size]
			clear(s.states[g])
		}
	}
}

// addRows adds a batch of one feed's rows.
func (p *pending) addRows(feed int, b *changelog.Batch, keyOrder []int) {
	p.assign(b, p.feeds[feed].group, keyOrder)
	p.accumulate(feed, b)
}

// accumulate adds each row to the group that numbers gives it.
func (p *pending) accumulate(feed int, b *changelog.Batch) {
	if p.feeds[feed].counted {
		for row, number := range p.numbers {
			p.groups.Weights[number] += b.Weights[row]
		}
	}
	for i := range p.sums {
		p.sums[i].shared.Reset()
	}
	for i := range p.sums {
		if s := &p.sums[i]; s.feed == feed {
			in := aggregate.Input{Weights: b.Weights, Shared: s.shared}
			in.Rows, in.Groups = p.selectRows(b, s.filter)
			p.pick(b, s.args)
			in.Args = p.picked
			s.Update(s.states, in)
			if s.size == 0 && len(in.Args) > 0 {
				p.unmeasured += len(in.Args[0].Data) + 8*len(in.Args[0].Words)
			}
		}
	}
}

// selectRows returns the rows that pass a filter, if any, and their groups.
func (p *pending) selectRows(b *changelog.Batch, filter *int) (rows, groups []int32) {
	if filter == nil {
		for len(p.all) < b.Len() {
			p.all = append(p.all, int32(len(p.all)))
		}
		return p.all[:b.Len()], p.numbers
	}
	rows, groups = slices.Grow(p.passed[:0], b.Len())[:b.Len()], slices.Grow(p.filtered[:0], b.Len())[:b.Len()]
	n := 0
	for row, pass := range b.Columns[*filter].Words {
		rows[n], groups[n] = int32(row), p.numbers[row]
		n += int(pass)
	}
	p.passed, p.filtered = rows, groups
	return rows[:n], groups[:n]
}

// appendTotals appends a group's count and states.
func (p *pending) appendTotals(dst []byte, group int) []byte {
	dst = binary.AppendVarint(dst, p.groups.Weights[group])
	for i := range p.sums {
		dst = p.sums[i].appendState(dst, p.sums[i].states[group])
	}
	return dst
}

// addTotals adds a batch of groups whose last column appendTotals wrote.
func (p *pending) addTotals(b *changelog.Batch, group, keyOrder []int) {
	p.assign(b, group, keyOrder)
	totals := b.Columns[len(b.Columns)-1]
	p.unmeasured += len(totals.Data)
	for row, number := range p.numbers {
		count, rest := keyed.CutVarint(totals.Bytes(row))
		p.groups.Weights[number] += count
		for i := range p.sums {
			s := &p.sums[i]
			var state []byte
			state, rest = s.cutState(rest)
			s.states[number] = s.Merge(s.states[number], state, 1)
		}
	}
}

func (s *sum) appendState(dst, state []byte) []byte {
	if s.size == 0 {
		return keyed.AppendField(dst, state)
	}
	return append(dst, state...)
}

func (s *sum) cutState(data []byte) (state, rest []byte) {
	if s.size == 0 {
		return keyed.CutField(data)
	}
	return data[:s.size], data[s.size:]
}
