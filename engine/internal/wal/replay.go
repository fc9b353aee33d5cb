package wal

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage/journal"
)

// progressEvery is how often a replay says how far it has got.
const progressEvery = 2 * time.Second

// Open replays the journal on a machine that has just been loaded. It returns the log that goes on from
// there, and the effects of the last entry.
//
// Each entry but the last is known to have been made in good time, and the one after it says which nodes overran.
// So the replay lets exactly those lag. The last entry may be the one that a view could not finish.
func Open(m *machine.Machine, options Options) (*Log, machine.Effects, error) {
	l := &Log{options: options, machine: m, cut: m.Epoch(), checkpointed: m.Epoch()}
	r := replay{machine: m, logger: options.Logger, loggedAt: time.Now()}
	fs := m.Store.FS()
	var err error
	l.journal, err = journal.Open(fs, fs.PathJoin(m.Store.Dir(), JournalDir), m.Epoch(), r.read, l.synced)
	if err != nil {
		return nil, machine.Effects{}, err
	}
	effects, err := r.apply(options.LastEntry)
	if err != nil {
		return nil, effects, errors.Join(err, l.journal.Close())
	}
	m.Store.SweepSpools()
	l.wanted, l.cutAt = m.Epoch() > l.cut, time.Now()
	options.Logger.Info("recovered", "epoch", m.Epoch(), "replayed", m.Epoch()-l.cut, "lagging", len(m.Graph.Lagging))
	return l, effects, nil
}

// synced is called by the journal's goroutine.
func (l *Log) synced(epoch changelog.Epoch, err error) {
	if err != nil {
		l.options.Failed(err)
		return
	}
	l.options.Durable(epoch)
}

// A replay applies each entry once it has read the next.
type replay struct {
	machine  *machine.Machine
	pending  *machine.Entry
	logger   *slog.Logger
	loggedAt time.Time
}

func (r *replay) read(epoch changelog.Epoch, payload []byte) error {
	if r.pending == nil {
		r.logger.Info("replaying the journal", "from", epoch)
	}
	// The journal may use the payload's memory again.
	next, err := machine.DecodeEntry(r.machine.Store, r.machine.Keys(), epoch, bytes.Clone(payload))
	if err != nil {
		return err
	}
	_, err = r.apply(knownLags(next.Lagged))
	r.pending = next
	return err
}

func (r *replay) apply(limit machine.Limit) (machine.Effects, error) {
	e := r.pending
	if e == nil {
		return machine.Effects{}, nil
	}
	defer e.Release()
	if time.Since(r.loggedAt) >= progressEvery {
		r.logger.Info("replaying the journal", "at", e.Epoch)
		r.loggedAt = time.Now()
	}
	e.Limit = limit
	effects, err := r.machine.Replay(e)
	r.machine.Store.Latest() // The store evicts when it takes a snapshot.
	return effects, err
}

// knownLags is the limit under which exactly the given nodes overrun.
type knownLags []catalog.ID

func (lags knownLags) Begin(node catalog.ID, _ int64) (context.Context, func()) {
	if !slices.Contains(lags, node) {
		return nil, func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx, cancel
}
