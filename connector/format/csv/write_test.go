package csv

import (
	"errors"
	"strings"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/record"
)

// writeNested writes a file with a quote that lies in rows of the given depth.
func writeNested(depth int) (string, error) {
	t, v := sql.Text.Type(), sql.TextValue(`"`)
	for range depth {
		t, v = sql.Record.Type(), sql.Value{Bytes: record.AppendField(nil, []byte("f"), t, v)}
	}
	batch := changelog.NewBatch([]sql.Type{t}, 1)
	batch.AppendValues(1, v)
	format := records(&encode.Spec{Columns: []encode.Column{{Type: t}}}, dialect{delimiter: ',', quote: '"'}, false)
	var file strings.Builder
	err := format.Start(&file).Add(encode.Change{After: encode.Row{Batch: batch}})
	return file.String(), err
}

func TestARowWithTooLargeATextIsNotWritten(t *testing.T) {
	if got, err := writeNested(1); got != `"("""""""")"`+"\n" || err != nil {
		t.Errorf("a shallow row gave %q, %v", got, err)
	}
	got, err := writeNested(30)
	if refusal, ok := errors.AsType[*sql.Error](err); !ok || refusal.Code != sql.ProgramLimitExceeded || got != "" {
		t.Errorf("a deep row gave %d bytes, %v", len(got), err)
	}
}
