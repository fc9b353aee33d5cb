package connector

import (
	"context"
	"os"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/undo"
	"github.com/weirdb/weir/sql"
)

// OptionDriver is the option that names an object's driver.
const OptionDriver = "connector"

// A Driver is one value of the option "connector". It moves bytes or rows to and from
// the other end. This package does the rest: queues, decoding, netting and exactly-once delivery.
type Driver struct {
	Name string
	// Stream names the option that says what is read or written, such as a topic or a path. It may be empty.
	Stream string
	// Fixed names the options that cannot be altered, because they say what a position is a position in.
	Fixed []string
	// End, unless nil, names what is read or written more exactly than Stream does. Overlap, unless nil, reports whether two such ends may share messages.
	End     func(*catalog.Connector) string
	Overlap func(a, b string) bool
	// KnowsFiles says that a position knows each file wherever that is moved to, and so holds for another path too.
	KnowsFiles bool
	// Secret names the options that are stored encrypted, and may be given as SECRET name. No error may repeat their values.
	Secret []string
	// Connection says which of the options can come from a connection. It is zero if none can.
	Connection Connection
	// ReadFile, unless nil, reads a file beneath the server's folder for the format of the driver's messages, such as their schema.
	ReadFile func(files *os.Root, name string) ([]byte, error)
	// Reads, unless nil, reports whether a source would read what a sink writes, though their Streams differ.
	Reads func(source, sink *catalog.Connector, env Env) bool
	// Source is nil if the driver cannot be read from, and Sink if it cannot be written to.
	Source *Source
	Sink   *Sink
	// Replication takes the place of Source in a driver that reads the tables of a database.
	Replication *Replication
}

// Env is what a connector needs of the server.
type Env struct {
	// Files is the folder that file sources and sinks stay beneath.
	Files *os.Root
	// TempDir is the folder for a running sink's temporary files. If it is empty, the system's is used.
	TempDir string
}

// A Delivery says what a source's blocks hold.
type Delivery int

// The deliveries.
const (
	// Messages are bytes in the relation's format, each with a key, a timestamp and headers.
	Messages Delivery = iota
	// Files are bytes in the relation's format, which the driver cuts into messages by the Input's Framing. Offsets count bytes.
	Files
	// Rows are typed values. The relation has no format.
	Rows
)

// A Source is the reading side of a driver. Check, Open and End are required.
type Source struct {
	Options  []string
	Delivers Delivery
	// These are as in Traits.
	Replayable, ChangesOutside bool

	// Check verifies the options and that the other end is there, within seconds, and changes nothing there.
	// It may record where a new source starts, in the Start and StartLog of the object's connector.
	Check func(context.Context, Input) (warnings []*sql.Error, err error)
	// Open starts a feed. It does not wait for the other end.
	Open func(Input, feed.Range) (feed.Feed, error)
	// End returns a position after all that the other end holds now, for a source that is not running. A feed can be opened to read up to it.
	End func(context.Context, Input) (Position, error)
	// Lost tells of the messages before a position that cannot be read again. A source that is Replayable must have it.
	Lost func(ctx context.Context, in Input, read Position) ([]*sql.Error, error)
	// Rereader is needed if some blocks are Rereadable. That spares keeping them in memory in case a row turns out to be late.
	Rereader func(Input) (feed.Rereader, error)
	// A source that delivers Files has these two. Sample is End for just its first few files.
	// FileColumns returns the columns of a relation that declares none, given what reads those of one file.
	Sample      func(context.Context, Input) (Position, error)
	FileColumns func(context.Context, Input, format.FileColumns) ([]catalog.Column, error)
	// Topics is nil unless the source is one topic among others.
	Topics Topics
}

// An Input is the relation that a driver is asked to read for.
type Input struct {
	Env
	Object *catalog.Object
	// Options are those of the object's connector.
	Options option.Set
	// Framing says how the relation's format divides the files beneath some partition folders into messages, if the source delivers Files.
	Framing func([]feed.Folder) (feed.Framing, error)
}

// Topics is what following Debezium's events and transactions needs of a driver.
type Topics interface {
	// Cluster names the place of a source's topic. Topics of one name in one cluster are the same.
	Cluster(options option.Set) string
	// Sibling returns the options that read another topic of the cluster from its start, and change nothing outside.
	Sibling(options option.Set, topic string) option.Set
	// StartsAtEarliest reports whether a new source begins with the first message there is.
	StartsAtEarliest(options option.Set) bool
}

// A Sink is the writing side of a driver. Validate, Check and Open are required, unless it Discards.
type Sink struct {
	Options []string
	// Formats lists what may follow FORMAT, such as "PLAIN ENCODE JSON". If it is empty, the sink has no format, and takes typed rows.
	Formats []string
	// InsertsOnly, unless nil, reports whether a sink that has no format can only add rows.
	InsertsOnly func(option.Set) bool
	// Linger is the default time from a change to its commit.
	Linger time.Duration
	// Shared says that the output of sinks with the same Stream is mixed, and cannot always be told apart.
	Shared bool
	// Discards is as in Traits.
	Discards bool

	// Validate checks the options, and makes no connection.
	Validate func(Output) error
	// Check verifies, within seconds, that the sink could write to the other end. It changes nothing there.
	Check func(context.Context, Output) (warnings []*sql.Error, err error)
	// Provision, unless nil, makes what the sink lacks at the other end. It adds to the log how to
	// remove each thing that it has made, also if it then fails. What has come into use must be spared.
	Provision func(ctx context.Context, out Output, made *undo.Log) error
	// Open connects to the other end. The identity is the sink's own for life, and names its record of progress.
	Open func(ctx context.Context, out Output, identity string) (Destination, error)
}

// An Output is the sink that a driver is asked to write for.
type Output struct {
	Env
	Object *catalog.Object
	// Options are those of the object's connector.
	Options option.Set
	// Spec has the sink's columns and key.
	Spec *encode.Spec
}

// Messages returns what turns the sink's changes into keys and values in its format.
func (o Output) Messages(ctx context.Context) (*encode.Messages, error) {
	c := o.Object.Connector
	encoding, err := formats.Format(c).Messages(ctx, o.Spec, formats.Options(c), streamOf(c))
	return o.Spec.Messages(encoding), err
}

// FileFormat returns what writes the sink's changes as files in its format.
func (o Output) FileFormat() (encode.FileFormat, error) {
	c := o.Object.Connector
	return formats.Format(c).Files(o.Spec, formats.Options(c))
}
