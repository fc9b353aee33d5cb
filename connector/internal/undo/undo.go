// Package undo remembers what has been made at the other end of a connector, so that it can be removed again.
package undo

import (
	"context"
	"errors"
	"slices"
)

// A Log holds the steps that remove what has been made. The zero value is empty.
type Log struct {
	steps []func(context.Context) error
}

// Add notes how to remove something that has just been made.
func (l *Log) Add(remove func(context.Context) error) { l.steps = append(l.steps, remove) }

// Run takes the steps, newest first, and empties the log. A step that fails does not keep the others from running.
func (l *Log) Run(ctx context.Context) error {
	var failures error
	for _, remove := range slices.Backward(l.steps) {
		failures = errors.Join(failures, remove(ctx))
	}
	l.steps = nil
	return failures
}
