package catalog

import (
	"maps"
	"slices"
)

// An edit notes that an object was put or removed. A catalog shares its earlier edits with the one that it was cloned from.
type edit struct {
	id ID
	// before is nil at the start of the chain, where id means nothing. count is the distance from there.
	before *edit
	count  int
}

// maxEdits is the length from which a clone starts a new chain, so that the old one can be freed.
const maxEdits = 4096

func (c *Catalog) noteEdit(id ID) {
	c.lastEdit = &edit{id: id, before: c.lastEdit, count: c.lastEdit.count + 1}
}

// Changed returns the ids of the objects that c and since do not share, in order: those added, replaced or removed.
// For two versions of one catalog it mostly costs in proportion to the edits between them.
func (c *Catalog) Changed(since *Catalog) []ID {
	ids, related := editedBetween(c.lastEdit, since.lastEdit)
	if !related {
		ids = slices.AppendSeq(slices.Collect(maps.Keys(c.Objects)), maps.Keys(since.Objects))
	}
	ids = slices.DeleteFunc(ids, func(id ID) bool { return c.Get(id) == since.Get(id) })
	slices.Sort(ids)
	return slices.Compact(ids)
}

// editedBetween follows two chains back to where they meet, and reports whether they do.
func editedBetween(a, b *edit) (ids []ID, related bool) {
	for a != b {
		if a.count < b.count {
			a, b = b, a
		}
		if a.before == nil {
			return nil, false
		}
		ids, a = append(ids, a.id), a.before
	}
	return ids, true
}
