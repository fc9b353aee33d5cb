package codec

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// maxNestedText bounds the text of a row or an array of rows. Each level of nesting
// doubles the quotes inside it, so a small value can have a text of any size.
const maxNestedText = 256 << 20

var errNestedText = sql.Errorf(sql.ProgramLimitExceeded, "the text of a row or an array of rows may have at most 256 MiB")

// CheckTextSize refuses a text that AppendText has left unfinished.
func CheckTextSize(t sql.Type, text []byte) error {
	if len(text) > maxNestedText && t.Kind == sql.Record {
		return errNestedText
	}
	return nil
}

// appendTextUpTo is AppendText. It gives up on an array or a row once dst is longer than end.
func appendTextUpTo(dst []byte, t sql.Type, v sql.Value, zone *time.Location, end int) []byte {
	switch {
	case len(dst) > end:
		return dst
	case t.Array:
		return appendArrayText(dst, array.Of(t.Elem(), v.Bytes), zone, end)
	case t.Kind == sql.Record:
		return appendRecordText(dst, v.Bytes, zone, end)
	default:
		return AppendText(dst, t, v, zone)
	}
}
