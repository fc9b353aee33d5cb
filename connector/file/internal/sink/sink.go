// Package sink writes a sink's files to a local folder or to a bucket, each row exactly once.
//
// A commit has three steps. Its files are staged, where no reader sees them. The progress file is then replaced, on the
// condition that no other writer has, by one that lists them: that is the commit. Last, they are published under their names.
// After a crash the next writer publishes what the progress file lists, and discards whatever else is staged.
//
// Read it in this order:
//
//	sink.go         the options, and what a driver calls
//	folder.go       what the sink needs of a store, which local.go and bucket.go provide
//	names.go        the names of the files
//	journal.go      the progress file, and the steps of a commit
//	destination.go  changes become a commit, and are read back
//	stager.go       rows become staged files
//	partition.go    the folder of a row; spool.go gathers the rows of each folder
//	mode.go         what happens to the files that others have left in the folder
package sink

import (
	"context"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
)

// The options of a sink, beside those of a bucket and of its format.
const (
	OptionPath        = "path"
	OptionS3Path      = "s3.path"
	OptionPartitionBy = "partition_by"
	OptionMode        = "mode"
)

// A Store is a kind of place that holds folders. Its methods are those of a connector.Sink.
type Store struct {
	// open checks the options that name the folder, and touches nothing.
	open func(connector.Output, names) (folder, error)
}

// The stores.
var (
	Local = Store{open: openLocal}
	S3    = Store{open: openBucket}
)

// A plan is what a sink's options say, whatever the store.
type plan struct {
	mode       string
	partitions *partitioner
	// format writes the columns that are not in the names of folders.
	format encode.FileFormat
	names  names
}

func newPlan(out connector.Output, identity string) (*plan, error) {
	mode, err := out.Options.Choice(OptionMode, modeError, modeError, modeAppend, modeOverwrite)
	if err != nil {
		return nil, err
	}
	partitions, err := newPartitioner(out)
	if err != nil {
		return nil, err
	}
	out.Spec = partitions.fileSpec(out.Spec)
	format, err := out.FileFormat()
	if err != nil {
		return nil, err
	}
	return &plan{mode: mode, partitions: partitions, format: format, names: newNames(identity, format.Extension)}, nil
}

func (s Store) resolve(out connector.Output, identity string) (*plan, folder, error) {
	p, err := newPlan(out, identity)
	if err != nil {
		return nil, nil, err
	}
	f, err := s.open(out, p.names)
	return p, f, err
}

// Validate checks a sink's options.
func (s Store) Validate(out connector.Output) error {
	_, _, err := s.resolve(out, "")
	return err
}

// Check checks that a sink can reach its folder, and that a new sink may write there.
func (s Store) Check(ctx context.Context, out connector.Output) ([]*sql.Error, error) {
	p, f, err := s.resolve(out, "")
	if err != nil {
		return nil, err
	}
	if err := f.check(ctx); err != nil {
		return nil, err
	}
	// A sink that has an id is being altered, and the output in its folder is its own.
	if out.Object.ID != 0 {
		return nil, nil
	}
	return nil, checkOtherOutput(ctx, f, p)
}

// Provision makes a sink's folder if need be, and checks what only writing to it can show.
func (s Store) Provision(ctx context.Context, out connector.Output, made *undo.Log) error {
	_, f, err := s.resolve(out, "")
	if err != nil {
		return err
	}
	return f.provision(ctx, made)
}

// Open returns a sink's destination.
func (s Store) Open(_ context.Context, out connector.Output, identity string) (connector.Destination, error) {
	p, f, err := s.resolve(out, identity)
	if err != nil {
		return nil, err
	}
	return newDestination(out, p, f), nil
}
