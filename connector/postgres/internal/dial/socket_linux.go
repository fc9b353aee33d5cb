package dial

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged has a socket fail if what it sends is not taken within deadAfter. Keepalives cover only an idle one.
func limitUnacknowledged(_, _ string, socket syscall.RawConn) error {
	var optionErr error
	err := socket.Control(func(fd uintptr) {
		optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadAfter.Milliseconds()))
	})
	return cmp.Or(err, optionErr)
}
