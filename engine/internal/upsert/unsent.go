package upsert

import (
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/sql"
)

// A value of this size, in a row of this size, may be one that PostgreSQL stores apart (TOAST). It does so
// with a row's largest values until the row is under 2 kB. The bounds allow for columns that are not declared,
// and for those that a message leaves out. A row in JSON is larger than it is when stored.
const (
	toastedValueBytes   = 128
	toastedRowBytes     = 1024
	toastedMessageBytes = 1536
)

// MayBeToasted reports whether a cell's value in the old row is large enough for an update to leave it out.
func MayBeToasted(value sql.Value, old []byte, cell connector.Cell) bool {
	size := len(value.Bytes)
	return size >= toastedValueBytes && (len(old) >= toastedRowBytes || size+int(cell.MessageBytes) >= toastedMessageBytes)
}

// merge encodes a row, with its unchanged cells taken from the row that it was before. current is the one with its key.
// The result is nil if the table is to have no such row.
func (u *upserter) merge(c *command, current []byte) ([]byte, error) {
	rows, row, unchanged := c.rows, c.row, c.unchanged
	if len(unchanged) == 0 {
		return c.encoded, nil
	}
	old, mayPass, err := u.formerRow(c, current)
	if err != nil {
		return nil, err
	}
	if old == nil {
		return u.withoutFormerRow(c, mayPass)
	}
	var values []sql.Value
	for _, cell := range unchanged {
		column := &u.table.Object.Columns[cell.Column]
		u.feed.leavesOut = u.feed.leavesOut || cell.Kind == connector.Kept
		value := changelog.RowValue(old, int(cell.Column), column.Type)
		if cell.Kind != connector.NullUnlessLarge {
			if values == nil {
				values = rows.Row(row)
			}
			values[cell.Column] = value
		} else if MayBeToasted(value, old, cell) {
			return nil, &refusal{cause: fmt.Sprintf("column %q is null, which Debezium also sends for a large value of its type that has not changed: give the upstream table REPLICA IDENTITY FULL",
				column.Name)}
		}
	}
	if values == nil {
		return c.encoded, nil
	}
	return u.edits.encode(values...), nil
}

// withoutFormerRow is merge for a row whose former one is not known. With mayPass, a delete may yet bring it.
func (u *upserter) withoutFormerRow(c *command, mayPass bool) ([]byte, error) {
	var lacking string
	nullArray := false
	for _, cell := range c.unchanged {
		column := &u.table.Object.Columns[cell.Column]
		if cell.Kind == connector.Kept && lacking == "" {
			lacking, u.feed.leavesOut = column.Name, true
		}
		// A single number is all but never large, and so is not worth waiting for.
		nullArray = nullArray || (cell.Kind == connector.NullUnlessLarge && !column.Type.Is(sql.Numeric))
	}
	switch {
	case lacking != "" && !u.hasExpired(c.rows, c.row):
		return nil, &refusal{mayPass: mayPass, cause: fmt.Sprintf("column %q was left out as unchanged, and the table does not have the row as it was before: %s, and take a new snapshot",
			lacking, connector.WholeRowsAdvice(u.table.Object))}
	case mayPass && !u.doneWaiting && (lacking != "" || nullArray):
		return nil, &refusal{mayPass: true, optional: true, cause: "the delete of a change of key has not come"}
	case lacking != "":
		return nil, nil
	default:
		return c.encoded, nil
	}
}

// hasExpired reports whether the table's ttl would drop a row at once.
func (u *upserter) hasExpired(rows *changelog.Batch, row int) bool {
	return u.table.Unit.Expiry != nil && u.table.Unit.Expiry.Expired(rows, row, u.now)
}

// formerRow returns what an upsert's row was before it, or nil and whether that may yet become known.
func (u *upserter) formerRow(c *command, current []byte) (row []byte, mayPass bool, err error) {
	key, link := c.key, c.link
	var first *removal
	switch link.Half {
	case connector.NewKeyAtOnce:
		first = u.removalBefore(c)
	case connector.NewKey:
		// With no place to tell, a create whose key has a row is a repeat, and the old key may be another row's by now.
		if current != nil && c.place == nil && link.MessageKey == (connector.KeyDigest{}) {
			return current, false, nil
		}
		first, err = u.halves.firstHalf(link.Change)
		if first == nil && u.followsFirstHalf(link) {
			first = u.removalBefore(c)
		}
		if first == nil {
			return current, link.Change != 0, err
		}
	}
	if first != nil && first.row != nil {
		return first.row, false, err
	}
	if current != nil {
		return current, false, err
	}
	// What remains is a repeat, whose row has been removed since.
	if removed := u.feed.removed.byName[string(rowEntry(key))]; removed != nil {
		return removed.row, false, err
	}
	return nil, false, err
}

// removalBefore returns the delete that was applied just before an upsert, unless their positions show it to be another change's.
func (u *upserter) removalBefore(c *command) *removal {
	last := u.feed.lastRemoval
	if last != nil && last.lsn != 0 && c.place != nil && last.lsn != c.place.LSN {
		return nil
	}
	return last
}

// followsFirstHalf reports whether the delete just before a create can be taken for its other half, though their Changes do not say so.
func (u *upserter) followsFirstHalf(link connector.Link) bool {
	last := u.feed.lastRemoval
	// Where the create has kept its header, a delete without one is of another row.
	if last == nil || !u.feed.lastMayBeHalf || (link.Change != 0 && last.change == 0) {
		return false
	}
	return len(u.source.Reader().Status().Partitions) == 1
}
