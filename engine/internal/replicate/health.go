package replicate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/sql"
)

const (
	// A retry waits for twice as long as the last did, within these bounds.
	shortestPause = 10 * time.Millisecond
	longestPause  = 2 * time.Second
	// failureGap is the most time between two failures that count as one spell. It exceeds a pause and a connection's timeout.
	failureGap = 15 * time.Second
)

// A backoff spaces out retries. The zero value is ready.
type backoff struct{ last time.Duration }

func (b *backoff) wait(ctx context.Context) {
	b.last = min(max(2*b.last, shortestPause), longestPause)
	routine.Sleep(ctx, b.last)
}

// health is what is known of a source's faults and backlog. Its methods may be called concurrently.
type health struct {
	loop   *loop.Loop
	source *catalog.Object

	mu sync.Mutex
	// fault, unless nil, has stopped the source.
	fault *sql.Error
	// spells has the last spell of failures of the stream, under the source's id, and of each table's copy.
	spells  map[catalog.ID]spell
	backlog upstream.Backlog
}

// A spell is a run of failures that are being retried.
type spell struct {
	first, last time.Time
	err         *sql.Error
	// over says that an attempt has got under way since.
	over bool
}

var unknownBacklog = upstream.Backlog{Lag: -1, RetainedBytes: -1}

func newHealth(l *loop.Loop, source *catalog.Object) *health {
	return &health{loop: l, source: source, spells: map[catalog.ID]spell{}, backlog: unknownBacklog}
}

// halt stops the source.
func (h *health) halt(err error) {
	fault := sql.Errorf(sql.InternalError, "%v", err)
	errors.As(err, &fault)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fault == nil {
		h.fault = fault
		h.loop.Options.Logger.Error("a source has stopped", "name", h.source.Name, "cause", err)
	}
	h.loop.Wake()
}

// halted returns what has stopped the source, with the source's name, or nil.
func (h *health) halted() *sql.Error {
	if cause := h.cause(); cause != nil {
		return nameFault(h.source, cause)
	}
	return nil
}

// cause is halted without the name.
func (h *health) cause() *sql.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fault
}

// fail notes a failure of the stream or of a copy. Only a log that is lost stops the source.
func (h *health) fail(id catalog.ID, err error) {
	if upstream.IsLost(err) {
		h.halt(err)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s, now, named := h.spells[id], time.Now(), nameFault(h.source, err)
	if now.Sub(s.last) > failureGap {
		s = spell{first: now}
	}
	if s.err == nil || s.err.Message != named.Message {
		h.loop.Options.Logger.Warn("a source is retrying", "name", h.source.Name, "cause", err)
	}
	h.spells[id] = spell{first: s.first, last: now, err: named}
	h.loop.Wake()
}

// recover notes that the stream, or a copy, has got under way or is no longer wanted.
func (h *health) recover(id catalog.ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s, failed := h.spells[id]; failed {
		s.over = true
		h.spells[id] = s
	}
}

// trouble returns the failure that is being retried for the stream or a copy, or nil.
func (h *health) trouble(id catalog.ID) *sql.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.spells[id]; !s.over {
		return s.err
	}
	return nil
}

// hopeless returns the failure for which a statement that began at a time stops waiting, or nil. That is one
// which needs a person, or has gone on for longer than the statement's patience. With no ids it looks at all.
func (h *health) hopeless(began time.Time, patience time.Duration, ids ...catalog.ID) *sql.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fault != nil {
		return nameFault(h.source, h.fault)
	}
	if ids == nil {
		ids = slices.Sorted(maps.Keys(h.spells))
	}
	for _, id := range ids {
		s := h.spells[id]
		if s.last.After(began) && (!MayPass(s.err.Code) || min(s.last.Sub(s.first), s.last.Sub(began)) > patience) {
			return s.err
		}
	}
	return nil
}

// MayPass reports whether a fault is one of a connection, a restart or a conflict.
func MayPass(code sql.Code) bool {
	return slices.ContainsFunc([]string{"08", "40", "57", string(sql.ObjectInUse), string(sql.TooManyConnections)}, func(class string) bool {
		return strings.HasPrefix(string(code), class)
	})
}

func (h *health) setBacklog(b upstream.Backlog) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.backlog = b
	if b.Obstacle != "" {
		h.loop.Wake()
	}
}

func (h *health) lastBacklog() upstream.Backlog {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.backlog
}
