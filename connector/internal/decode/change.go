package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// AddRecord adds the row that a record is.
func (d *Decoder) AddRecord(message int32, s *Schema, record []byte) error {
	if err := d.readRow(s, d.record.Set(record)); err != nil {
		return err
	}
	return d.EndRow(message)
}

// AddCommand adds a command whose row is a whole record, whatever the message's key.
func (d *Decoder) AddCommand(message int32, command feed.Command, record *Record) error {
	d.BeginRow()
	if err := d.document(record); err != nil {
		return err
	}
	return d.endCommand(message, command)
}

// Patch adds an Upsert that sets the members of a record, takes the removed fields for
// missing, and leaves every other field as it is stored.
func (d *Decoder) Patch(message int32, s *Schema, record []byte, removed []*Field) error {
	d.use(s)
	d.BeginRow()
	if err := d.document(d.record.Set(record)); err != nil {
		return err
	}
	for _, f := range removed {
		if f.filled == d.serial {
			continue
		}
		f.filled = d.serial
		if err := f.put(f.missing); err != nil {
			return f.Blame(err)
		}
	}
	d.keepUnsent(nil)
	return d.endUpsert(message)
}

// readRow begins a row with an object's members, of which one at least must be a column.
func (d *Decoder) readRow(s *Schema, object *Record) error {
	d.use(s)
	d.BeginRow()
	d.rowBytes = len(object.text)
	if err := d.document(object); err != nil {
		return err
	}
	if d.lastUnsent == d.serial && !d.Writer.NoOldRow {
		d.doubtNulls()
	}
	for _, f := range d.fields {
		if f.filled == d.serial {
			return nil
		}
	}
	return d.nothingMatches(object.text)
}

// Store adds an Upsert of an object's row.
func (d *Decoder) Store(message int32, s *Schema, object []byte) error {
	if err := d.readRow(s, d.record.Set(object)); err != nil {
		return err
	}
	return d.endUpsert(message)
}

func (d *Decoder) endUpsert(message int32) error {
	var key Key
	if d.spec.keyedMessages || d.missingKey() != nil {
		key = d.OpenKey(message)
	}
	if err := d.completeKey(key); err != nil {
		return err
	}
	if err := d.endCommand(message, feed.Upsert); err != nil {
		return err
	}
	if d.isForeign(key) {
		d.LastLink().MessageKey = key.digest()
	}
	return nil
}

// isForeign reports whether the key of the message whose row was just read would not name that row in a tombstone.
func (d *Decoder) isForeign(key Key) bool {
	return d.spec.keyedMessages && len(d.keys) > 0 && key.raw != nil && (key.err != nil || !d.spellsKey(key.Text))
}

// Remove adds a Delete of the key that the objects give, the first to have a column winning, or else the message's key.
func (d *Decoder) Remove(message int32, s *Schema, objects ...*Record) error {
	rows := len(d.origins)
	d.beginBlank(func(f *Field) bool { return !f.key })
	key := d.OpenKey(message)
	d.use(s)
	var err error
	for i := 0; i < len(objects) && err == nil; i++ {
		err = d.overlay(objects[i])
	}
	naming := ByValue
	if d.missingKey() != nil {
		naming = ByBareKey
		if jsonscan.IsObject(key.Text) {
			naming = ByKeyMembers
		}
	}
	if err == nil {
		err = d.completeKey(key)
	}
	if err == nil {
		err = d.endCommand(message, feed.Delete)
	}
	switch {
	case !d.spec.keyedMessages || key.raw == nil || errors.Is(err, errSyntax):
		return err
	case err != nil:
		// The table may know which row was written under this key.
		d.rollBack(rows)
		d.AddBlank(message, feed.Delete)
		*d.LastLink() = Link{Row: int32(rows), MessageKey: key.digest(), Naming: Unnamed, Cause: err.Error()}
	case naming != ByValue || d.isForeign(key):
		*d.LastLink() = Link{Row: int32(rows), MessageKey: key.digest(), Naming: naming, HasZero: slices.ContainsFunc(d.keys, isZero)}
	}
	return nil
}

// isZero reports whether a key column was written as null or as its type's zero, such as 0, "" or the start of 1970.
func isZero(f *Field) bool {
	switch text := jsonscan.Unquoted(f.written); string(text) {
	case "null", "false", "AA==", "{}", "[]":
		return true
	default:
		return len(bytes.Trim(bytes.TrimPrefix(text, []byte("1970-01-01")), "0.:+-TZ ")) == 0
	}
}

// AddBlank adds a command whose row is all NULL.
func (d *Decoder) AddBlank(message int32, command feed.Command) {
	d.beginBlank(func(*Field) bool { return true })
	d.Out.Commands, d.origins = append(d.Out.Commands, command), append(d.origins, message)
}

// beginBlank starts a row in which the chosen fields are NULL.
func (d *Decoder) beginBlank(chosen func(*Field) bool) {
	d.BeginRow()
	for _, f := range d.fields {
		if chosen(f) {
			f.filled = d.serial
			f.out.AppendNull()
		}
	}
}

// overlay fills from an object, if there is one, the fields that have no value yet.
func (d *Decoder) overlay(object *Record) error {
	if object.text == nil {
		return nil
	}
	d.overlaying = true
	err := d.document(object)
	d.overlaying = false
	return err
}

// completeKey takes from the message's key any key column that its value left out.
func (d *Decoder) completeKey(key Key) error {
	if d.missingKey() == nil {
		return nil
	}
	if err := d.fromKey(key); err != nil {
		return fmt.Errorf("the message's key: %w", err)
	}
	if f := d.missingKey(); f != nil {
		return f.Blame(errors.New("the primary key is in neither the message's value nor its key"))
	}
	return nil
}

func (d *Decoder) endCommand(message int32, command feed.Command) error {
	d.Out.Commands = append(d.Out.Commands, command)
	return d.EndRow(message)
}

func (d *Decoder) missingKey() *Field {
	for _, f := range d.keys {
		if f.filled != d.serial {
			return f
		}
	}
	return nil
}

// Change adds an Upsert of row, after a Delete if old shows that the row had another key.
// With partial, the row may leave out the columns that have not changed.
func (d *Decoder) Change(message int32, s *Schema, old, row *Record, partial bool) error {
	rekeyed := d.rekeyed(old, row)
	if rekeyed {
		if err := d.Remove(message, s, old, row); err != nil {
			return err
		}
	}
	if err := d.readRow(s, row); err != nil {
		return err
	}
	if partial {
		d.keepUnsent(old.text)
	} else if d.Writer.Connector != nil {
		d.noteAbsent()
	}
	if err := d.endUpsert(message); err != nil {
		return err
	}
	if rekeyed {
		d.LastLink().Half = NewKeyAtOnce
	}
	return nil
}

func (d *Decoder) rekeyed(old, row *Record) bool {
	if !jsonscan.IsObject(old.text) || !jsonscan.IsObject(row.text) {
		return false
	}
	old.scan()
	row.scan()
	for members := range old.shape.Runs {
		for i := range members {
			if m := &members[i]; m.Tag != 0 && d.changesKey(m.Tag, old.shape.Text()[m.Start:m.End], row) {
				return true
			}
		}
	}
	return false
}

// changesKey reports whether a member of the old row is of the key, and has another value in the new row.
func (d *Decoder) changesKey(tag int, was []byte, row *Record) bool {
	f, _ := d.fieldOf(tag)
	if !f.key {
		return false
	}
	now := row.shape.First(tag)
	if now == nil || bytes.Equal(was, now) {
		return false
	}
	// Debezium sends null for what it does not know of the old row.
	unknown := f.notNull && jsonscan.OrNil(was) == nil
	return !unknown && !d.isPlaceholder(was) && !d.isPlaceholder(now)
}

// ChoosesTable reports whether the options choose one upstream table or database among those of the messages.
func (d *Decoder) ChoosesTable() bool { return d.spec.database != "" || d.spec.table != "" }

// Wanted reports whether a message is of the table that the options choose, if they choose one.
func (d *Decoder) Wanted(database, table []byte) bool {
	return (d.spec.database == "" || d.spec.database == string(jsonscan.Unquoted(database))) &&
		(d.spec.table == "" || d.spec.table == string(jsonscan.Unquoted(table)))
}
