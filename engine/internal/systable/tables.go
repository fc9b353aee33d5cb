// Package systable defines the tables in which the engine keeps its own records.
//
//	tables.go     the definitions
//	writer.go     reading and changing an object's part of one
//	publiclog.go  those that the schema weir shows
package systable

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// The tables that the engine writes itself. They are in no catalog, and are read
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
	// ClockDecisions holds each eventtime.Decision about a source's messages.
	ClockDecisions = &catalog.Object{ID: 4, Kind: catalog.Table, Name: "clock decisions", Key: []int{0, 1}, Unique: true, Columns: []catalog.Column{
		column("source", sql.Int8), column("sequence", sql.Int8), column("partition", sql.Int4),
		column("from", sql.Int8), column("to", sql.Int8), column("time", sql.Timestamptz),
	}}
	// RaiseDecisions holds, for each view, the offsets from which it had raised a partition of an idle source.
	RaiseDecisions = &catalog.Object{ID: 5, Kind: catalog.Table, Name: "raise decisions", Key: []int{0, 1, 2}, Unique: true, Columns: []catalog.Column{
		column("view", sql.Int8), column("source", sql.Int8), column("sequence", sql.Int8),
		column("partition", sql.Int4), column("from", sql.Int8), column("time", sql.Timestamptz),
	}}
	// RowMarks holds the frontiers that stored rows came behind. See package marks.
	RowMarks = &catalog.Object{ID: 6, Kind: catalog.Table, Name: "row marks", Key: []int{0, 1, 2}, Columns: []catalog.Column{
		column("owner", sql.Int8), column("input", sql.Int8), column("digest", sql.Bytea), column("frontiers", sql.Bytea),
	}}
	// MessageKeys holds which rows of a table were written under which Kafka keys. See package upsert.
	MessageKeys = &catalog.Object{ID: 9, Kind: catalog.Table, Name: "message keys", Key: []int{0, 1}, Unique: true, Columns: []catalog.Column{
		column("table", sql.Int8), column("entry", sql.Bytea), column("value", sql.Bytea),
	}}

	// RejectLogs lists the logs of rejected messages, and All every table.
	RejectLogs = []*catalog.Object{DeadLetters, LateRows}
	All        = append([]*catalog.Object{ViewErrors, ClockDecisions, RaiseDecisions, RowMarks, MessageKeys}, RejectLogs...)
)

// The columns of the logs of rejected messages. LogTimeColumn ends the head that all have, and the others are those of LateRows.
const (
	LogTimeColumn = iota + 2
	LateTimeColumn
	LateWatermarkColumn
	LateDataColumn
	LateSourceColumn
	LateInputColumn
	LateDiffColumn
)

func column(name string, kind sql.Kind) catalog.Column {
	return catalog.Column{Name: name, Type: kind.Type()}
}

// rejectLog defines a log of rejected messages, ordered by owner and arrival.
func rejectLog(id catalog.ID, name string, columns ...catalog.Column) *catalog.Object {
	head := []catalog.Column{column("owner", sql.Int8), column("sequence", sql.Int8), column("at", sql.Timestamptz)}
	return &catalog.Object{ID: id, Kind: catalog.Table, Name: name, Key: []int{0, 1}, Unique: true, Columns: append(head, columns...)}
}

// OwnedBy returns the range of a system table's rows about one object.
func OwnedBy(id catalog.ID) storage.Range {
	key := changelog.AppendWordKey(nil, int64(id))
	return storage.Range{Lo: key, Hi: changelog.KeyPrefixEnd(key)}
}

// OwnedFor returns the range of a system table's rows about one object and one of its inputs.
func OwnedFor(id, input catalog.ID) storage.Range {
	key := changelog.AppendWordKey(OwnedBy(id).Lo, int64(input))
	return storage.Range{Lo: key, Hi: changelog.KeyPrefixEnd(key)}
}
