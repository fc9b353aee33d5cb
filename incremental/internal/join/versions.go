package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// Versions adds the stage of a join to the versions that a keyed table's rows have had.
func Versions(site *flow.Site, op *plan.VersionJoin) *flow.Stage {
	s := newSpec(site, &plan.Join{JoinKeys: op.JoinKeys})
	nearest := &plan.AsOf{JoinKeys: op.JoinKeys, LeftTime: op.LeftTime, RightTime: op.RightTime, Outer: op.Outer}
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		j := &versionJoin{asOf: s.newAsOf(in, nearest), diff: op.Diff, byOrdinal: []changelog.Order{{Column: op.Ordinal}}}
		j.log = sorted.NewChanges(in, 7)
		j.log.Whole = true
		return j, nil
	}, s.edges(site.From[left], site.From[right])...)
}

// versionJoin turns a table's changes into the right rows of an as-of join.
//
// Law:   a left row meets the version of its key with the latest time that is not after
// its own. Of two versions with one time, the later change counts. A deletion is a
// version that matches nothing, just after the key's left rows so far.
// State: as in asOf, with one right row for each key and time. A deletion's row is empty. Nothing is freed.
// Cost:  a few seeks per change, and the left rows whose match changes.
type versionJoin struct {
	*asOf
	diff      int
	byOrdinal []changelog.Order
	// log holds the step's changes of the table.
	log                  *sorted.Changes
	version, other, past []byte
}

func (j *versionJoin) Push(input int, b *changelog.Batch, out *flow.Output) error {
	if input == left {
		return j.asOf.Push(left, b, out)
	}
	j.usable = j.usable[:0]
	for row := range b.Len() {
		if !j.matchless(right, b, row) && !b.Columns[j.op.RightTime].IsNull(row) {
			j.usable = append(j.usable, int32(row))
		}
	}
	return j.log.Add(b.Select(j.usable), j.keys[right], j.byOrdinal)
}

func (j *versionJoin) Seal(out *flow.Output) error {
	err := j.log.Take(func(key []byte, changes []sorted.Entry) error { return j.record(key, changes, out) })
	if err != nil {
		return err
	}
	return j.asOf.Seal(out)
}

// record applies a key's changes. The key is deleted only if it has no row after them all, since the halves of an update may come in either order.
func (j *versionJoin) record(key []byte, changes []sorted.Entry, out *flow.Output) error {
	types := j.instance.InputTypes(right)
	newest, found, err := j.lastUnder(right, key)
	if err != nil {
		return err
	}
	var rows int64
	if found && len(newest.Row()) > 0 {
		rows = 1
	}
	for _, e := range changes {
		if err := j.instance.Poll(); err != nil {
			return err
		}
		diff := changelog.RowValue(e.Row(), j.diff, types[j.diff]).Word
		rows += diff
		if diff < 0 {
			continue
		}
		time := changelog.RowValue(e.Row(), j.op.RightTime, types[j.op.RightTime]).Word
		if err := j.insert(key, time, e.Row(), out); err != nil {
			return err
		}
	}
	if rows <= 0 {
		return j.delete(key, out)
	}
	return nil
}

// insert adds a version. If the key's deletion was put after it, that no longer holds.
func (j *versionJoin) insert(key []byte, time int64, row []byte, out *flow.Output) error {
	newest, found, err := j.lastUnder(right, key)
	if err != nil {
		return err
	}
	if found && len(newest.Row()) == 0 && timeOf(key, newest) > time {
		if err := j.remove(key, newest, out); err != nil {
			return err
		}
	}
	return j.put(key, time, row, out)
}

// delete ends a key's newest version, for the left rows that are later than all so far.
func (j *versionJoin) delete(key []byte, out *flow.Output) error {
	newest, found, err := j.lastUnder(right, key)
	if err != nil || !found || len(newest.Row()) == 0 {
		return err
	}
	end := timeOf(key, newest)
	latest, found, err := j.lastUnder(left, key)
	if err != nil {
		return err
	}
	if found {
		end = max(end, flow.Shift(timeOf(key, latest), 1))
	}
	return j.put(key, end, nil, out)
}

// put makes a row the one version of a key at a time.
func (j *versionJoin) put(key []byte, time int64, row []byte, out *flow.Output) error {
	j.version = changelog.AppendWordKey(append(j.version[:0], key...), time)
	split := len(j.version)
	replaced, found, err := j.lastUnder(right, j.version)
	if err != nil {
		return err
	}
	j.version = append(j.version, row...)
	if err := j.applyRight(key, sorted.Entry{Key: j.version, Split: split, Count: 1}, out); err != nil || !found {
		return err
	}
	return j.remove(key, replaced, out)
}

func (j *versionJoin) remove(key []byte, version sorted.Entry, out *flow.Output) error {
	version.Count = -1
	return j.applyRight(key, version, out)
}

// lastUnder returns a side's last entry that starts with a prefix. It is valid until the next call.
func (j *versionJoin) lastUnder(side int, prefix []byte) (_ sorted.Entry, found bool, _ error) {
	j.past = storage.PrefixEnd(j.past, prefix)
	c := j.rows[side].Descend(prefix, j.past)
	if !c.Next() {
		return sorted.Entry{}, false, c.Err()
	}
	e := sorted.At(&c)
	j.other = append(j.other[:0], e.Key...)
	e.Key = j.other
	return e, true, nil
}

func timeOf(key []byte, e sorted.Entry) int64 { return flow.KeyTime(e.Key[len(key):]) }
