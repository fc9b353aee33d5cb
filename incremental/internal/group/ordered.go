package group

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/storage"
)

// A shelf describes a call that keeps its arguments in order: min and max under
// retraction, which read one end, and collected functions, which read them all.
type shelf struct {
	signature *aggregate.Signature
	argTypes  []sql.Type
	order     []changelog.Order
	distinct  bool
}

func (s *shelf) collected() bool { return s.signature.Class == aggregate.Collected }

// shelves holds the arguments of all a shard's shelved calls.
//
// State: group key, call, sort key, arguments -> count.
// Cost:  a write per row and call; per changed group, one seek for min or max,
// a short walk for a view's percentile, and a scan of the group for another collected function.
type shelves struct {
	calls    []call
	rows     *sorted.Rows
	instance *flow.Instance
	meter    meter.Meter
	ranker   ranker
	// arrivals numbers an ad-hoc query's rows. Collecting them as they came lets
	// a sorted subquery set their order, as in PostgreSQL.
	arrivals uint64

	collectors    []aggregate.Collector // by call
	collected     []*changelog.Batch    // by call
	key, end, row []byte
	args          []*sql.Vector
}

func newShelves(s *spec, in *flow.Instance) *shelves {
	v := &shelves{
		calls: s.calls, rows: sorted.New(in.Ordered(shelfTable)), instance: in, meter: in.Meter(),
		collectors: make([]aggregate.Collector, len(s.calls)), collected: make([]*changelog.Batch, len(s.calls)),
	}
	v.ranker = ranker{rows: v.rows, instance: in}
	for i, c := range s.calls {
		if c.shelf != nil && c.shelf.collected() {
			v.collectors[i], v.collected[i] = c.shelf.signature.Collector(), changelog.NewBatch(c.shelf.argTypes, 0)
		}
	}
	return v
}

// prefix sets key to the start of a call's entries in a group.
func (v *shelves) prefix(groupKey []byte, call int) {
	v.key = binary.BigEndian.AppendUint16(append(v.key[:0], groupKey...), uint16(call))
}

func (v *shelves) add(b *changelog.Batch, groupKeys *changelog.Keys) error {
	for i, c := range v.calls {
		if c.shelf == nil {
			continue
		}
		v.args = v.args[:0]
		for _, arg := range c.args {
			v.args = append(v.args, b.Columns[arg])
		}
		for row, weight := range b.Weights {
			if c.filter != nil && b.Columns[*c.filter].Words[row] == 0 || !c.shelf.collected() && v.args[0].IsNull(row) {
				continue
			}
			v.prefix(groupKeys.At(row), i)
			prefixSize := len(v.key)
			v.appendPlace(&c, b, row)
			v.row = changelog.AppendRow(v.row[:0], v.args, row)
			if err := v.rows.Add(v.key, v.row, weight); err != nil {
				return err
			}
			if v.ranks(i) && !v.args[valueArgument].IsNull(row) {
				v.key = append(v.key, v.row...)
				if err := v.ranker.count(v.key[:prefixSize], v.key[prefixSize:], weight); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// ranks reports whether a shelved call's result comes from the ranker. An ad-hoc query reads each group only once.
func (v *shelves) ranks(call int) bool {
	return v.calls[call].shelf.signature.IsPercentile() && !v.instance.AdHoc && len(v.calls) < summaryBit
}

// appendPlace ends key with a row's place among its call's.
func (v *shelves) appendPlace(c *call, b *changelog.Batch, row int) {
	if c.shelf.collected() {
		v.key = changelog.AppendOrderedKey(v.key, b, c.shelf.order, row)
	}
	if v.instance.AdHoc && !c.shelf.distinct {
		v.arrivals++
		v.key = binary.BigEndian.AppendUint64(v.key, v.arrivals)
		return
	}
	v.key = changelog.AppendKey(v.key, b, c.args, row)
}

// result appends a call's value for a group, or returns how it fails.
func (v *shelves) result(call int, groupKey []byte, out *sql.Vector) (*sql.Error, error) {
	v.prefix(groupKey, call)
	if v.ranks(call) {
		return v.ranker.result(v.calls[call].shelf, v.key, &v.meter, out)
	}
	v.end = storage.PrefixEnd(v.end, v.key)
	var c storage.Cursor
	switch v.calls[call].shelf.signature.Class {
	case aggregate.Minimum:
		c = v.rows.Ascend(v.key, v.end)
	case aggregate.Maximum:
		c = v.rows.Descend(v.key, v.end)
	default:
		return v.collect(call, out)
	}
	value := sql.Null
	if c.Next() {
		value = changelog.RowValue(sorted.At(&c).Row(), 0, out.Type)
	}
	out.Append(value)
	return nil, c.Err()
}

// resultCopies is how many buffers a value passes through on its way to being stored and emitted.
const resultCopies = 8

func (v *shelves) collect(call int, out *sql.Vector) (_ *sql.Error, err error) {
	defer meter.Catch(&err)
	args := v.collected[call]
	args.Reset()
	c := v.rows.Ascend(v.key, v.end)
	for v.row = v.row[:0]; c.Next(); {
		e := sorted.At(&c)
		v.meter.Work(len(e.Key))
		if v.calls[call].shelf.distinct {
			if bytes.Equal(e.SortKey(), v.row) {
				continue
			}
			e.Count, v.row = 1, append(v.row[:0], e.SortKey()...)
		}
		args.AppendEncoded(e.Row(), e.Count)
		if err := v.instance.Afford(2 * args.Size()); err != nil {
			return nil, err
		}
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	failure := v.collectors[call](v.instance.Env, &v.meter, out, args.Columns, args.Weights)
	return failure, v.instance.Afford(args.Size() + resultCopies*out.Size())
}
