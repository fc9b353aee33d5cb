package connector

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/encode"
)

// A Driver is one value of the option "connector".
type Driver struct {
	Name string
	// Source and Sink hold the traits of the driver's sources and sinks.
	Source, Sink Traits
	// Fixed names the options that cannot change, and Secret those whose values are never shown.
	Fixed, Secret []string
}

var drivers = map[string]*Driver{}

// Register makes a driver available. It is called before any other function of the package.
func Register(d *Driver) {
	if drivers[d.Name] != nil {
		panic(fmt.Sprintf("the driver %q is registered twice", d.Name))
	}
	drivers[d.Name] = d
}

// Traits is what the engine needs to know of an object's connector.
type Traits struct {
	// Replayable says that a source can be read again from any earlier position. One that
	// cannot must never skip the journal, and feeds only tables.
	Replayable bool
	// CountsBytes says that a source's offsets and lag count bytes, and not messages.
	CountsBytes bool
	// WarnsOfUnread says that each warning of a source tells of input that it could not read.
	WarnsOfUnread bool
	// FeedsTables says that a source has no rows of its own, and delivers to ReadOptions.Tables.
	FeedsTables bool

	// Discards says that a sink throws its changes away, and so has neither a backlog nor a Writer.
	Discards bool
	// InsertsOnly says that a sink's output is a list of rows, in which nothing replaces or deletes one.
	InsertsOnly bool

	// ChangesOutside says that running the connector changes something outside the data folder.
	ChangesOutside bool
}

// TraitsOf returns the traits of obj's connector. They are all false if it has none.
func TraitsOf(obj *catalog.Object) Traits {
	if obj.Connector == nil || drivers[obj.Connector.Name()] == nil {
		return Traits{}
	}
	d := drivers[obj.Connector.Name()]
	if obj.Kind != catalog.Sink {
		return d.Source
	}
	traits := d.Sink
	traits.InsertsOnly = obj.Connector.Format == "plain"
	return traits
}

// ChangesOutside reports whether obj must be paused in a restored folder.
func ChangesOutside(obj *catalog.Object) bool { return TraitsOf(obj).ChangesOutside }

// IsFixed reports whether an option of obj's connector cannot be altered.
func IsFixed(obj *catalog.Object, option string) bool {
	if obj.Connector == nil {
		return false
	}
	d := drivers[obj.Connector.Name()]
	return slices.Contains([]string{optionConnector, encode.OptionKey, decode.OptionTransactions}, option) || d != nil && slices.Contains(d.Fixed, option)
}

// IsSecret reports whether any driver keeps a secret in an option of this name.
func IsSecret(option string) bool {
	for _, d := range drivers {
		if slices.Contains(d.Secret, option) {
			return true
		}
	}
	return false
}

// SameDestination reports whether two sinks may be writing to one place, in which their output is mixed.
func SameDestination(a, b *catalog.Object) bool {
	topic := a.Connector.Options["topic"]
	return topic != "" && topic == b.Connector.Options["topic"]
}
