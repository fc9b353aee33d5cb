package function

import (
	"math"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// Backends is the part of a Session that acts on running statements.
type Backends interface {
	// Signal cancels another session's statement, or ends the session. It reports whether there is such a session.
	Signal(processID int32, terminate bool) (bool, error)
	// Sleep waits, unless the statement is canceled first.
	Sleep(time.Duration) error
}

func init() {
	register("Session",
		def("pg_cancel_backend(int4) bool", signal(false)).volatile(),
		def("pg_terminate_backend(int4) bool", signal(true)).volatile(),
		def("pg_sleep(float8) void", fromBackends(sleep)).volatile(),
		def("pg_sleep_for(interval) void", fromBackends(sleepFor)).volatile(),
		def("pg_sleep_until(timestamptz) void", fromBackends(sleepUntil)).volatile(),
	)
}

func fromBackends[R datum](f func(Backends, []sql.Value) (R, error)) kernel {
	return fromSession(func(s Session, args []sql.Value) (r R, _ error) {
		backends, ok := s.(Backends)
		if !ok {
			return r, errNoSession
		}
		return f(backends, args)
	})
}

func signal(terminate bool) kernel {
	return fromBackends(func(b Backends, args []sql.Value) (bool, error) { return b.Signal(int32(args[0].Word), terminate) })
}

func sleep(b Backends, args []sql.Value) ([]byte, error) {
	return sleepSeconds(b, sql.WordFloat(args[0].Word))
}

func sleepFor(b Backends, args []sql.Value) ([]byte, error) {
	until, err := datetime.AddInterval(time.Now().UnixMicro(), datetime.DecodeInterval(args[0].Bytes), time.UTC)
	if err != nil {
		return nil, err
	}
	return sleepUntil(b, []sql.Value{sql.WordValue(until)})
}

func sleepUntil(b Backends, args []sql.Value) ([]byte, error) {
	return sleepSeconds(b, (float64(args[0].Word)-float64(time.Now().UnixMicro()))/float64(datetime.Second))
}

func sleepSeconds(b Backends, seconds float64) ([]byte, error) {
	if !(seconds > 0) {
		return nil, nil
	}
	return nil, b.Sleep(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)))
}
