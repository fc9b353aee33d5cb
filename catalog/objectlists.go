package catalog

import (
	"slices"
)

// An objectLists has a list of objects under each id, in order of their own ids. It never changes, and a changed copy shares most of it.
type objectLists struct {
	byID persistentMap[ID, []*Object]
}

func newObjectLists() objectLists { return objectLists{newPersistentMap[ID, []*Object]()} }

// where returns a new list of some of the objects under an id.
func (l objectLists) where(id ID, keep func(*Object) bool) (kept []*Object) {
	list, _ := l.byID.Get(id)
	for _, o := range list {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

func (l objectLists) with(id ID, o *Object) objectLists {
	list, _ := l.byID.Get(id)
	at, listed := slices.BinarySearchFunc(list, o, byID)
	if listed {
		return l
	}
	return objectLists{l.byID.With(id, slices.Concat(list[:at], []*Object{o}, list[at:]))}
}

func (l objectLists) without(id ID, o *Object) objectLists {
	list, _ := l.byID.Get(id)
	at, listed := slices.BinarySearchFunc(list, o, byID)
	switch {
	case !listed:
		return l
	case len(list) == 1:
		return objectLists{l.byID.Without(id)}
	default:
		return objectLists{l.byID.With(id, slices.Concat(list[:at], list[at+1:]))}
	}
}
