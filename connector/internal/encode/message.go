package encode

// An Encoding writes the parts of messages in one format.
type Encoding interface {
	AppendKey(dst []byte, r Row) ([]byte, error)
	// AppendRow appends a value that is a row, and AppendEvent one that is an event of Debezium's.
	AppendRow(dst []byte, r Row) ([]byte, error)
	AppendEvent(dst []byte, c Change) ([]byte, error)
	// AppendBare appends a row as it is inside a message, and RowOf finds the row that a message's value leaves, if any.
	AppendBare(dst []byte, r Row) ([]byte, error)
	RowOf(value []byte) ([]byte, error)
}

// Messages turns changes into keys and values, for one goroutine.
type Messages struct {
	spec     *Spec
	encoding Encoding
	// memory is what messages are cut from. It is never reused, since a producer keeps them.
	memory   []byte
	rendered Record
}

const memoryBytes = 256 << 10

// Messages returns what puts the parts that e writes together.
func (s *Spec) Messages(e Encoding) *Messages { return &Messages{spec: s, encoding: e} }

// Encode emits a change's messages, which stay valid. A nil value is a tombstone.
func (m *Messages) Encode(c Change, emit func(key, value []byte) error) (err error) {
	if cap(m.memory) < memoryBytes/16 {
		m.memory = make([]byte, 0, memoryBytes)
	}
	row := c.After
	if !row.Exists() {
		row = c.Before
	}
	var key, value []byte
	switch {
	case c.Replaces != nil:
		key, err = m.cut(append(m.memory, c.Replaces.Key...), nil)
	case len(m.spec.KeyColumns) > 0 || !m.spec.Plain:
		key, err = m.cut(m.encoding.AppendKey(m.memory, row))
	}
	if err != nil {
		return err
	}
	switch {
	case m.spec.Events:
		value, err = m.cut(m.encoding.AppendEvent(m.memory, c))
	case c.After.Exists():
		value, err = m.cut(m.encoding.AppendRow(m.memory, row))
	}
	if err == nil && value != nil {
		err = emit(key, value)
	}
	if err == nil && !c.After.Exists() {
		err = emit(key, nil)
	}
	return err
}

// Render returns a row's record, which is valid until the next call.
func (m *Messages) Render(r Row) (_ Record, err error) {
	if m.rendered.Key, err = m.encoding.AppendKey(m.rendered.Key[:0], r); err != nil {
		return Record{}, err
	}
	m.rendered.Row, err = m.encoding.AppendBare(m.rendered.Row[:0], r)
	return m.rendered, err
}

// Parse returns the record in a message that Encode emitted.
func (m *Messages) Parse(key, value []byte) (Record, error) {
	if value == nil {
		return Record{Key: key}, nil
	}
	row, err := m.encoding.RowOf(value)
	return Record{key, row}, err
}

func (m *Messages) cut(message []byte, err error) ([]byte, error) {
	m.memory = message[len(message):]
	return message[:len(message):len(message)], err
}
