package feed

import (
	"cmp"
	"slices"
	"time"
)

// ClockSlack is how far, in milliseconds, two clocks or two writers may disagree on the order of events.
const ClockSlack = int64(time.Minute / time.Millisecond)

// A Place is where a change lies in the log of the database that made it. It is stored as JSON.
type Place struct {
	// Position holds the connector's coordinates, the most significant first. It is zero if the event gives none.
	Position [4]uint64 `json:"position,omitzero"`
	// Server is MySQL's server id.
	Server uint32 `json:"server,omitempty"`
	// Snapshot marks a row of a snapshot. Its position is the one from which streaming goes on.
	Snapshot bool `json:"snapshot,omitempty"`
	// Changed is when the database made the change, and Sent when Debezium read it.
	// They count milliseconds, and are zero if the event does not give them.
	Changed int64 `json:"changed,omitempty"`
	Sent    int64 `json:"sent,omitempty"`
	// Written is the timestamp of the Kafka record, or zero. It orders events that nothing else tells apart.
	Written int64 `json:"written,omitempty"`
}

// Positioned reports whether the place has a position in the log.
func (p *Place) Positioned() bool {
	return p.Position[0]|p.Position[1]|p.Position[2]|p.Position[3] != 0
}

// Known reports whether the place can be compared with another.
func (p *Place) Known() bool { return p.Positioned() || p.Sent != 0 || p.Written != 0 }

// ComparePosition orders two places by their positions alone.
func (p *Place) ComparePosition(q *Place) int { return slices.Compare(p.Position[:], q.Position[:]) }

// Before reports whether p is known to come before q.
//
// Positions decide, unless the times flatly contradict them: a log starts again
// from a low position when its database is restored, or another server takes over.
func (p *Place) Before(q *Place) bool { return p.compare(q) < 0 }

func (p *Place) compare(q *Place) int64 {
	sent, changed := difference(p.Sent, q.Sent), difference(p.Changed, q.Changed)
	var tiebreak int64
	if !p.Snapshot && !q.Snapshot {
		tiebreak = cmp.Or(changed, sent, difference(p.Written, q.Written))
	}
	switch {
	case !p.Positioned() || !q.Positioned():
		return cmp.Or(sent, tiebreak)
	case p.Snapshot && q.Snapshot && p.Position == q.Position:
		return 0
	case p.Snapshot && !q.Snapshot && sent < 0, q.Snapshot && !p.Snapshot && sent > 0:
		// In PostgreSQL, a transaction that commits after a snapshot may have begun at a lower position.
		return sent
	case p.Snapshot || q.Snapshot:
		if max(sent, -sent) > ClockSlack {
			return sent
		}
		if changed > ClockSlack && sent >= 0 || changed < -ClockSlack && sent <= 0 {
			return changed
		}
	case p.Server == 0 || p.Server != q.Server:
		if max(changed, -changed) > ClockSlack {
			return changed
		}
	}
	return cmp.Or(int64(p.ComparePosition(q)), tiebreak)
}

// difference returns a less b, or zero if either time is unknown.
func difference(a, b int64) int64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a - b
}

// Advance moves p to q if q is later, or p is unknown.
func (p *Place) Advance(q *Place) {
	if q.Positioned() && !p.Positioned() || q.Known() && !p.Known() || q.Positioned() == p.Positioned() && p.Before(q) {
		*p = *q
	}
}
