package decode

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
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

// A fieldSet is the fields that the members of an object fill: those of a relation, or of a composite type.
type fieldSet struct {
	fields []*Field
	// These hold the fields by each spelling of their names, and the outcomes of looking in byLoose.
	byName, byFolded, byLoose, looselyFound map[string]*Field
	// hasNonASCIIName says that the bytes of some field's name depend on the encoding.
	hasNonASCIIName   bool
	lowered, unquoted []byte // scratch
}

func newFieldSet() fieldSet {
	return fieldSet{byName: map[string]*Field{}, byFolded: map[string]*Field{}, byLoose: map[string]*Field{}, looselyFound: map[string]*Field{}}
}

// add makes f the last field. Of two with one spelling, the first has it.
func (s *fieldSet) add(f *Field) {
	f.index = len(s.fields)
	s.fields = append(s.fields, f)
	s.byName[f.name] = f
	s.hasNonASCIIName = s.hasNonASCIIName || strings.ContainsFunc(f.name, func(r rune) bool { return r > unicode.MaxASCII })
	if folded := strings.ToLower(f.name); s.byFolded[folded] == nil {
		s.byFolded[folded] = f
	}
	if loose := looseMember(f.name); s.byLoose[loose] == nil {
		s.byLoose[loose] = f
	}
}

// Named returns the field with exactly this name, or nil.
func (d *Decoder) Named(name string) *Field { return d.byName[name] }

// Find returns the field that takes a member with this name, or nil.
func (d *Decoder) Find(name []byte) *Field {
	f, _ := d.find(name)
	return f
}

// find returns the field with a name: in its own case, in another, or with its words joined in another way.
func (s *fieldSet) find(name []byte) (*Field, match) {
	if f := s.byName[string(name)]; f != nil {
		return f, exactMatch
	}
	s.lowered = appendLower(s.lowered[:0], name)
	if f := s.byFolded[string(s.lowered)]; f != nil {
		return f, foldedMatch
	}
	f, known := s.looselyFound[string(s.lowered)]
	if !known {
		if len(s.looselyFound) == maxLooseNames {
			clear(s.looselyFound)
		}
		f = s.byLoose[looseMember(string(s.lowered))]
		s.looselyFound[string(s.lowered)] = f
	}
	if f == nil {
		return nil, noMatch
	}
	return f, looseMatch
}

// LooseName makes "Order ID", "order-id" and "orderId" all match order_id.
func LooseName(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }), ""))
}

// looseMember is LooseName, but keeps the underscores in front, which set _id and __deleted apart from id and deleted.
func looseMember(name string) string {
	rest := strings.TrimLeft(name, "_")
	return name[:len(name)-len(rest)] + LooseName(rest)
}

// nothingMatches returns why an object that has no member for any column is not a row. It is nil if nothing need match.
func (d *Decoder) nothingMatches(object []byte) error {
	if !slices.ContainsFunc(d.fields, func(f *Field) bool { return !f.key }) {
		return nil
	}
	if !d.spec.changing && d.spec.IncludesPayload() {
		return nil // The row has the message, and so is not all NULL.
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
	switch format := d.EnvelopeOf(object); {
	case format != "":
		return fmt.Errorf("%s: it looks like a change event, whose topic takes FORMAT %s", cause, format)
	case wrapper != "":
		return fmt.Errorf("%s: the row seems to be inside %s, which can be declared as a jsonb column that others are computed from", cause, wrapper)
	case len(names) > 0 && len(d.fields) == 1 && isJSON(d.fields[0].out.Type):
		return fmt.Errorf("%s: it has %.300s; INCLUDE payload keeps a whole message", cause, strings.Join(names, ", "))
	case len(names) > 0:
		return fmt.Errorf("%s: it has %.300s", cause, strings.Join(names, ", "))
	case slices.ContainsFunc(d.fields, func(f *Field) bool { return !f.missing.Null }):
		return nil // A writer that leaves defaults out has nothing else to say of such a row.
	case len(d.Block.Folders) > 0:
		return nil // Spark leaves NULLs out, and the folders have the rest of the row.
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
		if f, _ := d.find(jsonscan.Unquoted(w.Key)); f != nil {
			return true
		}
	}
	return false
}

// EnvelopeOf returns the changing format whose envelope an object is, if it is one and not a row of the relation.
func (d *Decoder) EnvelopeOf(object []byte) string {
	has := func(key string) bool { return jsonscan.Find(object, key) != nil && d.byName[key[1:len(key)-1]] == nil }
	op := string(jsonscan.Unquoted(jsonscan.Pluck(object, `"op"`)))
	switch data := jsonscan.Pluck(object, `"data"`); {
	case len(op) == 1 && (has(`"after"`) || has(`"before"`) || (op == "t" || op == "m") && jsonscan.IsObject(jsonscan.Pluck(object, `"source"`))):
		return "DEBEZIUM"
	case !has(`"data"`) || !has(`"database"`) || !has(`"table"`) || jsonscan.Pluck(object, `"type"`) == nil:
		return ""
	case jsonscan.IsObject(data):
		return "MAXWELL"
	default:
		return "CANAL"
	}
}

// Closeness is zero if a column does not take a field with the given name. Of those that it takes, the closest wins.
func Closeness(column, name string) int {
	switch {
	case column == name:
		return int(exactMatch)
	case strings.EqualFold(column, name):
		return int(foldedMatch)
	case looseMember(column) == looseMember(name):
		return int(looseMatch)
	default:
		return int(noMatch)
	}
}

// Closest returns the position of the field of a composite type that takes a member with the given name, or -1.
func Closest(fields []sql.Field, name string) int {
	best, bestFit := -1, 0
	for i, f := range fields {
		if fit := Closeness(f.Name, name); fit > bestFit {
			best, bestFit = i, fit
		}
	}
	return best
}

// ColumnNames returns the name of the column for each of a schema's fields. It is in lower case, as in SQL, unless two would then be the same.
func ColumnNames[F any](fields []F, nameOf func(F) string) []string {
	spellings := map[string]int{}
	for _, f := range fields {
		spellings[strings.ToLower(nameOf(f))]++
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = strings.ToLower(nameOf(f))
		if spellings[names[i]] > 1 {
			names[i] = nameOf(f)
		}
	}
	return names
}
