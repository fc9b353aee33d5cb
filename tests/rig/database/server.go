// Package database starts a PostgreSQL or a MySQL of a test's own, on loopback, which the test may crash and start again.
package database

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/maven"
)

// A server is the process of a database. Its methods are for one goroutine at a time.
type server struct {
	// Port is the one that the server listens on, at 127.0.0.1. It is the same after a crash.
	Port string

	t testing.TB
	// command returns what runs the server, and probe what succeeds once that answers.
	command, probe func() *exec.Cmd
	// crash is the signal that ends the server at once, with nothing written out.
	crash os.Signal

	running *exec.Cmd
	ended   chan struct{}
	log     strings.Builder
}

func (s *server) init(t testing.TB) {
	s.t = t
	_, s.Port, _ = net.SplitHostPort(maven.FreeAddress(t))
	t.Cleanup(s.Crash)
}

// Start starts a server that is down, and waits until it answers.
func (s *server) Start() {
	s.t.Helper()
	cmd, ended := s.command(), make(chan struct{})
	s.log.Reset()
	cmd.Stderr = &s.log
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.running, s.ended = cmd, ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	deadline := time.After(2 * time.Minute)
	for s.probe().Run() != nil {
		select {
		case <-ended:
			s.t.Fatalf("%s has ended:\n%s", cmd, &s.log)
		case <-deadline:
			s.t.Fatalf("%s does not answer", cmd)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Crash ends the server at once, so that it must recover when it starts.
func (s *server) Crash() { s.end(s.crash) }

func (s *server) end(signal os.Signal) {
	if s.running == nil {
		return
	}
	_ = s.running.Process.Signal(signal)
	<-s.ended
	s.running = nil
}

// output runs a program that must succeed, and returns what it printed.
func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

// skipUnlessCI skips a test for want of a program. Under CI it fails the test.
func skipUnlessCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
