package connector

import (
	"context"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/undo"
)

// undoTime bounds the removal of what one Provision has made.
const undoTime = 20 * time.Second

// Provision makes what an object that has passed Check lacks at the other end, such as a sink's topics, schemas, folders or tables.
// It may be repeated, and does nothing for an object that needs nothing, or that has no connector.
//
// The function that it returns removes what this call made, unless something has been written there since. It is never nil,
// also with an error, and should be given a context that is still alive.
func Provision(ctx context.Context, obj *catalog.Object, env Env) (func(context.Context) error, error) {
	made := new(undo.Log)
	remove := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, undoTime)
		defer cancel()
		return made.Run(ctx)
	}
	// A restored sink may change nothing outside until it is resumed.
	if obj.Kind != catalog.Sink || obj.Connector == nil || obj.Restored {
		return remove, nil
	}
	sink, err := sinkOf(obj.Connector)
	if err != nil || sink.Provision == nil {
		return remove, err
	}
	out, err := newOutput(obj, env)
	if err != nil {
		return remove, err
	}
	return remove, sink.Provision(ctx, out.Output, made)
}
