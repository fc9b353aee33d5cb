package rowlock

import (
	"bytes"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// maxLockedChanges is the most changes to a table for which a statement locks the rows that it writes.
// It is also the most that a transaction may have in pending writes.
const maxLockedChanges = 20_000

// A Statement is one run of a statement, as far as it locks rows. It implements function.RowLocks.
type Statement struct {
	// Context is that of the run, since the kernels that call Lock have none.
	Context context.Context
	Holder  *Holder
	Scope   *query.Scope
	// Locks lists those of the statement's plans.
	Locks []planner.Lock
	// MayWait is false if the run keeps other commits out. It then fails with a *Blocked where it would wait.
	MayWait bool

	// relied has, for each table, the keys of the rows that the run has locked or found locked by its own transaction.
	relied map[catalog.ID]map[string]parser.LockStrength
	// outrun says that another transaction has locked a row between the calls of IsFree and Lock.
	outrun bool
	// err is the first failure, after which the rest of a batch must not wait.
	err error
	key []byte
}

// An Outcome says whether a run's result stands.
type Outcome int

// The outcomes.
const (
	Settled Outcome = iota
	// Outrun says that the run has chosen a row which it should have skipped.
	Outrun
	// Stale says that a row has changed between the run's snapshot and its lock.
	Stale
)

func (s *Statement) request(lock int, key []sql.Value) request {
	table := s.Locks[lock].Table
	s.key = s.key[:0]
	for i, position := range table.Key {
		s.key = changelog.AppendKeyValue(s.key, table.Columns[position].Type, key[i])
	}
	return request{row{table.ID, string(s.key)}, s.Locks[lock].Strength}
}

// IsFree reports whether a row could be locked at once.
func (s *Statement) IsFree(lock int, key []sql.Value) bool {
	if m := s.Holder.Manager; m.count.Load() == 0 && m.listed.Load() == 0 {
		return true
	}
	return s.Holder.couldTake(s.request(lock, key))
}

// Lock locks a row.
func (s *Statement) Lock(lock int, key []sql.Value) error {
	if s.err != nil {
		return s.err
	}
	err := s.take(s.request(lock, key), s.Locks[lock].Wait == parser.Wait)
	switch {
	case err != errTaken:
		s.err = err
	case s.Locks[lock].Wait == parser.SkipLocked:
		s.outrun = true
	default:
		s.err = sql.Errorf(sql.LockNotAvailable, "could not obtain lock on row in relation %q", s.Locks[lock].Table.Name)
	}
	return s.err
}

// Err returns the error of the call of Lock that failed, if one has. A plan does not pass on all kinds of error as they are.
func (s *Statement) Err() error { return s.err }

func (s *Statement) take(r request, wait bool) error {
	err := s.Holder.take(s.Context, r, wait && s.MayWait)
	switch {
	case err == errTaken && wait:
		return &Blocked{[]request{r}}
	case err != nil:
		return err
	case s.relied == nil:
		s.relied = map[catalog.ID]map[string]parser.LockStrength{}
	}
	if s.relied[r.table] == nil {
		s.relied[r.table] = map[string]parser.LockStrength{}
	}
	s.relied[r.table][r.key] = max(s.relied[r.table][r.key], r.strength)
	return nil
}

// LockWritten waits for the rows that the run has replaced and another transaction has locked, and locks them in order of key.
// A transaction that holds a lock by then locks the other rows too, unless they are very many. Either
// way the statement can be run again if such a row has changed, where its commit could only fail.
// One that needs no lock and holds none leaves its writes pending.
func (s *Statement) LockWritten() error {
	h, spans := s.Holder, s.Scope.Writes.Removals(s.Scope.Mark)
	if len(spans) == 0 || s.outrun {
		return nil
	}
	if !h.holdsAny() {
		pending, err := s.leavePending(spans)
		if pending || err != nil {
			return err
		}
	}
	var requests []request
	for _, span := range spans {
		filter := anyRow
		if span.Len() > maxLockedChanges {
			if !h.Manager.hasLocks(span.Table.ID) {
				continue
			}
			filter = h.Manager.isLocked
		}
		replaced, err := h.locksFor(s.Context, span, filter)
		if err != nil {
			return err
		}
		requests = append(requests, replaced...)
	}
	slices.SortFunc(requests, compareRequests)
	for _, r := range requests {
		if err := s.take(r, true); err != nil {
			return err
		}
	}
	return nil
}

// leavePending lists the run's changes as pending writes. It reports false, and leaves none listed, if another's lock is in their way.
func (s *Statement) leavePending(spans []txn.Span) (bool, error) {
	h := s.Holder
	kept := h.Taken()
	for _, span := range spans {
		if err := h.listWrite(s.Context, s.Scope.Names.Catalog, span); err != nil {
			return false, err
		}
	}
	for _, span := range spans {
		_, needed, err := h.standingOf(s.Context, span)
		if needed != nil || err != nil {
			h.Release(kept)
			return false, err
		}
	}
	return true, nil
}

// Settle ends the run. It waits for the commits that may have missed its locks, and compares the rows that it has locked with the newest epoch.
func (s *Statement) Settle() (Outcome, error) {
	if s.outrun {
		return Outrun, nil
	}
	if s.relied == nil {
		return Settled, nil
	}
	for table := range s.relied {
		if s.Holder.Tables.Holds(table) {
			continue // No commit to it lands before this transaction's.
		}
		for _, c := range s.Holder.Manager.commitsTo(table) {
			if err := s.Holder.await(s.Context, c.done); err != nil {
				return Settled, err
			}
		}
	}
	newest, err := s.Scope.Core.Snapshot()
	if err != nil {
		return Settled, err
	}
	defer newest.Release()
	for table := range s.relied {
		if changed, err := s.changedBy(newest, table); changed || err != nil {
			return Stale, err
		}
	}
	return Settled, nil
}

// changedBy reports whether a row of a table that the run relies on is different in a later snapshot.
func (s *Statement) changedBy(newest *publish.Snapshot, id catalog.ID) (bool, error) {
	read := s.Scope.Snapshot
	table := read.Catalog.Get(id)
	switch {
	case table == nil || newest.Epoch == read.Epoch:
		return false, nil
	case !table.SameDefinition(newest.Catalog.Get(id)):
		return true, nil
	}
	unique, versions := uniqueColumns(read.Catalog, table), changelog.NewBatch(table.Types(), 2)
	for key, strength := range s.relied[id] {
		versions.Reset()
		for _, snapshot := range []*publish.Snapshot{read, newest} {
			if err := snapshot.Get(s.Context, table, []byte(key), versions); err != nil {
				return false, err
			}
		}
		if versions.Len() == 1 || versions.Len() == 2 && differ(versions, strength, unique) {
			return true, nil
		}
	}
	return false, context.Cause(s.Context)
}

// differ reports whether two versions of a row differ in what a lock keeps as it is.
func differ(versions *changelog.Batch, strength parser.LockStrength, unique []int) bool {
	if strength == parser.ForKeyShare {
		return !bytes.Equal(changelog.AppendKey(nil, versions, unique, 0), changelog.AppendKey(nil, versions, unique, 1))
	}
	return !bytes.Equal(changelog.AppendRow(nil, versions.Columns, 0), changelog.AppendRow(nil, versions.Columns, 1))
}
