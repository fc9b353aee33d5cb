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
	schema *schema
}

// open returns the JSON inside a message's value, which is nil for a tombstone, and its schema if it has one.
func (d *Decoder) open(value []byte) ([]byte, *schema, error) {
	if value != nil && d.spec.Registry != nil {
		clear(d.branches)
		return d.openAvro(value, &d.valueDatum, "-value")
	}
	return d.openJSON(value)
}

func (d *Decoder) openJSON(b []byte) ([]byte, *schema, error) {
	switch {
	case b == nil:
		return nil, nil, nil
	case len(b) > 2 && b[0] == '{' && b[1] == '"' && b[2] != 's' && b[2] != 'p':
		return b, nil, nil
	default:
		return d.unwrap(bytes.TrimSpace(bytes.TrimPrefix(b, []byte("\ufeff"))))
	}
}

// unwrap takes off Kafka Connect's {"schema": ..., "payload": ...}, unless a column has one of those names.
func (d *Decoder) unwrap(b []byte) (payload []byte, s *schema, err error) {
	if len(b) == 0 {
		return []byte{}, nil, nil // not a tombstone
	}
	if b[0] != '{' {
		return orNil(b), nil, nil
	}
	w := jsonscan.Walk(b, 0)
	for w.Next() {
		switch string(w.Key) {
		case `"payload"`:
			payload = w.Take()
		case `"schema"`:
			s, err = d.takeSchema(&w, b, d.parseConnect)
		default:
			return b, nil, nil
		}
	}
	isRow := !d.spec.debezium && (d.byName["payload"] != nil || d.byName["schema"] != nil)
	if w.At != len(b) || payload == nil || isRow && (s == nil || err != nil) {
		return b, nil, nil
	}
	return orNil(payload), s, err
}

func (d *Decoder) parseConnect(raw []byte) (*schema, error) {
	var record connectSchema
	if err := json.Unmarshal(raw, &record); err != nil || record.Type == "" {
		return nil, fmt.Errorf("the member \"schema\" is not a schema of Kafka Connect's: %.100s", raw)
	}
	return d.fromConnect(record), nil
}

// takeSchema consumes the value at which w stands in b, and returns its schema if it is an object.
func (d *Decoder) takeSchema(w *jsonscan.Walker, b []byte, parse func([]byte) (*schema, error)) (*schema, error) {
	for _, known := range d.schemas {
		if bytes.HasPrefix(b[w.At:], known.raw) {
			w.Pass(w.At + len(known.raw))
			return known.schema, nil
		}
	}
	raw := w.Take()
	if !isObject(raw) {
		return nil, nil
	}
	s, err := parse(raw)
	if err == nil {
		d.schemas = slices.Insert(d.schemas[:min(len(d.schemas), maxSchemas-1)], 0, knownSchema{bytes.Clone(raw), s})
	}
	return s, err
}

func orNil(raw []byte) []byte {
	if string(raw) == "null" {
		return nil
	}
	return raw
}

func isObject(raw []byte) bool { return len(raw) > 0 && raw[0] == '{' }

// pluck returns the value of a scanned object's member, whose name is given in quotes. It is nil if absent or null.
func pluck(object []byte, key string) []byte { return orNil(findMember(object, key)) }

// findMember is pluck, but returns null as it is.
func findMember(object []byte, key string) []byte {
	if !isObject(object) {
		return nil
	}
	for w := jsonscan.Walk(object, 0); w.Next(); {
		if value := w.Take(); string(w.Key) == key {
			return value
		}
	}
	return nil
}

// unquoted returns what is between a scanned string's quotes, or any other value as it is.
func unquoted(raw []byte) []byte {
	if len(raw) > 1 && raw[0] == '"' {
		return raw[1 : len(raw)-1]
	}
	return raw
}
