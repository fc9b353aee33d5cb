package delay

import (
	"time"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A move is the simplest kind of function from one time to another. Every function
// of now() that a view may compare with is a chain of moves. A date is its midnight.
type move struct {
	kind moveKind
	// by is the microseconds of a shift or of a short cut, or the months of addMonths.
	by int64
	// unit is that of a cut, and length is one of it.
	unit   datetime.Unit
	length datetime.Interval
}

type moveKind int

const (
	toLocal   moveKind = iota // from an instant to what the clocks show
	fromLocal                 // and back
	shift
	addMonths
	cut        // date_trunc of a local time
	shortCut   // date_trunc of an instant, to an hour or less
	toInfinity // the addition of an infinite interval, whose sign is by
)

// farthest bounds the times that are moved. The clock reaches none beyond it, and sums of two do not overflow.
const farthest = 1 << 62

func isFar(t int64) bool { return t <= -farthest || t >= farthest }

// apply returns the time that t moves to.
func (m move) apply(t int64, zone *time.Location) int64 {
	if isFar(t) {
		return t
	}
	var moved int64
	var err error
	switch m.kind {
	case shift:
		return flow.Shift(t, m.by)
	case toInfinity:
		if m.by < 0 {
			return datetime.NegInfinity
		}
		return datetime.PosInfinity
	case shortCut:
		return t - flow.Modulo(t+datetime.Offset(t, zone), m.by)
	case toLocal:
		moved, err = datetime.ToLocal(t, zone)
	case fromLocal:
		moved, err = datetime.FromLocal(t, zone)
	case addMonths:
		moved, err = datetime.AddInterval(t, datetime.Interval{Months: int32(m.by)}, time.UTC)
	case cut:
		moved, err = datetime.Truncate(m.unit, t, sql.Timestamp, time.UTC)
	}
	switch {
	case err == nil:
		return moved
	case m.kind == addMonths && m.by > 0:
		return farthest
	default:
		return -farthest // it is before the first timestamp
	}
}

// appendCrossings appends every time at which the move's result may pass a bound,
// from below it to at or above it or the other way. It may append other times too.
func (m move) appendCrossings(times []int64, bound int64, zone *time.Location) []int64 {
	switch m.kind {
	case toInfinity:
		return times
	case shift:
		return append(times, flow.Shift(bound, -m.by))
	case cut:
		next, err := datetime.AddInterval(m.apply(bound-1, zone), m.length, time.UTC)
		if err != nil {
			return times
		}
		return append(times, next)
	case addMonths:
		// Up to four days at the end of a month move to the same day.
		back := move{kind: addMonths, by: -m.by}.apply(bound, zone)
		for day := back - datetime.Day; day <= back+4*datetime.Day; day += datetime.Day {
			times = append(times, day, day-flow.Modulo(day, datetime.Day))
		}
		return times
	}
	change := datetime.ChangeNear(bound, zone)
	times = append(times, m.crossingAt(bound, change.Before))
	switch {
	case !change.Happens():
		return times
	case m.kind == fromLocal:
		return append(times, m.crossingAt(bound, change.After), change.At+change.After)
	default:
		return append(times, m.crossingAt(bound, change.After), change.At)
	}
}

// crossingAt returns when a move that reads the zone would reach a bound, if the zone always had one offset.
func (m move) crossingAt(bound, offset int64) int64 {
	switch m.kind {
	case toLocal:
		return bound - offset
	case fromLocal:
		return bound + offset
	default:
		return bound + flow.Modulo(-bound-offset, m.by)
	}
}

// appendCut appends the moves of date_trunc to a unit of the given length.
func appendCut(moves []move, unit datetime.Unit, length datetime.Interval, zoned bool) []move {
	switch {
	case !zoned:
		return append(moves, move{kind: cut, unit: unit, length: length})
	case length.Micros != 0:
		return append(moves, move{kind: shortCut, by: length.Micros})
	default:
		return append(moves, move{kind: toLocal}, move{kind: cut, unit: unit, length: length}, move{kind: fromLocal})
	}
}

// appendAddition appends the moves that add a finite interval, times sign: months, then days, then the rest.
func appendAddition(moves []move, iv datetime.Interval, sign int64, zoned bool) []move {
	for _, m := range [...]move{{kind: addMonths, by: sign * int64(iv.Months)}, {kind: shift, by: midnightOf(sign * int64(iv.Days))}} {
		switch {
		case m.by == 0:
		case zoned:
			moves = append(moves, move{kind: toLocal}, m, move{kind: fromLocal})
		default:
			moves = append(moves, m)
		}
	}
	if iv.Micros != 0 {
		moves = append(moves, move{kind: shift, by: sign * iv.Micros})
	}
	return moves
}

// midnightOf returns the microseconds of a date, or of a number of days.
func midnightOf(date int64) int64 {
	if !datetime.IsFinite(date) {
		return date
	}
	const last = farthest/datetime.Day + 1
	return min(max(date, -last), last) * datetime.Day
}
