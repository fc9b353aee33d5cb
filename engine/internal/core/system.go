package core

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// The tables that the core writes itself. They are in no catalog, and are read
// with Snapshot.Scan. The first column of each is the id of the object that a
// row is about.
var (
	// ViewErrors has a row for each failure, whose weight is the number of rows that fail so.
	ViewErrors = &catalog.Object{ID: 1, Kind: catalog.Table, Name: "view errors", Key: []int{0, 1, 2}, Columns: []catalog.Column{
		column("view", sql.Int8), column("sqlstate", sql.Text), column("message", sql.Text),
	}}
	// DeadLetters holds the messages that could not be decoded.
	DeadLetters = rejectLog(2, "dead letters",
		column("partition", sql.Int4), column("position", sql.Int8), column("payload", sql.Bytea), column("error", sql.Text))
	// LateRows holds the rows that each view has left out. Rows of format 1 belong to their source, and end with data.
	LateRows = rejectLog(3, "late rows", column("event_time", sql.Timestamptz), column("watermark", sql.Timestamptz), column("data", sql.JSONB),
		column("source", sql.Int8), column("input", sql.Int8), column("diff", sql.Int8))
	// clockDecisions holds each eventtime.Decision about a source's messages.
	clockDecisions = &catalog.Object{ID: 4, Kind: catalog.Table, Name: "clock decisions", Key: []int{0, 1}, Unique: true, Columns: []catalog.Column{
		column("source", sql.Int8), column("sequence", sql.Int8), column("partition", sql.Int4),
		column("from", sql.Int8), column("to", sql.Int8), column("time", sql.Timestamptz),
	}}
	// raiseDecisions holds, for each view, the offsets from which it had raised a partition of an idle source.
	raiseDecisions = &catalog.Object{ID: 5, Kind: catalog.Table, Name: "raise decisions", Key: []int{0, 1, 2}, Unique: true, Columns: []catalog.Column{
		column("view", sql.Int8), column("source", sql.Int8), column("sequence", sql.Int8),
		column("partition", sql.Int4), column("from", sql.Int8), column("time", sql.Timestamptz),
	}}
	// rowMarks holds the frontiers that stored rows came behind. See marks.go.
	rowMarks = &catalog.Object{ID: 6, Kind: catalog.Table, Name: "row marks", Key: []int{0, 1, 2}, Columns: []catalog.Column{
		column("owner", sql.Int8), column("input", sql.Int8), column("digest", sql.Bytea), column("frontiers", sql.Bytea),
	}}
	// messageKeyTable holds which rows of a table were written under which Kafka keys. See messagekeys.go.
	messageKeyTable = &catalog.Object{ID: 9, Kind: catalog.Table, Name: "message keys", Key: []int{0, 1}, Unique: true, Columns: []catalog.Column{
		column("table", sql.Int8), column("entry", sql.Bytea), column("value", sql.Bytea),
	}}

	rejectLogs   = []*catalog.Object{DeadLetters, LateRows}
	systemTables = append([]*catalog.Object{ViewErrors, clockDecisions, raiseDecisions, rowMarks, messageKeyTable}, rejectLogs...)
)

const (
	logTimeColumn       = 2
	markFrontiersColumn = 3
)

func column(name string, kind sql.Kind) catalog.Column {
	return catalog.Column{Name: name, Type: kind.Type()}
}

// rejectLog defines a log of rejected messages, ordered by owner and arrival.
func rejectLog(id catalog.ID, name string, columns ...catalog.Column) *catalog.Object {
	head := []catalog.Column{column("owner", sql.Int8), column("sequence", sql.Int8), column("at", sql.Timestamptz)}
	return &catalog.Object{ID: id, Kind: catalog.Table, Name: name, Key: []int{0, 1}, Unique: true, Columns: append(head, columns...)}
}

// ownedBy returns the range of a system table's rows about one object.
func ownedBy(id catalog.ID) storage.Range {
	key := changelog.AppendWordKey(nil, int64(id))
	return storage.Range{Lo: key, Hi: changelog.KeyPrefixEnd(key)}
}

// ownedFor returns the range of a system table's rows about one object and one of its inputs.
func ownedFor(id, input catalog.ID) storage.Range {
	key := changelog.AppendWordKey(ownedBy(id).Lo, int64(input))
	return storage.Range{Lo: key, Hi: changelog.KeyPrefixEnd(key)}
}

// firstOwner returns the owner of the first row in a range of a system table, or zero if it is empty.
func (s *sequencer) firstOwner(table *catalog.Object, keys storage.Range) (owner catalog.ID, err error) {
	_, err = s.latest().Scan(table.ID, storage.Scan{Range: keys, Limit: 1}, func(b *changelog.Batch) error {
		owner = catalog.ID(b.Columns[0].Words[0])
		return nil
	})
	return owner, err
}

func (s *sequencer) hasRows(table *catalog.Object, keys storage.Range) (bool, error) {
	owner, err := s.firstOwner(table, keys)
	return owner != 0, err
}

// retractWhile passes on the retractions of a range's first rows, for as long as they match.
func (s *sequencer) retractWhile(id catalog.ID, keys storage.Range, emit func(*changelog.Batch), match func(*changelog.Batch, int) bool) (err error) {
	scan, matching := storage.Scan{Range: keys, Limit: changelog.BatchRows}, true
	for matching {
		scan.Resume, err = s.latest().Scan(id, scan, func(b *changelog.Batch) error {
			retractions := b.Empty(0)
			for row := 0; row < b.Len() && matching; row++ {
				if matching = match(b, row); matching {
					retractions.AppendRow(b, row, -b.Weights[row])
				}
			}
			emit(retractions)
			return nil
		})
		if err != nil || scan.Resume == nil {
			break
		}
	}
	return err
}

func everyRow(*changelog.Batch, int) bool { return true }

// forget removes a system table's rows about one object. It skips the journal,
// so it is for changes of the catalog and for objects that were never in it.
func (s *sequencer) forget(table *catalog.Object, owner catalog.ID) error {
	return s.forgetRange(table, ownedBy(owner))
}

func (s *sequencer) forgetRange(table *catalog.Object, keys storage.Range) error {
	var retractions []*changelog.Batch
	err := s.retractWhile(table.ID, keys, func(b *changelog.Batch) { retractions = append(retractions, b) }, everyRow)
	if err != nil || len(retractions) == 0 {
		return err
	}
	s.outdate()
	return s.nodes[table.ID].rows.Apply(retractions...)
}

// moveRows gives a range of a system table's rows another owner. It skips the journal, as forget does.
func (s *sequencer) moveRows(table *catalog.Object, keys storage.Range, to catalog.ID) error {
	var moved []*changelog.Batch
	_, err := s.latest().Scan(table.ID, storage.Scan{Range: keys}, func(b *changelog.Batch) error {
		moved = append(moved, withColumn(b, 0, sql.Int8.Type(), slices.Repeat([]int64{int64(to)}, b.Len())))
		return nil
	})
	if err != nil {
		return err
	}
	defer s.outdate()
	return errors.Join(s.forgetRange(table, keys), s.nodes[table.ID].rows.Apply(moved...))
}

// sweepSystemTables forgets the rows about views whose backfill a crash cut short.
func (s *sequencer) sweepSystemTables() error {
	for _, table := range systemTables {
		for rest := (storage.Range{}); ; {
			owner, err := s.firstOwner(table, rest)
			if err == nil && owner != 0 && s.nodes[owner] == nil {
				err = s.forget(table, owner)
			}
			if err != nil {
				return err
			}
			if owner == 0 {
				break
			}
			rest.Lo = ownedBy(owner).Hi
		}
	}
	return nil
}
