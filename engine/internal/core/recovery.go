package core

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/journal"
)

// recover loads the last checkpoint, replays the journal and starts the sources.
func (s *sequencer) recover() (err error) {
	if err := s.loadCheckpoint(); err != nil {
		return err
	}
	fs := s.store.FS()
	s.disk.log, err = journal.Open(fs, fs.PathJoin(s.store.Dir(), journalDir), s.epoch, s.replay, s.synced)
	if err != nil {
		return err
	}
	s.batch = s.options.Batch && s.epoch == 0
	s.options.Logger.Info("recovered", "epoch", s.epoch, "replayed", s.epoch-s.disk.cut)
	s.disk.wanted, s.disk.cutAt = s.epoch > s.disk.cut, time.Now()
	if err := s.sweepSystemTables(); err != nil {
		return err
	}
	s.omissions.forget() // those of the journal are an earlier run's
	s.tuneSources()
	s.trimHistories()
	s.published.durable(s.epoch)
	s.offer()
	if err := s.startSinks(); err != nil {
		return err
	}
	return s.renewExpiries()
}

func (s *sequencer) loadCheckpoint() error {
	var saved savedProgress
	s.catalog = catalog.New()
	data, err := s.store.Meta(progressBlob)
	if err == nil && data != nil {
		if err = json.Unmarshal(data, &saved); err == nil {
			data, err = s.store.Meta(catalogBlob)
		}
		if err == nil {
			s.catalog, err = catalog.Decode(data)
		}
	}
	if err != nil {
		return fmt.Errorf("load the checkpoint: %w", err)
	}
	if err := s.noteRestore(); err != nil {
		return err
	}
	s.epoch, s.now = saved.Epoch, saved.Now
	s.disk.cut, s.disk.checkpointed = s.epoch, s.epoch
	s.lastRowID.Store(saved.LastRowID)
	return s.restoreNodes(saved.Nodes)
}

func (s *sequencer) restoreNodes(saved map[catalog.ID]*progress) error {
	for _, obj := range slices.Concat(systemTables, s.catalog.All()) {
		if !flows(obj) {
			continue
		}
		p := startingProgress()
		if saved[obj.ID] != nil {
			p = *saved[obj.ID]
		}
		if _, err := s.addNode(obj, p); err != nil {
			return err
		}
	}
	s.link()
	// Whatever else is stored belongs to a backfill that did not finish.
	var owners []catalog.ID
	for _, n := range s.nodes {
		owners = append(owners, n.owners()...)
		if n.history.log == nil && n.Since < n.Changed {
			n.Since = n.Changed
			s.store.Log(n.obj.ID + changeLog).Trim(n.Since) // its subscribers are gone
		}
	}
	return s.store.Retain(owners)
}

// noteRestore marks the catalog of a folder that was made from a backup. The checkpoint
// that stores the marks also deletes the blob that asks for them.
func (s *sequencer) noteRestore() error {
	mark, err := s.store.Meta(storage.RestoredBlob)
	if mark != nil {
		s.catalog.MarkRestored(connector.ChangesOutside)
		s.options.Logger.Warn("this folder was restored from a backup: sinks, consumer groups and Flink jobs wait for ALTER SYSTEM RESUME")
	}
	return err
}

func (s *sequencer) replay(epoch changelog.Epoch, payload []byte) error {
	r, err := decodeRecord(epoch, payload)
	if err != nil {
		return err
	}
	s.lastRowID.Store(r.LastRowID)
	return s.apply(r)
}

// synced is called by the journal's goroutine.
func (c *Core) synced(epoch changelog.Epoch, err error) {
	if err != nil {
		c.stop(err)
		return
	}
	c.published.durable(epoch)
}
