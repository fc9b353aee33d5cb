// Package layout holds the source tree to the order of its layers.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/connector"
	_ "github.com/weirdb/weir/connector/builtin"
)

const module = "github.com/weirdb/weir/"

// layers lists the top-level folders. Each may import itself and those after it.
var layers = []string{"cmd", "pgwire", "console", "engine", "connector", "incremental", "planner", "catalog", "storage", "changelog", "sql"}

// confined maps a library to the folders that alone may import it.
var confined = map[string][]string{
	"github.com/cockroachdb/pebble":    {"storage"},
	"github.com/twmb/franz-go":         {"connector/kafka", "connector/internal/registry", "connector/demo"},
	"github.com/minio/minio-go":        {"connector/file/internal/s3"},
	"github.com/go-mysql-org/go-mysql": {"connector/mysqlcdc"},
	"github.com/pganalyze/pg_query_go": {"sql/parser", "planner"},
}

// confinedParts maps a part of Weir to the folders that alone may import it. All others ask package connector.
var confinedParts = map[string][]string{
	"connector/builtin":    {"cmd"},
	"connector/kafka":      {"connector/builtin", "connector/flink"},
	"connector/file":       {"connector/builtin", "connector/file", "connector/kafka", "connector/internal/trust"},
	"connector/postgres":   {"connector/builtin", "connector/postgres"},
	"connector/blackhole":  {"connector/builtin"},
	"connector/mysqlcdc":   {"connector/builtin", "connector/mysqlcdc"},
	"connector/format":     {"connector"},
	"connector/envelope":   {"connector"},
	"connector/drivertest": {"connector/drivertest"},
}

// barred maps a folder to the packages that it must do without.
var barred = map[string][]string{
	"connector/format":   {module + "connector/envelope"},
	"connector/envelope": {module + "connector/format"},
	"incremental":        {"net", "os", "math/rand", "crypto/rand"},
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return within(path, layer) })
}

// fault says what is wrong with an import in a file, if anything is.
func fault(file, imported string) string {
	if local, ok := strings.CutPrefix(imported, module); ok && layerOf(local) < layerOf(file) {
		return "imports must point down the layers"
	}
	for library, folders := range confined {
		if within(imported, library) && !within(file, folders...) {
			return "only " + strings.Join(folders, " and ") + " may import it"
		}
	}
	for part, folders := range confinedParts {
		if within(imported, module+part) && !within(file, folders...) {
			return "only " + strings.Join(folders, " and ") + " may import it"
		}
	}
	for folder, packages := range barred {
		if within(file, folder) && within(imported, packages...) {
			return folder + " must do without it"
		}
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	root, checked := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && (path == "tests" || path == "examples" || entry.Name() == "testdata" || entry.Name() == "node_modules" || path[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || !strings.Contains(path, "/"):
			return nil
		case layerOf(path) < 0:
			t.Errorf("%s is in no layer", path)
		}
		source, err := fs.ReadFile(root, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if reason := fault(path, imported); reason != "" {
				t.Errorf("%s imports %s: %s", path, imported, reason)
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestFaultsAreFound(t *testing.T) {
	for file, imported := range map[string]string{
		"storage/a.go":                   module + "engine",
		"sql/a.go":                       module + "tests/rig/server",
		"engine/a.go":                    "github.com/cockroachdb/pebble/v2/vfs",
		"engine/b.go":                    module + "connector/kafka",
		"connector/a.go":                 module + "connector/file",
		"connector/envelope/upsert/a.go": module + "connector/format/avro",
		"incremental/a.go":               "math/rand/v2",
	} {
		if fault(file, imported) == "" {
			t.Errorf("%s may import %s", file, imported)
		}
	}
}

// The engine asks package connector what a driver can do, and never which one it is.
func TestEngineNamesNoDriver(t *testing.T) {
	forbidden := []string{`Options["connector"]`, `Options["topic"]`, `Options["path"]`, "osition.Offsets", "osition.Splits", "Mark.Split"}
	for _, d := range connector.Drivers() {
		forbidden = append(forbidden, `== "`+d.Name+`"`, `!= "`+d.Name+`"`, `case "`+d.Name+`"`)
	}
	root, checked := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, "engine", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		for _, text := range forbidden {
			if strings.Contains(string(source), text) {
				t.Errorf("%s has %s", path, text)
			}
		}
		checked++
		return err
	})
	if err != nil || checked == 0 || len(connector.Drivers()) == 0 {
		t.Fatalf("checked %d files against %d drivers: %v", checked, len(connector.Drivers()), err)
	}
}
