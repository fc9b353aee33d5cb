package refill

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A difference holds the changes that turn a table's stored rows into the refilled ones.
//
// Invariant: the spool's sum is the changes in entries. When a row is compared again, its earlier change is first taken back.
type difference struct {
	table  *catalog.Object
	replay *replay
	spool  *storage.Spool
	// entries has, for each key whose row changes or is not refilled, its outcome.
	// If the row changes, the length of the stored row follows, then that row, and then the new one.
	entries *storage.Map
	// changed counts the rows that change, and counts the entries with each outcome.
	changed int64
	counts  [outcomes]int64

	// pending holds the changes that are on their way to the spool.
	pending *changelog.Batch
	// stored and entry are scratch.
	stored *changelog.Batch
	entry  []byte
}

func newDifference(table *catalog.Object, r *replay, store *storage.Store, scratch *storage.State) *difference {
	return &difference{
		table: table, replay: r, spool: store.NewSpool(compute.LayoutOf(table)), entries: scratch.Map(outcomesTable, 0),
		pending: changelog.NewBatch(table.Types(), 0), stored: changelog.NewBatch(table.Types(), 1),
	}
}

// compare adds the changes of some stored rows, whose keys have no entries.
func (d *difference) compare(stored *changelog.Batch) error {
	var keys changelog.Keys
	keys.Encode(stored, d.table.Key)
	if err := d.replay.versions.Prefetch(stored.Len(), keys.At); err != nil {
		return err
	}
	for row := range stored.Len() {
		if err := d.add(keys.At(row), stored.Row(row)); err != nil {
			return err
		}
	}
	return d.flush()
}

func (d *difference) add(key []byte, stored []sql.Value) error {
	values, result, err := d.replay.refill(key, stored)
	if err != nil {
		return err
	}
	changes := !slices.EqualFunc(stored, values, sameValue)
	if !changes && result == refilled {
		return nil
	}
	d.counts[result]++
	d.entry = append(d.entry[:0], result)
	if changes {
		d.changed++
		d.pending.AppendValues(-1, stored...)
		d.pending.AppendValues(+1, values...)
		before := changelog.AppendRow(nil, d.pending.Columns, d.pending.Len()-2)
		d.entry = append(binary.AppendUvarint(d.entry, uint64(len(before))), before...)
		d.entry = changelog.AppendRow(d.entry, d.pending.Columns, d.pending.Len()-1)
	}
	if err := d.entries.Put(key, d.entry); err != nil {
		return err
	}
	return d.flushIfFull()
}

// takeBack removes a key's entry and its change, if it has any.
func (d *difference) takeBack(key []byte) error {
	entry, found, err := d.entries.Get(key)
	if !found || err != nil {
		return err
	}
	d.counts[entry[0]]--
	if len(entry) > 1 {
		d.changed--
		length, lengthBytes := binary.Uvarint(entry[1:])
		rows := entry[1+lengthBytes:]
		d.pending.AppendEncoded(rows[:length], +1)
		d.pending.AppendEncoded(rows[length:], -1)
	}
	if err := d.entries.Delete(key); err != nil {
		return err
	}
	return d.flushIfFull()
}

// revise compares again the row that a snapshot has under a key, if it has one. The caller flushes.
func (d *difference) revise(key []byte, rows *storage.Snapshot) error {
	if err := d.takeBack(key); err != nil {
		return err
	}
	d.stored.Reset()
	if err := rows.Get(d.table.StoredAt(), key, d.stored); err != nil || d.stored.Len() == 0 {
		return err
	}
	return d.add(key, d.stored.Row(0))
}

// flushIfFull bounds the pending changes in bytes, since a refilled row may be far wider than the stored one.
func (d *difference) flushIfFull() error {
	if d.pending.Size() < changelog.BatchBytes {
		return nil
	}
	return d.flush()
}

func (d *difference) flush() error {
	err := d.spool.Add(d.pending)
	d.pending.Reset()
	return err
}

// warnings tells of the rows that could not be refilled.
func (d *difference) warnings() (warnings []*sql.Error) {
	const hint = "Have the upstream system send those rows again. With Debezium, an incremental snapshot does that."
	if n := d.counts[kept]; n > 0 {
		warnings = append(warnings, sql.Errorf(sql.Warning, "table %q has %s whose last message cannot be read again", d.table.Name, countRows(n)).
			WithDetail("Such rows are kept as they were.").WithHint(hint))
	}
	if n := d.counts[partlyRefilled]; n > 0 {
		warnings = append(warnings, sql.Errorf(sql.Warning, "table %q has %s with a value that no remaining message is known to hold", d.table.Name, countRows(n)).
			WithDetail("An update left the value out as unchanged. It stays NULL.").WithHint(hint))
	}
	return warnings
}

func countRows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return strconv.FormatInt(n, 10) + " rows"
}
