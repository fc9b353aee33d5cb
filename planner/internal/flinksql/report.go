package flinksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A job tells of each message that it leaves out, in the same transaction as its changes.
// The report is a JSON object, in a field that is NULL in every change.

// ReportField names that field of the changelog.
const ReportField = "report"

// A member is a name and a value that is JSON as it stands.
type member struct {
	name string
	json value
}

func base64(v value) value { return textType.of(`CONCAT('"', COALESCE(TO_BASE64(%s), ''), '"')`, v) }

// report returns the report of a message that has the given content.
func (s *table) report(content value, more ...member) value {
	var parts []string
	for _, m := range append(more, member{"partition", value{sql: s.metadata("partition")}},
		member{"offset", value{sql: s.metadata("offset")}}, member{"message", base64(content)}) {
		parts = append(parts, Quote(fmt.Sprintf(`,"%s":`, m.name)), m.json.cast(textType).sql)
	}
	return textType.of(`CONCAT('{"source":%d', %s, '}')`, s.ID, list(parts))
}

// content returns a JSON message, or the fields that are read of an Avro message as JSON.
func (r *reading) content() value {
	if r.isJSON() {
		return r.message()
	}
	var pairs []string
	for i, c := range r.Columns {
		if r.fields[i] && !r.debezium {
			pairs = append(pairs, Quote(c.Name)+" VALUE "+quoteName(r.field(i).Name))
		}
	}
	return textType.of("JSON_OBJECT(%s)", list(pairs))
}

// withReports adds the reports to a query of changes, whose fields have the given types.
func (t *translator) withReports(s *Script, query string, types []flinkType) string {
	s.Changelog = append(s.Changelog, catalog.Column{Name: ReportField, Type: sql.Text.Type()})
	reports := slices.Clone(t.reports)
	if len(t.lateReports) > 0 {
		// A row may be late for several windows or operators.
		reports = append(reports, "SELECT DISTINCT `report` FROM ("+strings.Join(t.lateReports, " UNION ALL ")+")")
	}
	return fmt.Sprintf("SELECT *, %s FROM (%s)\nUNION ALL SELECT %s, `report` FROM (%s)",
		null(textType).sql, query, nullsOf(types), strings.Join(reports, " UNION ALL "))
}
