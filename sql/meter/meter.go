// Package meter counts the work and the memory of a computation, and stops one
// that is cancelled or passes a limit.
//
// A long loop reports its progress, and has no error to check:
//
//	func count(m *meter.Meter, items [][]byte) (err error) {
//		defer meter.Catch(&err)
//		for _, item := range items {
//			m.Work(len(item))
//		}
//		return nil
//	}
//
// The meter stops the loop with a panic, which Catch turns into a *Stop. A
// returned error would have to pass through every matcher, parser and
// comparison function, and any of them could take it for a result.
package meter

import "errors"

// Interval is the work between two checks. A unit of work is about what it takes to process one byte.
const Interval = 1 << 16

// These are the causes of a Stop at one of a meter's limits.
var (
	ErrWork  = errors.New("the computation passed its limit of work")
	ErrBytes = errors.New("the computation passed its limit of memory")
)

// An Interrupter says when a computation is no longer wanted.
type Interrupter interface {
	// Interrupted returns an error once the computation should stop. It may block for a while.
	Interrupted() error
}

// A Meter follows the computations of one goroutine. The zero value stops none.
type Meter struct {
	// Interrupter, unless nil, is asked after each Interval of work.
	Interrupter Interrupter
	// MaxWork and MaxBytes are limits, if they are positive.
	MaxWork, MaxBytes int

	// checked is the work up to the last check, and unchecked is the work since.
	checked, unchecked int
	bytes              int
}

// Work counts work that has just been done, or is about to be.
func (m *Meter) Work(units int) {
	m.unchecked += units
	if m.unchecked >= Interval {
		m.check()
	}
}

// Keep counts memory that is held until Release, and the work of filling it.
func (m *Meter) Keep(bytes int) {
	m.bytes += bytes
	m.Work(bytes)
}

// Expect checks that there is room for a value of the given size, which is being built. It counts nothing.
func (m *Meter) Expect(bytes int) {
	if bytes >= Interval {
		m.checkLimits(bytes)
	}
}

// Bytes returns the memory that has been counted since Release.
func (m *Meter) Bytes() int { return m.bytes }

// Release forgets the memory that has been counted.
func (m *Meter) Release() { m.bytes = 0 }

// Stop stops the computation at once.
func (*Meter) Stop(cause error) { panic(&Stop{Cause: cause}) }

func (m *Meter) check() {
	m.checked += m.unchecked
	m.unchecked = 0
	m.checkLimits(0)
	if m.Interrupter == nil {
		return
	}
	if err := m.Interrupter.Interrupted(); err != nil {
		m.Stop(err)
	}
}

func (m *Meter) checkLimits(expected int) {
	if m.MaxBytes > 0 && m.bytes+expected > m.MaxBytes {
		m.Stop(ErrBytes)
	}
	if m.MaxWork > 0 && m.checked+expected > m.MaxWork {
		m.Stop(ErrWork)
	}
}

// A Stop is the error of a computation that was stopped. It says nothing about
// the computation's input, so it is never the failure of a row, whatever its cause.
type Stop struct{ Cause error }

func (s *Stop) Error() string { return s.Cause.Error() }

func (s *Stop) Unwrap() error { return s.Cause }

// Catch is deferred to turn a meter's panic into the function's result, a *Stop. Any other panic goes on.
func Catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case *Stop:
		*err = value
	default:
		panic(value)
	}
}
