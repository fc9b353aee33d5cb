package datetime

import (
	"sort"
	"time"
)

// A ClockChange is a change of a zone's offset from UTC.
type ClockChange struct {
	// At is the first instant that has the offset After.
	At, Before, After int64
}

// Happens reports whether there is a change.
func (c ClockChange) Happens() bool { return c.Before != c.After }

// ChangeNear returns zone's change within two days of ts, which must be further
// than that from the infinities. If there is none, Before and After are both the offset at ts.
func ChangeNear(ts int64, zone *time.Location) ClockChange {
	const reach = 2 * Day
	from := ts - ts%Second - reach
	c := ClockChange{Before: Offset(from, zone), After: Offset(from+2*reach, zone)}
	if c.Happens() {
		seconds := sort.Search(int(2*reach/Second), func(s int) bool { return Offset(from+int64(s)*Second, zone) == c.After })
		c.At = from + int64(seconds)*Second
	}
	return c
}

// FirstShowing returns the first instant at which zone's clocks show local, or jump past it.
func FirstShowing(local int64, zone *time.Location) int64 {
	c := ChangeNear(local, zone)
	if !c.Happens() || local-c.Before < c.At {
		return local - c.Before
	}
	return max(c.At, local-c.After)
}

// LatestShown returns the latest time that zone's clocks have shown by the instant ts.
// Unlike their present reading it never goes back.
func LatestShown(ts int64, zone *time.Location) int64 {
	c := ChangeNear(ts, zone)
	if !c.Happens() || ts < c.At {
		return ts + c.Before
	}
	return max(c.At-1+c.Before, ts+c.After)
}

// IsUTC reports whether zone's clocks always show UTC, whatever its name.
func IsUTC(zone *time.Location) bool {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return start.IsZero() && end.IsZero() && Offset(0, zone) == 0
}
