package maven

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Linux and macOS give no port in this range to a socket that does not ask for it by number.
const firstPort, ports = 20000, 12000

// FreeAddress returns a loopback address on which nothing listens.
// No other test takes it before this one ends, so a program may be slow to start on it, or start again.
func FreeAddress(t testing.TB) string {
	t.Helper()
	var err error
	// A random order keeps the last clients of an earlier test away from the next one's server.
	for _, offset := range rand.Perm(ports) {
		address := fmt.Sprint("127.0.0.1:", firstPort+offset)
		err = reserve(t, address)
		if err == nil {
			return address
		}
	}
	t.Fatalf("no port is free: %v", err)
	return ""
}

// reserve holds an address's UDP port until the test ends. That tells the tests of all processes that its TCP port is taken.
func reserve(t testing.TB, address string) error {
	var config net.ListenConfig
	claim, err := config.ListenPacket(t.Context(), "udp", address)
	if err != nil {
		return err
	}
	trial, err := config.Listen(t.Context(), "tcp", address)
	if err != nil {
		return errors.Join(err, claim.Close())
	}
	t.Cleanup(func() { _ = claim.Close() }) // Nothing was written.
	return trial.Close()
}
