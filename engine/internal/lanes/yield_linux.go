package lanes

import "syscall"

// yieldThread lets a thread that is waiting for this processor run first.
func yieldThread() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // It always succeeds.
}
