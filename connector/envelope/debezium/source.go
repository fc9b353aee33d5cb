package debezium

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// The members of an event's "source".
const (
	sourceDatabase = iota
	sourceSchema
	sourceTable
	sourceCollection
	sourceSnapshot
	sourceTime
	sourceName
	sourceVersion
	sourceConnector
	sourceLSN // PostgreSQL
	sourceSequence
	sourceFile // MySQL and MariaDB
	sourcePosition
	sourceRow
	sourceServer
	sourceCommitLSN // SQL Server and Db2
	sourceChangeLSN
	sourceSCN // Oracle
	sourceCommitSCN
	sourceOrdinal // MongoDB
)

var sourceNames = []string{
	sourceDatabase: `"db"`, sourceSchema: `"schema"`, sourceTable: `"table"`, sourceCollection: `"collection"`,
	sourceSnapshot: `"snapshot"`, sourceTime: `"ts_ms"`, sourceName: `"name"`, sourceVersion: `"version"`, sourceConnector: `"connector"`,
	sourceLSN: `"lsn"`, sourceSequence: `"sequence"`,
	sourceFile: `"file"`, sourcePosition: `"pos"`, sourceRow: `"row"`, sourceServer: `"server_id"`,
	sourceCommitLSN: `"commit_lsn"`, sourceChangeLSN: `"change_lsn"`,
	sourceSCN: `"scn"`, sourceCommitSCN: `"commit_scn"`, sourceOrdinal: `"ord"`,
}

// A source is the member of that name in an event.
type source struct{ *jsonscan.Picker }

// has reports whether a member is there, and not null.
func (s source) has(name int) bool { return s.Value(name) != nil }

// text returns a member without its quotes, or nil if it is absent or null.
func (s source) text(name int) []byte { return jsonscan.Unquoted(s.Value(name)) }

// table returns the name of the table or the collection, whichever comes last.
func (s source) table() []byte {
	if s.At(sourceCollection) > s.At(sourceTable) {
		return s.text(sourceCollection)
	}
	return s.text(sourceTable)
}

// origin returns a checksum of the connector's and the table's names. It is never zero.
func (s source) origin() (sum uint32) {
	for _, name := range [...][]byte{s.text(sourceName), s.text(sourceDatabase), s.text(sourceSchema), s.table()} {
		for _, c := range name {
			sum = 31*sum + uint32(c)
		}
		sum *= 31
	}
	return sum<<1 | 1
}

var snapshotMarkers = map[string]decode.SnapshotMarker{
	"true": decode.Within, "first": decode.First, "first_in_data_collection": decode.FirstOfTable, "last_in_data_collection": decode.LastOfTable, "last": decode.Last,
}

// locate fills in an event's place. read says that its row was read from the table and not from the log.
func (s source) locate(event *decode.Event, read bool) {
	place := &event.Place
	event.Origin = s.origin()
	place.Changed = int64(s.Number(sourceTime))
	if string(s.text(sourceSnapshot)) == "incremental" {
		return // Such a row is newer than the position that it comes with.
	}
	// A snapshot that a signal asks for keeps the position of the stream. One that the connector starts with has a fresh one.
	streaming := false
	switch {
	case s.has(sourceCommitLSN):
		place.Position[0], place.Position[1] = hexadecimal(s.text(sourceCommitLSN))
		place.Position[2], place.Position[3] = hexadecimal(s.text(sourceChangeLSN))
		streaming = s.has(sourceChangeLSN)
		if read && !streaming {
			place.Position[2] = math.MaxUint64 // The snapshot has all of that commit.
		}
	case s.has(sourceLSN):
		place.Position[0], event.Committed = s.Number(sourceLSN), lastCommit(s.text(sourceSequence))
		streaming = event.Committed != 0
		event.AfterSnapshot = s.has(sourceSequence) && !streaming && !read
	case s.has(sourceFile):
		file := s.text(sourceFile)
		number := file[bytes.LastIndexByte(file, '.')+1:]
		place.Position, place.Server = [4]uint64{jsonscan.WholeNumber(number), s.Number(sourcePosition), s.Number(sourceRow)}, uint32(s.Number(sourceServer))
		streaming = place.Server != 0
	case s.has(sourceSCN):
		place.Position[0], event.Committed, event.MaybePartial = s.Number(sourceSCN), s.Number(sourceCommitSCN), true
	case s.has(sourceOrdinal) && !read:
		place.Position = [4]uint64{uint64(place.Changed / 1000), s.Number(sourceOrdinal)}
	}
	if read && !streaming && place.Positioned() {
		place.Snapshot, event.Marker = true, snapshotMarkers[string(s.text(sourceSnapshot))]
		// Before 2.0, Debezium does not mark where a table's rows begin and end.
		event.MaybePartial = event.MaybePartial || bytes.HasPrefix(s.text(sourceVersion), []byte("1."))
	}
}

// lastCommit returns the first element of PostgreSQL's sequence, or zero if that is no number.
// The sequence is the text of a JSON array: the last commit's lsn or null, and the event's.
func lastCommit(sequence []byte) uint64 {
	first, _, _ := bytes.Cut(sequence, []byte(","))
	return jsonscan.WholeNumber(bytes.Trim(first, `[\" `))
}

// hexadecimal returns the 128 bits of an LSN such as 00000025:00000d08:0025.
func hexadecimal(lsn []byte) (high, low uint64) {
	for _, c := range lsn {
		if digit := bytes.IndexByte([]byte("0123456789abcdef"), c|0x20); digit >= 0 {
			high, low = high<<4|low>>60, low<<4|uint64(digit)
		}
	}
	return high, low
}
