package storage_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/simdisk"
)

func TestTempFile(t *testing.T) {
	disk := simdisk.New(0)
	disk.SetCapacity(100 << 20)
	disk.SetFree(50 << 20)
	store := must(storage.Open(storage.Options{Dir: "/data", FS: disk, Logger: quiet()}))
	defer func() { check(store.Close()) }()
	batchOf := func(text string) *changelog.Batch {
		b := changelog.NewBatch([]sql.Type{sql.Text.Type()}, 1)
		b.AppendValues(-1, sql.Value{Bytes: []byte(text)})
		return b
	}
	file := store.NewTempFile()
	first := must(file.Append(batchOf("first")))

	disk.SetFree(1 << 20)
	_, err := file.Append(batchOf("refused"))
	if e, ok := errors.AsType[*sql.Error](err); !ok || e.Code != sql.DiskFull {
		t.Fatalf("an append to a full disk gave %v, want 53100", err)
	}
	disk.SetFree(50 << 20)
	second := must(file.Append(batchOf("second")))
	for text, extent := range map[string]storage.Extent{"first": first, "second": second} {
		got := must(file.Read(extent))
		if !reflect.DeepEqual(got.Row(0), batchOf(text).Row(0)) || got.Weights[0] != -1 {
			t.Errorf("read %v with the weights %v, want %q retracted", got.Row(0), got.Weights, text)
		}
	}

	raw := must(disk.OpenReadWrite("/data/tmp/"+must(disk.List("/data/tmp"))[0], vfs.WriteCategoryUnspecified))
	must(raw.WriteAt([]byte{0x7f}, 2))
	check(raw.Close())
	_, err = file.Read(first)
	if _, ok := errors.AsType[*storage.DamageError](err); !ok {
		t.Errorf("reading a damaged batch gave %v", err)
	}

	file.Remove()
	if left := must(disk.List("/data/tmp")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
