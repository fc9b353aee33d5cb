package pgsink

import (
	"unicode/utf8"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
)

// A lengthLimit is that of a varchar column of the table. PostgreSQL refuses a longer
// string, unless the excess is spaces, which it drops. So the sink refuses it first.
type lengthLimit struct {
	column encode.Column
	room   int
}

func (t *target) lengthLimits(table *definition) (limits []lengthLimit) {
	for _, c := range t.Columns {
		stored := table.column(c.Name)
		if stored.BaseOID != sql.Varchar.Type().OID() {
			continue
		}
		if room, limited := sql.Varchar.Type().WithTypmod(stored.Typmod).Length(); limited {
			limits = append(limits, lengthLimit{c, room})
		}
	}
	return limits
}

// checkLengths refuses a row with a string that its column has no room for.
func (d *destination) checkLengths(row encode.Row) error {
	for _, limit := range d.limits {
		if text := row.Value(limit.column).Bytes; len(text) > limit.room && utf8.RuneCount(text) > limit.room {
			return d.refusal(sql.Errorf(sql.StringDataRightTruncation, "value too long for column %q, of %d characters", limit.column.Name, limit.room), changeAndResume)
		}
	}
	return nil
}
