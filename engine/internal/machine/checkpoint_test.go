package machine_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/weirdb/weir/catalog"
)

func (r *rig) dropTable(name string) {
	r.define(func(next *catalog.Catalog) { next.Remove(next.Find("", name).ID) })
}

// blobsOf returns the ids of the users' objects that have a blob under a prefix, in order.
func (r *rig) blobsOf(prefix string) []string {
	names := slices.Sorted(maps.Keys(must(r.Store.MetaUnder(prefix))))
	return slices.DeleteFunc(names, func(name string) bool { return len(name) < len(fmt.Sprint(catalog.FirstID)) })
}

func TestDroppedObjectsLeaveNoBlobs(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"early", "kept", "replayed"} {
		r.createTable(name)
	}
	r.checkpoint()
	r.dropTable("early")
	r.checkpoint()
	r.dropTable("replayed")
	r.createTable("added")
	r.crash()
	r.checkpoint()
	r.crash()

	want := []string{fmt.Sprint(r.node("kept").ID()), fmt.Sprint(r.node("added").ID())}
	for _, prefix := range []string{"catalog/", "progress/"} {
		if got := r.blobsOf(prefix); !slices.Equal(got, want) {
			t.Errorf("the blobs under %s are %v, want %v", prefix, got, want)
		}
	}
}

func TestAnEntryHasOnlyTheObjectsThatItChanges(t *testing.T) {
	r := newRig(t)
	sizeOfADrop := func() int {
		e := r.next()
		e.Catalog = r.NextCatalog()
		e.Catalog.Remove(catalog.FirstID)
		return len(e.AppendTo(nil, r.Catalog(), r.Keys()))
	}
	r.createTable("first")
	amongOne := sizeOfADrop()
	for i := range 50 {
		r.createTable(fmt.Sprint("t", i))
	}
	const longerNumbers = 10
	if amongMany := sizeOfADrop(); amongMany > amongOne+longerNumbers {
		t.Errorf("the entry has %d bytes among 51 tables, and %d with one", amongMany, amongOne)
	}
}
