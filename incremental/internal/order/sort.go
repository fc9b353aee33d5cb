// Package order holds the operators that pick rows by their place in an order.
package order

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/meter"
)

// sortBytes is how much a sort holds by itself before it turns to a table, which can spill.
const sortBytes = 32 << 20

// Sort adds the stage of an ad-hoc ORDER BY, OFFSET and LIMIT. It returns nil for a view.
func Sort(site *flow.Site, op *plan.Sort) *flow.Stage {
	if !site.AdHoc {
		return nil
	}
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		bounds, err := spanOf(in, op)
		if err != nil {
			return nil, err
		}
		if len(op.OrderBy) == 0 || bounds.take == 0 {
			return &limiter{span: bounds, instance: in, op: op}, nil
		}
		return &sorter{
			instance: in, span: bounds, order: sorted.Order(op.OrderBy), withTies: op.WithTies,
			buffer: in.NewBuffer(in.Node.Types),
		}, nil
	}, site.From[0])
}

func spanOf(in *flow.Instance, op *plan.Sort) (s span, err error) {
	if s.skip, err = rowCount(in, op.Offset, 0, "OFFSET", sql.InvalidRowCountInOffset); err == nil {
		s.take, err = rowCount(in, op.Limit, math.MaxInt64, "LIMIT", sql.InvalidRowCountInLimit)
	}
	return s, err
}

func rowCount(in *flow.Instance, e *expr.Expr, none int64, clause string, code sql.Code) (int64, error) {
	if e == nil {
		return none, nil
	}
	value, err := expr.Evaluate(e, in.Env)
	switch {
	case err != nil || value.Null:
		return none, err
	case value.Word < 0:
		return 0, sql.Errorf(code, "%s must not be negative", clause)
	}
	return value.Word, nil
}

// A span is the rows still to skip, and then to take.
type span struct{ skip, take int64 }

// pass returns how many of the next count rows are taken.
func (s *span) pass(count int64) int64 {
	skipped := min(s.skip, count)
	taken := min(s.take, count-skipped)
	s.skip, s.take = s.skip-skipped, s.take-taken
	return taken
}

// A limiter passes on a span of rows as they come, and then wants no more.
type limiter struct {
	flow.Stateless
	span
	instance *flow.Instance
	op       *plan.Sort
	taken    *changelog.Batch
}

func (l *limiter) Rewind() (err error) {
	l.span, err = spanOf(l.instance, l.op)
	return err
}

func (l *limiter) Satisfied() bool { return l.take == 0 }

func (l *limiter) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	if l.taken == nil {
		l.taken = b.Empty(0)
	}
	l.taken.Reset()
	for row := 0; row < b.Len() && l.take > 0; row++ {
		if count := l.pass(b.Weights[row]); count > 0 {
			l.taken.AppendRow(b, row, count)
		}
	}
	if err := out.Emit(l.taken); err != nil || l.take > 0 {
		return err
	}
	return flow.ErrEnough
}

// A sorter emits a span of its input in order; ties keep their order of arrival.
//
// Cost: with a limit, memory for about twice the rows up to the span's end.
type sorter struct {
	span
	instance *flow.Instance
	order    []changelog.Order
	withTies bool
	buffer   flow.Buffer

	data    []byte
	items   []item
	cutoff  []byte // if set, a key above which no row can be in the span
	kept    int    // items left by the last trim
	spilled *runs
	lastKey []byte // of the last row emitted
}

// An item is a key and a row, end to end in data.
type item struct {
	head              uint64 // of the key, to decide most comparisons
	start, split, end int
	count             int64
}

func (s *sorter) key(it item) []byte { return s.data[it.start:it.split] }

// wanted returns the number of rows up to the span's end.
func (s *span) wanted() int64 { return flow.Shift(s.take, s.skip) }

func (s *sorter) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	if err := s.add(b); err != nil {
		return err
	}
	if size := len(s.data) + 40*len(s.items); size > sortBytes || !s.instance.Roomy(2*size) {
		return s.spill()
	}
	return nil
}

// add makes items of the rows that may be within the span.
func (s *sorter) add(b *changelog.Batch) error {
	for row, count := range b.Weights {
		it := item{start: len(s.data), count: count}
		s.data = changelog.AppendOrderedKey(s.data, b, s.order, row)
		it.split = len(s.data)
		if s.cutoff != nil && bytes.Compare(s.key(it), s.cutoff) > 0 {
			s.data = s.data[:it.start]
			continue
		}
		it.head = head(s.key(it))
		s.data = changelog.AppendRow(s.data, b.Columns, row)
		it.end = len(s.data)
		s.items = append(s.items, it)
	}
	if int64(len(s.items))/2 > max(s.wanted(), int64(s.kept)) {
		return s.trim(s.wanted())
	}
	return nil
}

// head returns a number that orders keys as far as their first bytes do. A
// key's first byte is a marker below four.
func head(key []byte) uint64 {
	var first [9]byte
	copy(first[:], key)
	return uint64(first[0])<<62 | binary.BigEndian.Uint64(first[1:])>>2
}

func (s *sorter) sort() (err error) {
	defer meter.Catch(&err)
	m := s.instance.Meter()
	slices.SortFunc(s.items, func(a, b item) int {
		m.Work(sorted.CompareWork)
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Or(bytes.Compare(s.key(a), s.key(b)), a.start-b.start)
	})
	return nil
}

// trim drops the items that at least wanted rows come before.
func (s *sorter) trim(wanted int64) error {
	if err := s.sort(); err != nil {
		return err
	}
	data, items := make([]byte, 0, len(s.data)), s.items[:0]
	for _, it := range s.items {
		if wanted <= 0 && (!s.withTies || !bytes.Equal(s.key(it), s.cutoff)) {
			break
		}
		wanted -= it.count
		s.cutoff = append(s.cutoff[:0], s.key(it)...)
		shift := len(data) - it.start
		data = append(data, s.data[it.start:it.end]...)
		items = append(items, item{it.head, it.start + shift, it.split + shift, it.end + shift, it.count})
	}
	s.data, s.items, s.kept = data, items, len(items)
	return nil
}

// spill moves the items to the table.
func (s *sorter) spill() error {
	if s.spilled == nil {
		s.spilled = &runs{rows: sorted.New(s.instance.Ordered(0))}
	}
	if err := s.sort(); err != nil {
		return err
	}
	s.spilled.begin()
	for _, it := range s.items {
		if err := s.instance.Poll(); err != nil {
			return err
		}
		if err := s.spilled.add(s.key(it), s.data[it.split:it.end], it.count); err != nil {
			return err
		}
	}
	s.data, s.items, s.kept = s.data[:0], s.items[:0], 0
	return nil
}

func (s *sorter) Seal(out *flow.Output) error {
	emit := s.emitItems
	if s.spilled != nil {
		emit = s.emitSpilled
	}
	if err := emit(out); err != nil {
		return err
	}
	return s.buffer.Flush(out)
}

func (s *sorter) emitItems(out *flow.Output) error {
	if err := s.sort(); err != nil {
		return err
	}
	for _, it := range s.items {
		if more, err := s.emit(s.key(it), s.data[it.split:it.end], it.count, out); !more || err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) emitSpilled(out *flow.Output) error {
	if err := s.spill(); err != nil {
		return err
	}
	return s.spilled.merge(func(key, row []byte, count int64) (bool, error) { return s.emit(key, row, count, out) })
}

// emit takes the next row in order, and reports whether it was within the span's end.
func (s *sorter) emit(key, row []byte, count int64, out *flow.Output) (bool, error) {
	if s.take == 0 && (!s.withTies || !bytes.Equal(key, s.lastKey)) {
		return false, nil
	}
	skipped, taken := min(s.skip, count), s.pass(count)
	if s.withTies {
		taken, s.lastKey = count-skipped, append(s.lastKey[:0], key...)
	}
	if taken == 0 {
		return true, s.instance.Poll()
	}
	return true, s.buffer.AddEncoded(row, taken, out)
}
