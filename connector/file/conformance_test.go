package file_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/connector/drivertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEnv(t *testing.T) connector.Env {
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, root.Close()) })
	return connector.Env{Files: root}
}

func relation(kind catalog.Kind, encode string) *catalog.Object {
	return drivertest.Relation(kind, "plain "+encode, map[string]string{"connector": "file", "path": "."})
}

func TestSourceConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		env, writes := newEnv(t), 0
		// Some writes add to a file and some start one, whose name sorts before those so far.
		write := func(rows ...drivertest.Row) {
			f, err := env.Files.OpenFile(fmt.Sprintf("%d.jsonl", 999-writes/3), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
			must(t, err)
			for _, row := range rows {
				_, err := f.Write(append(row.JSON(), '\n'))
				must(t, err)
			}
			must(t, f.Close())
			writes++
		}
		return drivertest.Upstream{Object: relation(catalog.Table, "json"), Env: env, Write: write}
	})
}

func TestSinkConforms(t *testing.T) {
	drivertest.Sink(t, func(t *testing.T) drivertest.Downstream {
		env := newEnv(t)
		sink, source := relation(catalog.Sink, "json"), relation(catalog.Table, "json")
		sink.Connector.Options["path"], source.Connector.Options["path"] = "out/deep", "out/deep"
		ids := func() []int64 { return drivertest.ReadIDs(t, source, env) }
		objects := func() (names []string) {
			must(t, fs.WalkDir(env.Files.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
				names = append(names, name)
				return err
			}))
			return names
		}
		return drivertest.Downstream{Object: sink, Env: env, Exact: true, IDs: ids, Objects: objects}
	})
}

func TestParquetSinkConforms(t *testing.T) {
	type row struct {
		ID int64 `parquet:"id,optional"`
	}
	drivertest.Sink(t, func(t *testing.T) drivertest.Downstream {
		env := newEnv(t)
		ids := func() (ids []int64) {
			paths, err := filepath.Glob(filepath.Join(env.Files.Name(), "*.parquet"))
			must(t, err)
			for _, path := range paths {
				rows, err := parquet.ReadFile[row](path)
				must(t, err)
				for _, r := range rows {
					ids = append(ids, r.ID)
				}
			}
			return ids
		}
		return drivertest.Downstream{Object: relation(catalog.Sink, "parquet"), Env: env, Exact: true, IDs: ids}
	})
}
