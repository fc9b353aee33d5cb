package sink

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/file/internal/store"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
)

// lockTime is how long a commit waits for another server's.
const lockTime = 20 * time.Second

// A localFolder stages files in a hidden folder of the writer's own, and publishes them by renaming.
// It finds everything by its path, and so notices when the sink's folder has been moved or deleted.
type localFolder struct {
	files *os.Root
	// dir is the sink's folder, beneath files.
	dir   string
	names names
	// drafts is the name of the hidden folder.
	drafts string
	// staging is the folder in that which holds the files. It is empty until the first is staged.
	staging string
	// unsynced says that staging has entries which may not be durable.
	unsynced bool
}

func openLocal(out connector.Output, n names) (folder, error) {
	dir, err := store.Path(out.Files, out.Options, OptionPath)
	if err != nil {
		return nil, err
	}
	inside, err := store.InDataFolder(out.Files, dir)
	if err != nil {
		return nil, sql.Errorf(sql.IOError, "cannot use %q as a folder: %v", dir, err)
	}
	if inside {
		return nil, sql.Errorf(sql.InsufficientPrivilege, "path %q is in a data folder of Weir's", dir)
	}
	return &localFolder{files: out.Files, dir: dir, names: n, drafts: n.hidden("draft-" + rand.Text())}, nil
}

func (f *localFolder) String() string { return f.dir }

// path returns a name in the sink's folder as one beneath the folder for files.
func (f *localFolder) path(name string) string { return path.Join(f.dir, name) }

func (f *localFolder) check(context.Context) error {
	_, err := f.missingFolders()
	return err
}

// missingFolders lists those of the sink's folder and the folders above it that do not exist, outermost first.
func (f *localFolder) missingFolders() (missing []string, err error) {
	for dir := f.dir; ; dir = path.Dir(dir) {
		info, err := f.files.Stat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist) && dir != ".":
			missing = slices.Insert(missing, 0, dir)
		case err != nil:
			return nil, f.unusable(err)
		case !info.IsDir():
			return nil, f.unusable(syscall.ENOTDIR)
		default:
			return missing, nil
		}
	}
}

func (f *localFolder) unusable(cause error) error {
	return sql.Errorf(sql.IOError, "cannot use %q as a folder: %v", f.dir, cause)
}

func (f *localFolder) provision(_ context.Context, made *undo.Log) error {
	missing, err := f.missingFolders()
	if err != nil {
		return err
	}
	for _, dir := range missing {
		if err := makeFolders(f.files, dir); err != nil {
			return f.unusable(err)
		}
		made.Add(func(context.Context) error { return removeEmptyFolder(f.files, dir) })
	}
	return nil
}

// removeEmptyFolder leaves a folder that something has been put in.
func removeEmptyFolder(files *os.Root, dir string) error {
	err := files.Remove(dir)
	if errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	return ignoreMissing(err)
}

// readProgress gives the text as the version too.
func (f *localFolder) readProgress(context.Context) ([]byte, string, error) {
	text, err := f.files.ReadFile(f.path(f.names.progress()))
	return text, string(text), ignoreMissing(err)
}

func (f *localFolder) swapProgress(ctx context.Context, version string, text []byte) (string, error) {
	if version == "" {
		if err := makeFolders(f.files, f.dir); err != nil {
			return "", f.unusable(err)
		}
	}
	if f.unsynced {
		if err := syncFolder(f.files, f.path(f.staging)); err != nil {
			return "", interruptedIfMissing(err)
		}
		f.unsynced = false
	}
	lock, err := f.lock(ctx)
	if err != nil {
		return "", interruptedIfMissing(err)
	}
	defer lock.Close()
	_, found, err := f.readProgress(ctx)
	if err != nil {
		return "", err
	}
	if found != version {
		return "", progress.ErrInterrupted
	}
	next := f.path(f.drafts + ".next")
	file, err := f.files.Create(next)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	if err := f.files.Rename(next, f.path(f.names.progress())); err != nil {
		return "", err
	}
	return string(text), syncFolder(f.files, f.dir)
}

// lock keeps other writers from replacing the progress file until the result is closed.
func (f *localFolder) lock(ctx context.Context) (io.Closer, error) {
	dir, err := f.files.Open(f.dir)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(lockTime)
	// Some network file systems cannot lock a folder, and give another error. The comparison of versions then stands alone.
	for errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, errors.Join(errors.New("another process keeps the sink's folder locked"), dir.Close())
		}
		time.Sleep(5 * time.Millisecond)
	}
	return dir, nil
}

func (f *localFolder) stage(_ context.Context, name string) (draft, error) {
	if f.staging == "" {
		// A staged file has no extension, and lies deeper than the output. So neither **/*.csv nor */* finds it.
		// Its own name is hidden too, since Spark's wildcards match hidden folders and it then reads all other names in them.
		staging := f.drafts + strings.Repeat("/_", strings.Count(name, "/"))
		if _, err := f.files.Stat(f.dir); err != nil {
			return nil, interruptedIfMissing(err)
		}
		if err := makeFolders(f.files, f.path(staging)); err != nil {
			return nil, err
		}
		f.staging = staging
	}
	staged := stagedFile{Name: name, ID: path.Join(f.staging, "."+rand.Text())}
	file, err := f.files.Create(f.path(staged.ID))
	if err != nil {
		return nil, interruptedIfMissing(err)
	}
	f.unsynced = true
	return &localDraft{staged: staged, file: file, buffer: bufio.NewWriterSize(file, 64<<10)}, nil
}

type localDraft struct {
	staged stagedFile
	file   *os.File
	buffer *bufio.Writer
}

func (d *localDraft) write(_ context.Context, p []byte) error {
	_, err := d.buffer.Write(p)
	return err
}

func (d *localDraft) finish(context.Context) (stagedFile, error) {
	return d.staged, errors.Join(d.buffer.Flush(), d.file.Sync(), d.file.Close())
}

func (d *localDraft) close() {
	_ = d.file.Close() // Nothing in it is needed.
}

func (f *localFolder) publish(_ context.Context, file stagedFile) (bool, error) {
	from, to := f.path(file.ID), f.path(file.Name)
	err := f.files.Rename(from, to)
	for errors.Is(err, fs.ErrNotExist) {
		if _, err := f.files.Lstat(from); err != nil {
			return f.wasPublished(to, err)
		}
		// The partition is new, or a consumer has removed its empty folder.
		if err := makeFolders(f.files, path.Dir(to)); err != nil {
			return false, err
		}
		err = f.files.Rename(from, to)
	}
	if err != nil {
		return false, err
	}
	return true, ignoreMissing(syncFolder(f.files, path.Dir(to)))
}

// wasPublished looks for a file under its name, given the error from looking for it among the staged ones.
func (f *localFolder) wasPublished(name string, stagedErr error) (bool, error) {
	if !errors.Is(stagedErr, fs.ErrNotExist) {
		return false, stagedErr
	}
	if _, err := f.files.Lstat(name); err != nil {
		return false, ignoreMissing(err)
	}
	// The writer that renamed it may have died before this.
	return true, ignoreMissing(syncFolder(f.files, path.Dir(name)))
}

func (f *localFolder) leftovers(ctx context.Context) (leftovers []stagedFile, err error) {
	if err := f.publishUnlisted(ctx); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(f.files.FS(), f.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), f.names.hidden("")) && entry.Name() != f.names.progress() {
			leftovers = append(leftovers, stagedFile{ID: entry.Name()})
		}
	}
	return leftovers, ignoreMissing(err)
}

// publishUnlisted finishes a commit of an earlier release, which staged one file under the commit's number and did not list it.
func (f *localFolder) publishUnlisted(ctx context.Context) error {
	text, _, err := f.readProgress(ctx)
	last := progress.Parse(text)
	if err != nil || last == nil {
		return err
	}
	_, err = f.publish(ctx, stagedFile{Name: f.names.part(last.Commit, 0), ID: f.names.hidden(strconv.FormatUint(last.Commit, 10))})
	return err
}

func (f *localFolder) discard(_ context.Context, file stagedFile) error {
	return f.files.RemoveAll(f.path(file.ID))
}

func (f *localFolder) abandon() {
	if f.staging != "" {
		_ = f.files.RemoveAll(f.path(f.drafts)) // The next writer removes what is left.
	}
}

func (f *localFolder) walk(ctx context.Context, dir string, visit func(store.Info) bool) error {
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		entries, err := fs.ReadDir(f.files.FS(), f.path(pending[0]))
		if ignoreMissing(err) != nil {
			return err
		}
		for _, entry := range entries {
			name := path.Join(pending[0], entry.Name())
			if entry.IsDir() && isPartition(entry.Name()) {
				pending = append(pending, name)
			}
			if !entry.Type().IsRegular() {
				continue
			}
			info, err := entry.Info()
			if ignoreMissing(err) != nil {
				return err
			}
			if err == nil && !visit(store.Info{Name: name, Size: info.Size()}) {
				return nil
			}
		}
	}
	return nil
}

func (f *localFolder) open(_ context.Context, file store.Info) (*os.File, error) {
	return f.files.Open(f.path(file.Name))
}

func (f *localFolder) remove(_ context.Context, name string) error {
	if err := ignoreMissing(f.files.Remove(f.path(name))); err != nil {
		return err
	}
	return ignoreMissing(syncFolder(f.files, path.Dir(f.path(name))))
}

// makeFolders makes a folder and those above it, durably.
func makeFolders(files *os.Root, dir string) error {
	if info, err := files.Stat(dir); err == nil && info.IsDir() || dir == "." {
		return err
	}
	if err := makeFolders(files, path.Dir(dir)); err != nil {
		return err
	}
	// Unlike Mkdir, this accepts a folder that another goroutine has just made.
	if err := files.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncFolder(files, path.Dir(dir))
}

func syncFolder(files *os.Root, name string) error {
	dir, err := files.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// interruptedIfMissing takes the loss of a writer's own folder or upload for the work of a successor, or of the user.
func interruptedIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", progress.ErrInterrupted, err)
	}
	return err
}
