// Package backlog keeps the changes that one input has passed to a node which lags, until the node takes them.
//
// They are in a storage.Log, so they spill and are checkpointed as a sink's are. A record is one change:
// a header that lists its parts, and then the parts' batches and spools.
package backlog

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Record is what a node was passed by one input in one step.
type Record struct {
	Epoch  changelog.Epoch
	Now    int64
	Change change.Change
	// Frontiers are the input's after the change.
	Frontiers change.Frontiers
}

// A header is stored as JSON, in a batch of one value.
type header struct {
	Now       int64            `json:"now"`
	Frontiers change.Frontiers `json:"frontiers,omitempty"`
	Truncates bool             `json:"truncates,omitempty"`
	Silent    bool             `json:"silent,omitempty"`
	Parts     []part           `json:"parts,omitempty"`
}

// A part is some batches, and then perhaps a spool.
type part struct {
	Kind    partKind `json:"kind"`
	Batches int      `json:"batches,omitempty"`
	Spool   bool     `json:"spool,omitempty"`
	// Frontiers is that of an incremental.Behind, and the others are a change.Segment's.
	Frontiers     map[int][]changelog.Frontier `json:"frontiers,omitempty"`
	Ordered       bool                         `json:"ordered,omitempty"`
	ThenTruncates bool                         `json:"thenTruncates,omitempty"`
}

type partKind string

const (
	rowsPart    partKind = "rows"
	behindPart  partKind = "behind"
	tardyPart   partKind = "tardy"
	historyPart partKind = "history"
)

var headerTypes = []sql.Type{sql.Bytea.Type()}

// Append adds a record to a log. Its spools must be sealed.
func Append(log *storage.Log, r Record) {
	c := r.Change
	h := header{Now: r.Now, Frontiers: r.Frontiers, Truncates: c.Truncates, Silent: c.Silent}
	var entries []storage.LogEntry
	add := func(p part, batches []*changelog.Batch, spool *storage.Spool) {
		for _, b := range batches {
			if b.Len() > 0 {
				entries = append(entries, storage.LogEntry{Batch: b})
				p.Batches++
			}
		}
		if spool != nil {
			entries = append(entries, storage.LogEntry{Spool: spool})
			p.Spool = true
		}
		if p.Batches > 0 || p.Spool || p.Kind == historyPart {
			h.Parts = append(h.Parts, p)
		}
	}
	add(part{Kind: rowsPart}, c.Rows, c.Spool)
	add(part{Kind: tardyPart}, c.Tardy, nil)
	for _, b := range c.Behind {
		add(part{Kind: behindPart, Frontiers: b.Frontiers}, []*changelog.Batch{b.Rows}, nil)
	}
	for _, s := range c.History {
		add(part{Kind: historyPart, Ordered: s.Ordered, ThenTruncates: s.ThenTruncates}, s.Rows, s.Spool)
	}
	data, err := json.Marshal(h)
	if err != nil {
		panic(fmt.Sprintf("encode the backlog of epoch %d: %v", r.Epoch, err))
	}
	first := changelog.NewBatch(headerTypes, 1)
	first.AppendValues(1, sql.Value{Bytes: data})
	log.Append(r.Epoch, first)
	for _, e := range entries {
		if e.Spool != nil {
			log.AppendSpool(r.Epoch, e.Spool)
		} else {
			log.Append(r.Epoch, e.Batch)
		}
	}
}

// Read yields the records of the epochs in (after, through], in order. Their spools last until those epochs are trimmed.
func Read(log *storage.Log, after, through changelog.Epoch, yield func(Record) error) error {
	var (
		h       header
		epoch   changelog.Epoch
		entries []storage.LogEntry
		wanted  = -1 // the number of entries that follow the header, once that has been read
	)
	return log.Entries(after, through, func(e storage.LogEntry) error {
		if wanted >= 0 {
			entries = append(entries, e)
		} else {
			h, epoch, entries = header{}, e.Epoch, nil
			if err := json.Unmarshal(e.Batch.Columns[0].Bytes(0), &h); err != nil {
				return fmt.Errorf("read the backlog of epoch %d: %w", e.Epoch, err)
			}
			wanted = h.entries()
		}
		if len(entries) < wanted {
			return nil
		}
		wanted = -1
		return yield(Record{Epoch: epoch, Now: h.Now, Change: h.assemble(entries), Frontiers: h.Frontiers})
	})
}

func (h header) entries() (n int) {
	for _, p := range h.Parts {
		n += p.Batches
		if p.Spool {
			n++
		}
	}
	return n
}

func (h header) assemble(entries []storage.LogEntry) change.Change {
	c := change.Change{Truncates: h.Truncates, Silent: h.Silent}
	for _, p := range h.Parts {
		s := change.Segment{Ordered: p.Ordered, ThenTruncates: p.ThenTruncates}
		for _, e := range entries[:p.Batches] {
			s.Rows = append(s.Rows, e.Batch)
		}
		entries = entries[p.Batches:]
		if p.Spool {
			s.Spool, entries = entries[0].Spool, entries[1:]
		}
		switch p.Kind {
		case rowsPart:
			c.Rows, c.Spool = s.Rows, s.Spool
		case tardyPart:
			c.Tardy = s.Rows
		case behindPart:
			c.Behind = append(c.Behind, incremental.Behind{Rows: s.Rows[0], Frontiers: p.Frontiers})
		case historyPart:
			c.History = append(c.History, s)
		}
	}
	return c
}

// Merged returns the records of the epochs in (after, through] as one input of a dataflow, and
// reports whether there are any. Rows past about memoryBytes are left in the log until they are wanted.
func Merged(log *storage.Log, after, through changelog.Epoch, memoryBytes int) (in incremental.Input, found bool, err error) {
	loaded, left := 0, false
	err = Read(log, after, through, func(r Record) error {
		found, in.Frontiers = true, change.Later(in.Frontiers, r.Frontiers)
		left = left || memoryBytes < 0
		if left {
			r.Change.Rows = nil
		} else {
			loaded++
		}
		for _, b := range r.Change.Rows {
			memoryBytes -= b.Size()
		}
		r.Change.AddTo(&in)
		return nil
	})
	if left {
		in.More = change.Chain(in.More, rowsAfter(log, after, through, loaded))
	}
	return in, found, err
}

// rowsAfter yields the Rows of the records that follow the first few.
func rowsAfter(log *storage.Log, after, through changelog.Epoch, skip int) incremental.Slices {
	return change.Slices(func(yield func(*changelog.Batch) error) error {
		seen := 0
		return Read(log, after, through, func(r Record) error {
			seen++
			if seen <= skip {
				return nil
			}
			return change.Change{Rows: r.Change.Rows}.EachBatch(context.Background(), yield)
		})
	})
}
