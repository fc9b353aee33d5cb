package binlog

import (
	"encoding/binary"
	"math/bits"

	"github.com/go-mysql-org/go-mysql/replication"
)

// An Event is one step of a committed transaction, or a sign of life between two.
type Event struct {
	Kind Kind
	// Size is the bytes that it took in the log.
	Size int
	// Rows is set for Changes, and is valid until the next event is read.
	Rows *Rows
	// Statement is set for Definition.
	Statement *Statement
}

// A Kind says what an Event is.
type Kind int

// The kinds.
const (
	nothing Kind = iota
	// Heartbeat says that the server has had nothing to send for a while.
	Heartbeat
	// Begin comes first in a transaction.
	Begin
	// Changes has some rows that were inserted, updated or deleted in one table.
	Changes
	// Definition is a statement that is a transaction by itself, as DDL is.
	Definition
	// Opaque may have changed any table. It is a statement that was logged in place of
	// its rows, or the commit of an XA transaction that was prepared before the log begins.
	Opaque
	// Undo says that some of the transaction's Changes so far were rolled back. MySQL
	// leaves them in the log if the transaction also did what cannot be rolled back.
	Undo
	// Commit comes last in a transaction. The reader's position has moved.
	Commit
)

// Rows are row images that have not been decoded yet, since most tables are not wanted.
type Rows struct {
	// Table describes the table as it was.
	Table *replication.TableMapEvent
	// Layout is the bytes of that. Rows with the same layout have the same columns.
	Layout []byte

	event *replication.RowsEvent
	body  []byte
	start int
}

// Inserts reports whether each image is a new row.
func (r *Rows) Inserts() bool { return r.event.Type() == replication.EnumRowsEventTypeInsert }

// Deletes reports whether each image is an old row. If neither this nor Inserts holds, old and new rows alternate.
func (r *Rows) Deletes() bool { return r.event.Type() == replication.EnumRowsEventTypeDelete }

// ChecksForeignKeys reports whether the actions of foreign keys were in force.
func (r *Rows) ChecksForeignKeys() bool {
	const noForeignKeyChecks = 0x02
	return r.event.Flags&noForeignKeyChecks == 0
}

// Whole reports whether each image has the whole value of every column.
func (r *Rows) Whole() bool {
	// An update that gives only the differences of JSON values is of a type that the library has no name for.
	if r.event.Type() == replication.EnumRowsEventTypeUnknown {
		return false
	}
	return r.hasAll(r.event.ColumnBitmap1) && (r.event.ColumnBitmap2 == nil || r.hasAll(r.event.ColumnBitmap2))
}

func (r *Rows) hasAll(bitmap []byte) bool {
	for i, b := range bitmap {
		if bits.TrailingZeros8(^b) < min(8, int(r.event.ColumnCount)-8*i) {
			return false
		}
	}
	return true
}

// Images returns the values of each image, in the order of the table map's columns.
func (r *Rows) Images() ([][]any, error) {
	if r.event.Rows != nil {
		return r.event.Rows, nil
	}
	if err := r.event.DecodeData(r.start, r.body); err != nil {
		return nil, corrupt(err)
	}
	return r.event.Rows, nil
}

// A Statement is SQL as a client sent it.
type Statement struct {
	Text []byte
	// Database is the client's default one.
	Database string
	// Collation is the number of one whose character set is that of the Text.
	Collation uint64
	// SQLMode has the bits of the client's sql_mode.
	SQLMode uint64
	// Temporary says that a table which it names may be a temporary one.
	Temporary bool
}

// These are the codes of the settings that come first in a query event.
const (
	settingFlags         = 0
	settingSQLMode       = 1
	settingAutoIncrement = 3
	settingCharsets      = 4
	settingCatalog       = 6
)

func newStatement(header *replication.EventHeader, query *replication.QueryEvent) *Statement {
	s := &Statement{Text: query.Query, Database: string(query.Schema), Temporary: header.Flags&replication.LOG_EVENT_THREAD_SPECIFIC_F != 0}
	for settings := query.StatusVars; len(settings) > 0; {
		code, value := settings[0], settings[1:]
		switch code {
		case settingFlags, settingAutoIncrement:
			settings = value[4:]
		case settingSQLMode:
			s.SQLMode = binary.LittleEndian.Uint64(value)
			settings = value[8:]
		case settingCatalog:
			settings = value[1+int(value[0]):]
		case settingCharsets:
			s.Collation = uint64(binary.LittleEndian.Uint16(value))
			return s
		default:
			return s
		}
	}
	return s
}
