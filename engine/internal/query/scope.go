// Package query runs plans over one epoch, and a transaction's own writes and definitions.
package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage/quota"
)

// A Host is the session that a statement runs in.
type Host interface {
	// Warn sends the client a WARNING.
	Warn(*sql.Error)
	// System returns what system relations are computed from.
	System() *system.Context
}

// A Scope is the database as one statement sees it.
type Scope struct {
	Core     *core.Core
	Snapshot *publish.Snapshot
	Names    names.Resolver
	Env      function.Env
	Host     Host
	// Describe returns what functions know of the catalog that some names are found in.
	Describe func(names.Resolver) function.Catalog
	// SourceEnds stands in for the snapshot where a source has no view.
	SourceEnds *ingest.Ends
	// Draft has the transaction's definitions. Names finds objects in its catalog, unless it is empty.
	Draft draft.Draft
	// Writes is the transaction's buffer. The statement reads it up to Mark, and so not its own changes.
	Writes *txn.Buffer
	Mark   txn.Mark
	// Workspace holds the rows that the statement sets aside, however many they are.
	Workspace *txn.Workspace
	// Claim is the memory that the transaction holds. Each query makes another like it.
	Claim *quota.Claim
	// Sizes has those that the scope's planners have asked for.
	Sizes Sizes
	// Report, unless nil, is given the counters of each plan that Rows runs.
	Report func(*plan.Plan, []incremental.NodeStats) error

	// intermediates holds the results of the statement's steps.
	intermediates map[catalog.ID]*txn.RowList
}

// An emitter takes a batch, which is valid only during the call.
type emitter = func(*changelog.Batch) error

// Release gives the snapshot and the transaction's writes back.
func (s *Scope) Release() {
	s.Snapshot.Release()
	s.Writes.Release()
}

// Refresh moves the scope to the newest epoch.
func (s *Scope) Refresh() error {
	snapshot, err := s.Core.Snapshot()
	if err != nil {
		return err
	}
	s.Snapshot.Release()
	s.Snapshot, s.SourceEnds = snapshot, new(ingest.Ends)
	rebased, err := s.Draft.Rebased(snapshot.Catalog)
	if err == nil {
		s.Adopt(rebased, cmp.Or(rebased.Catalog, snapshot.Catalog))
	}
	return err
}

// Adopt makes the scope see a draft, and find names in a catalog.
func (s *Scope) Adopt(d draft.Draft, c *catalog.Catalog) {
	s.Draft, s.Names = d, s.Names.In(c)
	s.Env.Catalog = s.Describe(s.Names)
}

// Planner returns a planner for a statement whose parameters were declared with the given types.
func (s *Scope) Planner(params []sql.Type) planner.Planner {
	return planner.Planner{Catalog: sizedCatalog{s.Names, s}, Env: &s.Env, Params: params}
}

// Rows runs a query, and passes its rows to emit in order, each with weight one.
func (s *Scope) Rows(ctx context.Context, q *incremental.Query, emit emitter) error {
	options := incremental.Options{Env: s.Env}
	if s.Report != nil {
		start := time.Now()
		options.Report = func(stats []incremental.NodeStats) error { return s.Report(q.Plan(), stats) }
		options.Clock = func() int64 { return int64(time.Since(start)) }
	}
	err := s.run(ctx, q, options, func(b *changelog.Batch) error {
		if slices.ContainsFunc(b.Weights, func(w int64) bool { return w != 1 }) {
			return expand(ctx, b, emit)
		}
		return emit(b)
	})
	if err != nil {
		return err
	}
	// The operators look at ctx only between batches, and it may have ended during the last.
	return context.Cause(ctx)
}

func (s *Scope) run(ctx context.Context, q *incremental.Query, options incremental.Options, emit emitter) error {
	options.Scratch, options.MaxBytes, options.Memory = s.Core.Store().Scratch, s.Claim.Limit, s.Claim.Pool
	options.Workers = s.Core.Workers()
	return q.Run(ctx, options, s.read, emit)
}

// expand emits each row of b as often as its weight says.
func expand(ctx context.Context, b *changelog.Batch, emit emitter) error {
	out := b.Empty(b.Len())
	for row, weight := range b.Weights {
		for range weight {
			out.AppendRow(b, row, 1)
			if !out.Full(changelog.BatchRows) {
				continue
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := emit(out); err != nil {
				return err
			}
			out.Reset()
		}
	}
	return emit(out)
}

// Scan passes every row of a relation to emit, with all its columns.
func (s *Scope) Scan(ctx context.Context, o *catalog.Object, emit emitter) error {
	all := incremental.ScanRequest{Relation: o.ID}
	for i := range o.Columns {
		all.Columns = append(all.Columns, i)
	}
	return s.read(ctx, all, emit)
}

// read is the incremental.Reader of the statement's plans.
func (s *Scope) read(ctx context.Context, r incremental.ScanRequest, yield emitter) error {
	if rows := s.intermediates[r.Relation]; rows != nil {
		return rows.Each(ctx, yield)
	}
	o := s.Names.Get(r.Relation)
	if o.Kind == catalog.System {
		return s.Host.System().Scan(ctx, o, yield)
	}
	base := o
	if o.Kind == catalog.Index {
		base = s.Names.Get(o.On)
	}
	if base.Kind == catalog.MaterializedView && (len(s.Mark) > 0 || !s.Draft.Empty()) && s.affected(base, map[catalog.ID]bool{}) {
		return s.recompute(ctx, o, base, r, yield)
	}
	if o != base && s.Draft.IsNew(o) && !s.Draft.IsNew(base) {
		return s.readSorted(ctx, o, r, func(emit emitter) error { return s.Scan(ctx, base, emit) }, yield)
	}
	if changes, ok := s.Writes.At(s.Mark, base.ID); ok {
		return s.readWritten(ctx, o, base, changes, r, yield)
	}
	if o.Unique && o.Stored() && o.Kind != catalog.Index && r.Prefix && r.KeyColumns == len(o.Key) {
		return s.readRow(ctx, o, r, yield)
	}
	return s.readStored(ctx, o, r, nil, yield)
}

// readRow reads the snapshot's row with a unique key, if there is one.
func (s *Scope) readRow(ctx context.Context, o *catalog.Object, r incremental.ScanRequest, yield emitter) error {
	row := projected(o, r.Columns)
	if err := s.GetStored(ctx, o, r.Lo, row); err != nil || row.Len() == 0 {
		return err
	}
	return yield(row)
}

// readStored reads the snapshot: the requested columns, and the extra ones.
func (s *Scope) readStored(ctx context.Context, o *catalog.Object, r incremental.ScanRequest, extra []int, yield emitter) error {
	read := publish.Read{
		Columns: make([]bool, len(o.Columns)), Prefixes: r.Prefixes, Descending: r.Descending,
		Cache: true, Transient: true, InParts: r.InParts,
	}
	read.Range.Lo, read.Range.Hi = r.Lo, r.Hi
	for _, c := range r.Columns {
		read.Columns[c] = true
	}
	for _, c := range extra {
		read.Columns[c] = true
	}
	if o.Kind != catalog.Source {
		return s.scanStored(ctx, o, read, yield)
	}
	until, err := s.Core.Sources.Limit(ctx, s.Snapshot, o, s.SourceEnds)
	if err != nil {
		return err
	}
	return s.Core.Sources.Scan(ctx, o, until, read.Columns, s.Host.Warn, yield)
}
