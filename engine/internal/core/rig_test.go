package core

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// A rig is a core on a file system that can lose power. Its relations have two bigint columns, k and v.
type rig struct {
	*Core
	t     *testing.T
	fs    *vfs.MemFS
	files string
	tune  Options
}

var pairColumns = []catalog.Column{{Name: "k", Type: sql.Int8.Type()}, {Name: "v", Type: sql.Int8.Type()}}

func newRig(t *testing.T, tune Options) *rig {
	r := &rig{t: t, fs: vfs.NewCrashableMem(), files: t.TempDir(), tune: tune}
	root, err := os.OpenRoot(r.files)
	r.must(err)
	r.tune.Files, r.tune.Logger = root, slog.New(slog.DiscardHandler)
	r.open()
	t.Cleanup(func() { r.must(errors.Join(r.Close(), root.Close())) })
	return r
}

func randomTuning(r *rand.Rand) Options {
	return Options{Workers: 1 + r.IntN(3), BatchRows: 1 << r.IntN(4), CheckpointInterval: time.Duration(1) << r.IntN(25)}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	r.t.Helper()
	r.tune.Storage = storage.Options{Dir: "/data", FS: r.fs}
	c, err := Open(r.tune)
	r.must(err)
	r.Core = c
}

// crash loses all that was not synced, and recovers.
func (r *rig) crash() {
	r.t.Helper()
	survivor := r.fs.CrashClone(vfs.CrashCloneCfg{})
	r.must(r.Close())
	r.fs = survivor
	r.open()
}

func (r *rig) catalog() *catalog.Catalog {
	snapshot, err := r.Snapshot()
	r.must(err)
	defer snapshot.Release()
	return snapshot.Catalog
}

func (r *rig) find(name string) *catalog.Object { return r.catalog().Find("", name) }

func (r *rig) create(obj *catalog.Object) {
	r.t.Helper()
	r.must(r.Commits.Define(r.t.Context(), func(next *catalog.Catalog) error {
		obj.ID = next.NewID()
		next.Put(obj)
		return nil
	}))
}

func (r *rig) drop(name string) {
	r.t.Helper()
	r.must(r.Commits.Define(r.t.Context(), func(next *catalog.Catalog) error {
		next.Remove(next.Find("", name).ID)
		return nil
	}))
}

func (r *rig) pause(name string, paused bool) {
	r.t.Helper()
	r.must(r.Commits.Define(r.t.Context(), func(next *catalog.Catalog) error {
		obj := next.Find("", name).Clone()
		obj.Paused = paused
		next.Put(obj)
		return nil
	}))
}

func (r *rig) createTable(name string) {
	r.create(&catalog.Object{Kind: catalog.Table, Name: name, Columns: pairColumns, Key: []int{0}, Unique: true})
}

func fileSource(name string, columns []catalog.Column) *catalog.Object {
	return &catalog.Object{Kind: catalog.Source, Name: name, Columns: columns, AppendOnly: true, Connector: &catalog.Connector{
		Options: map[string]string{"connector": "file", "path": name}, Format: "plain", Encode: "json",
	}}
}

func (r *rig) appendFile(name, text string) {
	f, err := os.OpenFile(filepath.Join(r.files, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.must(err)
	_, err = f.WriteString(text)
	r.must(errors.Join(err, f.Close()))
}

// view defines a view of one input's k and, unless quotient, its v; or else 100 / v.
func (r *rig) view(name, from string, quotient bool) *catalog.Object {
	input := r.find(from)
	var b plan.Builder
	root := b.Add(&plan.Scan{Relation: input.ID, Columns: []int{0, 1}, Types: input.Types()[:2], AppendOnly: input.AppendOnly})
	if quotient {
		e, err := expr.Call("/", expr.Int8(100), expr.Column(1, sql.Int8.Type()))
		r.must(err)
		root = b.Add(&plan.Project{Exprs: []*expr.Expr{expr.Column(0, sql.Int8.Type()), e}}, root)
	}
	p, err := b.Finish(root)
	r.must(err)
	encoded, err := p.Encode()
	r.must(err)
	return &catalog.Object{
		Kind: catalog.MaterializedView, Name: name, Columns: input.Columns[:2], AppendOnly: input.AppendOnly,
		Plan: encoded, Depends: []catalog.ID{input.ID},
	}
}

func (r *rig) build(obj *catalog.Object) ([]*sql.Error, error) {
	result, err := r.Builds.Deploy(r.t.Context(), r.adding(obj))
	return result.Warnings, err
}

// adding returns the deployment that makes an object.
func (r *rig) adding(obj *catalog.Object) build.Deployment {
	base := r.catalog()
	next := base.CloneWith(r.IDs())
	obj.ID = next.NewID()
	next.Put(obj)
	return build.Deployment{Draft: draft.Draft{}.With(base, next), Holder: new(loop.Holder)}
}

func (r *rig) mustBuild(obj *catalog.Object) {
	r.t.Helper()
	_, err := r.build(obj)
	r.must(err)
}

// An edit is a weight, k and v.
type edit [3]int64

func (r *rig) commit(table string, changes ...edit) error {
	obj := r.find(table)
	b := changelog.NewBatch(obj.Types(), len(changes))
	for _, c := range changes {
		b.AppendValues(c[0], sql.WordValue(c[1]), sql.WordValue(c[2]))
	}
	return r.Commits.Commit(r.t.Context(), []commit.Write{{Table: obj, Rows: []*changelog.Batch{b}}})
}

// A bag gives the weight of each row, written as its values with spaces between.
type bag map[string]int64

func (r *rig) read(obj *catalog.Object, columns ...int) (bag, error) {
	snapshot, err := r.Snapshot()
	r.must(err)
	defer snapshot.Release()
	rows := bag{}
	add := func(b *changelog.Batch) error {
		for i, w := range b.Weights {
			var values []string
			for _, c := range columns {
				values = append(values, fmt.Sprint(b.Columns[c].Words[i]))
			}
			rows[strings.Join(values, " ")] += w
		}
		return nil
	}
	if obj.Kind == catalog.Source {
		until, err := r.Sources.Limit(r.t.Context(), snapshot, obj, new(ingest.Ends))
		r.must(err)
		return rows, r.Sources.Scan(r.t.Context(), obj, until, nil, nil, add)
	}
	return rows, snapshot.Scan(r.t.Context(), obj, publish.Read{}, add)
}

func (r *rig) expect(name string, want bag) {
	r.t.Helper()
	got, err := r.read(r.find(name), 0, 1)
	r.must(err)
	if !maps.Equal(got, want) {
		r.t.Fatalf("%s holds %v, want %v", name, got, want)
	}
}

func (r *rig) expectCode(err error, want sql.Code) {
	r.t.Helper()
	if e := (*sql.Error)(nil); !errors.As(err, &e) || e.Code != want {
		r.t.Fatalf("got %v, want SQLSTATE %s", err, want)
	}
}
