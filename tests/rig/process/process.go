// Package process runs the weir command as a process of its own, which can be killed.
package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// Build compiles the command into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "weir")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/weirdb/weir/cmd/weir").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build weir: %w\n%s", err, out)
	}
	return binary, nil
}

// A Server is a running `weir serve`.
type Server struct {
	// URL is the superuser's connection string.
	URL string
	// Console is the URL of the HTTP port.
	Console string

	cmd    *exec.Cmd
	logged chan struct{}
}

var listening = regexp.MustCompile(`msg=listening address=(\S+) console=(\S+)`)

// Serve starts the server on free loopback ports, and waits until it listens.
// Its log goes to log. It is killed when ctx ends.
func Serve(ctx context.Context, binary string, log io.Writer, flags ...string) (*Server, error) {
	s := &Server{cmd: exec.CommandContext(ctx, binary, append([]string{"serve"}, flags...)...), logged: make(chan struct{})}
	s.cmd.Env = append(os.Environ(), "WEIR_LISTEN=127.0.0.1:0", "WEIR_HTTP=127.0.0.1:0", "WEIR_PASSWORD=")
	stderr, err := s.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(io.TeeReader(stderr, log))
	for s.URL == "" {
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil, fmt.Errorf("weir serve ended before it listened: %w", s.cmd.Wait())
		}
		if match := listening.FindStringSubmatch(line); match != nil {
			s.URL = "postgres://root@" + match[1] + "/dev?sslmode=disable"
			s.Console = match[2]
		}
	}
	go func() {
		defer close(s.logged)
		_, _ = io.Copy(io.Discard, lines) // It ends with the process.
	}()
	return s, nil
}

// Kill ends the server with SIGKILL. It does nothing to one that has ended.
func (s *Server) Kill() { _ = s.end(os.Kill) }

// Stop ends the server with SIGTERM, and fails unless it exits cleanly.
func (s *Server) Stop() error { return s.end(syscall.SIGTERM) }

func (s *Server) end(signal os.Signal) error {
	if err := s.cmd.Process.Signal(signal); err != nil {
		return err
	}
	<-s.logged
	return s.cmd.Wait()
}

// CPU returns the processor time that a server which has ended took.
func (s *Server) CPU() time.Duration {
	return s.cmd.ProcessState.UserTime() + s.cmd.ProcessState.SystemTime()
}

// PeakMemory returns the most memory, in bytes, that a server which has ended held at once.
func (s *Server) PeakMemory() int64 {
	const unit = 1 << 10 // on Linux
	return s.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * unit
}

// PID returns the server's process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }
