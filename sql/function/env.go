package function

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/meter"
)

// An Env is all that a result may depend on besides its arguments. The zero
// value serves expressions that are at most Zoned, in UTC.
type Env struct {
	// Zone is the time zone; nil means UTC. Kernels read it through Call.Zone.
	Zone *time.Location
	// Style chooses the text forms of values. That of a materialized view is always zero.
	Style codec.Style
	// Now is the time of the transaction or step, in microseconds.
	Now int64
	// StatementTime is when the statement began. Zero means Now.
	StatementTime int64
	// Params holds the statement's parameters.
	Params []sql.Value
	// Session, Sequences and Catalog are nil outside a client's statement.
	Session   Session
	Sequences Sequences
	Catalog   Catalog
	// RowLocks is nil unless the statement locks rows.
	RowLocks RowLocks

	// The fields below change no result.

	// Interrupter, unless nil, can stop a long evaluation.
	Interrupter meter.Interrupter
	// MaxBytes, if positive, stops an evaluation that computes more than this for one row.
	MaxBytes int64
	// Run, unless zero, identifies the values of Zone, Style and Params. What is
	// computed from them and from constants is kept while it stays the same.
	Run uint64
}

// Location returns the time zone. e may be nil.
func (e *Env) Location() *time.Location {
	if e == nil || e.Zone == nil {
		return time.UTC
	}
	return e.Zone
}

// TextStyle returns Style. e may be nil.
func (e *Env) TextStyle() codec.Style {
	if e == nil {
		return codec.Style{}
	}
	return e.Style
}

// Unstyled returns e with the default text forms. e may be nil.
func (e *Env) Unstyled() *Env {
	if e.TextStyle() == (codec.Style{}) {
		return e
	}
	plain := *e
	plain.Style = codec.Style{}
	return &plain
}

// DataClock returns the clock by which a row's text is read. It refuses 'now'. e may be nil.
func (e *Env) DataClock() datetime.Clock {
	return datetime.Clock{Zone: e.Location(), Style: e.TextStyle().Style}
}

// LiteralClock is DataClock with 'now' at Now.
func (e *Env) LiteralClock() datetime.Clock {
	clock := e.DataClock()
	clock.Now = func() time.Time { return time.UnixMicro(e.Now) }
	return clock
}

// A Session answers the functions that describe a connection.
type Session interface {
	User() string
	Database() string
	// SearchPath lists the existing schemas of the search path, in order.
	SearchPath() []string
	// TempSchema names the session's temporary schema. It is empty until that exists.
	TempSchema() string
	BackendPID() int32
	// Setting returns a parameter as SHOW prints it.
	Setting(name string) (value string, ok bool)
	// Set changes a parameter, until the transaction ends if local.
	Set(name, value string, local bool) error
}

// Sequences answers nextval and its kin. A sequence is named by its OID.
type Sequences interface {
	Next(sequence uint32) (int64, error)
	Current(sequence uint32) (int64, error)
	// Last is Current of the sequence that the session last called Next on.
	Last() (int64, error)
	Set(sequence uint32, value int64, called bool) error
	// Position returns what Set would take to put a sequence where it stands. It checks no privilege.
	Position(sequence uint32) (value int64, called bool, err error)
}
