package flow

import (
	"errors"

	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// A step must end soon after it is cancelled. Emit checks for that, so a loop
// that emits needs nothing more. A loop that may go on for long without emitting
// calls Poll or Afford, and expressions ask through their Env.

// Interrupted returns an error once the step is cancelled, or has failed on another worker.
func (c *Circuit) Interrupted() error {
	if c.ctx == nil {
		return nil
	}
	return c.interrupted()
}

// pollInterval is the number of calls of Poll for each check.
const pollInterval = 64

// Poll is Interrupted for each turn of a loop. It checks only now and then.
func (in *Instance) Poll() error {
	in.polls++
	if in.polls%pollInterval != 0 {
		return nil
	}
	return in.Interrupted()
}

// Meter returns a meter for code that cannot return an error, such as the
// comparison function of a sort. Its caller defers meter.Catch.
func (c *Circuit) Meter() meter.Meter { return meter.Meter{Interrupter: c} }

// attach puts the expressions that are evaluated in env under the circuit's
// control, for a run in which the parameters do not change.
func (c *Circuit) attach(env *function.Env) {
	c.runs++
	env.Interrupter, env.MaxBytes, env.Run = c, c.MaxBytes, c.runs
}

// causeOf returns what has stopped a meter, or any other error as it is.
func causeOf(err error) error {
	if stop, ok := errors.AsType[*meter.Stop](err); ok {
		return stop.Cause
	}
	return err
}
