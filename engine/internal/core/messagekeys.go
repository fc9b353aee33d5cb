package core

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// messageKeys is one step's view of which rows of a table were written under which Kafka keys.
// A tombstone has only its key, which need not be the primary key: it may be "user:7", or another column.
//
// State, in messageKeyTable, only for rows whose message's key did not spell their primary key:
//
//	'r' + primary key   the digest of the message's key
//	'k' + digest        a rowsUnder, which has the XOR of the primary keys of such rows
//
// The XOR is the key itself whenever one row is left, and does not grow with the number of rows.
// Entries go when their row is deleted, the table truncated by its feed, or dropped.
type messageKeys struct {
	edits *rowEdits
	owner catalog.ID
	key   []byte // scratch
}

func rowEntry(key []byte) []byte { return append([]byte{'r'}, key...) }

func digestEntry(digest connector.KeyDigest) []byte { return append([]byte{'k'}, digest[:]...) }

// get returns an entry's value, or nil, and a function that sets it, or with nil removes it.
func (m *messageKeys) get(entry []byte) (value []byte, set func([]byte), err error) {
	bytea := sql.Bytea.Type()
	m.key = changelog.AppendKeyValue(changelog.AppendWordKey(m.key[:0], int64(m.owner)), bytea, sql.Value{Bytes: entry})
	edit, err := m.edits.find(m.key)
	if err != nil {
		return nil, nil, err
	}
	if edit.after != nil {
		value = changelog.RowValue(edit.after, 2, bytea).Bytes
	}
	return value, func(value []byte) {
		edit.after = nil
		if value != nil {
			edit.after = m.edits.encode(sql.WordValue(int64(m.owner)), sql.Value{Bytes: entry}, sql.Value{Bytes: value})
		}
	}, nil
}

// A rowsUnder tells of the rows that were written under one message key.
type rowsUnder struct {
	count int64
	// shared says that there has been more than one at a time, so that the key does not stand for a row.
	shared bool
	// keys is the XOR of their primary keys, each after its length.
	keys []byte
}

func decodeRowsUnder(value []byte) rowsUnder {
	if value == nil {
		return rowsUnder{}
	}
	return rowsUnder{count: int64(binary.BigEndian.Uint64(value)), shared: value[8] != 0, keys: value[9:]}
}

// encode returns the stored form, which is nil if there are no rows.
func (r rowsUnder) encode() []byte {
	if r.count == 0 {
		return nil
	}
	value := append(binary.BigEndian.AppendUint64(nil, uint64(r.count)), 0)
	if r.shared {
		value[8] = 1
	}
	return append(value, r.keys...)
}

// only returns the primary key of the row, of which there must be just one.
func (r rowsUnder) only() []byte { return r.keys[4 : 4+binary.BigEndian.Uint32(r.keys)] }

func (m *messageKeys) under(digest connector.KeyDigest) (rowsUnder, error) {
	value, _, err := m.get(digestEntry(digest))
	return decodeRowsUnder(value), err
}

// digestOf returns the message key that a row was written under, or zero if that spelled its primary key.
func (m *messageKeys) digestOf(key []byte) (digest connector.KeyDigest, err error) {
	value, _, err := m.get(rowEntry(key))
	copy(digest[:], value)
	return digest, err
}

// assign notes the message key of a row. With zero the row has none any more.
func (m *messageKeys) assign(key []byte, digest connector.KeyDigest) error {
	var value []byte
	if digest != (connector.KeyDigest{}) {
		value = digest[:]
	}
	old, set, err := m.get(rowEntry(key))
	if err != nil || bytes.Equal(old, value) {
		return err
	}
	set(value)
	if old != nil {
		err = m.count(connector.KeyDigest(old), key, -1)
	}
	if value != nil && err == nil {
		err = m.count(digest, key, +1)
	}
	return err
}

// count adds a row to those under a message key, or takes it away.
func (m *messageKeys) count(digest connector.KeyDigest, key []byte, weight int64) error {
	old, set, err := m.get(digestEntry(digest))
	if err != nil {
		return err
	}
	rows, term := decodeRowsUnder(old), append(binary.BigEndian.AppendUint32(nil, uint32(len(key))), key...)
	keys := make([]byte, max(len(rows.keys), len(term)))
	copy(keys, rows.keys)
	subtle.XORBytes(keys, keys, term)
	set(rowsUnder{count: rows.count + weight, shared: rows.shared || rows.count+weight > 1, keys: keys}.encode())
	return nil
}
