package jsonscan

// Bounds on a Shape's memory.
const (
	// maxRun bounds the members that a Shape holds at once.
	maxRun = 2048
	// maxLeadBytes is the size at which a Shape forgets its leads, each counted with leadOverhead.
	maxLeadBytes = 1 << 20
	leadOverhead = 128
)

// A Shape scans objects that mostly have the names of the ones before, in the same order.
//
// It remembers each lead, which is the bytes from the end of one value to the start of the
// next, and the lead that followed it last. In {"a":1, "b":2} the leads are `"a":` and `, "b":`.
// One comparison with the lead that is expected takes the place of scanning a name, checking the
// punctuation around it and looking it up. A member that is added or left out costs one lookup at most.
type Shape struct {
	resolve Resolver
	// leads[0] matches nothing. It stands before the first member, and for a successor that is not known.
	leads     []lead
	byText    map[string]int
	leadBytes int

	// The last object starts at text[start], and lies within depth others.
	text         []byte
	start, depth int
	// members holds its members, unless it is wide: then they took several runs.
	members []Member
	wide    bool
	// previous is the lead of the last member that was scanned.
	previous int
}

// A Resolver is asked about a name, with its quotes, when a Shape first sees it. The tag goes with each member
// of that name. If inner is not nil, it scans those of their values that are objects.
type Resolver func(key []byte) (tag int, inner *Shape)

// A Member is a value in an object, and the tag of its name.
type Member struct {
	Token
	Tag int
}

type lead struct {
	// head is the start of text, and compared has a bit for each of its bytes.
	// A higher bit, which no comparison of a block can satisfy, is set if text is empty or does not fit.
	head     [blockBytes]byte
	compared uint64
	text     string
	// next is the index of the lead that followed this one last, and former that of the one which did before it.
	next, former int
	tag          int
	inner        *Shape
}

const unmatchable = 1 << blockBytes

// NewShape returns a Shape that has seen no object.
func NewShape(resolve Resolver) *Shape {
	return &Shape{resolve: resolve, leads: []lead{{compared: unmatchable}}, byText: map[string]int{}}
}

// Scan is Value for the object whose brace is at i. The Shape keeps b until the next scan, or Release.
func (s *Shape) Scan(b []byte, i int) int { return s.scan(b, i, 0) }

// Release lets go of the last object, which may be a small part of a large buffer.
func (s *Shape) Release() { s.text, s.members, s.wide = nil, s.members[:0], false }

// Text returns the bytes that the last object's members have their indexes in.
func (s *Shape) Text() []byte { return s.text }

// Runs yields the members of the last object in order, up to its first fault.
// They come in one run unless they are very many, and then the object is scanned again.
func (s *Shape) Runs(yield func([]Member) bool) {
	if s.wide {
		s.scanRuns(yield)
		return
	}
	yield(s.members)
}

// First returns the value of the last object's first member with a tag, or nil.
func (s *Shape) First(tag int) []byte {
	for members := range s.Runs {
		for i := range members {
			if m := &members[i]; m.Tag == tag {
				return s.text[m.Start:m.End]
			}
		}
	}
	return nil
}

func (s *Shape) scan(b []byte, i, depth int) int {
	s.text, s.start, s.depth, s.previous = b, i, depth, 0
	end, more := s.scanRun(i + 1)
	s.wide = more
	for more {
		end, more = s.scanRun(end)
	}
	return end
}

func (s *Shape) scanRuns(yield func([]Member) bool) {
	s.previous = 0
	for i, more := s.start+1, true; more; {
		i, more = s.scanRun(i)
		if !yield(s.members) {
			return
		}
	}
}

// scanRun replaces s.members with those from i on. It returns the index after the object, or after the last member if there are more.
func (s *Shape) scanRun(i int) (end int, more bool) {
	if s.leadBytes > maxLeadBytes {
		s.forget()
	}
	b := s.text
	s.members = s.members[:0]
	for {
		i = s.match(i)
		if at := Space(b, i); at < len(b) && b[at] == '}' {
			return at + 1, false
		}
		if len(s.members) >= maxRun {
			return i, true
		}
		i = s.scanMember(i)
		if i == Invalid {
			return Invalid, false
		}
	}
}

// matchPortably adds members from i on while they have the expected leads, values that are neither
// objects nor arrays, and room in s.members. It returns the index after the last that it added.
func (s *Shape) matchPortably(i int) int {
	b := s.text
	for n := len(s.members); n < cap(s.members); n++ {
		next := s.leads[s.previous].next
		l := &s.leads[next]
		at := i + len(l.text)
		if next == 0 || at >= len(b) || string(b[i:at]) != l.text || b[at] == '{' || b[at] == '[' {
			break
		}
		m := &s.members[:n+1][n]
		m.Scan(b, at)
		if m.End == Invalid {
			break
		}
		m.Tag, i = l.tag, m.End
		s.members, s.previous = s.members[:n+1], next
	}
	return i
}

// expects reports whether the lead at i is the one that followed the previous one last.
func (s *Shape) expects(i int) bool { return s.hasLead(i, s.leads[s.previous].next) }

func (s *Shape) hasLead(i, index int) bool {
	text := s.leads[index].text
	return index != 0 && len(s.text)-i >= len(text) && string(s.text[i:i+len(text)]) == text
}

// scanMember adds the member whose lead is at i, whatever it is, and returns the index after it.
func (s *Shape) scanMember(i int) int {
	b := s.text
	next := s.leads[s.previous].next
	if !s.hasLead(i, next) {
		expected := next
		next = s.leads[s.previous].former
		if !s.hasLead(i, next) {
			next = s.findLead(i)
		}
		if next == 0 {
			return Invalid
		}
		s.leads[s.previous].next, s.leads[s.previous].former = next, expected
	}
	l := &s.leads[next]
	m := Member{Token: Token{Start: Space(b, i+len(l.text))}, Tag: l.tag}
	if l.inner != nil && IsObject(b[m.Start:]) {
		m.End = l.inner.scan(b, m.Start, s.depth+1)
	} else {
		m.scan(b, m.Start, s.depth)
	}
	if m.End != Invalid {
		s.members, s.previous = append(s.members, m), next
	}
	return m.End
}

// findLead scans the lead at i and returns its index, or zero if it is malformed.
func (s *Shape) findLead(i int) int {
	b := s.text
	at := Space(b, i)
	if i > s.start+1 {
		at = after(b, at, ',')
	}
	if at == Invalid {
		return 0
	}
	key, end := nameAt(b, at)
	if end == Invalid {
		return 0
	}
	if index, known := s.byText[string(b[i:end])]; known {
		return index
	}
	l := lead{text: string(b[i:end]), compared: unmatchable}
	if copy(l.head[:], l.text) == len(l.text) {
		l.compared = 1<<len(l.text) - 1
	}
	l.tag, l.inner = s.resolve(key)
	s.byText[l.text] = len(s.leads)
	s.leads = append(s.leads, l)
	s.leadBytes += leadOverhead + len(l.text)
	return len(s.leads) - 1
}

// forget drops all leads. Without it, objects whose names are data would use memory without end.
func (s *Shape) forget() {
	// Within an object, a lead with no text takes the place of the previous one, since only first members follow leads[0].
	s.leads = []lead{{compared: unmatchable}, {compared: unmatchable}}
	s.previous, s.leadBytes = min(s.previous, 1), 0
	clear(s.byText)
}
