package group

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
)

// distinctArgs is a list of arguments that calls take with DISTINCT. A grouping
// of its own, by the group and the arguments, says per FILTER whether they occur.
type distinctArgs struct {
	args    []int
	filters []*int // nil stands for no FILTER
}

// readDistinct points c at the output of its arguments' grouping, which it adds if need be.
func readDistinct(all []*distinctArgs, c *call, groupWidth int) []*distinctArgs {
	at := slices.IndexFunc(all, func(d *distinctArgs) bool { return slices.Equal(d.args, c.args) && len(d.filters) < maxFilters })
	if at < 0 {
		at, all = len(all), append(all, &distinctArgs{args: c.args})
	}
	d := all[at]
	width := groupWidth + len(d.args)
	d.filters = append(d.filters, c.filter)
	c.feed, c.args, c.filter = at+1, leading(width)[groupWidth:], new(width+len(d.filters)-1)
	return all
}

func (d *distinctArgs) build(site *flow.Site, op *plan.Aggregate) *flow.Stage {
	group := slices.Concat(op.Group, d.args)
	s := newSpec(site, group, plan.Pick(site.InputTypes(0), group), plan.Timing{TimeKey: op.TimeKey})
	if !site.AdHoc && s.appendOnly && plan.Exact(s.groupTypes...) {
		return buildFirsts(site, group, op.TimeKey, d.filters)
	}
	for _, filter := range d.filters {
		s.calls = append(s.calls, call{filter: filter, result: sql.Bool.Type(), accumulator: func() aggregate.Accumulator { return occurrence{} }})
	}
	return s.build(site)
}

// occurrence says whether a group has any row. Its state is their count.
type occurrence struct{}

func addCount(state []byte, count uint64) {
	binary.LittleEndian.PutUint64(state, binary.LittleEndian.Uint64(state)+count)
}

func (occurrence) Size() int { return 8 }

func (occurrence) Update(states [][]byte, in aggregate.Input) {
	for k, row := range in.Rows {
		addCount(states[in.Groups[k]], uint64(in.Weights[row]))
	}
}

func (occurrence) Merge(dst, src []byte, sign int64) []byte {
	addCount(dst, uint64(sign)*binary.LittleEndian.Uint64(src))
	return dst
}

func (occurrence) Result(out *sql.Vector, state []byte) *sql.Error {
	out.Append(sql.BoolValue(binary.LittleEndian.Uint64(state) != 0))
	return nil
}
