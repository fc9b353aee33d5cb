package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A date can be later than any timestamp. Its cast then fails, but a comparison still has an
// answer. So a date that is compared with a timestamp has casts of its own, which stop just short of infinity.

func init() {
	for _, k := range []stampKind{plainStamp, zonedStamp} {
		register("", k.local(def(ComparedDate(sql.Kind(k))+" "+k.name(), call1(k.fromComparedDate))))
	}
}

// ComparedDate returns the cast that makes a date comparable with a Timestamp or a Timestamptz.
func ComparedDate(to sql.Kind) string { return "::compared_" + to.Type().Name() + "(date)" }

func (k stampKind) fromComparedDate(c *Call, date int64) (int64, error) {
	ts, outOfRange := k.fromDate(c, date)
	switch {
	case outOfRange == nil:
		return ts, nil
	case date < 0:
		return datetime.NegInfinity + 1, nil
	}
	return datetime.PosInfinity - 1, nil
}
