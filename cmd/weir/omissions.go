package main

import (
	"context"
	"errors"
	"fmt"
)

// errLeftOut ends a batch that ran to its end without all of its input.
var errLeftOut = errors.New("the results lack some of the input; --allow-rejects accepts that")

// exitStatus returns the status with which an error ends the process.
func exitStatus(err error) int {
	switch {
	case errors.Is(err, errChanges):
		return 2
	case errors.Is(err, errLeftOut):
		return 3
	default:
		return 1
	}
}

// reportOmissions prints what this run has left out, and reports whether there is anything.
func (b *batch) reportOmissions(ctx context.Context) (found bool, err error) {
	omissions, err := b.engine.Omissions(ctx)
	if err != nil {
		return false, err
	}
	for _, omission := range omissions {
		if _, err := fmt.Fprintf(b.messages, "WARNING: rows were left out: %s\n", omission); err != nil {
			return false, err
		}
	}
	return len(omissions) > 0, nil
}
