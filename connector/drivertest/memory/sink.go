package memory

import (
	"bytes"
	"context"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
)

func validateSink(out connector.Output) error {
	_, err := out.Options.Required(OptionLog)
	return err
}

func checkSink(_ context.Context, out connector.Output) ([]*sql.Error, error) {
	_, err := findLog(out.Options)
	return nil, err
}

// A logSink appends each change to a log at once, as a sink that posts them to a service would. It keeps no progress there.
type logSink struct {
	log  *Log
	spec *encode.Spec
}

func openSink(_ context.Context, out connector.Output, _ string) (connector.Destination, error) {
	l, err := findLog(out.Options)
	return logSink{l, out.Spec}, err
}

// Add implements connector.Destination.
func (s logSink) Add(_ context.Context, _ uint64, c encode.Change) (int64, error) {
	row, e := c.After, Entry{Command: connector.Upsert}
	if !row.Exists() {
		row, e.Command = c.Before, connector.Delete
	}
	for _, column := range s.spec.Columns {
		v := row.Value(column)
		v.Bytes = bytes.Clone(v.Bytes)
		e.Values = append(e.Values, v)
	}
	s.log.Append(e)
	return 1, nil
}

// Commit implements connector.Destination.
func (logSink) Commit(context.Context, progress.Record) error { return nil }

// Close implements connector.Destination.
func (logSink) Close() {}
