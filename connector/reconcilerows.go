package connector

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

// A tally counts a row's copies at the other end, and how many of those the backlog has too.
type tally struct{ found, matched int64 }

func decodeTally(value []byte) (t tally) {
	if len(value) > 0 {
		t.found, t.matched = int64(binary.LittleEndian.Uint64(value)), int64(binary.LittleEndian.Uint64(value[8:]))
	}
	return t
}

// count changes a row's tally. It reports whether change did.
func (c *comparison) count(f fingerprint, change func(*tally) bool) (bool, error) {
	value, _, err := c.found.values.Get(f[:])
	t := decodeTally(value)
	if err != nil || !change(&t) {
		return false, err
	}
	var encoded [16]byte
	binary.LittleEndian.PutUint64(encoded[:], uint64(t.found))
	binary.LittleEndian.PutUint64(encoded[8:], uint64(t.matched))
	return true, c.found.put(f[:], encoded[:])
}

// reconcileRows sends the rows of an append-only backlog that the other end lacks. What only
// the other end has cannot be taken back, and becomes the surplus.
func (c *comparison) reconcileRows(ctx context.Context) (*sql.Error, error) {
	found, err := c.findRows(ctx)
	if err != nil {
		return nil, err
	}
	// The first pass sends nothing, so that a sink which must stop has done no harm.
	unmatched, lacking := found, int64(0)
	err = c.eachRow(ctx, func(t *tally) bool {
		if t.matched == t.found {
			return false
		}
		t.matched, unmatched = t.matched+1, unmatched-1
		return true
	}, func(encode.Change) error {
		lacking++
		return nil
	})
	if err == nil {
		err = c.checkRows(unmatched, lacking)
	}
	if err != nil {
		return nil, err
	}
	err = c.eachRow(ctx, func(t *tally) bool {
		t.found, t.matched = t.found-1, t.matched-1
		return t.matched >= 0
	}, func(change encode.Change) error { return c.add(ctx, change) })
	c.surplus = decodeSurplus(nil)
	if err != nil || unmatched == 0 {
		return nil, err
	}
	// What a table has beyond a snapshot is the application's, or has expired here, and stands for no row that is yet to come.
	foreign := c.state.Resync || c.table != nil && c.state.Snapshot
	if !foreign && unmatched <= maxSurplus {
		err = c.found.each(func(key, value []byte) error {
			if left := decodeTally(value).found; left > 0 {
				c.surplus.copies[fingerprint(key)] = left
			}
			return c.tick(ctx)
		})
	}
	subject := "FORMAT PLAIN"
	if c.table != nil {
		subject = "an append-only sink"
	}
	return sql.Errorf(sql.Warning, "the other end has %d rows that this server has not made, and %s cannot take them back", unmatched, subject), err
}

// findRows tallies the rows at the other end that no delivered epoch accounts for, and returns their number.
func (c *comparison) findRows(ctx context.Context) (found int64, err error) {
	add := func(f fingerprint, copies int64) error {
		found += copies
		_, err := c.count(f, func(t *tally) bool {
			t.found += copies
			return true
		})
		return err
	}
	if !c.state.Snapshot {
		for f, copies := range c.surplus.copies {
			if err := add(f, copies); err != nil {
				return 0, err
			}
		}
	}
	err = c.readBack(ctx, func(_ uint64, r encode.Record) error { return add(fingerprintOf(r), 1) })
	return found, err
}

// eachRow offers match the tally of each row in the backlog, and gives the rows that it declines to lacks.
func (c *comparison) eachRow(ctx context.Context, match func(*tally) bool, lacks func(encode.Change) error) error {
	return c.eachChange(ctx, c.Through, c.Changes, new(int), func(change encode.Change) error {
		r, err := c.exact.Render(change.After)
		if err != nil {
			return err
		}
		matched, err := c.count(fingerprintOf(r), match)
		if err != nil || matched {
			return err
		}
		return lacks(change)
	})
}

// checkRows stops a takeover that might repeat rows, given how many only the other end has, and how many only the backlog has.
func (c *comparison) checkRows(unmatched, lacking int64) error {
	s := &c.state
	// A table is compared with a snapshot unasked, so rows that differ on both sides are left to the user whatever their input.
	mustAgree := c.Repeatable || c.table != nil && s.Snapshot
	switch {
	case s.Resync || s.Inexact:
		return nil
	case c.table != nil && !s.Snapshot && !c.intact:
		return stop("it cannot be taken over exactly: the table has been changed by others, so the rows that were last delivered cannot be told", inexactHint)
	case !c.intact || s.Snapshot && !c.complete:
		if lacking == 0 {
			return nil
		}
		return stop(fmt.Sprintf("it cannot be taken over exactly: some of what was delivered can no longer be read back, so %d rows might be repeated", lacking), inexactHint)
	case unmatched > maxSurplus || mustAgree && unmatched > 0 && lacking > 0:
		return stop(fmt.Sprintf("it cannot be taken over exactly: the other end has %d rows that this server has not made, and lacks %d that it has", unmatched, lacking),
			"If its sources are behind, RESUME it when they have caught up. Rows that hold an epoch or a time of processing differ between servers. "+inexactHint)
	}
	return nil
}
