package jsonscan

// A Walker steps through the members of an object or the elements of an array.
// After each Next the caller consumes the value at At, with Take or Pass.
type Walker struct {
	// At is where the current value starts. Once Next is false it is the index
	// after the container, or Invalid.
	At int
	// Key is the current member's name as written, quotes included.
	Key []byte

	b       []byte
	closer  byte
	started bool
}

// Walk starts at the bracket or brace at i.
func Walk(b []byte, i int) Walker { return Walker{b: b, At: i + 1, closer: b[i] + 2} }

// Next moves to the next value, and reports whether there is one.
func (w *Walker) Next() bool {
	if w.At == Invalid {
		return false
	}
	b, i := w.b, Space(w.b, w.At)
	if i < len(b) && b[i] == w.closer {
		w.At = i + 1
		return false
	}
	if w.started {
		i = after(b, i, ',')
	}
	if i != Invalid && w.closer == '}' {
		w.Key, i = nameAt(b, i)
	}
	if i >= len(b) {
		i = Invalid
	}
	w.At, w.started = i, true
	return i != Invalid
}

// Pass goes on after a value that the caller has scanned up to end.
func (w *Walker) Pass(end int) { w.At = end }

// Take returns the current value as written, or nil if it is invalid.
func (w *Walker) Take() []byte {
	start := w.At
	if w.At = Value(w.b, start); w.At == Invalid {
		return nil
	}
	return w.b[start:w.At]
}

// nameAt scans the name and colon at i. It returns the name with its quotes, and where the value starts.
func nameAt(b []byte, i int) (key []byte, valueAt int) {
	if i >= len(b) || b[i] != '"' {
		return nil, Invalid
	}
	end, _ := String(b, i)
	if end == Invalid {
		return nil, Invalid
	}
	return b[i:end], after(b, Space(b, end), ':')
}

// after returns the index after the byte c at i and the space that follows it.
func after(b []byte, i int, c byte) int {
	if i >= len(b) || b[i] != c {
		return Invalid
	}
	return Space(b, i+1)
}
