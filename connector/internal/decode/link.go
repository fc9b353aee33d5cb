package decode

import (
	"cmp"
	"slices"
)

// A Link relates a row of a changing format to the stored rows in a way that its primary key does not.
type Link struct {
	Row int32
	// MessageKey stands for the key of the row's message. An upsert has one only
	// if that key does not spell its primary key, so that a later tombstone could
	// not name the row. It is otherwise zero.
	MessageKey KeyDigest
	// Naming says how a delete that has a MessageKey came by its primary key.
	Naming Naming
	// Cause says why the Naming is Unnamed.
	Cause string
	// HasZero says that a part of a delete's primary key is what Debezium writes for a column that it was not told of.
	HasZero bool
	// Redundant marks a tombstone of Debezium's, which follows a delete that says more.
	Redundant bool
	// Replaces marks an update that does not say which primary key the row had before.
	Replaces bool
	// Half says which part the row may have in a change of key.
	Half Half
	// Change is the same for both halves of one change of key, or zero if the message does not tell. It is stored.
	Change uint64
}

// A KeyDigest stands for a message's key. It is stored.
type KeyDigest [16]byte

// A Naming says where the primary key of a delete comes from.
type Naming uint8

// The namings.
const (
	// ByValue is from the message's value.
	ByValue Naming = iota
	// ByKeyMembers is from a tombstone's key that has members with the columns' names.
	ByKeyMembers
	// ByBareKey is from a tombstone's key that is one value, and so may be something else than the primary key.
	ByBareKey
	// Unnamed is from nowhere: the row is all NULL.
	Unnamed
)

// A Half is a row's part in an update that changes the primary key, which comes as a delete and an upsert.
// The upsert takes its unchanged cells from the row that the delete removed.
type Half uint8

// The halves.
const (
	NoHalf Half = iota
	// OldKey marks a delete that is, or may be, the first half.
	OldKey
	// NewKey marks a second half that has a message of its own, perhaps in another partition.
	NewKey
	// NewKeyAtOnce marks a second half whose first is the row before it.
	NewKeyAtOnce
)

// LinkOf returns a row's link, or the zero Link if it has none.
func (o *Output) LinkOf(row int) Link {
	i, found := slices.BinarySearchFunc(o.Links, int32(row), func(l Link, row int32) int { return cmp.Compare(l.Row, row) })
	if !found {
		return Link{}
	}
	return o.Links[i]
}

// LinkedLast reports whether the row that was ended last has a link.
func (d *Decoder) LinkedLast() bool {
	links := d.Out.Links
	return len(links) > 0 && int(links[len(links)-1].Row) == len(d.origins)-1
}

// LastLink returns the link of the row that was ended last, and adds one if it has none.
func (d *Decoder) LastLink() *Link {
	row, links := int32(len(d.origins)-1), d.Out.Links
	if len(links) == 0 || links[len(links)-1].Row != row {
		d.Out.Links = append(links, Link{Row: row})
	}
	return &d.Out.Links[len(d.Out.Links)-1]
}
