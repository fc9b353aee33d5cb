package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// An index holds rows of one side in the order of a plan.Search.
//
// Spans are kept by class of length, and in each class by start. A span that
// reaches a value starts at most its class's length before it, so each class
// has one range to scan. Any row in that range overlaps what is sought, or ends
// less than its own length before it.
//
// State: key, section, equal values, class, start, row -> count. Only a side
// with two different ends has classes, and only searchable rows have values.
// Cost:  two seeks for a search, and two more for each class.
type index struct {
	rows       *sorted.Rows
	own, other *plan.SearchSide
	hasClasses bool

	key, prefix, lo, hi, end []byte
}

// A visitor takes a stored row, and reports whether it wants more.
type visitor func(row []byte, weight int64) (more bool, err error)

func newIndex(table *storage.Ordered, search *plan.Search, side int) *index {
	own := &search[side]
	hasClasses := own.Low != nil && own.High != nil && !expr.Equal(own.Low, own.High)
	return &index{rows: sorted.New(table), own: own, other: &search[1-side], hasClasses: hasClasses}
}

// add changes a row's weight, and reports whether that removed the row.
func (x *index) add(key []byte, at *place, row []byte, weight int64) (removed bool, err error) {
	x.key = append(append(append(x.key[:0], key...), byte(at.section)), at.equal...)
	if x.hasClasses && at.section == searchable {
		x.key = appendClass(x.key, classOf(at.low, at.high))
	}
	if x.own.Low != nil {
		x.key = append(x.key, at.low...)
	} else {
		x.key = append(x.key, at.high...)
	}
	split := len(x.key)
	x.key = append(x.key, row...)
	value, found, err := x.rows.Get(x.key)
	if err != nil {
		return false, err
	}
	if found {
		weight += sorted.Read(x.key, value).Count
	}
	return weight == 0, x.rows.Set(sorted.Entry{Key: x.key, Split: split, Count: weight})
}

func appendClass(dst []byte, class int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(class))
}

// under returns a cursor over the entries that start with a prefix.
func (x *index) under(prefix []byte) storage.Cursor {
	x.end = storage.PrefixEnd(x.end, prefix)
	return x.rows.Ascend(prefix, x.end)
}

// has reports whether any entry starts with a prefix.
func (x *index) has(prefix []byte) (bool, error) {
	c := x.under(prefix)
	found := c.Next()
	return found, c.Err()
}

// all visits a key's rows.
func (x *index) all(key []byte, visit visitor) error {
	_, err := scan(x.under(key), visit)
	return err
}

// search visits those of a key's rows that a row of the other side, at the given place, must be tested against.
func (x *index) search(key []byte, sought *place, visit visitor) error {
	if sought.section == failing {
		return x.all(key, visit)
	}
	if sought.section == searchable {
		x.prefix = append(append(append(x.prefix[:0], key...), byte(searchable)), sought.equal...)
		scanValues := x.scanPoints
		if x.hasClasses {
			scanValues = x.scanSpans
		}
		if more, err := scanValues(sought, visit); !more {
			return err
		}
	}
	x.prefix = append(append(x.prefix[:0], key...), byte(failing))
	return x.all(x.prefix, visit)
}

// scanPoints visits the rows under prefix, which have one value or none, that are within the sought span.
func (x *index) scanPoints(sought *place, visit visitor) (more bool, err error) {
	x.key = append(append(x.key[:0], x.prefix...), sought.low...)
	x.lo = edge(x.lo, x.key, excludes(x.other, sought.low))
	x.endAt(x.prefix, sought)
	return scan(x.rows.Ascend(x.lo, x.hi), visit)
}

// scanSpans visits the rows under prefix whose spans may overlap the sought one.
func (x *index) scanSpans(sought *place, visit visitor) (more bool, err error) {
	x.end = storage.PrefixEnd(x.end, x.prefix)
	for class := 0; ; class++ {
		x.lo = appendClass(append(x.lo[:0], x.prefix...), class)
		next := x.rows.Ascend(x.lo, x.end)
		if !next.Next() {
			return next.Err() == nil, next.Err()
		}
		class = int(binary.BigEndian.Uint16(next.Key()[len(x.prefix):]))
		x.lo = appendClass(x.lo[:len(x.prefix)], class)
		x.endAt(x.lo, sought)
		x.lo = appendEarliestStart(x.lo, sought.low, class)
		if more, err := scan(x.rows.Ascend(x.lo, x.hi), visit); !more {
			return false, err
		}
	}
}

// endAt sets hi to the end of the rows under a prefix that start early enough for the sought span.
func (x *index) endAt(prefix []byte, sought *place) {
	x.key = append(append(x.key[:0], prefix...), sought.high...)
	x.hi = edge(x.hi, x.key, !excludes(x.own, sought.high))
}

// excludes reports whether a side's Low rules out a value with the same bytes as end. Ends that were cut off may yet differ.
func excludes(side *plan.SearchSide, end []byte) bool { return side.Strict && len(end) < placeBytes }

// scan visits a cursor's rows, and reports whether more are wanted. After an error none are.
func scan(c storage.Cursor, visit visitor) (more bool, err error) {
	for c.Next() {
		e := sorted.At(&c)
		if more, err := visit(e.Row(), e.Count); !more || err != nil {
			return false, err
		}
	}
	return c.Err() == nil, c.Err()
}
