package sink

import (
	"context"
	"os"
	"time"

	"github.com/weirdb/weir/connector/file/internal/store"
	"github.com/weirdb/weir/connector/internal/undo"
)

// parallelism is how many files are flushed, published or discarded at once.
const parallelism = 8

// A folder is a sink's folder in one store, as one writer uses it. Names are relative to it.
// The methods that act on one file, and walk, are safe for concurrent use.
type folder interface {
	// String returns the folder's name for messages.
	String() string
	// check fails with a *sql.Error if the folder is out of reach or could not be made. It writes nothing.
	check(ctx context.Context) error
	// provision makes the folder if need be, and fails with a *sql.Error if the sink could not be exact in it.
	provision(ctx context.Context, made *undo.Log) error

	// readProgress returns the text of the progress file and its version, which is empty if there is no file.
	readProgress(ctx context.Context) (text []byte, version string, err error)
	// swapProgress replaces the progress file if it still has a version, and returns the new one. Files that
	// have been staged are durable before then. It fails with progress.ErrInterrupted if the version is another.
	swapProgress(ctx context.Context, version string, text []byte) (string, error)

	// stage starts a file that no reader sees until it is published.
	stage(ctx context.Context, name string) (draft, error)
	// publish gives a staged file its name, durably. It may be repeated, and never brings back a file that a consumer
	// has taken. It reports whether it found the file, either staged or under its name.
	publish(ctx context.Context, file stagedFile) (found bool, err error)
	// leftovers returns what earlier writers of the sink have staged and not published.
	leftovers(ctx context.Context) ([]stagedFile, error)
	// discard removes one of the leftovers.
	discard(ctx context.Context, file stagedFile) error
	// abandon removes what this writer has staged and not published. What it fails to remove is the next writer's leftovers.
	abandon()

	// walk visits the files in a folder and then those in the partition folders beneath it, until visit returns false.
	walk(ctx context.Context, dir string, visit func(store.Info) (more bool)) error
	// open returns a file that walk has visited, or a copy of it. Its error wraps fs.ErrNotExist if the file is gone.
	open(ctx context.Context, file store.Info) (*os.File, error)
	// remove deletes a file durably, if it exists.
	remove(ctx context.Context, name string) error
}

// A draft is a file that is being staged. It ends with finish or with close.
type draft interface {
	write(ctx context.Context, p []byte) error
	finish(ctx context.Context) (stagedFile, error)
	close()
}

// A stagedFile holds all that any writer needs to publish a file. It is stored in the progress file.
type stagedFile struct {
	Name string `json:"name"`
	// ID is the hidden name of a local file, or the id of an upload.
	ID string `json:"id"`
	// Parts holds the tags of an upload's parts.
	Parts []string `json:"parts,omitempty"`
	// Expires, unless zero, is the time from which the store may discard the file of its own accord.
	Expires time.Time `json:"expires,omitzero"`
}

// newTempFile returns a file that has no name, so that no crash leaves it behind.
func newTempFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "weir-sink-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close() // Nothing was written.
		return nil, err
	}
	return file, nil
}
