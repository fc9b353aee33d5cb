package connector

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/formats"
)

// Traits is what the engine needs to know of an object's connector.
type Traits struct {
	// Replayable says that a source can be read again from any earlier position. One that
	// cannot must never skip the journal, and feeds only tables.
	Replayable bool
	// CountsBytes says that a source's offsets and lag count bytes, and not messages.
	CountsBytes bool
	// WarnsOfUnread says that each warning of a source tells of input that it could not read.
	WarnsOfUnread bool

	// Replicates says that a source has no rows of its own, and feeds tables from a database. It has no Reader: see OpenDatabase.
	Replicates bool
	// Backticks says that such a database quotes names with backticks, and not with double quotes.
	Backticks bool

	// Discards says that a sink throws its changes away, and so has neither a backlog nor a Writer.
	Discards bool
	// InsertsOnly says that a sink's output is a list of rows, in which nothing replaces or deletes one.
	InsertsOnly bool

	// ChangesOutside says that running the connector changes something outside the data folder.
	ChangesOutside bool
}

// TraitsOf returns the traits of obj's connector. They are all false if it has none.
func TraitsOf(obj *catalog.Object) Traits {
	if obj.Connector == nil {
		return Traits{}
	}
	d := driverOf(obj.Connector)
	switch {
	case obj.Kind == catalog.Sink && d.Sink != nil:
		return Traits{Discards: d.Sink.Discards, InsertsOnly: d.Sink.insertsOnly(obj.Connector), ChangesOutside: !d.Sink.Discards}
	case obj.Kind != catalog.Sink && d.Replication != nil:
		return Traits{Replicates: true, Backticks: d.Replication.Backticks, ChangesOutside: d.Replication.ChangesOutside}
	case obj.Kind != catalog.Sink && d.Source != nil:
		s := d.Source
		files := s.Delivers == Files
		return Traits{Replayable: s.Replayable, CountsBytes: files, WarnsOfUnread: files, ChangesOutside: s.ChangesOutside}
	default:
		return Traits{}
	}
}

func (s *Sink) insertsOnly(c *catalog.Connector) bool {
	if len(s.Formats) > 0 {
		return !formats.Envelope(c).Changes
	}
	return s.InsertsOnly != nil && s.InsertsOnly(c.Options)
}

// ChangesOutside reports whether obj must be paused in a restored folder.
func ChangesOutside(obj *catalog.Object) bool { return TraitsOf(obj).ChangesOutside }

// alwaysFixed lists the options that cannot be altered whatever the driver.
var alwaysFixed = []string{OptionDriver, encode.OptionKey, debezium.OptionTransactions}

// IsFixed reports whether an option of obj's connector cannot be altered.
func IsFixed(obj *catalog.Object, option string) bool {
	c := obj.Connector
	return c != nil && slices.Contains(slices.Concat(alwaysFixed, driverOf(c).Fixed, formats.Format(c).Fixed), option)
}

// SameDestination reports whether two sinks may be writing to one place, in which their output is mixed.
func SameDestination(a, b *catalog.Object) bool {
	d := driverOf(a.Connector)
	return d == driverOf(b.Connector) && d.Sink != nil && d.Sink.Shared && streamOf(a.Connector) == streamOf(b.Connector)
}

// ReadsOutputOf reports whether a source or table is known to read the files that a sink writes.
func ReadsOutputOf(reader, sink *catalog.Object, env Env) bool {
	if reader.Connector == nil || reader.Kind == catalog.Sink {
		return false
	}
	d := driverOf(reader.Connector)
	return d == driverOf(sink.Connector) && d.Reads != nil && d.Reads(reader.Connector, sink.Connector, env)
}

// NamesInput reports whether an option says what a source or table reads, such as its topic. Its position means nothing once that changes.
func NamesInput(obj *catalog.Object, option string) bool {
	reads := obj.Connector != nil && obj.Kind != catalog.Sink && obj.Job == "" && !TraitsOf(obj).Replicates
	return reads && (option == OptionDriver || slices.Contains(driverOf(obj.Connector).Fixed, option))
}

// EndOf names what a connector reads or writes, such as a topic. Two spellings of one path give the same name.
func EndOf(obj *catalog.Object) string {
	c := obj.Connector
	d := driverOf(c)
	if d.End != nil {
		return d.Name + ":" + d.End(c)
	}
	return d.Name + ":" + streamOf(c)
}

// NamesEnd reports whether an option names a connector's driver, or its topic or path.
func NamesEnd(obj *catalog.Object, option string) bool {
	return option == OptionDriver || option == driverOf(obj.Connector).Stream
}

// EndsOverlap reports whether a source may read some of what EndOf has named for another.
func EndsOverlap(obj *catalog.Object, other string) bool {
	d := driverOf(obj.Connector)
	end, sameDriver := strings.CutPrefix(other, d.Name+":")
	return other == EndOf(obj) || sameDriver && d.Overlap != nil && d.Overlap(d.End(obj.Connector), end)
}

// ReadsByPosition reports whether a source or table takes its fields in the order of its columns.
func ReadsByPosition(obj *catalog.Object) bool {
	read := formats.Format(obj.Connector).Read
	return read != nil && read.Positional != nil && read.Positional(formats.Options(obj.Connector), TraitsOf(obj).CountsBytes)
}

// KeepsPosition reports whether a source that is given another path goes on knowing what it has read.
func KeepsPosition(was, next *catalog.Object) bool {
	d := driverOf(was.Connector)
	return d == driverOf(next.Connector) && d.KnowsFiles
}
