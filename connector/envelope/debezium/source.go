package debezium

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// A source holds the members of a Debezium event's "source" without their quotes, nil where absent or null.
type source struct {
	db, schema, table, snapshot, time []byte
	name, version                     []byte
	lsn, sequence                     []byte // PostgreSQL
	file, pos, row, server            []byte // MySQL and MariaDB
	commitLSN, changeLSN              []byte // SQL Server and Db2
	scn, commitSCN                    []byte // Oracle
	ord                               []byte // MongoDB
}

func (s *source) read(object []byte) {
	if !jsonscan.IsObject(object) {
		return
	}
	for w := jsonscan.Walk(object, 0); w.Next(); {
		value := w.Take()
		if member := s.member(w.Key); member != nil {
			*member = jsonscan.Unquoted(jsonscan.OrNil(value))
		}
	}
}

func (s *source) member(name []byte) *[]byte {
	switch string(name) {
	case `"db"`:
		return &s.db
	case `"schema"`:
		return &s.schema
	case `"table"`, `"collection"`:
		return &s.table
	case `"snapshot"`:
		return &s.snapshot
	case `"name"`:
		return &s.name
	case `"version"`:
		return &s.version
	case `"ts_ms"`:
		return &s.time
	case `"lsn"`:
		return &s.lsn
	case `"sequence"`:
		return &s.sequence
	case `"file"`:
		return &s.file
	case `"pos"`:
		return &s.pos
	case `"row"`:
		return &s.row
	case `"server_id"`:
		return &s.server
	case `"commit_lsn"`:
		return &s.commitLSN
	case `"change_lsn"`:
		return &s.changeLSN
	case `"scn"`:
		return &s.scn
	case `"commit_scn"`:
		return &s.commitSCN
	case `"ord"`:
		return &s.ord
	}
	return nil
}

// origin returns a checksum of the connector's and the table's names. It is never zero.
func (s *source) origin() (sum uint32) {
	for _, name := range [...][]byte{s.name, s.db, s.schema, s.table} {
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
func (s *source) locate(event *decode.Event, read bool) {
	place := &event.Place
	event.Origin = s.origin()
	place.Changed = int64(jsonscan.WholeNumber(s.time))
	if string(s.snapshot) == "incremental" {
		return // Such a row is newer than the position that it comes with.
	}
	// A snapshot that a signal asks for keeps the position of the stream. One that the connector starts with has a fresh one.
	streaming := false
	switch {
	case s.commitLSN != nil:
		place.Position[0], place.Position[1] = hexadecimal(s.commitLSN)
		place.Position[2], place.Position[3] = hexadecimal(s.changeLSN)
		streaming = s.changeLSN != nil
		if read && !streaming {
			place.Position[2] = math.MaxUint64 // The snapshot has all of that commit.
		}
	case s.lsn != nil:
		// The sequence is the text of a JSON array: the last commit's lsn or null, and the event's.
		previous, _, _ := bytes.Cut(s.sequence, []byte(","))
		place.Position[0], event.Committed = jsonscan.WholeNumber(s.lsn), jsonscan.WholeNumber(bytes.Trim(previous, `[\" `))
		streaming = event.Committed != 0
		event.AfterSnapshot = s.sequence != nil && !streaming && !read
	case s.file != nil:
		number := s.file[bytes.LastIndexByte(s.file, '.')+1:]
		place.Position, place.Server = [4]uint64{jsonscan.WholeNumber(number), jsonscan.WholeNumber(s.pos), jsonscan.WholeNumber(s.row)}, uint32(jsonscan.WholeNumber(s.server))
		streaming = place.Server != 0
	case s.scn != nil:
		place.Position[0], event.Committed, event.MaybePartial = jsonscan.WholeNumber(s.scn), jsonscan.WholeNumber(s.commitSCN), true
	case s.ord != nil && !read:
		place.Position = [4]uint64{uint64(place.Changed / 1000), jsonscan.WholeNumber(s.ord)}
	}
	if read && !streaming && place.Positioned() {
		place.Snapshot, event.Marker = true, snapshotMarkers[string(s.snapshot)]
		// Before 2.0, Debezium does not mark where a table's rows begin and end.
		event.MaybePartial = event.MaybePartial || bytes.HasPrefix(s.version, []byte("1."))
	}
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
