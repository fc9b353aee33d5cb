// Package encode nets a sink's changes, and has the formats beneath connector/format write them as messages and files.
package encode

import (
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// OptionKey lists the columns of a sink's key.
const OptionKey = catalog.OptionSinkKey

// A Row is one row of a batch. The zero Row is none.
type Row struct {
	Batch *changelog.Batch
	Index int
}

// Exists reports whether r is a row.
func (r Row) Exists() bool { return r.Batch != nil }

// Value returns the row's value of a column.
func (r Row) Value(c Column) sql.Value { return r.Batch.Columns[c.Index].Value(r.Index) }

// A Change is what one epoch did to one key, or in FORMAT PLAIN an added row.
type Change struct {
	Epoch         changelog.Epoch
	Before, After Row
	// Replaces, unless nil, stands for Before: it is what the other end holds for the key.
	Replaces *Record
}

// A Record is a key and a row as they are written, without the rest of their message. Two
// rows are the same to a consumer if their records are. A nil Row is a key's deletion.
type Record struct{ Key, Row []byte }

// A Column is one that a sink writes.
type Column struct {
	// Index is the column's place in the sink's batches.
	Index int
	Name  string
	Type  sql.Type
}

// A Spec says how a sink's rows are written. It is immutable.
type Spec struct {
	// Plain says that the format can only add rows.
	Plain bool
	// Events says that each change is written as an event of Debezium's, with the rows before and after.
	Events bool
	// Schema and Name are the sink's.
	Schema, Name        string
	Columns, KeyColumns []Column
	Zone                *time.Location
	// Fractions has what is known of the digits of each numeric that has no scale, by its column's Index.
	Fractions map[int]catalog.Fraction
	// SchemaFile is the connector's.
	SchemaFile []byte
	// Registration says how a format with a registry adds its schemas there.
	Registration registry.Registration
}

// NewSpec checks a sink's rows against what its output can carry, which is as the Spec's Plain and Events say.
func NewSpec(obj *catalog.Object, plain, events bool) (s *Spec, err error) {
	s = &Spec{Plain: plain, Events: events, Schema: obj.Schema, Name: obj.Name, Zone: time.UTC, Fractions: map[int]catalog.Fraction{}}
	s.SchemaFile = obj.Connector.SchemaFile
	if s.Plain && !obj.AppendOnly && obj.Connector.Format == "" {
		return nil, sql.Errorf(sql.InvalidObjectDefinition, "sink %q only adds rows, and so cannot carry the updates and deletes of its input", obj.Name).
			WithHint("Use type = 'upsert', EMIT ON WINDOW CLOSE, or select from changes(view).")
	}
	if s.Plain && !obj.AppendOnly {
		return nil, sql.Errorf(sql.InvalidObjectDefinition, "FORMAT PLAIN cannot carry the updates and deletes of sink %q", obj.Name).
			WithHint("Use FORMAT UPSERT or DEBEZIUM, EMIT ON WINDOW CLOSE, or select from changes(view).")
	}
	for i, c := range obj.Columns {
		if !c.Hidden {
			s.Columns = append(s.Columns, Column{i, c.Name, c.Type})
			s.Fractions[i] = c.Fraction
		}
	}
	if err := s.chooseKey(obj); err != nil {
		return nil, err
	}
	if obj.TimeZone != "" {
		s.Zone, err = datetime.LoadZone(obj.TimeZone)
	}
	return s, err
}

func (s *Spec) chooseKey(obj *catalog.Object) error {
	options := option.Set(obj.Connector.Options)
	if options[OptionKey] == "" {
		if s.Plain {
			return nil
		}
		for _, c := range s.Columns {
			if slices.Contains(obj.Key, c.Index) {
				s.KeyColumns = append(s.KeyColumns, c)
			}
		}
		if !obj.Unique || len(s.KeyColumns) != len(obj.Key) {
			subject := "FORMAT " + strings.ToUpper(obj.Connector.Format)
			if obj.Connector.Format == "" {
				subject = "a sink that replaces rows"
			}
			return sql.Errorf(sql.InvalidParameterValue, "%s needs the option %q", subject, OptionKey).
				WithHint("List the columns that tell the rows apart, with commas between them.")
		}
		return nil
	}
	key, err := catalog.SinkKey(options[OptionKey], obj.Columns)
	for _, i := range key {
		s.KeyColumns = append(s.KeyColumns, Column{i, obj.Columns[i].Name, obj.Columns[i].Type})
	}
	return err
}

// Warnings tells of a key that two rows of obj might share. Only a sink that format 1 planned has one, since its plan does not check it.
func (s *Spec) Warnings(obj *catalog.Object) []*sql.Error {
	outside := func(index int) bool { return !slices.Contains(indexes(s.KeyColumns), index) }
	if s.Plain || obj.AppendOnly || (obj.Unique && !slices.ContainsFunc(obj.Key, outside)) {
		return nil
	}
	return []*sql.Error{sql.Errorf(sql.Warning, "the option %q of sink %q is not known to be unique", OptionKey, obj.Name).
		WithDetail("If two rows share a key, the last change to either stands for both.").
		WithHint("Drop the sink and create it again, and it checks its key.")}
}

// Key returns the columns that tell rows apart.
func (s *Spec) Key() []int { return indexes(s.KeyColumns) }

func indexes(columns []Column) []int {
	list := make([]int, len(columns))
	for i, c := range columns {
		list[i] = c.Index
	}
	return list
}

// Operation returns Debezium's letter for a change.
func (c Change) Operation() byte {
	switch {
	case !c.After.Exists():
		return 'd'
	case c.Before.Exists() || c.Replaces != nil:
		return 'u'
	default:
		return 'c'
	}
}
