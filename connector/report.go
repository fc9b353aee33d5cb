package connector

import (
	"encoding/json"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/planner"
)

// A Report is a Flink job's word that it has left a message out, because that is late or cannot be decoded.
type Report struct {
	Source    catalog.ID
	Partition int32
	Offset    int64
	Message   []byte
	// Error is empty for a late row, which has a Time and the Watermark that it was behind.
	Error           []byte
	Time, Watermark int64
}

// reportColumn returns where a view's changelog has its reports, or -1.
func reportColumn(view *catalog.Object) int {
	return slices.IndexFunc(view.Connector.Changelog, func(c catalog.Column) bool { return c.Name == planner.FlinkReportField && c.Computed == nil })
}

// Reports says whether a view's job may leave messages out, and then reports them.
func Reports(view *catalog.Object) bool { return reportColumn(view) >= 0 }

// addReport takes in a report from the given offset of the changelog.
func (c *Committed) addReport(text []byte, offset int64) {
	var r Report
	switch err := json.Unmarshal(text, &r); {
	case err != nil:
		c.reject(0, DeadLetter{Offset: offset, Payload: slices.Clone(text), Error: "the message is not a report that Flink wrote"})
	case len(r.Error) > 0:
		c.reject(r.Partition, decode.ReportedLetter(r.Offset, r.Message, string(r.Error)))
	default:
		c.Late = append(c.Late, r)
	}
}
