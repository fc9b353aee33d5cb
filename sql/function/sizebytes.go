package function

import (
	"regexp"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/numeric"
)

func init() { register("Strings", def("pg_size_bytes(text) int8", try1(sizeInBytes))) }

var (
	writtenSize = regexp.MustCompile(`(?s)^\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(.*?)\s*$`)
	sizeUnits   = map[string]int64{"": 1, "b": 1, "bytes": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40, "pb": 1 << 50}
)

// sizeInBytes reads what pg_size_pretty writes.
func sizeInBytes(text []byte) (int64, error) {
	invalid := sql.Errorf(sql.InvalidParameterValue, `invalid size: "%s"`, text)
	parts := writtenSize.FindSubmatch(text)
	if parts == nil {
		return 0, invalid
	}
	size, err := numeric.Parse(nil, parts[1])
	if err != nil {
		return 0, err
	}
	unit, ok := sizeUnits[strings.ToLower(string(parts[2]))]
	if !ok {
		return 0, invalid.WithDetail(`Invalid size unit: "%s".`, parts[2]).
			WithHint(`Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".`)
	}
	if size, err = numeric.Mul(nil, size, numeric.AppendInt(nil, unit)); err != nil {
		return 0, err
	}
	return numeric.Int(size, sql.Int8)
}
