package refill

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// touchedKeys is the set of primary keys whose rows a round must compare again. A key that changes often is compared once.
type touchedKeys struct {
	// columns are those of the primary key.
	columns []int
	// members has each key, and listed has them by the order in which they came.
	members, listed *storage.Map
	count           uint64
	keys            changelog.Keys
}

func newTouchedKeys(columns []int, scratch *storage.State) *touchedKeys {
	return &touchedKeys{columns: columns, members: scratch.Map(touchedTable, 0), listed: scratch.Map(touchedOrderTable, 0)}
}

// add adds the keys of some rows.
func (t *touchedKeys) add(rows *changelog.Batch) error {
	t.keys.Encode(rows, t.columns)
	for row := range rows.Len() {
		key := t.keys.At(row)
		_, found, err := t.members.Get(key)
		if err != nil {
			return err
		}
		if found {
			continue
		}
		if err := t.members.Put(key, nil); err != nil {
			return err
		}
		if err := t.listed.Put(numberKey(t.count), key); err != nil {
			return err
		}
		t.count++
	}
	return nil
}

// drain visits each key, and leaves the set empty.
func (t *touchedKeys) drain(visit func(key []byte) error) error {
	for i := range t.count {
		key, _, err := t.listed.Get(numberKey(i))
		if err != nil {
			return err
		}
		key = bytes.Clone(key)
		if err := t.members.Delete(key); err != nil {
			return err
		}
		if err := visit(key); err != nil {
			return err
		}
	}
	t.count = 0
	return nil
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
