package sql

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// A Handle refers to a Definition, or to none if it is zero. Two handles are == if their definitions are equal.
// It is stored as the whole definition, in JSON that is the same for equal definitions.
type Handle struct{ entry *interned }

// An interned definition is the process's only copy of it, for as long as any type refers to it.
type interned struct {
	Definition
	encoded string
	// labels finds a label's position by its name.
	labels map[string]int
}

var definitions = struct {
	sync.Mutex
	byEncoding map[string]weak.Pointer[interned]
}{byEncoding: map[string]weak.Pointer[interned]{}}

func intern(d Definition) Handle {
	data, err := json.Marshal(d)
	if err != nil {
		panic(fmt.Sprintf("sql: encode the definition of %s: %v", d.Name, err))
	}
	definitions.Lock()
	defer definitions.Unlock()
	if known := definitions.byEncoding[string(data)].Value(); known != nil {
		return Handle{known}
	}
	entry := &interned{Definition: d.Clone(), encoded: string(data), labels: map[string]int{}}
	for i, label := range d.Labels {
		entry.labels[label.Name] = i
	}
	definitions.byEncoding[entry.encoded] = weak.Make(entry)
	runtime.AddCleanup(entry, forget, entry.encoded)
	return Handle{entry}
}

// forget removes a definition that has been collected, unless it has been interned again since.
func forget(encoded string) {
	definitions.Lock()
	defer definitions.Unlock()
	if definitions.byEncoding[encoded].Value() == nil {
		delete(definitions.byEncoding, encoded)
	}
}

// Clone returns a copy of d that may be changed.
func (d *Definition) Clone() Definition {
	c := *d
	c.Fields, c.Labels = slices.Clone(d.Fields), slices.Clone(d.Labels)
	if d.Domain != nil {
		c.Domain = new(*d.Domain)
		c.Domain.Checks = slices.Clone(d.Domain.Checks)
	}
	return c
}

// Encoded returns the JSON that stands for the definition wherever a type is stored.
func (h Handle) Encoded() string {
	if h.entry == nil {
		return "null"
	}
	return h.entry.encoded
}

// MarshalJSON implements json.Marshaler.
func (h Handle) MarshalJSON() ([]byte, error) { return []byte(h.Encoded()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (h *Handle) UnmarshalJSON(data []byte) error {
	definitions.Lock()
	h.entry = definitions.byEncoding[string(data)].Value()
	definitions.Unlock()
	if h.entry != nil {
		return nil
	}
	var d *Definition
	if err := json.Unmarshal(data, &d); err != nil || d == nil {
		return err
	}
	*h = intern(*d)
	return nil
}
