package file

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
)

func TestTheEndCountsFilesThatAppearDuringABacklog(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := os.OpenRoot(t.TempDir())
	check(err)
	defer root.Close()
	lines := bytes.Repeat([]byte("{}\n"), 2*feed.BlockBytes)
	check(root.WriteFile("1.jsonl", lines, 0o600))
	f, err := openFeed(root, option.Set{optionPath: "*.jsonl"}, feed.Range{Messages: 1000}, feed.Framing{})
	check(err)
	defer f.Close()
	check(f.Next(t.Context(), new(feed.Block))) // only plans

	check(root.WriteFile("2.jsonl", lines, 0o600))
	f.nextLook = time.Time{}
	check(f.Next(t.Context(), new(feed.Block)))
	if read, end := f.position.offset, f.State().Ends[0]; read >= int64(len(lines)) || end != 2*int64(len(lines)) {
		t.Errorf("after %d bytes of two files of %d, the end is at %d", read, len(lines), end)
	}
}
