// Package pressure gives a server more state, or more input, than it has room for.
//
// The tests run a small server inside the test, and check its answers. The
// benchmarks run a real process, and fail if it misses a target. They read its
// memory from /proc, and so need Linux.
package pressure

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	memoryMiB  = flag.Int("memory-mib", 256, "the server's --memory")
	cpuProfile = flag.String("server-profile", "", "file for a CPU profile of the server")
)

// A subject is a server process with its folders.
type subject struct {
	*testing.B
	binary, data, files string
	memoryMiB           int
	log                 bytes.Buffer
	process             *process.Server
	conn                *pgx.Conn
	// peak is the most MiB that any killed process held.
	peak float64
}

func newSubject(b *testing.B, memoryMiB int) *subject {
	s := &subject{B: b, data: b.TempDir(), files: b.TempDir(), memoryMiB: memoryMiB}
	var err error
	s.binary, err = process.Build(b.Context(), b.TempDir())
	s.check(err)
	s.start()
	b.Cleanup(func() {
		if _ = s.process.Stop(); b.Failed() { // a benchmark may have killed it
			b.Log(s.log.String())
		}
	})
	b.ReportMetric(0, "ns/op")
	return s
}

func (s *subject) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) start() {
	var err error
	s.process, err = process.Serve(context.WithoutCancel(s.Context()), s.binary, &s.log,
		"--data", s.data, "--files", s.files, "--memory", fmt.Sprint(s.memoryMiB, "MiB"), "--cpu-profile", *cpuProfile)
	s.check(err)
	s.conn = s.connect()
}

func (s *subject) kill() {
	s.peak = max(s.peak, s.resident("VmHWM"))
	s.process.Kill()
}

func (s *subject) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.Context(), s.process.URL)
	s.check(err)
	return conn
}

func (s *subject) query(format string, args ...any) []string {
	s.Helper()
	rows, err := server.Query(s.Context(), s.conn, fmt.Sprintf(format, args...))
	s.check(err)
	return rows
}

func (s *subject) expect(query string, want ...string) {
	s.Helper()
	if got := s.query("%s", query); !slices.Equal(got, want) {
		s.Fatalf("%s\ngave %q, want %q", query, got, want)
	}
}

// produce writes n lines to a new file, which appears at once.
func (s *subject) produce(name string, n int, line func(dst []byte, i int) []byte) error {
	f, err := os.Create(filepath.Join(s.files, "."+name))
	if err != nil {
		return err
	}
	defer f.Close()
	w := bufio.NewWriterSize(f, 1<<20)
	for i := range n {
		if _, err := w.Write(append(line(w.AvailableBuffer(), i), '\n')); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(s.files, name))
}

// source declares a source over the files name-*.jsonl.
func (s *subject) source(name, columns string) {
	s.query("CREATE SOURCE %s (%s) WITH (connector = 'file', path = '%[1]s-*.jsonl') FORMAT PLAIN ENCODE JSON", name, columns)
}

// resident returns the process's resident memory in MiB: VmRSS now, or VmHWM at its peak.
func (s *subject) resident(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.PID()))
	s.check(err)
	_, rest, _ := bytes.Cut(status, []byte(field+":"))
	var kB float64
	_, err = fmt.Sscan(string(rest), &kB)
	s.check(err)
	return kB / 1024
}

// checkPeak fails if a process has ever held more than 1.25 times its limit.
func (s *subject) checkPeak() {
	peak := max(s.peak, s.resident("VmHWM"))
	if s.ReportMetric(peak, "peak-MiB"); peak > 1.25*float64(s.memoryMiB) {
		s.Errorf("the peak of %.0f MiB is over 1.25 times the limit of %d MiB", peak, s.memoryMiB)
	}
}
