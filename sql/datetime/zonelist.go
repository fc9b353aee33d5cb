package datetime

import (
	_ "embed" // for zoneNames
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// zoneNames lists the zones that package time/tzdata has, which does not tell their names.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneNames string

// A ZoneState is what the clocks of a zone show at some instant.
type ZoneState struct {
	Name, Abbreviation string
	Offset             int64
	Daylight           bool
}

// Zones yields the state of every named zone at the instant now.
func Zones(now int64) iter.Seq[ZoneState] {
	return func(yield func(ZoneState) bool) {
		for name := range strings.FieldsSeq(zoneNames) {
			zone := findZone(name)
			if zone == nil {
				continue
			}
			local := time.UnixMicro(now).In(zone)
			abbreviation, seconds := local.Zone()
			if !yield(ZoneState{name, abbreviation, int64(seconds) * Second, local.IsDST()}) {
				return
			}
		}
	}
}

// Abbreviations yields what each abbreviation that input accepts means at the instant now. They have no Name.
func Abbreviations(now int64) iter.Seq[ZoneState] {
	return func(yield func(ZoneState) bool) {
		for _, name := range slices.Sorted(maps.Keys(abbreviations)) {
			a := abbreviations[name]
			z := ZoneState{Abbreviation: strings.ToUpper(name), Offset: Offset(now, a.zone()), Daylight: a.daylight}
			if a.follows != "" {
				z.Daylight = time.UnixMicro(now).In(a.zone()).IsDST()
			}
			if !yield(z) {
				return
			}
		}
	}
}
