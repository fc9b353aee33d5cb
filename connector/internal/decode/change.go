package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// plain decodes a message that is one row.
func (d *Decoder) plain(message int32) error {
	value, s, err := d.open(d.block.Messages[message].Value)
	if err != nil || value == nil {
		return err
	}
	if err := d.readRow(s, value); err != nil {
		return err
	}
	return d.endRow(message)
}

// readRow begins a row with an object's members, of which one at least must be a column.
func (d *Decoder) readRow(s *schema, object []byte) error {
	d.use(s)
	d.serial++
	d.rowBytes = len(object)
	if err := d.document(object); err != nil {
		return err
	}
	if d.lastUnsent == d.serial && !d.writer.noOldRow {
		d.doubtNulls()
	}
	for _, f := range d.fields {
		if f.filled == d.serial {
			return nil
		}
	}
	return d.nothingMatches(object)
}

// store adds an Upsert of an object's row.
func (d *Decoder) store(message int32, s *schema, object []byte) error {
	if err := d.readRow(s, object); err != nil {
		return err
	}
	return d.endUpsert(message)
}

func (d *Decoder) endUpsert(message int32) error {
	var key messageKey
	if d.spec.keyedMessages || d.missingKey() != nil {
		key = d.openKey(message)
	}
	if err := d.completeKey(key); err != nil {
		return err
	}
	if err := d.endCommand(message, Upsert); err != nil {
		return err
	}
	if d.isForeign(key) {
		d.lastLink().MessageKey = key.digest()
	}
	return nil
}

// isForeign reports whether the key of the message whose row was just read would not name that row in a tombstone.
func (d *Decoder) isForeign(key messageKey) bool {
	return d.spec.keyedMessages && len(d.keys) > 0 && key.raw != nil && (key.err != nil || !d.spellsKey(key.text))
}

// remove adds a Delete of the key that the objects give, the first to have a column winning, or else the message's key.
func (d *Decoder) remove(message int32, s *schema, objects ...[]byte) error {
	rows := len(d.origins)
	d.beginBlank(func(f *field) bool { return !f.key })
	key := d.openKey(message)
	d.use(s)
	var err error
	for i := 0; i < len(objects) && err == nil; i++ {
		err = d.overlay(objects[i])
	}
	naming := ByValue
	if d.missingKey() != nil {
		naming = ByBareKey
		if isObject(key.text) {
			naming = ByKeyMembers
		}
	}
	if err == nil {
		err = d.completeKey(key)
	}
	if err == nil {
		err = d.endCommand(message, Delete)
	}
	switch {
	case !d.spec.keyedMessages || key.raw == nil || errors.Is(err, errSyntax):
		return err
	case err != nil:
		// The table may know which row was written under this key.
		d.rollBack(rows)
		d.addBlank(message, Delete)
		*d.lastLink() = Link{Row: int32(rows), MessageKey: key.digest(), Naming: Unnamed, Cause: err.Error()}
	case naming != ByValue || d.isForeign(key):
		*d.lastLink() = Link{Row: int32(rows), MessageKey: key.digest(), Naming: naming, HasZero: slices.ContainsFunc(d.keys, isZero)}
	}
	return nil
}

// isZero reports whether a key column was written as null or as its type's zero, such as 0, "" or the start of 1970.
func isZero(f *field) bool {
	switch text := unquoted(f.written); string(text) {
	case "null", "false", "AA==", "{}", "[]":
		return true
	default:
		return len(bytes.Trim(bytes.TrimPrefix(text, []byte("1970-01-01")), "0.:+-TZ ")) == 0
	}
}

// addBlank adds a command whose row is all NULL.
func (d *Decoder) addBlank(message int32, command Command) {
	d.beginBlank(func(*field) bool { return true })
	d.out.Commands, d.origins = append(d.out.Commands, command), append(d.origins, message)
}

// beginBlank starts a row in which the chosen fields are NULL.
func (d *Decoder) beginBlank(chosen func(*field) bool) {
	d.serial++
	for _, f := range d.fields {
		if chosen(f) {
			f.filled = d.serial
			f.out.AppendNull()
		}
	}
}

// overlay fills from an object, if there is one, the fields that have no value yet.
func (d *Decoder) overlay(object []byte) error {
	if object == nil {
		return nil
	}
	d.overlaying = true
	err := d.document(object)
	d.overlaying = false
	return err
}

// completeKey takes from the message's key any key column that its value left out.
func (d *Decoder) completeKey(key messageKey) error {
	if d.missingKey() == nil {
		return nil
	}
	if err := d.fromKey(key); err != nil {
		return fmt.Errorf("the message's key: %w", err)
	}
	if f := d.missingKey(); f != nil {
		return f.blame(errors.New("the primary key is in neither the message's value nor its key"))
	}
	return nil
}

func (d *Decoder) endCommand(message int32, command Command) error {
	d.out.Commands = append(d.out.Commands, command)
	return d.endRow(message)
}

func (d *Decoder) missingKey() *field {
	for _, f := range d.keys {
		if f.filled != d.serial {
			return f
		}
	}
	return nil
}

// change adds an Upsert of row, after a Delete if old shows that the row had another key.
// With partial, the row may leave out the columns that have not changed.
func (d *Decoder) change(message int32, s *schema, old, row []byte, partial bool) error {
	rekeyed := d.rekeyed(old, row)
	if rekeyed {
		if err := d.remove(message, s, old, row); err != nil {
			return err
		}
	}
	if err := d.readRow(s, row); err != nil {
		return err
	}
	if partial {
		d.keepUnsent(old)
	} else if d.writer.connector != nil {
		d.noteAbsent()
	}
	if err := d.endUpsert(message); err != nil {
		return err
	}
	if rekeyed {
		d.lastLink().Half = NewKeyAtOnce
	}
	return nil
}

func (d *Decoder) rekeyed(old, row []byte) bool {
	if !isObject(old) {
		return false
	}
	for w := jsonscan.Walk(old, 0); w.Next(); {
		was := w.Take()
		f, _ := d.find(unquoted(w.Key))
		// Debezium sends null for what it does not know of the old row.
		if f == nil || !f.key || (f.notNull && orNil(was) == nil) || d.isPlaceholder(was) {
			continue
		}
		if now := findMember(row, string(w.Key)); now != nil && !bytes.Equal(was, now) && !d.isPlaceholder(now) {
			return true
		}
	}
	return false
}

// wanted reports whether a message is of the table that the options choose, if they choose one.
func (d *Decoder) wanted(database, table []byte) bool {
	return (d.spec.database == "" || d.spec.database == string(unquoted(database))) &&
		(d.spec.table == "" || d.spec.table == string(unquoted(table)))
}
