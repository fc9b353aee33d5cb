package refill

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/upsert"
	"github.com/weirdb/weir/storage"
)

// The tables of a job's scratch state.
const (
	versionsTable storage.TableID = iota
	oldKeysTable
	messageKeysTable
	outcomesTable
	touchedTable
	touchedOrderTable
)

// maxVersions bounds the versions that are kept of one key. The earliest go first.
const maxVersions = 8

// A replay remembers, for each key, the last row that each partition or file has given it.
// A key nearly always has one such version. If it has several, its stored row tells which of them the table took.
type replay struct {
	table   *catalog.Object
	sources *ingest.Sources
	// read is the position that has been reached.
	read connector.Position
	// incomplete says that some messages are gone, or cannot be decoded.
	incomplete bool

	// versions has those of each primary key, from the earliest to the latest.
	versions *storage.Map
	// oldKeys has the version that each change of key began with. The value is empty if that is not known, or if the change has recurred.
	oldKeys *storage.Map
	// messageKeys has the primary key last written under each message key that does not spell it.
	messageKeys *storage.Map

	// deleted, unless nil, is the version that the last command deleted.
	deleted *version
	// onePartition says that the order in which messages are read is the only one.
	onePartition bool

	keys    changelog.Keys
	scratch *changelog.Batch
	value   []byte
}

func newReplay(table *catalog.Object, sources *ingest.Sources, scratch *storage.State) *replay {
	return &replay{
		table: table, sources: sources, scratch: changelog.NewBatch(table.Types(), 1),
		versions: scratch.Map(versionsTable, 0), oldKeys: scratch.Map(oldKeysTable, 0), messageKeys: scratch.Map(messageKeysTable, 0),
	}
}

// readTo replays the messages up to a position. Unless it is nil, replayed is given the rows of each chunk afterwards.
func (r *replay) readTo(ctx context.Context, until connector.Position, replayed func(*changelog.Batch) error) error {
	if r.read.Reached(until) && until.Reached(r.read) {
		return nil
	}
	options := r.sources.ReadOptions(nil)
	options.From, options.Until, options.Wake = r.read, &until, nil
	reader, err := connector.Open(connector.WithoutTransactions(r.table), options)
	if err != nil {
		return ingest.NameFault(r.table, err)
	}
	defer reader.Close()
	r.onePartition = len(until.Offsets) == 1
	for {
		chunk, err := reader.Next(ctx)
		r.incomplete = r.incomplete || len(reader.Status().Warnings) > 0
		switch {
		case errors.Is(err, io.EOF):
			r.read = until
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return ingest.NameFault(r.table, err)
		}
		if err := r.applyChunk(chunk, replayed); err != nil {
			return err
		}
		chunk.Release()
	}
}

func (r *replay) applyChunk(c *connector.Chunk, replayed func(*changelog.Batch) error) error {
	r.incomplete = r.incomplete || len(c.DeadLetters) > 0
	if c.Rows.Len() == 0 {
		return nil
	}
	rows := r.sources.Complete(r.table, c.Rows, 0)
	r.keys.Encode(rows, r.table.Key)
	if err := r.versions.Prefetch(rows.Len(), r.keys.At); err != nil {
		return err
	}
	for row := range rows.Len() {
		m := messageAt(c, row)
		m.key = r.keys.At(row)
		var err error
		switch {
		case len(c.Commands) == 0 || c.Commands[row] == connector.Upsert:
			m.row = changelog.AppendRow(nil, rows.Columns, row)
			err = r.store(m)
		case c.Commands[row] == connector.Delete:
			err = r.noteDelete(m)
		}
		if err != nil {
			return err
		}
	}
	if replayed == nil {
		return nil
	}
	return replayed(rows)
}

// A message is what one row of a chunk says. Its version has yet to be given the values that it leaves out.
type message struct {
	version
	key       []byte
	link      connector.Link
	unchanged []connector.Cell
}

func messageAt(c *connector.Chunk, row int) *message {
	m := &message{link: c.LinkOf(row)}
	if c.Files != nil {
		m.Stream, m.Time = c.Files.File.Number, int64(c.Files.File.Number)
	} else {
		m.Stream = c.Partition
	}
	if c.Files == nil && len(c.Timestamps) > 0 {
		m.Time = c.Timestamps[row]
	}
	event := sort.Search(len(c.Events), func(i int) bool { return c.Events[i].Offset >= c.Offsets[row] })
	if event < len(c.Events) && c.Events[event].Offset == c.Offsets[row] {
		m.Place, m.Origin = c.Events[event].Place, c.Events[event].Origin
	}
	firstCell := func(row int) int {
		return sort.Search(len(c.Unchanged), func(i int) bool { return int(c.Unchanged[i].Row) >= row })
	}
	m.unchanged = c.Unchanged[firstCell(row):firstCell(row+1)]
	return m
}

func load(from *storage.Map, key []byte) ([]version, error) {
	stored, _, err := from.Get(key)
	if err != nil {
		return nil, err
	}
	return decodeVersions(stored)
}

func (r *replay) save(to *storage.Map, key []byte, versions ...version) (err error) {
	r.value, err = appendVersions(r.value[:0], versions...)
	if err != nil {
		return err
	}
	return to.Put(key, r.value)
}

// predecessor returns the version that a message follows, if that is known, and marks the message if it is a repeat.
func (r *replay) predecessor(m *message, versions []version) *version {
	// Files are read one after another. Partitions are read side by side, so another's version may not be its last.
	inOrder := connector.TraitsOf(r.table).CountsBytes
	for i, v := range slices.Backward(versions) {
		if v.Repeat || (v.Stream != m.Stream && (!inOrder || v.Time > m.Time)) {
			continue
		}
		m.Repeat = m.precedes(&v)
		if m.Repeat {
			return nil
		}
		return &versions[i]
	}
	return nil
}

// store makes an upsert the latest version of its key in its stream. A repeat is kept beside that, since the table may or may not have applied it.
func (r *replay) store(m *message) error {
	versions, err := load(r.versions, m.key)
	if err != nil {
		return err
	}
	former, err := r.formerRow(m, r.predecessor(m, versions))
	if err != nil {
		return err
	}
	r.inherit(m, former)
	r.deleted = nil
	versions = slices.DeleteFunc(versions, func(v version) bool { return v.Stream == m.Stream && (v.Repeat || !m.Repeat) })
	place := len(versions)
	for place > 0 && comesBefore(&m.version, &versions[place-1]) {
		place--
	}
	versions = slices.Insert(versions, place, m.version)
	if len(versions) > maxVersions {
		versions = versions[1:]
	}
	return r.save(r.versions, m.key, versions...)
}

// comesBefore orders two versions of a key by the upstream log, or failing that by time.
func comesBefore(a, b *version) bool {
	return a.precedes(b) || (!b.precedes(a) && a.Time < b.Time)
}

// formerRow returns what an upsert's row was before it, or nil. That is its key's last version, unless the row has had another key.
func (r *replay) formerRow(m *message, last *version) (*version, error) {
	if m.link.MessageKey != (connector.KeyDigest{}) {
		lastKey, _, err := r.messageKeys.Get(m.link.MessageKey[:])
		if err != nil {
			return nil, err
		}
		if m.link.Replaces && !bytes.Equal(lastKey, m.key) {
			last = nil
		}
		if err := r.messageKeys.Put(m.link.MessageKey[:], m.key); err != nil {
			return nil, err
		}
	}
	switch {
	case m.link.Half == connector.NewKeyAtOnce, m.link.Half == connector.NewKey && m.link.Change == 0 && r.onePartition:
		return r.deleted, nil
	case m.link.Half == connector.NewKey:
		return nil, nil
	default:
		return last, nil
	}
}

// inherit gives an upsert the values that it leaves out, from the row that it was before. That is nil if it is not known.
func (r *replay) inherit(m *message, former *version) {
	if len(m.unchanged) == 0 {
		return
	}
	r.scratch.Reset()
	r.scratch.AppendEncoded(m.row, 1)
	values := r.scratch.Row(0)
	m.cells = make([]byte, len(values))
	for _, cell := range m.unchanged {
		column := int(cell.Column)
		switch {
		case former == nil && cell.Kind == connector.NullUnlessLarge:
		case former == nil && m.link.Half == connector.NewKey && m.link.Change != 0:
			m.cells[column], m.Change = inOldKey, m.link.Change
		case former == nil && cell.Kind == connector.Kept:
			m.cells[column] = missing
		case former == nil:
			m.cells[column] = unmentioned
		case former.state(column) != known:
			m.cells[column], m.Change = former.state(column), former.Change
		default:
			value := changelog.RowValue(former.row, column, r.table.Columns[column].Type)
			if cell.Kind != connector.NullUnlessLarge {
				values[column] = value
			} else if upsert.MayBeToasted(value, former.row, cell) {
				m.cells[column] = missing
			}
		}
	}
	r.scratch.AppendValues(1, values...)
	m.row = changelog.AppendRow(nil, r.scratch.Columns, 1)
}

// noteDelete remembers the row of a delete that may be the first half of a change of key.
func (r *replay) noteDelete(m *message) error {
	if m.link.Redundant {
		return nil
	}
	versions, err := load(r.versions, m.key)
	if err != nil {
		return err
	}
	r.deleted = r.predecessor(m, versions)
	byValue := m.link.Naming == connector.ByValue && !m.link.HasZero
	namesRow := m.link.MessageKey == (connector.KeyDigest{}) || byValue || m.link.Naming == connector.ByKeyMembers
	if !namesRow {
		r.deleted = nil
	}
	if m.link.Change == 0 || m.Repeat {
		return nil
	}
	return r.noteOldKey(m.link.Change, r.deleted)
}

// noteOldKey stores the version that a change of key began with, which is nil if it is not known.
func (r *replay) noteOldKey(change uint64, old *version) error {
	key := numberKey(change)
	stored, recurs, err := r.oldKeys.Get(key)
	if err != nil {
		return err
	}
	earlier, err := decodeVersions(stored)
	if err != nil {
		return err
	}
	// Nothing tells which second half belongs to which first, so the first halves must be alike.
	if old == nil || (recurs && (len(earlier) == 0 || !sameValues(&earlier[0], old))) {
		return r.save(r.oldKeys, key)
	}
	return r.save(r.oldKeys, key, *old)
}

func sameValues(a, b *version) bool {
	return bytes.Equal(a.row, b.row) && bytes.Equal(a.cells, b.cells) && a.Change == b.Change
}
