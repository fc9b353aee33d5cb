package over

import (
	"math"

	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
)

// endOfInput is a closing time that only the frontier of a complete input passes.
const endOfInput = math.MaxInt64 - 1

// closing returns the computation of plan.Over's Closing column: the latest time that the calls
// see from an entry. No change at a later time can alter the entry's results.
func (b builder) closing() computation {
	s, times := b.segment, b.column(b.op.OrderBy[0].Column)
	_, ahead := reaches(b.op, b.frames)
	span := ahead.longest(times.Type)
	timeAt := func(i int64) int64 {
		if i >= int64(len(s.entries)) || times.IsNull(int(i)) {
			return endOfInput
		}
		return times.Words[i]
	}
	return plain(func(out *sql.Vector, i int) *sql.Error {
		if times.IsNull(i) {
			out.AppendNull()
			return nil
		}
		latest := max(flow.Shift(times.Words[i], span), timeAt(flow.Shift(int64(i), ahead.rows)))
		if ahead.groups > 1 {
			// The last of starts is the end of the entries.
			group := min(flow.Shift(int64(s.group[i]), ahead.groups-1), int64(len(s.starts)-1))
			latest = max(latest, timeAt(int64(s.starts[group])))
		}
		out.AppendWord(min(latest, endOfInput))
		return nil
	})
}
