package connector

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
)

// ErrInterrupted says that a Writer has lost its hold on the other end. Opening another tells why.
var ErrInterrupted = progress.ErrInterrupted

// A StopError says that a sink cannot go on exactly until its user decides how.
type StopError struct {
	Why *sql.Error
	// Truncated is to be kept in the sink's state, since the other end may not show it later.
	Truncated bool
}

func (e StopError) Error() string { return e.Why.Error() }

func (e StopError) Unwrap() error { return e.Why }

func stop(why, hint string) error {
	return StopError{Why: sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s", why).WithHint("%s", hint)}
}

const resumeHint = "ALTER SINK ... RESUME reads the output back, and goes on from what it finds."

var (
	errFenced = stop("it is fenced: another server has taken it over, or delivered from a copy of this data folder",
		"ALTER SINK ... RESUME takes it over from that server.")
	errNoProgress = stop("its record of progress is missing from the other end, so what has been delivered is not known", resumeHint)
	errRolledBack = stop("the other end has lost commits that it had acknowledged, by its record of progress", resumeHint)
	errNoTable    = stop("its record of progress is missing from the database, or its table has been dropped or given to another sink",
		"ALTER SINK ... RESUME makes what is missing, and fills the table again.")
	errTruncated = StopError{
		Why: sql.Errorf(sql.ObjectNotInPrerequisiteState, "its topic has lost records that it had acknowledged, or has been made anew").
			WithHint("ALTER SINK ... RESYNC sends what the topic lacks."),
		Truncated: true,
	}
)

// stopIfTruncated does not leave the verdict to the next connection, which would find the log long enough: the aborted records fill it.
func stopIfTruncated(err error) error {
	if errors.Is(err, progress.ErrTruncated) {
		return errTruncated
	}
	return err
}

// claim makes the writer the only one, and finds where it goes on. Unless it is to take
// over, it fails on progress that the data folder did not write, and then changes nothing.
func (w *Writer) claim(ctx context.Context) error {
	if w.exact == nil {
		w.resumeFromState()
		return nil
	}
	s := &w.state
	if !s.Takeover {
		// Fencing would interrupt the owner, and is not needed to see that there is one.
		found, err := w.exact.Peek(ctx)
		if err != nil {
			return err
		}
		if found != nil && found.Term > s.Term && !s.wrote(found) {
			return errFenced
		}
	}
	if s.Takeover && s.Truncated && w.log != nil {
		if err := w.log.Mend(ctx); err != nil {
			return err
		}
	}
	found, err := w.exact.Fence(ctx)
	if err != nil {
		return err
	}
	if found == nil {
		err = w.startWithoutProgress(ctx)
	} else {
		err = w.startFrom(found)
	}
	if err == nil && found != nil {
		err = w.checkExtent(ctx, found)
	}
	if err != nil {
		return err
	}
	w.record.Session, w.record.Term = w.options.Session, max(w.record.Term, s.Term)+1
	if w.table != nil && s.Term == 0 && w.table.Overwrites() {
		// A new sink's backlog starts with all its rows.
		s.Snapshot = true
	}
	if s.Snapshot || s.Truncated {
		w.record.Unsettled, w.record.Part = true, progress.Part{}
	}
	if err := w.to.Commit(ctx, w.record); err != nil {
		return stopIfTruncated(err)
	}
	if s.Takeover && s.Resync {
		s.ResyncAfter = max(w.record.Commit, s.Receipt.Commit)
	}
	s.Sessions, s.Takeover = []Session{{Name: w.options.Session}}, false
	if w.table != nil {
		// The sessions before are forgotten now, so only the term tells that a record of theirs is from the past.
		s.Term = w.record.Term
	}
	if w.record.Unsettled {
		return nil
	}
	s.Term, s.Inexact, s.Recorded = w.record.Term, false, false
	w.through = s.Delivered
	if len(s.Surplus) == 0 && w.record.Part.Epoch == 0 {
		w.through = max(w.through, w.record.Epoch)
	}
	w.noteDelivered(w.through)
	return nil
}

// resumeFromState is claim for an end that keeps no progress. There is nothing to fence or to
// compare with, so writing goes on from what the data folder knows to have been delivered.
func (w *Writer) resumeFromState() {
	s := &w.state
	s.Term = max(s.Term, 1)
	s.Sessions = []Session{{Name: w.options.Session}}
	s.Takeover, s.Inexact, s.Snapshot, s.Resync, s.Replaced = false, false, false, false, false
	w.record = progress.Record{Session: w.options.Session, Term: s.Term, Epoch: s.Delivered, Commit: s.Receipt.Commit, Records: s.Receipt.Records}
	w.through = s.Delivered
}

func (w *Writer) startWithoutProgress(ctx context.Context) error {
	s := &w.state
	w.record = progress.Record{Epoch: s.Delivered}
	// Nothing is delivered before a claim is durable in the data folder, so a sink with none has delivered nothing.
	fresh := s.Term == 0 && !s.Recorded
	if fresh && s.Format1 {
		var err error
		if fresh, err = w.isEmpty(ctx); err != nil {
			return err
		}
	}
	switch {
	case fresh:
		s.Format1, s.Receipt = false, progress.Receipt{}
	case s.Takeover:
		w.record.Unsettled, w.record.Uncounted = true, true
	case w.table != nil:
		return errNoTable
	default:
		return errNoProgress
	}
	return nil
}

// isEmpty reports whether the other end has no output that may be from format 1 of the sink.
func (w *Writer) isEmpty(ctx context.Context) (bool, error) {
	errFound := errors.New("found")
	err := w.exact.ReadBack(ctx, progress.Receipt{}, func(uint64, encode.Record) error { return errFound })
	if errors.Is(err, errFound) {
		return false, nil
	}
	return true, err
}

func (w *Writer) startFrom(found *progress.Record) error {
	s := &w.state
	own, ownEpochs := s.wrote(found), s.wrote(found) && !found.Unsettled
	// A server that runs format 1 does not count what it writes.
	uncounted := found.Uncounted || found.Session == "" && s.Term > 0
	behind := s.counted() && !uncounted && found.Commit < s.Receipt.Commit
	// Whoever took the sink over would have a later term, so an earlier one is from a database that has been put back.
	putBack := w.table != nil && (own && behind || found.Term < s.Term)
	mayGoOn := s.Takeover || putBack
	switch {
	case !own && !mayGoOn:
		return errFenced
	case ownEpochs && behind && !mayGoOn:
		return errRolledBack
	case ownEpochs && !behind:
		w.record = *found
		return nil
	}
	w.record = progress.Record{Term: found.Term, Epoch: s.Delivered, Commit: found.Commit, Records: found.Records, Uncounted: uncounted}
	switch {
	case uncounted:
		w.record.Unsettled = true
	case s.counted():
		w.record.Unsettled = found.Commit != s.Receipt.Commit || found.Records != s.Receipt.Records
	case found.Records == 0 && s.wrote(&progress.Record{Epoch: changelog.Epoch(found.Commit)}):
		// All the output is from format 1, whose commits are numbered by their epochs, and from before the folders parted.
		w.record.Epoch = changelog.Epoch(found.Commit)
	default:
		w.record.Unsettled = true
	}
	return nil
}

// truncated reports whether the end of the output has been lost since a record of progress was written.
func (w *Writer) truncated(ctx context.Context, found *progress.Record) (bool, error) {
	if w.log == nil {
		return false, nil
	}
	return w.log.Truncated(ctx, found)
}

// checkExtent fails if the other end has lost output that its progress still counts. A takeover notes that instead.
func (w *Writer) checkExtent(ctx context.Context, found *progress.Record) error {
	truncated, err := w.truncated(ctx, found)
	if !truncated {
		return err
	}
	if !w.state.Takeover {
		return errTruncated
	}
	w.state.Truncated = true
	return nil
}

// Check fails if the writer is no longer the owner of the other end, or that has lost output. It is for a writer with nothing to commit.
// An end that cannot be reached is no trouble until there is something to deliver, unless it is a table, which may come back without its last commits.
func (w *Writer) Check(ctx context.Context) error {
	if w.exact == nil {
		return nil
	}
	found, err := w.exact.Peek(ctx)
	if w.table != nil && (err != nil || found == nil || found.Commit != w.record.Commit) {
		return ErrInterrupted
	}
	if err != nil {
		return nil
	}
	if found == nil || found.Session != w.record.Session {
		return ErrInterrupted
	}
	// New changes wait for this, and a silent broker would hold it up.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if truncated, _ := w.truncated(ctx, found); truncated {
		return ErrInterrupted
	}
	return nil
}
