package jsonscan

// A Table holds the members of several objects that have the same leads in the same order,
// so that they can be read a column at a time.
type Table struct {
	// Members holds a row of Width members for each object, and Texts the objects.
	Members []Member
	Texts   [][]byte
	Width   int
}

// tableMembers is the count at which a table is full. They then take half of a core's first cache.
const tableMembers = 400

// Reset empties the table.
func (t *Table) Reset() {
	clear(t.Texts)
	t.Members, t.Texts = t.Members[:0], t.Texts[:0]
}

// Full reports whether the table is to take no more.
func (t *Table) Full() bool { return len(t.Members) >= tableMembers }

// Add adds b, if it is an object with nothing around it, each of whose leads is the one that s expects.
// It reports whether it did. All the objects of a table are to be added by one Shape, which scans nothing else meanwhile.
func (t *Table) Add(s *Shape, b []byte) bool {
	if len(b) < len("{}") || b[0] != '{' || b[len(b)-1] != '}' {
		return false
	}
	// The shape appends straight to the table's members.
	own := s.members
	s.text, s.members, s.depth, s.previous = b, t.Members, 0, 0
	i := s.match(1)
	for i != Invalid && i < len(b)-1 && s.expects(i) && len(s.members) < len(t.Members)+maxRun {
		i = s.scanMember(i)
		if i != Invalid {
			i = s.match(i)
		}
	}
	members, width := s.members, len(s.members)-len(t.Members)
	s.members = own[:0]
	if i == Invalid || Space(b, i) != len(b)-1 || width == 0 || (len(t.Texts) > 0 && width != t.Width) {
		t.Members = members[:len(t.Members)]
		return false
	}
	t.Members, t.Texts, t.Width = members, append(t.Texts, b), width
	return true
}
