package function

import (
	"bytes"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
)

type timetz = datetime.Timetz

// MoveTimetz names the entry that adds microseconds to a timetz without going around midnight, for the bounds of a frame.
const MoveTimetz = "moved timetz"

func init() {
	fields := extractor[[]byte](func(_ *Call, u datetime.Unit, a []byte) (datetime.Part, error) {
		return datetime.ExtractTimetz(u, datetime.DecodeTimetz(a))
	})
	register(datetimeSection,
		def("+(timetz, interval) timetz", call2(shiftTimetz(1))),
		def("+(interval, timetz) timetz", call2(flipped(shiftTimetz(1)))),
		def("-(timetz, interval) timetz", call2(shiftTimetz(-1))),
		def("+(date, timetz) timestamptz", call2(dateAtTimetz)),
		def("+(timetz, date) timestamptz", call2(flipped(dateAtTimetz))),
		def("extract(text, timetz) numeric", fields.exact()),
		def("date_part(text, timetz) float8", fields.float()),
		def("overlaps(timetz, timetz, timetz, timetz) bool", values(timetzPeriodsOverlap)).lax(),
		def("timezone(interval, timetz) timetz", append2(timetzAtOffset)),
		def("timezone(text, timetz) timetz", call2(timetzInNamedZone)).dated(),
		def("timezone(timetz) timetz", call1(func(c *Call, a []byte) ([]byte, error) { return c.timetzIn(c.Zone(), a), nil })).dated(),
		cast("timetz", "time", Assignment, pure1(func(a []byte) int64 { return datetime.DecodeTimetz(a).Clock })),
		cast("timestamptz", "timetz", Assignment, call1(instantToTimetz)).zoned().safe(),
		cast("time", "timetz", Implicit, call1(func(c *Call, clock int64) ([]byte, error) {
			return datetime.TimetzToday(clock, c.Zone(), c.Env.Now).Append(c.Buffer()), nil
		})).safe().dated(),
	)
	register("",
		def(MoveTimetz+"(timetz, int8) timetz", append2(moveTimetz)).safe(),
		def(viaDatedTextID+" any", call1(readToday)).dated(),
	)
}

// An entry that needs a zone's offset of today is Stable. But in a zone that has only ever had one
// offset its result never changes, and a view may use it. So each has a twin that is only Zoned.

// fixedZoneSuffix turns an entry's stable name into its twin's.
const fixedZoneSuffix = " in a fixed zone"

// dated marks an entry that reads Env.Now only to find the offset of a zone: the one that its first
// parameter names if that is text, or else Env.Zone.
func (s *Signature) dated() *Signature {
	twin := *s
	twin.ID += fixedZoneSuffix
	table.byID[twin.ID] = twin.zoned()
	return s.stable()
}

// InFixedZone returns the stable name of an entry that gives what s does and is only Zoned, or "" if there is none.
// first is the call's first argument, or NULL unless that is a constant.
func (s *Signature) InFixedZone(env *Env, first sql.Value) string {
	if s.Volatility != Stable || table.byID[s.ID+fixedZoneSuffix] == nil {
		return ""
	}
	zone := env.Location()
	if s.Params[0].Type.Is(sql.Text) {
		var err error
		if zone, err = datetime.LookupZone(string(first.Bytes)); err != nil {
			return ""
		}
	}
	if !datetime.IsFixed(zone) {
		return ""
	}
	return s.ID + fixedZoneSuffix
}

// readToday converts text to a value that holds a timetz.
func readToday(c *Call, text []byte) (sql.Value, error) {
	if datetime.IsFixed(c.Zone()) {
		return codec.ParseTextBy(c.Type, text, c.Env.DataClock())
	}
	return codec.ParseTextBy(c.Type, text, c.Env.LiteralClock())
}

func shiftTimetz(sign int64) func(*Call, []byte, []byte) ([]byte, error) {
	shift := shiftTime(sign)
	return func(c *Call, a, by []byte) (_ []byte, err error) {
		t := datetime.DecodeTimetz(a)
		t.Clock, err = shift(c, t.Clock, by)
		return t.Append(c.Buffer()), err
	}
}

func moveTimetz(dst, a []byte, micros int64) ([]byte, error) {
	const farthest = 1 << 60 // is past every value, and cannot overflow
	t := datetime.DecodeTimetz(a)
	t.Clock += min(max(micros, -farthest), farthest)
	return t.Append(dst), nil
}

func dateAtTimetz(c *Call, date int64, a []byte) (int64, error) {
	t := datetime.DecodeTimetz(a)
	return dateAtTime(c, date, t.Clock-t.Offset)
}

func instantToTimetz(c *Call, ts int64) ([]byte, error) {
	if !datetime.IsFinite(ts) {
		return nil, errNull
	}
	return timetz{Clock: datetime.AddToTime(0, ts)}.At(datetime.Offset(ts, c.Zone())).Append(c.Buffer()), nil
}

func timetzAtOffset(dst, offset, a []byte) ([]byte, error) {
	micros, err := zoneOffset(datetime.DecodeInterval(offset))
	if err == nil && micros/datetime.Second != int64(int32(micros/datetime.Second)) {
		err = sql.Errorf(sql.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return datetime.DecodeTimetz(a).At(micros).Append(dst), err
}

func timetzInNamedZone(c *Call, name, a []byte) ([]byte, error) {
	zone, err := compiled(c, name, func(name []byte) (*time.Location, error) { return datetime.LookupZone(string(name)) })
	if err != nil {
		return nil, err
	}
	return c.timetzIn(zone, a), nil
}

func (c *Call) timetzIn(zone *time.Location, a []byte) []byte {
	return datetime.DecodeTimetz(a).At(datetime.Offset(c.Env.Now, zone)).Append(c.Buffer())
}

// timetzPeriodsOverlap puts each end's rank among the four in its place, since only their order matters.
func timetzPeriodsOverlap(_ *Call, args []sql.Value) (bool, error) {
	for i := range args {
		for _, other := range args {
			args[i].Word += boolWord(bytes.Compare(other.Bytes, args[i].Bytes) < 0)
		}
	}
	return endsOverlap(args)
}
