// Package flow runs operators: it moves batches between them, shards their
// state, and orders the work of a step.
//
// A circuit is a DAG of stages. A local stage has one operator per worker and
// takes that worker's rows. A sharded stage has one operator per shard of its
// key, behind a lock: a worker sorts its rows by shard and pushes them in
// itself. Locks are taken downstream only, so they cannot deadlock, and no
// queue sits between stages, so memory is bounded whatever a join fans out to.
//
// Read it in this order:
//
//	operator.go  what an operator implements and is given
//	site.go      how a plan node becomes stages
//	output.go    how rows leave an operator
//	exchange.go  how they reach a shard
//	circuit.go   the order of work in a step
//	parallel.go  how an ad-hoc query shares a scan among helpers; helper.go is one of them
//	gate.go      rows that come behind a watermark
//	recite.go    having an operator's output again from its state
//	memory.go    what an operator may hold outside its tables
//	interrupt.go how a long loop notices that its step is cancelled
package flow

import (
	"errors"
	"math"

	"github.com/weirdb/weir/changelog"
)

// An Operator turns changes of its inputs into changes of its output. One
// goroutine uses it at a time.
//
// Within a step, changes come in any order: a row's retraction may overtake
// its insertion. So what Push emits must follow from state in which weights
// may be negative; by Seal every weight is final. In an ad-hoc query no
// weight is negative, and none may be emitted.
type Operator interface {
	// Push takes a batch of the given input, valid only during the call.
	Push(input int, b *changelog.Batch, out *Output) error
	// Seal follows the step's last Push and emits whatever was held back. It
	// may also come in a step that had no Push.
	Seal(out *Output) error
}

// An Alarm is an operator that must be sealed at some time, even with no input.
type Alarm interface {
	// Due returns that time, or Never.
	Due() int64
}

// A Finisher is an operator that, in an ad-hoc query, learns when an input is
// complete. Its inputs are read last to first.
type Finisher interface {
	Finish(input int, out *Output) error
}

// A Satiable is an operator of an ad-hoc query that may want no input at all.
type Satiable interface {
	Satisfied() bool
}

// A Rewinder is an operator that must be told when its ad-hoc query runs again.
type Rewinder interface {
	Rewind() error
}

// Never is the time of an alarm that is not set.
const Never = math.MaxInt64

// ErrEnough says that no more rows of an ad-hoc query are wanted. An operator
// passes it on like any error.
var ErrEnough = errors.New("no more rows are wanted")

// A Step is what operators may know of the epoch being computed.
type Step struct {
	Epoch changelog.Epoch
	// Now is the step's time in microseconds.
	Now int64
	// First marks a dataflow's first step ever, in which every stage is sealed.
	First bool
	// Flush asks for what is held back only to emit less often. Every Alarm is sealed.
	Flush bool
	// Workers, unless zero, is the most that the step uses.
	Workers int
	// Yield, unless nil, is called wherever a worker looks for a cancel.
	Yield func()
}

// A Clock follows the frontier of one column through a step. The step's rows
// respect Before; After holds once they have all been pushed.
type Clock struct {
	Before, After changelog.Frontier
	// Own is the frontier that the rows of a PushBehind are judged by. It is never below Before.
	Own changelog.Frontier
}

// Moved reports whether the step advances the frontier.
func (c *Clock) Moved() bool { return c.Before != c.After }

// Sealed returns the key below which state keyed by this time can be freed, or
// nil if that has not moved in this step. c may be nil.
func (c *Clock) Sealed() []byte {
	if c == nil || c.After.Seal == c.Before.Seal {
		return nil
	}
	return changelog.AppendWordKey(nil, c.After.Seal)
}

// Modulo returns the remainder of a by a positive b that is not negative.
func Modulo(a, b int64) int64 {
	r := a % b
	if r < 0 {
		r += b
	}
	return r
}

// Shift returns time+by. It saturates, and leaves the infinities as they are.
func Shift(time, by int64) int64 {
	sum := time + by
	switch {
	case time == math.MinInt64 || time == math.MaxInt64:
		return time
	case by > 0 && sum < time:
		return math.MaxInt64
	case by < 0 && sum > time:
		return math.MinInt64
	}
	return sum
}

// Stateless is embedded by an operator that holds nothing back.
type Stateless struct{}

// Seal implements Operator.
func (Stateless) Seal(*Output) error { return nil }

func (Stateless) stateless() {}

// KeyTime returns the time in a key's first column. NULL is later than any frontier.
func KeyTime(key []byte) int64 {
	if len(key) < changelog.WordKeySize || key[0] != valueMark {
		return Never
	}
	return changelog.DecodeWordKey(key)
}

var valueMark = changelog.AppendWordKey(nil, 0)[0]
