package storage

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/storage/simdisk"
)

func TestAFullDiskRefusesTheLargestWriterFirst(t *testing.T) {
	fs := simdisk.New(0)
	s := openOn(t, fs)
	defer s.Close()
	r, err := s.Relation(1, textLayout)
	succeed(t, err)
	succeed(t, r.Apply(textBatch(strings.Repeat("x", 1<<20), 1)))
	changed := s.DirtyBytes()
	fs.SetFree(uint64(changed * 7 / 4))
	if err := s.fits(changed / 10); err != nil {
		t.Errorf("a writer of a tenth of the changes is refused: %v", err)
	}
	if s.fits(changed*9/10) == nil {
		t.Error("the writer of the rest is not refused")
	}
}
