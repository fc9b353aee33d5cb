package upsert

import (
	"bytes"
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/systable"
)

// An upserter turns one step's commands for a keyed table into changes of its
// rows. What it retracts is always the stored row, never a message's idea of
// it, so repeats and deletes of absent keys change nothing.
type upserter struct {
	table  *graph.Node
	source Source
	feed   *Feed
	edits  *rowEdits
	keys   *messageKeys
	// halves holds the changes of key that have been applied by half.
	halves  keyChanges
	repeats repeats
	// now is the step's time.
	now int64
	// doneWaiting says that no upsert is to wait for a delete that it can do without.
	doneWaiting bool
	// each, unless nil, lists every change. The step then takes those, and not their sum.
	each *changeList
}

// A command is the upsert or the delete of one row of a batch.
type command struct {
	key  []byte
	rows *changelog.Batch
	row  int
	// encoded is the stored form of an upsert's row, and edit is its key's, or nil if that is not known.
	encoded  []byte
	edit     *keyed.Edit
	isDelete bool
	// unchanged lists the cells that an upsert leaves out.
	unchanged []connector.Cell
	link      connector.Link
	// place is nil unless the command is a change of PostgreSQL's.
	place *connector.WALPlace
}

// lsn returns the command's position in PostgreSQL's log, or zero.
func (c *command) lsn() uint64 {
	if c.place == nil {
		return 0
	}
	return c.place.LSN
}

// A refusal says why a command cannot be carried out. The table is as it was before the command.
type refusal struct {
	cause string
	// mayPass says that a message of another partition may yet supply what is missing.
	mayPass bool
	// optional says that the command can be carried out all the same if that message does not come.
	optional bool
}

func (r *refusal) Error() string { return r.cause }

func newUpserter(feed *Feed, source Source, table *graph.Node, env *compute.Env, now int64) (*upserter, error) {
	edits, err := newRowEdits(env.Store, table.Object, env.Workers)
	if err != nil {
		return nil, err
	}
	entries, err := newRowEdits(env.Store, systable.MessageKeys, env.Workers)
	keys := &messageKeys{edits: entries, owner: table.Object.ID}
	return &upserter{
		table: table, source: source, feed: feed, edits: edits, each: newChangeList(table),
		keys: keys, halves: keyChanges{keys: keys, now: now}, now: now,
		repeats: repeats{keys: keys, table: table, feed: feed, now: now},
	}, err
}

func (u *upserter) truncate() {
	u.edits.truncate()
	u.keys.edits.truncate()
	if u.each != nil {
		u.each.truncate()
	}
}

func (u *upserter) set(edit *keyed.Edit, row []byte) {
	if u.each != nil {
		u.each.replace(edit.After, row)
	}
	edit.After = row
}

// apply carries out a command, unless it is a repeat that could do harm.
func (u *upserter) apply(c *command) error {
	repeat, err := u.repeats.drops(c)
	if repeat || err != nil {
		return err
	}
	applied, err := u.repeats.prepare(c)
	if err != nil {
		return err
	}
	if c.isDelete {
		err = u.remove(c)
	} else {
		err = u.store(c)
	}
	if applied == nil || err != nil {
		return err
	}
	return applied()
}

// editOf returns the edit of a command's own key.
func (u *upserter) editOf(c *command) (*keyed.Edit, error) {
	if c.edit == nil || u.edits.truncated {
		return u.edits.Find(c.key)
	}
	return c.edit, nil
}

// store carries out an upsert.
func (u *upserter) store(c *command) error {
	key, link := c.key, &c.link
	edit, err := u.editOf(c)
	if err != nil {
		return err
	}
	old := edit.After
	var oldKey []byte
	if old == nil && link.MessageKey != (connector.KeyDigest{}) {
		otherKey, other, err := u.onlyRowUnder(link.MessageKey)
		if err != nil {
			return err
		}
		// An entry whose row has expired must not make the message key seem shared.
		if link.Replaces || other == nil {
			oldKey, old = otherKey, other
		}
	}
	stored, err := u.merge(c, old)
	if err != nil {
		return err
	}
	if oldKey != nil {
		if _, err := u.removeKey(oldKey); err != nil {
			return err
		}
	}
	u.set(edit, stored)
	u.feed.lastRemoval = nil
	if link.Half == connector.NewKey {
		if _, err := u.halves.meet(link.Change, true, key); err != nil {
			return err
		}
	}
	return u.noteMessageKey(key, link.MessageKey)
}

// noteMessageKey notes the message key that a row has been written under. It is zero if that spells the primary key.
func (u *upserter) noteMessageKey(key []byte, digest connector.KeyDigest) error {
	if digest != (connector.KeyDigest{}) {
		delete(u.feed.removed.byName, string(digestEntry(digest)))
	}
	former, err := u.keys.digestOf(key)
	if err != nil || former == digest {
		return err
	}
	if err := u.keys.assign(key, digest); err != nil || former == (connector.KeyDigest{}) {
		return err
	}
	// A tombstone may follow for the message key that the row has left.
	left, err := u.keys.under(former)
	if left.count == 0 {
		u.feed.removed.add(&removal{name: string(digestEntry(former))})
	}
	return err
}

// onlyRowUnder returns the primary key and the row that were written under a message key, if it stands for one.
func (u *upserter) onlyRowUnder(digest connector.KeyDigest) (key, row []byte, err error) {
	written, err := u.keys.under(digest)
	if written.count == 0 || written.shared {
		return nil, nil, err
	}
	edit, err := u.edits.Find(written.only())
	if err != nil {
		return nil, nil, err
	}
	return written.only(), edit.After, nil
}

// remove carries out a delete.
func (u *upserter) remove(c *command) error {
	link := c.link
	key, err := u.keyToRemove(c.key, link)
	if key == nil {
		return err
	}
	edit, err := u.edits.Find(key)
	if err != nil {
		return err
	}
	row := edit.After
	if row == nil && link.Naming != connector.ByValue {
		_, err := u.removeKey(key)
		return err
	}
	created, err := u.halves.meet(link.Change, false, row)
	// Where only the message key has changed, the create has the same primary key. If that came first, its row stays.
	if err != nil || (created != nil && bytes.Equal(created, key)) {
		return err
	}
	u.feed.lastRemoval, u.feed.lastMayBeHalf = &removal{change: link.Change, row: bytes.Clone(row), lsn: c.lsn()}, link.Half == connector.OldKey
	if row != nil && u.feed.leavesOut {
		u.feed.lastRemoval.name = string(rowEntry(key))
		u.feed.removed.add(u.feed.lastRemoval)
	}
	_, err = u.removeKey(key)
	return err
}

// removeKey removes the row with a primary key, if there is one, and returns it.
func (u *upserter) removeKey(key []byte) (row []byte, err error) {
	edit, err := u.edits.Find(key)
	if err != nil {
		return nil, err
	}
	row = edit.After
	u.set(edit, nil)
	digest, err := u.keys.digestOf(key)
	if err != nil || digest == (connector.KeyDigest{}) {
		return row, err
	}
	u.feed.removed.add(&removal{name: string(digestEntry(digest))})
	return row, u.keys.assign(key, connector.KeyDigest{})
}

// keyToRemove returns the primary key that a delete is about, given the one that it names. It is nil if there is none.
func (u *upserter) keyToRemove(named []byte, link connector.Link) ([]byte, error) {
	if link.MessageKey == (connector.KeyDigest{}) {
		return named, nil
	}
	written, err := u.keys.under(link.MessageKey)
	if err != nil {
		return nil, err
	}
	namedUnder, err := u.keys.digestOf(named)
	if err != nil {
		return nil, err
	}
	followsDelete := link.Redundant || u.feed.removed.byName[string(digestEntry(link.MessageKey))] != nil
	var cause string
	switch {
	case written.count == 1 && !written.shared:
		return u.namedOrOnly(named, written.only(), link)
	case link.Naming == connector.ByValue:
		return named, nil
	case written.count == 1 && !followsDelete:
		return written.only(), nil
	case written.count > 0:
		cause = fmt.Sprintf("%d rows with different primary keys were written under the message's key, and the delete does not say which it means", written.count)
	case link.Naming == connector.Unnamed:
		cause = "no row is known to have been written under the message's key, and the delete has no primary key: " + link.Cause
	case link.Naming == connector.ByBareKey && namedUnder != (connector.KeyDigest{}):
		cause = "no row was written under the tombstone's key, and the row that has it as its primary key was written under another"
	default:
		return named, nil
	}
	if followsDelete {
		return nil, nil
	}
	if written.count == 0 && u.expires() {
		// If the table follows such keys, the row has expired and its entry has been swept.
		if follows, err := u.keys.inUse(); follows || err != nil {
			return nil, err
		}
	}
	return nil, &refusal{cause: cause}
}

// namedOrOnly chooses between the row that a delete names and the only one that was written under its message key.
// The message key counts for more, since Debezium makes up the columns of an old row that it was not told of.
// But a value that is not made up and names another stored row shows that the message key is not unique.
func (u *upserter) namedOrOnly(named, only []byte, link connector.Link) ([]byte, error) {
	if link.Naming != connector.ByValue || link.HasZero || bytes.Equal(named, only) {
		return only, nil
	}
	edit, err := u.edits.Find(named)
	if err != nil {
		return nil, err
	}
	if edit.After == nil {
		return only, nil
	}
	return named, u.keys.share(link.MessageKey)
}

func (u *upserter) expires() bool { return u.table.Object.Options[policy.TTL] != "" }

// finish adds the step's changes to r.
func (u *upserter) finish(r *machine.Entry) (err error) {
	if u.expires() {
		u.feed.sweptTo, err = u.keys.sweep(u.edits, u.feed.sweptTo)
		if err != nil {
			return err
		}
	}
	u.feed.halvesSweptTo, err = u.keys.sweepOld(halfPrefix, u.halves.added, u.now, u.feed.halvesSweptTo)
	if err != nil {
		return err
	}
	u.feed.boundariesSweptTo, err = u.keys.sweepOld(boundaryPrefix, u.repeats.added, u.now, u.feed.boundariesSweptTo)
	if err != nil {
		return err
	}
	if err := u.repeats.save(); err != nil {
		return err
	}
	if u.edits.truncated {
		err := systable.Retract(u.edits.rows, systable.MessageKeys.ID, systable.OwnedBy(u.table.ID()), r.Adder(systable.MessageKeys.ID))
		if err != nil {
			return err
		}
	}
	u.keys.edits.addTo(r)
	if u.each != nil {
		u.each.addTo(r)
		return nil
	}
	if u.edits.truncated {
		r.Input(u.table.Object.ID).Truncate = true
	}
	u.edits.addTo(r)
	return nil
}
