package catalog

import (
	"slices"
	"testing"
)

func TestChanged(t *testing.T) {
	table := func(id ID, name string) *Object { return &Object{ID: id, Kind: Table, Schema: "public", Name: name} }
	before := New()
	before.Put(table(1, "kept"))
	before.Put(table(2, "replaced"))
	before.Put(table(3, "removed"))

	after := before.Clone()
	after.Put(table(4, "added"))
	after.Remove(3)
	after.Put(table(2, "replaced"))
	after.Put(before.Get(1))
	after.Put(table(5, "passing"))
	after.Remove(5)

	want := []ID{2, 3, 4}
	if got := after.Changed(before); !slices.Equal(got, want) {
		t.Errorf("forwards: got %v, want %v", got, want)
	}
	if got := before.Changed(after); !slices.Equal(got, want) {
		t.Errorf("backwards: got %v, want %v", got, want)
	}
}
