package datetime

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"
)

// These are the abbreviations of PostgreSQL's set "Default". Most stand for so many minutes ahead of UTC.
var (
	standardAbbreviations = map[int]string{
		-600: "hst taht", -570: "mart", -540: "akst gamt", -480: "pst", -420: "mst", -360: "cst galt", -300: "act cot est pet",
		-240: "amt ast bot", -210: "nft nst", -180: "bra brt gft pmst uyt wgt", -120: "fnt", -60: "azot egt",
		0: "gmt uct ut wet zulu", 60: "cet met mez wat", 120: "eet ist sast", 180: "eat fet", 210: "irt", 240: "mut ret sct",
		270: "aft", 300: "mvt pkt tft tjt uzt", 345: "npt", 360: "almt bdt btt xjt", 390: "mmt", 420: "cxt ict wast",
		480: "awst bnt bort cct hkt myt pht", 525: "acwst", 540: "jayt jst kst pwt", 570: "acst cast",
		600: "aest chut ddut ligt mpt pgt trut yapt", 630: "lhst", 660: "pont vut", 720: "fjt gilt mht nzst nzt tvt wakt wft",
		765: "chast", 780: "tot",
	}
	daylightAbbreviations = map[int]string{
		-480: "akdt", -420: "pdt", -360: "mdt", -300: "cdt", -240: "edt", -180: "adt clst pyst", -150: "ndt",
		-120: "brst pmdt uyst wgst", -60: "fnst", 0: "azost egst", 60: "bst wetdst", 120: "bdst cest cetdst mest mesz metdst",
		180: "eest eetdst idt", 240: "msd", 300: "must", 360: "kgst pkst uzst yekst", 420: "almst", 480: "wadt",
		540: "awsst ulast wdt", 600: "kdt", 630: "acdt acsst cadt sadt", 660: "aedt aesst", 780: "fjst nzdt", 825: "chadt",
	}
	// The meaning of these has changed over the years, along with a zone.
	changingAbbreviations = map[string]string{
		"America/Argentina/Buenos_Aires": "arst art", "America/Asuncion": "pyt", "America/Caracas": "vet", "America/Guyana": "gyt",
		"America/Santiago": "clt", "Antarctica/Davis": "davt", "Antarctica/Mawson": "mawt", "Asia/Anadyr": "anast anat",
		"Asia/Ashgabat": "tmt", "Asia/Baku": "azst azt", "Asia/Bishkek": "kgt", "Asia/Colombo": "lkt", "Asia/Irkutsk": "irkst irkt",
		"Asia/Kamchatka": "petst pett", "Asia/Krasnoyarsk": "krast krat", "Asia/Magadan": "magst magt",
		"Asia/Novosibirsk": "novst novt", "Asia/Omsk": "omsst omst", "Asia/Singapore": "sgt", "Asia/Tbilisi": "gest get",
		"Asia/Ulaanbaatar": "ulat", "Asia/Vladivostok": "vlast vlat", "Asia/Yakutsk": "yakst yakt", "Asia/Yekaterinburg": "yekt",
		"Asia/Yerevan": "amst", "Atlantic/Stanley": "fkst fkt", "Australia/Lord_Howe": "lhdt", "Europe/Moscow": "msk",
		"Europe/Volgograd": "volt", "Indian/Chagos": "iot", "Pacific/Easter": "easst east", "Pacific/Fakaofo": "tkt",
		"Pacific/Kiritimati": "lint", "Pacific/Kosrae": "kost", "Pacific/Niue": "nut", "Pacific/Rarotonga": "ckt",
	}
)

// An abbreviation is a short name for an offset.
type abbreviation struct {
	// zone returns what the name has meant at each time.
	zone func() *time.Location
	// follows names the zone of an abbreviation whose meaning has changed.
	follows  string
	daylight bool
}

// abbreviations holds those that input accepts, in lower case.
var abbreviations = func() map[string]*abbreviation {
	utc := &abbreviation{zone: func() *time.Location { return time.UTC }}
	all := map[string]*abbreviation{"utc": utc, "z": utc}
	for daylight, table := range map[bool]map[int]string{false: standardAbbreviations, true: daylightAbbreviations} {
		for minutes, names := range table {
			for name := range strings.FieldsSeq(names) {
				zone := time.FixedZone(strings.ToUpper(name), minutes*60)
				all[name] = &abbreviation{zone: func() *time.Location { return zone }, daylight: daylight}
			}
		}
	}
	for follows, names := range changingAbbreviations {
		for name := range strings.FieldsSeq(names) {
			zone := sync.OnceValue(func() *time.Location { return meanings(strings.ToUpper(name), findZone(follows)) })
			all[name] = &abbreviation{zone: zone, follows: follows}
		}
	}
	return all
}()

// meanings returns a zone whose offset is, at each time, the last that an abbreviation has had
// in zone. If zone has never used the abbreviation, that stands for zone itself.
func meanings(name string, zone *time.Location) *time.Location {
	// The time package makes a zone only from a zone file. These are the sections of one, of version 1.
	var starts, indexes, offsets []byte
	const firstYear, lastYear = 1902, 2037 // that such a file can hold
	last := -1
	for t := time.Date(firstYear, 1, 1, 0, 0, 0, 0, zone); !t.IsZero() && t.Year() <= lastYear; _, t = t.ZoneBounds() {
		if used, offset := t.Zone(); used == name && offset != last {
			starts = binary.BigEndian.AppendUint32(starts, uint32(t.Unix()))
			indexes = append(indexes, byte(len(indexes)))
			offsets = append(binary.BigEndian.AppendUint32(offsets, uint32(offset)), 0, 0)
			last = offset
		}
	}
	if len(indexes) == 0 {
		return zone
	}
	file := append([]byte("TZif"), make([]byte, 28)...) // with no flags or leap seconds
	for _, count := range []int{len(indexes), len(indexes), len(name) + 1} {
		file = binary.BigEndian.AppendUint32(file, uint32(count))
	}
	made, err := time.LoadLocationFromTZData(name, slices.Concat(file, starts, indexes, offsets, []byte(name), []byte{0}))
	if err != nil {
		panic(err) // the file is well formed
	}
	return made
}

// CutAbbreviation returns the zone whose abbreviation, the longest, starts s, and its size.
func CutAbbreviation(s string) (zone *time.Location, size int) {
	const longest = 6
	for size = min(len(s), longest); size > 0; size-- {
		if a := abbreviations[strings.ToLower(s[:size])]; a != nil {
			return a.zone(), size
		}
	}
	return nil, 0
}
