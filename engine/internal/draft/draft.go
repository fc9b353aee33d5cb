// Package draft holds the definitions of a transaction that has not committed.
//
// A statement only edits the transaction's own copy of the catalog. Nothing is built, and nothing outside is
// touched, until the commit. So a rollback has nothing to undo.
//
//	draft.go    what a draft holds, and what it changes
//	merge.go    applying its changes to a newer catalog
//	fromnow.go  the views and sinks that would miss its transaction's writes
package draft

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A Draft is a transaction's version of the catalog. It is a value: its catalogs, slices and maps are replaced
// and never changed, so a copy is a savepoint. The zero value has no changes.
type Draft struct {
	// Catalog is Base with the transaction's changes. Both are nil until there is one.
	//
	// A view or sink whose Home differs from that in Base is to be built anew, under that id.
	Base, Catalog *catalog.Catalog
	// Afresh lists those of them that keep no operator of the old one.
	Afresh []catalog.ID
	// Carried lists those of them that are built only because something that they read has changed.
	Carried []catalog.ID
	// Verified lists the new indexes that the transaction has checked its own rows against, with their tables locked.
	Verified []catalog.ID
	// Ordered lists the new views and sinks whose rows depend on whether a write came before them or after.
	Ordered []catalog.ID
	// Progress has the commit tell the client how it is getting on.
	Progress bool
}

// versions numbers the catalogs of drafts, apart from the committed ones.
var versions atomic.Uint64

const firstVersion = 1 << 63

// Empty reports whether the transaction has defined nothing.
func (d Draft) Empty() bool { return d.Catalog == nil }

// With returns the draft after a statement has turned the catalog that it saw into another.
func (d Draft) With(seen, edited *catalog.Catalog) Draft {
	if d.Empty() {
		d.Base = seen
	}
	d.Catalog = edited
	edited.Version = firstVersion + versions.Add(1)
	return d
}

// Changed returns the objects that the draft adds or changes, in order of id.
func (d Draft) Changed() (objects []*catalog.Object) {
	for _, id := range d.changedIDs() {
		if o := d.Catalog.Get(id); o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

// Dropped returns the committed objects that the draft removes, in order of id.
func (d Draft) Dropped() (objects []*catalog.Object) {
	for _, id := range d.changedIDs() {
		if d.Catalog.Get(id) == nil {
			objects = append(objects, d.Base.Get(id))
		}
	}
	return objects
}

func (d Draft) changedIDs() []catalog.ID {
	if d.Empty() {
		return nil
	}
	return d.Catalog.Changed(d.Base)
}

// IsNew reports whether the transaction has made an object.
func (d Draft) IsNew(o *catalog.Object) bool {
	return !d.Empty() && o.ID >= catalog.FirstID && d.Base.Get(o.ID) == nil
}

// Replaces reports whether the transaction has given a committed view or sink a plan that has yet to be built.
func (d Draft) Replaces(o *catalog.Object) bool {
	if d.Empty() {
		return false
	}
	old := d.Base.Get(o.ID)
	return old != nil && old.Home != o.Home
}

// CommitFirst returns the error for something that cannot follow what its transaction has done so far.
// Outside BEGIN the session commits that, and runs the statement again.
func CommitFirst(format string, args ...any) *sql.Error {
	return sql.Errorf(sql.ActiveTransaction, format, args...).WithHint(commitFirst)
}

const commitFirst = "Commit first."

// WantsCommit reports whether an error is one that CommitFirst has made.
func WantsCommit(err error) bool {
	e, ok := errors.AsType[*sql.Error](err)
	return ok && e.Code == sql.ActiveTransaction && e.Hint == commitFirst
}

// Appended returns a list of ids with one more, and leaves the old list as it is.
func Appended(ids []catalog.ID, id catalog.ID) []catalog.ID { return append(slices.Clip(ids), id) }
