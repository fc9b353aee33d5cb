package upsert

import (
	"encoding/binary"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/storage"
)

// keyChanges is one step's view of a table's changes of key of which only one half has been applied.
// Debezium sends such a change as a delete and a create, which may be in different partitions and come in either order.
//
// State, in systable.MessageKeys beside that of messageKeys:
//
//	'h' + the halves' Link.Change   a loneHalves
//
// An entry goes when the other half comes. That may never happen, as on a compacted topic, so old entries are swept.
type keyChanges struct {
	keys *messageKeys
	now  int64
	// added counts the entries that the step has made.
	added int
}

// halfLifetime is how long a half is kept at least. It is Kafka's default retention.
const halfLifetime = 7 * 24 * time.Hour

// loneHalves holds the halves of one Change that have not met their other one. There may be
// several, since a Change that is made of the two keys comes again when the keys do.
type loneHalves struct {
	// written is when the entry was last changed.
	written int64
	// creates says which kind they are. All are of one.
	creates bool
	// items holds, oldest first and each after its length, the row that a delete removed or the primary key that a create wrote.
	items []byte
}

const halfPrefix = 'h'

func halfEntry(change uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{halfPrefix}, change)
}

func decodeLoneHalves(value []byte) loneHalves {
	if value == nil {
		return loneHalves{}
	}
	return loneHalves{written: int64(binary.BigEndian.Uint64(value)), creates: value[8] != 0, items: value[9:]}
}

// encode returns the stored form, with more items at the end. It is nil if there are none.
func (h loneHalves) encode(more ...[]byte) []byte {
	if len(h.items) == 0 && len(more) == 0 {
		return nil
	}
	value := append(binary.BigEndian.AppendUint64(nil, uint64(h.written)), 0)
	if h.creates {
		value[8] = 1
	}
	value = append(value, h.items...)
	for _, item := range more {
		value = append(binary.BigEndian.AppendUint32(value, uint32(len(item))), item...)
	}
	return value
}

// oldest returns the first item, which is nil if it is empty, and the rest.
func (h loneHalves) oldest() (item, rest []byte) {
	end := 4 + binary.BigEndian.Uint32(h.items)
	if end > 4 {
		item = h.items[4:end]
	}
	return item, h.items[end:]
}

// firstHalf returns the delete that began a change of key, or nil if it has not come.
func (c *keyChanges) firstHalf(change uint64) (*removal, error) {
	if change == 0 {
		return nil, nil
	}
	value, _, err := c.keys.get(halfEntry(change))
	halves := decodeLoneHalves(value)
	if len(halves.items) == 0 || halves.creates {
		return nil, err
	}
	row, _ := halves.oldest()
	return &removal{change: change, row: row}, nil
}

// meet notes a half that is being applied, with its item. If the other half came earlier, it returns that one's item.
func (c *keyChanges) meet(change uint64, create bool, item []byte) (other []byte, err error) {
	if change == 0 {
		return nil, nil
	}
	value, set, err := c.keys.get(halfEntry(change))
	if err != nil {
		return nil, err
	}
	halves := decodeLoneHalves(value)
	halves.written = c.now
	if len(halves.items) > 0 && halves.creates != create {
		other, halves.items = halves.oldest()
		set(halves.encode())
		return other, nil
	}
	halves.creates = create
	set(halves.encode(item))
	c.added++
	return nil, nil
}

// sweepOld removes the entries with a prefix that have outlived halfLifetime. Their values begin with when they were written.
// It looks at two for each that the step has added, so they cannot pile up.
// It goes on from where the last sweep ended, and returns where this one does.
func (m *messageKeys) sweepOld(prefix byte, added int, now int64, from []byte) (next []byte, err error) {
	if added == 0 || m.edits.truncated {
		return from, nil
	}
	var entries [][]byte
	next, err = m.edits.rows.Scan(systable.MessageKeys.ID, storage.Scan{Range: m.withPrefix(prefix), Resume: from, Limit: 2 * added}, func(b *changelog.Batch) error {
		for row := range b.Len() {
			entries = append(entries, b.Columns[1].Bytes(row))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		value, set, err := m.get(entry)
		if err != nil {
			return nil, err
		}
		if value != nil && now-int64(binary.BigEndian.Uint64(value)) > halfLifetime.Microseconds() {
			set(nil)
		}
	}
	return next, nil
}
