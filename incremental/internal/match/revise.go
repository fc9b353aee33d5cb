package match

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/storage"
)

// reviser keeps the matches of rows that may change anywhere.
//
// Each row has a bookmark: the cursor of the first attempt that depends on what follows the row. So a scan can start
// again from the bookmark before a change. Once it comes to a bookmark that is the same as before, and beyond the
// change's influence, all that follows is the same too. The old and the new rows are scanned up to there.
//
// Law:   the output is that of a scan of each whole partition.
// State: partition, sort key, row -> count, length of the row, bookmark; for ever.
// Cost:  per change, the rows from that bookmark to the one where the scans agree.
type reviser struct {
	gatherer
	table *storage.Ordered

	// stored holds a stretch of the partition as it was, and bookmarks the bookmark of each of those rows.
	stored    sorted.List
	bookmarks []bookmark
	// places is the same stretch with the changes in it.
	places     []place
	end, value []byte
}

// A bookmark is a cursor whose start counts rows back from the end of a stored row's copies.
type bookmark cursor

func (b bookmark) at(end int) cursor { return cursor{end - b.start, b.number, b.covered} }

func (c cursor) from(end int) bookmark { return bookmark{end - c.start, c.number, c.covered} }

// A place is a row that is stored or changed, with its new count.
type place struct {
	sorted.Entry
	changed bool
	// end and oldEnd are the positions after its copies, among the new rows and among the old.
	end, oldEnd           int
	bookmark, oldBookmark bookmark
}

const (
	// firstStretch is how many stored rows from a change on are read at first.
	firstStretch = 4
	placeBytes   = 160
)

func (r *reviser) Seal(out *flow.Output) error {
	err := r.changes.Take(func(partition []byte, changes []sorted.Entry) (err error) {
		r.end = storage.PrefixEnd(r.end, partition)
		for len(changes) > 0 && err == nil {
			changes, err = r.revise(partition, changes, out)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.flushNet(out)
}

// revise applies the first change and any that are near it, and returns the others.
func (r *reviser) revise(partition []byte, changes []sorted.Entry, out *flow.Output) ([]sorted.Entry, error) {
	resume, err := r.loadEarlier(partition, changes[0].Key)
	if err != nil {
		return nil, err
	}
	earlier := len(r.bookmarks)
	later := r.table.Ascend(changes[0].Key, r.end)
	for stretch := firstStretch; ; stretch *= 2 {
		closed, err := r.loadLater(&later, stretch)
		if err != nil {
			return nil, err
		}
		r.merge(changes, closed)
		applied, err := r.emitNew(resume, earlier, closed, out)
		if err != nil {
			return nil, err
		}
		if applied == 0 {
			continue
		}
		if err := r.retractOld(resume, r.places[applied-1], closed, out); err != nil {
			return nil, err
		}
		used, err := r.store(r.places[earlier:applied])
		return changes[used:], err
	}
}

// loadEarlier reads as many rows before a key as the last one's bookmark needs, and returns its cursor among them.
func (r *reviser) loadEarlier(partition, key []byte) (resume cursor, err error) {
	r.stored.Reset()
	r.bookmarks = r.bookmarks[:0]
	rows := 0
	earlier := r.table.Descend(partition, key)
	for (rows == 0 || rows < r.bookmarks[0].start+r.behind) && earlier.Next() {
		if err := r.hold(&earlier); err != nil {
			return cursor{}, err
		}
		rows += int(sorted.At(&earlier).Count)
	}
	if rows > 0 {
		resume = r.bookmarks[0].at(rows)
	}
	slices.Reverse(r.stored.Entries)
	slices.Reverse(r.bookmarks)
	return resume, earlier.Err()
}

// loadLater reads so many more rows, and reports whether the partition has ended first.
func (r *reviser) loadLater(later *storage.Cursor, rows int) (closed bool, err error) {
	for range rows {
		if !later.Next() {
			return true, later.Err()
		}
		if err := r.hold(later); err != nil {
			return false, err
		}
	}
	return false, nil
}

// hold adds the row that a cursor is on to the stretch.
func (r *reviser) hold(c *storage.Cursor) error {
	r.stored.Add(sorted.At(c))
	_, rest := keyed.CutVarint(c.Value())
	_, size := binary.Uvarint(rest)
	start, rest := keyed.CutVarint(rest[size:])
	number, rest := keyed.CutVarint(rest)
	covered, _ := keyed.CutVarint(rest)
	r.bookmarks = append(r.bookmarks, bookmark{int(start), number, int(covered)})
	return r.instance.Afford(r.stored.Size(placeBytes))
}

// merge fills places from the stretch, and from the changes that lie within it.
func (r *reviser) merge(changes []sorted.Entry, closed bool) {
	r.places = r.places[:0]
	end, oldEnd := 0, 0
	add := func(p place, oldCount int64) {
		end, oldEnd = end+int(p.Count), oldEnd+int(oldCount)
		p.end, p.oldEnd = end, oldEnd
		r.places = append(r.places, p)
	}
	for i, old := range r.stored.Entries {
		for len(changes) > 0 && sorted.Compare(changes[0], old) < 0 {
			add(place{Entry: changes[0], changed: true}, 0)
			changes = changes[1:]
		}
		p := place{Entry: old, oldBookmark: r.bookmarks[i]}
		if len(changes) > 0 && sorted.Compare(changes[0], old) == 0 {
			p.Count, p.changed, changes = p.Count+changes[0].Count, true, changes[1:]
		}
		add(p, old.Count)
	}
	for i := 0; closed && i < len(changes); i++ {
		add(place{Entry: changes[i], changed: true}, 0)
	}
}

// emitNew scans the new rows, and gives a bookmark to each place from the first change on. If the scan comes to agree with
// the old one, it emits the rows up to there, and returns how many places that covers. Otherwise it returns zero.
func (r *reviser) emitNew(resume cursor, first int, closed bool, out *flow.Output) (int, error) {
	r.clear()
	r.bytes = r.stored.Size(0) + placeBytes*len(r.places)
	for _, p := range r.places {
		if err := r.add(p.Row(), p.Count); err != nil {
			return 0, err
		}
	}
	rows := span{to: r.rows.Len(), closed: closed, horizon: noHorizon}
	if err := r.evaluate(out.Env(), rows); err != nil {
		return 0, err
	}
	if closed {
		return len(r.places), r.mark(rows, resume, r.places[first:], 1, out)
	}
	if err := r.mark(rows, resume, r.places[first:], 0, out); err != nil {
		return 0, err
	}
	last := r.agreement(first)
	if last < 0 {
		return 0, nil
	}
	p := r.places[last]
	_, err := r.scan(rows, resume, p.bookmark.at(p.end).start, 1, out)
	return last + 1, err
}

// mark is scan for a whole span, which also gives each of some places its bookmark.
func (r *reviser) mark(rows span, c cursor, places []place, weight int64, out *flow.Output) error {
	r.enter(rows)
	for decided := true; decided; {
		before, reach := c, math.MaxInt
		decided = c.start < rows.to
		if decided {
			var err error
			decided, err = r.advance(&c, weight, out)
			if err != nil {
				return err
			}
		}
		if decided {
			reach = r.reach
		}
		for ; len(places) > 0 && places[0].end <= reach; places = places[1:] {
			places[0].bookmark = before.from(places[0].end)
		}
	}
	return nil
}

// agreement returns the place after which the old scan and the new are the same, up to the next change, or -1.
// It is the first of those that have the most changes before them.
func (r *reviser) agreement(first int) int {
	found, unchangedFrom, wanted := -1, 0, false
	for i := first; i < len(r.places); i++ {
		switch p := &r.places[i]; {
		case p.changed:
			unchangedFrom, wanted = p.end, true
		case wanted && p.bookmark == p.oldBookmark && p.bookmark.at(p.end).start-r.behind >= unchangedFrom:
			found, wanted = i, false
		}
	}
	return found
}

// retractOld takes back what the old rows gave, up to the bookmark of a place or else to the partition's end.
func (r *reviser) retractOld(resume cursor, last place, closed bool, out *flow.Output) error {
	r.clear()
	if err := r.addEntries(r.stored.Entries); err != nil {
		return err
	}
	rows := span{to: r.rows.Len(), closed: closed, horizon: noHorizon}
	stop := rows.to
	if !closed {
		stop = last.oldBookmark.at(last.oldEnd).start
	}
	if resume.start >= stop {
		return nil
	}
	if err := r.evaluate(out.Env(), rows); err != nil {
		return err
	}
	_, err := r.scan(rows, resume, stop, -1, out)
	return err
}

// store writes the places that differ from what is stored, and returns how many of them are changes.
func (r *reviser) store(places []place) (changes int, err error) {
	for _, p := range places {
		if p.changed {
			changes++
		}
		switch {
		case p.Count == 0:
			err = r.table.Delete(p.Key)
		case p.changed || p.bookmark != p.oldBookmark:
			r.value = binary.AppendUvarint(binary.AppendVarint(r.value[:0], p.Count), uint64(len(p.Row())))
			r.value = appendVarints(r.value, int64(p.bookmark.start), p.bookmark.number, int64(p.bookmark.covered))
			err = r.table.Put(p.Key, r.value)
		}
		if err == nil {
			err = r.instance.Poll()
		}
		if err != nil {
			return 0, err
		}
	}
	return changes, nil
}
