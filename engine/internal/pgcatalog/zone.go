package pgcatalog

import (
	"iter"

	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql/datetime"
)

func zoneRelations() []system.Relation {
	noModel := func(*system.Context) *model { return nil }
	rows := func(list func(now int64) iter.Seq[datetime.ZoneState], named bool) func(scan) {
		return func(s scan) {
			for z := range list(s.Env.Now) {
				offset := datetime.Interval{Micros: z.Offset}.Append(nil)
				r := row{"abbrev": z.Abbreviation, "utc_offset": string(offset), "is_dst": z.Daylight}
				if named {
					r["name"] = z.Name
				}
				s.add(r)
			}
		}
	}
	return []system.Relation{
		declareOver(noModel, 12160, "pg_timezone_names", "name, abbrev text; utc_offset interval; is_dst bool", rows(datetime.Zones, true)),
		declareOver(noModel, 12161, "pg_timezone_abbrevs", "abbrev text; utc_offset interval; is_dst bool", rows(datetime.Abbreviations, false)),
	}
}
