//go:build !linux

package lanes

// yieldThread leaves it to the system, which other threads run first.
func yieldThread() {}
