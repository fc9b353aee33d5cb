// Package crash takes a whole server through random work, losses of power, I/O
// errors and changes of tuning, and compares what it recovers with a model.
package crash

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

var seeds = flag.Uint64("seeds", 500, "how many seeds to simulate")

// lives is the number of crashes in one seed.
const lives = 3

func TestCrashesLoseAndRepeatNothing(t *testing.T) {
	n := *seeds
	if testing.Short() {
		n /= 20
	}
	// Parallel subtests would each stay in memory, with their disks, until all had ended.
	var next atomic.Uint64
	var runners sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		runners.Go(func() {
			for seed := next.Add(1) - 1; seed < n; seed = next.Add(1) - 1 {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
					if err := simulate(t, seed, simdisk.New(seed)); err != nil {
						t.Fatal(err)
					}
				})
			}
		})
	}
	runners.Wait()
}

// The simulation is worth something only if it notices a missing sync.
func TestSimulationFailsWithoutASync(t *testing.T) {
	for _, files := range []string{"journal", ".sst", ".log"} {
		var err error
		for seed := uint64(0); seed < 100 && err == nil; seed++ {
			disk := simdisk.New(seed)
			disk.IgnoreSyncs(files)
			err = simulate(t, seed, disk)
		}
		if err == nil {
			t.Errorf("no seed failed although %s files were never synced", files)
		}
	}
}

type simulation struct {
	*rand.Rand
	testing.TB
	server *server.Server
	disk   *simdisk.Disk
	files  string

	// acknowledged is the model that must survive. If a transaction was under way
	// at the fault, attempted is the model that may survive instead.
	acknowledged, attempted *model
	events                  []row
	history                 []string
}

// A failure ends a simulation.
type failure struct{ error }

// Fatalf turns the failures of the server's rig into the simulation's result.
func (s *simulation) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func simulate(t *testing.T, seed uint64, disk *simdisk.Disk) (err error) {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), TB: t, files: t.TempDir()}
	s.acknowledged = &model{items: map[int]row{}, views: map[string]int{}, paused: map[string]bool{}}
	s.produce()
	s.server = server.Start(s, s.options(disk))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("%w\nafter:\n%s", p, strings.Join(s.history, "\n"))
		default:
			panic(p)
		}
		err = errors.Join(err, s.server.Stop())
	}()
	s.server.Exec(schema)
	for range lives {
		s.work()
		s.restart()
		s.verify()
	}
	return nil
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// options draws all that must not change an answer.
func (s *simulation) options(disk *simdisk.Disk) engine.Options {
	s.disk = disk
	tuning := engine.Tuning{
		Workers:            1 + s.IntN(4),
		BatchRows:          1 << s.IntN(11),
		CacheBytes:         pick[int64](s.Rand, -1, 4<<10, 1<<20),
		DirtyBytes:         pick[int64](s.Rand, 400, 0),
		IngestBytes:        pick[int64](s.Rand, 1, 4<<10, 0),
		SpillBytes:         pick[int64](s.Rand, 2<<10, 0, 0),
		CheckpointInterval: pick(s.Rand, time.Nanosecond, 300*time.Microsecond, time.Hour),
		StepTime:           pick(s.Rand, time.Nanosecond, 30*time.Microsecond, 200*time.Microsecond, 0),
	}
	s.history = append(s.history, fmt.Sprintf("-- start with %+v", tuning))
	return engine.Options{Dir: "/data", FS: disk, Files: s.files, Logger: slog.New(slog.DiscardHandler), Tuning: tuning}
}

// work runs transactions and feeds the source until the power or a statement fails.
func (s *simulation) work() {
	faults, r := s.disk.Faults(), s.newReader()
	defer r.close()
	// The reader has connected first, because an error in the background may stop the server at once.
	s.planFault()
	for i := 0; i < 30 && !s.disk.LostPower(); i++ {
		if s.IntN(4) == 0 {
			s.produce()
		}
		if err := r.step(); err != nil && s.disk.Faults() == faults {
			panic(failure{err})
		}
		s.attempted = s.acknowledged.clone()
		statement := "FLUSH"
		if s.IntN(8) > 0 {
			statement = s.attempted.change(s.Rand)
		}
		s.history = append(s.history, statement)
		if _, err := server.Query(s.Context(), s.server.Conn, statement); err != nil {
			if s.history = append(s.history, "-- "+err.Error()); s.disk.Faults() == faults {
				s.Fatalf("a statement failed on a sound disk: %v", err)
			}
			return
		}
		if !s.disk.LostPower() {
			s.acknowledged, s.attempted = s.attempted, nil
		}
	}
}

// planFault makes one of the disk's coming operations fail, or lose power.
func (s *simulation) planFault() {
	if s.IntN(3) == 0 {
		s.disk.FailAt(1 + s.IntN(150))
	} else {
		s.disk.LosePowerAt(1 + s.IntN(300))
	}
}

// produce appends to the source's file, which no crash touches.
func (s *simulation) produce() {
	var lines []byte
	for range s.IntN(30) {
		e := randomRow(s.Rand)
		s.events = append(s.events, e)
		lines = fmt.Appendf(lines, `{"id": %d, "grp": %d, "val": %d}`+"\n", e.id, e.group, e.value)
	}
	f, err := os.OpenFile(filepath.Join(s.files, "events.jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = f.Write(lines)
		err = cmp.Or(err, f.Close())
	}
	if err != nil {
		s.Fatal(err)
	}
	s.history = append(s.history, fmt.Sprintf("-- the source has %d events", len(s.events)))
}

// restart starts the server again: after an I/O error often on the same disk, and otherwise
// on what survives a loss of power. Now and then the power fails again during recovery.
func (s *simulation) restart() {
	for again := true; again; {
		old, next := s.disk, s.disk
		old.FailAt(0)
		if old.Faults() == 0 || old.LostPower() || s.IntN(2) == 0 {
			next = old.Crash()
			s.history = append(s.history, "-- the power is lost")
		}
		if err := s.server.Stop(); err != nil && old.Faults() == 0 {
			s.Fatalf("stop on a sound disk: %v", err)
		}
		if next == old && old.LostPower() { // It failed during the stop.
			next = old.Crash()
			s.history = append(s.history, "-- the power is lost")
		}
		if again = s.IntN(4) == 0; again {
			next.LosePowerAt(1 + s.IntN(40))
		} else {
			next.LosePowerAt(0)
		}
		s.server.Options = s.options(next)
		s.server.Restart()
	}
}

// verify compares every relation with the model.
func (s *simulation) verify() {
	s.server.Exec("FLUSH")
	got := contents{}
	names := []string{"items", "notes"}
	s.resumeAll()
	for _, line := range s.server.Rows("SELECT name, definition FROM weir.views") {
		// Two definitions may give the same rows today and different ones later.
		name, definition, _ := strings.Cut(line, "|")
		names, got[name+"'s floor"] = append(names, name), definition[strings.LastIndex(definition, " ")+1:]
	}
	for _, name := range names {
		got.set(name, s.server.Rows("SELECT * FROM "+name))
	}
	attempted := s.attempted
	s.attempted = nil
	want := s.acknowledged.contents(s.events)
	if attempted != nil && maps.Equal(got, attempted.contents(s.events)) {
		s.acknowledged = attempted
	} else if !maps.Equal(got, want) {
		panic(failure{difference(got, want)})
	}
}

// resumeAll checks that exactly the views that were paused still are, and resumes them.
func (s *simulation) resumeAll() {
	paused := map[string]bool{}
	for _, name := range s.server.Rows("SELECT name FROM weir.views WHERE status = 'paused'") {
		paused[name] = true
		s.server.Exec("ALTER MATERIALIZED VIEW " + name + " RESUME")
	}
	if !maps.Equal(paused, s.acknowledged.paused) && (s.attempted == nil || !maps.Equal(paused, s.attempted.paused)) {
		s.Fatalf("the paused views are %v, and not %v", paused, s.acknowledged.paused)
	}
	clear(s.acknowledged.paused)
	if s.attempted != nil {
		clear(s.attempted.paused)
	}
}

func difference(got, want contents) error {
	for name, rows := range want {
		if found, ok := got[name]; !ok || found != rows {
			return fmt.Errorf("%s holds (exists: %v)\n  %s\nand not\n  %s", name, ok, found, rows)
		}
	}
	return fmt.Errorf("there are %d relations and not %d", len(got), len(want))
}
