package decode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// A match says how closely a member's name fits a column's. A closer one wins.
type match uint8

const (
	noMatch match = iota
	looseMatch
	foldedMatch
	exactMatch
)

// maxLooseNames bounds the names whose loose match a decoder remembers.
const maxLooseNames = 4096

// addName lets find know of a field. Of two columns with one spelling, the first has it.
func (d *Decoder) addName(f *field) {
	d.byName[f.name] = f
	if folded := strings.ToLower(f.name); d.byFolded[folded] == nil {
		d.byFolded[folded] = f
	}
	if loose := looseMember(f.name); d.byLoose[loose] == nil {
		d.byLoose[loose] = f
	}
}

// find returns the field with a name: in its own case, in another, or with its words joined in another way.
func (d *Decoder) find(name []byte) (*field, match) {
	if f := d.byName[string(name)]; f != nil {
		return f, exactMatch
	}
	d.name = appendLower(d.name[:0], name)
	if f := d.byFolded[string(d.name)]; f != nil {
		return f, foldedMatch
	}
	f, known := d.looselyFound[string(d.name)]
	if !known {
		if len(d.looselyFound) == maxLooseNames {
			clear(d.looselyFound)
		}
		f = d.byLoose[looseMember(string(d.name))]
		d.looselyFound[string(d.name)] = f
	}
	if f == nil {
		return nil, noMatch
	}
	return f, looseMatch
}

// looseMember is looseName, but keeps the underscores in front, which set _id and __deleted apart from id and deleted.
func looseMember(name string) string {
	rest := strings.TrimLeft(name, "_")
	return name[:len(name)-len(rest)] + looseName(rest)
}

// nothingMatches returns why an object that has no member for any column is not a row. It is nil if nothing need match.
func (d *Decoder) nothingMatches(object []byte) error {
	if !slices.ContainsFunc(d.fields, func(f *field) bool { return !f.key }) {
		return nil
	}
	object = object[slices.Index(object, '{'):]
	var names []string
	wrapper := ""
	for w := jsonscan.Walk(object, 0); w.Next(); {
		names = append(names, string(w.Key))
		if d.holdsColumn(w.Take()) && wrapper == "" {
			wrapper = string(w.Key)
		}
	}
	const cause = "no member of the message matches a column"
	switch format := d.envelopeFormat(object); {
	case format != "":
		return fmt.Errorf("%s: it looks like a change event, whose topic takes FORMAT %s", cause, format)
	case wrapper != "":
		return fmt.Errorf("%s: the row seems to be inside %s, which can be declared as a jsonb column that others are computed from", cause, wrapper)
	case len(names) > 0:
		return fmt.Errorf("%s: it has %.300s", cause, strings.Join(names, ", "))
	case slices.ContainsFunc(d.fields, func(f *field) bool { return !f.missing.Null }):
		return nil // A writer that leaves defaults out has nothing else to say of such a row.
	default:
		return fmt.Errorf("%s: it is an empty object", cause)
	}
}

// holdsColumn reports whether a scanned value is an object with a member for a column, or an array that begins with one.
func (d *Decoder) holdsColumn(value []byte) bool {
	if len(value) == 0 || (value[0] != '{' && value[0] != '[') {
		return false
	}
	for w := jsonscan.Walk(value, 0); w.Next(); w.Take() {
		if value[0] == '[' {
			return d.holdsColumn(w.Take())
		}
		if f, _ := d.find(unquoted(w.Key)); f != nil {
			return true
		}
	}
	return false
}
