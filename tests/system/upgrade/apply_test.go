package upgrade_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage"
)

func TestDumpsOfOldFoldersPlanNoChange(t *testing.T) {
	for format := 1; format <= storage.FormatVersion; format++ {
		t.Run(fmt.Sprint("format=", format), func(t *testing.T) {
			fixture := unpack(t, fmt.Sprintf("testdata/format-%d.zip", format))
			old := open(t, fixture, storedRounds-1, engine.Options{Dir: filepath.Join(fixture, "data"), Files: filepath.Join(fixture, "files")})
			old.CheckDump(open(t, fixture, 0, engine.Options{}).Server, nil, nil)
		})
	}
}
