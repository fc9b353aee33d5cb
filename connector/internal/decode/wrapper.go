package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// maxSchemas bounds the schemas that a decoder remembers.
const maxSchemas = 16

// A knownSchema is a schema with the bytes that it was read from, which nearly
// every message repeats. Finding them again spares scanning them.
type knownSchema struct {
	raw    []byte
	schema *Schema
}

// Open returns the JSON inside a message's value, which is nil for a tombstone, and its schema if it has one.
func (d *Decoder) Open(value []byte) ([]byte, *Schema, error) {
	if value == nil {
		return nil, nil, nil
	}
	return d.records.OpenValue(value)
}

// OpenJSON is Open for bytes that are JSON, with or without Kafka Connect's wrapper.
func (d *Decoder) OpenJSON(b []byte) ([]byte, *Schema, error) {
	switch {
	case b == nil:
		return nil, nil, nil
	case len(b) > 2 && b[0] == '{' && b[1] == '"' && b[2] != 's' && b[2] != 'p':
		return b, nil, nil
	default:
		return d.takeOffWrapper(bytes.TrimSpace(bytes.TrimPrefix(b, []byte("\ufeff"))))
	}
}

// takeOffWrapper takes off Kafka Connect's {"schema": ..., "payload": ...}, unless a column has one of those names.
func (d *Decoder) takeOffWrapper(b []byte) (payload []byte, s *Schema, err error) {
	if len(b) == 0 {
		return []byte{}, nil, nil // not a tombstone
	}
	if b[0] != '{' {
		return jsonscan.OrNil(b), nil, nil
	}
	w := jsonscan.Walk(b, 0)
	for w.Next() {
		switch string(w.Key) {
		case `"payload"`:
			payload = w.Take()
		case `"schema"`:
			s, err = d.TakeSchema(&w, b, d.parseConnect)
		default:
			return b, nil, nil
		}
	}
	isRow := !d.spec.debezium && (d.byName["payload"] != nil || d.byName["schema"] != nil)
	if w.At != len(b) || payload == nil || isRow && (s == nil || err != nil) {
		return b, nil, nil
	}
	return jsonscan.OrNil(payload), s, err
}

func (d *Decoder) parseConnect(raw []byte) (*Schema, error) {
	var record connectSchema
	if err := json.Unmarshal(raw, &record); err != nil || record.Type == "" {
		return nil, fmt.Errorf("the member \"schema\" is not a schema of Kafka Connect's: %.100s", raw)
	}
	return d.fromConnect(record), nil
}

// TakeSchema consumes the value at which w stands in b, and returns its schema if it is an object.
func (d *Decoder) TakeSchema(w *jsonscan.Walker, b []byte, parse func([]byte) (*Schema, error)) (*Schema, error) {
	for _, known := range d.schemas {
		if bytes.HasPrefix(b[w.At:], known.raw) {
			w.Pass(w.At + len(known.raw))
			return known.schema, nil
		}
	}
	raw := w.Take()
	if !jsonscan.IsObject(raw) {
		return nil, nil
	}
	s, err := parse(raw)
	if err == nil {
		d.schemas = slices.Insert(d.schemas[:min(len(d.schemas), maxSchemas-1)], 0, knownSchema{bytes.Clone(raw), s})
	}
	return s, err
}
