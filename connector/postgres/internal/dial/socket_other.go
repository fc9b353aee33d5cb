//go:build !linux

package dial

import "syscall"

// limitUnacknowledged leaves it to the system how long a socket sends to a peer that is gone.
func limitUnacknowledged(_, _ string, _ syscall.RawConn) error { return nil }
