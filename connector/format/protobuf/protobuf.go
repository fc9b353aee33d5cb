// Package protobuf is ENCODE PROTOBUF, with schemas from a Confluent-style registry or from files.
//
// Messages that are rows are read straight into columns. A change event, a nested value and a message
// with a fault are turned into JSON, so that every envelope, conversion and error has one implementation.
//
// Read it in this order:
//
//	compile.go, builtin.go, location.go  text, descriptors and files into a schema
//	schema.go, indexes.go                a schema's messages, and how a frame names one
//	wire.go, json.go, wellknown.go       a message's bytes into values, and those into JSON
//	read.go, scan.go, cell.go            a message into a record, and a run of them straight into columns
//	fit.go                               how each field is printed for the column that takes it
//	columns.go                           the columns of a relation that declares none
//	sink.go, generate.go, array.go       the messages that a sink writes into: given ones, or its own
//	write.go, value.go, document.go      a row, a value and a jsonb document into bytes
//	composite.go                         a composite value into a message or a map
package protobuf

import (
	"context"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/sql"
)

const (
	optionMessage    = "message"
	optionKeyMessage = "key.message"
	optionLocation   = format.OptionSchemaLocation
)

var optionNames = append([]string{optionMessage, optionKeyMessage, optionLocation}, registry.Options...)

// Format is ENCODE PROTOBUF.
var Format = &format.Format{
	Name:         "protobuf",
	Secret:       []string{registry.OptionPassword},
	LoadSchema:   loadSchema,
	Read:         &decode.Format{Options: optionNames, Records: true, Fit: fit},
	Columns:      schemaColumns,
	WriteOptions: optionNames,
	Messages:     newEncoding,
}

// An origin is where the schemas of a topic's messages come from.
type origin struct {
	// One of registry and file is nil.
	registry *registry.Client[schema]
	file     *schema
	topic    string
	// value and key are the parts of the topic's messages.
	value, key part
}

// A part is the value or the key of a topic's messages.
type part struct {
	// suffix follows the topic in the name of the part's subject.
	suffix string
	// option is the one that names the part's message, and message is its value, which may be empty.
	option, message string
}

// newOrigin returns the origin that options name. loaded is what loadSchema has returned, if they name a file.
func newOrigin(options option.Set, loaded []byte, topic string) (o *origin, err error) {
	partOf := func(suffix, option string) part {
		return part{suffix: suffix, option: option, message: strings.TrimPrefix(options[option], ".")}
	}
	o = &origin{topic: topic, value: partOf("-value", optionMessage), key: partOf("-key", optionKeyMessage)}
	hasRegistry := slices.ContainsFunc(registry.Options, func(name string) bool { return options[name] != "" })
	if hasRegistry == (options[optionLocation] != "") {
		return nil, sql.Errorf(sql.InvalidParameterValue, "ENCODE PROTOBUF needs either the option %q or the option %q", registry.OptionURLs, optionLocation)
	}
	if hasRegistry {
		o.registry, err = registry.New(options, registry.Kind[schema]{Language: registry.Protobuf, Parse: parseRegistered})
		return o, err
	}
	if _, err := options.Required(optionMessage); err != nil {
		return nil, err
	}
	o.file, err = parseLoaded(loaded)
	return o, err
}

// newest returns the message of a part as its newest schema has it, and that schema's id if it is in a registry.
// The message is nil if the part has no schema.
func (o *origin) newest(ctx context.Context, p part) (m *message, id int, err error) {
	if o.file != nil {
		if p.message == "" {
			return nil, 0, nil
		}
		m, err = o.file.find(p, "the schema file")
		return m, 0, err
	}
	// These are the subjects under each of Confluent's three ways to name them.
	subjects := []string{o.topic + p.suffix}
	if p.message != "" {
		subjects = append(subjects, o.topic+"-"+p.message, p.message)
	}
	for _, subject := range subjects {
		s, id, err := o.registry.LatestWithID(ctx, subject)
		if err != nil {
			return nil, 0, err
		}
		if s != nil {
			m, err = s.find(p, "the newest schema of the subject "+subject)
			return m, id, err
		}
	}
	return nil, 0, nil
}
