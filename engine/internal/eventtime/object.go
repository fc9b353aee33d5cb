package eventtime

import (
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// KeepsTime reports whether an object makes its own watermark.
func KeepsTime(obj *catalog.Object) bool {
	return obj.Watermark != nil && (obj.Kind == catalog.Source || obj.Kind == catalog.Table)
}

// Column returns the time column of an object that keeps time.
func Column(obj *catalog.Object) int { return obj.Watermark.Columns[0] }

// FrontiersAt returns the frontiers of an object that keeps time, at a watermark.
func FrontiersAt(obj *catalog.Object, watermark int64) map[int]changelog.Frontier {
	return map[int]changelog.Frontier{Column(obj): Frontier(watermark, obj.Watermark.Lateness)}
}

// Instants returns the function that turns a value of obj's time column into a timestamptz.
func Instants(obj *catalog.Object) func(int64) int64 {
	if !KeepsTime(obj) {
		return func(t int64) int64 { return t }
	}
	return InstantsIn(obj, Column(obj))
}

// InstantsIn is Instants for any of obj's time columns.
func InstantsIn(obj *catalog.Object, column int) func(int64) int64 {
	zone, err := obj.Zone()
	if err != nil || !obj.Columns[column].Type.Is(sql.Timestamp) {
		zone = time.UTC
	}
	return func(t int64) int64 {
		if instant, err := datetime.FromLocal(t, zone); err == nil {
			return instant
		}
		return t // It is within a day of the end of time.
	}
}
