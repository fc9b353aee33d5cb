package upgrade_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage"
)

// The views of an old folder have stored no binding, and must be written for today all the same.
func TestOldFoldersCanBeDumped(t *testing.T) {
	for format := 1; format <= storage.FormatVersion; format++ {
		t.Run(fmt.Sprint("format=", format), func(t *testing.T) {
			fixture := unpack(t, fmt.Sprintf("testdata/format-%d.zip", format))
			old := open(t, fixture, storedRounds-1, engine.Options{Dir: filepath.Join(fixture, "data"), Files: filepath.Join(fixture, "files")})
			fresh := open(t, fixture, 0, engine.Options{})
			for round := range storedRounds {
				fresh.play(round)
			}
			const changes = "ALTER TABLE u RENAME TO w; ALTER TABLE t RENAME v TO amount; ALTER TABLE t RENAME k TO v; ALTER TABLE w ADD id int"
			old.Exec(changes)
			fresh.Exec(changes)
			old.Restart()
			dump := old.Dump()
			if want := fresh.Dump(); !slices.Equal(dump, want) {
				t.Fatalf("the dump is\n%s\nand that of a new folder is\n%s", strings.Join(dump, ";\n"), strings.Join(want, ";\n"))
			}
			restored := open(t, fixture, 0, engine.Options{})
			for _, statement := range dump {
				restored.Exec(statement)
			}
			if again := restored.Dump(); !slices.Equal(again, dump) {
				t.Errorf("the dump is\n%s\nand once it has been run\n%s", strings.Join(dump, ";\n"), strings.Join(again, ";\n"))
			}
		})
	}
}
