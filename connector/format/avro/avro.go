// Package avro is ENCODE AVRO, with a Confluent-style schema registry.
//
// A datum is read by turning it into the JSON that Kafka Connect would have
// written for it, so that every envelope and conversion has one implementation.
//
// Read it in this order:
//
//	schema.go, parse.go  a schema's types
//	registry.go          the registry's client
//	json.go, read.go     a message into a record, and that into a row
//	columns.go           the columns of a relation that declares none
//	write.go             a sink's schemas and messages, which readback.go finds the rows in again
package avro

import (
	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/decode"
)

// Format is ENCODE AVRO.
var Format = &format.Format{
	Name:         "avro",
	Secret:       []string{optionPassword},
	Read:         &decode.Format{Options: registryOptions, Records: true, KeepNulls: "value.converter.ignore.default.for.nullables=true", Fit: fit},
	Columns:      newestColumns,
	WriteOptions: registryOptions,
	Messages:     newEncoding,
}
