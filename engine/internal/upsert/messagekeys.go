package upsert

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// messageKeys is one step's view of which rows of a table were written under which Kafka keys.
// A tombstone has only its key, which need not be the primary key: it may be "user:7", or another column.
//
// State, in systable.MessageKeys, only for rows whose message's key did not spell their primary key:
//
//	'r' + primary key   the digest of the message's key
//	'k' + digest        a rowsUnder, which has the XOR of the primary keys of such rows
//
// The XOR is the key itself whenever one row is left, and does not grow with the number of rows.
// Entries go when the feed deletes their row. Those of rows that have expired are swept.
type messageKeys struct {
	edits *rowEdits
	owner catalog.ID
	// added counts the rows that the step has given an entry.
	added int
	// stored says that the table had entries before the step. It is known once looked is set.
	stored, looked bool
	key            []byte // scratch
}

func rowEntry(key []byte) []byte { return append([]byte{'r'}, key...) }

func digestEntry(digest connector.KeyDigest) []byte { return append([]byte{'k'}, digest[:]...) }

func (m *messageKeys) appendKey(dst, entry []byte) []byte {
	return changelog.AppendKeyValue(changelog.AppendWordKey(dst, int64(m.owner)), sql.Bytea.Type(), sql.Value{Bytes: entry})
}

// withPrefix returns the range of the table's entries of one kind.
func (m *messageKeys) withPrefix(prefix byte) storage.Range {
	return storage.Range{Lo: m.appendKey(nil, []byte{prefix}), Hi: m.appendKey(nil, []byte{prefix + 1})}
}

// get returns an entry's value, or nil, and a function that sets it, or with nil removes it.
func (m *messageKeys) get(entry []byte) (value []byte, set func([]byte), err error) {
	m.key = m.appendKey(m.key[:0], entry)
	edit, err := m.edits.Find(m.key)
	if err != nil {
		return nil, nil, err
	}
	if edit.After != nil {
		value = changelog.RowValue(edit.After, 2, sql.Bytea.Type()).Bytes
	}
	return value, func(value []byte) {
		edit.After = nil
		if value != nil {
			edit.After = m.edits.encode(sql.WordValue(int64(m.owner)), sql.Value{Bytes: entry}, sql.Value{Bytes: value})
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
	if none, err := m.hasNone(); none || err != nil {
		return rowsUnder{}, err
	}
	value, _, err := m.get(digestEntry(digest))
	return decodeRowsUnder(value), err
}

// digestOf returns the message key that a row was written under, or zero if that spelled its primary key.
func (m *messageKeys) digestOf(key []byte) (digest connector.KeyDigest, err error) {
	if none, err := m.hasNone(); none || err != nil {
		return digest, err
	}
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
	} else {
		m.added++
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

// share notes that a message key does not stand for one row.
func (m *messageKeys) share(digest connector.KeyDigest) error {
	old, set, err := m.get(digestEntry(digest))
	if err != nil {
		return err
	}
	rows := decodeRowsUnder(old)
	rows.shared = true
	set(rows.encode())
	return nil
}

// sweep removes entries whose rows have expired. It looks at two for each that the step
// has added, so they cannot pile up. It goes on from where the last sweep ended, and returns where this one does.
func (m *messageKeys) sweep(rows *rowEdits, from []byte) (next []byte, err error) {
	if m.added == 0 || m.edits.truncated {
		return from, nil
	}
	entries := storage.Range{Lo: m.appendKey(nil, rowEntry(nil)), Hi: systable.OwnedBy(m.owner).Hi}
	var keys [][]byte
	next, err = m.edits.rows.Scan(systable.MessageKeys.ID, storage.Scan{Range: entries, Resume: from, Limit: 2 * m.added}, func(b *changelog.Batch) error {
		for row := range b.Len() {
			keys = append(keys, b.Columns[1].Bytes(row)[1:])
		}
		return nil
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		err = m.forgetIfGone(rows, keys[i])
	}
	return next, err
}

// inUse reports whether the table had any entry before the step.
func (m *messageKeys) inUse() (found bool, err error) {
	if !m.looked {
		entries := storage.Range{Lo: m.appendKey(nil, []byte{'k'}), Hi: systable.OwnedBy(m.owner).Hi}
		_, err = m.edits.rows.Scan(systable.MessageKeys.ID, storage.Scan{Range: entries, Limit: 1}, func(*changelog.Batch) error {
			m.stored = true
			return nil
		})
		m.looked = err == nil
	}
	return m.stored, err
}

// hasNone reports whether the table is known to have no entries, as most have not. That spares a lookup for each row.
func (m *messageKeys) hasNone() (bool, error) {
	stored, err := m.inUse()
	return !stored && m.added == 0, err
}

// forgetIfGone removes the entry of a primary key that has no row.
func (m *messageKeys) forgetIfGone(rows *rowEdits, key []byte) error {
	edit, err := rows.Find(key)
	if err != nil || edit.After != nil {
		return err
	}
	return m.assign(key, connector.KeyDigest{})
}
