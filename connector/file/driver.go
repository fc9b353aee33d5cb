// Package file is the driver of files, over two stores: the folder that --files names, and a bucket of S3.
//
// Read it in this order:
//
//	driver.go, s3.go  what the two drivers declare
//	source.go         a source over either store; columns.go finds the columns of one that declares none
//	sink.go           what the sinks declare; overlap.go tells whether a source reads a sink
//
// The folders beneath internal are:
//
//	store   what a source needs of a store; localstore and s3store are the two
//	source  following files, and reading them again
//	sink    writing files exactly once
//	s3      the client of a bucket
//	hive    the names of partition folders
package file

import (
	"context"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/localstore"
	"github.com/weirdb/weir/connector/file/internal/sink"
	"github.com/weirdb/weir/connector/file/internal/store"
)

const optionPath = "path"

// Driver is connector = 'file'.
var Driver = &connector.Driver{
	Name:       "file",
	Stream:     optionPath,
	Fixed:      []string{optionPath, optionCompression, sink.OptionPartitionBy},
	Reads:      readsLocal,
	End:        localEnd,
	Overlap:    patternsOverlap,
	KnowsFiles: true,
	Source:     localSource.declare(optionPath),
	Sink:       localSink,
}

var localSource = sourceOver{
	open: func(in connector.Input) (store.Store, error) {
		path, err := store.Path(in.Files, in.Options, optionPath)
		if err != nil {
			return nil, err
		}
		return localstore.Open(in.Files, path)
	},
	check:   func(context.Context, store.Store) error { return nil },
	pattern: optionPath,
	hint:    "Paths are relative to the folder that --files names.",
}
