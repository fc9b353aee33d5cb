package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/engine"
)

// minMemory is the least --memory in which the server can work.
const minMemory = 64 << 20

// secretKeyVariable holds the key to the stored secrets. It has no flag, which other users of the machine could read.
const secretKeyVariable = "WEIR_SECRET_KEY"

// engineFlags holds the flags of every command that opens a database.
type engineFlags struct {
	// These are engine.Options.Batch and Temporary.
	batch, temporary bool

	data, files, flink      string
	workers, maxConnections int
	memory                  byteSize
}

func (f *engineFlags) register(flags *pflag.FlagSet) {
	flags.IntVar(&f.workers, "workers", runtime.GOMAXPROCS(0), "threads that maintain views")
	flags.Var(&f.memory, "memory", "bound on the process's memory, such as 512MiB (default half of the machine's or cgroup's)")
	flags.StringVar(&f.files, "files", ".", "folder that file sources, file sinks and backups stay beneath")
	flags.StringVar(&f.flink, "flink-gateway", "", "URL of the Flink SQL Gateway that runs views with engine = 'flink'")
}

// open applies the memory bound to the process and opens the database.
func (f *engineFlags) open(password string, logger *slog.Logger) (*engine.Engine, error) {
	if f.workers < 1 {
		return nil, errors.New("--workers must be at least 1")
	}
	memory := int64(f.memory)
	if memory == 0 {
		total, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return nil, fmt.Errorf("cannot tell how much memory there is; set --memory: %w", err)
		}
		memory = int64(total / 2)
	}
	descriptors, err := f.descriptors()
	if err != nil {
		return nil, err
	}
	debug.SetMemoryLimit(engine.HeapLimit(memory))
	ballast = make([]byte, min(memory/128, 32<<20))
	return engine.Open(engine.Options{
		Dir: f.data, Files: f.files, Password: password, SecretKey: os.Getenv(secretKeyVariable), Memory: memory, Logger: logger,
		MaxSessions: descriptors.sessions, MaxOpenFiles: descriptors.store,
		FlinkGateway: f.flink, Batch: f.batch, Temporary: f.temporary, Tuning: engine.Tuning{Workers: f.workers},
	})
}

// A byteSize is a flag's value such as 512MiB.
type byteSize uint64

func (*byteSize) Type() string { return "size" }

func (s *byteSize) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < minMemory || n > math.MaxInt64 {
		return fmt.Errorf("expected a size such as 512MiB, and at least %s", humanize.IBytes(minMemory))
	}
	*s = byteSize(n)
	return nil
}

// ballast is never touched, so it takes no memory. It keeps a small heap from being collected many times a second.
var ballast []byte //nolint:unused // Only its size matters.
