package decode

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// What Debezium makes of PostgreSQL's infinities. They begin as the JDBC driver's
// two constants, and each path through the connector converts them in its own way.
var (
	// infiniteTimestamps holds the counts that are infinite in any unit. The last two are those of nanoseconds.
	infiniteTimestamps = map[string]int64{
		"9223372036825200000": datetime.PosInfinity, "-9223372036832400000": datetime.NegInfinity,
		"9223372036854775807": datetime.PosInfinity, "-9223372036854775808": datetime.NegInfinity,
	}
	infiniteMilliseconds = map[string]int64{"9223372036825200": datetime.PosInfinity, "-9223372036832400": datetime.NegInfinity}
	// infiniteDates holds the days of the log, and then those of snapshots and arrays, which move by one with the JVM's time zone.
	infiniteDates = map[int64]int64{
		-2147472692: datetime.PosInfinity, -2147472691: datetime.NegInfinity,
		-622191235: datetime.PosInfinity, -622191234: datetime.PosInfinity, -622191233: datetime.PosInfinity,
		-625821273: datetime.NegInfinity, -625821272: datetime.NegInfinity, -625821271: datetime.NegInfinity,
	}
	// infiniteTexts holds the years, or the dates, with which they begin in ISO 8601.
	infiniteTexts = map[string]string{
		"+292278994": "infinity", "+294247": "infinity", "-5877611-06-21": "infinity",
		"+292269055": "-infinity", "-292275055": "-infinity", "-290308": "-infinity", "-5877611-06-22": "-infinity",
	}
)

// extendedYear matches ISO 8601 with a year outside 1 to 9999, which PostgreSQL writes in another way.
var extendedYear = regexp.MustCompile(`^([-+]\d{4,9}|0000)(-\d\d-\d\d)(.*)$`)

// withEra rewrites a match of extendedYear as PostgreSQL reads it. The year 0 is 1 BC.
func withEra(match [][]byte) []byte {
	for _, start := range []string{string(match[1]), string(match[1]) + string(match[2])} {
		if infinity, ok := infiniteTexts[start]; ok {
			return []byte(infinity)
		}
	}
	year, _ := strconv.Atoi(string(match[1])) // The pattern bounds it.
	if year > 0 {
		return fmt.Appendf(nil, "%04d%s%s", year, match[2], match[3])
	}
	return fmt.Appendf(nil, "%04d%s%s BC", 1-year, match[2], match[3])
}

// gregorianStart is 1582-10-15, before which java.sql.Timestamp counts in the Julian calendar.
const gregorianStart = -141427 * datetime.Day

// undoJulianShift corrects a timestamp of PostgreSQL's that Debezium has read as a date of the Julian
// calendar, so that 0001-01-01 became 0000-12-30. It does so in the snapshots of releases before 3.6,
// and always with the elements of an array that it sends as counts.
func (d *Decoder) undoJulianShift(v *sql.Vector, micros int64, counted bool) int64 {
	if micros >= gregorianStart || micros == datetime.NegInfinity || !d.Writer.isPostgres() {
		return micros
	}
	shifted := d.Writer.Snapshot && d.Writer.olderThan(3, 6)
	if slices.ContainsFunc(d.fields, func(f *Field) bool { return f.element == v }) {
		shifted = counted
	}
	date, clock := datetime.Split(micros)
	if !shifted || date < -datetime.JulianEpoch {
		return micros
	}
	return julianCivil(date).Date()*datetime.Day + clock
}

// julianCivil returns the day of the Julian calendar on which a date falls.
func julianCivil(date int64) datetime.Civil {
	// The days are counted from the 1st of March of the year -4800, so that a leap day ends a cycle of 1,461.
	days := int(date) + datetime.JulianEpoch + 32082
	year := (4*days + 3) / 1461
	days -= 1461 * year / 4
	month := (5*days + 2) / 153
	return datetime.Civil{Year: year - 4800 + month/10, Month: (month+2)%12 + 1, Day: days - (153*month+2)/5 + 1}
}
