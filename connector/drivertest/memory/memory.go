// Package memory has a small driver whose other end is a Log in the same process. It is for tests, and an example to copy.
//
// It behaves as a message queue does. It delivers typed rows and forgets what it is told is durable, so it cannot be read again.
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
		Check:    checkSink,
		Open:     openSink,
	},
}

func init() { connector.Register(Queue) }
