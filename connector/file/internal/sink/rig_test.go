package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest"
	"github.com/weirdb/weir/connector/file/internal/hive"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/s3"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code sql.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*sql.Error](err); !ok || refusal.Code != code {
		t.Errorf("got %v, want code %s", err, code)
	}
}

func wantEqual(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// A place is an empty store, as a user sees it. Sinks write to its folder "out".
type place struct {
	t     *testing.T
	store Store
	// One of files and bucket is nil.
	files  *os.Root
	bucket *rig.Bucket
}

func localPlace(t *testing.T) *place {
	files, err := os.OpenRoot(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, files.Close()) })
	return &place{t: t, store: Local, files: files}
}

func bucketPlace(t *testing.T) *place { return &place{t: t, store: S3, bucket: rig.NewBucket(t)} }

func eachStore(t *testing.T, test func(*testing.T, *place)) {
	t.Run("file", func(t *testing.T) { test(t, localPlace(t)) })
	t.Run("s3", func(t *testing.T) { test(t, bucketPlace(t)) })
}

func (p *place) put(name, content string) {
	if p.bucket != nil {
		p.bucket.Put(name, []byte(content))
		return
	}
	must(p.t, p.files.MkdirAll(path.Dir(name), 0o700))
	must(p.t, p.files.WriteFile(name, []byte(content), 0o600))
}

func (p *place) get(name string) []byte {
	if p.bucket != nil {
		return p.bucket.Get(name)
	}
	content, err := p.files.ReadFile(name)
	must(p.t, err)
	return content
}

func (p *place) remove(name string) {
	if p.bucket != nil {
		p.bucket.Delete(name)
		return
	}
	must(p.t, p.files.Remove(name))
}

// list returns all files beneath a folder, hidden or not.
func (p *place) list(dir string) (names []string) {
	if p.bucket != nil {
		return p.bucket.List(dir + "/")
	}
	must(p.t, fs.WalkDir(p.files.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return ignoreMissing(err)
	}))
	slices.Sort(names)
	return names
}

// outputs returns what the pattern DIR/**/*.jsonl finds.
func (p *place) outputs(dir string) []string {
	return slices.DeleteFunc(p.list(dir), func(name string) bool { return path.Ext(name) != ".jsonl" })
}

// rows returns the rows in some files as TEXT:ID, sorted.
func (p *place) rows(files []string) (rows []string) {
	for _, name := range files {
		for line := range bytes.Lines(p.get(name)) {
			var row drivertest.Row
			must(p.t, json.Unmarshal(line, &row))
			for _, folder := range hive.Folders(name) {
				if folder.Column == "text" {
					row.Text = folder.Value
				}
			}
			rows = append(rows, fmt.Sprintf("%s:%d", row.Text, row.ID))
		}
	}
	slices.Sort(rows)
	return rows
}

func (p *place) wantRows(want ...string) {
	p.t.Helper()
	wantEqual(p.t, p.rows(p.outputs("out")), want...)
}

// staged counts the files that are staged.
func (p *place) staged(dir string) int {
	if p.bucket != nil {
		return len(slices.DeleteFunc(p.uploads(), func(key string) bool { return !strings.HasPrefix(key, dir+"/") }))
	}
	return len(slices.DeleteFunc(p.list(dir), func(name string) bool { return !strings.Contains(name, ".draft-") }))
}

func (p *place) uploads() (keys []string) {
	for _, u := range p.bucket.Uploads() {
		keys = append(keys, u.Key)
	}
	return keys
}

// output returns a sink of JSON with the columns id and text. The options are pairs, in which "path" is for either store.
func (p *place) output(pairs ...string) connector.Output {
	options := map[string]string{OptionPath: "out"}
	for pair := range slices.Chunk(pairs, 2) {
		options[pair[0]] = pair[1]
	}
	if p.bucket != nil {
		maps.Copy(options, p.bucket.Options())
		options[OptionS3Path] = options[OptionPath]
	}
	return outputOf(p.t, drivertest.Relation(catalog.Sink, "plain json", options), p.files)
}

func outputOf(t testing.TB, obj *catalog.Object, files *os.Root) connector.Output {
	spec, err := encode.NewSpec(obj, true, false)
	must(t, err)
	return connector.Output{Env: connector.Env{Files: files}, Object: obj, Options: obj.Connector.Options, Spec: spec}
}

func (p *place) create(pairs ...string) error {
	out := p.output(pairs...)
	if _, err := p.store.Check(p.t.Context(), out); err != nil {
		return err
	}
	return p.store.Provision(p.t.Context(), out, new(undo.Log))
}

// A writer drives a destination as package connector does.
type writer struct {
	*destination
	ctx    context.Context
	record progress.Record
}

// connect returns a writer that has not claimed its folder. Unless wrap is nil, it sees the folder through that.
func (p *place) connect(identity string, wrap func(folder) folder, pairs ...string) *writer {
	out := p.output(pairs...)
	plan, f, err := p.store.resolve(out, identity)
	must(p.t, err)
	if wrap != nil {
		f = wrap(f)
	}
	w := &writer{destination: newDestination(out, plan, f), ctx: p.t.Context()}
	p.t.Cleanup(w.Close)
	return w
}

func (p *place) open(identity string, pairs ...string) *writer {
	p.t.Helper()
	w := p.connect(identity, nil, pairs...)
	must(p.t, w.claim())
	return w
}

func (w *writer) claim() error {
	found, err := w.Fence(w.ctx)
	if err != nil {
		return err
	}
	if found != nil {
		w.record = *found
	}
	w.record.Session = "session"
	w.record.Term++
	return w.Commit(w.ctx, w.record)
}

// rowOf parses TEXT:ID.
func rowOf(spelled string) encode.Row {
	colon := strings.LastIndex(spelled, ":")
	var id int64
	_, _ = fmt.Sscan(spelled[colon+1:], &id) // The tests spell their rows rightly.
	b := changelog.NewBatch([]sql.Type{sql.Int8.Type(), sql.Text.Type()}, 1)
	b.AppendValues(1, sql.WordValue(id), sql.TextValue(spelled[:colon]))
	return encode.Row{Batch: b}
}

func (w *writer) add(rows ...string) error {
	for _, row := range rows {
		if _, err := w.Add(w.ctx, w.record.Commit+1, encode.Change{After: rowOf(row)}); err != nil {
			return err
		}
	}
	return nil
}

// commit adds rows, and commits them with those that have been added.
func (w *writer) commit(rows ...string) error {
	if err := w.add(rows...); err != nil {
		return err
	}
	w.record.Commit++
	return w.Commit(w.ctx, w.record)
}
