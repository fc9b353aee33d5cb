package layout

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A type with methods in more files than this has more than one job.
const maxFilesOfAType = 5

var receiver = regexp.MustCompile(`(?m)^func \((?:\w+ )?\*?(\w+)`)

func TestNoTypeOfTheEngineIsSpreadOverManyFiles(t *testing.T) {
	root, files := os.DirFS("../../.."), map[string][]string{}
	err := fs.WalkDir(root, "engine", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, file)
		for _, match := range receiver.FindAllSubmatch(source, -1) {
			if name := path.Dir(file) + "." + string(match[1]); !slices.Contains(files[name], file) {
				files[name] = append(files[name], file)
			}
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d types: %v", len(files), err)
	}
	for name, homes := range files {
		if len(homes) > maxFilesOfAType {
			t.Errorf("%s has methods in %s", name, homes)
		}
	}
}
