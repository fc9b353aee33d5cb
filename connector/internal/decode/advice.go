package decode

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/sql"
)

// A setting is one of Debezium's or PostgreSQL's under which values are lost before they reach the topic.
type setting int

const (
	nullsAsDefaults setting = iota
	unchangedAsNull
	intervalsAsCounts
	settings
)

// advice collects what a source's messages have shown of such settings. Its decoders share it.
type advice struct {
	given [settings]atomic.Bool
	// absent is the name of a column that the latest event lacked, or nil.
	absent atomic.Pointer[string]
	mu     sync.Mutex
	texts  []string
}

// Advice tells of the upstream settings that the messages so far show to be losing values, and what to set. It is empty if there are none.
func (s *Spec) Advice() string {
	s.advice.mu.Lock()
	defer s.advice.mu.Unlock()
	texts := slices.Clip(s.advice.texts)
	if name := s.advice.absent.Load(); name != nil {
		texts = append(texts, fmt.Sprintf("column %q is not in the latest events: check its name against the upstream table", *name))
	}
	return strings.Join(texts, "; ")
}

// advise adds a text about a column, which the format names, unless the setting has been told of.
func (d *Decoder) advise(about setting, f *Field, format string) {
	a := d.spec.advice
	if a.given[about].Load() || a.given[about].Swap(true) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.texts = append(a.texts, fmt.Sprintf(format, f.columnName))
}

// noteAbsent notes whether the row that was just read from an event of a relational database, which has all upstream columns, lacks one.
func (d *Decoder) noteAbsent() {
	var name *string
	for _, f := range d.fields {
		if f.filled != d.serial && !f.key && f.missing.Null {
			name = &f.columnName
			break
		}
	}
	if d.spec.advice.absent.Load() != name {
		d.spec.advice.absent.Store(name)
	}
}

// AdviseOfDefaults tells if Kafka Connect's converter writes a column's default in place of NULL.
// Outside a snapshot Debezium leaves source.snapshot null, and such a converter writes "false" there too.
// snapshot is that member of the event, as it is written.
func (d *Decoder) AdviseOfDefaults(s *Schema, snapshot []byte) {
	if s == nil || s.defaulted == nil || d.Writer.Snapshot || d.spec.advice.given[nullsAsDefaults].Load() {
		return
	}
	if string(snapshot) == "null" {
		return
	}
	d.advise(nullsAsDefaults, s.defaulted, "NULL in column %q arrives as its default: give Kafka Connect "+d.spec.Format.KeepNulls)
}

// adviseOfNull tells of a null that may stand for an unchanged array. A flattened record does not show the replica identity.
func (d *Decoder) adviseOfNull(f *Field) {
	if f.element != nil && (d.Writer.NoOldRow || d.Writer.Source == nil) {
		d.advise(unchangedAsNull, f, "a large value of column %q that an update leaves unchanged arrives as NULL, unless the upstream table has REPLICA IDENTITY FULL")
	}
}

// adviseOfInterval tells of an interval that came as a count, if v holds the values or elements of a column.
func (d *Decoder) adviseOfInterval(v *sql.Vector) {
	for _, f := range d.fields {
		if f.out == v || f.element == v {
			d.advise(intervalsAsCounts, f, "the months and days of column %q arrive as hours: give Debezium interval.handling.mode=string")
		}
	}
}
