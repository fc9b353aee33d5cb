package connector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/file"
	"github.com/weirdb/weir/connector/internal/kafka"
	"github.com/weirdb/weir/connector/internal/progress"
)

// A destination is a sink's other end. It commits changes atomically with a record of progress.
type destination interface {
	// peek returns the progress, or nil, and disturbs no other writer. It may be out of date.
	peek(context.Context) (*progress.Record, error)
	// fence returns the progress, or nil. From then on, a commit fails if another writer's has come between.
	fence(context.Context) (*progress.Record, error)

	// add adds a change to the next commit, and returns how many records it made. The commit's number is at least the given one.
	add(ctx context.Context, commit uint64, c encode.Change) (int64, error)
	commit(context.Context, progress.Record) error
	// transaction returns how long the open transaction has been, and how long one may be. Both are zero if there is no limit.
	transaction() (age, timeout time.Duration)
	// offsets returns those of a receipt for the last commit.
	offsets() map[int32]int64

	// render returns a row as readBack would give it, valid until the next call.
	render(encode.Row) (encode.Record, error)
	// readBack visits what is left of the output after a receipt, each key's in order, and may visit some from before.
	// A commit of zero is a topic's record that names no sink, as those of format 1 did.
	readBack(ctx context.Context, after progress.Receipt, visit func(commit uint64, r encode.Record) error) error
	// retains reports whether it looks as if none of the output after a receipt has been removed, but by compaction.
	retains(ctx context.Context, after progress.Receipt) (bool, error)
	// truncated reports whether the end of the output has been lost since a record of progress was written.
	truncated(context.Context, *progress.Record) (bool, error)
	// mend makes what is left of such output readable. It comes before fence.
	mend(context.Context) error

	close()
}

func openDestination(ctx context.Context, obj *catalog.Object, spec *encode.Spec, files *os.Root, identity string) (destination, error) {
	if kind(obj) == "file" {
		format, err := fileFormat(obj, spec)
		return &folderSink{files: files, folder: file.NewFolder(files, obj.Connector.Options, identity, format.Extension), format: format}, err
	}
	messages, err := messagesOf(ctx, obj, spec)
	if err != nil {
		return nil, err
	}
	producer, err := kafka.OpenProducer(ctx, obj.Connector.Options, files, identity)
	return topicSink{producer, messages}, err
}

type topicSink struct {
	producer *kafka.Producer
	messages *encode.Messages
}

func (s topicSink) peek(ctx context.Context) (*progress.Record, error) { return s.producer.Peek(ctx) }

func (s topicSink) fence(ctx context.Context) (*progress.Record, error) { return s.producer.Fence(ctx) }

func (s topicSink) add(ctx context.Context, commit uint64, c encode.Change) (records int64, err error) {
	err = s.messages.Encode(c, func(key, value []byte) error {
		records++
		return s.producer.Send(ctx, commit, key, value)
	})
	return records, stopIfTruncated(err)
}

func (s topicSink) commit(ctx context.Context, r progress.Record) error {
	return stopIfTruncated(s.producer.Commit(ctx, r))
}

// stopIfTruncated does not leave the verdict to the next connection, which would find the log long enough: the aborted records fill it.
func stopIfTruncated(err error) error {
	if errors.Is(err, progress.ErrTruncated) {
		return errTruncated
	}
	return err
}

func (s topicSink) transaction() (age, timeout time.Duration) {
	return s.producer.Age(), s.producer.Timeout
}

func (s topicSink) offsets() map[int32]int64 { return s.producer.Ends() }

func (s topicSink) render(r encode.Row) (encode.Record, error) { return s.messages.Render(r) }

func (s topicSink) readBack(ctx context.Context, after progress.Receipt, visit func(uint64, encode.Record) error) error {
	return s.producer.ReadBack(ctx, after.Offsets, func(commit uint64, key, value []byte) error {
		r, err := s.messages.Parse(key, value)
		switch {
		case err == nil:
			return visit(commit, r)
		case commit == 0:
			return nil // Another program wrote it.
		default:
			return err
		}
	})
}

func (s topicSink) retains(ctx context.Context, after progress.Receipt) (bool, error) {
	return s.producer.Retains(ctx, after.Offsets)
}

func (s topicSink) truncated(ctx context.Context, r *progress.Record) (bool, error) {
	if r.Records == 0 && r.Commit == 0 {
		return false, nil
	}
	return s.producer.Truncated(ctx, r.Extent)
}

func (s topicSink) mend(ctx context.Context) error { return s.producer.AbortUnmarked(ctx) }

func (s topicSink) close() { s.producer.Close() }

type folderSink struct {
	files  *os.Root
	folder *file.Folder
	format encode.FileFormat
	file   encode.File // nil until a change is added
}

func (s *folderSink) peek(context.Context) (*progress.Record, error) { return s.folder.Peek() }

func (s *folderSink) fence(context.Context) (*progress.Record, error) { return s.folder.Fence() }

func (s *folderSink) add(_ context.Context, _ uint64, c encode.Change) (int64, error) {
	if s.file == nil {
		w, err := s.folder.Begin()
		if err != nil {
			return 0, err
		}
		s.file = s.format.Start(w)
	}
	return 1, s.file.Add(c)
}

func (s *folderSink) commit(ctx context.Context, r progress.Record) error {
	if s.file != nil {
		if err := s.file.Close(); err != nil {
			return err
		}
		s.file = nil
	}
	return s.folder.Commit(ctx, r)
}

func (*folderSink) transaction() (age, timeout time.Duration) { return 0, 0 }

func (*folderSink) offsets() map[int32]int64 { return nil }

func (s *folderSink) render(r encode.Row) (encode.Record, error) { return s.format.Render(r) }

func (s *folderSink) readBack(ctx context.Context, after progress.Receipt, visit func(uint64, encode.Record) error) error {
	parts, err := s.folder.Parts()
	if err != nil {
		return err
	}
	for _, part := range parts {
		if part.Commit <= after.Commit {
			continue
		}
		f, err := s.files.Open(part.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // A consumer has just taken it.
		}
		if err == nil {
			err = errors.Join(s.format.Read(f, func(r encode.Record) error { return visit(part.Commit, r) }), f.Close(), ctx.Err())
		}
		if err != nil {
			return fmt.Errorf("read %s back: %w", part.Path, err)
		}
	}
	return nil
}

// retains goes by an earlier file, since a consumer that takes files away takes the oldest first.
func (s *folderSink) retains(_ context.Context, after progress.Receipt) (bool, error) {
	parts, err := s.folder.Parts()
	return len(parts) > 0 && parts[0].Commit <= after.Commit, err
}

// truncated is never so, since a consumer may take any file away.
func (*folderSink) truncated(context.Context, *progress.Record) (bool, error) { return false, nil }

func (*folderSink) mend(context.Context) error { return nil }

func (s *folderSink) close() { s.folder.Close() }
