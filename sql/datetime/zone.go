package datetime

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones work on a host that has no zone files

	"github.com/weirdb/weir/sql"
)

// Offset returns the microseconds by which zone is ahead of UTC at the instant ts.
func Offset(ts int64, zone *time.Location) int64 {
	if zone == time.UTC || zone == nil {
		return 0
	}
	_, seconds := time.UnixMicro(ts).In(zone).Zone()
	return int64(seconds) * Second
}

// localOffset returns the offset that holds when zone's clocks show local. As
// in PostgreSQL, a time that was skipped takes the offset before the change
// and one that was repeated takes the offset after it.
func localOffset(local int64, zone *time.Location) int64 {
	before, after := Offset(local-Day, zone), Offset(local+Day, zone)
	if before == after || Offset(local-after, zone) == after {
		return after
	}
	return before
}

// ToLocal returns what zone's clocks show at the instant ts.
func ToLocal(ts int64, zone *time.Location) (int64, error) {
	if !IsFinite(ts) {
		return ts, nil
	}
	ts += Offset(ts, zone)
	return ts, CheckTimestamp(ts)
}

// FromLocal returns the instant at which zone's clocks show local.
func FromLocal(local int64, zone *time.Location) (int64, error) {
	if !IsFinite(local) {
		return local, nil
	}
	local -= localOffset(local, zone)
	return local, CheckTimestamp(local)
}

// maxZoneHours bounds the offset of a zone that is given by its rule.
const maxZoneHours = 167

// LoadZone finds a time zone as SET TIME ZONE does: by name, as a POSIX rule,
// as a number of hours east, or as INTERVAL '...' east. Its String loads it again.
func LoadZone(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) <= maxZoneHours {
		return FixedZone(int64(hours*3600) * Second), nil
	}
	if zone := intervalZone(name); zone != nil {
		return zone, nil
	}
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, sql.Errorf(sql.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
}

var zoneInterval = regexp.MustCompile(`^(?i:interval)\s*'([^']*)'$`)

// intervalZone returns the zone that is written as INTERVAL '...', or nil. The interval may have no days or months.
func intervalZone(name string) *time.Location {
	match := zoneInterval.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	const limit = (maxZoneHours + 1) * Hour
	iv, err := ParseInterval([]byte(match[1]), sql.Interval.Type())
	if err != nil || iv.Months != 0 || iv.Days != 0 || iv.Micros <= -limit || iv.Micros >= limit {
		return nil
	}
	return FixedZone(iv.Micros / Second * Second)
}

// FixedZone returns the zone that is always the given microseconds ahead of UTC.
func FixedZone(offset int64) *time.Location {
	east, west := AppendOffset(nil, offset), AppendOffset(nil, -offset)
	west[0] = '+' + '-' - east[0]
	return ruleZone(fmt.Sprintf("<%s>%s", east, west))
}

// LookupZone finds a time zone as AT TIME ZONE does: by abbreviation, by name
// or as a POSIX rule.
func LookupZone(name string) (*time.Location, error) {
	if a := abbreviations[strings.ToLower(name)]; a != nil {
		return a.zone(), nil
	}
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, unknownZone(name)
}

// LookupCalendar is LookupZone for counting in days and months. An abbreviation
// whose meaning has changed then stands for its whole zone, summer time included.
func LookupCalendar(name string) (*time.Location, error) {
	if a := abbreviations[strings.ToLower(name)]; a != nil && a.follows != "" {
		return findZone(a.follows), nil
	}
	return LookupZone(name)
}

// IsFixed reports whether a zone has only ever had one offset.
func IsFixed(zone *time.Location) bool {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// OffsetOrZone is LookupZone, except that it reads +02 as ISO 8601 does: east of Greenwich.
func OffsetOrZone(name string) (*time.Location, error) {
	switch first := at(name, 0); {
	case isDigit(first):
		return nil, sql.Errorf(sql.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name)
	case first == '+' || first == '-':
		offset, err := readOffset(name)
		if err == nil {
			return FixedZone(offset), nil
		} else if errors.Is(err, errOffsetRange) {
			return nil, sql.Errorf(sql.InvalidParameterValue, `numeric time zone "%s" out of range`, name)
		}
	}
	return LookupZone(name)
}

func unknownZone(name string) error {
	return sql.Errorf(sql.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// namedZones caches the zone database's entries by their lower-case names.
var namedZones sync.Map

var zoneName = regexp.MustCompile(`^[A-Za-z][\w+-]{1,30}(/[\w+-]{1,30}){0,2}$`)

func findZone(name string) *time.Location {
	lower := strings.ToLower(name)
	if zone, ok := namedZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	// "Local" and "localtime" would make answers depend on the host.
	if zoneName.MatchString(name) && !strings.HasPrefix(lower, "local") {
		for _, spelling := range []string{capitalizeZone(lower), strings.ToUpper(name), name} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				namedZones.Store(lower, zone)
				return zone
			}
		}
	}
	return ruleZone(strings.ToUpper(name))
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

// oddZoneWords are the words of zone names that are not simply capitalized.
var oddZoneWords = strings.Fields(`US GMT UTC UCT GB NZ NSW ACT LHI IN au es of McMurdo DumontDUrville
	ComodRivadavia BajaNorte BajaSur DeNoronha EasterIsland`)

func capitalizeZone(lower string) string {
	return zoneWord.ReplaceAllStringFunc(lower, func(word string) string {
		for _, odd := range oddZoneWords {
			if strings.EqualFold(word, odd) {
				return odd
			}
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}

const (
	ruleName   = `[A-Z]+|<[^<>]*>`
	ruleOffset = `[+-]?\d{1,3}(?::[0-5]?\d){0,2}`
	ruleChange = `,(?:M(?:1[0-2]|[1-9])\.[1-5]\.[0-6]|J?(?:[12]?\d?\d|3[0-5]\d|36[0-5]))(?:/` + ruleOffset + `)?`
)

var zoneRule = regexp.MustCompile(`^(` + ruleName + `)?(` + ruleOffset + `)((?:[A-Z]{3,}|<[^<>]*>)(?:` +
	ruleOffset + `)?(?:` + ruleChange + ruleChange + `)?)?$`)

// ruleZone returns the zone of a POSIX rule, in which west is positive, or nil.
func ruleZone(rule string) *time.Location {
	parts := zoneRule.FindStringSubmatch(rule)
	if parts == nil {
		return nil
	}
	if hours, _, _ := strings.Cut(strings.TrimLeft(parts[2], "+-"), ":"); len(hours) == 3 &&
		hours > strconv.Itoa(maxZoneHours) {
		return nil
	}
	// The time package takes a rule only as the footer of a zone file.
	const emptyZone = "TZif2" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // reserved
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // no flags, leaps or changes
		"\x00\x00\x00\x01\x00\x00\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00" // one nameless offset
	footer := "\n<" + strings.Trim(parts[1], "<>") + ">" + parts[2] + parts[3] + "\n"
	zone, err := time.LoadLocationFromTZData(rule, []byte(emptyZone+emptyZone+footer))
	if err != nil {
		return nil
	}
	return zone
}
