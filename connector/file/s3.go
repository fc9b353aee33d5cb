package file

import (
	"context"
	"slices"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/s3"
	"github.com/weirdb/weir/connector/file/internal/s3store"
	"github.com/weirdb/weir/connector/file/internal/sink"
	"github.com/weirdb/weir/connector/file/internal/store"
)

// S3 is connector = 's3'.
var S3 = &connector.Driver{
	Name:    "s3",
	Stream:  s3store.OptionPattern,
	Fixed:   slices.Concat(s3.Fixed, []string{s3store.OptionPattern, optionCompression, sink.OptionS3Path, sink.OptionPartitionBy}),
	Secret:  s3.Secret,
	Reads:   readsS3,
	End:     s3End,
	Overlap: patternsOverlap,
	Source:  s3Source.declare(slices.Concat(s3.Options, s3store.Options)...),
	Sink:    s3Sink,

	Connection: connector.Connection{Family: "s3", Options: s3.Options},
}

var s3Source = sourceOver{
	open:    func(in connector.Input) (store.Store, error) { return s3store.Open(in.Options) },
	check:   func(ctx context.Context, s store.Store) error { return s.(*s3store.Store).Check(ctx) },
	pattern: s3store.OptionPattern,
	hint:    "A pattern starts at the top of the bucket, and * does not cross folders as ** does.",
}
