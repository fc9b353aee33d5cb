package function

import (
	"cmp"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A zoneConversion is datetime.ToLocal or datetime.FromLocal.
type zoneConversion = func(ts int64, zone *time.Location) (int64, error)

func init() {
	register(datetimeSection,
		def("timestamptz(date, time) timestamptz", call2(dateAtLocalTime)).zoned(),
		cast("timestamp", "timestamptz", Implicit, inSessionZone(datetime.FromLocal)).zoned(),
		cast("timestamptz", "timestamp", Assignment, inSessionZone(datetime.ToLocal)).zoned(),
		def("timezone(timestamp) timestamptz", inSessionZone(datetime.FromLocal)).zoned(),
		def("timezone(timestamptz) timestamp", inSessionZone(datetime.ToLocal)).zoned(),
		def("timezone(text, timestamp) timestamptz", inNamedZone(datetime.FromLocal)),
		def("timezone(text, timestamptz) timestamp", inNamedZone(datetime.ToLocal)),
		def("timezone(interval, timestamp) timestamptz", atOffset(datetime.SubInterval)),
		def("timezone(interval, timestamptz) timestamp", atOffset(datetime.AddInterval)),
		def("date_add(timestamptz, interval) timestamptz", call2(zonedStamp.shift(datetime.AddInterval))).zoned(),
		def("date_add(timestamptz, interval, text) timestamptz", shiftInZone(datetime.AddInterval)),
		def("date_subtract(timestamptz, interval) timestamptz", call2(zonedStamp.shift(datetime.SubInterval))).zoned(),
		def("date_subtract(timestamptz, interval, text) timestamptz", shiftInZone(datetime.SubInterval)),
		def("date_trunc(text, timestamptz, text) timestamptz", call3(truncateInZone)),
		def("make_timestamptz(year int4, month int4, mday int4, hour int4, min int4, sec float8, timezone text) "+
			"timestamptz", values(makeStampInZone)),
		def("generate_series(timestamptz, timestamptz, interval, text) setof timestamptz", set(seriesInZone)),
	)
}

func (c *Call) namedZone(name []byte) (*time.Location, error) {
	return compiled(c, name, func(name []byte) (*time.Location, error) { return datetime.LookupCalendar(string(name)) })
}

func dateAtLocalTime(c *Call, date, clock int64) (int64, error) {
	local, err := dateAtTime(c, date, clock)
	if err != nil {
		return 0, err
	}
	return datetime.FromLocal(local, c.Zone())
}

func inSessionZone(convert zoneConversion) kernel {
	return call1(func(c *Call, ts int64) (int64, error) { return convert(ts, c.Zone()) })
}

func inNamedZone(convert zoneConversion) kernel {
	return call2(func(c *Call, name []byte, ts int64) (int64, error) {
		if !datetime.IsFinite(ts) {
			return ts, nil
		}
		zone, err := compiled(c, name, func(name []byte) (*time.Location, error) { return datetime.LookupZone(string(name)) })
		if err != nil {
			return 0, err
		}
		return convert(ts, zone)
	})
}

func atOffset(shift shifter) kernel {
	return try2(func(offset []byte, ts int64) (int64, error) {
		if !datetime.IsFinite(ts) {
			return ts, nil
		}
		micros, err := zoneOffset(datetime.DecodeInterval(offset))
		if err != nil {
			return 0, err
		}
		return shift(ts, interval{Micros: micros}, time.UTC)
	})
}

// zoneOffset returns the offset from UTC that an interval stands for, which is whole seconds.
func zoneOffset(iv interval) (int64, error) {
	switch {
	case iv.Infinite() != 0:
		return 0, sql.Errorf(sql.InvalidParameterValue, `interval time zone "%s" must be finite`, iv)
	case iv.Months != 0 || iv.Days != 0:
		return 0, sql.Errorf(sql.InvalidParameterValue, `interval time zone "%s" must not include months or days`, iv)
	}
	return iv.Micros - iv.Micros%datetime.Second, nil
}

func shiftInZone(shift shifter) kernel {
	return call3(func(c *Call, ts int64, by, name []byte) (int64, error) {
		zone, err := c.namedZone(name)
		if err != nil {
			return 0, err
		}
		return shift(ts, datetime.DecodeInterval(by), zone)
	})
}

func truncateInZone(c *Call, unitName []byte, ts int64, name []byte) (int64, error) {
	if !datetime.IsFinite(ts) {
		return ts, nil
	}
	zone, err := c.namedZone(name)
	if err != nil {
		return 0, err
	}
	unit, err := datetime.ParseUnit(unitName, sql.Timestamptz)
	if err != nil {
		return 0, err
	}
	return datetime.Truncate(unit, ts, sql.Timestamptz, zone)
}

func makeStampInZone(c *Call, args []sql.Value) (int64, error) {
	zone, err := compiled(c, args[6].Bytes, func(name []byte) (*time.Location, error) {
		return datetime.OffsetOrZone(string(name))
	})
	ts, fieldErr := makeStamp(args, zone)
	return ts, cmp.Or(fieldErr, err)
}

func seriesInZone(c *Call, args []sql.Value, yield rowYield) error {
	zone, err := c.namedZone(args[3].Bytes)
	if err != nil {
		return err
	}
	return stampSeries(args, zone, yield)
}
