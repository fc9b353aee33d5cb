package function

import (
	"cmp"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A shifter is datetime.AddInterval or datetime.SubInterval.
type shifter = func(ts int64, by interval, zone *time.Location) (int64, error)

// A stampKind is Timestamp or Timestamptz. They share their kernels: one
// counts days in UTC and the other in the session's zone.
type stampKind sql.Kind

const (
	plainStamp = stampKind(sql.Timestamp)
	zonedStamp = stampKind(sql.Timestamptz)
)

func (k stampKind) name() string { return sql.Kind(k).Type().Name() }

func (k stampKind) zone(c *Call) *time.Location {
	if k == zonedStamp {
		return c.Zone()
	}
	return time.UTC
}

// def is def for a prototype in which T stands for the kind.
func (k stampKind) def(prototype string, run kernel) *Signature {
	return def(strings.ReplaceAll(prototype, "T", k.name()), run)
}

// local marks an entry that reads k.zone.
func (k stampKind) local(s *Signature) *Signature {
	if k == zonedStamp {
		return s.zoned()
	}
	return s
}

func init() {
	for _, k := range []stampKind{plainStamp, zonedStamp} {
		register(datetimeSection,
			k.local(k.def("+(T, interval) T", call2(k.shift(datetime.AddInterval)))),
			k.local(k.def("+(interval, T) T", call2(flipped(k.shift(datetime.AddInterval))))),
			k.local(k.def("-(T, interval) T", call2(k.shift(datetime.SubInterval)))),
			k.def("-(T, T) interval", call2(stampDifference)),
			k.local(k.def("age(T, T) interval", call2(k.age))),
			k.def("age(T) interval", call1(k.ageToday)).stable(),
			k.local(k.def("date_trunc(text, T) T", call2(k.truncate))),
			k.def("date_bin(interval, T, T) T", try3(binStamp)),
			k.def("isfinite(T) bool", pure1(datetime.IsFinite)),
			k.local(k.def("make_T(year int4, month int4, mday int4, hour int4, min int4, sec float8) T", values(k.build))),
			k.local(k.def("generate_series(T, T, interval) setof T", set(k.series))),
			k.local(cast("date", k.name(), Implicit, call1(k.fromDate))),
			k.local(cast(k.name(), "date", Assignment, call1(k.toDate))).safe(),
			k.local(cast(k.name(), "time", Assignment, call1(k.toTime))).safe(),
		)
	}
	transactionTime := call0(func(c *Call) (int64, error) { return c.Env.Now, nil })
	register(datetimeSection,
		def("to_timestamp(float8) timestamptz", try1(datetime.FromUnix)),
		def("now() timestamptz", transactionTime).stable().safe(),
		def("transaction_timestamp() timestamptz", transactionTime).stable().safe(),
		def("statement_timestamp() timestamptz", call0(func(c *Call) (int64, error) {
			return cmp.Or(c.Env.StatementTime, c.Env.Now), nil
		})).stable().safe(),
		def("clock_timestamp() timestamptz", call0(func(*Call) (int64, error) {
			return time.Now().UnixMicro(), nil
		})).volatile().safe(),
		def("timeofday() text", call0(func(c *Call) ([]byte, error) {
			return time.Now().In(c.Zone()).AppendFormat(c.Buffer(), "Mon Jan 02 15:04:05.000000 2006 MST"), nil
		})).volatile().safe(),
	)
}

func (k stampKind) shift(f shifter) func(*Call, int64, []byte) (int64, error) {
	return func(c *Call, ts int64, by []byte) (int64, error) {
		return f(ts, datetime.DecodeInterval(by), k.zone(c))
	}
}

func stampDifference(c *Call, a, b int64) ([]byte, error) {
	return c.intervalResult(datetime.Difference(a, b))
}

func (k stampKind) age(c *Call, a, b int64) ([]byte, error) {
	return c.intervalResult(datetime.Age(a, b, k.zone(c)))
}

func (k stampKind) ageToday(c *Call, ts int64) ([]byte, error) {
	today, err := k.fromDate(c, datetime.DateOf(c.Env.Now, c.Zone()))
	if err != nil {
		return nil, err
	}
	return k.age(c, today, ts)
}

func (k stampKind) truncate(c *Call, name []byte, ts int64) (int64, error) {
	if !datetime.IsFinite(ts) {
		return ts, nil
	}
	unit, err := c.unit(name)
	if err != nil {
		return 0, err
	}
	return datetime.Truncate(unit, ts, sql.Kind(k), k.zone(c))
}

func binStamp(stride []byte, ts, origin int64) (int64, error) {
	return datetime.Bin(datetime.DecodeInterval(stride), ts, origin)
}

func (k stampKind) build(c *Call, args []sql.Value) (int64, error) { return makeStamp(args, k.zone(c)) }

func makeStamp(args []sql.Value, zone *time.Location) (int64, error) {
	date, err := datetime.MakeDate(args[0].Word, args[1].Word, args[2].Word)
	if err != nil {
		return 0, err
	}
	clock, err := datetime.MakeTime(args[3].Word, args[4].Word, sql.WordFloat(args[5].Word))
	if err != nil {
		return 0, err
	}
	return datetime.Instant(date, clock, zone)
}

func (k stampKind) series(c *Call, args []sql.Value, yield rowYield) error {
	return stampSeries(args, k.zone(c), yield)
}

func stampSeries(args []sql.Value, zone *time.Location, yield rowYield) (err error) {
	ts, stop, step := args[0].Word, args[1].Word, datetime.DecodeInterval(args[2].Bytes)
	switch {
	case step.Sign() == 0:
		return errZeroSeriesStep
	case step.Infinite() != 0:
		return sql.Errorf(sql.InvalidParameterValue, "step size cannot be infinite")
	}
	for err == nil && cmp.Compare(ts, stop) != step.Sign() && yield(sql.WordValue(ts)) {
		previous := ts
		if ts, err = datetime.AddInterval(ts, step, zone); err == nil && ts == previous {
			return sql.Errorf(sql.InvalidParameterValue, "the series never ends: its step does not move it")
		}
	}
	return err
}

func (k stampKind) fromDate(c *Call, date int64) (int64, error) {
	return datetime.StartOfDay(date, k.zone(c))
}

func (k stampKind) toDate(c *Call, ts int64) (int64, error) {
	return datetime.DateOf(ts, k.zone(c)), nil
}

func (k stampKind) toTime(c *Call, ts int64) (int64, error) {
	if !datetime.IsFinite(ts) {
		return 0, errNull
	}
	return datetime.AddToTime(0, ts+datetime.Offset(ts, k.zone(c))), nil
}
