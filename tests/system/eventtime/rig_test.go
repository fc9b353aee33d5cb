// Package eventtime_test checks watermarks, windows and expiry through a whole server, on an injected clock.
package eventtime_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

// noon is when the clock starts.
var noon = time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)

// A weir is a server on a disk that can lose power, whose clock moves only when told to.
type weir struct {
	*server.Server
	t       *testing.T
	disk    *simdisk.Disk
	elapsed atomic.Int64
}

func start(t *testing.T, tuning engine.Tuning) *weir {
	w := &weir{t: t, disk: simdisk.New(1)}
	now := func() time.Time { return noon.Add(time.Duration(w.elapsed.Load())) }
	w.Server = server.Start(t, engine.Options{Dir: "/data", FS: w.disk, Now: now, Tuning: tuning})
	return w
}

// pass moves the clock on, and waits for what follows from that.
func (w *weir) pass(d time.Duration) {
	w.t.Helper()
	w.elapsed.Add(int64(d))
	w.Exec("FLUSH")
}

// crash cuts the power, and starts again after the given downtime.
func (w *weir) crash(downtime time.Duration) {
	w.t.Helper()
	w.disk = w.disk.Crash()
	if err := w.Stop(); err != nil {
		w.t.Fatal(err)
	}
	w.elapsed.Add(int64(downtime))
	w.Options.FS = w.disk
	w.Restart()
}

// expect checks a query's rows, in any order.
func (w *weir) expect(query string, want ...string) {
	w.t.Helper()
	got := w.Rows(query)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s\ngot:\n%s\nwant:\n%s", query, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
