package encode

// An encoding writes rows and Debezium's events in JSON or Avro.
type encoding interface {
	appendKey(dst []byte, r Row) ([]byte, error)
	appendRow(dst []byte, r Row) ([]byte, error)
	appendEvent(dst []byte, c Change) ([]byte, error)
	// appendBare appends a row as it is inside a message, and rowOf finds the row that a message's value leaves, if any.
	appendBare(dst []byte, r Row) ([]byte, error)
	rowOf(value []byte) ([]byte, error)
}

// Messages turns changes into keys and values, for one goroutine.
type Messages struct {
	spec     *Spec
	encoding encoding
	// memory is what messages are cut from. It is never reused, since a producer keeps them.
	memory   []byte
	rendered Record
}

const memoryBytes = 256 << 10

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
	case len(m.spec.key) > 0 || !m.spec.Plain:
		key, err = m.cut(m.encoding.appendKey(m.memory, row))
	}
	if err != nil {
		return err
	}
	switch {
	case m.spec.debezium:
		value, err = m.cut(m.encoding.appendEvent(m.memory, c))
	case c.After.Exists():
		value, err = m.cut(m.encoding.appendRow(m.memory, row))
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
	if m.rendered.Key, err = m.encoding.appendKey(m.rendered.Key[:0], r); err != nil {
		return Record{}, err
	}
	m.rendered.Row, err = m.encoding.appendBare(m.rendered.Row[:0], r)
	return m.rendered, err
}

// Parse returns the record in a message that Encode emitted.
func (m *Messages) Parse(key, value []byte) (Record, error) {
	if value == nil {
		return Record{Key: key}, nil
	}
	row, err := m.encoding.rowOf(value)
	return Record{key, row}, err
}

func (m *Messages) cut(message []byte, err error) ([]byte, error) {
	m.memory = message[len(message):]
	return message[:len(message):len(message)], err
}
