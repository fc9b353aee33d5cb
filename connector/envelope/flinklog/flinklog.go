// Package flinklog reads the changelog that a Flink job writes for its view.
package flinklog

import (
	"errors"

	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
)

// Envelope is that of the changelog. No FORMAT clause names it. A command is
// Upsert to add a row and Delete to retract one, and either way the row is whole.
var Envelope = &decode.Envelope{
	Name: "changelog", Only: "json", Multiset: true,
	New: func(d *decode.Decoder) decode.Unwrap {
		e := debezium.NewEvent(d)
		return func(message int32) error { return unwrap(d, e, message) }
	},
}

func unwrap(d *decode.Decoder, e *debezium.Event, message int32) error {
	err := e.Scan(d.Block.Messages[message].Value)
	switch {
	case err != nil:
		return err
	case string(e.Op) == "c" && e.After.Text() != nil:
		return d.AddCommand(message, feed.Upsert, e.After)
	case string(e.Op) == "d" && e.Before.Text() != nil:
		return d.AddCommand(message, feed.Delete, e.Before)
	default:
		return errors.New("the message is not a change that Flink wrote")
	}
}
