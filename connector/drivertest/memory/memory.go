// Package memory has two small drivers whose other end is a Log in the same process. They are for tests, and an example to copy.
//
// Queue behaves as a message queue does, and Database as a replication slot does. Both deliver
// typed rows and forget what they are told is durable, so neither can be read again.
package memory

import "github.com/weirdb/weir/connector"

// OptionLog holds the Name of a Log.
const OptionLog = "log"

// Queue feeds one table, and takes a sink's changes at least once.
var Queue = &connector.Driver{
	Name:   "memory-queue",
	Stream: OptionLog,
	Fixed:  []string{OptionLog},
	Source: &connector.Source{
		Options:        []string{OptionLog},
		Delivers:       connector.Rows,
		ChangesOutside: true,
		Check:          checkSource,
		Open:           openSource,
		End:            sourceEnd,
	},
	Sink: &connector.Sink{
		Options:  []string{OptionLog},
		Validate: validateSink,
		Prepare:  prepareSink,
		Open:     openSink,
	},
}

// Database feeds several tables, in whole transactions. An entry is for the table that has its name.
var Database = &connector.Driver{
	Name:   "memory-database",
	Stream: OptionLog,
	Fixed:  []string{OptionLog},
	Source: &connector.Source{
		Options:        []string{OptionLog},
		Delivers:       connector.Rows,
		FeedsTables:    true,
		ChangesOutside: true,
		Check:          checkSource,
		Open:           openSource,
		End:            sourceEnd,
	},
}

func init() {
	connector.Register(Queue)
	connector.Register(Database)
}
