package sink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/s3"
	"github.com/weirdb/weir/connector/file/internal/store"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
)

const (
	// partBytes is the size of an upload's parts, and so what a file holds in memory.
	partBytes = 8 << 20
	// uploadLife is how long an unfinished upload is taken to be safe. A bucket's lifecycle rule can abort one after a day.
	uploadLife = 23 * time.Hour
	// abandonTime bounds the cleaning up of a writer that is closed.
	abandonTime = 2 * time.Second
	// probeTime bounds the writing of CREATE's probe, and probeCleanupTime its deletion.
	probeTime        = 30 * time.Second
	probeCleanupTime = 10 * time.Second
)

// A bucketFolder stages a file as a multipart upload to its final key, and publishes it by completing the upload.
//
// A staged object that is then copied would be seen by readers, and a slow writer could copy it again after a
// consumer had taken the first copy. An upload is in no listing, and is used up when it is completed.
type bucketFolder struct {
	bucket *s3.Bucket
	// prefix is empty, or ends in a slash.
	prefix  string
	names   names
	tempDir string

	mu sync.Mutex
	// unpublished holds this writer's uploads by their ids.
	unpublished map[string]stagedFile
}

func openBucket(out connector.Output, n names) (folder, error) {
	bucket, err := s3.Open(out.Options)
	if err != nil {
		return nil, err
	}
	f := &bucketFolder{bucket: bucket, names: n, tempDir: out.TempDir, unpublished: map[string]stagedFile{}}
	dir := strings.Trim(out.Options[OptionS3Path], "/")
	if dir == "" || dir == "." {
		return f, nil
	}
	if !fs.ValidPath(dir) {
		return nil, out.Options.Invalid(OptionS3Path, "a folder in the bucket, such as 'reports/revenue'")
	}
	f.prefix = dir + "/"
	return f, nil
}

func (f *bucketFolder) String() string { return "s3://" + f.bucket.Name() + "/" + f.prefix }

func (f *bucketFolder) check(ctx context.Context) error { return f.bucket.Check(ctx, f.prefix) }

// provision has no folder to make. It writes a probe, and deletes it even if the statement is cancelled.
func (f *bucketFolder) provision(statement context.Context, _ *undo.Log) error {
	ctx, cancel := context.WithTimeout(statement, probeTime)
	defer cancel()
	key := f.prefix + ".weir-probe-" + rand.Text()
	err := f.checkConditions(ctx, key)
	cleanup, cancelCleanup := context.WithTimeout(context.WithoutCancel(statement), probeCleanupTime)
	defer cancelCleanup()
	err = cmp.Or(err, f.bucket.Delete(cleanup, key))
	if _, refused := errors.AsType[*sql.Error](err); err == nil || refused {
		return err
	}
	return sql.Errorf(sql.ConnectionFailure, "%v", err)
}

// checkConditions fails unless the server enforces the conditions of a PUT, on which fencing rests.
func (f *bucketFolder) checkConditions(ctx context.Context, key string) error {
	first, err := f.bucket.Swap(ctx, key, "", []byte("first"))
	if err != nil {
		return err
	}
	unsupported := sql.Errorf(sql.FeatureNotSupported, "the server of bucket %q does not honour conditional writes, without which a sink cannot be exact", f.bucket.Name()).
		WithHint("A PUT must honour If-Match and If-None-Match.")
	_, err = f.bucket.Swap(ctx, key, first, []byte("second"))
	if errors.Is(err, store.ErrChanged) {
		return unsupported
	}
	if err != nil {
		return err
	}
	for _, stale := range []string{"", first} {
		_, err := f.bucket.Swap(ctx, key, stale, []byte("third"))
		if err == nil {
			return unsupported
		}
		if !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	return nil
}

func (f *bucketFolder) readProgress(ctx context.Context) ([]byte, string, error) {
	return f.bucket.Load(ctx, f.prefix+f.names.progress())
}

func (f *bucketFolder) swapProgress(ctx context.Context, version string, text []byte) (string, error) {
	version, err := f.bucket.Swap(ctx, f.prefix+f.names.progress(), version, text)
	if errors.Is(err, store.ErrChanged) {
		return "", progress.ErrInterrupted
	}
	return version, err
}

func (f *bucketFolder) stage(_ context.Context, name string) (draft, error) {
	return &bucketDraft{folder: f, staged: stagedFile{Name: name}}, nil
}

func (f *bucketFolder) upload(file stagedFile) s3.Upload {
	return s3.Upload{Key: f.prefix + file.Name, ID: file.ID, Parts: file.Parts}
}

// A bucketDraft starts its upload when it has a part to send.
type bucketDraft struct {
	folder *bucketFolder
	staged stagedFile
	part   []byte
}

func (d *bucketDraft) write(ctx context.Context, p []byte) error {
	// Some servers want all parts but the last to have the same size.
	for len(p) > 0 {
		n := min(len(p), partBytes-len(d.part))
		d.part, p = append(d.part, p[:n]...), p[n:]
		if len(d.part) < partBytes {
			break
		}
		if err := d.send(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *bucketDraft) send(ctx context.Context) error {
	f := d.folder
	if d.staged.ID == "" {
		d.staged.Expires = time.Now().Add(uploadLife).UTC().Truncate(time.Second)
		started, err := f.bucket.StartUpload(ctx, f.prefix+d.staged.Name)
		if err != nil {
			return err
		}
		d.staged.ID = started.ID
		f.mu.Lock()
		f.unpublished[started.ID] = d.staged
		f.mu.Unlock()
	}
	upload := f.upload(d.staged)
	if err := f.bucket.AddPart(ctx, &upload, d.part); err != nil {
		return interruptedIfMissing(err)
	}
	// The transport may still be reading an attempt that failed, so the memory is not used again.
	d.staged.Parts, d.part = upload.Parts, make([]byte, 0, len(d.part)/partBytes*partBytes)
	return nil
}

func (d *bucketDraft) finish(ctx context.Context) (stagedFile, error) {
	if len(d.part) > 0 || len(d.staged.Parts) == 0 {
		if err := d.send(ctx); err != nil {
			return stagedFile{}, err
		}
	}
	return d.staged, nil
}

func (*bucketDraft) close() {}

func (f *bucketFolder) publish(ctx context.Context, file stagedFile) (bool, error) {
	err := f.bucket.Complete(ctx, f.upload(file))
	if ignoreMissing(err) != nil {
		return false, err
	}
	f.mu.Lock()
	delete(f.unpublished, file.ID)
	f.mu.Unlock()
	if err == nil {
		return true, nil
	}
	return f.bucket.Exists(ctx, f.prefix+file.Name)
}

func (f *bucketFolder) leftovers(ctx context.Context) (leftovers []stagedFile, err error) {
	uploads, err := f.bucket.Uploads(ctx, f.prefix)
	if _, refused := errors.AsType[*sql.Error](err); refused {
		// The right to list uploads is for a whole bucket, and often withheld. They are then left to its lifecycle rule.
		return nil, nil
	}
	for _, u := range uploads {
		if name, inside := strings.CutPrefix(u.Key, f.prefix); inside && f.names.owns(name) {
			leftovers = append(leftovers, stagedFile{Name: name, ID: u.ID})
		}
	}
	return leftovers, err
}

func (f *bucketFolder) discard(ctx context.Context, file stagedFile) error {
	return f.bucket.Abort(ctx, f.upload(file))
}

func (f *bucketFolder) abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), abandonTime)
	defer cancel()
	f.mu.Lock()
	files := slices.Collect(maps.Values(f.unpublished))
	clear(f.unpublished)
	f.mu.Unlock()
	_ = inParallel(ctx, files, f.discard) // The next writer removes what is left.
}

// walk lists all the partitions of a column at once, so its requests grow with the files and not with the folders.
func (f *bucketFolder) walk(ctx context.Context, dir string, visit func(store.Info) bool) error {
	prefix := f.prefix
	if dir != "." {
		prefix += dir + "/"
	}
	more := true
	visitFile := func(object store.Info) bool {
		object.Name = strings.TrimPrefix(object.Name, f.prefix)
		more = visit(object)
		return more
	}
	columns := map[string]bool{}
	err := f.bucket.ListFolder(ctx, prefix, func(object store.Info) bool {
		name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Name, prefix), "/")
		if !isFolder {
			return visitFile(object)
		}
		if isPartition(name) {
			column, _, _ := strings.Cut(name, "=")
			columns[column] = true
		}
		return true
	})
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		if err != nil || !more {
			break
		}
		err = f.bucket.List(ctx, prefix+column+"=", "", 1000, func(object store.Info) bool {
			folders := strings.Split(path.Dir(strings.TrimPrefix(object.Name, prefix)), "/")
			outside := slices.ContainsFunc(folders, func(name string) bool { return !isPartition(name) })
			return outside || visitFile(object)
		})
	}
	return err
}

// open downloads the object, since a Parquet file is read in many small pieces.
func (f *bucketFolder) open(ctx context.Context, object store.Info) (*os.File, error) {
	object.Name = f.prefix + object.Name
	body, err := f.bucket.Get(ctx, object, 0, object.Size)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	file, err := newTempFile(f.tempDir)
	if err != nil {
		// The cause is not wrapped, or a missing temporary folder would pass for a missing object.
		return nil, errors.New("cannot make a temporary file: " + err.Error())
	}
	if _, err := io.Copy(file, body); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f *bucketFolder) remove(ctx context.Context, name string) error {
	return f.bucket.Delete(ctx, f.prefix+name)
}
