package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"syscall"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/engine/sockets"
)

const (
	// minDescriptors is the least limit on open files under which the server can work.
	minDescriptors = 120
	// fixedDescriptors is for the standard streams, the listeners, the journal, and files that are being written.
	fixedDescriptors = 24
	// Pebble keeps minStoreFiles open whatever it is told.
	minStoreFiles, maxStoreFiles = 74, 1000
	// This many sockets are allowed beyond the sessions, for clients that are logging in or cancelling, and for HTTP.
	minSpareSockets, maxSpareSockets = 8, 1000
)

// A descriptorBudget shares out the files that the process may have open. What it leaves is for connectors.
type descriptorBudget struct {
	limit int
	// store is for the files of the checkpoint.
	store int
	// sockets is for the connections to both ports, and sessions is how many of those may be logged in.
	sockets, sessions int
}

// newDescriptorBudget gives a quarter of limit to the store, a quarter of the rest to connectors, and what remains to clients.
func newDescriptorBudget(limit, wantedSessions int) descriptorBudget {
	b := descriptorBudget{limit: limit, store: min(max(limit/4, minStoreFiles), maxStoreFiles)}
	rest := limit - fixedDescriptors - b.store
	clients := rest - rest/4
	b.sessions = min(wantedSessions, clients-max(clients/16, minSpareSockets))
	b.sockets = min(clients, b.sessions+maxSpareSockets)
	return b
}

// descriptors returns the budget of this process. Go has raised its limit to the hard one.
func (f *engineFlags) descriptors() (descriptorBudget, error) {
	if f.maxConnections < 0 {
		return descriptorBudget{}, errors.New("--max-connections must not be negative")
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return descriptorBudget{}, fmt.Errorf("read the limit on open files: %w", err)
	}
	if limit.Cur < minDescriptors {
		return descriptorBudget{}, fmt.Errorf("the process may open only %d files, and needs %d: raise ulimit -n", limit.Cur, minDescriptors)
	}
	return newDescriptorBudget(int(min(limit.Cur, math.MaxInt32)), cmp.Or(f.maxConnections, engine.DefaultMaxSessions)), nil
}

// socketPool returns what bounds the connections to both ports.
func (f *serveFlags) socketPool(logger *slog.Logger) (*sockets.Pool, error) {
	budget, err := f.descriptors()
	if err != nil {
		return nil, err
	}
	if budget.sessions < f.maxConnections {
		logger.Warn("the limit on open files allows fewer clients than --max-connections; raise ulimit -n",
			"open_files", budget.limit, "max_connections", budget.sessions)
	}
	return sockets.NewPool(budget.sockets), nil
}
