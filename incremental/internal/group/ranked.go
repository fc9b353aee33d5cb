package group

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/storage"
)

const (
	// summaryBit, in the number of a call, makes the key of its summary.
	summaryBit = 1 << 15
	// largeGroupShare divides the rows of a full batch to give the number of values that is worth a summary.
	largeGroupShare = 16
	// maxFingers bounds the work that each changed row does on a summary.
	maxFingers = 32
)

// A ranker finds the values of given ranks among the shelved arguments of a percentile.
//
// A large group has a summary: its number of values, and fingers on the entries
// that were last found. A changed row moves a percentile by about one place, so
// the next one is found by a short walk from a finger. A summary may be dropped at any time.
//
// State: group key, call with summaryBit -> total, fingers. It goes with the group's last value.
// Cost:  a write per row; per changed group, a step for each row that has changed.
type ranker struct {
	rows     *sorted.Rows
	instance *flow.Instance

	// prefix starts the keys of the entries that are being read, whose values are of valueType.
	prefix    []byte
	valueType sql.Type
	// total counts the values, which excludes NULLs.
	total int64
	// fingers are the summary's, and found those on the entries that At has given since.
	fingers, found []finger
	// err is a fault in reading, as opposed to a failure of the function.
	err error

	key, stored, value, from, end []byte
}

// A finger is a place among a call's entries, which need not hold one any more.
type finger struct {
	// place is an entry's key after the prefix, and before counts the values below it.
	place  []byte
	before int64
}

// valueArgument is the position of a percentile's sorted argument. The fractions come before it.
const valueArgument = 1

// load reads the summary of the entries under a prefix, and reports whether there is one.
func (r *ranker) load(prefix []byte) (bool, error) {
	r.key = append(r.key[:0], prefix...)
	call := r.key[len(r.key)-2:]
	binary.BigEndian.PutUint16(call, binary.BigEndian.Uint16(call)|summaryBit)
	value, found, err := r.rows.Get(r.key)
	r.total, r.fingers = 0, r.fingers[:0]
	if !found {
		return false, err
	}
	r.stored = append(r.stored[:0], value...)
	var rest []byte
	r.total, rest = keyed.CutVarint(r.stored)
	for len(rest) > 0 {
		var f finger
		f.place, rest = keyed.CutField(rest)
		f.before, rest = keyed.CutVarint(rest)
		r.fingers = append(r.fingers, f)
	}
	return true, nil
}

// save replaces the summary that load has looked for.
func (r *ranker) save(fingers []finger) error {
	if r.total == 0 {
		return r.rows.Delete(r.key)
	}
	r.value = binary.AppendVarint(r.value[:0], r.total)
	for _, f := range fingers {
		r.value = binary.AppendVarint(keyed.AppendField(r.value, f.place), f.before)
	}
	return r.rows.Put(r.key, r.value)
}

// count brings a summary, if there is one, up to date with a change in the weight of a value that is not NULL.
func (r *ranker) count(prefix, place []byte, weight int64) error {
	if found, err := r.load(prefix); !found {
		return err
	}
	r.total += weight
	for i, f := range r.fingers {
		if bytes.Compare(place, f.place) < 0 {
			r.fingers[i].before += weight
		}
	}
	return r.save(r.fingers)
}

// result appends the value of a call whose entries are under a prefix, or returns how it fails.
func (r *ranker) result(s *shelf, prefix []byte, m *meter.Meter, out *sql.Vector) (_ *sql.Error, err error) {
	defer meter.Catch(&err)
	r.prefix, r.valueType, r.found, r.err = prefix, s.argTypes[valueArgument], r.found[:0], nil
	r.end = storage.PrefixEnd(r.end, prefix)
	first := r.rows.Ascend(prefix, r.end)
	if !first.Next() {
		out.AppendNull()
		return nil, first.Err()
	}
	fractions := changelog.RowValue(sorted.At(&first).Row(), 0, s.argTypes[0])
	summarized, err := r.load(prefix)
	if err == nil && !summarized {
		err = r.countAll()
	}
	if err != nil {
		return nil, err
	}
	failure := s.signature.Percentile(m, out, fractions, r.valueType, r)
	if r.err != nil || !summarized && r.total <= int64(r.instance.BatchRows/largeGroupShare) {
		return failure, r.err
	}
	return failure, r.save(r.found)
}

// countAll sets total from the entries.
func (r *ranker) countAll() error {
	c := r.rows.Ascend(r.prefix, r.end)
	for c.Next() {
		if err := r.instance.Poll(); err != nil {
			return err
		}
		if e := sorted.At(&c); !r.valueOf(e).Null {
			r.total += e.Count
		}
	}
	return c.Err()
}

func (r *ranker) valueOf(e sorted.Entry) sql.Value {
	return changelog.RowValue(e.Row(), valueArgument, r.valueType)
}

// Total implements aggregate.Ranking.
func (r *ranker) Total() int64 { return r.total }

// At implements aggregate.Ranking.
func (r *ranker) At(rank int64) (sql.Value, error) {
	var e sorted.Entry
	var before int64
	e, before, r.err = r.walk(r.nearest(rank), rank)
	if r.err != nil {
		return sql.Null, r.err
	}
	// The two values that a continuous percentile lies between share a finger.
	nearby := func(f finger) bool { return distance(f, before) <= 1 }
	if len(r.found) < maxFingers && !slices.ContainsFunc(r.found, nearby) {
		r.found = append(r.found, finger{e.Key[len(r.prefix):], before})
	}
	return r.valueOf(e), nil
}

func distance(f finger, rank int64) int64 { return max(rank-f.before, f.before-rank) }

// nearest returns the finger that is nearest to a rank. There is always one at the start.
func (r *ranker) nearest(rank int64) (best finger) {
	for _, fingers := range [2][]finger{r.fingers, r.found} {
		for _, f := range fingers {
			if distance(f, rank) < distance(best, rank) {
				best = f
			}
		}
	}
	return best
}

// walk goes from a finger to the entry that has a rank, and also returns the number of values before that entry.
func (r *ranker) walk(from finger, rank int64) (e sorted.Entry, before int64, err error) {
	r.from, before = append(append(r.from[:0], r.prefix...), from.place...), from.before
	c, down := r.rows.Ascend(r.from, r.end), rank < before
	if down {
		c = r.rows.Descend(r.prefix, r.from)
	}
	for c.Next() {
		if err := r.instance.Poll(); err != nil {
			return e, 0, err
		}
		e = sorted.At(&c)
		if r.valueOf(e).Null {
			continue
		}
		if down {
			before -= e.Count
		}
		if before <= rank && rank < before+e.Count {
			return e, before, nil
		}
		if !down {
			before += e.Count
		}
	}
	return e, 0, cmp.Or[error](c.Err(), errMiscounted)
}

var errMiscounted = sql.Errorf(sql.DataCorrupted, "the stored count of a percentile's values is not that of the values")
