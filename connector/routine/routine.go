// Package routine keeps the background goroutines of connectors stoppable, and their bugs from stopping the server.
package routine

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/weirdb/weir/sql"
)

// Sleep waits for some time, or until ctx ends. It reports whether the time has passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Guard runs f, and returns a panic in it as an internal error. A bug that one message sets off must stop its source and not the server.
func Guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = sql.Errorf(sql.InternalError, "internal error: %v", p).WithDetail("%s", debug.Stack())
		}
	}()
	return f()
}
