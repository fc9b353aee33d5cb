package file

import (
	"slices"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/s3"
	"github.com/weirdb/weir/connector/file/internal/sink"
)

var (
	localSink = newSink(sink.Local, []string{sink.OptionPath})
	s3Sink    = newSink(sink.S3, slices.Concat(s3.Options, []string{sink.OptionS3Path}))
)

// newSink declares the sink of a store, given the options that name a folder in it.
func newSink(store sink.Store, options []string) *connector.Sink {
	return &connector.Sink{
		Options:   append(options, sink.OptionPartitionBy, sink.OptionMode),
		Formats:   []string{"PLAIN ENCODE JSON", "PLAIN ENCODE CSV", "PLAIN ENCODE PARQUET", "DEBEZIUM ENCODE JSON"},
		Linger:    10 * time.Second,
		Validate:  store.Validate,
		Check:     store.Check,
		Provision: store.Provision,
		Open:      store.Open,
	}
}
