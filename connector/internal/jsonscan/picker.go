package jsonscan

import "slices"

// A Picker finds the members with certain names in objects that repeat their shape.
// It refers to a name by its index in the list that it was made with.
type Picker struct {
	*Shape
	// last holds the last value of each name that has a bit in found.
	last  []Token
	found uint64
	// repeats has the bits of the names that came more than once.
	repeats uint64
}

// NewPicker returns a picker of up to 64 names, which are given as they are written, with their quotes.
// The objects of a name that inner has are scanned by that Shape.
func NewPicker(names []string, inner map[int]*Shape) *Picker {
	resolve := func(key []byte) (int, *Shape) {
		name := slices.Index(names, string(key))
		return name, inner[name]
	}
	return &Picker{Shape: NewShape(resolve), last: make([]Token, len(names))}
}

// Pick takes the members of a valid value which, if it is an object, is the last that the picker's Shape has scanned.
func (p *Picker) Pick(value []byte) {
	p.found, p.repeats = 0, 0
	if !IsObject(value) {
		return
	}
	for members := range p.Runs {
		p.pickFrom(members)
	}
}

func (p *Picker) pickFrom(members []Member) {
	found, repeats := p.found, p.repeats
	for i := range members {
		if m := &members[i]; m.Tag >= 0 {
			bit := uint64(1) << (m.Tag & 63)
			p.last[m.Tag] = m.Token
			repeats |= found & bit
			found |= bit
		}
	}
	p.found, p.repeats = found, repeats
}

// At returns the index of a name's last value in the text, or -1 if the name is absent.
func (p *Picker) At(name int) int {
	if p.found&(1<<(name&63)) == 0 {
		return -1
	}
	return p.last[name].Start
}

// Raw returns a name's last value as it is written, or nil if the name is absent.
func (p *Picker) Raw(name int) []byte {
	if p.found&(1<<(name&63)) == 0 {
		return nil
	}
	return p.text[p.last[name].Start:p.last[name].End]
}

// Value is Raw, but returns nil for null too.
func (p *Picker) Value(name int) []byte { return OrNil(p.Raw(name)) }

// Find is the function of that name: it returns a name's first value.
func (p *Picker) Find(name int) []byte {
	if p.repeats&(1<<(name&63)) != 0 {
		return p.First(name)
	}
	return p.Raw(name)
}

// Pluck is Find, but returns nil for null too.
func (p *Picker) Pluck(name int) []byte { return OrNil(p.Find(name)) }

// Number returns the WholeNumber of a name's last value, which may be in quotes.
func (p *Picker) Number(name int) uint64 {
	if t := &p.last[name]; t.Kind == Natural && p.At(name) >= 0 {
		return uint64(t.Number)
	}
	return WholeNumber(Unquoted(p.Raw(name)))
}
