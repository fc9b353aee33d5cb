package decode

// A Member is a member that a schema gives its objects.
type Member struct {
	Name    string
	Meaning Meaning
}

// members is what a schema says of the members of an object. It is for one decoder.
type members struct {
	// list gives the members that it names, and others the meaning of any other. Either may be nil.
	// They are called only when they are needed, since a schema may hold itself.
	list   func() []Member
	others func() Meaning
	// fitted has the meaning of each field of the composites that such objects have filled.
	fitted map[*composite][]Meaning
}

// WithMembers returns the meaning of an object, given what lists its members.
func (m Meaning) WithMembers(list func() []Member) Meaning {
	m.members = &members{list: list}
	return m
}

// WithValues returns the meaning of a map, given what returns that of its values. Members that m lists keep their own.
func (m Meaning) WithValues(value func() Meaning) Meaning {
	all := &members{others: value}
	if m.members != nil {
		all.list = m.members.list
	}
	m.members = all
	return m
}

// of returns the meaning of each of a composite's fields. m is nil if there is no schema.
func (m *members) of(c *composite) []Meaning {
	if m == nil {
		return c.unstated
	}
	meanings, known := m.fitted[c]
	if known {
		return meanings
	}
	meanings = make([]Meaning, len(c.fields))
	for i := 0; m.others != nil && i < len(meanings); i++ {
		meanings[i] = m.others()
	}
	var named []Member
	if m.list != nil {
		named = m.list()
	}
	matches := make([]match, len(c.fields))
	for _, member := range named {
		if f, match := c.find([]byte(member.Name)); f != nil && match >= matches[f.index] {
			meanings[f.index], matches[f.index] = member.Meaning, match
		}
	}
	if m.fitted == nil {
		m.fitted = map[*composite][]Meaning{}
	}
	m.fitted[c] = meanings
	return meanings
}
