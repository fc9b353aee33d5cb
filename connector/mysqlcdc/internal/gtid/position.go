package gtid

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weirdb/weir/connector/upstream"
)

// A Position is a place between two transactions of a binary log.
//
// Its text is the set as MySQL spells it, and then whatever else is known:
//
//	3e11fa47-…:1-90; last 3e11fa47-…:90 at 1798864800000000; prepared 3e11fa47-…:87
type Position struct {
	// Executed has the transactions before the place.
	Executed Set
	// Last is the one of those that was read last, if any was.
	Last Landmark
	// Prepared has those that prepare an XA transaction whose outcome comes later. A reader needs their rows again.
	Prepared Set
}

// A Landmark tells one history from another with the same GTIDs. A server gives
// numbers out again after it has been reset or restored, or has lost its log's end.
type Landmark struct {
	ID ID
	// Committed is the time of the commit on the server that made it, in microseconds. It is zero if it is not known.
	Committed uint64
}

// noTransactions stands for the empty set, since an empty position means something else to the engine.
const noTransactions = "none"

// Text returns the position in the form that is stored.
func (p Position) Text() upstream.Position {
	text := cmp.Or(p.Executed.String(), noTransactions)
	if p.Last.Committed != 0 {
		text += "; last " + p.Last.ID.String() + " at " + strconv.FormatUint(p.Last.Committed, 10)
	}
	if !p.Prepared.IsEmpty() {
		text += "; prepared " + p.Prepared.String()
	}
	return upstream.Position(text)
}

// Position returns the text of the place after the set's transactions.
func (s Set) Position() upstream.Position { return Position{Executed: s}.Text() }

// markerPrefix begins the text of a Marker.
const markerPrefix = "at "

// Marker returns the text that stands for one transaction, wherever that is in a log. It is never stored as a source's position.
// The set of those before it would not do, since two servers may have logged the same transactions in different orders.
func (id ID) Marker() upstream.Position { return upstream.Position(markerPrefix + id.String()) }

// Covers reports whether every transaction before b is also before a. A Marker covers the positions that lack its transaction.
func Covers(a, b upstream.Position) bool {
	beforeB, err := Before(b)
	if err != nil {
		return false
	}
	if marked, isMarker := strings.CutPrefix(string(a), markerPrefix); isMarker {
		transaction, err := Parse(marked)
		return err == nil && !beforeB.Covers(transaction)
	}
	beforeA, err := Before(a)
	return err == nil && beforeA.Covers(beforeB)
}

// Before returns the transactions before a stored position.
func Before(position upstream.Position) (Set, error) {
	executed, _, _ := strings.Cut(string(position), ";")
	if executed == noTransactions {
		return Set{}, nil
	}
	return Parse(executed)
}

// ParsePosition reads what Text wrote.
func ParsePosition(position upstream.Position) (p Position, err error) {
	p.Executed, err = Before(position)
	if err != nil {
		return p, err
	}
	rest, prepared, _ := strings.Cut(string(position), "; prepared ")
	p.Prepared, err = Parse(prepared)
	if err != nil {
		return p, err
	}
	_, last, hasLast := strings.Cut(rest, "; last ")
	if !hasLast {
		return p, nil
	}
	id, committed, _ := strings.Cut(last, " at ")
	// A time that cannot be read is one that is not known.
	p.Last.Committed, _ = strconv.ParseUint(committed, 10, 64)
	err = p.Last.ID.UnmarshalText([]byte(id))
	return p, err
}
