package decode

import (
	"context"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
)

// A Layout says what a relation's messages are.
type Layout struct {
	// Format is nil if the driver delivers typed rows.
	Format   *Format
	Envelope *Envelope
	// Options holds those of the connector, and those after ENCODE.
	Options option.Set
	// SchemaFile is the connector's.
	SchemaFile []byte
	// Stream is the name of the topic, or of whatever else the messages come from.
	Stream string
	// Files says that the messages are cut from files.
	Files bool
}

// A Format says how values are spelled in bytes. It is what follows ENCODE.
type Format struct {
	Options []string
	// Records says that the format's parsers are RecordParsers, and so that its messages can have any envelope.
	Records bool
	// TextJSON says that a value for a JSON column is a string which holds JSON.
	TextJSON bool
	// KeepNulls is the setting under which Kafka Connect does not write a column's default in place of NULL.
	KeepNulls string
	// Positional, unless nil, reports whether some options have fields known by their order, and not by their names.
	Positional func(options option.Set, isFile bool) bool
	// Fit checks the format's options against a relation.
	Fit func(*Spec) (Syntax, error)
}

// A Syntax is a format that has been fitted to a relation. The relation's decoders share it.
type Syntax struct {
	NewParser func(*Decoder) Parser
	// Framing says how files divide into messages. It is nil if the format cannot be read from files.
	Framing *feed.Framing
	// Check, unless nil, tries out a service that the parsers need, such as a schema registry.
	Check func(context.Context) error
	// Trouble, unless nil, returns a fault of that service which is being retried.
	Trouble func() error
}

// A Parser reads the messages of one format for one decoder.
type Parser interface {
	// BeginBlock is called before the first message of each block. The context ends when the source is closed.
	BeginBlock(context.Context)
	// AddRow adds the row that a message of the block is, if it is one.
	AddRow(message int32) error
}

// A RunParser can also add the rows of several messages at once.
type RunParser interface {
	Parser
	// AddRows is an UnwrapRun that does what AddRow would.
	AddRows(first int32) (added, refused int32)
}

// A RecordParser can also open a message into a record, in which an envelope finds its members.
// A record is JSON, and is valid until the next call of the same method. Its schema may be nil.
type RecordParser interface {
	Parser
	OpenValue(value []byte) (record []byte, s *Schema, err error)
	// OwnsKey reports whether a message's key is in the format, and so is for OpenKey. Any other is text, JSON or an integer.
	OwnsKey(key []byte) bool
	OpenKey(key []byte) (record []byte, s *Schema, err error)
	// BranchMeaning returns the meaning of a value within an open record, where the schema says ByBranch.
	BranchMeaning(value []byte) Meaning
}

// An Envelope says how a message tells what happens to a row. It is what follows FORMAT.
type Envelope struct {
	Name    string
	Options []string
	// Only, unless empty, names the one format that the envelope comes in.
	Only string
	// Changes says that a message replaces or deletes rows by their primary key.
	Changes bool
	// Multiset says that a message adds or retracts a whole row, and so never depends on a stored one.
	Multiset bool
	// KeyedMessages says that a message's key stands for its row, so that a tombstone deletes.
	KeyedMessages bool
	// Ordered says that each message has an Event, by which the messages of several partitions are put in order.
	Ordered bool
	// Debezium and Binlog say that values are spelled as Debezium does, or as they are in MySQL's binary log.
	Debezium, Binlog bool
	// TextJSON says that a value for a JSON column is a string which holds JSON.
	TextJSON bool
	// Binary is the default of the option binary.handling.mode.
	Binary string
	// New returns what reads the envelope for one decoder.
	New func(*Decoder) Unwrap
}

// An Unwrap adds the rows of one message of the decoder's block. An error makes a dead letter of the message.
type Unwrap = func(message int32) error

// An UnwrapRun adds the rows of some messages from one on, if it can do that faster than one by one. It returns how
// many messages it has added, and how many after those are to be read one by one. The two are not both zero.
type UnwrapRun = func(first int32) (added, refused int32)

// Accepts reports whether the envelope can come in a format, which has the given name.
func (e *Envelope) Accepts(name string, f *Format) bool {
	return (e.Only == "" || e.Only == name) && (f.Records || !e.Changes)
}
