package jsonscan

// OrNil returns a scanned value, or nil if it is null.
func OrNil(raw []byte) []byte {
	if string(raw) == "null" {
		return nil
	}
	return raw
}

// IsObject reports whether a scanned value is an object.
func IsObject(raw []byte) bool { return len(raw) > 0 && raw[0] == '{' }

// Pluck returns the value of a scanned object's member, whose name is given in quotes. It is nil if absent or null.
func Pluck(object []byte, key string) []byte { return OrNil(Find(object, key)) }

// Find is Pluck, but returns null as it is.
func Find(object []byte, key string) []byte {
	if !IsObject(object) {
		return nil
	}
	for w := Walk(object, 0); w.Next(); {
		if value := w.Take(); string(w.Key) == key {
			return value
		}
	}
	return nil
}

// Unquoted returns what is between a scanned string's quotes, or any other value as it is.
func Unquoted(raw []byte) []byte {
	if len(raw) > 1 && raw[0] == '"' {
		return raw[1 : len(raw)-1]
	}
	return raw
}

// WholeNumber returns the number that digits make, or zero if there is anything else.
func WholeNumber(digits []byte) (n uint64) {
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0
		}
		n = 10*n + uint64(c-'0')
	}
	return n
}

// AllDigits reports whether text has nothing but decimal digits.
func AllDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return len(text) > 0
}
