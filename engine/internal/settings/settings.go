// Package settings holds a session's run-time parameters, those of SET and SHOW.
package settings

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/function"
)

// Values holds a value for every setting. It is immutable, so a transaction
// undoes SET by keeping the Values that it began with.
type Values struct {
	// Zone is the time zone.
	Zone *time.Location
	// Style holds the settings that choose text forms.
	Style codec.Style
	// Path lists the schemas of search_path as written, "$user" included.
	Path []string
	// The timeouts are zero for none.
	StatementTimeout, IdleTimeout, LockTimeout time.Duration
	// QueryBytes bounds the memory of one statement.
	QueryBytes int64

	// text holds the settings that differ from their defaults, by lower-case name.
	text map[string]string
}

// Defaults returns the values of a session that has set nothing.
func Defaults() *Values {
	v := &Values{text: map[string]string{}}
	for _, s := range table {
		if s.apply == nil {
			continue
		}
		if _, err := s.apply(v, s.initial); err != nil {
			panic("the default of " + s.name + " is invalid: " + err.Error())
		}
	}
	return v
}

// Get returns a setting's value, and its name as SHOW spells it.
func (v *Values) Get(name string) (value, spelling string, err error) {
	name = strings.ToLower(name)
	value, set := v.text[name]
	s := byName[name]
	switch {
	case s == nil && !set:
		return "", "", function.MissingSetting(name)
	case s == nil:
		return value, name, nil
	case set:
		return value, s.name, nil
	}
	return s.initial, s.name, nil
}

// Text returns the value of a setting that is known to exist, by its lower-case name.
func (v *Values) Text(name string) string {
	if value, ok := v.text[name]; ok {
		return value
	}
	return byName[name].initial
}

// Set returns v with one setting changed, as a client may. A name with a dot is the client's own.
func (v *Values) Set(name, value string) (*Values, error) {
	name = strings.ToLower(name)
	s := byName[name]
	switch {
	case s == nil && strings.Contains(name, "."):
		return v.With(name, value), nil
	case s == nil:
		return nil, function.MissingSetting(name)
	case s.apply == nil:
		return nil, sql.Errorf(sql.CantChangeRuntimeParam, "parameter %q cannot be changed", s.name)
	}
	next := v.With(name, value)
	canonical, err := s.apply(next, value)
	if err != nil {
		return nil, s.refuse(value, err)
	}
	next.text[name] = canonical
	return next, nil
}

// With returns v with the text of one setting replaced, unchecked. It is for those that the server keeps.
func (v *Values) With(name, value string) *Values {
	next := *v
	next.text = maps.Clone(v.text)
	next.text[name] = value
	return &next
}

// Join makes one value of those that SET lists.
func Join(name string, values []string) (string, error) {
	switch {
	case name == "search_path":
		quoted := make([]string, len(values))
		for i, v := range values {
			quoted[i] = quoteSchema(v)
		}
		return strings.Join(quoted, ", "), nil
	case len(values) == 1 || name == "datestyle":
		return strings.Join(values, ", "), nil
	}
	return "", sql.Errorf(sql.InvalidParameterValue, "SET %s takes only one argument", name)
}

// An Entry describes one setting.
type Entry struct {
	Name, Value, Default, Description string
	// Fixed says that a client cannot change it.
	Fixed bool
}

// All returns the server's settings in order of name.
func (v *Values) All() []Entry {
	var all []Entry
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, Entry{byName[name].name, v.Text(name), byName[name].initial, byName[name].description, byName[name].apply == nil})
	}
	return all
}

// Reported yields the settings that clients follow and that differ from those in old, which may be nil.
func (v *Values) Reported(old *Values, yield func(name, value string) bool) {
	for _, s := range table {
		if !s.reported {
			continue
		}
		name := strings.ToLower(s.name)
		if value := v.Text(name); (old == nil || old.Text(name) != value) && !yield(s.name, value) {
			return
		}
	}
}

// Shows reports whether client_min_messages lets a NOTICE or WARNING through.
func (v *Values) Shows(severity string) bool {
	return slices.Index(messageLevels, strings.ToLower(severity)) >= slices.Index(messageLevels, v.Text("client_min_messages"))
}
