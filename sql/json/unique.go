package json

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

// ErrDuplicateKey is the failure of WITH UNIQUE KEYS.
var ErrDuplicateKey = sql.Errorf(sql.DuplicateJSONObjectKeyValue, "duplicate JSON object key value")

// CheckUniqueKeys fails if an object at any depth has the same key twice, or if a string's escapes spell no text.
func (t Text) CheckUniqueKeys(m *meter.Meter) error {
	type member struct {
		object int
		key    string
	}
	seen := map[member]bool{}
	// open holds the position of each container that has not ended.
	var open []int
	var buf []byte
	for i := skipGap(t, 0); i < len(t); i = skipGap(t, i) {
		m.Work(itemWork)
		start := i
		switch {
		case t[i] == '{' || t[i] == '[':
			open, i = append(open, i), i+1
			continue
		case isClosing(t[i]):
			open, i = open[:len(open)-1], i+1
			continue
		}
		i = skipValue(t, i)
		if t[start] != '"' {
			continue
		}
		var err error
		if buf, err = appendUnescaped(buf[:0], t[start+1:i-1]); err != nil {
			return err
		}
		if !t.isKeyEnd(i) {
			continue
		}
		key := member{open[len(open)-1], string(buf)}
		if seen[key] {
			return ErrDuplicateKey
		}
		seen[key] = true
	}
	return nil
}

// isKeyEnd reports whether the string that ends at i is a key.
func (t Text) isKeyEnd(i int) bool {
	for i < len(t) && t[i] <= ' ' {
		i++
	}
	return i < len(t) && t[i] == ':'
}

// A KeySet holds the keys of an object that is being built. The nil set takes any key.
type KeySet map[string]bool

// Add fails if the set has the key already, which is quoted as in JSON. result is the type of the object.
func (s KeySet) Add(quoted []byte, result sql.Kind) error {
	switch {
	case s == nil:
		return nil
	case !s[string(quoted)]:
		s[string(quoted)] = true
		return nil
	case result == sql.JSONB:
		return ErrDuplicateKey
	default:
		return sql.Errorf(ErrDuplicateKey.Code, "%s: %s", ErrDuplicateKey.Message, quoted)
	}
}
