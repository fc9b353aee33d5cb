package join

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// expire frees what no change of the other side can reach any more. It revises
// no verdict: a match that is forgotten is still a match.
func (s *side) expire() error {
	bound := s.keyClock.Sealed()
	if s.band != nil {
		bound = s.band.sealed()
	}
	if bound != nil {
		if s.rows != nil {
			s.rows.expire(bound)
		}
		if s.perRow != nil {
			s.perRow.Expire(bound)
		}
	}
	if bound := s.bothClock.Sealed(); bound != nil && s.perKey != nil {
		s.perKey.Expire(bound)
	}
	if s.sweeper == nil {
		return nil
	}
	return s.sweeper.run()
}

// A sweeper frees the rows of a side whose time is bounded only one way, so that
// the other side cannot know in which bucket to look.
//
// Each key has one sweep to come. A sweep drops the key's expired rows
// and comes again when half of the others have expired. So a row is read about
// twice however hot its key, and at most half of a key's rows are dead.
type sweeper struct {
	*plan.Expiry
	instance *flow.Instance
	side     *side
	clock    *flow.Clock
	sweeps   *flow.Reminders

	rowKey  []byte
	rows    []byte
	entries []swept
	deaths  []int64
}

// swept locates a row in a sweeper's buffer. It is dead once the frontier is above its death.
type swept struct {
	start, end    int
	weight, death int64
}

const sweptBytes = 40

func newSweeper(in *flow.Instance, input int, expiry *plan.Expiry, s *side, table int) *sweeper {
	clock := in.Clock(1-input, expiry.Against)
	if clock == nil {
		return nil
	}
	return &sweeper{Expiry: expiry, instance: in, side: s, clock: clock, sweeps: in.Reminders(table, flow.Slack)}
}

// admit reports whether a row is worth storing, and if so sees that it will be swept.
func (s *sweeper) admit(key []byte, b *changelog.Batch, row int) (bool, error) {
	death := flow.Shift(b.Columns[s.Column].Words[row], s.Shift)
	if death < s.clock.Before.Seal {
		return false, nil
	}
	err := s.sweeps.Set(key, death)
	return err == nil, err
}

func (s *sweeper) run() error {
	if !s.clock.Moved() {
		return nil
	}
	return s.sweeps.Take(s.clock.After.Seal, s.sweep)
}

func (s *sweeper) sweep(key []byte) error {
	if err := s.read(key); err != nil {
		return err
	}
	if err := s.side.rows.clear(key); err != nil {
		return err
	}
	s.deaths = s.deaths[:0]
	for _, e := range s.entries {
		if err := s.instance.Poll(); err != nil {
			return err
		}
		var err error
		if row := s.rows[e.start:e.end]; e.death >= s.clock.After.Seal {
			s.deaths = append(s.deaths, e.death)
			err = s.side.rows.bag.Add(key, row, e.weight)
		} else {
			s.rowKey = append(append(s.rowKey[:0], key...), row...)
			err = s.side.perRow.Delete(s.rowKey)
		}
		if err != nil {
			return err
		}
	}
	if len(s.deaths) == 0 {
		return nil
	}
	slices.Sort(s.deaths)
	return s.sweeps.Set(key, s.deaths[(len(s.deaths)-1)/2])
}

// read copies a key's live rows, and those dead ones that have a tally.
func (s *sweeper) read(key []byte) error {
	s.rows, s.entries = s.rows[:0], s.entries[:0]
	return s.side.rows.each(key, func(row []byte, weight int64) error {
		death := flow.Shift(changelog.RowValue(row, s.Column, sql.Timestamp.Type()).Word, s.Shift)
		if death >= s.clock.After.Seal || s.side.perRow != nil {
			start := len(s.rows)
			s.rows = append(s.rows, row...)
			s.entries = append(s.entries, swept{start, len(s.rows), weight, death})
		}
		return s.instance.Afford(2 * (len(s.rows) + sweptBytes*len(s.entries)))
	})
}
