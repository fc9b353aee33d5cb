package connector

import (
	"context"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/undo"
)

// undoTime bounds the removal of what a Provision that failed had made.
const undoTime = 20 * time.Second

// Provision makes what an object that has passed Check lacks at the other end, such as a sink's topics, schemas, folders or tables.
// It may be repeated, and does nothing for an object that needs nothing, or that has no connector.
//
// The function that it returns removes what this call made, unless something has been written there since. It is never nil, and
// should be given a context that is still alive. If Provision fails, it has already removed what it made.
func Provision(ctx context.Context, obj *catalog.Object, env Env) (func(context.Context) error, error) {
	made := new(undo.Log)
	// A restored sink may change nothing outside until it is resumed.
	if obj.Kind != catalog.Sink || obj.Connector == nil || obj.Restored {
		return made.Run, nil
	}
	sink, err := sinkOf(obj.Connector)
	if err != nil || sink.Provision == nil {
		return made.Run, err
	}
	out, err := newOutput(obj, env)
	if err != nil {
		return made.Run, err
	}
	if err := sink.Provision(ctx, out.Output, made); err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTime)
		defer cancel()
		_ = made.Run(cleanup) // The first failure says more than this one would.
		return made.Run, err
	}
	return made.Run, nil
}
