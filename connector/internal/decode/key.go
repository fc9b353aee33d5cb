package decode

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/weirdb/weir/connector/internal/avro"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
)

// A messageKey is the key of a Kafka record, opened.
type messageKey struct {
	raw []byte
	// text is a JSON object or a bare value, which may lack its quotes. It is nil for a null key.
	text   []byte
	schema *schema
	err    error
}

// openKey returns the key of a message. It is valid until the next call.
func (d *Decoder) openKey(message int32) (k messageKey) {
	if len(d.block.Meta) == 0 || d.block.Meta[message].Key == nil {
		return k
	}
	k.raw = d.block.Meta[message].Key
	switch {
	case d.spec.Registry != nil && avro.Framed(k.raw):
		k.text, k.schema, k.err = d.openAvro(k.raw, &d.keyDatum, "-key")
	case d.isBinaryInteger(k.raw):
		d.keyText = appendBigEndian(d.keyText[:0], k.raw)
		k.text = d.keyText
	case bytes.HasPrefix(k.raw, []byte("Struct{")) && bytes.HasSuffix(k.raw, []byte("}")):
		k.text = d.structKey(k.raw)
	default:
		k.text, k.schema, k.err = d.openJSON(k.raw)
	}
	if k.err == nil && d.spec.debezium {
		d.openMongoKey(&k)
	}
	return k
}

// isBinaryInteger reports whether a key is what Kafka's LongSerializer or IntegerSerializer writes for the primary key.
func (d *Decoder) isBinaryInteger(key []byte) bool {
	if len(d.keys) != 1 || d.keys[0].largest == 0 || (len(key) != 4 && len(key) != 8) {
		return false
	}
	return (key[0] < ' ' && jsonscan.Space(key, 0) == 0) || key[0] == 0xff
}

func appendBigEndian(dst, key []byte) []byte {
	if len(key) == 4 {
		return strconv.AppendInt(dst, int64(int32(binary.BigEndian.Uint32(key))), 10)
	}
	return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(key)), 10)
}

// structKey turns Struct{a=1,b=x}, as Kafka Connect's StringConverter writes a key, into a JSON object.
// Nothing is escaped in that form, so a key that does not list exactly the key columns is returned as it is.
func (d *Decoder) structKey(key []byte) []byte {
	members := bytes.SplitN(key[len("Struct{"):len(key)-1], []byte(","), len(d.keys)+1)
	if len(members) != len(d.keys) || d.spellsKey(key) {
		return key
	}
	object := append(d.keyText[:0], '{')
	for _, member := range members {
		name, value, _ := bytes.Cut(member, []byte("="))
		if f, _ := d.find(name); f == nil || !f.key {
			return key
		}
		object = append(json.AppendQuoted(object, name), ':')
		object = append(json.AppendQuoted(object, value), ',')
	}
	object[len(object)-1] = '}'
	d.keyText = object
	return object
}

// fromKey fills from a message's key the key columns that have no value yet.
func (d *Decoder) fromKey(k messageKey) error {
	if k.err != nil || k.text == nil {
		return k.err
	}
	d.use(k.schema)
	if isObject(k.text) {
		return d.overlay(k.text)
	}
	if len(d.keys) > 1 {
		return errors.New("it is not an object, as that of a primary key of several columns must be")
	}
	f := d.keys[0]
	f.filled, f.written = d.serial, k.text
	if jsonscan.Value(k.text, 0) == len(k.text) {
		_, err := d.fill(f, k.text, 0)
		return err
	}
	if f.out.Type.Is(sql.Bytea) && d.spec.binary == "" && checkText(k.raw) != nil {
		f.out.AppendBytes(k.raw)
		return nil
	}
	if checkText(k.text) != nil {
		return errors.New("it is binary, and neither text nor JSON")
	}
	return d.fromText(f.out, k.text, f.meaning)
}

// spellsKey reports whether the text of a message's key has the primary key as the row that was just read has it.
func (d *Decoder) spellsKey(text []byte) bool {
	same := func(f *field, value []byte) bool {
		return f.filled == d.serial && bytes.Equal(unquoted(value), unquoted(f.written))
	}
	if !isObject(text) {
		unescaped := bytes.IndexByte(text, '\\') < 0 || jsonscan.Value(text, 0) == len(text)
		return len(d.keys) == 1 && len(text) > 0 && unescaped && same(d.keys[0], text)
	}
	found := 0
	for w := jsonscan.Walk(text, 0); w.Next(); {
		value := w.Take()
		if f, _ := d.find(unquoted(w.Key)); f != nil && f.key {
			if !same(f, value) {
				return false
			}
			found++
		}
	}
	return found >= len(d.keys)
}

// digest leaves out a key's schema, which may change while the key stays the same.
func (k messageKey) digest() KeyDigest {
	name := k.raw
	if k.err == nil && (k.schema != nil || isObject(k.text)) {
		name = k.text
	}
	sum := sha256.Sum256(name)
	return KeyDigest(sum[:len(KeyDigest{})])
}
