package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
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

func TestRelistFollowsAnObjectThatIsFinishedInPlace(t *testing.T) {
	rows := func(table *Object) []Column {
		rowType, _ := table.AsType()
		return []Column{{Name: "row", Type: rowType}}
	}
	first, second := &Object{ID: 1, Kind: Table, Name: "first"}, &Object{ID: 2, Kind: Table, Name: "second"}
	before := New()
	before.Put(first)
	before.Put(second)

	c, user := before.Clone(), &Object{ID: 3, Kind: Table, Name: "user", Columns: rows(first)}
	c.Put(user)
	user.Columns = rows(second)
	c.Relist(before)
	if got := c.Mentioners(first.ID); got != nil {
		t.Errorf("the type that is no longer used has %d mentioners", len(got))
	}
	if got := c.Mentioners(second.ID); !slices.Equal(got, []*Object{user}) {
		t.Errorf("the type that is now used has %d mentioners", len(got))
	}
}

// randomEdits returns a clone of c in which a few of 30 objects have been put or removed.
func randomEdits(r *rand.Rand, c *Catalog) *Catalog {
	someID := func() ID { return ID(1 + r.IntN(30)) }
	next := c.Clone()
	for range r.IntN(20) {
		id := someID()
		o := &Object{ID: id, Kind: Table, Name: fmt.Sprint("t", id), Comment: fmt.Sprint(r.Int())}
		switch r.IntN(5) {
		case 0:
			next.Remove(id)
			continue
		case 1:
			o.Kind, o.On = Index, someID()
		case 2:
			o.Kind, o.Depends = View, []ID{someID(), someID()}
			o.Named = []ID{o.Depends[0]%7 + 1}
		}
		next.Put(o)
	}
	return next
}

// The versions branch, and outlast the chain of edits.
func TestVersionsAgreeWithTheirObjects(t *testing.T) {
	r, keys := rand.New(rand.NewPCG(1, 2)), keyring(t, "key")
	versions := []*Catalog{New()}
	for range 1000 {
		c := randomEdits(r, versions[max(0, len(versions)-1-r.IntN(2))])
		since := versions[max(0, len(versions)-1-r.IntN(40))]
		versions = append(versions, c)

		var changed []ID
		for id := range ID(31) {
			if c.Get(id) != since.Get(id) {
				changed = append(changed, id)
			}
			checkLookups(t, c, id)
		}
		if got := c.Changed(since); !slices.Equal(got, changed) {
			t.Fatalf("version %d: %v have changed, want %v", len(versions), got, changed)
		}

		data, err := c.PatchOf(since).Encode(keys)
		if err != nil {
			t.Fatal(err)
		}
		patch, err := DecodePatch(data, keys)
		if err != nil {
			t.Fatal(err)
		}
		if got := since.Patched(patch); len(patch.Objects) != len(changed) || !reflect.DeepEqual(got.stored, c.stored) {
			t.Fatalf("version %d: the patch %s does not give it", len(versions), data)
		}
	}
	if first, last := versions[0], versions[len(versions)-1]; edits(first) == edits(last) {
		t.Error("no clone has started a new chain of edits")
	}
}

// edits returns the start of a catalog's chain.
func edits(c *Catalog) *edit {
	e := c.lastEdit
	for e.before != nil {
		e = e.before
	}
	return e
}

func checkLookups(t *testing.T, c *Catalog, id ID) {
	t.Helper()
	switch {
	case c.Find("", fmt.Sprint("t", id)) != c.Get(id):
		t.Fatalf("the name of %d finds another object", id)
	case !slices.Equal(c.Indexes(id), c.where(func(o *Object) bool { return o.Kind == Index && o.On == id })):
		t.Fatalf("%d has the wrong indexes", id)
	case !slices.Equal(c.Dependants(id), c.where(func(o *Object) bool { return slices.Contains(o.Depends, id) })):
		t.Fatalf("%d has the wrong dependants", id)
	case !slices.Equal(c.Mentioners(id), c.where(func(o *Object) bool { return slices.Contains(o.Mentions(), id) })):
		t.Fatalf("%d has the wrong mentioners", id)
	}
}
