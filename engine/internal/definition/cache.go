package definition

import (
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
)

// A Cache keeps the statements of one version of the catalog, for the system relations that the console polls.
// The zero value is ready for use by many goroutines.
type Cache struct {
	mu         sync.Mutex
	catalog    *catalog.Catalog
	statements map[catalog.ID]string
}

// Create is the package's Create for a listing, which one object must not spoil. An object that is
// still being built has the statement that is making it, and one that cannot be written has the reason.
func (cache *Cache) Create(c *catalog.Catalog, listed *catalog.Object) string {
	id := listed.ID
	o := c.Get(id)
	if o == nil {
		return listed.Definition
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.catalog != c {
		cache.catalog, cache.statements = c, map[catalog.ID]string{}
	}
	text, known := cache.statements[id]
	if !known {
		var err error
		if text, err = Create(c, o); err != nil {
			text = AsFirstWritten(o.Definition, err)
		}
		cache.statements[id] = text
	}
	return text
}

// AsFirstWritten returns an old text under a comment that says why it could not be brought up to date.
func AsFirstWritten(text string, why error) string {
	reason := slices.DeleteFunc([]rune(why.Error()), func(r rune) bool { return r == '\n' || r == '\r' })
	return "-- As first written; its names may since have changed (" + string(reason) + ").\n" + text
}
