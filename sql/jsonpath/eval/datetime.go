package eval

import (
	"bytes"
	"cmp"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/numeric"
	"github.com/weirdb/weir/sql/template"
)

// A Datetime is a date, or a time or timestamp with or without a time zone.
type Datetime struct {
	Kind sql.Kind
	// Word is as in SQL's value. For a time with a zone it is the local time.
	Word int64
	// Offset, in microseconds east of UTC, is the one that a value with a zone was written with.
	Offset int64
}

func (d Datetime) hasDate() bool { return d.Kind != sql.Time && d.Kind != sql.Timetz }

// Item returns the item that d is.
func (d Datetime) Item() Item {
	return Item{Value: d.appendISO([]byte{byte(json.String)}), Datetime: &d}
}

func (d Datetime) appendISO(dst []byte) []byte {
	switch d.Kind {
	case sql.Date:
		return datetime.AppendDate(dst, d.Word)
	case sql.Time:
		return datetime.AppendTime(dst, d.Word)
	case sql.Timestamp:
		return datetime.AppendISOTimestamp(dst, d.Word)
	case sql.Timestamptz:
		return datetime.AppendISOTimestampAt(dst, d.Word, d.Offset)
	default:
		return datetime.AppendISOOffset(datetime.AppendTime(dst, d.Word), d.Offset)
	}
}

// DatetimeOf returns the Datetime that a SQL value of one of the five kinds is.
func DatetimeOf(k sql.Kind, v sql.Value) Datetime {
	if k == sql.Timetz {
		t := datetime.DecodeTimetz(v.Bytes)
		return Datetime{k, t.Clock, t.Offset}
	}
	return Datetime{Kind: k, Word: v.Word}
}

// Value returns d as a SQL value of its kind.
func (d Datetime) Value() sql.Value {
	if d.Kind == sql.Timetz {
		return sql.Value{Bytes: datetime.Timetz{Clock: d.Word, Offset: d.Offset}.Append(nil)}
	}
	return sql.WordValue(d.Word)
}

var methodKinds = map[jsonpath.StepKind]sql.Kind{
	jsonpath.Date: sql.Date, jsonpath.Time: sql.Time, jsonpath.TimeTZ: sql.Timetz,
	jsonpath.Timestamp: sql.Timestamp, jsonpath.TimestampTZ: sql.Timestamptz,
}

// datetime applies .datetime(), or one of the methods that ask for a certain type.
func (e *Evaluator) datetime(s *jsonpath.Step, it Item) (Item, error) {
	if it.Kind() != json.String {
		return it, e.failf(sql.InvalidArgumentForJSONDatetime, "jsonpath item method .%s() can only be applied to a string", s.Kind)
	}
	read := e.readISO
	if s.Template != nil {
		read = e.readByTemplate
	}
	d, err := read(s, it.Value.Scalar())
	if err != nil {
		return it, err
	}
	it = e.keep(d.appendISO(e.startString()))
	it.Datetime = &d
	return it, nil
}

func (e *Evaluator) readByTemplate(s *jsonpath.Step, text []byte) (Datetime, error) {
	if s.Template.Invalid != nil {
		return Datetime{}, s.Template.Invalid
	}
	e.Meter.Work(len(s.Args[0]))
	d, err := readDatetime(s.Template, string(text))
	if err != nil {
		return d, e.fail(err)
	}
	return d, nil
}

func readDatetime(t *template.Standard, text string) (Datetime, error) {
	r, err := t.Parse(text)
	d := Datetime{Offset: r.Offset}
	switch {
	case err != nil:
		return d, err
	case !t.Timed && datetime.CheckDate(r.Date) != nil:
		return d, sql.Errorf(sql.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	case !t.Timed:
		d.Kind, d.Word = sql.Date, r.Date
	case !t.Dated && t.Zoned:
		d.Kind, d.Word = sql.Timetz, r.Clock
	case !t.Dated:
		d.Kind, d.Word = sql.Time, r.Clock
	case t.Zoned:
		d.Kind = sql.Timestamptz
		d.Word, err = datetime.Instant(r.Date, r.Clock-r.Offset, time.UTC)
	default:
		d.Kind = sql.Timestamp
		d.Word, err = datetime.Instant(r.Date, r.Clock, time.UTC)
	}
	return d.rounded(r.Digits), err
}

// rounded keeps some digits of the seconds.
func (d Datetime) rounded(digits int32) Datetime {
	switch {
	case d.Kind == sql.Date, digits >= sql.MaxTimePrecision:
	case d.hasDate():
		d.Word = datetime.Fit(d.Word, sql.Timestamp.Type().WithTypmod(digits))
	default:
		d.Word = datetime.Fit(d.Word, sql.Time.Type().WithTypmod(digits))
	}
	return d
}

// An isoForm is a template that is tried when none is given.
type isoForm struct {
	*template.Standard
	// marks are characters that a text must have, and stray those that it cannot. They save the attempts that are sure to fail.
	marks, stray string
}

// isoForms is in the order of trying.
var isoForms = func() []isoForm {
	forms := []isoForm{{template.CompileStandard("yyyy-mm-dd"), "-", ":"}}
	add := func(date, marks string, zones ...string) {
		for _, zone := range zones {
			forms = append(forms,
				isoForm{template.CompileStandard(date + "HH24:MI:SS.US" + zone), marks + ".", ""},
				isoForm{template.CompileStandard(date + "HH24:MI:SS" + zone), marks, "."})
		}
	}
	add("", ":", "TZ", "")
	for _, zone := range []string{"TZ", ""} {
		add("yyyy-mm-dd ", "- :", zone)
		add(`yyyy-mm-dd"T"`, "-T:", zone)
	}
	return forms
}()

func (f isoForm) mayFit(text []byte) bool {
	for i := range len(f.marks) {
		if bytes.IndexByte(text, f.marks[i]) < 0 {
			return false
		}
	}
	first := bytes.TrimLeft(bytes.TrimLeft(bytes.TrimSpace(text), "+-"), "0123456789")
	return bytes.HasPrefix(first, []byte(":")) != f.Dated && !bytes.ContainsAny(text, f.stray)
}

func (e *Evaluator) readISO(s *jsonpath.Step, text []byte) (Datetime, error) {
	digits := int64(sql.MaxTimePrecision)
	if len(s.Args) > 0 {
		var err error
		if digits, err = numeric.Int(s.Args[0].Scalar(), sql.Int4); err != nil {
			return Datetime{}, e.failf(sql.InvalidArgumentForJSONDatetime,
				"time precision of jsonpath item method .%s() is out of range for type integer", s.Kind)
		}
	}
	d, ok := readAnyISO(text)
	wanted := cmp.Or(methodKinds[s.Kind], d.Kind)
	if ok && d.convertsTo(wanted) {
		converted, err := e.convert(d, wanted)
		return converted.rounded(int32(digits)), err
	}
	if e.quiet {
		return d, errSuppressed
	}
	err := sql.Errorf(sql.InvalidArgumentForJSONDatetime, `%s format is not recognized: "%s"`, s.Kind, text)
	if s.Kind == jsonpath.Datetime {
		return d, err.WithHint("Use a datetime template argument to specify the input data format.")
	}
	return d, err
}

func readAnyISO(text []byte) (Datetime, bool) {
	for _, form := range isoForms {
		if !form.mayFit(text) {
			continue
		}
		if d, err := readDatetime(form.Standard, string(text)); err == nil {
			return d, true
		}
	}
	return Datetime{}, false
}

func (d Datetime) convertsTo(k sql.Kind) bool {
	switch k {
	case sql.Time:
		return d.Kind != sql.Date
	case sql.Timetz:
		return d.Kind != sql.Date && d.Kind != sql.Timestamp
	default:
		return d.hasDate()
	}
}

func (d Datetime) isZoned() bool { return d.Kind == sql.Timetz || d.Kind == sql.Timestamptz }

// checkZoneUse refuses to give a value a zone, or to take one away, unless that is allowed.
func (e *Evaluator) checkZoneUse(from, to Datetime) error {
	if e.UseZone || from.isZoned() == to.isZoned() {
		return nil
	}
	return sql.Errorf(sql.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", from.Kind.Type().Name(), to.Kind.Type().Name()).
		WithHint("Use *_tz() function for time zone support.")
}

// convert casts d to a type that it convertsTo.
func (e *Evaluator) convert(d Datetime, k sql.Kind) (to Datetime, err error) {
	if d.Kind == k {
		return d, nil
	}
	to.Kind = k
	if err := e.checkZoneUse(d, to); err != nil {
		return to, err
	}
	local := d.Word
	switch d.Kind {
	case sql.Date:
		local, err = datetime.StartOfDay(d.Word, time.UTC)
	case sql.Timestamptz:
		to.Offset = datetime.Offset(d.Word, e.Zone)
		local, err = datetime.ToLocal(d.Word, e.Zone)
	case sql.Time:
		to.Offset, err = e.offsetToday(d.Word)
	default:
	}
	switch {
	case err != nil:
	case k == sql.Timestamptz:
		to.Word, err = datetime.FromLocal(local, e.Zone)
		to.Offset = local - to.Word
	case k == sql.Timestamp, !d.hasDate():
		to.Word = local
	case k == sql.Date:
		to.Word, _ = datetime.Split(local)
	default:
		_, to.Word = datetime.Split(local)
	}
	return to, err
}

var errNoDate = sql.Unsupported("in a maintained query, giving a time of day a zone whose offset changes").
	WithHint("The offset would depend on the date. Write it in the time, or use a time zone with no daylight saving.")

// offsetToday returns the offset that a time of day has in the zone.
func (e *Evaluator) offsetToday(clock int64) (int64, error) {
	if e.Now != 0 {
		return datetime.TimetzToday(clock, e.Zone, e.Now).Offset, nil
	}
	const year = 2100 // after the last change that any zone has planned, but for daylight saving
	offsetIn := func(month int) int64 {
		return datetime.Offset(datetime.Civil{Year: year, Month: month, Day: 1}.Date()*datetime.Day, e.Zone)
	}
	if offsetIn(1) != offsetIn(7) {
		return 0, errNoDate
	}
	return offsetIn(1), nil
}

// compareDatetimes orders two values of which both or neither have a date.
func (e *Evaluator) compareDatetimes(a, b Datetime) (int, error) {
	if a.Kind == b.Kind && a.Kind == sql.Timetz {
		return cmp.Or(cmp.Compare(a.Word-a.Offset, b.Word-b.Offset), cmp.Compare(b.Offset, a.Offset)), nil
	}
	if a.Kind == b.Kind {
		return cmp.Compare(a.Word, b.Word), nil
	}
	if a.isZoned() || b.Kind == sql.Date {
		order, err := e.compareDatetimes(b, a)
		return -order, err
	}
	if err := e.checkZoneUse(a, b); err != nil {
		return 0, err
	}
	converted, err := e.convert(a, b.Kind)
	switch {
	case err == nil:
		return e.compareDatetimes(converted, b)
	case !a.hasDate():
		return 0, err
	case !datetime.IsFinite(b.Word):
		return cmp.Compare(0, b.Word), nil
	default: // a lies beyond every timestamp
		return cmp.Compare(a.Word, 0), nil
	}
}
